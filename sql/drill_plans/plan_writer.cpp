#include "sql/drill/session.hpp"
#include "sql/drill_plans/expression_writer.hpp"
#include "sql/drill_plans/operator_reader.hpp"

#include <array>

namespace volley::drill {
namespace {

json distance_of(const frame_bound& bound) {
  if (bound.is_unbounded())
    return {};
  if (bound.counts_months)
    return json::object{{"months", bound.distance.integer()}};
  return bound.distance.is_integer() ? json{bound.distance.integer()} : json{bound.distance.real()};
}

json describe_frame(const window_frame& frame) {
  json described = json::object{{"unit", frame_unit_names.at(static_cast<size_t>(frame.unit))},
                                {"start", distance_of(frame.start)},
                                {"end", distance_of(frame.end)}};
  if (frame.exclusion != frame_exclusion::none)
    described.set("exclude", frame_exclusion_names.at(static_cast<size_t>(frame.exclusion)));
  return described;
}

/// Every column gets a name of its own, so that names can do what ids do.
class plan_writer {
public:
  plan_writer(const session& tables, const call_context& calls) : tables_{tables}, expressions_{calls} {}

  json write(const logical_query& query) {
    const size_t rows = id_of(query.root);
    json::array outputs;
    for (const auto& [name, id] : query.outputs)
      outputs.push_back(named(name, text_of(column_of(query.root, id).reference())));
    add("store", {{"input", add("project", {{"input", rows}, {"projections", outputs}})}});
    // The plan itself converts nested JSON where the query does.
    const json head = json::object{{"type", "APACHE_DRILL_LOGICAL"},
                                   {"version", 1},
                                   {"generator", json::object{{"type", "volley"}, {"info", version}}},
                                   {"inferShapes", false}};
    return json::object{{"head", head}, {"storage", storage_}, {"query", operators_}};
  }

private:
  size_t id_of(const plan& node) {
    if (const auto found = ids_.find(&node.node()); found != ids_.end())
      return found->second;
    const size_t id =
        std::visit([&](const auto& held) { return write_operator(held); }, node.node().operation);
    return ids_[&node.node()] = id;
  }

  size_t add(const char* name, json::object fields) {
    const size_t id = operators_.size() + 1;
    fields.insert(fields.begin(), {{"op", name}, {"@id", id}});
    operators_.emplace_back(std::move(fields));
    return id;
  }

  std::string text_of(const expression& tree) const { return expressions_.text_of(tree); }

  static json named(std::string_view name, std::string text) {
    return json::object{{"ref", in_backticks(name)}, {"expr", std::move(text)}};
  }

  json::array named_list(const computed_columns& columns) {
    json::array entries;
    for (const auto& [column, definition] : columns)
      entries.push_back(named(expressions_.name_of(column), text_of(definition)));
    return entries;
  }

  size_t add_project(size_t input, json::array projections) {
    if (projections.empty())
      projections.push_back(named("", "1"));
    return add("project", {{"input", input}, {"projections", projections}});
  }

  /// The rows of `input`, with `columns` in the place of its own.
  size_t add_renaming(const plan& input, const std::vector<plan_column>& columns) {
    const size_t rows = id_of(input);
    computed_columns renamed;
    for (const plan_column& column : columns)
      renamed.push_back({column, input.columns()[renamed.size()].reference()});
    return add_project(rows, named_list(renamed));
  }

  size_t add_scan(const std::string& schema, json selection, const std::vector<plan_column>& columns) {
    storage_.set(schema, json::object{{"type", "named"}, {"name", schema}});
    const size_t scan = add("scan", {{"storageengine", schema}, {"selection", std::move(selection)}});
    json::array projections;
    bool renames = false;
    for (const plan_column& column : columns) {
      renames |= expressions_.name_of(column) != column.name;
      projections.push_back(named(expressions_.name_of(column), in_backticks(column.name)));
    }
    return renames ? add_project(scan, projections) : scan;
  }

  size_t write_operator(const logical::scan& scan) {
    return add_scan("druid", json::object{{"table", scan.source->name}}, scan.columns);
  }

  size_t write_operator(const logical::external& files) {
    const session::file_read* read = tables_.find_read(files.input);
    if (read == nullptr)
      refuse_to_write("EXTERN");
    json selection = json::object{{"files", json::array{read->path}}};
    json format;
    for (const auto& [name, content] : read->options)
      format.set(name, plain_text(content));
    return add_scan(read->schema, format.is_null() ? selection : selection.set("format", format),
                    files.columns);
  }

  size_t write_operator(const logical::values& constants) {
    json types = json::object{};
    for (const plan_column& column : constants.columns)
      types.set(expressions_.name_of(column), type_text(column.type));
    json::array records;
    for (const value::list& row : constants.rows) {
      json::object cells;
      for (const plan_column& column : constants.columns)
        cells.push_back({expressions_.name_of(column),
                         expressions_.cell_of(expression::literal(row[cells.size()], column.type))});
      records.emplace_back(std::move(cells));
    }
    return add("values", {{"content", json{records}.to_string()}, {"types", types}});
  }

