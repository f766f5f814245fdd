#include "runtime/formats/parquet/table_schema.hpp"

#include "runtime/columns/gather.hpp"
#include "runtime/formats/field_conversion.hpp"
#include "runtime/formats/parquet/column_converter.hpp"
#include "runtime/formats/parquet/column_facts.hpp"
#include "runtime/formats/parquet/metadata.hpp"
#include "runtime/formats/parquet/scan.hpp"
#include "runtime/formats/type_evidence.hpp"
#include "runtime/text/numbers.hpp"

#include <map>

namespace volley::parquet {
namespace {

column_type type_of_leaf(const leaf& stored) {
  constexpr int32_t digits_that_a_double_keeps = 15;
  switch (stored.means) {
  case meaning::always_null:
    return {};
  case meaning::boolean:
    return {type_kind::boolean};
  case meaning::integer:
    return {type_kind::bigint};
  case meaning::unsigned_integer:
    return {type_kind::bigint, stored.physical == physical_type::int64 ? doubt::digits : doubt::none};
  case meaning::real:
    return {stored.physical == physical_type::float64 ? type_kind::float64 : type_kind::float32};
  case meaning::decimal:
    if (stored.scale == 0)
      return {type_kind::bigint,
              std::cmp_greater(stored.precision, max_decimal_scale) ? doubt::digits : doubt::none};
    return {type_kind::float64, stored.precision > digits_that_a_double_keeps ? doubt::digits : doubt::none};
  case meaning::date:
    return {type_kind::date};
  case meaning::timestamp:
    return {type_kind::timestamp};
  case meaning::json:
    return {type_kind::json};
  case meaning::bytes:
    return {type_kind::text, doubt::bytes};
  default:
    return {type_kind::text};
  }
}

column_type list_of(const column_type& element) {
  if (element.type == type_kind::json)
    return element;
  return {data_type::list_of(element.type), element.open_question};
}

column_type type_of(const shape& stored) {
  if (stored.kind == shape::form::single)
    return type_of_leaf(stored.values);
  if (stored.kind == shape::form::list && stored.children.front().kind == shape::form::single)
    return list_of(type_of_leaf(stored.children.front().values));
  return {type_kind::json};
}

column_type common_type_of(const column_type& left, const column_type& right) {
  if (left.type == type_kind::null || right.type == type_kind::null)
    return left.type == type_kind::null ? right : left;
  const doubt either = std::max(left.open_question, right.open_question);
  const bool is_list = left.type.kind() == type_kind::list;
  if (left.type == right.type)
    return {left.type, either};
  if (is_list != (right.type.kind() == type_kind::list) || left.type == type_kind::json ||
      right.type == type_kind::json)
    return {type_kind::json};
  if (is_list)
    return list_of(common_type_of({left.type.element(), left.open_question},
                                  {right.type.element(), right.open_question}));
  if (left.type.is_numeric() && right.type.is_numeric())
    return {type_kind::float64, left.type.is_real() && right.type.is_real() ? either : doubt::digits};
  if (left.type.is_temporal() && right.type.is_temporal())
    return {type_kind::timestamp};
  return {type_kind::text, either == doubt::bytes ? either : doubt::none};
}

data_type with_scalars(const data_type& type, type_kind scalar) {
  return type.kind() == type_kind::list ? data_type::list_of(scalar) : scalar;
}

/// Gives `visit` a column's single values or elements, until it answers false.
template <class Visitor>
bool visit_values(const std::vector<input_file>& files, field read, Visitor visit) {
  const bool is_list = read.type.kind() == type_kind::list;
  const auto scan = open_scan(files, {std::move(read)}, {}, {});
  const auto reader = scan->make_reader();
  while (const std::optional<file_rows> found = reader->next())
    if (found->file != nullptr &&
        !visit(is_list ? used_elements(found->rows.columns.front()) : found->rows.columns.front()))
      return false;
  return true;
}

type_kind settle_scalars(const std::string& name, const column_type& known,
                         const std::vector<input_file>& files) {
  const type_kind likely = scalar_type_of(known.type).kind();
  if (known.open_question == doubt::none)
    return likely == type_kind::null ? type_kind::text : likely;
  if (known.open_question == doubt::bytes)
    return visit_values(files, {name, with_scalars(known.type, type_kind::binary)}, is_all_utf8)
               ? type_kind::text
               : type_kind::binary;
  type_evidence evidence;
  evidence.add(likely == type_kind::bigint ? type_evidence::number
                                           : type_evidence::number | type_evidence::point_fraction);
  visit_values(files, {name, with_scalars(known.type, type_kind::text)}, [&](const column& spellings) {
    for (size_t row = 0; row < spellings.size(); ++row)
      if (!spellings.is_null(row))
        evidence.add(type_evidence::kind_of(spellings.text(row)));
    return !evidence.has(type_evidence::text);
  });
  return evidence.type({}).kind();
}

} // namespace

table_schema read_table_schema(const std::vector<input_file>& files) {
  table_schema schema;
  std::map<std::string, size_t> positions;
  for (const input_file& source : files) {
    if (source.inline_data)
      throw query_error{error_category::invalid_input, "Inline data cannot be Parquet."};
    if (source.size_bytes == 0 && files.size() > 1)
      continue;
    const parquet_file file{source};
    add_ranges(schema.facts, file, positions.empty());
    for (const thrift::RowGroup& group : file.row_groups())
      schema.rows += group.row_count;
    for (const shape& stored : file.columns()) {
      const auto [position, is_new] = positions.try_emplace(stored.name, schema.columns.size());
      if (is_new)
        schema.columns.emplace_back(stored.name, column_type{});
      column_type& known = schema.columns[position->second].second;
      known = common_type_of(known, type_of(stored));
      if (stored.kind == shape::form::list && std::ranges::count(schema.list_columns, stored.name) == 0)
        schema.list_columns.push_back(stored.name);
    }
  }
  return schema;
}

std::vector<field> settle_types(const table_schema& schema, const std::vector<input_file>& files) {
  if (schema.columns.empty())
    throw unreadable_input(files.front().path, "", "It has no columns.");
  std::vector<field> columns;
  for (const auto& [name, known] : schema.columns)
    columns.push_back({name, with_scalars(known.type, settle_scalars(name, known, files))});
  return columns;
}

} // namespace volley::parquet
