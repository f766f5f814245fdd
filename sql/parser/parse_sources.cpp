#include "sql/parser/grammar.hpp"

#include <algorithm>

namespace volley::syntax {

// As in Druid, a comma binds like any other join, from the left.
source parser::parse_joins() {
  nesting level{*this};
  source left = parse_aliased_source();
  while (true) {
    source joined{.kind = source_form::join, .span = peek().span};
    const bool is_cross = accept(",") || accept("CROSS", "JOIN");
    if (!is_cross && !parse_join_operator(joined))
      return left;
    level.deepen(1);
    joined.inputs.push_back(std::move(left));
    joined.inputs.push_back(parse_aliased_source());
    if (!is_cross && !joined.natural)
      parse_join_condition(joined);
    left = std::move(joined);
  }
}

bool parser::parse_join_operator(source& joined) {
  if (!at_any({"NATURAL", "INNER", "LEFT", "RIGHT", "FULL", "JOIN"}))
    return false;
  joined.natural = accept("NATURAL");
  if (accept("LEFT"))
    joined.join = join_form::left;
  else if (accept("RIGHT"))
    joined.join = join_form::right;
  else if (accept("FULL"))
    joined.join = join_form::full;
  accept(joined.join == join_form::inner ? "INNER" : "OUTER");
  expect("JOIN");
  return true;
}

void parser::parse_join_condition(source& joined) {
  if (accept("ON")) {
    joined.condition = parse_expression();
    return;
  }
  if (!accept("USING"))
    fail("[ON] or [USING]; to pair every row with every other, write CROSS JOIN");
  expect("(");
  do
    joined.using_columns.push_back({.kind = form::name,
                                    .ignores_case = is_drill_,
                                    .span = peek().span,
                                    .text = take_name("a column name")});
  while (accept(","));
  expect(")");
}

source parser::parse_aliased_source() {
  const auto at_rotation = [&] {
    return at_any({"PIVOT", "UNPIVOT"}) && at_any({"(", "INCLUDE", "EXCLUDE"}, 1);
  };
  nesting level{*this};
  source parsed = parse_source();
  while (true) {
    if (!at_rotation())
      parse_source_alias(parsed);
    if (!at_rotation())
      return parsed;
    level.deepen(query_nesting_cost);
    parsed = parse_rotation(std::move(parsed));
  }
}

void parser::parse_source_alias(source& parsed) {
  std::string alias = parse_alias();
  if (alias.empty())
    return;
  parsed.alias = std::move(alias);
  if (at("("))
    parsed.column_aliases = parse_name_list();
}

source parser::parse_source() {
  source parsed{.span = peek().span, .lateral = accept("LATERAL")};
  if (at_parenthesized_query()) {
    parsed.kind = source_form::subquery;
    parsed.subquery = parse_parenthesized_query();
  } else if (accept("(")) {
    nesting level{*this};
    level.deepen(query_nesting_cost);
    parsed = parse_joins();
    expect(")");
  } else if (accept("UNNEST", "(")) {
    parsed.kind = source_form::unnest;
    parsed.lateral = true;
    parsed.arguments.push_back({.content = parse_expression()});
    expect(")");
    parsed.with_ordinality = accept("WITH", "ORDINALITY");
  } else if (accept("TABLE", "(")) {
    parse_table_function(parsed);
  } else if (peek().kind == token_kind::string) {
    parsed.kind = source_form::file;
    parsed.name = take().text;
  } else {
    parse_table_name(parsed);
  }
  parsed.span = span_from(parsed.span);
  return parsed;
}

void parser::parse_table_name(source& parsed) {
  if (is_drill_)
    parse_drill_table_name(parsed);
  else
    parsed.name = take_name("a table name, a subquery, or a file's path in single quotes");
  if (parsed.name == "druid" && at(".") && at(".", 2)) { // The catalog.
    take();
    parsed.name = take_name_or_keyword("a schema name");
  }
  if (accept(".")) {
    parsed.schema = std::move(parsed.name);
    parsed.name = take_name_or_keyword("a table name");
    if (parsed.schema == "dfs" || parsed.schema == "cp")
      parsed.kind = source_form::file;
  }
  if (!parsed.schema.empty())
    return;
  const auto named =
      std::find_if(visible_with_.rbegin(), visible_with_.rend(), [&](const with_query& candidate) {
        return is_drill_ ? in_capitals(candidate.name) == in_capitals(parsed.name)
                         : candidate.name == parsed.name;
      });
  if (named != visible_with_.rend())
    ++named->uses;
}

void parser::parse_table_arguments(source& parsed) {
  expect("(");
  do {
    std::string name;
    if (at("=>", 1)) {
      name = take_name("the name of an argument");
      take();
    }
    parsed.arguments.push_back({parse_expression(), std::move(name)});
  } while (accept(","));
  expect(")");
  expect(")");
}

void parser::parse_table_function(source& parsed) {
  if (is_drill_) {
    parse_drill_table_name(parsed);
    parse_table_arguments(parsed);
    return;
  }
  parsed.kind = source_form::function;
  parsed.name = in_capitals(take_name("a table function, such as EXTERN"));
  parse_table_arguments(parsed);
  if (accept("EXTEND", "(") || accept("("))
    parsed.declared_columns = parse_declared_columns();
}

/// Starts after the opening parenthesis.
std::vector<field> parser::parse_declared_columns() {
  std::vector<field> columns;
  do {
    std::string name = take_name("a column name");
    columns.push_back({std::move(name), parse_type()});
    if (!accept("NOT", "NULL"))
      accept("NULL");
  } while (accept(","));
  expect(")");
  return columns;
}

source parser::parse_rotation(source input) {
  source parsed{.kind = at("PIVOT") ? source_form::pivot : source_form::unpivot, .span = take().span};
  auto rotated = std::make_shared<rotation>();
  if (parsed.kind == source_form::pivot)
    parse_pivot(*rotated);
  else
    parse_unpivot(*rotated);
  parsed.rotated = std::move(rotated);
  parsed.inputs.push_back(std::move(input));
  return parsed;
}

void parser::parse_pivot(rotation& parsed) {
  expect("(");
  do {
    expression aggregate = parse_expression();
    parsed.aggregates.push_back({std::move(aggregate), parse_alias()});
  } while (accept(","));
  expect("FOR");
  parsed.axis = at("(") ? parse_one_or_several() : std::vector{parse_name()};
  expect("IN");
  expect("(");
  do {
    const token& first = peek();
    rotation::entry entry{.items = parse_one_or_several(), .name = std::string{source_from(first)}};
    if (std::string alias = parse_alias(); !alias.empty())
      entry.name = std::move(alias);
    parsed.entries.push_back(std::move(entry));
  } while (accept(","));
  expect(")");
  expect(")");
}

void parser::parse_unpivot(rotation& parsed) {
  parsed.include_nulls = accept("INCLUDE", "NULLS");
  if (!parsed.include_nulls)
    accept("EXCLUDE", "NULLS");
  expect("(");
  parsed.value_names = at("(") ? parse_name_list() : std::vector{take_name("a name for the values")};
  expect("FOR");
  parsed.axis = at("(") ? parse_one_or_several() : std::vector{parse_name()};
  expect("IN");
  expect("(");
  do {
    rotation::entry entry{.items = parse_one_or_several()};
    if (accept("AS"))
      entry.labels = parse_one_or_several();
    parsed.entries.push_back(std::move(entry));
  } while (accept(","));
  expect(")");
  expect(")");
}

std::vector<expression> parser::parse_one_or_several() {
  expression parsed = parse_expression();
  if (parsed.kind == form::row)
    return std::move(parsed.operands);
  std::vector<expression> one;
  one.push_back(std::move(parsed));
  return one;
}

} // namespace volley::syntax
