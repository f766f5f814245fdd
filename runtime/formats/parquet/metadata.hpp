#pragma once

#include "runtime/formats/parquet/schema.hpp"
#include "runtime/formats/stored_file.hpp"
#include "runtime/memory/buffer.hpp"

#include <schema/parquet_types.h>

#include <optional>

namespace volley::parquet {

/// An open file whose footer was read and found consistent. Thread-safe.
class parquet_file {
public:
  /// Throws a `query_error` that names the file. `source` must outlive it.
  explicit parquet_file(const input_file& source);

  bool is_remote() const { return source_.is_remote(); }
  /// Whether the newer statistics of a leaf follow the order of its type. Otherwise they mean nothing.
  bool has_type_order(size_t leaf_index) const;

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

  const input_file& source_;
  std::unique_ptr<stored_file> file_;
  uint64_t pages_end_ = 0;
  thrift::FileMetadata footer_;
  std::vector<shape> columns_;
};

/// The size of the message at the start of `bytes`, or nothing if they do not hold a whole and valid one.
std::optional<size_t> read_message(std::string_view bytes, apache::thrift::TBase& message);

void append_message(buffer<char>& output, const apache::thrift::TBase& message);

} // namespace volley::parquet
