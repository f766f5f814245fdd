#include "runtime/base/error.hpp"
#include "runtime/columns/gather.hpp"
#include "runtime/columns/key_encoding.hpp"
#include "runtime/expressions/call_building.hpp"
#include "runtime/functions/element_search.hpp"
#include "runtime/functions/lift.hpp"
#include "runtime/functions/lists.hpp"
#include "runtime/sketches/exact_quantiles.hpp"

#include <cmath>

namespace volley {
namespace {

bool is_array(const call_site& site, size_t position) {
  return site.type(position).kind() == type_kind::list;
}

expression array_of_one(const call_site& site, const expression& element) {
  return site.call("ARRAY", {element});
}

/// Collects lists whose elements are picked, by position, from one column.
class list_picker {
public:
  explicit list_picker(size_t rows) : offsets_{1, 0} { offsets_.reserve(rows + 1); }

  void add_range(uint32_t first, uint32_t end) {
    for (uint32_t* next = picked_.extend(end - first); first < end; ++first)
      *next++ = first;
  }
  void add_nulls(size_t count) { picked_.resize(picked_.size() + count, no_row); }
  void close_list() {
    if (picked_.size() > UINT32_MAX) [[unlikely]]
      refuse_column_size();
    offsets_.push_back(picked_.size());
  }
  size_t element_count() const { return picked_.size(); }

  column finish(const column& elements, null_flags nulls) {
    return column::of_lists(offsets_.share(), gather_or_null(elements, picked_.span()), std::move(nulls));
  }

private:
  buffer<uint32_t> offsets_;
  buffer<uint32_t> picked_;
};

expression bind_array(call_site& site) {
  const data_type element = site.unify_all();
  if (site.size() == 0)
    return expression::literal(value::list{}, data_type::list_of(element));
  return site.finish(data_type::list_of(element));
}

column make_arrays(operands arguments, size_t rows) {
  const size_t width = arguments.size();
  if (rows * width > UINT32_MAX)
    refuse_column_size();
  buffer<uint32_t> offsets{rows + 1};
  for (size_t row = 0; row <= rows; ++row)
    offsets[row] = row * width;
  if (width == 1)
    return column::of_lists(offsets.share(), arguments[0].values);
  std::vector<column> parts;
  buffer<uint32_t> picked{rows * width};
  size_t first = 0;
  for (const operand& argument : arguments) {
    for (size_t row = 0; row < rows; ++row)
      picked[(row * width) + parts.size()] = first + argument.position(row);
    first += parts.emplace_back(argument.values).size();
  }
  return column::of_lists(offsets.share(), gather(concatenate(parts), picked.span()));
}

expression bind_length(call_site& site) {
  site.expect_count(1);
  site.convert_to_array(0);
  return site.finish(type_kind::integer);
}

column array_lengths(operands arguments, size_t rows) {
  const row_span offsets = arguments[0].values.offsets();
  buffer<int64_t> counts{rows};
  std::transform(offsets.begin() + 1, offsets.end(), offsets.begin(), counts.data(), std::minus{});
  return column::of_integers(counts.share(), arguments[0].values.nulls());
}

expression bind_sorting(call_site& site) {
  site.expect_count(1);
  return site.finish(site.convert_to_array(0));
}

template <bool KeepsRepeats>
column sorted_arrays(operands arguments, size_t rows) {
  const column& lists = arguments[0].values;
  if (!has_several_elements(lists))
    return lists;
  const column elements = used_elements(lists);
  const column keys = as_key(elements);
  const auto order = [&](uint32_t left, uint32_t right) {
    if (keys.is_null(left) || keys.is_null(right))
      return int{keys.is_null(right)} - int{keys.is_null(left)};
    return compare_cells(keys, left, keys, right);
  };
  buffer<uint32_t> positions = consecutive_rows(0, elements.size());
  uint32_t* next = positions.data();
  list_picker sorted{rows};
  for (size_t row = 0; row < rows; ++row) {
    uint32_t* const first = std::exchange(next, next + list_length(lists, row));
    std::sort(first, next, [&](uint32_t left, uint32_t right) { return order(left, right) < 0; });
    for (const uint32_t* element = first; element < next; ++element)
      if (KeepsRepeats || element == first || order(element[-1], *element) != 0)
        sorted.add_range(*element, *element + 1);
    sorted.close_list();
  }
  return sorted.finish(elements, lists.nulls());
}

expression bind_element(call_site& site) {
  site.expect_count(2);
  const data_type element = site.convert_to_array(0).element();
  site.convert(1, type_kind::bigint);
  site[1] = as_single_value(site[1]);
  return site.finish(element);
}

template <uint64_t First>
column elements_at(operands arguments, size_t rows) {
  const operand& lists = arguments[0];
  const auto positions = arguments[1].numbers<int64_t>();
  const row_span offsets = lists.values.offsets();
  buffer<uint32_t> picked{rows};
  for (size_t row = 0; row < rows; ++row) {
    const uint64_t index = positions[row] - First;
    const uint32_t start = offsets[lists.position(row)];
    picked[row] = index < offsets[lists.position(row) + 1] - start ? start + index : no_row;
  }
  return with_more_nulls(gather_or_null(lists.values.elements(), picked.span()), arguments[1].nulls(rows));
}

/// Gives two arrays one type of element.
data_type unify_arrays(call_site& site) {
  site.expect_count(2);
  site.convert_to_array(0);
  site.convert_to_array(1);
  const data_type common = site.unify_all();
  for (expression& array : site.arguments())
    array = make_cast(array, common, site.context());
  return common;
}

expression bind_position(call_site& site) {
  site.expect_count(2);
  const data_type element = site.convert_to_array(0).element();
  const auto common = common_type(element, site.type(1));
  if (!common)
    site.refuse(1, element.sql_name());
  site.convert(0, data_type::list_of(*common));
  site.convert(1, *common);
  site[1] = as_single_value(site[1]);
  return site.finish(type_kind::integer);
}

class position_kernel final : public kernel {
public:
  explicit position_kernel(const expression& call)
      : first_{call.is_call("ARRAY_OFFSET_OF") ? 0 : 1},
        is_wanted_{call.arguments()[0].type(), call.arguments()[1],
                   [](const expression& element, const expression& wanted) {
                     return make_call(op::not_distinct, {element, wanted});
                   }} {}

