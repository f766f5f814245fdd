// The operators of `operator_reader` that look at groups of rows.

#include "runtime/text/ascii.hpp"
#include "sql/drill_plans/operator_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace volley::drill {
namespace {

constexpr int64_t widest_window_frame = 100'000;

frame_bound read_bound(const json& frame, std::string_view name) {
  const json* distance = frame.find(name);
  if (distance == nullptr)
    return {};
  if (distance->is_object())
    return {distance->at("months").integer(), true};
  return {distance->is_integer() ? value{distance->integer()} : value{distance->real()}};
}

size_t place_among(std::span<const std::string_view> names, const std::string& word, std::string_view field) {
  const auto found = std::ranges::find(names, in_capitals(word));
  if (found == names.end())
    throw query_error{error_category::invalid_input, "A frame's [{}] cannot be [{}].", field, word}.hint(
        "Use one of {}.", fmt::join(names, ", "));
  return found - names.begin();
}

window_frame frame_of(const json& frame) {
  const std::string excluded = frame.text_or("exclude", frame_exclusion_names.front());
  return {static_cast<frame_unit>(place_among(frame_unit_names, frame.at("unit").text(), "unit")),
          read_bound(frame, "start"), read_bound(frame, "end"),
          static_cast<frame_exclusion>(place_among(frame_exclusion_names, excluded, "exclude"))};
}

logical::window window_over(const expression_list& keys, std::vector<logical::sort_key> order) {
  logical::window window{.order_by = std::move(order)};
  for (const expression& key : keys)
    window.partition_by.push_back(key.id());
  return window;
}

/// Adds a function without arguments, over whole partitions.
expression add_counter(logical::window& window, std::string_view function, column_ids& ids) {
  window.functions.push_back({.column = ids.make(type_kind::bigint, "number"),
                              .call = make_window_call(function, {}, false),
                              .frame = {.end = frame_bound{}}});
  return window.functions.back().column.reference();
}

computed_columns distinct_keys(const plan& rows, const expression_list& keys) {
  return passed_on(columns_in(rows, with_columns_read({}, keys)));
}

} // namespace

expression_list operator_reader::keys_within(const stream& source) {
  const json* name = optional("within");
  if (name == nullptr)
    return {};
  const record found = source.row.read(read_path(name->text()));
  if (found.content && found.content->is_literal())
    throw query_error{error_category::invalid_input, "The input has no field [{}].", name->text()}.hint(
        "Give the ref of an earlier segment.");
  if (!found.content || !found.content->is_column())
    throw query_error{error_category::invalid_input, "[{}] is not the ref of a segment.", name->text()};
  return found.segment_keys.value_or(expression_list{*found.content});
}

aggregate_call operator_reader::make_call_of(const json& entry, const std::string& function,
                                             expression_list arguments, stream& source) const {
  const column_set available = ids_of(source.rows.columns());
  if (!std::ranges::all_of(arguments,
                           [&](const expression& argument) { return reads_only(argument, available); }))
    throw query_error{error_category::invalid_input, "Function [{}] cannot hold another aggregate.",
                      function};
  const bool is_distinct = entry.boolean_or("distinct", false);
  if (is_window_function(function))
    return make_window_call(function, std::move(arguments), is_distinct, queries_.calls());

  std::vector<aggregate_order> order;
  if (const json* orderings = entry.find("orderings"))
    for (const json& ordering : orderings->elements()) {
      const logical::sort_key key = read_orderings(json::array{ordering}, source).front();
      order.push_back({evaluate(ordering.at("expr"), source).as_value(), key.descending, !key.nulls_last});
    }
  aggregate_call call =
      make_aggregate_call(function, std::move(arguments), is_distinct, queries_.calls(), std::move(order));
  if (const json* filter = entry.find("filter"))
    call.filter = condition(*filter, source);
  return call;
}

/// `row` holds the keys, and gets the aggregates that `field` lists.
stream operator_reader::aggregated(stream source, logical::aggregate groups, record row,
                                   std::string_view field) {
  for (const json& entry : list(field)) {
    const auto add_aggregate = [&](const std::string& function, expression_list arguments) {
      if (is_window_function(function))
        throw query_error{error_category::invalid_input, "Function [{}] belongs in a window.", function};
      aggregate_call call = make_call_of(entry, function, std::move(arguments), source);
      groups.aggregates.push_back({queries_.ids().make(call.type, function), std::move(call)});
      return groups.aggregates.back().column.reference();
    };
    record computed = evaluate(entry.at("expr"), source, add_aggregate);
    groups.input = source.rows;
    if (!reads_only(computed.as_value(), ids_of(plan{groups}.columns())))
      throw query_error{error_category::invalid_input,
                        "[{}] reads a field that is neither a key nor aggregated.", entry.at("expr").text()};
    row.write(read_path(entry.at("ref").text()), std::move(computed));
  }
  groups.input = source.in_order();
  return {
      .rows = groups, .row = std::move(row), .is_old_form = source.is_old_form, .has_listed_columns = true};
}

stream operator_reader::read_grouping_aggregate() {
  stream source = input();
  record row;
  expression_list keys;
  for (const json& entry : list("keys")) {
    const expression key = queries_.explosion()(source.rows, evaluate(entry.at("expr"), source).as_value());
    keys.push_back(hold(source, {key}).front().reference());
    row.write(read_path(entry.at("ref").text()), {.content = keys.back()});
  }
  logical::aggregate groups{.keys = distinct_keys(source.rows, keys)};
  return aggregated(std::move(source), std::move(groups), std::move(row), "exprs");
}

