#include "runtime/base/error.hpp"
#include "runtime/columns/gather.hpp"
#include "runtime/expressions/call_building.hpp"
#include "runtime/functions/element_search.hpp"
#include "runtime/functions/lists.hpp"

/// A multi-value row lies in memory as an array does, so turning one into the other costs nothing, and each
/// MV_ function is the array function of the same name.
namespace volley {
namespace {

data_type text_array() {
  return data_type::list_of(type_kind::text);
}

expression bind_to_array(call_site& site) {
  site.expect_count(1);
  site.convert_to_text_array(0);
  return site[0];
}

expression bind_from_array(call_site& site) {
  site.expect_count(1);
  site.convert_to_text_array(0);
  return site.finish(data_type::multi_value());
}

column from_arrays(operands arguments, size_t /*rows*/) {
  const column& arrays = arguments[0].values;
  return as_multi_value(offsets_from_zero(arrays), used_elements(arrays), arrays.nulls());
}

expression bind_single_value(call_site& site) {
  site.expect_count(1);
  return as_single_value(site[0]);
}

column single_values(operands arguments, size_t /*rows*/) {
  if (has_several_elements(arguments[0].values))
    throw query_error{error_category::invalid_input,
                      "A multi-value row has several values where only one fits."}
        .hint("Use an MV_ function, or UNNEST(MV_TO_ARRAY(...)) to take its values one by one.");
  return only_elements(arguments[0].values);
}

std::string array_function_of(const call_site& site) {
  return fmt::format("ARRAY{}", site.name().substr(2));
}

/// `List` is the position of the multi-value argument.
template <size_t Least, size_t Most = Least, size_t List = 0>
expression bind_like_array_function(call_site& site) {
  site.expect_count(Least, Most);
  for (size_t position = 0; position < site.size(); ++position)
    if (position == List || site.name() == "MV_CONCAT")
      site.convert_to_text_array(position);
  expression result = site.call(array_function_of(site), site.arguments());
  return result.type().kind() == type_kind::list ? site.call(multi_value_op::from_array, {result}) : result;
}

expression bind_split(call_site& site) {
  site.expect_count(2);
  return site.call(multi_value_op::from_array, {site.call("STRING_TO_ARRAY", site.arguments())});
}

/// A NULL row holds one NULL, as far as finding one goes.
expression bind_search(call_site& site) {
  site.expect_count(2);
  const data_type array = site.convert_to_array(0);
  if (site.type(1).kind() != type_kind::list && !site[1].type().is_multi_value())
    site[1] = site.call("ARRAY", {site[1]});
  const std::string function = array_function_of(site);
  const expression in_null_row =
      site.call(function, {expression::literal(value::list{value{}}, array), site[1]});
  expression found = site.call(function, site.arguments());
  if (!in_null_row.is_literal() || in_null_row.constant() == value{1})
    found = site.call(op::any_of,
                      {found, site.call(op::all_of, {site.call(op::is_null, {site[0]}), in_null_row})});
  return site.name() == "MV_CONTAINS" ? site.call(op::is_true, {found}) : found;
}

/// The predicate of MV_FILTER_REGEX or MV_FILTER_PREFIX.
expression matches(std::string_view function, const expression& element, const expression& pattern) {
  if (function == "MV_FILTER_REGEX")
    return make_call("REGEXP_LIKE",
                     {element, make_call("CONCAT", {text_literal("^(?:"), pattern, text_literal(")$")})});
  return make_call("STARTS_WITH", {element, pattern});
}

template <bool ByList>
expression bind_filter(call_site& site) {
  site.expect_count(2);
  site.convert_to_text_array(0);
  if (ByList) {
    site.convert_to_text_array(1);
  } else {
    site.convert(1, type_kind::text);
    if (site.name() == "MV_FILTER_REGEX")
      site.call("REGEXP_LIKE", {text_literal(""), site[1]}); // Refuses a bad pattern.
  }
  const expression kept = site.finish(text_array());
  return site.call(multi_value_op::from_array, {kept});
}

class filter_kernel final : public kernel {
public:
  explicit filter_kernel(const expression& call)
      : kept_{call.is_call("MV_FILTER_NONE") ? truth::no : truth::yes} {
    const expression& argument = call.arguments()[1];
    if (argument.type().kind() == type_kind::list)
      is_listed_.emplace(argument);
    else
      is_match_.emplace(text_array(), argument, std::bind_front(matches, call.function()));
  }

