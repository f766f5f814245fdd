#include "runtime/base/error.hpp"
#include "runtime/columns/column_builder.hpp"
#include "runtime/expressions/call_building.hpp"
#include "runtime/functions/registry.hpp"
#include "runtime/functions/sketch_arguments.hpp"
#include "runtime/json/json.hpp"
#include "runtime/sketches/hll_sketch.hpp"
#include "runtime/sketches/quantile_sketch.hpp"
#include "runtime/sketches/sketch_bytes.hpp"
#include "runtime/sketches/stable_hash.hpp"
#include "runtime/sketches/theta_sketch.hpp"

/// Reading a sketch costs far more than handling a `value`, so these functions take and give those.
namespace volley {
namespace {

using values = std::span<const value>;

enum class null_arguments : bool { give_null, are_passed };

template <value (*Function)(values), null_arguments Nulls>
class value_kernel final : public kernel {
public:
  explicit value_kernel(const expression& call) : type_{call.type()} {}

  column run(operands arguments, size_t rows) override {
    column_builder results{type_};
    std::vector<value> given(arguments.size());
    for (size_t row = 0; row < rows; ++row) {
      std::ranges::transform(arguments, given.begin(), [row](const operand& argument) {
        return argument.values.value_at(argument.position(row));
      });
      const bool is_null = Nulls == null_arguments::give_null && std::ranges::any_of(given, &value::is_null);
      results.add_value(is_null ? value{} : Function(given));
    }
    return results.finish();
  }

private:
  data_type type_;
};

template <value (*Function)(values), null_arguments Nulls = null_arguments::give_null>
implementation on_values(call_binder bind) {
  return {std::move(bind), make_kernel<value_kernel<Function, Nulls>>, function_cost::costly};
}

data_type real_array() {
  return data_type::list_of(type_kind::float64);
}

/// A sketch, and then arguments of one type.
struct sketch_signature {
  std::string_view sketch_name;
  data_type result;
  size_t least = 1;
  size_t most = 1;
  data_type others = type_kind::float64;