stream operator_reader::read_collapsing_aggregate() {
  stream source = input();
  const expression_list keys = keys_within(source);
  logical::aggregate groups{.keys = distinct_keys(source.rows, keys)};
  std::optional<expression> target;
  if (const json* name = optional("target"))
    target = condition(*name, source);

  record row;
  for (const json& name : list("carryovers")) {
    record carried = evaluate(name, source);
    carried.for_each_expression([&](expression& content) {
      if (contains(keys, content))
        return;
      aggregate_call any = make_aggregate_call("ANY_VALUE", {content}, false);
      any.filter = target;
      groups.aggregates.push_back({queries_.ids().make(any.type, "carried"), any});
      content = groups.aggregates.back().column.reference();
    });
    row.write(read_path(name.text()), std::move(carried));
  }
  // Grouping brings a segment's rows together by itself.
  if (std::ranges::equal(source.order, keys, {}, &logical::sort_key::column, &expression::id))
    source.order.clear();
  source.is_old_form = true;
  return aggregated(std::move(source), std::move(groups), std::move(row), "aggregations");
}

void operator_reader::add_window(stream& source, logical::window window, const window_frame& usual_frame) {
  std::vector<data_type> order_types;
  for (const logical::sort_key& key : window.order_by)
    order_types.push_back(column_of(source.rows, key.column).type);
  record row = source.row;
  for (const json& entry : required("aggregations").elements()) {
    const window_frame frame = entry.find("frame") != nullptr ? frame_of(entry.at("frame")) : usual_frame;
    check_frame(frame, order_types);
    const auto add_function = [&](const std::string& function, expression_list arguments) {
      aggregate_call call = make_call_of(entry, function, std::move(arguments), source);
      window.functions.push_back({queries_.ids().make(call.type, function), std::move(call), frame,
                                  entry.boolean_or("ignoreNulls", false)});
      return window.functions.back().column.reference();
    };
    row.write(read_path(entry.at("ref").text()), evaluate(entry.at("expr"), source, add_function));
  }
  window.input = source.rows;
  if (!window.functions.empty())
    source.rows = std::move(window);
  source.row = std::move(row);
  source.is_sorted = false;
}

stream operator_reader::read_window() {
  stream source = input();
  expression_list keys;
  for (const json& entry : list("withins"))
    keys.push_back(evaluate(entry.at("expr"), source).as_value());
  keys = references_to(hold(source, keys));
  add_window(source, window_over(keys, read_orderings(list("orderings"), source)), {});
  source.order.clear();
  return source;
}

stream operator_reader::read_running_aggregate() {
  stream source = input();
  const expression_list keys = keys_within(source);
  logical::window window = window_over(keys, source.order);
  // Rows that tie come out in the order in which they were added up.
  source.order.push_back({add_counter(window, "ROW_NUMBER", queries_.ids()).id()});
  add_window(source, std::move(window), {.unit = frame_unit::rows});
  return source;
}

void operator_reader::add_segment(stream& source, const expression_list& keys, const json& name) const {
  logical::window numbering = window_over({}, order_within(keys, {}));
  const expression number = add_counter(numbering, "DENSE_RANK", queries_.ids());
  numbering.input = source.rows;
  source.rows = numbering;
  source.row.write(read_path(name.text()), {.content = number, .segment_keys = keys});
  source.order = order_within(keys, source.order);
  source.is_sorted = false;
  source.is_old_form = true;
}

stream operator_reader::read_segment() {
  stream source = input();
  expression_list keys = keys_within(source);
  for (const json& text : required("exprs").elements())
    keys.push_back(binding::key_explosion{queries_.ids()}(source.rows, evaluate(text, source).as_value()));
  add_segment(source, references_to(hold(source, keys)),
              required(written_.find("name") != nullptr ? "name" : "ref"));
  return source;
}

/// A row that lies `position` rows after another belongs to that one's window.
stream operator_reader::read_window_frame() {
  stream source = input();
  expression_list keys = keys_within(source);
  const auto offset = [&](std::string_view name) {
    required(name);
    const int64_t rows = written_.integer_or(name, 0);
    if (rows < -widest_window_frame || rows > widest_window_frame)
      throw query_error{error_category::invalid_input, "It must lie between -{0} and {0}.",
                        widest_window_frame};
    return rows;
  };
  value::list offsets;
  for (int64_t next = offset("start"), last = offset("end"); next <= last; ++next)
    offsets.emplace_back(next);

  logical::window numbering = window_over(keys, source.order);
  numbering.input = source.rows;
  const expression number = add_counter(numbering, "ROW_NUMBER", queries_.ids());
  const expression count = add_counter(numbering, "COUNT", queries_.ids());
  const plan_column position = queries_.ids().make(type_kind::bigint, "position");
  source.rows =
      logical::explode{numbering, expression::literal(offsets, data_type::list_of(position.type)), position};
  const expression owner =
      hold(source, {make_call(op::subtract, {number, position.reference()})}).front().reference();
  source.rows = filtered(source.rows, {make_call(op::greater, {owner, binding::integer_constant(0)}),
                                       make_call(op::less_or_equal, {owner, count})});
  keys.push_back(owner);
  source.order = {{position.id}};
  const json& names = required("ref");
  add_segment(source, keys, names.at("segment"));
  if (const json* name = names.find("position"))
    source.row.write(read_path(name->text()), {.content = position.reference()});
  return source;
}

} // namespace volley::drill