  size_t write_operator(const logical::shared& use) { return add_renaming(use.input, use.columns); }

  size_t write_operator(const logical::filter& filter) {
    return add("filter", {{"input", id_of(filter.input)}, {"expr", text_of(filter.condition)}});
  }

  size_t write_operator(const logical::project& project) {
    const size_t rows = id_of(project.input);
    return add_project(rows, named_list(project.columns));
  }

  size_t write_operator(const logical::explode& explode) {
    json::object fields{{"input", id_of(explode.input)},
                        {"expr", text_of(explode.source)},
                        {"name", in_backticks(expressions_.name_of(explode.element))},
                        {"keepEmpty", explode.keep_empty}};
    if (explode.ordinal)
      fields.push_back({"ordinal", in_backticks(expressions_.name_of(*explode.ordinal))});
    return add("flatten", std::move(fields));
  }

  size_t write_operator(const logical::aggregate& groups) {
    const size_t rows = id_of(groups.input);
    json::array calls;
    for (const auto& [column, call] : groups.aggregates)
      calls.push_back(expressions_.entry_of(column, call));
    return add("groupingaggregate", {{"input", rows}, {"keys", named_list(groups.keys)}, {"exprs", calls}});
  }

  size_t write_operator(const logical::join& join) {
    constexpr std::array kinds{"inner", "left", "right", "full", "semi", "anti", "mark", "single"};
    json::object fields{{"left", id_of(join.left)},
                        {"right", id_of(join.right)},
                        {"type", kinds.at(static_cast<size_t>(join.kind))}};
    json::array comparisons;
    expression_list others;
    for (const expression& condition : conjuncts_of(join.condition)) {
      const auto key = as_join_key(condition, ids_of(join.left.columns()), ids_of(join.right.columns()));
      if (key && !key->nulls_match)
        comparisons.emplace_back(json::object{
            {"relationship", "=="}, {"left", text_of(key->left)}, {"right", text_of(key->right)}});
      else
        others.push_back(condition);
    }
    fields.push_back({"conditions", comparisons});
    if (!others.empty())
      fields.push_back({"condition", text_of(conjunction(others))});
    if (join.kind == logical::join_kind::mark)
      fields.push_back({"ref", in_backticks(expressions_.name_of(join.mark))});
    return add("join", std::move(fields));
  }

  size_t write_operator(const logical::union_all& united) {
    json::array inputs;
    for (const plan& input : united.inputs)
      inputs.emplace_back(add_renaming(input, united.columns));
    return add("union", {{"inputs", inputs}, {"distinct", false}});
  }

  json::array orderings_of(const plan& input, const std::vector<logical::sort_key>& keys) const {
    json::array orderings;
    for (const auto& [column, descending, nulls_last] : keys)
      orderings.push_back(
          expressions_.ordering_of(column_of(input, column).reference(), descending, nulls_last));
    return orderings;
  }

  size_t write_operator(const logical::sort& sort) {
    return add("order", {{"input", id_of(sort.input)}, {"orderings", orderings_of(sort.input, sort.keys)}});
  }

  size_t write_operator(const logical::limit& limit) {
    const bool has_end = limit.count && *limit.count <= INT64_MAX - limit.offset;
    return add("limit", {{"input", id_of(limit.input)},
                         {"first", limit.offset},
                         {"last", has_end ? json{limit.offset + *limit.count} : json{}}});
  }

  size_t write_operator(const logical::window& window) {
    const size_t rows = id_of(window.input);
    json::array calls;
    for (const auto& [column, call, frame, ignore_nulls] : window.functions) {
      json& entry = calls.emplace_back(expressions_.entry_of(column, call));
      if (frame != window_frame{})
        entry.set("frame", describe_frame(frame));
      if (ignore_nulls)
        entry.set("ignoreNulls", true);
    }
    const column_set keys{window.partition_by.begin(), window.partition_by.end()};
    return add("window", {{"input", rows},
                          {"withins", named_list(passed_on(columns_in(window.input, keys)))},
                          {"aggregations", calls},
                          {"orderings", orderings_of(window.input, window.order_by)}});
  }

  static size_t write_operator(const logical::decode& /*decode*/) {
    refuse_to_write("what the optimizer adds");
  }

  const session& tables_;
  expression_writer expressions_;
  json storage_ = json::object{};
  json::array operators_;
  std::map<const plan_node*, size_t> ids_;
};

} // namespace

json write_plan(const logical_query& query, const session& tables, const call_context& calls) {
  return plan_writer{tables, calls}.write(query);
}

} // namespace volley::drill
