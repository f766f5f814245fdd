// The operators of `operator_reader` that have no input, or several.

#include "runtime/functions/json_shape.hpp"
#include "runtime/text/ascii.hpp"
#include "sql/drill_plans/operator_reader.hpp"
#include "sql/drill_plans/relaxed_json.hpp"

#include <algorithm>

namespace volley::drill {
namespace {

using logical::join_kind;

stream stream_of(const binding::relation& table) {
  stream made{.rows = table.rows};
  for (const binding::named_column& named : table.columns)
    made.row.members.push_back(
        {.name = named.name, .content = named.column.reference(), .is_implicit = named.is_implicit});
  return made;
}

/// One that the plan does not declare is a schema of the server's.
json find_engine(const json& document, const std::string& name) {
  const json* storage = document.find("storage");
  if (storage != nullptr && storage->is_array()) {
    for (const json& engine : storage->elements())
      if (engine.text_or("name", "") == name)
        return engine;
  } else if (storage != nullptr && storage->find(name) != nullptr) {
    return storage->at(name);
  }
  return json::object{{"type", "named"}, {"name", name}};
}

std::string without_scheme(const std::string& url) {
  const bool has_scheme = url.starts_with("file:") || url.starts_with("classpath:");
  return has_scheme ? url.substr(url.find(':') + 1) : url;
}

/// A table's schema, and as its name the folder that paths start from.
syntax::source place_of_engine(const json& engine) {
  const std::string type = engine.at("type").text();
  if (type == "named")
    return {.schema = engine.at("name").text()};
  if (type == "classpath")
    return {.schema = "cp"};
  if (type != "fs" && type != "file" && type != "parquet")
    throw query_error{error_category::invalid_input, "An engine of the type [{}] cannot be scanned.", type}
        .hint("Use classpath, fs, file, parquet or named.");
  const std::string url = engine.text_or("connection", engine.text_or("root", engine.text_or("dfsName", "")));
  std::string folder = without_scheme(url);
  folder.erase(folder.find_last_not_of('/') + 1);
  return {.schema = url.starts_with("classpath:") ? "cp" : "dfs", .name = folder.empty() ? "" : folder + "/"};
}

void add_option(syntax::source& table, const std::string& name, const json& content) {
  table.arguments.push_back(
      {{.constant = content.is_text() ? content.text() : content.to_string(), .type = type_kind::text},
       name});
}

/// `file` is a path, or an object with one.
syntax::source table_of(const json& file, const json* format, const json& engine) {
  syntax::source table = place_of_engine(engine);
  table.name += without_scheme(file.is_text() ? file.text() : file.at("path").text());
  if (engine.at("type") == "parquet")
    add_option(table, "type", "parquet");
  else if (file.is_object() && file.find("type") != nullptr)
    add_option(table, "type", file.at("type"));
  else if (format != nullptr && format->text_or("type", "") == "named")
    add_option(table, "type", format->at("name"));
  else if (format != nullptr)
    for (const auto& [name, content] : format->members())
      if (!content.is_null() && !content.is_array())
        add_option(table, name, content);
  return table;
}

std::vector<syntax::source> tables_of(const json& selection, const json& engine) {
  if (selection.is_object() && selection.find("table") != nullptr)
    return {{.schema = place_of_engine(engine).schema, .name = selection.at("table").text()}};
  if (selection.is_object() && selection.find("files") == nullptr)
    return {table_of(selection, nullptr, engine)};
  std::vector<syntax::source> tables;
  for (const json& file : (selection.is_array() ? selection : selection.at("files")).elements())
    tables.push_back(table_of(file, selection.is_array() ? nullptr : selection.find("format"), engine));
  if (tables.empty())
    throw query_error{error_category::invalid_input, "It names no file."};
  return tables;
}

std::vector<field> infer_fields(const json::array& records) {
  json_shape shape;
  for (const json& next : records)
    shape.add({json{next.members()}.to_string()});
  std::vector<field> fields = shape.type().fields();
  if (shape.type().kind() == type_kind::json && std::ranges::count(records, json{json::object{}}) == 0)
    throw query_error{error_category::invalid_input, "The records have too many different keys."};
  return fields;
}

void mark_maps(record& map, const expression& presence) {
  for (record& member : map.members) {
    if (!member.content && !member.presence)
      member.presence = presence;
    mark_maps(member, presence);
  }
}

join_kind join_kind_named(const std::string& name) {
  static const std::map<std::string, join_kind> kinds{
      {"INNER", join_kind::inner}, {"LEFT", join_kind::left},  {"RIGHT", join_kind::right},
      {"FULL", join_kind::full},   {"OUTER", join_kind::full}, {"SEMI", join_kind::semi},
      {"ANTI", join_kind::anti},   {"MARK", join_kind::mark},  {"SINGLE", join_kind::single}};
  const auto found = kinds.find(in_capitals(name));
  if (found == kinds.end())
    throw query_error{error_category::invalid_input, "There is no join of the type [{}].", name}.hint(
        "Use inner, left, right or full.");
  return found->second;
}

std::string comparison_named(const std::string& relationship) {
  if (relationship == "==" || relationship == "!=")
    return relationship == "==" ? op::equal : op::not_equal;
  if (relationship == "<" || relationship == "<=" || relationship == ">" || relationship == ">=")
    return relationship;
  throw query_error{error_category::invalid_input, "There is no relationship [{}].", relationship}.hint(
      "Use ==, !=, <, <=, > or >=.");
}

/// The fields of all, each name once.
std::vector<record> fields_of_any(const std::vector<stream>& inputs) {
  std::vector<record> fields;
  std::set<std::string> taken;
  for (const stream& input : inputs)
    for (const record& member : input.row.members)
      if (taken.insert(in_capitals(member.name)).second)
        fields.push_back({.name = member.name, .is_implicit = member.is_implicit});
  return fields;
}

/// Maps with different members meet as JSON.
void reconcile_maps(std::vector<expression_list>& rows, size_t position) {
  std::optional<data_type> common = type_kind::null;
  bool has_map = false;
  for (const expression_list& row : rows) {
    common = common ? common_type(*common, row[position].type()) : std::nullopt;
    has_map |= row[position].type().kind() == type_kind::structure;
  }
  if (!common && has_map)
    for (expression_list& row : rows)
      row[position] = make_cast(row[position], type_kind::json);
}

} // namespace

expression cell_literal(const json& cell, const data_type& type, const call_context& calls) {
  expression converted = make_cast(
      cell.is_null() ? expression{} : expression::literal(cell.to_string(), type_kind::json), type, calls);
  if (!converted.is_literal() || is_null_literal(converted) != cell.is_null())
    throw query_error{error_category::invalid_input, "{} is no {}.", cell.to_string(), type.sql_name()};
  return converted;
}

stream operator_reader::read_scan() {
  const json engine = find_engine(
      document_,
      required(written_.find("storageEngine") != nullptr ? "storageEngine" : "storageengine").text());
  place_of_engine(engine); // Its faults belong to this field.
  std::vector<stream> parts;
  for (const syntax::source& table : tables_of(required("selection"), engine))
    parts.push_back(stream_of(queries_.bind_source(table, nullptr)));
  stream scanned = parts.size() == 1 ? parts.front() : combine(parts, syntax::query_form::set_union, true);
  if (const json* name = optional("ref")) {
    record row;
    row.write(read_path(name->text()), std::move(scanned.row));
    scanned.row = std::move(row);
    scanned.is_old_form = true;
  }
  return scanned;
}

stream operator_reader::read_values() {
  std::vector<field> fields;
  const json* types = optional("types");
  if (types != nullptr)
    for (const auto& [name, type] : types->members())
      fields.push_back({name, read_type(type.text())});
  const json& content = required("content");
  const json records = content.is_text() ? parse_relaxed_json(content.text()) : content;
  if (types == nullptr)
    fields = infer_fields(records.elements());

  logical::values constants;
  for (const auto& [name, type] : fields)
    constants.columns.push_back(queries_.ids().make(type, name));
  for (const json& next : records.elements()) {
    value::list& cells = constants.rows.emplace_back();
    for (const auto& [name, type] : fields)
      cells.push_back(next.find(name) == nullptr
                          ? value{}
                          : cell_literal(next.at(name), type, queries_.calls()).constant());
  }
  stream made = stream_of(binding::relation_of(std::move(constants)));
  made.is_old_form = in_capitals(written_.at("op").text()) == "CONSTANT";
  return made;
}

stream operator_reader::read_join() {
  stream left = find_input_(required("left"));
  stream right = find_input_(required("right"));
  const join_kind kind =
      optional("type") == nullptr ? join_kind::inner : join_kind_named(required("type").text());
  expression_list conditions;
  for (const json& entry : list("conditions"))
    conditions.push_back(make_call(
        comparison_named(entry.at("relationship").text()),
        {evaluate(entry.at("left"), left).as_value(), evaluate(entry.at("right"), right).as_value()},
        queries_.calls()));
  if (kind != join_kind::inner)
    for (stream* side : {&left, &right})
      mark_maps(side->row, hold(*side, {truth_literal(true)}).front().reference());

  stream joined{.row = left.row,
                .is_old_form = left.is_old_form || right.is_old_form,
                .has_listed_columns = left.has_listed_columns && right.has_listed_columns};
  std::set<std::string> taken;
  for (const record& member : left.row.members)
    taken.insert(member.name);
  for (record& member : right.row.members) {
    member.name = binding::take_free_name(member.name, taken);
    joined.row.members.push_back(std::move(member));
  }
  if (const json* further = optional("condition"))
    std::ranges::copy(conjuncts_of(condition(*further, joined)), std::back_inserter(conditions));

  const plan_column mark = queries_.ids().make(type_kind::boolean, "mark");
  joined.rows = logical::join{left.rows, right.rows, kind, conjunction(std::move(conditions)), mark};
  if (kind == join_kind::semi || kind == join_kind::anti || kind == join_kind::mark)
    joined.row = std::move(left.row);
  if (kind == join_kind::mark)
    joined.row.write(read_path(required("ref").text()), {.content = mark.reference()});
  return joined;
}

stream operator_reader::read_set_operation() {
  const bool is_distinct = flag("distinct");
  std::vector<stream> inputs;
  for (const json& id : required("inputs").elements())
    inputs.push_back(find_input_(id));
  if (inputs.size() < 2)
    throw query_error{error_category::invalid_input, "It needs two ids or more."};
  for (stream& next : inputs)
    std::erase_if(next.row.members, [](const record& member) { return member.is_implicit; });
  using enum syntax::query_form;
  const std::string name = in_capitals(written_.at("op").text());
  if (name == "UNION")
    return combine(std::move(inputs), set_union, !is_distinct);
  return combine(std::move(inputs), name == "EXCEPT" ? set_except : set_intersect, !is_distinct);
}

stream operator_reader::combine(std::vector<stream> inputs, syntax::query_form form,
                                bool keeps_duplicates) const {
  stream combined{.is_old_form = std::ranges::any_of(inputs, &stream::is_old_form),
                  .has_listed_columns = std::ranges::all_of(inputs, &stream::has_listed_columns)};
  const bool goes_by_position = combined.has_listed_columns && !combined.is_old_form;
  const std::vector<record> fields = goes_by_position ? inputs.front().row.members : fields_of_any(inputs);
  std::vector<expression_list> rows;
  for (const stream& input : inputs) {
    if (fields.empty() || (goes_by_position && input.row.members.size() != fields.size()))
      throw query_error{error_category::invalid_input, "Rows of {} and of {} columns cannot be put together.",
                        fields.size(), input.row.members.size()};
    expression_list& row = rows.emplace_back();
    for (const record& wanted : fields)
      row.push_back(
          (goes_by_position ? input.row.members[row.size()] : input.row.read({wanted.name})).as_value());
  }
  for (size_t position = 0; position < fields.size(); ++position)
    reconcile_maps(rows, position);

  std::vector<plan> aligned;
  for (const stream& input : inputs) {
    binding::projection columns{input.rows, queries_.ids()};
    for (const expression& content : rows[aligned.size()])
      columns.add(content, "value");
    aligned.push_back(columns.finish());
  }
  combined.rows = queries_.combine_sets(std::move(aligned), form, keeps_duplicates, {});
  for (const record& wanted : fields)
    combined.row.members.push_back(
        {.name = wanted.name,
         .content = combined.rows.columns()[combined.row.members.size()].reference(),
         .is_implicit = wanted.is_implicit});
  return combined;
}

} // namespace volley::drill
