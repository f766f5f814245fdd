#pragma once

#include "runtime/formats/external_input.hpp"
#include "runtime/formats/input_description.hpp"

#include <atomic>

/// What the readers of all formats have in common.
namespace volley {

struct file_rows {
  batch rows;
  const input_file* file = nullptr; ///< Null if this step found no rows, and `rows` has no columns.
};

class format_reader {
public:
  virtual ~format_reader() = default;

  /// Nothing at the end.
  virtual std::optional<file_rows> next() = 0;
};

/// Like an `external_scan`, for the columns that the files themselves hold.
class format_scan {
public:
  virtual ~format_scan() = default;

  virtual std::unique_ptr<format_reader> make_reader() = 0;
};

/// The part of a file that one worker reads: the blocks or row groups that begin in this range.
struct file_share {
  const input_file* file = nullptr;
  uint64_t first_byte = 0;
  uint64_t end_byte = UINT64_MAX;
};

/// The workers divide the bytes of all files evenly.
std::vector<file_share> share_of(const std::vector<input_file>& files, const read_options& options);

/// Counts the bad rows of a scan against `maxParseExceptions`. Thread-safe.
class bad_row_allowance {
public:
  explicit bad_row_allowance(int64_t limit) : limit_{limit} {}

  /// Whether one more row may be skipped.
  bool take_one() { return limit_ < 0 || ++bad_rows_ <= limit_; }
  /// Throws `error`, with a hint about the setting.
  [[noreturn]] void refuse(query_error error) const;

private:
  int64_t limit_;
  std::atomic<int64_t> bad_rows_ = 0;
};

} // namespace volley
