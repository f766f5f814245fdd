#include "runtime/formats/block_parser.hpp"

#include <functional>

namespace volley {

std::unique_ptr<block_parser> make_block_parser(const input_format& format, std::span<const field> columns,
                                                bool removes_null_bytes) {
  const conversion_options options{.removes_null_bytes = removes_null_bytes, .spelling = format.spelling};
  return format.kind == format_kind::json ? make_json_parser(format, columns, options)
                                          : make_delimited_parser(format, columns, options);
}

row_fault fault_of(const bad_value& bad, const field& column, const text_block& block, size_t row_position) {
  const std::less<> before;
  const bool is_in_block =
      !before(bad.text.data(), block.text.begin()) && before(bad.text.data(), block.text.end());
  return {.position = is_in_block ? static_cast<size_t>(bad.text.data() - block.text.data()) : row_position,
          .row = bad.row,
          .column = column.name,
          .reason = bad.reason_for(column.type)};
}

} // namespace volley
