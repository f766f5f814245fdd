#pragma once

#include "runtime/columns/gather.hpp"
#include "runtime/formats/field_conversion.hpp"
#include "runtime/formats/table_survey.hpp"
#include "runtime/formats/text_blocks.hpp"

namespace volley {

/// One fault in a row. A row may have several.
struct row_fault {
  size_t position = 0;   ///< In the block.
  uint32_t row = no_row; ///< In the batch, unless the row was left out of it.
  std::string column;    ///< Empty to name the column by counting characters.
  std::string reason;
  bool can_be_skipped = true;
};

/// Turns blocks of one format into batches. Each thread has its own.
class block_parser {
public:
  virtual ~block_parser() = default;

  /// The block must stay in place until the next one is given.
  virtual void start(text_block& block) = 0;

  /// The block's next rows, bad ones included, or nothing at its end.
  virtual std::optional<batch> next(std::vector<row_fault>& faults) = 0;

  /// Instead of `next`: notes the columns of the whole block and their values' kinds, and passes bad rows.
  virtual void survey(table_survey& table) = 0;
};

/// `format` and `columns` must outlive the parser.
std::unique_ptr<block_parser> make_delimited_parser(const input_format& format,
                                                    std::span<const field> columns,
                                                    const conversion_options& options);
std::unique_ptr<block_parser> make_json_parser(const input_format& format, std::span<const field> columns,
                                               const conversion_options& options);
std::unique_ptr<block_parser> make_block_parser(const input_format& format, std::span<const field> columns,
                                                bool removes_null_bytes);

/// `row_position` serves if the value does not lie in `block` any more.
row_fault fault_of(const bad_value& bad, const field& column, const text_block& block, size_t row_position);

inline constexpr std::string_view not_utf8_reason =
    "The text is not UTF-8. Save the file as UTF-8, or give its [encoding], such as windows-1252.";

} // namespace volley
