#include "runtime/aggregates/aggregate_functions.hpp"
#include "runtime/columns/column_builder.hpp"
#include "runtime/expressions/call_building.hpp"

#include <cmath>

namespace volley {
namespace {

aggregate_call bind_count(aggregate_site& site) {
  site.expect_count(site.distinct ? 1 : 0, 1);
  if (site.size() == 1)
    site[0] = with_every_value(site[0]);
  return site.finish_with(site.arguments(), {}, type_kind::bigint);
}

/// Converts the only argument to a single number, and returns the type of a sum of those.
data_type convert_summand(aggregate_site& site) {
  site.expect_count(1);
  data_type number = site.convert_to_number(0);
  if (number.kind() == type_kind::decimal)
    return number;
  return number.is_real() ? type_kind::float64 : type_kind::bigint;
}

aggregate_call bind_sum(aggregate_site& site) {
  const data_type sum = convert_summand(site);
  return site.finish_with({as_single_value(site[0])}, {}, sum);
}

aggregate_call bind_average(aggregate_site& site) {
  convert_summand(site);
  return site.finish_with({as_single_value(site[0])}, {}, type_kind::float64);
}

template <type_kind Number>
aggregate_call bind_over(aggregate_site& site) {
  site.expect_count(1);
  site.convert(0, Number);
  return site.finish_with({as_single_value(site[0])}, {}, Number);
}

/// Sums distances from a group's first number. That keeps large numbers from cancelling, as Welford's method
/// does, with no division for each row. A state is a count, a mean and the squared distances from it.
class variance_accumulator final : public accumulator {
public:
  explicit variance_accumulator(const accumulator_spec& spec)
      : of_sample_{spec.function.ends_with("SAMP")}, takes_root_{spec.function.starts_with("STDDEV")} {}

  void clear() override { groups_.clear(); }
  void grow(size_t groups) override { groups_.resize(groups, {}); }

  void add(row_span groups, std::span<const column> arguments) override {
    const column& numbers = arguments.front();
    for (size_t row = 0; row < groups.size(); ++row)
      if (!numbers.is_null(row))
        groups_[groups[row]].add(1, numbers.reals()[row], 0);
  }

  void add_to_only_group(std::span<const column> arguments, size_t rows) override {
    const column& numbers = arguments.front();
    moments only = groups_[0];
    for (size_t row = 0; row < rows; ++row)
      if (!numbers.is_null(row))
        only.add(1, numbers.reals()[row], 0);
    groups_[0] = only;
  }

  void merge(row_span groups, const column& states) override {
    const auto counts = states.fields()[0].reals();
    const auto means = states.fields()[1].reals();
    const auto spreads = states.fields()[2].reals();
    for (size_t row = 0; row < groups.size(); ++row)
      if (counts[row] > 0)
        groups_[groups[row]].add(counts[row], means[row], spreads[row]);
  }

  column states(row_span groups) const override {
    buffer<double> counts;
    buffer<double> means;
    buffer<double> spreads;
    for (const uint32_t group : groups) {
      const moments& state = groups_[group];
      counts.push_back(state.count);
      means.push_back(state.origin + (state.sum / state.count));
      spreads.push_back(state.spread());
    }
    return column::of_structs({column::of_reals(counts.share()), column::of_reals(means.share()),
                               column::of_reals(spreads.share())});
  }

  column results(row_span groups) const override {
    column_builder output{type_kind::float64};
    for (const uint32_t group : groups) {
      const moments& state = groups_[group];
      const double variance = state.spread() / std::max(state.count - (of_sample_ ? 1 : 0), 1.0);
      if (state.count == 0)
        output.add_null();
      else
        output.add_real(takes_root_ ? std::sqrt(variance) : variance);
    }
    return output.finish();
  }

private:
  struct moments {
    double count = 0;
    double origin = 0;
    double sum = 0;
    double squares = 0;

    void add(double more, double mean, double more_spread) {
      if (count == 0) [[unlikely]]
        origin = mean;
      const double distance = mean - origin;
      count += more;
      sum += more * distance;
      squares += more_spread + (more * distance * distance);
    }

    double spread() const { return std::max(squares - (sum * sum / count), 0.0); }
  };

  bool of_sample_;
  bool takes_root_;
  buffer<moments> groups_;
};

} // namespace

void add_numeric_aggregates(aggregate_registry& functions) {
  const aggregate_implementation variance{bind_over<type_kind::float64>,
                                          accumulator_of<variance_accumulator>};
  const aggregate_implementation bits{bind_over<type_kind::bigint>};
  functions.start_family("Aggregates of numbers");
  functions.add({"COUNT(* | [DISTINCT] x)",
                 "How many rows there are, or values other than NULL. Distinct counts are exact.",
                 "COUNT(DISTINCT city)", "2"},
                {bind_count});
  functions.add({"SUM(x)", "A BIGINT, whose overflow is an error, or a DOUBLE.", "SUM(n)", "9"}, {bind_sum});
  functions.add({"AVG(x)", "The mean, as a DOUBLE.", "AVG(n)", "3.0"}, {bind_average});
  functions.add({"VAR_POP(x)", "The variance of a whole population.", "ROUND(VAR_POP(n), 2)", "4.67"},
                variance);
  functions.add({"VAR_SAMP(x)", "The variance of a sample. As in Druid, that of one value is 0.",
                 "VAR_SAMP(n)", "7.0", "VARIANCE"},
                variance);
  functions.add({"STDDEV_POP(x)", "The square root of `VAR_POP`.", "ROUND(STDDEV_POP(n), 2)", "2.16"},
                variance);
  functions.add(
      {"STDDEV_SAMP(x)", "The square root of `VAR_SAMP`.", "ROUND(STDDEV_SAMP(n), 2)", "2.65", "STDDEV"},
      variance);
  functions.add({"BIT_AND(x)", "The bits that all have.", "BIT_AND(n)", "0"}, bits);
  functions.add({"BIT_OR(x)", "The bits that any has.", "BIT_OR(n)", "7"}, bits);
  functions.add({"BIT_XOR(x)", "The bits that an odd number have.", "BIT_XOR(n)", "5"}, bits);
}

} // namespace volley
