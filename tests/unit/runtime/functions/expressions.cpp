#include "runtime/base/error.hpp"
#include "runtime/columns/column_builder.hpp"
#include "runtime/expressions/evaluator.hpp"
#include "runtime/functions/lists.hpp"
#include "runtime/functions/registry.hpp"
#include "runtime/sorting/text_ranks.hpp"
#include "runtime/text/like_pattern.hpp"
#include "tests/support/random_columns.hpp"

#include <boost/test/unit_test.hpp>

#include <cstdlib>

namespace volley {
namespace {

/// Texts that mean something to some function.
const std::vector<value> meaningful_texts{"",           "a",          "ab",
                                          "b,a,,c",     "é😀x",       " 12 ",
                                          "7",          "-1.5",       "true",
                                          "%a_",        "(a)|b",      "$.k",
                                          "$[1]",       "P1D",        "P1M",
                                          "PT15M",      "MONTH",      "DOW",
                                          "Asia/Tokyo", "%s|%5d",     "10.0.0.1",
                                          "10.0.0.0/8", "2024-02-29", "yyyy-MM-dd",
                                          "[1,[]]",     "$",          R"({"k":[1,"x"],"j":{"k":null}})"};

class random_expressions {
public:
  explicit random_expressions(uint64_t seed) : random_{seed}, rows_{.rows = 1 + random_.below(40)} {
    const data_type text = type_kind::text;
    for (const data_type& type : std::initializer_list<data_type>{
             type_kind::bigint, type_kind::bigint, type_kind::float64, type_kind::boolean,
             type_kind::timestamp, text, text, data_type::multi_value(), data_type::list_of(text),
             data_type::list_of(type_kind::bigint)}) {
      std::vector<value> content;
      const bool has_nulls = random_.below(2) == 0;
      while (content.size() < rows_.rows)
        content.push_back(has_nulls && random_.below(5) == 0 ? value{} : any_value(type));
      columns_.push_back(expression::column(columns_.size(), type));
      rows_.columns.push_back(column_of(type, content));
    }
  }

  const batch& rows() const { return rows_; }

  /// A call of `function` on whatever arguments it turns out to accept.
  std::optional<expression> call(const std::string& function, int depth) {
    for (int attempt = 0; attempt < 12; ++attempt) {
      std::vector<expression> arguments(1 + random_.below(attempt % 2 == 0 ? 2 : 4));
      std::ranges::generate(arguments, [&] { return argument(depth); });
      try {
        return make_call(function, std::move(arguments));
      } catch (const query_error& error) {
        BOOST_REQUIRE_MESSAGE(error.category() == error_category::invalid_input,
                              function << ": " << error.what());
      }
    }
    return std::nullopt;
  }

private:
  template <class T>
  const T& one_of(const std::vector<T>& choices) {
    return choices[random_.below(choices.size())];
  }

  value any_value(const data_type& type) {
    const auto small = static_cast<int64_t>(random_.below(9)) - 2;
    if (type.physical_layout() == layout::lists) {
      value::list elements(random_.below(4) + (type.is_multi_value() ? 1 : 0));
      for (value& element : elements)
        element = elements.size() > 1 && random_.below(6) == 0 ? value{} : any_value(type.element());
      return elements;
    }
    switch (type.kind()) {
    case type_kind::text:
      return one_of(meaningful_texts);
    case type_kind::float64:
      return static_cast<double>(small) * 0.75;
    case type_kind::boolean:
      return small & 1;
    case type_kind::timestamp:
      return (small < 0 ? -1 : 1) *
             ((int64_t{1} << 40) + (random_.any_integer() >> (25 + (random_.below(2) * 10))));
    default:
      return random_.below(100) == 0 ? INT64_MIN + 2 + small : small;
    }
  }

  column column_of(const data_type& type, std::span<const value> content) {
    column made = random_.column_of(type, content);
    if (!type.is_multi_value() || made.elements().size() == 0)
      return made;
    return column::of_lists(made.shared_positions(), with_sorted_dictionary(made.elements()), made.nulls());
  }

  expression argument(int depth) {
    static const std::vector<std::string> functions = scalar_function_names();
    static const std::vector<std::string> common{"CASE", "COALESCE", "AND",           "OR", "=", "<",
                                                 "+",    "/",        "TRY_PARSE_JSON"};
    const expression& read = one_of(columns_);
    if (depth > 0 && random_.below(3) == 0)
      return call(one_of(random_.below(2) == 0 ? common : functions), depth - 1).value_or(read);
    if (random_.below(3) > 0)
      return read;
    return expression::literal(random_.below(10) == 0 ? value{} : any_value(read.type()), read.type());
  }

