#include "sql/optimizer/unclear_casts.hpp"

#include "runtime/base/error.hpp"
#include "runtime/json/json.hpp"
#include "sql/optimizer/rewriting.hpp"

namespace volley {
namespace {

class unclear_columns {
public:
  void visit(const plan& node) {
    if (const auto* files = node.as<logical::external>())
      add(*files);
    if (notes_.empty())
      return;
    for (const expression& tree : expressions_of(node))
      check(tree);
    if (const auto* project = node.as<logical::project>()) {
      for (const auto& [column, definition] : project->columns)
        trace(column, definition);
    } else if (const auto* use = node.as<logical::shared>()) {
      for (size_t place = 0; place < use->columns.size(); ++place)
        trace(use->columns[place], use->input.columns()[place].reference());
    }
  }

private:
  void add(const logical::external& files) {
    const json format = json::parse(files.input.input_format);
    const json* const unclear = format.find("unclearColumns");
    for (const plan_column& column : files.columns)
      if (const json* const note = unclear != nullptr ? unclear->find(column.name) : nullptr)
        notes_[column.id] = note->text();
  }

  const std::string* note_on(const expression& tree) const {
    const auto found = tree.is_column() ? notes_.find(tree.id()) : notes_.end();
    return found == notes_.end() ? nullptr : &found->second;
  }

  void trace(const plan_column& column, const expression& source) {
    if (const std::string* const note = note_on(source))
      notes_.emplace(column.id, *note);
  }

  void check(const expression& tree) const {
    if (tree.is_call(op::cast) && (tree.type().is_numeric() || tree.type().is_temporal()))
      if (const std::string* const note = note_on(tree.arguments().front()))
        throw query_error{error_category::invalid_input, "{}", *note}.hint(
            "Convert it with REPLACE or TIME_PARSE, or give EXTERN a [decimalMark] or a [dateOrder].");
    for (const expression& argument : tree.arguments())
      check(argument);
  }

  std::map<column_id, std::string> notes_;
};

} // namespace

plan refuse_unclear_casts(const plan& root, planning_context& /*context*/) {
  unclear_columns unclear;
  for (const plan& node : nodes_of(root))
    unclear.visit(node);
  return root;
}

} // namespace volley
