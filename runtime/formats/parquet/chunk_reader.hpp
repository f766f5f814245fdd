#pragma once

#include "runtime/formats/parquet/encodings.hpp"
#include "runtime/formats/parquet/metadata.hpp"
#include "runtime/formats/parquet/nesting.hpp"

namespace volley::parquet {

/// Reads one leaf of one row group. It decodes a page at a time, and gives slices of that.
class chunk_reader {
public:
  /// The file must outlive the reader.
  chunk_reader(const parquet_file& file, const thrift::ChunkMetadata& chunk, const leaf& stored);

  /// The entries of exactly so many rows, normalized. Bytes that have a dictionary stay coded.
  leaf_entries read(size_t rows);

  /// Instead of `read`: the dictionary, if it has at most so many entries and every page uses it. Of the
  /// other pages only the headers are read, and it gives up if they are too small to be worth that.
  std::shared_ptr<const column> read_only_dictionary(size_t max_entries);

  bool is_at_end() const { return values_left_ == 0 && position_ == page_.values.size(); }
  /// Of the page that was read last, for messages.
  uint64_t page_offset() const { return page_offset_; }

private:
  /// Passes up to `rows` rows of the page, lowers `rows` by as many, and says whether the last one is whole.
  bool pass_rows(size_t& rows);

  void read_page();
  thrift::PageHeader read_header();
  void read_dictionary(const thrift::PageHeader& header, std::string_view body);
  void read_data(const thrift::PageHeader& header, std::string_view body);
  void read_data_v2(const thrift::PageHeader& header, std::string_view body);
  size_t start_page(int32_t value_count);
  void decode_page_values(std::string_view bytes, encoding used, size_t count);
  column look_up(std::string_view bytes, size_t present, const null_flags& nulls) const;

  /// Padded bytes from `next_offset_` on, valid until the next call.
  std::string_view fetch(size_t count);

  const parquet_file* file_;
  leaf stored_;
  codec codec_;
  int64_t values_left_;
  uint64_t next_offset_;
  uint64_t page_offset_;
  uint64_t end_offset_; ///< Only a guide to reading ahead, since some writers give it wrongly.

  buffer<char> window_;
  uint64_t window_offset_ = 0;
  buffer<char> unpacked_;
  std::shared_ptr<const column> dictionary_;
  leaf_entries page_;
  size_t position_ = 0;
};

} // namespace volley::parquet
