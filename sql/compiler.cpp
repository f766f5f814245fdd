#include "sql/compiler.hpp"

#include "runtime/json/json.hpp"
#include "runtime/time/iso8601.hpp"
#include "sql/binder/ingestion.hpp"
#include "sql/binder/listed_tables.hpp"
#include "sql/drill/session.hpp"
#include "sql/drill_plans/logical_plan.hpp"
#include "sql/drill_plans/relaxed_json.hpp"
#include "sql/ingestion/ingestion_spec.hpp"
#include "sql/native_queries/native_query.hpp"
#include "sql/parser/parser.hpp"
#include "sql/planner.hpp"

namespace volley {
namespace {

using binding::query_binder;
using binding::relation;
using syntax::statement_form;

logical_query as_result(query_binder& queries, const relation& answer) {
  logical_query query{.root = answer.rows};
  if (const std::optional<int64_t> limit = queries.settings().outer_limit)
    query.root = logical::limit{.input = query.root, .count = *limit};
  std::set<std::string> taken;
  for (const binding::named_column& named : answer.columns)
    query.outputs.push_back(
        {queries.is_drill() ? binding::take_free_name(named.name, taken) : named.name, named.column.id});
  query.ids = queries.ids();
  return query;
}

logical_query as_result(query_binder& queries, binding::listed_table answer) {
  return as_result(queries, binding::relation_of(binding::plan_of(std::move(answer), queries.ids())));
}

logical_query bind_statement(query_binder& queries, const syntax::statement& written,
                             const planning_environment& environment) {
  const catalog_snapshot& catalog = *environment.catalog;
  if (written.kind == statement_form::show_tables)
    return as_result(queries, binding::list_tables(catalog));
  if (written.kind == statement_form::drop_table)
    return binding::bind_drop(queries, written, catalog);
  const relation body = queries.bind_body(*written.body);
  if (!written.target.export_format.empty())
    return binding::bind_export(queries, written.target, body, environment);
  if (written.kind == statement_form::ingestion)
    return binding::bind_ingestion(queries, written.target, body, catalog);
  if (written.kind == statement_form::query)
    return as_result(queries, body);
  std::vector<field> columns;
  for (const binding::named_column& named : body.columns)
    columns.push_back({named.name, named.column.type});
  return as_result(queries, queries.is_drill() ? drill::describe(columns) : binding::list_columns(columns));
}

json describe_resources(std::set<std::string> tables, const std::optional<ingestion_target>& target) {
  if (target)
    tables.insert(target->exported ? "" : target->table);
  json resources = json::array{};
  for (const std::string& name : tables)
    resources.push_back(json::object{{"name", name.empty() ? "EXTERNAL" : name},
                                     {"type", name.empty() ? "EXTERNAL" : "DATASOURCE"}});
  return resources;
}

json describe_attributes(const std::optional<ingestion_target>& target) {
  if (!target)
    return json::object{{"statementType", "SELECT"}};
  json attributes =
      json::object{{"statementType", target->replaced ? "REPLACE" : "INSERT"},
                   {"targetDataSource", target->table},
                   {"partitionedBy", target->chunk_period.empty() ? "ALL" : target->chunk_period}};
  if (target->replaced) {
    std::string chunks;
    for (const time_interval& interval : *target->replaced)
      chunks +=
          (chunks.empty() ? "" : ",") + (interval == time_interval{} ? "all" : interval_string(interval));
    attributes.set("replaceTimeChunks", chunks);
  }
  return attributes;
}

binding::listed_table explain(const compiled_query& query, const std::set<std::string>& tables_read) {
  return {{{"PLAN", type_kind::text}, {"RESOURCES", type_kind::text}, {"ATTRIBUTES", type_kind::text}},
          {{explain_stages(query.stages), describe_resources(tables_read, query.target).to_string(),
            describe_attributes(query.target).to_string()}}};
}

/// What a request held in the place of SQL, if anything.
struct statement_origin {
  native::translated_spec spec;
  const json* logical_plan = nullptr;
};

compiled_query compile_statement(const syntax::statement& written, const sql_request& request,
                                 const planning_environment& environment,
                                 const statement_origin& origin = {}) {
  query_context context = request.context;
  for (const auto& [name, content] : written.settings)
    context.insert_or_assign(name, content);
  const query_settings settings = read_settings(context);
  const auto compile = [&](logical_query query) {
    return plan_query(std::move(query), settings, request.result_format, environment);
  };

  query_binder queries{environment, settings, request.parameters};
  std::optional<drill::session> session;
  if (written.language == syntax::dialect::drill) {
    if (auto listed = session.emplace(written, context, environment, queries).answer())
      return compile(as_result(queries, std::move(*listed)));
  }
  logical_query bound = origin.logical_plan != nullptr
                            ? as_result(queries, drill::read_plan(*origin.logical_plan, queries))
                            : bind_statement(queries, written, environment);
  if (session && written.explains_logical_plan) {
    if (bound.target)
      throw query_error{error_category::unsupported, "Only a query has a logical plan."}.hint(
          "Explain its SELECT.");
    return compile(as_result(
        queries, drill::explanation(drill::write_plan(bound, *session, queries.calls()).to_string())));
  }
  if (bound.target) {
    bound.target->replaces_only_filled_chunks = origin.spec.replaces_filled_chunks;
    bound.target->unsorted_columns = origin.spec.unsorted_columns;
    if (request.context.contains(native::keeps_value_order_key))
      for (const output_column& stored : bound.outputs)
        bound.target->unsorted_columns.push_back(stored.name);
  }
  compiled_query compiled = compile(std::move(bound));
  if (!written.explain)
    return compiled;
  return compile(as_result(queries, session ? drill::explanation(explain_stages(compiled.stages))
                                            : explain(compiled, queries.tables_read())));
}

compiled_query compile_translation(const native::translated_spec& spec, const sql_request& request,
                                   const planning_environment& environment) {
  try {
    return compile_statement(parse_statement(spec.sql), request, environment, {spec});
  } catch (const query_error& error) { // Its place is in SQL that the user never saw.
    throw query_error{error.category(), "{}", error.message()}
        .hint("{}", error.hint_text())
        .fault(error.fault_name());
  }
}

} // namespace

compiled_query compile_sql(const sql_request& request, const planning_environment& environment) {
  const auto dialect = request.context.find(syntax::dialect_key);
  const value dialect_name = dialect == request.context.end() ? value{} : dialect->second;
  if (dialect_name == value{drill::plan_dialect}) {
    const json document = drill::parse_relaxed_json(request.text);
    return compile_statement(
        {.language = syntax::dialect::drill, .column_names = drill::names_mentioned(document)}, request,
        environment, {.logical_plan = &document});
  }
  if (dialect_name == value{native::query_dialect})
    return compile_translation({native::translate_query(json::parse(request.text, "The query"), environment)},
                               request, environment);
  if (native::is_spec(request.text))
    return compile_translation(native::translate_spec(json::parse(request.text, "The task"), environment),
                               request, environment);
  return compile_statement(parse_statement(request.text, dialect_name), request, environment);
}

} // namespace volley
