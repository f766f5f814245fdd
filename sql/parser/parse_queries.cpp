#include "sql/parser/grammar.hpp"

#include <algorithm>
#include <iterator>

namespace volley::syntax {
namespace {

using key_set = std::vector<uint32_t>;

void check_set_count(size_t count, source_span span) {
  if (count > most_grouping_sets)
    throw query_error{error_category::invalid_input, "GROUP BY makes more than {} grouping sets.",
                      most_grouping_sets}
        .at(span)
        .hint("List the sets that you need with GROUPING SETS.");
}

/// Every set of `left` joined with every set of `right`.
std::vector<key_set> product(std::vector<key_set> left, const std::vector<key_set>& right, source_span span) {
  check_set_count(left.size() * right.size(), span);
  std::vector<key_set> sets;
  for (key_set& first : left) {
    for (const key_set& second : right) {
      check_list_length(first.size() + second.size(), "keys", span);
      key_set& both = sets.emplace_back(&second == &right.back() ? std::exchange(first, {}) : key_set{first});
      both.insert(both.end(), second.begin(), second.end());
    }
  }
  return sets;
}

std::vector<key_set> rollup(const std::vector<key_set>& groups, source_span span) {
  check_set_count(groups.size() + 1, span);
  std::vector<key_set> sets(1);
  for (const key_set& group : groups)
    sets.push_back(product({sets.back()}, {group}, span).front());
  std::ranges::reverse(sets);
  return sets;
}

std::vector<key_set> cube(const std::vector<key_set>& groups, source_span span) {
  std::vector<key_set> sets(1);
  for (const key_set& group : groups)
    sets = product(std::move(sets), {group, {}}, span);
  return sets;
}

std::shared_ptr<query> nest(std::shared_ptr<query> inner) {
  auto outer = std::make_shared<query>();
  outer->kind = query_form::nested;
  outer->span = inner->span;
  outer->inputs.push_back(std::move(inner));
  return outer;
}

} // namespace

bool parser::at_query() const {
  return at_any({"SELECT", "WITH", "VALUES"});
}

// `((SELECT 1) UNION ...)` is a query, while `((SELECT 1) + 2)` and `((SELECT 1) a JOIN b)` are not.
bool parser::at_parenthesized_query(size_t ahead) const {
  if (!at("(", ahead))
    return false;
  for (++ahead; at("(", ahead) && ahead < deepest_nesting; ++ahead)
    if (!at_any({")", "UNION", "INTERSECT", "EXCEPT", "ORDER", "LIMIT", "OFFSET", "FETCH"},
                closing_parenthesis(ahead) + 1))
      return false;
  return at_any({"SELECT", "WITH", "VALUES"}, ahead);
}

parser::query_pointer parser::parse_query() {
  nesting level{*this};
  level.deepen(query_nesting_cost);
  const auto outer_with_count = std::ssize(visible_with_);
  if (accept("WITH"))
    parse_with();
  query_pointer parsed = parse_set_operations(false);
  const bool has_with = std::ssize(visible_with_) > outer_with_count;
  const bool has_ending = at_any({"ORDER", "LIMIT", "OFFSET", "FETCH"});
  // A query in parentheses may have these clauses already.
  const bool is_closed =
      !parsed->with.empty() || !parsed->order_by.empty() || parsed->limit || parsed->offset;
  if (is_closed && (has_with || has_ending))
    parsed = nest(std::move(parsed));
  parse_query_ending(*parsed);
  const auto own_with = visible_with_.begin() + outer_with_count;
  std::move(own_with, visible_with_.end(), std::back_inserter(parsed->with));
  visible_with_.erase(own_with, visible_with_.end());
  return parsed;
}

parser::query_pointer parser::parse_parenthesized_query() {
  expect("(");
  query_pointer parsed = parse_query();
  expect(")");
  return parsed;
}

void parser::parse_with() {
  if (at("RECURSIVE") && at_name(1))
    throw query_error{error_category::invalid_input, "WITH RECURSIVE is not supported."}
        .at(peek().span)
        .hint("Write out each level as a WITH query of its own.");
  do {
    with_query named{.span = peek().span, .name = take_name("a name for the query")};
    if (at("("))
      named.column_names = parse_name_list();
    expect("AS");
    named.definition = parse_parenthesized_query();
    visible_with_.push_back(std::move(named));
  } while (accept(","));
}

// INTERSECT binds more tightly than UNION and EXCEPT. A run of one operator makes one node, however long.
parser::query_pointer parser::parse_set_operations(bool intersections) {
  const auto parse_operand = [&] { return intersections ? parse_query_term() : parse_set_operations(true); };
  nesting level{*this};
  query_pointer left = parse_operand();
  bool extendable = false;
  while (intersections ? at("INTERSECT") : at_any({"UNION", "EXCEPT"})) {
    const token& word = take();
    const query_form other_kind = word.text == "UNION" ? query_form::set_union : query_form::set_except;
    const query_form kind = intersections ? query_form::set_intersect : other_kind;
    const bool keeps_duplicates = accept("ALL");
    if (!keeps_duplicates)
      accept("DISTINCT");
    if (!extendable || left->kind != kind || left->keeps_duplicates != keeps_duplicates) {
      level.deepen(query_nesting_cost);
      left = nest(std::move(left));
      left->kind = kind;
      left->span = word.span;
      left->keeps_duplicates = keeps_duplicates;
      extendable = true;
    }
    left->inputs.push_back(parse_operand());
  }
  return left;
}

parser::query_pointer parser::parse_query_term() {
  if (at("("))
    return parse_parenthesized_query();
  if (accept("TABLE"))
    return parse_whole_table();
  auto parsed = std::make_shared<query>();
  parsed->span = peek().span;
  if (accept("SELECT")) {
    parse_select(parsed->selection);
    return parsed;
  }
  if (!accept("VALUES"))
    fail("[SELECT]");
  parsed->kind = query_form::values;
  do {
    const source_span start = peek().span;
    parsed->rows.push_back(node(form::row, start, parse_one_or_several()));
  } while (accept(","));
  return parsed;
}

parser::query_pointer parser::parse_whole_table() {
  auto whole_table = std::make_shared<query>();
  whole_table->span = peek().span;
  whole_table->selection.items.push_back({.star = true});
  whole_table->selection.from = parse_source();
  return whole_table;
}

void parser::parse_query_ending(query& parsed) {
  if (accept("ORDER")) {
    expect("BY");
    parsed.order_by = parse_order_items();
  }
  const auto parse_limit = [&] {
    if (!parsed.limit && accept("LIMIT") && !accept("ALL"))
      parsed.limit = parse_expression();
  };
  parse_limit();
  if (accept("OFFSET")) {
    parsed.offset = parse_expression();
    if (at_any({"ROW", "ROWS"}))
      take();
  }
  parse_limit();
  if (!parsed.limit && (accept("FETCH", "FIRST") || accept("FETCH", "NEXT"))) {
    parsed.limit = at_any({"ROW", "ROWS"}) ? literal(1, type_kind::integer, peek().span) : parse_expression();
    if (!accept("ROW"))
      expect("ROWS");
    expect("ONLY");
  }
}

void parser::parse_select(select& parsed) {
  parsed.distinct = accept("DISTINCT");
  if (!parsed.distinct)
    accept("ALL");
  do
    parsed.items.push_back(parse_select_item());
  while (accept(","));
  if (accept("FROM"))
    parsed.from = parse_joins();
  if (accept("WHERE"))
    parsed.where = parse_expression();
  if (accept("GROUP")) {
    expect("BY");
    parsed.grouping = parse_group_by();
  }
  if (accept("HAVING"))
    parsed.having = parse_expression();
  if (accept("WINDOW")) {
    do {
      std::string name = take_name("a name for the window");
      expect("AS");
      parsed.windows.push_back({std::move(name), parse_window()});
    } while (accept(","));
  }
  if (accept("QUALIFY"))
    parsed.qualify = parse_expression();
}

select_item parser::parse_select_item() {
  size_t star = 0;
  while (at_name(star) && at(".", star + 1))
    star += 2;
  if (!at("*", star)) {
    expression content = parse_expression();
    return {.content = std::move(content), .alias = parse_alias()};
  }
  select_item item{.content = {.ignores_case = is_drill_}, .star = true};
  const source_span start = peek().span;
  while (!accept("*")) {
    item.content.qualifier = take_name("a table name");
    expect(".");
  }
  item.content.span = span_from(start);
  return item;
}

std::string parser::parse_alias() {
  return accept("AS") || at_name() ? take_name("an alias") : "";
}

std::vector<std::string> parser::parse_name_list() {
  std::vector<std::string> names;
  expect("(");
  do
    names.push_back(take_name("a column name"));
  while (accept(","));
  expect(")");
  return names;
}

std::vector<order_item> parser::parse_order_items() {
  std::vector<order_item> items;
  do {
    order_item item{.key = parse_expression(), .descending = accept("DESC")};
    if (!item.descending)
      accept("ASC");
    item.nulls_last = item.descending != is_drill_; // NULL is Druid's smallest value, and Drill's largest.
    if (accept("NULLS")) {
      if (!at_any({"FIRST", "LAST"}))
        fail("[FIRST] or [LAST]");
      item.nulls_last = take().text == "LAST";
    }
    check_list_length(items.size() + 1, "keys", item.key.span);
    items.push_back(std::move(item));
  } while (accept(","));
  return items;
}

group_by parser::parse_group_by() {
  group_by parsed{.sets = key_sets(1)};
  do {
    const source_span start = peek().span;
    parsed.sets = product(std::move(parsed.sets), parse_grouping_element(parsed), start);
  } while (accept(","));
  return parsed;
}

parser::key_sets parser::parse_grouping_element(group_by& parsed) {
  nesting level{*this};
  level.deepen(1);
  const source_span start = peek().span;
  key_sets sets;
  if (accept("GROUPING", "SETS")) {
    expect("(");
    do {
      const key_sets more = parse_grouping_element(parsed);
      sets.insert(sets.end(), more.begin(), more.end());
      check_set_count(sets.size(), start);
    } while (accept(","));
    expect(")");
    return sets;
  }
  const bool is_rollup = accept("ROLLUP", "(");
  if (!is_rollup && !accept("CUBE", "("))
    return {parse_key_group(parsed)};
  do
    sets.push_back(parse_key_group(parsed));
  while (accept(","));
  expect(")");
  return is_rollup ? rollup(sets, start) : cube(sets, start);
}

std::vector<uint32_t> parser::parse_key_group(group_by& parsed) {
  key_set positions;
  if (accept("(", ")"))
    return positions;
  for (expression& key : parse_one_or_several()) {
    positions.push_back(static_cast<uint32_t>(parsed.keys.size()));
    parsed.keys.push_back(std::move(key));
  }
  return positions;
}

} // namespace volley::syntax
