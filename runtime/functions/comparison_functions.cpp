#include "runtime/expressions/call_building.hpp"
#include "runtime/expressions/conversions.hpp"
#include "runtime/functions/comparison.hpp"
#include "runtime/functions/registry.hpp"
#include "runtime/text/numbers.hpp"
#include "runtime/time/iso8601.hpp"

#include <cmath>

namespace volley {
namespace {

using vectors::relation;

/// Whether casting it to BIGINT would change a literal that is a number, or text that spells one.
bool is_fractional_literal(const expression& tree) {
  constexpr double largest_exact = 9e15;
  if (!tree.is_literal())
    return false;
  std::optional<double> number;
  if (tree.constant().is_real())
    number = tree.constant().real();
  else if (tree.constant().is_text() && !parse_integer(tree.constant().text()))
    number = parse_real(tree.constant().text());
  return number && (*number != std::trunc(*number) || std::abs(*number) > largest_exact);
}

/// The type in which `tested` is compared with `others`, whose common type is `other`, if that is its own.
/// Text yields to any other scalar, and a real literal to a FLOAT or, if it is whole, to an integer.
std::optional<data_type> prevailing_type(const data_type& tested, const data_type& other,
                                         std::span<const expression> others) {
  if (!is_plain_scalar(tested))
    return std::nullopt;
  const bool are_literals = std::ranges::all_of(others, &expression::is_literal);
  const bool yields = other.kind() == type_kind::json || other.kind() == type_kind::text ||
                      (are_literals && other.is_real() && (tested.is_integral() || tested.is_real()));
  if (!yields)
    return std::nullopt;
  if (tested.is_integral())
    return std::ranges::any_of(others, is_fractional_literal) ? type_kind::float64 : type_kind::bigint;
  return tested.kind() == type_kind::date ? type_kind::timestamp : tested;
}

/// A table stores every time but `__time` as a BIGINT, so text that spells a date meets one as that time.
void read_dates_as_times(call_site& site) {
  for (expression& argument : site.arguments()) {
    if (!argument.is_literal() || !argument.constant().is_text())
      continue;
    const std::string& text = argument.constant().text();
    if (!parse_real(text) && parse_iso_time(text))
      argument = make_cast(make_cast(argument, type_kind::timestamp, site.context()), type_kind::bigint);
  }
}

/// Converts the first argument and the rest to the type in which they compare.
void unify_for_comparison(call_site& site) {
  data_type other;
  for (size_t position = 1; position < site.size(); ++position)
    other = common_type(other, site.type(position)).value_or(other);
  const std::span<const expression> all = site.arguments();
  const bool first_yields = site.type(0).kind() == type_kind::text ||
                            site.type(0).kind() == type_kind::json ||
                            (site[0].is_literal() && site.type(0).is_real());
  std::optional<data_type> shared;
  if (first_yields)
    shared = prevailing_type(other, site.type(0), all.first(1));
  if (!shared)
    shared = prevailing_type(site.type(0), other, all.subspan(1));
  if (shared == type_kind::bigint)
    read_dates_as_times(site);
  if (shared)
    site.convert_all(*shared);
  else
    site.unify_all();
}

expression bind_comparison(call_site& site) {
  site.expect_count(2);
  unify_for_comparison(site);
  return site.finish(type_kind::boolean);
}

/// On a multi-value row it means that no element is equal.
expression bind_not_equal(call_site& site) {
  if (site.has_multi_value())
    return site.call(op::negation, {site.call(op::equal, site.arguments())});
  return bind_comparison(site);
}

template <relation Tested>
class comparison_kernel final : public predicate_kernel {
public:
  truths test(operands arguments, size_t rows) override {
    return compare_operands(Tested, arguments[0], arguments[1], rows);
  }
};

class not_distinct_kernel final : public predicate_kernel {
public:
  truths test(operands arguments, size_t rows) override {
    truths answers = compare_operands(relation::equal, arguments[0], arguments[1], rows);
    for (const uint32_t row : vectors::rows_with(answers.span(), truth::unknown))
      answers[row] = truth_of(arguments[0].is_null(row) && arguments[1].is_null(row));
    return answers;
  }
};

expression bind_in(call_site& site) {
  site.expect_count(2, SIZE_MAX);
  unify_for_comparison(site);
  const std::span<const expression> candidates = std::span{site.arguments()}.subspan(1);
  if (std::ranges::all_of(candidates, &expression::is_literal))
    return site.finish(type_kind::boolean);
  std::vector<expression> equalities;
  std::vector<expression> listed{site[0]};
  for (const expression& candidate : candidates) {
    if (candidate.is_literal())
      listed.push_back(candidate);
    else
      equalities.push_back(site.call(op::equal, {site[0], candidate}));
  }
  if (listed.size() > 1)
    equalities.insert(equalities.begin(), site.call(op::in_list, std::move(listed)));
  return site.call(op::any_of, std::move(equalities));
}

class in_kernel final : public predicate_kernel {
public:
  explicit in_kernel(const expression& call) : candidates_{call.arguments()[0].type(), constants_of(call)} {}

  size_t operands_needed() const override { return 1; }

