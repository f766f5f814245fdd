#include "sql/native_queries/query_input.hpp"

#include "runtime/base/error.hpp"
#include "runtime/time/iso8601.hpp"
#include "sql/binder/relation.hpp"
#include "sql/ingestion/native_expression.hpp"
#include "sql/ingestion/native_filter.hpp"
#include "sql/parser/parser.hpp"
#include "sql/parser/quoting.hpp"

#include <algorithm>

namespace volley::native {
namespace {

void check_translation_size(size_t bytes) {
  constexpr size_t most_translation_bytes = size_t{64} << 20U;
  if (bytes > most_translation_bytes)
    throw query_error{error_category::invalid_input,
                      "The query, with all that it names, is over {} bytes long.", most_translation_bytes}
        .hint("Each use of a virtual column, a post-aggregator or a data source counts it again.");
}

sql_term column_term(const std::vector<field>& columns, const std::string& name,
                     std::string_view qualifier = "") {
  const auto found = std::ranges::find(columns, name, &field::name);
  if (found == columns.end())
    return {"CAST(NULL AS VARCHAR)", type_kind::text};
  return {std::string{qualifier} + quoted_name(name), found->type};
}

query_source source_of_tables(const json::array& names, const catalog_snapshot& catalog) {
  query_source source;
  std::vector<std::string> quoted;
  for (const json& entry : names) {
    const std::string& name = entry.is_text() ? entry.text() : entry.at("name").text();
    const std::shared_ptr<const table> found = source.tables.emplace_back(catalog.find_table(name));
    if (!found)
      binding::refuse_name({error_category::invalid_input, "There is no table [{}].", name}, name,
                           catalog.table_names(), "GET /druid/v2/datasources lists the tables.");
    for (const table_column& column : found->columns) {
      const auto known = std::ranges::find(source.columns, column.name, &field::name);
      if (known == source.columns.end())
        source.columns.push_back({column.name, column.type});
      else
        known->type = common_type(known->type, column.type).value_or(known->type);
    }
    quoted.push_back(quoted_text(name));
  }
  source.sql = names.size() == 1 ? quoted_name(source.tables.front()->name)
                                 : fmt::format("TABLE(APPEND({}))", joined(quoted));
  return source;
}

query_source inline_source(const json& spec) {
  const std::vector<std::string> names = spec.texts_of("columnNames");
  const std::vector<std::string> types = spec.texts_of("columnTypes");
  std::vector<std::vector<sql_term>> columns(names.size());
  for (const json& row : spec.at("rows").elements()) {
    if (row.elements().size() != names.size())
      throw query_error{error_category::invalid_input, "The inline row {} must have {} values.",
                        row.to_string(), names.size()};
    for (size_t place = 0; place < names.size(); ++place)
      columns[place].push_back(literal_term(row.elements()[place]));
  }
  // A last row, which the filter leaves out, gives the columns their types even where there is no other.
  const size_t count = spec.at("rows").elements().size();
  query_source source;
  std::vector<std::string> rows(count + 1, "(0");
  rows.back() = "(1";
  std::string heading;
  for (size_t place = 0; place < names.size(); ++place) {
    const data_type type =
        place < types.size() ? parse_native_type(types[place]) : common_type_of(columns[place], true);
    columns[place].emplace_back();
    for (size_t row = 0; row <= count; ++row)
      rows[row] += ", " + converted(columns[place][row], type).text;
    source.columns.push_back({names[place], type});
    heading += ", " + quoted_name(names[place]);
  }
  source.sql = fmt::format("(SELECT * FROM (VALUES {})) AS listed (__is_pattern{}) WHERE __is_pattern = 0)",
                           joined(rows, "), "), heading);
  return source;
}

query_source join_source(const json& spec, const planning_environment& environment) {
  const query_source left = translate_source(spec.at("left"), environment);
  const query_source right = translate_source(spec.at("right"), environment);
  check_translation_size(left.sql.size() + right.sql.size());
  const std::string& prefix = spec.at("rightPrefix").text();
  const std::string kind = spec.at("joinType").text();
  if (kind != "INNER" && kind != "LEFT" && kind != "RIGHT" && kind != "FULL")
    throw query_error{error_category::invalid_input, "[joinType] cannot be [{}].", kind}.hint(
        "Use INNER, LEFT, RIGHT or FULL.");
  const field_reader read_side = [&](const std::string& name, const std::optional<data_type>& /*wanted*/) {
    return name.starts_with(prefix) ? column_term(right.columns, name.substr(prefix.size()), "r.")
                                    : column_term(left.columns, name, "l.");
  };
  query_source both = left;
  std::string outputs = "l.*";
  for (const auto& [name, type] : right.columns) {
    both.columns.push_back({prefix + name, type});
    outputs += fmt::format(", r.{} AS {}", quoted_name(name), quoted_name(prefix + name));
  }
  both.sql = fmt::format(
      "(SELECT {} FROM {} AS l {} JOIN {} AS r ON {})", outputs, left.sql, kind, right.sql,
      converted(translate_expression(spec.at("condition").text(), read_side), type_kind::boolean).text);
  return both;
}

query_source unnest_source(const json& spec, const planning_environment& environment) {
  query_source source = translate_source(spec.at("base"), environment);
  const field_reader read_field = [&](const std::string& name, const std::optional<data_type>& wanted) {
    const sql_term own = column_term(source.columns, name);
    return converted(own, wanted.value_or(own.type));
  };
  const json& column = spec.at("virtualColumn");
  sql_term lists = translate_expression(column.at("expression").text(), read_field);
  if (lists.type.kind() != type_kind::list)
    lists = converted(converted(lists, type_kind::text), data_type::list_of(type_kind::text));
  source.columns.push_back({column.at("name").text(), lists.type.element()});
  const json* filter = spec.find("unnestFilter");
  source.sql =
      fmt::format("(SELECT * FROM {} AS base CROSS JOIN UNNEST({}) AS elements ({}) WHERE {})", source.sql,
                  lists.text, quoted_name(source.columns.back().name),
                  filter != nullptr ? translate_filter(*filter, keeping_numbers(read_field)) : "TRUE");
  return source;
}

std::vector<time_interval> intervals_of(const json& holder) {
  const json* given = holder.find("intervals");
  if (given == nullptr)
    return {time_interval{}};
  if (given->is_object())
    return intervals_of(json::object{{"intervals", given->at("intervals")}});
  std::vector<time_interval> intervals;
  for (const std::string& text : given->is_text() ? std::vector{given->text()} : holder.texts_of("intervals"))
    intervals.push_back(parse_interval(text));
  std::ranges::sort(intervals, {}, &time_interval::start);
  return intervals;
}

} // namespace

const json::array& elements_of(const json& holder, std::string_view name) {
  static const json::array none;
  const json* found = holder.find(name);
  if (found != nullptr && !found->is_array())
    throw query_error{error_category::invalid_input, "Field [{}] must be an array.", name};
  return found == nullptr ? none : found->elements();
}

field_reader keeping_numbers(field_reader read_field) {
  return
      [read_field = std::move(read_field)](const std::string& name, const std::optional<data_type>& wanted) {
        const sql_term own = read_field(name, std::nullopt);
        const bool keeps =
            own.type.is_numeric() && wanted && (wanted->is_numeric() || *wanted == type_kind::text);
        return keeps ? own : read_field(name, wanted);
      };
}

query_source translate_source(const json& data_source, const planning_environment& environment) {
  const std::string type = data_source.is_text() ? "table" : data_source.at("type").text();
  if (type == "table" || type == "globalTable")
    return source_of_tables({data_source}, *environment.catalog);
  if (type == "union")
    return source_of_tables(data_source.at("dataSources").elements(), *environment.catalog);
  if (type == "query")
    return translate_subquery(data_source.at("query"), environment);
  if (type == "lookup")
    return {"lookup." + quoted_name(data_source.at("lookup").text()),
            {{"k", type_kind::text}, {"v", type_kind::text}}};
  if (type == "inline")
    return inline_source(data_source);
  if (type == "join")
    return join_source(data_source, environment);
  if (type == "unnest")
    return unnest_source(data_source, environment);
  throw query_error{error_category::unsupported, "A data source of the type [{}] is not supported.", type}
      .hint("Use table, union, query, join, unnest, lookup or inline.");
}

query_input::query_input(const json& query, const planning_environment& environment)
    : query_{query}, source_{translate_source(query.at("dataSource"), environment)},
      intervals_{intervals_of(query)} {}

sql_term query_input::read(const std::string& name, const std::optional<data_type>& wanted) {
  sql_term own = column_term(source_.columns, name);
  for (const json& spec : elements_of(query_, "virtualColumns"))
    if (spec.at("name").text() == name)
      own = read_virtual(name, spec);
  count_copy(own.text);
  // Native queries have neither times nor conditions, only numbers.
  const bool is_long = own.type == type_kind::boolean || own.type.is_temporal();
  return converted(own, wanted.value_or(is_long ? type_kind::bigint : own.type));
}

sql_term query_input::read_virtual(const std::string& name, const json& spec) {
  constexpr size_t most_virtual_columns = 500; // It bounds the depth too.
  const auto [known, is_new] = virtual_terms_.try_emplace(name);
  if (known->second)
    return *known->second;
  if (!is_new)
    throw query_error{error_category::invalid_input, "Virtual column [{}] depends on itself.", name};
  if (virtual_terms_.size() > most_virtual_columns)
    throw query_error{error_category::invalid_input, "A query may use {} virtual columns.",
                      most_virtual_columns};
  if (const std::string& type = spec.at("type").text(); type != "expression")
    throw query_error{error_category::unsupported, "Virtual column type [{}] is not supported.", type}.hint(
        "Use the type [expression].");
  sql_term made = within_size_limit(translate_expression(spec.at("expression").text(), reader()));
  if (const json* type = spec.find("outputType"))
    made = converted(made, parse_native_type(type->text()));
  return known->second.emplace(std::move(made));
}

std::vector<std::string> query_input::column_names() const {
  std::vector<std::string> names;
  for (const field& column : source_.columns)
    names.push_back(column.name);
  for (const json& spec : elements_of(query_, "virtualColumns"))
    if (std::ranges::count(names, spec.at("name").text()) == 0)
      names.push_back(spec.at("name").text());
  return names;
}

void query_input::count_copy(std::string_view sql) {
  bytes_copied_ += sql.size();
  check_translation_size(bytes_copied_);
}

std::string query_input::clauses() {
  std::vector<std::string> intervals;
  std::ranges::transform(intervals_, std::back_inserter(intervals), interval_string);
  const bool has_time = std::ranges::count(source_.columns, time_column, &field::name) > 0;
  const json* filter = query_.find("filter");
  std::string sql =
      fmt::format("FROM {} WHERE {} AND {}", source_.sql, has_time ? in_intervals(time(), intervals) : "TRUE",
                  filter != nullptr ? translate_filter(*filter, keeping_numbers(reader())) : "TRUE");
  count_copy(sql);
  return sql;
}

std::vector<time_interval> query_input::intervals_with_data() const {
  time_interval data{INT64_MAX, INT64_MIN};
  for (const auto& source_table : source_.tables)
    if (const table_column* times = source_table->find_column(time_column);
        times != nullptr && times->min.is_integer())
      data = {std::min(data.start, times->min.integer()), std::max(data.end, times->max.integer() + 1)};
  std::vector<time_interval> parts;
  for (const time_interval& asked : intervals_)
    if (const time_interval both{std::max(asked.start, data.start), std::min(asked.end, data.end)};
        both.start < both.end)
      parts.push_back(both);
  return parts;
}

} // namespace volley::native
