// JSON_VALUE(j, '$.a') => the columns in which segments store that path. A first pass traces JSON columns to
// their scans and finds the paths that are asked of them. A second scans their leaves too, and carries those
// wherever the documents go.

#include "runtime/expressions/calls.hpp"
#include "runtime/functions/json_path.hpp"
#include "runtime/storage/column_totals.hpp"
#include "runtime/storage/json_leaves.hpp"
#include "sql/optimizer/rewriting.hpp"
#include "sql/optimizer/rules.hpp"

#include <algorithm>

namespace volley {
namespace {

/// A way into a scanned column.
struct stored_path {
  column_id documents = 0;
  std::string steps;

  bool operator<(const stored_path& other) const {
    return std::tie(documents, steps) < std::tie(other.documents, other.steps);
  }
};

bool converts_from_leaves(const data_type& type) {
  return !type.is_multi_value() && (type.is_integral() || type.is_real() || type.kind() == type_kind::text);
}

/// The JSON_VALUE call that `tree` is, or that it turns from text into a number; otherwise null.
const expression* value_call_in(const expression& tree) {
  const bool casts_text = tree.is_call(op::cast) && tree.arguments().front().type() == type_kind::text;
  const expression& call = casts_text ? tree.arguments().front() : tree;
  return call.is_call("JSON_VALUE") && converts_from_leaves(tree.type()) ? &call : nullptr;
}

class leaf_reader {
public:
  explicit leaf_reader(column_ids& ids) : ids_{ids} {}

  /// False if no call can read leaves.
  bool find_paths(const plan& root) {
    for (const plan& node : nodes_of(root)) {
      trace_documents(node);
      if (!origins_.empty())
        for (const expression& tree : expressions_of(node))
          note_paths(tree);
    }
    return std::ranges::any_of(leaves_, [](const auto& each) { return each.second.has_value(); });
  }

  plan rewrite_keeping_columns(const plan& node) { return selected(rewrite(node), node.columns()); }

private:
  struct origin {
    const table* source = nullptr;
    plan_column scanned;
  };

  struct leaf {
    plan_column column;
    table_column statistics;
  };

  void trace_documents(const plan& node) {
    if (const auto* scan = node.as<logical::scan>())
      for (const plan_column& column : scan->columns)
        if (column.type.kind() == type_kind::json)
          origins_[column.id] = {scan->source.get(), column};
    if (const auto* project = node.as<logical::project>())
      for (const auto& [column, definition] : project->columns)
        if (definition.is_column() && origins_.contains(definition.id()))
          origins_[column.id] = origins_.at(definition.id());
  }

  /// Where JSON_VALUE or JSON_QUERY looks, if that is a fixed place in a scanned column.
  std::optional<stored_path> path_of(const expression& call) const {
    const expression& documents = call.arguments()[0];
    const value& spelling = call.arguments()[1].constant();
    const auto steps = spelling.is_text() ? json_path{spelling.text()}.steps_text() : std::nullopt;
    std::optional<stored_path> path;
    if (documents.is_call("JSON_QUERY"))
      path = path_of(documents);
    else if (documents.is_column() && origins_.contains(documents.id()))
      path = stored_path{origins_.at(documents.id()).scanned.id};
    if (!path || !steps)
      return std::nullopt;
    path->steps += *steps;
    return path;
  }

  void note_paths(const expression& tree) {
    const expression* call = value_call_in(tree);
    if (const auto path = call ? path_of(*call) : std::nullopt; path && !leaves_.contains(*path))
      leaves_.emplace(*path, find_leaves(*path));
    for (const expression& argument : tree.arguments())
      note_paths(argument);
  }

  /// Nothing unless every segment has the path in its leaves.
  std::optional<std::vector<leaf>> find_leaves(const stored_path& path) {
    const table& source = *origins_.at(path.documents).source;
    const std::string& column_name = origins_.at(path.documents).scanned.name;
    for (const table_segment& segment : source.segments)
      if (!json_leaves::holds_path(*segment.summary, column_name, path.steps))
        return std::nullopt;
    std::vector<leaf> found;
    for (const type_kind kind : json_leaves::kinds)
      if (const auto stored = describe_column(source, json_leaves::name_of(column_name, path.steps, kind)))
        found.push_back({ids_.make(kind, stored->name), *stored});
    return found;
  }

  std::vector<leaf> leaves_of(const column_set& scanned_documents) const {
    std::vector<leaf> found;
    for (const auto& [path, leaves] : leaves_)
      if (leaves && scanned_documents.contains(path.documents))
        found.insert(found.end(), leaves->begin(), leaves->end());
    return found;
  }

  plan rewrite(const plan& original) {
    if (const auto* scan = original.as<logical::scan>())
      return scan_with_leaves(*scan);
    const plan_rewriter by_position = [&](const plan& input) { return rewrite_keeping_columns(input); };
    if (original.as<logical::shared>())
      return map_inputs(original, [&](const plan& input) { return shared_.of(input, by_position); });
    if (original.as<logical::union_all>())
      return map_inputs(original, by_position);

    plan node = map_inputs(original, [&](const plan& input) { return rewrite(input); });
    column_set at_hand;
    for (const plan& input : node.inputs())
      at_hand.merge(ids_of(input.columns()));
    node = map_expressions(node, [&](const expression& tree) { return read_leaves(tree, at_hand); });
    const auto* project = node.as<logical::project>();
    return project ? project_with_leaves(*project) : node;
  }

  plan scan_with_leaves(logical::scan scan) const {
    const std::vector<leaf> leaves = leaves_of(ids_of(scan.columns));
    if (leaves.empty())
      return scan;
    const auto widened = std::make_shared<table>(*scan.source);
    for (const auto& [column, statistics] : leaves) {
      scan.columns.push_back(column);
      widened->columns.push_back(statistics);
    }
    scan.source = widened;
    return scan;
  }

  plan project_with_leaves(logical::project project) const {
    column_set documents;
    for (const logical::computed_column& computed : project.columns)
      if (origins_.contains(computed.column.id))
        documents.insert(origins_.at(computed.column.id).scanned.id);
    for (const leaf& carried : leaves_of(documents))
      if (has_column(project.input, carried.column.id))
        project.columns.push_back(passed_on(carried.column));
    return project;
  }

  expression read_leaves(const expression& tree, const column_set& at_hand) const {
    const expression* call = value_call_in(tree);
    if (const auto path = call ? path_of(*call) : std::nullopt; path && leaves_.at(*path))
      if (const expression read = first_value_of(*leaves_.at(*path), tree.type()); reads_only(read, at_hand))
        return read;
    expression_list arguments;
    for (const expression& argument : tree.arguments())
      arguments.push_back(read_leaves(argument, at_hand));
    return arguments == tree.arguments() ? tree : tree.with_arguments(std::move(arguments));
  }

  static expression first_value_of(const std::vector<leaf>& leaves, const data_type& type) {
    expression_list values;
    for (const leaf& stored : leaves)
      values.push_back(make_cast(stored.column.reference(), type));
    if (values.empty())
      return null_literal(type);
    return values.size() == 1 ? values.front() : expression::call(op::coalesce, std::move(values), type);
  }

  column_ids& ids_;
  std::map<column_id, origin> origins_;
  std::map<stored_path, std::optional<std::vector<leaf>>> leaves_;
  shared_rewrites shared_;
};

} // namespace

plan read_json_leaves(const plan& root, planning_context& context) {
  leaf_reader reader{context.ids};
  return reader.find_paths(root) ? prune_columns(reader.rewrite_keeping_columns(root), context) : root;
}

} // namespace volley
