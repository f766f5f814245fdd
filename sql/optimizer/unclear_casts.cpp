#include "sql/optimizer/unclear_casts.hpp"

#include "runtime/base/error.hpp"
#include "runtime/json/json.hpp"
#include "runtime/time/calendar.hpp"
#include "sql/optimizer/rewriting.hpp"

#include <cmath>

namespace volley {
namespace {

/// A comparison with a number has already turned a time into its milliseconds: after 1973, on a whole minute.
bool is_compared_time(const expression& tree) {
  constexpr double earliest_millis = 1e11;
  if (!tree.is_literal() || !(tree.constant().is_integer() || tree.constant().is_real()))
    return tree.type().is_temporal();
  const value& number = tree.constant();
  const double millis = number.is_real() ? number.real() : static_cast<double>(number.integer());
  return millis >= earliest_millis && std::fmod(millis, millis_per_minute) == 0;
}

/// A BIGINT is stored like a time, so comparisons and the `TIME_` functions take one without a cast.
bool takes_as_time(const expression& call, size_t place) {
  if (call.is_call(op::cast))
    return call.type().is_temporal();
  if (call.type() == type_kind::boolean)
    return std::ranges::any_of(call.arguments(), is_compared_time);
  return place == 0 && call.function().starts_with("TIME_");
}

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
    for (size_t place = 0; place < tree.arguments().size(); ++place) {
      const expression& argument = tree.arguments()[place];
      const std::string* const note = note_on(argument);
      if (note == nullptr)
        check(argument);
      else if (argument.type().is_numeric() && takes_as_time(tree, place))
        throw query_error{error_category::invalid_input, "{}", *note}.hint(
            "Convert such days with MILLIS_TO_TIMESTAMP(CAST(ROUND((days - 25569) * 86400000) AS BIGINT)).");
      else if (!argument.type().is_numeric() && tree.is_call(op::cast) &&
               (tree.type().is_numeric() || tree.type().is_temporal()))
        throw query_error{error_category::invalid_input, "{}", *note}.hint(
            "Convert it with REPLACE or TIME_PARSE, or give EXTERN a [decimalMark] or a [dateOrder].");
    }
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
