#include "runtime/aggregates/aggregate_functions.hpp"
#include "runtime/base/error.hpp"
#include "runtime/columns/column_builder.hpp"
#include "runtime/expressions/call_building.hpp"
#include "runtime/functions/sketch_arguments.hpp"
#include "runtime/sketches/hll_sketch.hpp"
#include "runtime/sketches/quantile_sketch.hpp"
#include "runtime/sketches/sketch_bytes.hpp"
#include "runtime/sketches/theta_sketch.hpp"

#include <array>

/// Aggregates that build sketches, from values or from other sketches. The first constant is the size in
/// bits. The result is the sketch, or, if its type is a number, the sketch's estimate.
namespace volley {
namespace {

constexpr const char* hll_function = "DS_HLL";
constexpr const char* theta_function = "DS_THETA";
constexpr const char* quantiles_function = "DS_QUANTILES_SKETCH";

template <class Sketch, class Number>
class sketch_accumulator final : public accumulator {
public:
  explicit sketch_accumulator(accumulator_spec spec) : spec_{std::move(spec)} {}

  void clear() override {
    sketches_.clear();
    bytes_ = 0;
  }

  void grow(size_t groups) override {
    while (sketches_.size() < groups)
      sketches_.emplace_back(static_cast<uint8_t>(spec_.constants.front().integer()));
  }

  void add(row_span groups, std::span<const column> arguments) override {
    if (spec_.argument_types.front().kind() == type_kind::sketch) {
      merge(groups, arguments.front());
    } else if (spec_.argument_types.front().is_multi_value()) {
      const grouped_values spread = each_value(groups, arguments.front());
      add_numbers(spread.groups.span(), spread.values);
    } else {
      add_numbers(groups, arguments.front());
    }
  }

  void merge(row_span groups, const column& states) override {
    for (size_t row = 0; row < groups.size(); ++row)
      if (!states.is_null(row))
        sketches_[groups[row]].merge(states.text(row));
    count_bytes(groups.size());
  }

  column states(row_span groups) const override {
    column_builder output{type_kind::binary};
    for (const uint32_t group : groups)
      output.add_text(sketches_[group].to_bytes());
    return output.finish();
  }

  column results(row_span groups) const override {
    if (spec_.result_type.kind() == type_kind::sketch)
      return states(groups);
    column_builder output{spec_.result_type};
    for (const uint32_t group : groups) {
      if constexpr (std::is_same_v<Sketch, quantile_sketch>)
        output.add_real(sketches_[group].quantiles(std::array{spec_.constants[1].real()}).front());
      else
        output.add_integer(std::llround(sketches_[group].estimate()));
    }
    return output.finish();
  }

  std::optional<size_t> variable_bytes() const override {
    return bytes_ + (sketches_.size() * sizeof(Sketch));
  }

private:
  void add_numbers(row_span groups, const column& values) {
    const auto numbers = values.numbers<Number>();
    const uint8_t* const nulls = values.may_have_nulls() ? values.nulls().data() : nullptr;
    Sketch* const sketches = sketches_.data();
    for (size_t row = 0; row < groups.size(); ++row)
      if (nulls == nullptr || nulls[row] == 0)
        sketches[groups[row]].add(numbers[row]);
    count_bytes(groups.size());
  }

  /// Visits every sketch, but only once in as many rows as there are sketches.
  void count_bytes(size_t more_rows) {
    uncounted_rows_ += more_rows;
    if (uncounted_rows_ < sketches_.size())
      return;
    uncounted_rows_ = 0;
    bytes_ = 0;
    for (const Sketch& sketch : sketches_)
      bytes_ += sketch.size_bytes();
  }