  column run(operands arguments, size_t rows) override {
    const column lists = arguments[0].expanded(rows);
    const truths answers =
        is_listed_ ? is_listed_->run(lists, arguments[1]) : is_match_->run(lists, arguments[1]);
    buffer<uint32_t> kept_before{answers.size() + 1};
    uint32_t count = kept_before[0] = 0;
    for (size_t element = 0; element < answers.size(); ++element)
      kept_before[element + 1] = count += answers[element] == kept_ ? 1 : 0;
    const row_span old_offsets = lists.offsets();
    buffer<uint32_t> offsets{rows + 1};
    std::ranges::transform(old_offsets, offsets.data(),
                           [&](uint32_t offset) { return kept_before[offset - old_offsets.front()]; });
    buffer<uint8_t> emptied{rows};
    std::transform(offsets.begin() + 1, offsets.end(), offsets.begin(), emptied.data(), std::equal_to{});
    const buffer<uint32_t> kept = vectors::rows_with(answers.span(), kept_);
    return column::of_lists(offsets.share(), gather(used_elements(lists), kept.span()), emptied.share());
  }

private:
  truth kept_;
  std::optional<membership_test> is_listed_;
  std::optional<element_test> is_match_;
};

} // namespace

void add_multi_value_functions(function_registry& functions) {
  functions.start_family("Multi-value strings");
  functions.add({"STRING_TO_MV(text, pattern)", "The parts between the matches of a regular expression.",
                 "STRING_TO_MV('a,b', ',')", R"('["a","b"]')"},
                {bind_split});
  functions.add({"ARRAY_TO_MV(array)", "Its elements as the values of one row.", "ARRAY_TO_MV(ARRAY[1, 2])",
                 R"('["1","2"]')"},
                {bind_from_array, make_kernel<plain_kernel<from_arrays>>});
  functions.add({"MV_TO_ARRAY(values)", "The row's values as an array, to group or compare them as a whole.",
                 "MV_TO_ARRAY('a')", "['a']"},
                {bind_to_array, make_kernel<plain_kernel<first_operand>>});
  functions.add({"MV_ONLY(values)", "The row's one value. Several are an error.",
                 "MV_ONLY(STRING_TO_MV('a', ','))", "'a'"},
                {bind_single_value, make_kernel<plain_kernel<single_values>>});
  functions.add({"MV_LENGTH(values)", "How many there are. NULL for a NULL row.",
                 "MV_LENGTH(STRING_TO_MV('a,b', ','))", "2"},
                {bind_like_array_function<1>});
  functions.add({"MV_OFFSET(values, offset)", "The value at a position counted from 0, or NULL.",
                 "MV_OFFSET(STRING_TO_MV('a,b', ','), 1)", "'b'"},
                {bind_like_array_function<2>});
  functions.add({"MV_ORDINAL(values, ordinal)", "The value at a position counted from 1, or NULL.",
                 "MV_ORDINAL(STRING_TO_MV('a,b', ','), 1)", "'a'"},
                {bind_like_array_function<2>});
  functions.add({"MV_OFFSET_OF(values, text)", "Where it first occurs, counted from 0, or NULL.",
                 "MV_OFFSET_OF(STRING_TO_MV('a,b', ','), 'b')", "1"},
                {bind_like_array_function<2>});
  functions.add({"MV_ORDINAL_OF(values, text)", "Where it first occurs, counted from 1, or NULL.",
                 "MV_ORDINAL_OF(STRING_TO_MV('a,b', ','), 'b')", "2"},
                {bind_like_array_function<2>});
  functions.add({"MV_CONTAINS(values, x)",
                 "Whether the row holds `x`, or, if that is an array, all its elements. Never NULL.",
                 "MV_CONTAINS(STRING_TO_MV('a,b', ','), ARRAY['a', 'c'])", "false"},
                {bind_search});
  functions.add({"MV_OVERLAP(values, array)", "Whether the row holds any of its elements.",
                 "MV_OVERLAP(STRING_TO_MV('a,b', ','), ARRAY['a', 'c'])", "true"},
                {bind_search});
  functions.add(
      {"MV_APPEND(values, text)", "With one more at the end.", "MV_APPEND('a', 'b')", R"('["a","b"]')"},
      {bind_like_array_function<2>});
  functions.add(
      {"MV_PREPEND(text, values)", "With one more at the start.", "MV_PREPEND('b', 'a')", R"('["b","a"]')"},
      {bind_like_array_function<2, 2, 1>});
  functions.add({"MV_CONCAT(values, others)", "The values of both.", "MV_CONCAT('a', ARRAY['b', 'c'])",
                 R"('["a","b","c"]')"},
                {bind_like_array_function<2>});
  functions.add({"MV_SLICE(values, start[, end])", "Like `ARRAY_SLICE`.",
                 "MV_SLICE(STRING_TO_MV('a,b,c', ','), 1)", R"('["b","c"]')"},
                {bind_like_array_function<2, 3>});
  functions.add({"MV_TO_STRING(values, separator)", "Joins them.",
                 "MV_TO_STRING(STRING_TO_MV('a,b', ','), '+')", "'a+b'"},
                {bind_like_array_function<2>});
  functions.add({"MV_FILTER_ONLY(values, array)",
                 "Those that are in the array. NULL if none is left, here and below.",
                 "MV_FILTER_ONLY(STRING_TO_MV('a,b,c', ','), ARRAY['c', 'a'])", R"('["a","c"]')"},
                {bind_filter<true>, make_kernel<filter_kernel>});
  functions.add({"MV_FILTER_NONE(values, array)", "Those that are not in the array.",
                 "MV_FILTER_NONE(STRING_TO_MV('a,b,c', ','), ARRAY['a'])", R"('["b","c"]')"},
                {bind_filter<true>, make_kernel<filter_kernel>});
  functions.add({"MV_FILTER_REGEX(values, pattern)",
                 "Those that the regular expression matches from end to end.",
                 "MV_FILTER_REGEX(STRING_TO_MV('a1,b,2,33', ','), '\\d+')", R"('["2","33"]')"},
                {bind_filter<false>, make_kernel<filter_kernel>});
  functions.add({"MV_FILTER_PREFIX(values, prefix)", "Those that start with `prefix`.",
                 "MV_FILTER_PREFIX(STRING_TO_MV('ab,b,ac', ','), 'a')", R"('["ab","ac"]')"},
                {bind_filter<false>, make_kernel<filter_kernel>});
}

} // namespace volley
