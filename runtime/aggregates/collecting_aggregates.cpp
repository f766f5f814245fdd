#include "runtime/aggregates/aggregate_functions.hpp"
#include "runtime/aggregates/row_collection.hpp"
#include "runtime/base/error.hpp"
#include "runtime/columns/gather.hpp"
#include "runtime/expressions/call_building.hpp"
#include "runtime/functions/lists.hpp"
#include "runtime/sketches/exact_quantiles.hpp"
#include "runtime/sorting/row_order.hpp"

/// Aggregates that need all of a group's values.
///
/// Their arguments are the value and any keys to order by. Their constants are a separator or a fraction, a
/// limit in bytes, and a list with an argument's position, `descending` and `nulls_last` for each key.
namespace volley {
namespace {

null_flags where_empty(const column& lists) {
  buffer<uint8_t> empty{lists.size()};
  for (size_t row = 0; row < lists.size(); ++row)
    empty[row] = list_length(lists, row) == 0 ? 1 : 0;
  return empty.share();
}

/// Sorts within each list of `rows`, by keys that count its fields from 1. Returns the lists of its first
/// field.
column sorted_lists(const column& lists, std::vector<column> fields, std::vector<order_key> keys) {
  if (keys.empty())
    return column::of_lists(lists.shared_positions(), fields.front());
  const buffer<uint32_t> parents = owners_of_elements(lists);
  buffer<int64_t> numbers{parents.size()};
  std::ranges::copy(parents, numbers.data());
  fields.insert(fields.begin(), column::of_integers(numbers.share()));
  keys.insert(keys.begin(), order_key{});
  const buffer<uint32_t> order = sorted_order({fields, parents.size()}, keys);
  return column::of_lists(lists.shared_positions(), gather(fields[1], order.span()));
}

/// Each list sorted, with each element once.
column distinct_elements(const column& unsorted) {
  const column lists = sorted_lists(unsorted, {unsorted.elements()}, {{.column = 1}});
  buffer<uint32_t> offsets{1, 0};
  buffer<uint32_t> kept;
  for (size_t row = 0; row < lists.size(); ++row) {
    const uint32_t first = lists.offsets()[row];
    for (uint32_t element = first; element < lists.offsets()[row + 1]; ++element)
      if (element == first || compare_cells(lists.elements(), element - 1, lists.elements(), element) != 0)
        kept.push_back(element);
    offsets.push_back(kept.size());
  }
  return column::of_lists(offsets.share(), gather(lists.elements(), kept.span()));
}

column as_arrays(const column& lists, const value& /*parameter*/) {
  return lists;
}

column concatenated(const column& lists, const value& is_distinct) {
  const column& arrays = lists.elements();
  buffer<uint32_t> offsets{lists.size() + 1};
  std::ranges::transform(lists.offsets(), offsets.data(),
                         [&](uint32_t array) { return arrays.offsets()[array] - arrays.offsets().front(); });
  const column joined = column::of_lists(offsets.share(), used_elements(arrays));
  return is_distinct == value{1} ? distinct_elements(joined) : joined;
}

column joined(const column& lists, const value& separator) {
  return join_texts(lists, constant_operand(text_literal(separator.text())));
}

column interpolated(const column& lists, const value& fraction) {
  buffer<double> numbers{lists.elements().reals()};
  buffer<double> results{lists.size(), 0};
  for (size_t row = 0; row < lists.size(); ++row)
    if (const size_t count = list_length(lists, row); count > 0)
      results[row] = interpolated_quantile({numbers.data() + lists.offsets()[row], count}, fraction.real());
  return column::of_reals(results.share());
}

column picked(const column& lists, const value& fraction) {
  buffer<uint32_t> elements{lists.size(), no_row};
  for (size_t row = 0; row < lists.size(); ++row)
    if (const size_t count = list_length(lists, row); count > 0)
      elements[row] = lists.offsets()[row] + quantile_position(count, fraction.real());
  return gather_or_null(lists.elements(), elements.span());
}

/// A state is a list of structs, which have a field for each argument.
class collecting_accumulator final : public accumulator {
public:
  /// Makes each group's result from the list of its values, in order.
  using finisher = column (*)(const column& lists, const value& parameter);

  collecting_accumulator(const accumulator_spec& spec, finisher finish)
      : spec_{spec}, finish_{finish}, keeps_nulls_{spec.function == "ARRAY_AGG"}, rows_{row_type(spec)} {
    for (const value& key : spec.constants[2].elements()) {
      const value::list& parts = key.elements();
      keys_.push_back(
          {static_cast<uint32_t>(parts[0].integer()) + 1, parts[1] == value{1}, parts[2] == value{1}});
    }
  }