  truths test(operands arguments, size_t /*rows*/) override {
    truths answers = candidates_.contains(arguments[0].values);
    if (candidates_.has_null())
      std::ranges::replace(answers, truth::no, truth::unknown);
    set_unknown_where(arguments[0].values.nulls(), answers);
    return answers;
  }

private:
  static std::vector<value> constants_of(const expression& call) {
    std::vector<value> constants;
    for (const expression& candidate : std::span{call.arguments()}.subspan(1))
      constants.push_back(candidate.constant());
    return constants;
  }

  value_set candidates_;
};

expression bind_null_if(call_site& site) {
  site.expect_count(2);
  const expression kept = site[0];
  const data_type result = site.type(0);
  unify_for_comparison(site);
  if (site[0] == kept)
    return site.finish(result);
  return site.call(op::choose, {site.call(op::equal, site.arguments()), null_literal(result), kept});
}

column null_if(operands arguments, size_t rows) {
  const truths equal = compare_operands(relation::equal, arguments[0], arguments[1], rows);
  buffer<uint8_t> flags{rows};
  std::ranges::transform(equal, flags.data(), [](truth answer) { return answer == truth::yes; });
  return with_more_nulls(arguments[0].expanded(rows), flags.share());
}

expression bind_extreme(call_site& site) {
  return site.size() == 0 ? expression{} : site.finish(site.unify_all());
}

template <relation Better>
column extreme(operands arguments, size_t rows) {
  operand best = arguments[0];
  for (const operand& next : arguments.subspan(1)) {
    truths wins = compare_operands(Better, next, best, rows);
    const null_flags missing = best.nulls(rows);
    std::transform(missing.begin(), missing.end(), wins.begin(), wins.begin(),
                   [](uint8_t is_null, truth answer) { return is_null != 0 ? truth::yes : answer; });
    best = {blend(wins, next, best)};
  }
  return best.expanded(rows);
}

template <relation Tested>
implementation comparing(expression (*bind)(call_site&) = bind_comparison) {
  return {bind, make_kernel<comparison_kernel<Tested>>, function_cost::cheap};
}

} // namespace

void add_comparison_functions(function_registry& functions) {
  constexpr function_cost cheap = function_cost::cheap;
  functions.start_family("Comparisons");
  functions.add({.usage = "x = y",
                 .summary = "Text that meets another type is cast to it. Arrays compare element by element.",
                 .example = "'10' = 10",
                 .result = "true",
                 .name = op::equal},
                comparing<relation::equal>());
  functions.add({.usage = "x <> y",
                 .summary = "Also written `!=`.",
                 .example = "1 <> NULL",
                 .result = "NULL",
                 .name = op::not_equal},
                comparing<relation::not_equal>(bind_not_equal));
  functions.add({.usage = "x < y",
                 .summary = "Text is ordered by code point.",
                 .example = "'Z' < 'a'",
                 .result = "true",
                 .name = op::less},
                comparing<relation::less>());
  functions.add({.usage = "x <= y",
                 .summary = "Less or equal.",
                 .example = "2 <= 2.0",
                 .result = "true",
                 .name = op::less_or_equal},
                comparing<relation::less_or_equal>());
  functions.add({.usage = "x > y",
                 .summary = "NaN is above every number, and equals itself.",
                 .example = "CAST('NaN' AS DOUBLE) > 1e300",
                 .result = "true",
                 .name = op::greater},
                comparing<relation::greater>());
  functions.add({.usage = "x >= y",
                 .summary = "Greater or equal.",
                 .example = "ARRAY[1, 2] >= ARRAY[1]",
                 .result = "true",
                 .name = op::greater_or_equal},
                comparing<relation::greater_or_equal>());
  functions.add({.usage = "x IS [NOT] DISTINCT FROM y",
                 .summary = "Like `<>` and `=`, but NULL equals NULL.",
                 .example = "NULL IS NOT DISTINCT FROM NULL",
                 .result = "true",
                 .name = op::not_distinct},
                {bind_comparison, make_kernel<not_distinct_kernel>, cheap});
  functions.add({.usage = "x [NOT] IN (y, ...)",
                 .summary = "Whether it equals one of the list. With a NULL in the list, a miss is NULL.",
                 .example = "2 IN (1, 2, 3)",
                 .result = "true",
                 .name = op::in_list},
                {bind_in, make_kernel<in_kernel>, cheap});
  functions.add({"NULLIF(x, y)", "NULL if they are equal; otherwise `x`.", "NULLIF(0, 0)", "NULL"},
                {bind_null_if, make_kernel<plain_kernel<null_if>>, cheap});
  functions.add({"GREATEST(x, ...)",
                 "The greatest that is not NULL. A mix of numbers and text compares as text.",
                 "GREATEST(1, NULL, 2.5)", "2.5"},
                {bind_extreme, make_kernel<plain_kernel<extreme<relation::greater>>>, cheap});
  functions.add({"LEAST(x, ...)", "The least that is not NULL.", "LEAST('pear', 'fig')", "'fig'"},
                {bind_extreme, make_kernel<plain_kernel<extreme<relation::less>>>, cheap});
}

} // namespace volley