  column run(operands arguments, size_t rows) override {
    const column lists = arguments[0].expanded(rows);
    const truths matches = is_wanted_.run(lists, arguments[1]);
    lifting::number_writer positions{rows, layout::integers};
    const truth* start = matches.data();
    for (size_t row = 0; row < rows; ++row) {
      const truth* const end = start + list_length(lists, row);
      if (const truth* const found = std::find(start, end, truth::yes); found != end)
        positions.set(first_ + (found - start));
      else
        positions.set_null();
      positions.end_row();
      start = end;
    }
    return positions.finish();
  }

private:
  int64_t first_;
  element_test is_wanted_;
};

expression bind_overlap(call_site& site) {
  unify_arrays(site);
  if (site[0].is_literal())
    std::swap(site[0], site[1]);
  return site.finish(type_kind::boolean);
}

expression bind_contains(call_site& site) {
  constexpr size_t most_passes = 4;
  site.expect_count(2);
  if (!is_array(site, 1) && !site[1].type().is_multi_value())
    return site.call("ARRAY_OVERLAP", {site[0], array_of_one(site, site[1])});
  const data_type array = unify_arrays(site);
  const value& wanted = site[1].constant();
  if (!wanted.is_list() || wanted.elements().empty() || wanted.elements().size() > most_passes)
    return site.finish(type_kind::boolean);
  std::vector<expression> tests;
  for (const value& element : wanted.elements())
    tests.push_back(site.call("ARRAY_OVERLAP", {site[0], expression::literal(value::list{element}, array)}));
  return site.call(op::all_of, std::move(tests));
}

/// Whether some element of the first array is in the second, or every element of the second is in the first.
class membership_kernel final : public predicate_kernel {
public:
  explicit membership_kernel(const expression& call)
      : wants_all_{call.is_call("ARRAY_CONTAINS")}, is_member_{call.arguments()[wants_all_ ? 0 : 1]} {}