  void clear() override { rows_.clear(); }
  void grow(size_t groups) override { rows_.grow(groups); }
  std::optional<size_t> variable_bytes() const override { return rows_.size_bytes(); }

  void add(row_span groups, std::span<const column> arguments) override {
    batch rows{{arguments.begin(), arguments.end()}, groups.size()};
    if (!spec_.argument_types.front().is_multi_value()) {
      add_single_values(groups, rows);
      return;
    }
    const grouped_values spread = each_value(groups, arguments.front());
    rows.columns.erase(rows.columns.begin());
    rows = gather(rows, spread.rows.span());
    rows.columns.insert(rows.columns.begin(), spread.values);
    add_single_values(spread.groups.span(), rows);
  }

  void merge(row_span groups, const column& states) override { rows_.add_lists(groups, states); }

  column states(row_span groups) const override { return rows_.lists(groups); }

  column results(row_span groups) const override {
    const column lists = states(groups);
    const column finished =
        finish_(sorted_lists(lists, lists.elements().fields(), keys_), spec_.constants[0]);
    if (!spec_.constants[1].is_null())
      check_sizes(finished, spec_.constants[1].integer());
    return finished.with_nulls(where_empty(lists));
  }

private:
  static data_type row_type(const accumulator_spec& spec) {
    std::vector<field> fields;
    for (const data_type& type : spec.argument_types)
      fields.push_back({"", type.is_multi_value() ? type.element() : type});
    return data_type::structure_of(std::move(fields));
  }

  void add_single_values(row_span groups, const batch& rows) {
    if (keeps_nulls_ || !rows.columns.front().may_have_nulls()) {
      rows_.add(groups, rows);
      return;
    }
    buffer<uint32_t> present = rows_where(rows.columns.front().nulls().span(), false);
    const batch kept = gather(rows, present.span());
    for (uint32_t& row : present)
      row = groups[row];
    rows_.add(present.span(), kept);
  }

  /// Counts 8 bytes for a number and a text's own, which is never more than Druid counts.
  static size_t content_bytes(const column& values, size_t first, size_t end) {
    if (values.physical_layout() == layout::lists)
      return content_bytes(values.elements(), values.offsets()[first], values.offsets()[end]);
    size_t bytes = 0;
    for (size_t row = first; row < end; ++row)
      if (!values.is_null(row))
        bytes += values.physical_layout() == layout::texts ? values.text(row).size() : sizeof(int64_t);
    return bytes;
  }

  void check_sizes(const column& finished, size_t most_bytes) const {
    for (size_t row = 0; row < finished.size(); ++row)
      if (const size_t bytes = content_bytes(finished, row, row + 1); bytes > most_bytes)
        throw query_error{error_category::invalid_input,
                          "A result of {} has {} bytes, but the query allows {}.", spec_.function, bytes,
                          most_bytes}
            .hint("Raise its last argument, or leave it out.");
  }

