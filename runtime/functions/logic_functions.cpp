#include "runtime/expressions/call_building.hpp"
#include "runtime/functions/registry.hpp"

/// Logic, tests for NULL, and conditionals. The evaluator runs those that may skip an argument.
namespace volley {
namespace {

expression bind_connective(call_site& site) {
  site.expect_count(1, SIZE_MAX);
  site.convert_all(type_kind::boolean);
  return site.size() == 1 ? site[0] : site.finish(type_kind::boolean);
}

expression bind_truth_test(call_site& site) {
  site.expect_count(1);
  site.convert(0, type_kind::boolean);
  return site.finish(type_kind::boolean);
}

expression bind_is_null(call_site& site) {
  site.expect_count(1);
  return site.finish(type_kind::boolean);
}

expression bind_is_not_null(call_site& site) {
  if (site.has_multi_value())
    return site.call(op::negation, {site.call(op::is_null, site.arguments())});
  return bind_is_null(site);
}

template <truth ForNull>
class null_test final : public predicate_kernel {
public:
  truths test(operands arguments, size_t rows) override {
    truths answers{rows, opposite(ForNull)};
    std::ranges::transform(arguments[0].values.nulls(), answers.data(),
                           [](uint8_t is_null) { return is_null != 0 ? ForNull : opposite(ForNull); });
    return answers;
  }
};

expression bind_case(call_site& site) {
  site.expect_count(1, SIZE_MAX);
  if (site.size() % 2 == 0)
    site.arguments().emplace_back();
  std::vector<size_t> results;
  for (size_t position = 0; position + 1 < site.size(); position += 2) {
    site.convert(position, type_kind::boolean);
    results.push_back(position + 1);
  }
  results.push_back(site.size() - 1);
  const data_type result = site.unify(results);
  return site.size() == 1 ? site[0] : site.finish(result);
}

expression bind_coalesce(call_site& site) {
  site.expect_count(1, SIZE_MAX);
  const data_type result = site.unify_all();
  return site.size() == 1 ? site[0] : site.finish(result);
}

} // namespace

void add_logic_functions(function_registry& functions) {
  constexpr function_cost cheap = function_cost::cheap;
  functions.start_family("Logic and conditionals");
  functions.add({.usage = "a AND b",
                 .summary = "False if either is false; otherwise NULL if either is NULL.",
                 .example = "FALSE AND NULL",
                 .result = "false",
                 .name = op::all_of},
                {bind_connective, nullptr, cheap});
  functions.add({.usage = "a OR b",
                 .summary = "True if either is true; otherwise NULL if either is NULL.",
                 .example = "TRUE OR NULL",
                 .result = "true",
                 .name = op::any_of},
                {bind_connective, nullptr, cheap});
  functions.add({.usage = "NOT a",
                 .summary = "The opposite. NULL stays NULL.",
                 .example = "NOT TRUE",
                 .result = "false",
                 .name = op::negation},
                {bind_truth_test, nullptr, cheap});
  functions.add({.usage = "a IS [NOT] TRUE",
                 .summary = "Whether it is true. Never NULL.",
                 .example = "(1 = NULL) IS TRUE",
                 .result = "false",
                 .name = op::is_true},
                {bind_truth_test, nullptr, cheap});
  functions.add({.usage = "a IS [NOT] FALSE",
                 .summary = "Whether it is false. Never NULL.",
                 .example = "(1 = 2) IS FALSE",
                 .result = "true",
                 .name = op::is_false},
                {bind_truth_test, nullptr, cheap});
  functions.add({.usage = "x IS NULL",
                 .summary = "Whether it is NULL. The empty text is not.",
                 .example = "'' IS NULL",
                 .result = "false",
                 .name = op::is_null},
                {bind_is_null, make_kernel<null_test<truth::yes>>, cheap});
  functions.add({.usage = "x IS NOT NULL",
                 .summary = "The opposite of `IS NULL`.",
                 .example = "0 IS NOT NULL",
                 .result = "true",
                 .name = op::is_not_null},
                {bind_is_not_null, make_kernel<null_test<truth::no>>, cheap});
  functions.add({.usage = "CASE [x] WHEN a THEN b ... [ELSE c] END",
                 .summary = "The result of the first branch that holds. A branch that a row does not reach "
                            "cannot fail for it.",
                 .example = "CASE WHEN 2 > 1 THEN 'more' ELSE 'less' END",
                 .result = "'more'",
                 .name = op::choose},
                {bind_case, nullptr, cheap});
  functions.add(
      {"COALESCE(x, ...)", "The first argument that is not NULL.", "COALESCE(NULL, 7, 8)", "7", "NVL"},
      {bind_coalesce, nullptr, cheap});
}

} // namespace volley
