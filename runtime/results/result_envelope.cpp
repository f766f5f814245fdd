#include "runtime/results/result_envelope.hpp"

#include "runtime/base/error.hpp"
#include "runtime/columns/column_builder.hpp"
#include "runtime/json/json.hpp"
#include "runtime/results/result_format.hpp"

namespace volley {
namespace {

std::string object_header(const result_options& options, result_format format, result_headers headers) {
  json::object members;
  for (const field& each : options.columns) {
    json description;
    if (headers.types)
      description.set("type", native_type_name(each.type));
    if (headers.sql_types)
      description.set("sqlType", result_sql_type_name(each.type));
    members.push_back({each.name, std::move(description)});
  }
  const std::string row = json(std::move(members)).to_string();
  return format.is_lines ? row + "\n" : "," + row;
}

/// In the formats without keys, header rows are ordinary rows of text.
std::string header_rows(const result_options& options, result_headers headers) {
  result_options as_text{.format = options.format, .escapes_formulas = options.escapes_formulas};
  batch rows{.rows = size_t{1} + (headers.types ? 1 : 0) + (headers.sql_types ? 1 : 0)};
  for (const field& each : options.columns) {
    column_builder cells{data_type{type_kind::text}};
    cells.add_text(each.name);
    if (headers.types)
      cells.add_text(native_type_name(each.type));
    if (headers.sql_types)
      cells.add_text(result_sql_type_name(each.type));
    rows.columns.push_back(cells.finish());
    as_text.columns.push_back({each.name, type_kind::text});
  }
  buffer<char> output;
  make_result_writer(as_text)->append(rows, output);
  return {output.begin(), output.end()};
}

} // namespace

result_envelope::result_envelope(const result_options& options, result_headers headers) {
  const result_format format = result_format::named(options.format);
  if (!headers.names && (headers.types || headers.sql_types))
    throw query_error{error_category::invalid_input, "Cannot include [{}] without [header].",
                      headers.types ? "typesHeader" : "sqlTypesHeader"};
  if (headers.names)
    opening_ = format.has_keys ? object_header(options, format, headers) : header_rows(options, headers);

  if (format.is_lines) {
    content_type_ = format.is_csv ? "text/csv; charset=UTF-8" : "text/plain; charset=UTF-8";
    closing_ = "\n";
    closing_without_rows_ = format.is_csv || headers.names ? "\n" : "\n\n";
  } else {
    // Every row starts with a comma, which the first one must lose.
    content_type_ = "application/json";
    opening_.replace(0, 1, "[");
    bytes_to_drop_ = headers.names ? 0 : 1;
    closing_ = closing_without_rows_ = "]\n";
  }
}

std::string native_type_name(const data_type& type) {
  switch (type.kind()) {
  case type_kind::null:
  case type_kind::text:
    return "STRING";
  case type_kind::float32:
    return "FLOAT";
  case type_kind::float64:
  case type_kind::decimal:
    return "DOUBLE";
  case type_kind::list:
    return "ARRAY<" + native_type_name(type.element()) + ">";
  case type_kind::binary:
    return "COMPLEX";
  case type_kind::structure:
  case type_kind::json:
    return "COMPLEX<json>";
  case type_kind::sketch:
    return type.sql_name();
  default:
    return "LONG";
  }
}

std::string result_sql_type_name(const data_type& type) {
  switch (type.kind()) {
  case type_kind::list:
    return "ARRAY";
  case type_kind::json:
  case type_kind::sketch:
    return "OTHER";
  default:
    return type.sql_name();
  }
}

} // namespace volley
