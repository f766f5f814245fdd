#include "runtime/aggregates/aggregate_functions.hpp"
#include "runtime/base/error.hpp"
#include "runtime/columns/column_builder.hpp"
#include "runtime/expressions/evaluator.hpp"
#include "runtime/sketches/hll_sketch.hpp"
#include "runtime/sketches/quantile_sketch.hpp"
#include "runtime/sketches/stable_hash.hpp"
#include "runtime/sketches/theta_sketch.hpp"
#include "tests/support/random_columns.hpp"

#include <boost/test/unit_test.hpp>

#include <cstdlib>

namespace volley {
namespace {

constexpr size_t group_count = 5;

std::unique_ptr<accumulator> accumulator_for(const aggregate_call& call) {
  accumulator_spec spec{.function = call.function, .constants = call.constants, .result_type = call.type};
  for (const expression& argument : call.arguments)
    spec.argument_types.push_back(argument.type());
  return make_accumulator(spec);
}

/// Adds the rows in `parts` pieces, in each of the ways that a partition may.
std::vector<value> aggregate_in_parts(const aggregate_call& call, const batch& rows, row_span groups,
                                      size_t parts) {
  const buffer<uint32_t> all_groups = consecutive_rows(0, group_count);
  const auto whole = accumulator_for(call);
  const auto partial = accumulator_for(call);
  whole->grow(group_count);
  for (size_t part = 0; part < parts; ++part) {
    const size_t first = rows.rows * part / parts;
    const row_span own_groups = groups.subspan(first, (rows.rows * (part + 1) / parts) - first);
    std::vector<column> arguments;
    for (const expression& argument : call.arguments)
      arguments.push_back(evaluator{argument}.evaluate(rows.slice(first, own_groups.size())));
    if (part % 3 == 0) {
      whole->add(own_groups, arguments);
    } else if (part % 3 == 1) {
      whole->merge(own_groups, partial->states_of_rows(arguments, own_groups.size()));
    } else {
      partial->grow(group_count);
      partial->add(own_groups, arguments);
      whole->merge(all_groups.span(), partial->states(all_groups.span()));
      partial->clear();
    }
  }
  return values_of(whole->results(all_groups.span()));
}

bool is_close(const value& left, const value& right) {
  return left == right || (left.is_real() && right.is_real() &&
                           std::abs(left.real() - right.real()) <= 1e-9 * std::abs(left.real()));
}

std::optional<aggregate_call> call_on(const std::string& function, const data_type& type) {
  const expression tested = expression::column(0, type);
  const expression time = expression::column(1, type_kind::bigint);
  const expression half = expression::literal(0.5, type_kind::float64);
  for (const std::vector<expression>& arguments : {std::vector{tested, time}, {tested}, {tested, half}}) {
    try {
      return make_aggregate_call(function, arguments, false);
    } catch (const query_error& error) {
      BOOST_REQUIRE(error.category() == error_category::invalid_input);
    }
  }
  return std::nullopt;
}

size_t trial_count() {
  const char* const rounds = std::getenv("VOLLEY_TEST_ROUNDS");
  return rounds == nullptr ? 20 : std::stoull(rounds);
}

/// The root of the mean squared relative error, for a sketch that is merged from four.
template <class Sketch>
double counting_error(uint64_t count) {
  double squares = 0;
  uint64_t next = 0;
  for (size_t trial = 0; trial < trial_count(); ++trial) {
    Sketch whole{Sketch::default_size_bits};
    for (int piece = 0; piece < 4; ++piece) {
      Sketch part{Sketch::default_size_bits};
      for (const uint64_t end = next + (count / 4); next < end; ++next)
        part.add(stable_hash(next));
      whole.merge(part.to_bytes());
    }
    squares += std::pow((whole.estimate() / static_cast<double>(count)) - 1, 2);
  }
  const double error = std::sqrt(squares / static_cast<double>(trial_count()));
  BOOST_TEST_MESSAGE(count << " values: " << 100 * error << "%");
  return error;
}

template <class Sketch>
void check_damaged_bytes(const Sketch& sound) {
  random_columns random{3};
  size_t refused = 0;
  for (int turn = 0; turn < 500; ++turn) {
    std::string bytes = sound.to_bytes();
    bytes[random.below(turn % 2 == 0 ? 24 : bytes.size())] = static_cast<char>(random.below(256));
    bytes.resize(turn % 3 == 0 ? random.below(bytes.size()) : bytes.size());
    try {
      Sketch::of(Sketch::of(bytes).to_bytes());
    } catch (const query_error& error) {
      BOOST_REQUIRE(error.category() == error_category::invalid_input);
      ++refused;
    }
  }
  BOOST_TEST(refused > 100U);
}

} // namespace

BOOST_AUTO_TEST_SUITE(aggregates)

BOOST_AUTO_TEST_CASE(results_do_not_depend_on_how_rows_are_split) {
  for (uint64_t seed = 0; seed < 40; ++seed) {
    random_columns random{seed};
    const data_type type = random.any_type();
    batch rows{.rows = 10 + random.below(100)};
    rows.columns = {random.column_of(type, random.values(type, rows.rows)),
                    make_column(type_kind::bigint, random.values(type_kind::bigint, rows.rows))};
    const std::vector<uint32_t> groups = random.rows(rows.rows, group_count - 1);
    for (const std::string& function : aggregate_function_names()) {
      const auto call = call_on(function, type);
      if (!call || function == "AVG" || function == "SUM" || function == "SINGLE_VALUE" ||
          (function.starts_with("BIT") && type.is_real()))
        continue;
      BOOST_TEST_INFO_SCOPE(function << " of " << type.sql_name() << ", seed " << seed);
      BOOST_REQUIRE(std::ranges::equal(aggregate_in_parts(*call, rows, groups, 1),
                                       aggregate_in_parts(*call, rows, groups, 7), is_close));
    }
  }
}

BOOST_AUTO_TEST_CASE(collected_rows_keep_their_order_in_long_runs_and_in_short_ones) {
  constexpr uint32_t row_count = 150'000;
  const aggregate_call call =
      make_aggregate_call("ARRAY_AGG", {expression::column(0, type_kind::bigint)}, false);
  for (const uint32_t used_groups : {7U, 10'000U, 100'000U}) {
    buffer<int64_t> numbers;
    buffer<uint32_t> groups;
    std::vector<value::list> expected(used_groups);
    for (uint32_t row = 0; row < row_count; ++row) {
      numbers.push_back(row);
      groups.push_back(row * 13 % used_groups);
      expected[groups.back()].emplace_back(int64_t{row});
    }
    const column rows = column::of_integers(numbers.share());
    const buffer<uint32_t> all_groups = consecutive_rows(0, used_groups + 1);
    const auto partial = accumulator_for(call);
    const auto whole = accumulator_for(call);
    partial->grow(all_groups.size());
    whole->grow(all_groups.size());
    for (size_t first = 0; first < row_count; first += 1000)
      partial->add(groups.span().subspan(first, 1000), std::vector{rows.slice(first, 1000)});
    whole->merge(all_groups.span(), partial->states(all_groups.span()));
    const column arrays = whole->results(all_groups.span());
    BOOST_CHECK(std::ranges::equal(values_of(arrays.slice(0, used_groups)), expected, {}, &value::elements));
    BOOST_TEST(arrays.is_null(used_groups));
  }
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(sketches)

BOOST_AUTO_TEST_CASE(hll_is_exact_at_first_and_then_within_its_error) {
  BOOST_TEST(counting_error<hll_sketch>(512) == 0);
  for (const uint64_t count : {1000, 10'000, 200'000})
    BOOST_TEST(counting_error<hll_sketch>(count) < 0.025);
}

BOOST_AUTO_TEST_CASE(theta_is_exact_at_first_and_then_within_its_error) {
  BOOST_TEST(counting_error<theta_sketch>(16'384) == 0);
  BOOST_TEST(counting_error<theta_sketch>(200'000) < 0.012);
}

BOOST_AUTO_TEST_CASE(a_larger_hll_folds_into_the_very_sketch_of_the_smaller_size) {
  hll_sketch large{14};
  hll_sketch small{9};
  for (uint64_t word = 0; word < 50'000; ++word) {
    large.add(stable_hash(word));
    small.add(stable_hash(word));
  }
  hll_sketch folded{9};
  folded.merge(large.to_bytes());
  large.merge(small.to_bytes());
  BOOST_TEST((folded.to_bytes() == small.to_bytes() && large.to_bytes() == small.to_bytes()));
}

BOOST_AUTO_TEST_CASE(theta_intersects_and_subtracts_sampled_sets) {
  const auto sketch_of_range = [](uint64_t first, uint64_t end) {
    theta_sketch sketch{theta_sketch::default_size_bits};
    for (; first < end; ++first)
      sketch.add(stable_hash(first));
    return sketch;
  };
  for (const bool keeps_shared : {true, false}) {
    theta_sketch kept = sketch_of_range(0, 100'000);
    kept.filter_by(sketch_of_range(70'000, 300'000).to_bytes(), keeps_shared);
    BOOST_TEST(std::abs(kept.estimate() - (keeps_shared ? 30'000 : 70'000)) < 3 * kept.deviation());
    BOOST_TEST(kept.deviation() < 1200);
  }
}

BOOST_AUTO_TEST_CASE(quantiles_are_within_their_error_in_any_order_of_arrival) {
  constexpr size_t count = 100'000;
  std::vector<double> fractions;
  for (int percent = 0; percent <= 100; ++percent)
    fractions.push_back(percent / 100.0);
  double worst = 0;
  for (size_t trial = 0; trial < trial_count(); ++trial) {
    // Steps that share no factor with the count visit every number once; the first goes in order.
    const size_t step = (10 * trial * trial * trial) + 1;
    quantile_sketch whole{quantile_sketch::default_size_bits};
    quantile_sketch part{quantile_sketch::default_size_bits};
    for (size_t index = 0; index < count; ++index) {
      part.add(static_cast<double>(index * step % count));
      if (index % (trial % 2 == 0 ? 25'000 : 1000) == 0 || index + 1 == count)
        whole.merge(std::exchange(part, quantile_sketch{quantile_sketch::default_size_bits}).to_bytes());
    }
    BOOST_REQUIRE_EQUAL(whole.count(), count);
    const std::vector<double> found = whole.quantiles(fractions);
    for (size_t index = 0; index < found.size(); ++index)
      worst = std::max(worst, std::abs((found[index] / count) - fractions[index]));
  }
  BOOST_TEST_MESSAGE("The worst error of rank: " << 100 * worst << "%");
  BOOST_TEST(worst < 0.017);
}

BOOST_AUTO_TEST_CASE(damaged_bytes_are_refused_or_harmless) {
  hll_sketch counted{6};
  theta_sketch sampled{6};
  quantile_sketch ranked{4};
  for (uint64_t word = 0; word < 1000; ++word) {
    counted.add(stable_hash(word));
    sampled.add(stable_hash(word));
    ranked.add(static_cast<double>(word));
  }
  check_damaged_bytes(counted);
  check_damaged_bytes(sampled);
  check_damaged_bytes(ranked);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
