#pragma once

#include "runtime/storage/stored_values.hpp"

#include <deque>
#include <mutex>

namespace volley {

/// Raised only together with a way to read every earlier version.
inline constexpr uint64_t segment_format_version = 1;

struct stored_column {
  std::string name;
  data_type type;
  stored_values data;
};

/// Writes a new segment file and returns its size. The caller syncs it.
uint64_t write_segment_file(const std::string& path, size_t rows, std::span<const stored_column> columns);

/// An open, memory-mapped segment file. Thread-safe.
class segment {
public:
  explicit segment(std::string path);

  size_t rows() const { return rows_; }

  /// Null if the segment has no such column. The first use of a column verifies its checksum.
  const stored_column* find_column(std::string_view name) const;

private:
  struct checked_column {
    stored_column content;
    uint64_t checksum = 0;
    mutable std::mutex mutex;
    mutable bool verified = false;
  };

  void read_columns(const shared_array<char>& message);
  [[noreturn]] void refuse(std::string_view cause) const;

  std::string path_;
  size_t rows_ = 0;
  std::deque<checked_column> columns_;
};

} // namespace volley
