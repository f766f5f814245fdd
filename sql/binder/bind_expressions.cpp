#include "runtime/expressions/call_building.hpp"
#include "runtime/text/ascii.hpp"
#include "runtime/time/iso8601.hpp"
#include "sql/binder/expression_binder.hpp"
#include "sql/binder/function_names.hpp"
#include "sql/binder/subqueries.hpp"
#include "sql/parser/parser.hpp"

#include <algorithm>

namespace volley::binding {
namespace {

using logical::join_kind;
using syntax::form;

/// A literal of the type that its content suggests.
expression untyped_literal(const value& content) {
  if (content.is_list()) {
    expression_list elements;
    for (const value& element : content.elements())
      elements.push_back(untyped_literal(element));
    return make_call("ARRAY", std::move(elements));
  }
  if (content.is_null())
    return {};
  if (content.is_text())
    return text_constant(content.text());
  return expression::literal(content, content.is_integer() ? type_kind::bigint : type_kind::float64);
}

bool has_elements(const expression& bound) {
  return with_every_value(bound).type().is_multi_value();
}

/// Whether it was written `(later - earlier) DAY`.
bool is_time_difference(const syntax::expression& call) {
  return call.interval != syntax::interval_unit::none && call.text != op::multiply &&
         std::ranges::all_of(call.operands,
                             [](const auto& part) { return part.interval == syntax::interval_unit::none; });
}

/// `*` does not pass these on from a subquery, and NULL in their place would mislead.
bool names_file_column(const syntax::expression& name) {
  const std::string capitals = in_capitals(name.text);
  return capitals == "FILENAME" || capitals == "FILEPATH" || capitals == "SUFFIX" || capitals == "FQN";
}

bool is_comparison(std::string_view function) {
  constexpr std::array<std::string_view, 8> comparisons{
      op::equal,   op::not_equal,        op::less,         op::less_or_equal,
      op::greater, op::greater_or_equal, op::not_distinct, op::in_list};
  return std::ranges::find(comparisons, function) != comparisons.end();
}

} // namespace

const select_column* find_alias(const std::vector<select_column>& columns, const syntax::expression& name,
                                const scope& names) {
  if (name.kind != form::name || !name.qualifier.empty())
    return nullptr;
  const select_column* found = nullptr;
  for (const select_column& column : columns) {
    if (!is_same_name(column.name, name.text, name))
      continue;
    if (found != nullptr && !are_alike(*found->written, *column.written, names))
      throw invalid(name.span, "Column [{}] is ambiguous.", name.text)
          .hint("The SELECT list has several of that name. Give them different aliases.");
    found = &column;
  }
  return found;
}

expression expression_binder::call(std::string_view function, expression_list arguments) const {
  return make_call(function, std::move(arguments), queries_.calls());
}

expression expression_binder::bind(const syntax::expression& written) {
  return syntax::placing_errors(written.span, [&] {
    if (place_.names.groups != nullptr && !is_name(written))
      if (const std::optional<uint32_t> key = find_key(written, place_.names))
        return place_.names.groups->keys()[*key].column.reference();
    expression bound = bind_form(written);
    queries_.check_size(bound);
    if (written.interval == syntax::interval_unit::months)
      queries_.set_has_months_as_value(true);
    return bound;
  });
}

expression expression_binder::bind_condition(const syntax::expression& written) {
  expression condition = bind(written);
  if (condition.type() == data_type{type_kind::boolean})
    return condition;
  if (condition.type().kind() == type_kind::list || condition.type().kind() == type_kind::structure)
    throw invalid(written.span, "A condition must be BOOLEAN, but this is {}.", condition.type().sql_name())
        .hint("Compare it with something, or use a function such as ARRAY_CONTAINS.");
  return syntax::placing_errors(written.span,
                                [&] { return call(op::all_of, {condition, truth_literal(true)}); });
}

expression expression_binder::bind_conjunct(const syntax::expression& written) {
  if (join_with_listed_rows(written))
    return truth_literal(true);
  const bool is_negated = written.kind == form::call && written.text == op::negation;
  const syntax::expression& test = is_negated ? written.operands.front() : written;
  if (test.kind != form::exists && (test.kind != form::any || is_negated))
    return bind_condition(written);
  const plan rows = queries_.bind_query(*test.subquery, &place_.names).rows;
  logical::join filter{.kind = is_negated ? join_kind::anti : join_kind::semi,
                       .condition = truth_literal(true)};
  filter.right = test.kind == form::exists ? for_existence(rows) : rows;
  if (test.kind == form::any) {
    const expression_list left = bind_row(test.operands.front());
    if (std::ranges::any_of(left, has_elements))
      return test_rows_by_element(test, left, rows);
    filter.condition = compare_with_rows(test, left, rows);
  }
  add_join(test.span, [filter](const plan& outer, column_ids& ids) {
    return join_lateral({outer, filter.right, filter.kind, filter.condition}, ids);
  });
  return truth_literal(true);
}

/// A long `(a, b) IN ((1, 2), ...)` filters by a join, which does not try each row of the list.
bool expression_binder::join_with_listed_rows(const syntax::expression& written) {
  constexpr size_t longest_tried_list = 32;
  if (written.kind != form::call || written.text != op::in_list ||
      written.operands.size() <= longest_tried_list)
    return false;
  const size_t width = written.operands.front().operands.size();
  const auto is_full_row = [&](const syntax::expression& row) {
    return row.kind == form::row && row.operands.size() == width;
  };
  if (!std::ranges::all_of(written.operands, is_full_row))
    return false;
  logical::values listed{.rows = std::vector<value::list>(written.operands.size() - 1)};
  expression_list equalities;
  for (size_t position = 0; position < width; ++position) {
    expression_list items;
    for (const syntax::expression& row : written.operands)
      items.push_back(bind(row.operands[position]));
    // The test of one column converts its items as comparing each would.
    const expression test =
        syntax::placing_errors(written.span, [&] { return call(op::in_list, std::move(items)); });
    if (!is_literal_list(test) || touches_multi_value(test))
      return false;
    const expression& tested = test.arguments().front();
    listed.columns.push_back(queries_.ids().make(tested.type(), "IN"));
    equalities.push_back(call(op::equal, {tested, listed.columns.back().reference()}));
    for (size_t row = 0; row < listed.rows.size(); ++row)
      listed.rows[row].push_back(test.arguments()[row + 1].constant());
  }
  add_join(written.span, [rows = plan{std::move(listed)}, equalities](const plan& outer, column_ids& ids) {
    return join_lateral({outer, rows, join_kind::semi, conjunction(equalities)}, ids);
  });
  return true;
}

expression_list expression_binder::bind_all(const std::vector<syntax::expression>& written) {
  expression_list bound;
  bound.reserve(written.size());
  for (const syntax::expression& next : written)
    bound.push_back(bind(next));
  return bound;
}

expression_list expression_binder::bind_row(const syntax::expression& written) {
  return written.kind == form::row ? bind_all(written.operands) : expression_list{bind(written)};
}

expression expression_binder::bind_form(const syntax::expression& written) {
  switch (written.kind) {
  case form::literal:
    return expression::literal(written.constant, written.type);
  case form::parameter:
    return bind_parameter(written);
  case form::name:
  case form::column_at:
    return bind_name(written);
  case form::call:
    return bind_call(written);
  case form::cast:
    return bind_cast(written);
  case form::time_text:
    if (written.type.kind() == type_kind::time && !parse_time_of_day(written.constant.text()))
      throw invalid(written.span, "[{}] is not a TIME.", written.constant.text())
          .hint("Write it like '03:04:05'.");
    return make_cast(text_constant(written.constant.text()), written.type, queries_.calls());
  case form::between:
    return bind_between(written);
  case form::simple_case:
    return bind_simple_case(written);
  case form::any_listed:
    return compare_with_each(written);
  case form::subquery:
    return bind_scalar_subquery(written);
  case form::exists:
    return bind_exists(written);
  case form::any:
    return bind_any(written);
  case form::row:
    break;
  }
  throw invalid(written.span, "A row of several values can only be compared with other rows.")
      .hint("Remove the parentheses, or write ARRAY[...] for a list.");
}

expression expression_binder::bind_cast(const syntax::expression& written) {
  const expression input = bind(written.operands.front());
  return queries_.is_drill() ? drill_cast(input, written.type, queries_.calls())
                             : make_cast(input, written.type, queries_.calls());
}

/// Drill's FLATTEN repeats the row for each element.
expression expression_binder::bind_flatten(const syntax::expression& written) {
  if (place_.name != "SELECT" || written.operands.size() != 1)
    throw invalid(written.span, "FLATTEN takes one array, and belongs in the SELECT list.")
        .hint("To filter, group or order by its elements, put it in a subquery.");
  const expression source = as_list(bind(written.operands.front()), queries_.calls());
  const plan_column element = queries_.ids().make(source.type().element(), "FLATTEN");
  add_join(written.span, [source, element](const plan& rows, column_ids& /*ids*/) {
    return logical::explode{rows, source, element};
  });
  return element.reference();
}

expression expression_binder::bind_name(const syntax::expression& written) {
  if (place_.aliases != nullptr) {
    if (const select_column* alias = find_alias(*place_.aliases, written, place_.names)) {
      clause without_aliases = place_;
      without_aliases.aliases = nullptr;
      return expression_binder{queries_, without_aliases}.bind(*alias->written);
    }
  }
  const auto [column, level] = resolve(written, place_.names);
  if (column == nullptr) {
    if (written.qualifier.empty() && in_capitals(written.text) == "PI")
      return call("PI", {});
    if (queries_.allows_unknown_columns() && has_table_for(written, place_.names) &&
        !names_file_column(written))
      return {};
    refuse_unknown_column(written, place_.names);
  }
  if (level->groups == nullptr)
    return column->column.reference();
  if (const std::optional<uint32_t> key = find_key(written, *level))
    return level->groups->keys()[*key].column.reference();
  throw invalid(written.span, "Column [{}] is neither grouped nor aggregated.", column->name)
      .hint("Add it to GROUP BY, or put it in an aggregate such as ANY_VALUE.");
}

expression expression_binder::bind_parameter(const syntax::expression& written) const {
  const auto position = static_cast<size_t>(written.constant.integer());
  if (position >= queries_.parameters().size())
    throw invalid(written.span, "Parameter {} has no value.", position + 1)
        .hint("List a type and a value for each [?] in the request's [parameters].");
  const sql_parameter& parameter = queries_.parameters()[position];
  try {
    expression given = untyped_literal(parameter.content);
    const std::string type = in_capitals(parameter.type);
    if (type == "ARRAY" && !parameter.content.is_list() && !parameter.content.is_null())
      throw query_error{error_category::invalid_input, "Its value is not an array."};
    if (type == "ARRAY" || type == "OTHER" || type == "NULL" || type.empty())
      return given;
    expression converted = make_cast(given, parse_sql_type(type), queries_.calls());
    if (is_null_literal(converted) && !parameter.content.is_null())
      throw query_error{error_category::invalid_input, "Its value is {}.", parameter.content.to_string()};
    return converted;
  } catch (const query_error& error) {
    throw invalid(written.span, "Parameter {} cannot be read as [{}]. {}", position + 1, parameter.type,
                  error.message())
        .hint(
            "Give a SQL type such as VARCHAR, BIGINT, DOUBLE, TIMESTAMP or ARRAY, and a value of that type.");
  }
}

expression expression_binder::bind_call(const syntax::expression& written) {
  const std::string& function = written.text;
  if (written.clauses && written.clauses->over)
    return bind_window_function(written);
  if (function == "GROUPING" || function == "GROUPING_ID")
    return bind_grouping(written);
  if (function == "FLATTEN" && queries_.is_drill())
    return bind_flatten(written);
  if (is_aggregate_function(function))
    return bind_aggregate(written);
  if (is_window_function(function))
    throw invalid(written.span, "Function [{}] needs a window.", function)
        .hint("Add OVER (PARTITION BY ... ORDER BY ...).");
  if (!is_scalar_function(function))
    refuse_function(written);
  if (written.clauses)
    throw invalid(written.span, "Function [{}] is not an aggregate.", function)
        .hint("Only aggregates take *, DISTINCT, ORDER BY or FILTER.");
  if (is_comparison(function) && written.operands.front().kind == form::row)
    return compare_with_each(written);
  if (std::optional<expression> shifted = bind_month_shift(written))
    return *shifted;
  expression_list arguments = bind_all(written.operands);
  if (is_time_difference(written) && !arguments.back().type().is_temporal())
    throw invalid(written.span, "A unit of time follows a difference that is not one of times.")
        .hint("If it is an alias, write AS before it.");
  check_shift_unit(written, arguments);
  expression made = call(function, std::move(arguments));
  if (function == "ITEM" && is_null_literal(made) && queries_.rests_on_sample())
    throw invalid(written.span, "The first rows have nothing at this path.");
  return made;
}

std::optional<expression> expression_binder::bind_month_shift(const syntax::expression& written) {
  if ((written.text != op::add && written.text != op::subtract) ||
      written.interval != syntax::interval_unit::none)
    return std::nullopt;
  const bool months_first = written.operands[0].interval == syntax::interval_unit::months;
  if (!months_first && written.operands[1].interval != syntax::interval_unit::months)
    return std::nullopt;
  const syntax::expression& time = written.operands[months_first ? 1 : 0];
  if (time.interval != syntax::interval_unit::none || (months_first && written.text == op::subtract))
    throw invalid(written.span, "An interval of months can only be added to a time, or taken from one.")
        .hint("Put the time first, and add one interval after another.");
  expression months = bind_month_count(written.operands[months_first ? 0 : 1]);
  if (written.text == op::subtract)
    months = call(op::negate, {months});
  const expression start = bind(time);
  const expression shifted = call("TIME_SHIFT", {start, text_constant("P1M"), months});
  return start.type().kind() == type_kind::date ? make_cast(shifted, type_kind::date, queries_.calls())
                                                : shifted;
}

expression expression_binder::bind_month_count(const syntax::expression& written) {
  const bool had_months_as_value = queries_.has_months_as_value();
  expression count = bind(written);
  queries_.set_has_months_as_value(had_months_as_value);
  return count;
}

/// A number that is added to a time counts milliseconds, so it must not be one that stood for months.
void expression_binder::check_shift_unit(const syntax::expression& written,
                                         const expression_list& operands) const {
  if (!queries_.has_months_as_value() || (written.text != op::add && written.text != op::subtract) ||
      operands[0].type().is_temporal() == operands[1].type().is_temporal())
    return;
  const size_t amount = operands[0].type().is_temporal() ? 1 : 0;
  if (written.operands[amount].interval == syntax::interval_unit::none &&
      written.operands[amount].kind != form::literal)
    throw invalid(written.operands[amount].span, "This could count months or milliseconds.")
        .hint(
            "An interval loses its unit in a column or a function. Write INTERVAL (x) MONTH or INTERVAL (x) "
            "MILLISECOND.");
}

expression expression_binder::bind_between(const syntax::expression& written) {
  const expression_list parts = bind_all(written.operands);
  const expression forwards = lies_between(parts[0], parts[1], parts[2]);
  return written.constant == value{1}
             ? call(op::any_of, {forwards, lies_between(parts[0], parts[2], parts[1])})
             : forwards;
}

expression expression_binder::lies_between(const expression& tested, const expression& low,
                                           const expression& high) const {
  expression within =
      call(op::all_of, {call(op::greater_or_equal, {tested, low}), call(op::less_or_equal, {tested, high})});
  if (!has_elements(tested))
    return within;
  // One element must meet both bounds, and a CASE of texts is what looks at one element at a time.
  const expression verdicts =
      call(op::choose, {within, text_constant("in"), call(op::negation, {within}), text_constant("out")});
  return call(op::equal, {verdicts, text_constant("in")});
}

expression expression_binder::bind_simple_case(const syntax::expression& written) {
  const expression tested = bind(written.operands.front());
  expression_list branches;
  for (size_t position = 1; position + 1 < written.operands.size(); position += 2) {
    const syntax::expression& candidate = written.operands[position];
    const bool is_list = candidate.kind == form::row && candidate.text == op::in_list;
    expression_list sides = is_list ? bind_all(candidate.operands) : expression_list{bind(candidate)};
    sides.insert(sides.begin(), tested);
    branches.push_back(call(is_list ? op::in_list : op::equal, std::move(sides)));
    branches.push_back(bind(written.operands[position + 1]));
  }
  branches.push_back(bind(written.operands.back()));
  return call(op::choose, std::move(branches));
}

expression expression_binder::compare_with_each(const syntax::expression& written) {
  const expression_list left = bind_row(written.operands.front());
  const std::string_view comparison =
      written.text == op::in_list ? op::equal : std::string_view{written.text};
  expression_list alternatives;
  for (const syntax::expression& right : std::span{written.operands}.subspan(1))
    alternatives.push_back(compare_rows(comparison, left, bind_row(right)));
  return call(op::any_of, std::move(alternatives));
}

expression expression_binder::compare_rows(std::string_view comparison, const expression_list& left,
                                           const expression_list& right) const {
  if (left.size() != right.size())
    throw query_error{error_category::invalid_input, "The two sides have {} and {} columns.", left.size(),
                      right.size()}
        .hint("Give both sides the same number of columns.");
  const bool is_ordering =
      comparison != op::equal && comparison != op::not_equal && comparison != op::not_distinct;
  expression_list parts;
  expression_list equal_so_far;
  for (size_t position = 0; position < left.size(); ++position) {
    // Rows are ordered by the first pair that differs.
    const bool is_strict = is_ordering && position + 1 < left.size();
    expression_list part = equal_so_far;
    part.push_back(call(is_strict ? comparison.substr(0, 1) : comparison, {left[position], right[position]}));
    parts.push_back(call(op::all_of, std::move(part)));
    if (is_strict)
      equal_so_far.push_back(call(op::equal, {left[position], right[position]}));
  }
  return call(is_ordering || comparison == op::not_equal ? op::any_of : op::all_of, std::move(parts));
}

void expression_binder::add_join(source_span place, std::function<plan(const plan&, column_ids&)> join) {
  place_.beneath.add_join([&queries = queries_, place, join = std::move(join)](const plan& outer) {
    plan joined = syntax::placing_errors(place, [&] { return join(outer, queries.ids()); });
    queries.check_depth(joined, place);
    return joined;
  });
}

expression expression_binder::bind_scalar_subquery(const syntax::expression& written) {
  const plan rows = queries_.bind_query(*written.subquery, &place_.names).rows;
  if (rows.columns().size() != 1)
    throw invalid(written.span, "A subquery that stands for a value must have one column, not {}.",
                  rows.columns().size())
        .hint("Write a subquery for each value, or join with it.");
  add_join(written.span,
           [rows](const plan& outer, column_ids& ids) { return join_scalar(outer, rows, ids); });
  return rows.columns().front().reference();
}

expression expression_binder::bind_exists(const syntax::expression& written) {
  const plan rows = for_existence(queries_.bind_query(*written.subquery, &place_.names).rows);
  const plan_column exists = queries_.ids().make(type_kind::boolean, "EXISTS");
  add_join(written.span, [rows, exists](const plan& outer, column_ids& ids) {
    return join_lateral({outer, rows, join_kind::mark, truth_literal(true), exists}, ids);
  });
  return exists.reference();
}

expression expression_binder::compare_with_rows(const syntax::expression& written,
                                                const expression_list& left, const plan& rows) const {
  return syntax::placing_errors(
      written.span, [&] { return compare_rows(written.text, left, references_to(rows.columns())); });
}

expression expression_binder::bind_any(const syntax::expression& written) {
  const plan rows = queries_.bind_query(*written.subquery, &place_.names).rows;
  const expression_list left = bind_row(written.operands.front());
  if (std::ranges::any_of(left, has_elements))
    return test_rows_by_element(written, left, rows);
  const expression comparison = compare_with_rows(written, left, rows);
  const plan_column result = queries_.ids().make(type_kind::boolean, "IN");
  add_join(written.span, [rows, comparison, result](const plan& outer, column_ids& ids) {
    return join_any(outer, rows, comparison, result, ids);
  });
  return result.reference();
}

/// A multi-value key cannot be joined, so a subquery tests each element and keeps the truest answer.
expression expression_binder::test_rows_by_element(const syntax::expression& written, expression_list left,
                                                   const plan& rows) {
  column_ids& ids = queries_.ids();
  plan elements = one_row(ids);
  for (expression& operand : left)
    operand = key_explosion{ids}(elements, operand);
  const plan_column answer = ids.make(type_kind::boolean, "IN");
  const plan tested = join_any(elements, rows, compare_with_rows(written, left, rows), answer, ids);
  const expression sign =
      call(op::choose, {answer.reference(), integer_constant(1), call(op::is_null, {answer.reference()}),
                        integer_constant(0), integer_constant(-1)});
  const plan_column best = ids.make(type_kind::bigint, "best");
  const plan total =
      logical::aggregate{.input = tested, .aggregates = {{best, make_aggregate_call("MAX", {sign}, false)}}};
  add_join(written.span,
           [total](const plan& outer, column_ids& join_ids) { return join_scalar(outer, total, join_ids); });
  return call(op::greater, {call("NULLIF", {best.reference(), integer_constant(0)}), integer_constant(0)});
}

} // namespace volley::binding
