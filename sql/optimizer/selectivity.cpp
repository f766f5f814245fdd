#include "sql/optimizer/selectivity.hpp"

#include <algorithm>
#include <cmath>

namespace volley {
namespace {

constexpr double guessed_range_share = 1.0 / 3;
constexpr double guessed_match_share = 0.1; ///< For LIKE and other tests that are written to pick rows out.

bool is_equality(const literal_comparison& test) {
  return !test.accepts_less && !test.accepts_greater;
}

bool is_one_sided(const literal_comparison& test) {
  return test.accepts_less != test.accepts_greater;
}

/// The part of a column's spread that a one-sided comparison keeps.
std::optional<real_range> kept_spread(const literal_comparison& test, const column_statistics& column) {
  if (!column.spread || test.constant.is_text())
    return std::nullopt;
  const double constant =
      test.constant.is_real() ? test.constant.real() : static_cast<double>(test.constant.integer());
  if (std::isnan(constant))
    return std::nullopt;
  const double cut = std::clamp(constant, column.spread->min, column.spread->max);
  return test.accepts_less ? real_range{column.spread->min, cut} : real_range{cut, column.spread->max};
}

/// The share of a column's values that pass.
double share_of_values(const literal_comparison& test, const column_statistics& column) {
  const double one_value = 1 / column.domain;
  if (!is_one_sided(test))
    return is_equality(test) ? one_value : 1 - one_value;
  const std::optional<real_range> kept = kept_spread(test, column);
  if (!kept || column.spread->max <= column.spread->min)
    return guessed_range_share;
  const double share = (kept->max - kept->min) / (column.spread->max - column.spread->min);
  return std::max(one_value, (share * (1 - one_value)) + (test.accepts_equal ? one_value : 0));
}

double share_of_list(const expression& list, const column_statistics& column) {
  return std::min(1.0, static_cast<double>(list.arguments().size() - 1) / column.domain);
}

double share_of_rows(double share_of_values, const column_statistics& column) {
  return std::min(1.0, share_of_values * column.elements) * (1 - column.null_share);
}

/// A function whose result is tested, such as a prefix, most often has far fewer values than its argument.
column_statistics of_subject(const expression& subject, const relation_statistics& rows) {
  constexpr double guessed_results = 100;
  column_statistics column = rows.of(subject);
  if (subject.is_call() && !column.spread)
    column.domain = std::min(column.domain, guessed_results);
  return column;
}

double selectivity_of_test(const expression& test, const relation_statistics& rows) {
  if (const auto comparison = as_literal_comparison(test)) {
    const column_statistics column = of_subject(comparison->subject, rows);
    return share_of_rows(share_of_values(*comparison, column), column);
  }
  if (test.is_call(op::in_list)) {
    const column_statistics column = of_subject(test.arguments().front(), rows);
    return share_of_rows(share_of_list(test, column), column);
  }
  if (test.is_call(op::is_null))
    return rows.of(test.arguments().front()).null_share;
  if (test.is_call(op::is_not_null))
    return 1 - rows.of(test.arguments().front()).null_share;
  if (test.is_call(op::equal) || test.is_call(op::not_distinct) || test.is_call(op::not_equal)) {
    const double equal =
        1 / std::max(rows.of(test.arguments()[0]).domain, rows.of(test.arguments()[1]).domain);
    return test.is_call(op::not_equal) ? 1 - equal : equal;
  }
  const bool reads_text =
      !test.arguments().empty() && test.arguments().front().type().kind() == type_kind::text;
  const bool is_named = test.is_call() && std::isalpha(static_cast<unsigned char>(test.function()[0])) != 0;
  return reads_text && is_named ? guessed_match_share : guessed_range_share;
}

void narrow_range(const literal_comparison& test, integer_range& range) {
  const int64_t constant = std::clamp(test.constant.integer(), range.min, range.max);
  if (!test.accepts_less)
    range.min = constant;
  if (!test.accepts_greater)
    range.max = constant;
}

/// Records what is known of a single-valued column in the rows that passed `condition`.
void narrow(const expression& condition, relation_statistics& rows) {
  const auto test = as_literal_comparison(condition);
  if (!test && !condition.is_call(op::in_list) && !condition.is_call(op::is_not_null))
    return;
  const expression& subject = test ? test->subject : condition.arguments().front();
  if (!subject.is_column() || subject.type().is_multi_value())
    return;
  column_statistics& column = rows.columns.at(subject.id());
  column.bounds.nullable = false;
  column.null_share = 0;
  if (condition.is_call(op::in_list))
    column.domain = std::max(1.0, column.domain * share_of_list(condition, column));
  if (!test)
    return;
  column.domain = std::max(1.0, column.domain * share_of_values(*test, column));
  if (is_one_sided(*test))
    column.spread = kept_spread(*test, column);
  if (column.bounds.range)
    narrow_range(*test, *column.bounds.range);
}

/// Keys between the same two tables are seldom independent: together they most often name one row of the
/// smaller table.
double combined_domain(std::span<const key_statistics> keys) {
  double product = 1;
  double largest = 1;
  for (const auto& [left, right] : keys) {
    product *= std::max(left->domain, right->domain);
    largest = std::max({largest, left->domain, right->domain});
  }
  return std::max(largest, std::min({product, keys[0].left->origin_rows, keys[0].right->origin_rows}));
}

} // namespace

double selectivity(const expression& condition, const relation_statistics& rows) {
  if (condition.is_literal())
    return is_true_literal(condition) ? 1 : 0;
  if (condition.is_call(op::all_of)) {
    double passed = 1;
    for (const expression& conjunct : condition.arguments())
      passed *= selectivity(conjunct, rows);
    return passed;
  }
  if (condition.is_call(op::any_of)) {
    double failed = 1;
    for (const expression& disjunct : condition.arguments())
      failed *= 1 - selectivity(disjunct, rows);
    return 1 - failed;
  }
  if (condition.is_call(op::negation) || condition.is_call(op::is_false))
    return 1 - selectivity(condition.arguments().front(), rows);
  if (condition.is_call(op::is_true))
    return selectivity(condition.arguments().front(), rows);
  return selectivity_of_test(condition, rows);
}

relation_statistics after_filter(relation_statistics rows, const expression& condition) {
  // Narrowing after each conjunct makes the two ends of a range count as one.
  for (const expression& conjunct : conjuncts_of(condition)) {
    rows.rows *= selectivity(conjunct, rows);
    narrow(conjunct, rows);
  }
  return rows;
}

double key_selectivity(std::span<const key_statistics> keys) {
  const auto origins = [](const key_statistics& key) {
    return std::pair{key.left->origin_rows, key.right->origin_rows};
  };
  std::vector<key_statistics> sorted{keys.begin(), keys.end()};
  std::ranges::sort(sorted, {}, origins);
  double share = 1;
  for (auto first = sorted.begin(); first != sorted.end();) {
    const auto last = std::ranges::upper_bound(sorted, origins(*first), {}, origins);
    share /= combined_domain({first, last});
    first = last;
  }
  return share;
}

join_estimate estimate_join(const logical::join& join, const relation_statistics& left,
                            const relation_statistics& right) {
  const join_condition condition = split_condition(join);
  std::vector<column_statistics> columns;
  expression_list right_keys;
  for (const join_key& key : condition.keys) {
    columns.push_back(left.of(key.left));
    columns.push_back(right.of(key.right));
    right_keys.push_back(key.right);
  }
  std::vector<key_statistics> keys;
  for (size_t place = 0; place < columns.size(); place += 2)
    keys.push_back({&columns[place], &columns[place + 1]});

  const double key_share = key_selectivity(keys);
  const double residual_share =
      condition.residual.empty() ? 1 : selectivity(conjunction(condition.residual), all_pairs(left, right));
  const double matches_of_a_row = right.rows * key_share * residual_share;
  return {.matches = left.rows * matches_of_a_row,
          .matched_share = std::min({1.0, right.groups(right_keys) * key_share, matches_of_a_row})};
}

} // namespace volley