  accumulator_spec spec_;
  std::vector<Sketch> sketches_;
  size_t bytes_ = 0;
  size_t uncounted_rows_ = 0;
};

bool is_sketch(const call_site& site) {
  return site.type(0).kind() == type_kind::sketch;
}

/// Hashing is a call of its own, so that the evaluator does it once for each entry of a dictionary.
aggregate_call finish_counting(aggregate_site& site, const char* function, const char* sketch_name,
                               int64_t size_bits) {
  if (is_sketch(site))
    convert_to_sketch(site, 0, sketch_name);
  else
    site[0] = with_every_value(site.call("SKETCH_HASH", {site[0]}));
  site.distinct = false;
  const data_type result = site.name() == function ? data_type::sketch(sketch_name) : type_kind::bigint;
  return site.finish_as(function, {site[0]}, {size_bits}, result);
}

aggregate_call bind_hll(aggregate_site& site) {
  site.expect_count(1, 3);
  if (site.size() == 3)
    check_hll_type(site, 2);
  site.default_to(1, integer_literal(hll_sketch::default_size_bits));
  return finish_counting(site, hll_function, sketch_names::hll, hll_size_bits(site, 1));
}

aggregate_call bind_theta(aggregate_site& site) {
  site.expect_count(1, 2);
  site.default_to(1, integer_literal(1 << theta_sketch::default_size_bits));
  return finish_counting(site, theta_function, sketch_names::theta,
                         bits_of_size(site, 1, theta_sketch::least_size_bits, theta_sketch::most_size_bits));
}

aggregate_call bind_any_counter(aggregate_site& site) {
  site.expect_count(1);
  return is_sketch(site) && site.type(0).sketch_name() == sketch_names::theta ? bind_theta(site)
                                                                              : bind_hll(site);
}

/// Converts the input, and returns the bits of the size that the argument at `position` gives.
int64_t convert_for_quantiles(aggregate_site& site, size_t position) {
  site.expect_count(position, position + 1);
  if (is_sketch(site))
    convert_to_sketch(site, 0, sketch_names::quantiles);
  else
    site.convert(0, type_kind::float64);
  site.default_to(position, integer_literal(1 << quantile_sketch::default_size_bits));
  return bits_of_size(site, position, quantile_sketch::least_size_bits, quantile_sketch::most_size_bits);
}

aggregate_call bind_quantile_sketch(aggregate_site& site) {
  const int64_t size_bits = convert_for_quantiles(site, 1);
  return site.finish_with({as_single_value(site[0])}, {size_bits},
                          data_type::sketch(sketch_names::quantiles));
}

aggregate_call bind_quantile(aggregate_site& site) {
  const int64_t size_bits = convert_for_quantiles(site, 2);
  return site.finish_as(quantiles_function, {as_single_value(site[0])}, {size_bits, site.fraction(1)},
                        type_kind::float64);
}

data_type hll_type(const data_type& /*result*/) {
  return data_type::sketch(sketch_names::hll);
}

data_type theta_type(const data_type& /*result*/) {
  return data_type::sketch(sketch_names::theta);
}

} // namespace

void add_sketch_aggregates(aggregate_registry& functions) {
  functions.start_family("Aggregates into sketches");
  functions.add(
      {"APPROX_COUNT_DISTINCT(x)",
       "An estimate of `COUNT(DISTINCT x)`, by HLL. Like all below, it also merges stored sketches.",
       "APPROX_COUNT_DISTINCT(city)", "2", "APPROX_COUNT_DISTINCT_BUILTIN"},
      {bind_any_counter});
  functions.add({"APPROX_COUNT_DISTINCT_DS_HLL(x[, lgK[, type]])",
                 "The same in 2 to the power of `lgK` bytes. `lgK` is from 4 to 21, by default 12; `type` "
                 "has no effect.",
                 "APPROX_COUNT_DISTINCT_DS_HLL(n, 14)", "3", "APPROX_COUNT_DISTINCT_DS_HLL_UTF8"},
                {bind_hll});
  functions.add({"DS_HLL(x[, lgK[, type]])", "That sketch itself.",
                 "HLL_SKETCH_ESTIMATE(DS_HLL(n, 10, 'HLL_8'))", "3.0"},
                {bind_hll, accumulator_of<sketch_accumulator<hll_sketch, uint64_t>>, hll_type});
  functions.add({"APPROX_COUNT_DISTINCT_DS_THETA(x[, size])",
                 "An estimate from a theta sketch of `size` hashes: a power of two, by default 16,384.",
                 "APPROX_COUNT_DISTINCT_DS_THETA(city)", "2"},
                {bind_theta});
  functions.add(
      {"DS_THETA(x[, size])", "That sketch itself.", "THETA_SKETCH_ESTIMATE(DS_THETA(city, 1024))", "2.0"},
      {bind_theta, accumulator_of<sketch_accumulator<theta_sketch, uint64_t>>, theta_type});
  functions.add({"APPROX_QUANTILE_DS(x, fraction[, k])",
                 "An estimate of `PERCENTILE_DISC`; NaN over no rows. `k` is a power of two, by default 128.",
                 "APPROX_QUANTILE_DS(n, 0.9)", "6.0"},
                {bind_quantile});
  functions.add({"DS_QUANTILES_SKETCH(x[, k])", "That sketch itself.",
                 "DS_GET_QUANTILE(DS_QUANTILES_SKETCH(n, 256), 0)", "1.0"},
                {bind_quantile_sketch, accumulator_of<sketch_accumulator<quantile_sketch, double>>});
}

} // namespace volley
