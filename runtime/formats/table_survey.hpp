#pragma once

#include "runtime/formats/text_blocks.hpp"
#include "runtime/formats/type_evidence.hpp"

#include <map>
#include <tuple>

namespace volley {

using surveyed_columns = std::vector<std::pair<std::string, type_evidence>>;

/// What one thread has learnt of the columns of some files.
class table_survey {
public:
  /// `position` orders the columns that first appear in one block. The answer stays in place.
  type_evidence& column(const std::string& name, const text_block& block, size_t position);
  void add_rows(size_t count) { rows_ += count; }
  void add_header(const text_block& block) { headers_.try_emplace(block.file, block.preamble); }
  void merge(const table_survey& other);

  /// Refuses a file that shares no column with those before it. Its first row was likely no header.
  void check_headers() const;

  uint64_t rows() const { return rows_; }
  /// In the order in which they first appear in the files.
  surveyed_columns columns() const;

private:
  using place = std::tuple<const input_file*, uint64_t, size_t>;
  struct entry {
    place first_seen;
    type_evidence evidence;
  };

  type_evidence& column_at(const std::string& name, const place& seen);

  std::map<std::string, entry> entries_;
  std::map<const input_file*, std::shared_ptr<const file_preamble>> headers_;
  uint64_t rows_ = 0;
};

} // namespace volley
