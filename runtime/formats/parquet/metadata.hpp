#pragma once

#include "runtime/base/file.hpp"
#include "runtime/formats/parquet/schema.hpp"
#include "runtime/memory/buffer.hpp"

#include <schema/parquet_types.h>

#include <optional>

namespace volley::parquet {

/// An open file whose footer was read and found consistent. Thread-safe.
class parquet_file {
public:
  /// Throws a `query_error` that names the file.
  explicit parquet_file(const std::string& path);

  const std::vector<shape>& columns() const { return columns_; }
  const shape* find_column(std::string_view name) const;
  const std::vector<thrift::RowGroup>& row_groups() const { return footer_.row_groups; }
  /// Where the pages end and the footer starts.
  uint64_t pages_end() const { return pages_end_; }

  /// Replaces the content of `output`.
  void read(uint64_t offset, size_t count, buffer<char>& output) const;

private:
  void read_footer();
  void check_row_groups() const;

  file file_;
  uint64_t pages_end_ = 0;
  thrift::FileMetadata footer_;
  std::vector<shape> columns_;
};

/// The size of the message at the start of `bytes`, or nothing if they do not hold a whole and valid one.
std::optional<size_t> read_message(std::string_view bytes, apache::thrift::TBase& message);

void append_message(buffer<char>& output, const apache::thrift::TBase& message);

} // namespace volley::parquet
