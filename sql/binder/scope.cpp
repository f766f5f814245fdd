#include "sql/binder/scope.hpp"

#include <algorithm>

namespace volley::binding {
namespace {

bool are_alike(const syntax::call_clauses* left, const syntax::call_clauses* right, const scope& names) {
  if (left == right)
    return true;
  if (left == nullptr || right == nullptr || left->over || right->over)
    return false;
  const bool filter_alike = left->filter && right->filter ? are_alike(*left->filter, *right->filter, names)
                                                          : !left->filter && !right->filter;
  return left->star == right->star && left->distinct == right->distinct && left->order_by.empty() &&
         right->order_by.empty() && filter_alike;
}

} // namespace

resolved_name resolve(const syntax::expression& name, const scope& names) {
  if (name.kind == syntax::form::column_at)
    return {&names.columns.at(name.constant.integer()), &names};
  for (const scope* level = &names; level != nullptr; level = level->outer)
    if (const named_column* found = find_column(level->columns, name))
      return {found, level};
  return {};
}

void refuse_unknown_column(const syntax::expression& name, const scope& names) {
  std::vector<std::string> columns;
  std::vector<std::string> tables;
  for (const scope* level = &names; level != nullptr; level = level->outer) {
    for (const named_column& column : level->columns) {
      tables.push_back(column.qualifier);
      if (name.qualifier.empty() || is_same_name(column.qualifier, name.qualifier, name))
        columns.push_back(column.name);
    }
  }
  const std::string listing = fmt::format("{}DESCRIBE lists a table's columns.",
                                          name.ignores_case ? "" : "Names are case-sensitive. ");
  if (name.qualifier.empty() && !name.text.empty() &&
      std::ranges::count(names.items, name.text, &syntax::select_item::alias) > 0)
    throw invalid(name.span, "Column [{}] is not in any table.", name.text)
        .hint("It is an alias of the SELECT list, which is not visible here. Repeat its expression, or use a "
              "subquery.");
  if (name.qualifier.empty())
    refuse_name(invalid(name.span, "Column [{}] is not in any table.", name.text), name.text, columns,
                "Text goes in single quotes. " + listing);
  const syntax::expression as_column{
      .kind = syntax::form::name, .ignores_case = name.ignores_case, .text = name.qualifier};
  if (columns.empty() && resolve(as_column, names).column != nullptr)
    throw invalid(name.span, "[{}] is a column, not a table.", name.qualifier)
        .hint("{}",
              name.ignores_case
                  ? fmt::format("A path starts with the table's alias: t.{}.{}.", name.qualifier, name.text)
                  : fmt::format("Write JSON_VALUE({}, '$.{}') for a member.", name.qualifier, name.text));
  if (columns.empty())
    refuse_name(invalid(name.span, "No table here is called [{}].", name.qualifier), name.qualifier, tables,
                "A table that has an alias goes by that alias, and a subquery hides the tables inside it.");
  refuse_name(invalid(name.span, "Column [{}] is not in table [{}].", name.text, name.qualifier), name.text,
              columns, listing);
}

bool has_table_for(const syntax::expression& name, const scope& names) {
  const auto may_hold_it = [&](const named_column& column) {
    return !column.has_known_peers &&
           (name.qualifier.empty() || is_same_name(column.qualifier, name.qualifier, name));
  };
  return std::ranges::any_of(names.columns, may_hold_it) ||
         (names.outer != nullptr && has_table_for(name, *names.outer));
}

bool is_name(const syntax::expression& written) {
  return written.kind == syntax::form::name || written.kind == syntax::form::column_at;
}

bool are_alike(const syntax::expression& left, const syntax::expression& right, const scope& names) {
  if (&left == &right)
    return true;
  if (is_name(left) && is_name(right)) {
    const named_column* column = resolve(left, names).column;
    return column == resolve(right, names).column && (column != nullptr || left.text == right.text);
  }
  return left.kind == right.kind && left.text == right.text && left.constant == right.constant &&
         left.type == right.type && left.interval == right.interval && left.subquery == right.subquery &&
         are_alike(left.clauses.get(), right.clauses.get(), names) &&
         std::ranges::equal(left.operands, right.operands,
                            [&](const auto& one, const auto& other) { return are_alike(one, other, names); });
}

std::optional<uint32_t> find_key(const syntax::expression& written, const scope& names) {
  const std::vector<grouping::key>& keys = names.groups->keys();
  // A literal stays one, even where a key has the same value.
  const auto found = std::ranges::find_if(keys, [&](const grouping::key& key) {
    return written.kind == syntax::form::literal ? key.written == &written
                                                 : are_alike(written, *key.written, names);
  });
  return found == keys.end() ? std::nullopt : std::optional{static_cast<uint32_t>(found - keys.begin())};
}

} // namespace volley::binding