  random_columns random_;
  batch rows_;
  std::vector<expression> columns_;
};

/// Nothing if it fails, as any row may.
std::optional<column> try_to_evaluate(evaluator& running, const batch& rows) {
  try {
    return running.evaluate(rows);
  } catch (const query_error& error) {
    BOOST_REQUIRE_MESSAGE(error.category() == error_category::invalid_input, error.what());
    return std::nullopt;
  }
}

/// Each row's value in a flat batch of its own, which takes none of the paths for vectors and dictionaries.
std::optional<std::vector<value>> evaluate_one_by_one(const expression& tree, const batch& rows) {
  std::vector<value> results;
  for (size_t row = 0; row < rows.rows; ++row) {
    batch alone{.rows = 1};
    for (const column& whole : rows.columns) {
      column_builder flat{whole};
      flat.add_value(whole.value_at(row));
      alone.columns.push_back(flat.finish());
    }
    evaluator running{tree};
    const std::optional<column> result = try_to_evaluate(running, alone);
    if (!result)
      return std::nullopt;
    results.push_back(result->value_at(0));
  }
  return results;
}

value_bounds bounds_in(const column& values) {
  value_bounds found{.nullable = values.may_have_nulls()};
  if (values.physical_layout() == layout::integers)
    found.range = {std::ranges::min(values.integers()), std::ranges::max(values.integers())};
  return found;
}

void check_bounds(const expression& tree, const batch& rows, const std::vector<value>& results) {
  const value_bounds bounds = bounds_of(tree, [&](column_id id) { return bounds_in(rows.columns[id]); });
  for (const value& result : results) {
    if (result.is_null())
      BOOST_REQUIRE(bounds.nullable);
    else if (bounds.range)
      BOOST_REQUIRE(bounds.range->min <= result.integer() && result.integer() <= bounds.range->max);
  }
}

/// Returns whether there were values to compare.
bool check_expression(const expression& tree, const batch& rows) {
  BOOST_TEST_INFO_SCOPE(tree.to_string());
  const auto expected = evaluate_one_by_one(tree, rows);
  evaluator running{tree};
  for (int pass = 0; pass < 2; ++pass) {
    const std::optional<column> results = try_to_evaluate(running, rows);
    BOOST_REQUIRE_EQUAL(results.has_value(), expected.has_value());
    if (!results)
      return false;
    BOOST_REQUIRE(results->physical_layout() == tree.type().physical_layout());
    BOOST_REQUIRE_MESSAGE(values_of(*results) == *expected, value{values_of(*results)}.to_string()
                                                                << " is not "
                                                                << value{*expected}.to_string());
    for (size_t row = 0; row < rows.rows && results->physical_layout() == layout::lists; ++row)
      BOOST_REQUIRE(!results->is_null(row) || list_length(*results, row) == 0);
  }
  check_bounds(tree, rows, *expected);
  return true;
}

bool matches_by_backtracking(std::string_view text, std::string_view pattern) {
  if (pattern.empty())
    return text.empty();
  if (pattern.front() == '%')
    return matches_by_backtracking(text, pattern.substr(1)) ||
           (!text.empty() && matches_by_backtracking(text.substr(1), pattern));
  return !text.empty() && (pattern.front() == '_' || pattern.front() == text.front()) &&
         matches_by_backtracking(text.substr(1), pattern.substr(1));
}

} // namespace

BOOST_AUTO_TEST_SUITE(expressions)

BOOST_AUTO_TEST_CASE(a_batch_gives_what_its_rows_give_alone_and_stays_within_its_bounds) {
  const char* const wanted_rounds = std::getenv("VOLLEY_TEST_ROUNDS");
  const uint64_t rounds = wanted_rounds == nullptr ? 25 : std::stoull(wanted_rounds);
  size_t compared = 0;
  for (uint64_t seed = 0; seed < rounds; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    random_expressions random{seed};
    for (const std::string& function : scalar_function_names())
      if (const auto tree = random.call(function, 2))
        compared += check_expression(*tree, random.rows()) ? 1 : 0;
  }
  BOOST_TEST(compared > rounds * 50);
}

BOOST_AUTO_TEST_CASE(no_two_functions_share_a_name) {
  std::vector<std::string> names = scalar_function_names();
  std::ranges::sort(names);
  const auto repeated = std::ranges::adjacent_find(names);
  BOOST_TEST((repeated == names.end() ? "" : *repeated) == "");
}

BOOST_AUTO_TEST_CASE(like_agrees_with_backtracking) {
  random_columns random{1};
  const auto word_of = [&](std::string_view letters) {
    std::string word(random.below(8), ' ');
    std::ranges::generate(word, [&] { return letters[random.below(letters.size())]; });
    return word;
  };
  for (int turn = 0; turn < 20'000; ++turn) {
    const std::string text = word_of("ab");
    const std::string pattern = word_of("ab%_");
    BOOST_REQUIRE_MESSAGE(like_pattern(pattern, "").matches(text) == matches_by_backtracking(text, pattern),
                          text << " LIKE " << pattern);
  }
}

BOOST_AUTO_TEST_CASE(a_lookup_maps_keys_and_misses) {
  const call_context context{
      .find_lookup = [](const std::string&) { return lookup_entries{{"a", "A"}, {"", "none"}}; }};
  const expression key = expression::column(0, type_kind::text);
  const batch keys{{make_column(type_kind::text, std::vector<value>{"a", "b", {}, ""})}, 4};
  const auto look_up = [&](std::vector<expression> arguments) {
    return values_of(evaluator{make_call("LOOKUP", std::move(arguments), context)}.evaluate(keys));
  };
  BOOST_CHECK((look_up({key, text_literal("x")}) == std::vector<value>{"A", {}, {}, "none"}));
  BOOST_CHECK((look_up({key, text_literal("x"), key}) == std::vector<value>{"A", "b", {}, "none"}));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
