#include "runtime/json/json.hpp"
#include "runtime/time/time_zone.hpp"
#include "sql/binder/listed_tables.hpp"
#include "sql/binder/query_binder.hpp"
#include "sql/parser/parser.hpp"

#include <algorithm>
#include <filesystem>

namespace volley::binding {
namespace {

std::vector<field> parse_signature(const std::string& text) {
  std::vector<field> columns;
  const json signature = json::parse(text, "The signature of EXTERN");
  for (const json& column : signature.elements())
    columns.push_back({column.at("name").text(), parse_native_type(column.at("type").text())});
  return columns;
}

/// A reader gives a date as midnight in UTC, but in a query it is midnight in the query's zone.
plan with_dates_in_zone(plan rows, const call_context& calls, column_ids& ids) {
  const auto holds_dates = [](const plan_column& column) {
    return column.type == type_kind::date || column.type == data_type::list_of(type_kind::date);
  };
  if (std::ranges::none_of(rows.columns(), holds_dates) || time_zone::named(calls.time_zone).is_utc())
    return rows;
  projection moved{rows, ids};
  for (const plan_column& column : rows.columns()) {
    const data_type spelled =
        column.type == type_kind::date ? type_kind::text : data_type::list_of(type_kind::text);
    moved.add(holds_dates(column) ? make_cast(make_cast(column.reference(), spelled), column.type, calls)
                                  : column.reference(),
              column.name);
  }
  return moved.finish();
}

} // namespace

std::string classpath_folder(const file_access& access) {
  return access.read_roots.empty() ? "." : std::filesystem::absolute(access.read_roots.front()).string();
}

relation query_binder::bind_table(const syntax::source& written) {
  relation bound = bind_named_table(written);
  for (named_column& column : bound.columns)
    column.qualifier = written.name;
  return bound;
}

relation query_binder::bind_named_table(const syntax::source& written) {
  const syntax::expression name{.ignores_case = is_drill()};
  for (named_query* named = visible_; named != nullptr && written.schema.empty(); named = named->previous)
    if (is_same_name(named->written.name, written.name, name))
      return use_named_query(*named);
  if (std::optional<relation> found = is_drill() ? drill_tables_(written) : std::nullopt)
    return std::move(*found);
  if (written.schema.empty() || written.schema == "druid")
    return relation_of(scan_table(written.name, written.span));
  if (std::optional<listed_table> listed = find_listed_table(written.schema, written.name, environment_))
    return relation_of(plan_of(std::move(*listed), ids_));
  refuse_name(
      invalid(written.span, "There is no table [{}] in schema [{}].", written.name, written.schema),
      written.schema + "." + written.name, qualified_table_names(environment_),
      "INFORMATION_SCHEMA.TABLES lists the tables. Put a name that holds a dot in quotes, and name a file "
      "as dfs.`path`.");
}

plan query_binder::scan_table(const std::string& name, source_span place) {
  logical::scan scan{.source = environment_.catalog->find_table(name)};
  if (!scan.source) {
    std::vector<std::string> known = environment_.catalog->table_names();
    for (const named_query* named = visible_; named != nullptr; named = named->previous)
      known.push_back(named->written.name);
    refuse_name(invalid(place, "There is no table [{}].", name), name, known,
                is_drill() ? "SHOW TABLES lists the tables. Name a file as cp.`path` or dfs.`path`."
                           : "SHOW TABLES lists the tables. A file's path goes in single quotes.");
  }
  for (const table_column& column : scan.source->columns)
    scan.columns.push_back(ids_.make(column.type, column.name));
  tables_read_.insert(name);
  return scan;
}

plan query_binder::read_external(external_input input, const std::vector<field>& columns) {
  logical::external external{.input = std::move(input)};
  for (const auto& [name, type] : columns)
    external.columns.push_back(ids_.make(type, name));
  tables_read_.emplace();
  return with_dates_in_zone(std::move(external), calls_, ids_);
}

relation query_binder::bind_file(const syntax::source& written) {
  const std::string folder = written.schema == "cp" ? classpath_folder(environment_.files) + "/" : "";
  inferred_table inferred = infer_table(std::array{folder + written.name}, environment_.files);
  std::vector<field> columns = inferred.columns;
  columns.insert(columns.end(), inferred.folder_columns.begin(), inferred.folder_columns.end());
  columns.insert(columns.end(), inferred.file_columns.begin(), inferred.file_columns.end());
  relation bound = relation_of(read_external(std::move(inferred.input), columns));
  for (named_column& column : std::span{bound.columns}.last(inferred.file_columns.size()))
    column.is_implicit = true;
  return bound;
}

plan query_binder::bind_table_function(const syntax::source& written) {
  if (written.name == "EXTERN")
    return bind_extern(written);
  if (written.name == "APPEND")
    return bind_append(written);
  throw invalid(written.span, "There is no table function [{}].", written.name)
      .hint("The table functions are EXTERN and APPEND.");
}

std::string query_binder::bind_text(const syntax::expression& written, std::string_view function) {
  const expression bound = bind_constant(written, function);
  if (!bound.constant().is_text())
    throw invalid(written.span, "The arguments of {} are texts.", function).hint("Put it in single quotes.");
  return bound.constant().text();
}

plan query_binder::bind_extern(const syntax::source& written) {
  constexpr std::array<std::string_view, 3> parameters{"inputSource", "inputFormat", "signature"};
  constexpr std::string_view usage =
      "Write TABLE(EXTERN('inputSource', 'inputFormat')) EXTEND (name TYPE, ...).";
  std::array<std::optional<std::string>, parameters.size()> arguments;
  for (size_t position = 0; position < written.arguments.size(); ++position) {
    const auto& [content, name] = written.arguments[position];
    const size_t place = name.empty() ? position : std::ranges::find(parameters, name) - parameters.begin();
    if (place >= arguments.size() || arguments.at(place))
      throw invalid(content.span, "EXTERN does not take this argument.").hint("{}", usage);
    arguments.at(place) = bind_text(content, "EXTERN");
  }
  const auto& [source, format, signature] = arguments;
  if (!source || !format)
    throw invalid(written.span, "EXTERN needs an input source and an input format.").hint("{}", usage);
  std::vector<field> columns = signature ? parse_signature(*signature) : written.declared_columns;
  if (signature && (columns.empty() || !written.declared_columns.empty()))
    throw invalid(written.span, "EXTERN takes its columns either after EXTEND or as a third argument.")
        .hint("{}", usage);

  external_input input = resolve_input(*source, *format, environment_.files);
  if (columns.empty()) {
    inferred_table inferred = infer_columns(input);
    return read_external(std::move(inferred.input), inferred.columns);
  }
  std::set<std::string> seen;
  for (auto& [name, type] : columns) {
    if (!seen.insert(name).second)
      throw invalid(written.span, "Column [{}] is declared twice.", name).hint("Keep one of them.");
    type = type_as_read(input, type, name);
  }
  return read_external(std::move(input), columns);
}

plan query_binder::bind_append(const syntax::source& written) {
  std::vector<plan> tables;
  std::vector<std::string> names;
  for (const syntax::aliased_expression& argument : written.arguments) {
    tables.push_back(scan_table(bind_text(argument.content, "APPEND"), argument.content.span));
    for (const plan_column& column : tables.back().columns())
      if (std::ranges::find(names, column.name) == names.end())
        names.push_back(column.name);
  }
  for (plan& rows : tables) {
    projection aligned{rows, ids_};
    for (const std::string& name : names) {
      const auto found = std::ranges::find(rows.columns(), name, &plan_column::name);
      aligned.add(found == rows.columns().end() ? expression{} : found->reference(), name);
    }
    rows = aligned.finish();
  }
  return unite(std::move(tables), written.span);
}

} // namespace volley::binding