  truths test(operands arguments, size_t rows) override {
    const column lists = arguments[wants_all_ ? 1 : 0].expanded(rows);
    truths members = is_member_.run(lists, arguments[wants_all_ ? 0 : 1]);
    if (wants_all_)
      negate(members);
    truths answers = any_in_each(std::move(members), lists.offsets(), truth::no);
    if (wants_all_)
      negate(answers);
    set_unknown_where(any_null(arguments, rows), answers);
    return answers;
  }

private:
  bool wants_all_;
  membership_test is_member_;
};

expression bind_scalar_in_array(call_site& site) {
  site.expect_count(2);
  site.convert_to_array(1);
  if (site[1].constant().is_list())
    return is_in_constant_array(site[0], site[1]);
  const expression unknown_if_null =
      site.call(op::all_of, {site.call(op::is_null, {site[0]}), null_literal(type_kind::boolean)});
  return site.call(op::any_of,
                   {site.call("ARRAY_OVERLAP", {array_of_one(site, site[0]), site[1]}), unknown_if_null});
}

expression bind_array_concat(call_site& site) {
  return site.finish(unify_arrays(site));
}

template <size_t Added>
expression bind_extension(call_site& site) {
  site.expect_count(2);
  site[Added] = array_of_one(site, site[Added]);
  return site.call("ARRAY_CONCAT", site.arguments());
}

column array_concat(operands arguments, size_t rows) {
  const null_flags nulls = any_null(arguments, rows);
  const std::vector parts{used_elements(arguments[0].values), used_elements(arguments[1].values)};
  list_picker lists{rows};
  const auto add = [&](const operand& source, size_t row, uint32_t first) {
    const row_span offsets = source.values.offsets();
    const uint32_t shift = first - offsets.front();
    lists.add_range(offsets[source.position(row)] + shift, offsets[source.position(row) + 1] + shift);
  };
  for (size_t row = 0; row < rows; ++row) {
    if (nulls.empty() || nulls[row] == 0) {
      add(arguments[0], row, 0);
      add(arguments[1], row, parts.front().size());
    }
    lists.close_list();
  }
  return lists.finish(concatenate(parts), nulls);
}

expression bind_slice(call_site& site) {
  site.expect_count(2, 3);
  const data_type array = site.convert_to_array(0);
  for (size_t position = 1; position < site.size(); ++position)
    site.convert(position, type_kind::bigint);
  return site.finish(array);
}

column slice(operands arguments, size_t rows) {
  constexpr int64_t most_elements = int64_t{1} << 26;
  const operand& source = arguments[0];
  buffer<uint8_t> nulls{any_null(arguments, rows).span()};
  nulls.resize(rows, 0);
  list_picker lists{rows};
  for (size_t row = 0; row < rows; ++row) {
    const uint32_t first = source.values.offsets()[source.position(row)];
    const int64_t length = list_length(source.values, source.position(row));
    const int64_t start = arguments[1].numbers<int64_t>()[row];
    const int64_t end = arguments.size() > 2 ? arguments[2].numbers<int64_t>()[row] : length;
    nulls[row] |= start < 0 || start > std::min(length, end) ? 1 : 0;
    if (nulls[row] == 0) {
      if (end > length && end > most_elements - static_cast<int64_t>(lists.element_count()))
        throw query_error{error_category::invalid_input, "A slice that ends at {} needs too many NULLs.", end}
            .hint("Leave out the end to take the rest of the array.");
      lists.add_range(first + start, first + std::min(length, end));
      lists.add_nulls(end - std::min(length, end));
    }
    lists.close_list();
  }
  return lists.finish(source.values.elements(), nulls.share());
}

expression bind_to_string(call_site& site) {
  site.expect_count(2);
  site.convert_to_text_array(0);
  site.convert(1, type_kind::text);
  site[1] = as_single_value(site[1]);
  return site.finish(type_kind::text);
}

column to_strings(operands arguments, size_t rows) {
  return join_texts(arguments[0].expanded(rows), arguments[1]).with_nulls(any_null(arguments, rows));
}

expression bind_quantile(call_site& site) {
  site.expect_count(2);
  site.convert(0, data_type::list_of(type_kind::float64));
  site.convert(1, type_kind::float64);
  site[1] = as_single_value(site[1]);
  return site.finish(type_kind::float64);
}

column quantiles(operands arguments, size_t rows) {
  const column lists = arguments[0].expanded(rows);
  buffer<double> results{rows};
  buffer<double> present;
  for (size_t row = 0; row < rows; ++row) {
    present.clear();
    for (uint32_t element = lists.offsets()[row]; element < lists.offsets()[row + 1]; ++element)
      if (!lists.elements().is_null(element))
        present.push_back(lists.elements().reals()[element]);
    const double fraction = arguments[1].numbers<double>()[row];
    const bool is_defined = !present.empty() && fraction >= 0 && fraction <= 1;
    results[row] = is_defined ? interpolated_quantile({present.data(), present.size()}, fraction) : NAN;
  }
  return column::of_reals(results.share(), any_null(arguments, rows));
}

} // namespace

void add_array_functions(function_registry& functions) {
  functions.start_family("Arrays");
  functions.add({.usage = "ARRAY[x, ...]",
                 .summary = "An array of these values, in their common type.",
                 .example = "ARRAY[1, NULL, 2.5]",
                 .result = "[1.0, NULL, 2.5]",
                 .name = "ARRAY"},
                {bind_array, make_kernel<plain_kernel<make_arrays>>});
  functions.add({"ARRAY_LENGTH(array)",
                 "How many elements it has. Any other value passes for an array of one, here and below.",
                 "ARRAY_LENGTH(ARRAY['a', NULL])", "2", "CARDINALITY"},
                {bind_length, make_kernel<plain_kernel<array_lengths>>});
  functions.add({"ARRAY_OFFSET(array, offset)", "The element at a position counted from 0, or NULL.",
                 "ARRAY_OFFSET(ARRAY['a', 'b'], 1)", "'b'"},
                {bind_element, make_kernel<plain_kernel<elements_at<0>>>});
  functions.add({"ARRAY_ORDINAL(array, ordinal)",
                 "The element at a position counted from 1, or NULL. Also written `array[ordinal]`.",
                 "ARRAY_ORDINAL(ARRAY['a', 'b'], 1)", "'a'"},
                {bind_element, make_kernel<plain_kernel<elements_at<1>>>});
  functions.add({"ARRAY_OFFSET_OF(array, x)", "Where `x` first occurs, counted from 0, or NULL.",
                 "ARRAY_OFFSET_OF(ARRAY['a', 'b'], 'b')", "1"},
                {bind_position, make_kernel<position_kernel>});
  functions.add({"ARRAY_ORDINAL_OF(array, x)", "Where `x` first occurs, counted from 1, or NULL.",
                 "ARRAY_ORDINAL_OF(ARRAY['a', 'b'], 'b')", "2"},
                {bind_position, make_kernel<position_kernel>});
  functions.add(
      {"ARRAY_CONTAINS(array, x)",
       "Whether it holds `x`, or, if that is an array, all its elements. NULL elements match each other.",
       "ARRAY_CONTAINS(ARRAY[1, 2, 3], ARRAY[3, 1])", "true"},
      {bind_contains, make_kernel<membership_kernel>});
  functions.add({"ARRAY_OVERLAP(array, other)", "Whether they share an element.",
                 "ARRAY_OVERLAP(ARRAY[1, 2], ARRAY[2, 3])", "true"},
                {bind_overlap, make_kernel<membership_kernel>});
  functions.add({"SCALAR_IN_ARRAY(x, array)",
                 "Whether the array holds `x`. For a NULL that it does not hold, NULL.",
                 "SCALAR_IN_ARRAY(4, ARRAY[1, NULL])", "false"},
                {bind_scalar_in_array});
  functions.add({"ARRAY_APPEND(array, x)", "With `x` at the end.", "ARRAY_APPEND(ARRAY[1], 2)", "[1, 2]"},
                {bind_extension<1>});
  functions.add({"ARRAY_PREPEND(x, array)", "With `x` at the start.", "ARRAY_PREPEND(2, ARRAY[1])", "[2, 1]"},
                {bind_extension<0>});
  functions.add({"ARRAY_CONCAT(array, other)", "The elements of both. NULL if either is NULL.",
                 "ARRAY_CONCAT(ARRAY[1], ARRAY[2, 3])", "[1, 2, 3]"},
                {bind_array_concat, make_kernel<plain_kernel<array_concat>>});
  functions.add({"ARRAY_SLICE(array, start[, end])",
                 "The elements from offset `start` up to `end`, padded with NULLs. NULL if `start` is "
                 "negative, or past the length or `end`.",
                 "ARRAY_SLICE(ARRAY[1, 2, 3], 1, 4)", "[2, 3, NULL]"},
                {bind_slice, make_kernel<plain_kernel<slice>>});
  functions.add({"ARRAY_SORT(array)", "Its elements in order, with NULLs first.",
                 "ARRAY_SORT(ARRAY[2, NULL, 1, 2])", "[NULL, 1, 2, 2]"},
                {bind_sorting, make_kernel<plain_kernel<sorted_arrays<true>>>});
  functions.add({"ARRAY_TO_SET(array)", "Its distinct elements in order.",
                 "ARRAY_TO_SET(ARRAY['b', 'a', 'b'])", "['a', 'b']"},
                {bind_sorting, make_kernel<plain_kernel<sorted_arrays<false>>>});
  functions.add({"ARRAY_TO_STRING(array, separator)", "Joins the elements. A NULL is written `null`.",
                 "ARRAY_TO_STRING(ARRAY[1, NULL], '-')", "'1-null'"},
                {bind_to_string, make_kernel<plain_kernel<to_strings>>});
  functions.add({"ARRAY_QUANTILE(array, fraction)",
                 "The exact quantile of its numbers, interpolated. NaN if it has none, or `fraction` is not "
                 "from 0 to 1.",
                 "ARRAY_QUANTILE(ARRAY[1, 2, 4], 0.75)", "3.0"},
                {bind_quantile, make_kernel<plain_kernel<quantiles>>});
}

} // namespace volley
