#include "runtime/functions/time_units.hpp"
#include "sql/parser/grammar.hpp"

#include <algorithm>
#include <array>

namespace volley::syntax {
namespace {

struct date_part {
  std::string_view function;
  std::string_view unit;
};

constexpr auto date_parts = std::to_array<date_part>({{"YEAR", "YEAR"},
                                                      {"QUARTER", "QUARTER"},
                                                      {"MONTH", "MONTH"},
                                                      {"WEEK", "WEEK"},
                                                      {"DAY", "DAY"},
                                                      {"DAYOFMONTH", "DAY"},
                                                      {"DAYOFYEAR", "DOY"},
                                                      {"HOUR", "HOUR"},
                                                      {"MINUTE", "MINUTE"},
                                                      {"SECOND", "SECOND"}});

bool has_any(const call_clauses& clauses) {
  return clauses.star || clauses.distinct || clauses.ignore_nulls || !clauses.order_by.empty() ||
         clauses.filter || clauses.over;
}

} // namespace

expression parser::parse_call() {
  const token& name = take();
  std::string function = in_capitals(name.text);
  expect("(");
  std::optional<expression> special = parse_special_call(function, name.span);
  if (!special)
    return parse_ordinary_call(std::move(function), name.span);
  expect(")");
  special->span = span_from(name.span);
  return std::move(*special);
}

expression parser::parse_ordinary_call(std::string function, source_span start) {
  auto clauses = std::make_shared<call_clauses>();
  std::vector<expression> arguments;
  clauses->star = accept("*");
  if (!clauses->star && !at(")")) {
    clauses->distinct = accept("DISTINCT");
    if (!clauses->distinct)
      accept("ALL");
    arguments = parse_expression_list();
  }
  clauses->ignore_nulls = !accept("RESPECT", "NULLS") && accept("IGNORE", "NULLS");
  if (accept("ORDER", "BY"))
    clauses->order_by = parse_order_items();
  if (!accept(")"))
    fail("[,] or [)]");
  parse_call_suffixes(*clauses);
  if (is_drill_ && function == "CONCAT")
    skip_nulls(arguments);
  expression made = call(std::move(function), start, std::move(arguments));
  if (has_any(*clauses))
    made.clauses = std::move(clauses);
  return made;
}

void parser::parse_call_suffixes(call_clauses& clauses) {
  if (clauses.order_by.empty() && accept("WITHIN", "GROUP")) {
    expect("(");
    expect("ORDER");
    expect("BY");
    clauses.order_by = parse_order_items();
    expect(")");
  }
  if (accept("FILTER", "(")) {
    expect("WHERE");
    clauses.filter = parse_expression();
    expect(")");
  }
  if (!accept("RESPECT", "NULLS") && accept("IGNORE", "NULLS"))
    clauses.ignore_nulls = true;
  if (at("OVER") && (at("(", 1) || at_name(1))) {
    take();
    clauses.over = at("(") ? parse_window() : window{.span = peek().span, .base = take_name("a window")};
  }
}

/// Stops before the closing parenthesis.
std::optional<expression> parser::parse_special_call(const std::string& function, source_span start) {
  if (function == "CAST" || (function == "TRY_CAST" && !is_drill_)) {
    expression made = apply("", parse_expression());
    expect("AS");
    std::optional<expression> length; // Drill cuts text to it, and Druid does not.
    if (is_drill_ && at_any({"VARCHAR", "CHAR"}) && at("(", 1) && peek(2).kind == token_kind::number)
      length = literal(peek(2).text, type_kind::text, peek(2).span);
    made.kind = form::cast;
    made.type = parse_type();
    if (length && made.type.kind() == type_kind::text)
      return apply("LEFT", std::move(made), std::move(*length));
    return made;
  }
  if (function == "EXTRACT") {
    expression unit = parse_unit();
    expect("FROM");
    return apply("TIME_EXTRACT", parse_expression(), std::move(unit));
  }
  if (const auto* part = std::ranges::find(date_parts, function, &date_part::function);
      part != date_parts.end())
    return apply("TIME_EXTRACT", parse_expression(),
                 literal(std::string{part->unit}, type_kind::text, start));
  if (function == "TIMESTAMPADD" || function == "TIMESTAMPDIFF") {
    expression unit = parse_unit();
    expect(",");
    std::vector<expression> arguments = parse_expression_list();
    arguments.insert(arguments.begin(), std::move(unit));
    return call(function, start, std::move(arguments));
  }
  if (function == "FLOOR" || function == "CEIL" || function == "CEILING")
    return parse_rounding(function == "FLOOR" ? "FLOOR" : "CEIL", start);
  if (function == "TRIM")
    return parse_trim(start);
  if (function == "POSITION")
    return parse_with_keywords(function, start, {"IN", "FROM"});
  if (function == "SUBSTRING")
    return parse_with_keywords(function, start, {"FROM", "FOR"});
  if (function == "JSON_VALUE")
    return parse_json_value(start);
  if (function == "JSON_OBJECT")
    return parse_json_object(start);
  if (function == "ROW")
    return node(form::row, start, parse_expression_list());
  return std::nullopt;
}

expression parser::parse_unit() {
  constexpr std::string_view odbc_prefix = "SQL_TSI_";
  if (peek().kind != token_kind::word && peek().kind != token_kind::string)
    fail("a unit of time, such as DAY");
  const token& word = take();
  const std::string unit = in_capitals(word.text);
  return literal(unit.starts_with(odbc_prefix) ? unit.substr(odbc_prefix.size()) : unit, type_kind::text,
                 word.span);
}

std::string parser::parse_unit_as_period() {
  const expression unit = parse_unit();
  return placing_errors(unit.span, [&] { return period_of_unit(unit.constant.text()); });
}

expression parser::parse_rounding(const std::string& function, source_span start) {
  std::vector<expression> arguments = parse_expression_list();
  if (arguments.size() != 1 || !accept("TO"))
    return call(function, start, std::move(arguments));
  const source_span unit_span = peek().span;
  arguments.push_back(literal(parse_unit_as_period(), type_kind::text, unit_span));
  return call("TIME_" + function, start, std::move(arguments));
}

expression parser::parse_trim(source_span start) {
  std::string function = "BTRIM";
  if (at_any({"BOTH", "LEADING", "TRAILING"}) && !at_any({")", ","}, 1)) {
    const std::string& side = take().text;
    if (side != "BOTH")
      function = side == "LEADING" ? "LTRIM" : "RTRIM";
  }
  if (accept("FROM"))
    return apply(std::move(function), parse_expression());
  std::vector<expression> arguments = parse_expression_list();
  if (arguments.size() == 1 && accept("FROM"))
    arguments.insert(arguments.begin(), parse_expression());
  return call(std::move(function), start, std::move(arguments));
}

/// For a function whose arguments are separated by these keywords in turn, or by commas.
expression parser::parse_with_keywords(std::string function, source_span start,
                                       std::initializer_list<std::string_view> keywords) {
  std::vector<expression> arguments;
  arguments.push_back(
      parse_expression(*keywords.begin() == "IN" ? precedence::sum : precedence::disjunction));
  if (function == "SUBSTRING" && accept("FOR")) {
    arguments.push_back(literal(1, type_kind::integer, start));
    arguments.push_back(parse_expression());
    return call(std::move(function), start, std::move(arguments));
  }
  for (const std::string_view keyword : keywords) {
    if (!accept(keyword) && !accept(","))
      break;
    arguments.push_back(parse_expression());
  }
  return call(std::move(function), start, std::move(arguments));
}

expression parser::parse_json_value(source_span start) {
  std::vector<expression> arguments = parse_expression_list();
  if (arguments.size() != 2)
    throw query_error{error_category::invalid_input, "JSON_VALUE takes a document and a path."}
        .at(start)
        .hint("Write JSON_VALUE(document, '$.key'), with RETURNING and a type after the path if need be.");
  if (accept("RETURNING"))
    arguments.push_back(literal({}, parse_type(), start));
  while (accept("NULL", "ON")) // What it does anyway.
    if (!accept("EMPTY"))
      expect("ERROR");
  return call("JSON_VALUE", start, std::move(arguments));
}

expression parser::parse_json_object(source_span start) {
  std::vector<expression> arguments;
  if (at(")"))
    return call("JSON_OBJECT", start, {});
  do {
    if (at("KEY") && !at_any({":", ",", "VALUE"}, 1))
      take();
    arguments.push_back(parse_expression());
    if (!accept("VALUE") && !accept(":") && !accept(","))
      fail("[VALUE] or [:]");
    arguments.push_back(parse_expression());
  } while (accept(","));
  return call("JSON_OBJECT", start, std::move(arguments));
}

window parser::parse_window() {
  window parsed{.span = peek().span};
  const auto at_frame = [&] { return at_any({"ROWS", "RANGE", "GROUPS"}); };
  expect("(");
  if (at_name() && !at("PARTITION") && !at_frame())
    parsed.base = take_name("a window");
  if (accept("PARTITION")) {
    expect("BY");
    parsed.partition_by = parse_expression_list();
    check_list_length(parsed.partition_by.size(), "keys", parsed.span);
  }
  if (accept("ORDER")) {
    expect("BY");
    parsed.order_by = parse_order_items();
  }
  if (at_frame())
    parsed.frame = parse_frame();
  expect(")");
  parsed.span = span_from(parsed.span);
  return parsed;
}

window_frame parser::parse_frame() {
  window_frame frame;
  const std::string& unit = take().text;
  if (unit != "RANGE")
    frame.unit = unit == "ROWS" ? frame_unit::rows : frame_unit::groups;
  const bool has_both_ends = accept("BETWEEN");
  frame.start = parse_frame_bound();
  if (has_both_ends) {
    expect("AND");
    frame.end = parse_frame_bound();
  } else if (frame.start.edge > frame_edge::current_row) {
    std::swap(frame.start, frame.end); // In Druid, `ROWS 1 FOLLOWING` starts at the current row.
  }
  if (!accept("EXCLUDE") || accept("NO", "OTHERS"))
    return frame;
  if (accept("CURRENT", "ROW"))
    frame.exclusion = frame_exclusion::current_row;
  else if (accept("GROUP"))
    frame.exclusion = frame_exclusion::group;
  else if (accept("TIES"))
    frame.exclusion = frame_exclusion::ties;
  else
    fail("[CURRENT ROW], [GROUP], [TIES] or [NO OTHERS]");
  return frame;
}

frame_bound parser::parse_frame_bound() {
  if (accept("CURRENT", "ROW"))
    return {frame_edge::current_row};
  if (accept("UNBOUNDED", "PRECEDING"))
    return {frame_edge::unbounded_preceding};
  if (accept("UNBOUNDED", "FOLLOWING"))
    return {frame_edge::unbounded_following};
  expression offset = parse_expression(precedence::sum);
  if (!at_any({"PRECEDING", "FOLLOWING"}))
    fail("[PRECEDING] or [FOLLOWING]");
  return {take().text == "PRECEDING" ? frame_edge::preceding : frame_edge::following, std::move(offset)};
}

} // namespace volley::syntax