  accumulator_spec spec_;
  finisher finish_;
  bool keeps_nulls_;
  std::vector<order_key> keys_;
  mutable row_collection rows_; ///< Reading it keeps the order by group for the next reader.
};

template <collecting_accumulator::finisher Finish>
std::unique_ptr<accumulator> collecting(const accumulator_spec& spec) {
  return std::make_unique<collecting_accumulator>(spec, Finish);
}

/// `written` is the value as the query has it, before any conversion. Distinct values come out sorted.
aggregate_call finish_collecting(aggregate_site& site, std::string_view function, const expression& written,
                                 std::vector<value> constants, data_type result) {
  std::vector<expression> inputs{site[0]};
  if (site.distinct && site.order.empty())
    site.order.push_back({site[0]});
  value::list keys;
  for (const aggregate_order& item : site.order) {
    if (site.distinct && item.key != written && item.key != site[0])
      throw query_error{error_category::invalid_input,
                        "With DISTINCT, {} can be ordered only by its own argument.", site.name()};
    const int64_t position = item.key == site[0] ? 0 : std::ssize(inputs);
    if (position != 0)
      inputs.push_back(as_single_value(item.key));
    keys.emplace_back(value::list{position, item.descending ? 1 : 0, item.nulls_first ? 0 : 1});
  }
  constants.emplace_back(std::move(keys));
  return site.finish_as(function, std::move(inputs), std::move(constants), std::move(result));
}

aggregate_call bind_array(aggregate_site& site) {
  site.expect_count(1, 2);
  return finish_collecting(site, site.name(), site[0], {{}, site.size_limit(1)},
                           data_type::list_of(site.type(0)));
}

aggregate_call bind_array_concat(aggregate_site& site) {
  site.expect_count(1, 2);
  const data_type array = site.convert_to_array(0);
  const int is_distinct = site.distinct ? 1 : 0;
  return finish_collecting(site, site.name(), site[0], {is_distinct, site.size_limit(1)}, array);
}

aggregate_call bind_string(aggregate_site& site) {
  site.expect_count(1, 3);
  site.default_to(1, text_literal(","));
  const expression written = site[0];
  if (site.type(0).is_temporal() || site.type(0).kind() == type_kind::boolean)
    site[0] = make_cast(site[0], type_kind::bigint);
  site[0] = make_cast(site[0], type_kind::text, site.context());
  return finish_collecting(site, site.name(), written,
                           {site.constant(1, type_kind::text), site.size_limit(2)}, type_kind::text);
}

/// Makes the value the first argument, and returns the fraction.
double take_fraction(aggregate_site& site) {
  if (site.size() == 1 && site.order.size() == 1)
    site.arguments().insert(site.arguments().begin(), site.order.front().key);
  site.expect_count(2);
  return site.fraction(1);
}

aggregate_call finish_interpolating(aggregate_site& site, double fraction) {
  site.convert_to_number(0);
  site.convert(0, type_kind::float64);
  return site.finish_as("PERCENTILE_CONT", {as_single_value(site[0])}, {fraction, {}, value::list{}},
                        type_kind::float64);
}

aggregate_call bind_median(aggregate_site& site) {
  site.expect_count(1);
  return finish_interpolating(site, 0.5);
}

aggregate_call bind_continuous(aggregate_site& site) {
  const double fraction = take_fraction(site);
  return finish_interpolating(site,
                              !site.order.empty() && site.order.front().descending ? 1 - fraction : fraction);
}

aggregate_call bind_discrete(aggregate_site& site) {
  const double fraction = take_fraction(site);
  site.order = {{site[0], !site.order.empty() && site.order.front().descending}};
  return finish_collecting(site, site.name(), site[0], {fraction, {}}, site.type(0));
}

} // namespace

void add_collecting_aggregates(aggregate_registry& functions) {
  functions.start_family("Aggregates of all values");
  functions.add({"ARRAY_AGG([DISTINCT] x[, bytes] [ORDER BY ...])",
                 "The values as an array, NULLs too. Distinct ones come out sorted. A result above `bytes`, "
                 "if that is given, is an error.",
                 "ARRAY_AGG(n ORDER BY __time DESC)", "[NULL, 6, 1, 2]"},
                {bind_array, collecting<as_arrays>});
  functions.add({"ARRAY_CONCAT_AGG([DISTINCT] array[, bytes] [ORDER BY ...])",
                 "The elements of all the arrays.", "ARRAY_CONCAT_AGG(DISTINCT ARRAY[n, 2])",
                 "[NULL, 1, 2, 6]"},
                {bind_array_concat, collecting<concatenated>});
  functions.add({"STRING_AGG([DISTINCT] x[, separator[, bytes]] [ORDER BY ...])",
                 "Joins the values other than NULL, by default with commas.",
                 "STRING_AGG(DISTINCT city, '/')", "'Lima/Oslo'", "LISTAGG"},
                {bind_string, collecting<joined>});
  functions.add({"MEDIAN(x)", "The exact middle value, or the mean of the middle two.", "MEDIAN(n)", "2.0"},
                {bind_median});
  functions.add({"PERCENTILE_CONT(fraction) WITHIN GROUP (ORDER BY x)",
                 "The exact quantile, interpolated. Also written with the arguments `(x, fraction)`.",
                 "PERCENTILE_CONT(0.75) WITHIN GROUP (ORDER BY n)", "4.0", "QUANTILE_CONT"},
                {bind_continuous, collecting<interpolated>});
  functions.add({"PERCENTILE_DISC(fraction) WITHIN GROUP (ORDER BY x)",
                 "The first value, of any type, that this share of them does not pass.",
                 "PERCENTILE_DISC(city, 0.75)", "'Oslo'", "QUANTILE_DISC"},
                {bind_discrete, collecting<picked>});
}

} // namespace volley