  expression operator()(call_site& site) const {
    site.expect_count(least, most);
    convert_to_sketch(site, 0, sketch_name);
    for (size_t position = 1; position < site.size(); ++position)
      site.convert(position, others);
    return site.finish(result);
  }
};

expression bind_hash(call_site& site) {
  site.expect_count(1);
  return site.finish(type_kind::bigint);
}

column hashes(operands arguments, size_t /*rows*/) {
  return stable_hashes(arguments[0].values);
}

/// A NULL sketch is an empty one.
template <class Sketch>
Sketch sketch_of(const value& bytes) {
  return bytes.is_null() ? Sketch{Sketch::default_size_bits} : Sketch::of(bytes.text());
}

template <class Sketch>
value estimate(values given) {
  const double count = sketch_of<Sketch>(given[0]).estimate();
  return given.size() > 1 && given[1] == value{1} ? std::round(count) : count;
}

struct bounded_estimate {
  double estimate = 0;
  double low = 0;
  double high = 0;
};

template <class Sketch>
bounded_estimate estimate_within(values given) {
  const int64_t deviations = given.size() > 1 ? given[1].integer() : 1;
  if (deviations < 1 || deviations > 3)
    throw query_error{error_category::invalid_input, "Bounds lie 1, 2 or 3 standard errors away, not {}.",
                      deviations};
  const auto sketch = sketch_of<Sketch>(given[0]);
  const double count = sketch.estimate();
  const double error = sketch.deviation() * static_cast<double>(deviations);
  return {count, std::max(count - error, 0.0), count + error};
}

value hll_bounds(values given) {
  const auto [count, low, high] = estimate_within<hll_sketch>(given);
  return value::list{count, low, high};
}

value theta_bounds(values given) {
  const auto [count, low, high] = estimate_within<theta_sketch>(given);
  return json{
      json::object{
          {"estimate", count}, {"highBound", high}, {"lowBound", low}, {"numStdDev", given[1].integer()}}}
      .to_string();
}

template <class Sketch>
value description(values given) {
  return sketch_of<Sketch>(given[0]).describe();
}

/// Replaces the first `options` arguments by the size in bits; the rest are sketches.
expression finish_set_operation(call_site& site, size_t options, int64_t size_bits, const char* sketch_name) {
  site.expect_count(options + 1, SIZE_MAX);
  for (size_t position = options; position < site.size(); ++position)
    convert_to_sketch(site, position, sketch_name);
  site.arguments().erase(site.arguments().begin(),
                         site.arguments().begin() + static_cast<ptrdiff_t>(options));
  site.arguments().insert(site.arguments().begin(), integer_literal(size_bits));
  return site.finish(data_type::sketch(sketch_name));
}

expression bind_hll_union(call_site& site) {
  site.expect_count(1, SIZE_MAX);
  if (!site.type(0).is_numeric())
    return finish_set_operation(site, 0, hll_sketch::default_size_bits, sketch_names::hll);
  site.expect_count(3, SIZE_MAX);
  check_hll_type(site, 1);
  return finish_set_operation(site, 2, hll_size_bits(site, 0), sketch_names::hll);
}

expression bind_theta_operation(call_site& site) {
  site.expect_count(1, SIZE_MAX);
  if (!site.type(0).is_numeric())
    return finish_set_operation(site, 0, theta_sketch::default_size_bits, sketch_names::theta);
  const int64_t bits = bits_of_size(site, 0, theta_sketch::least_size_bits, theta_sketch::most_size_bits);
  return finish_set_operation(site, 1, bits, sketch_names::theta);
}

template <class Sketch>
value set_union(values given) {
  Sketch united{static_cast<uint8_t>(given[0].integer())};
  for (const value& bytes : given.subspan(1))
    if (!bytes.is_null())
      united.merge(bytes.text());
  return united.to_bytes();
}

template <bool KeepsShared>
value theta_filter(values given) {
  auto kept = sketch_of<theta_sketch>(given[1]);
  for (const value& bytes : given.subspan(2))
    kept.filter_by(bytes.is_null() ? sketch_of<theta_sketch>({}).to_bytes() : bytes.text(), KeepsShared);
  return set_union<theta_sketch>(std::vector<value>{given[0], kept.to_bytes()});
}

std::vector<double> reals_after_sketch(values given) {
  std::vector<double> reals;
  for (const value& real : given.subspan(1))
    reals.push_back(real.real());
  return reals;
}

value quantiles(values given) {
  const std::vector<double> found = quantile_sketch::of(given[0].text()).quantiles(reals_after_sketch(given));
  return value::list{found.begin(), found.end()};
}

value quantile(values given) {
  return quantiles(given).elements().front();
}

/// How many numbers lie below each split point, and then how many there are in all.
std::vector<double> counts_below(values given) {
  const auto sketch = quantile_sketch::of(given[0].text());
  const std::vector<double> splits = reals_after_sketch(given);
  if (std::ranges::adjacent_find(splits, std::not_fn(std::less{})) != splits.end())
    throw query_error{error_category::invalid_input, "Each split point must be above the one before."};
  std::vector<double> counts;
  for (const double split : splits)
    counts.push_back(static_cast<double>(sketch.count_below(split)));
  counts.push_back(static_cast<double>(sketch.count()));
  return counts;
}

value histogram(values given) {
  value::list bins;
  double before = 0;
  for (const double count : counts_below(given))
    bins.emplace_back(count - std::exchange(before, count));
  return bins;
}

value cumulative_shares(values given) {
  const std::vector<double> counts = counts_below(given);
  value::list shares;
  for (const double count : counts)
    shares.emplace_back(count / counts.back());
  return shares;
}

value rank(values given) {
  return cumulative_shares(given).elements().front();
}

void add_distinct_count_functions(function_registry& functions) {
  constexpr null_arguments passed = null_arguments::are_passed;
  using sketch_names::hll;
  using sketch_names::theta;
  functions.add({"HLL_SKETCH_ESTIMATE(sketch[, round])", "The distinct count, as a DOUBLE. 0 for NULL.",
                 "HLL_SKETCH_ESTIMATE(DS_HLL(city))", "2.0"},
                on_values<estimate<hll_sketch>, passed>(
                    sketch_signature{hll, type_kind::float64, 1, 2, type_kind::boolean}));
  functions.add({"HLL_SKETCH_ESTIMATE_WITH_ERROR_BOUNDS(sketch[, errors])",
                 "The count, and bounds that lie 1, 2 or 3 standard errors below and above it.",
                 "HLL_SKETCH_ESTIMATE_WITH_ERROR_BOUNDS(DS_HLL(city), 2)", "[2.0, 2.0, 2.0]"},
                on_values<hll_bounds>(sketch_signature{hll, real_array(), 1, 2, type_kind::bigint}));
  functions.add({"HLL_SKETCH_UNION([lgK, type,] sketch, ...)", "One sketch of all their values.",
                 "HLL_SKETCH_ESTIMATE(HLL_SKETCH_UNION(DS_HLL(city), DS_HLL(n)))", "5.0"},
                on_values<set_union<hll_sketch>, passed>(bind_hll_union));
  functions.add({"HLL_SKETCH_TO_STRING(sketch)", "A description.", "HLL_SKETCH_TO_STRING(DS_HLL(city))",
                 "'HLL sketch: lgK 12, estimate 2.0, standard error 0.0'"},
                on_values<description<hll_sketch>>(sketch_signature{hll, type_kind::text}));
  functions.add({"THETA_SKETCH_ESTIMATE(sketch)", "The distinct count, as a DOUBLE. 0 for NULL.",
                 "THETA_SKETCH_ESTIMATE(DS_THETA(n))", "3.0"},
                on_values<estimate<theta_sketch>, passed>(sketch_signature{theta, type_kind::float64}));
  functions.add({"THETA_SKETCH_ESTIMATE_WITH_ERROR_BOUNDS(sketch, errors)",
                 "The count with its bounds, as JSON.",
                 "THETA_SKETCH_ESTIMATE_WITH_ERROR_BOUNDS(DS_THETA(n), 2)",
                 R"('{"estimate":3.0,"highBound":3.0,"lowBound":3.0,"numStdDev":2}')"},
                on_values<theta_bounds>(sketch_signature{theta, type_kind::json, 2, 2, type_kind::bigint}));
  functions.add({"THETA_SKETCH_UNION([size,] sketch, ...)", "The values that any has.",
                 "THETA_SKETCH_ESTIMATE(THETA_SKETCH_UNION(DS_THETA(n), DS_THETA(n + 1)))", "5.0"},
                on_values<set_union<theta_sketch>, passed>(bind_theta_operation));
  functions.add({"THETA_SKETCH_INTERSECT([size,] sketch, ...)", "The values that all have.",
                 "THETA_SKETCH_ESTIMATE(THETA_SKETCH_INTERSECT(DS_THETA(n), DS_THETA(n + 1)))", "1.0"},
                on_values<theta_filter<true>, passed>(bind_theta_operation));
  functions.add({"THETA_SKETCH_NOT([size,] sketch, ...)", "The values that only the first has.",
                 "THETA_SKETCH_ESTIMATE(THETA_SKETCH_NOT(DS_THETA(n), DS_THETA(n + 1)))", "2.0"},
                on_values<theta_filter<false>, passed>(bind_theta_operation));
}

void add_quantile_functions(function_registry& functions) {
  const sketch_signature of_one{sketch_names::quantiles, type_kind::float64, 2, 2};
  const sketch_signature of_many{sketch_names::quantiles, real_array(), 2, SIZE_MAX};
  functions.add({"DS_GET_QUANTILE(sketch, fraction)",
                 "The least number that this share of them does not exceed. NaN if there is none.",
                 "DS_GET_QUANTILE(DS_QUANTILES_SKETCH(n), 0.5)", "2.0"},
                on_values<quantile>(of_one));
  functions.add({"DS_GET_QUANTILES(sketch, fraction, ...)", "The same for several fractions.",
                 "DS_GET_QUANTILES(DS_QUANTILES_SKETCH(n), 0, 1)", "[1.0, 6.0]"},
                on_values<quantiles>(of_many));
  functions.add({"DS_HISTOGRAM(sketch, split, ...)",
                 "How many numbers lie in each bin. A split point belongs to the bin above it.",
                 "DS_HISTOGRAM(DS_QUANTILES_SKETCH(n), 2, 10)", "[1.0, 2.0, 0.0]"},
                on_values<histogram>(of_many));
  functions.add({"DS_CDF(sketch, split, ...)", "The share of the numbers below each split point, and then 1.",
                 "DS_CDF(DS_QUANTILES_SKETCH(n), 1, 7)", "[0.0, 1.0, 1.0]"},
                on_values<cumulative_shares>(of_many));
  functions.add({"DS_RANK(sketch, x)", "The share of the numbers below `x`.",
                 "ROUND(DS_RANK(DS_QUANTILES_SKETCH(n), 6), 2)", "0.67"},
                on_values<rank>(of_one));
  functions.add(
      {"DS_QUANTILE_SUMMARY(sketch)", "A description.", "DS_QUANTILE_SUMMARY(DS_QUANTILES_SKETCH(n))",
       "'Quantile sketch: k 128, count 3, min 1, max 6'"},
      on_values<description<quantile_sketch>>(sketch_signature{sketch_names::quantiles, type_kind::text}));
}

} // namespace

void add_sketch_functions(function_registry& functions) {
  functions.start_family("Functions of sketches");
  add_distinct_count_functions(functions);
  add_quantile_functions(functions);
  functions.add({"SKETCH_HASH(x)",
                 "The 64 bits by which sketches know a value. They are the same in every version, so they "
                 "can pick a stable sample.",
                 "SKETCH_HASH(0)", "-2152535657050944081"},
                {bind_hash, make_kernel<plain_kernel<hashes>>});
}

} // namespace volley
