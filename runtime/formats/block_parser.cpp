#include "runtime/formats/block_parser.hpp"

#include "runtime/json/json_text.hpp"

#include <functional>

namespace volley {

std::unique_ptr<block_parser> make_block_parser(const input_format& format, std::span<const field> columns,
                                                bool removes_null_bytes) {
  const conversion_options options{.removes_null_bytes = removes_null_bytes,
                                   .has_decimal_commas = format.has_decimal_commas};
  return format.kind == format_kind::json ? make_json_parser(columns, options)
                                          : make_delimited_parser(format, columns, options);
}

std::string excerpt(std::string_view text) {
  constexpr size_t max_bytes = 80;
  return as_valid_utf8(text.substr(0, max_bytes)) + (text.size() > max_bytes ? "..." : "");
}

row_fault fault_of(const bad_value& bad, const field& column, const text_block& block, size_t row_position) {
  const std::less<> before;
  const bool is_in_block =
      !before(bad.text.data(), block.text.begin()) && before(bad.text.data(), block.text.end());
  const data_type type = column.type.physical_layout() == layout::lists ? column.type.element() : column.type;
  return {.position = is_in_block ? static_cast<size_t>(bad.text.data() - block.text.data()) : row_position,
          .row = bad.row,
          .column = column.name,
          .reason = fmt::format("[{}] is not a {}.", excerpt(bad.text), type.sql_name())};
}

} // namespace volley
