// What all operators need, and those that take one row at a time.

#include "sql/drill_plans/operator_reader.hpp"

#include "runtime/text/ascii.hpp"

#include <algorithm>

namespace volley::drill {
namespace {

std::string one_of(const json& holder, std::string_view name, std::initializer_list<std::string_view> words) {
  std::string word = in_capitals(holder.text_or(name, *words.begin()));
  if (std::ranges::count(words, word) == 0)
    throw query_error{error_category::invalid_input, "[{}] cannot be [{}].", name, holder.text_or(name, "")}
        .hint("Use {} or {}.", *words.begin(), *std::next(words.begin()));
  return word;
}

bool puts_nulls_last(const json& ordering, bool descending, bool is_old_form) {
  if (ordering.find("nullDirection") == nullptr && (is_old_form || ordering.find("nullCollation") != nullptr))
    return one_of(ordering, "nullCollation", {"FIRST", "LAST", "NULLS_FIRST", "NULLS_LAST"})
        .ends_with("LAST");
  if (ordering.find("nullDirection") == nullptr)
    return !descending;
  const std::string direction = one_of(ordering, "nullDirection", {"FIRST", "LAST", "UNSPECIFIED"});
  return direction == "UNSPECIFIED" ? !descending : direction == "LAST";
}

} // namespace

std::vector<logical::sort_key> order_within(const expression_list& keys,
                                            std::vector<logical::sort_key> order) {
  for (auto key = keys.rbegin(); key != keys.rend(); ++key)
    order.insert(order.begin(), {key->id()});
  return order;
}

operator_reader::operator_reader(const json& written, const json& document, binding::query_binder& queries,
                                 input_finder find_input, std::optional<stream> previous)
    : written_{written}, document_{document}, queries_{queries}, find_input_{std::move(find_input)},
      previous_{std::move(previous)} {}

stream operator_reader::read(const std::string& name) {
  using reading = stream (operator_reader::*)();
  static const std::map<std::string, reading> readings{
      {"COLLAPSINGAGGREGATE", &operator_reader::read_collapsing_aggregate},
      {"CONSTANT", &operator_reader::read_values},
      {"EXCEPT", &operator_reader::read_set_operation},
      {"FILTER", &operator_reader::read_filter},
      {"FLATTEN", &operator_reader::read_flatten},
      {"GROUPINGAGGREGATE", &operator_reader::read_grouping_aggregate},
      {"INTERSECT", &operator_reader::read_set_operation},
      {"JOIN", &operator_reader::read_join},
      {"LIMIT", &operator_reader::read_limit},
      {"ORDER", &operator_reader::read_order},
      {"PROJECT", &operator_reader::read_project},
      {"RUNNINGAGGREGATE", &operator_reader::read_running_aggregate},
      {"SCAN", &operator_reader::read_scan},
      {"SEGMENT", &operator_reader::read_segment},
      {"STORE", &operator_reader::read_store},
      {"TRANSFORM", &operator_reader::read_transform},
      {"UNION", &operator_reader::read_set_operation},
      {"VALUES", &operator_reader::read_values},
      {"WINDOW", &operator_reader::read_window},
      {"WINDOWFRAME", &operator_reader::read_window_frame}};
  const auto found = readings.find(in_capitals(name));
  if (found == readings.end()) {
    current_field_ = "op";
    std::vector<std::string> known;
    for (const auto& [known_name, unused] : readings)
      known.push_back(known_name);
    binding::refuse_name({error_category::invalid_input, "There is no such operator."}, in_capitals(name),
                         known, "docs/drill-plans.md lists the operators.");
  }
  stream result = (this->*found->second)();
  settle(result);
  return result;
}

const json& operator_reader::required(std::string_view name) {
  if (const json* found = optional(name))
    return *found;
  throw query_error{error_category::invalid_input, "It is missing."};
}

const json* operator_reader::optional(std::string_view name) {
  current_field_ = name;
  return written_.find(name);
}

const json::array& operator_reader::list(std::string_view name) {
  static const json::array none;
  const json* found = optional(name);
  return found == nullptr ? none : found->elements();
}

bool operator_reader::flag(std::string_view name) {
  const json* found = optional(name);
  if (found != nullptr && (*found == json{0} || *found == json{1}))
    return found->integer() == 1;
  return written_.boolean_or(name, false);
}

stream operator_reader::input() {
  return previous_ && optional("input") == nullptr ? *previous_ : find_input_(required("input"));
}

record operator_reader::evaluate(const json& text, const stream& source,
                                 const aggregate_maker& make_aggregate) const {
  return read_expression(text.text(), source.row, queries_, make_aggregate);
}

expression operator_reader::condition(const json& text, const stream& source) const {
  expression test = evaluate(text, source).as_value();
  return test.type() == type_kind::boolean ? test : make_call(op::all_of, {test, truth_literal(true)});
}

std::vector<plan_column> operator_reader::hold(stream& source, const expression_list& values) const {
  binding::projection computed{source.rows, queries_.ids()};
  std::vector<plan_column> columns;
  for (const expression& held : values)
    columns.push_back(held.is_column() ? column_of(source.rows, held.id()) : computed.add(held, "value"));
  source.rows = computed.finish_with_input();
  queries_.check_depth(source.rows, {});
  return columns;
}

void operator_reader::settle(stream& source) const {
  // A map that is copied into itself doubles with each operator.
  constexpr size_t most_fields = 20'000;
  expression_list values;
  source.row.for_each_expression([&](const expression& held) { values.push_back(held); });
  if (values.size() > most_fields)
    throw query_error{error_category::invalid_input, "A row has more than {} fields.", most_fields};
  const std::vector<plan_column> columns = hold(source, values);
  auto next = columns.begin();
  source.row.for_each_expression([&](expression& held) { held = next++->reference(); });
}

std::vector<logical::sort_key> operator_reader::read_orderings(const json& orderings, stream& source) const {
  std::vector<logical::sort_key> keys;
  for (const json& ordering : orderings.elements()) {
    const bool descending =
        one_of(ordering, "order", {"ASC", "DESC", "ASCENDING", "DESCENDING"}).starts_with('D');
    keys.push_back({hold(source, {evaluate(ordering.at("expr"), source).as_value()}).front().id, descending,
                    puts_nulls_last(ordering, descending, source.is_old_form)});
  }
  return keys;
}

stream operator_reader::read_project() {
  stream source = input();
  if (required("projections").elements().empty())
    throw query_error{error_category::invalid_input, "It is empty."};
  record row;
  source.has_listed_columns = true;
  for (const json& entry : list("projections")) {
    const std::string& name = entry.at("ref").text();
    field_path path = read_path(name);
    record computed = evaluate(entry.at("expr"), source);
    if (name == "output" || name.starts_with("output.")) {
      source.is_old_form = true;
      path.erase(path.begin());
    }
    if (path.empty()) {
      computed.open();
      std::ranges::copy(computed.members, std::back_inserter(row.members));
    } else if (path.size() == 1) { // Names that differ only in case stay apart.
      computed.name = std::get<std::string>(path.front());
      row.members.push_back(std::move(computed));
    } else {
      row.write(path, std::move(computed));
    }
  }
  source.row = std::move(row);
  return source;
}

stream operator_reader::read_transform() {
  stream source = input();
  for (const json& entry : required("transforms").elements()) {
    source.row.write(read_path(entry.at("ref").text()), evaluate(entry.at("expr"), source));
    settle(source);
  }
  return source;
}

stream operator_reader::read_filter() {
  stream source = input();
  source.rows = filtered(source.rows, conjuncts_of(condition(required("expr"), source)));
  return source;
}

stream operator_reader::read_order() {
  stream source = input();
  const expression_list keys = keys_within(source);
  source.order = order_within(keys, read_orderings(required("orderings"), source));
  source.is_sorted = false;
  return source;
}

stream operator_reader::read_limit() {
  stream source = input();
  const auto position = [&](std::string_view name) {
    const int64_t given = optional(name) == nullptr ? 0 : written_.integer_or(name, 0);
    if (given < 0)
      throw query_error{error_category::invalid_input, "It cannot be negative."};
    return static_cast<uint64_t>(given);
  };
  logical::limit limit{.input = source.in_order(), .offset = position("first")};
  if (optional("last") != nullptr)
    limit.count = std::max(position("last"), limit.offset) - limit.offset;
  source.rows = limit;
  source.is_sorted = true;
  return source;
}

stream operator_reader::read_flatten() {
  stream source = input();
  const expression lists = binding::as_list(evaluate(required("expr"), source).as_value(), queries_.calls());
  const plan_column element = queries_.ids().make(lists.type().element(), "element");
  logical::explode flattened{source.rows, lists, element, flag("keepEmpty")};
  if (const json* name = optional("ordinal")) {
    flattened.ordinal = queries_.ids().make(type_kind::bigint, "ordinal");
    source.row.write(read_path(name->text()), {.content = flattened.ordinal->reference()});
  }
  source.rows = std::move(flattened);
  source.is_sorted = false;
  if (flag("drop"))
    source.row.remove(read_path(required("expr").text()));
  source.row.write(read_path(required("name").text()), {.content = element.reference()});
  return source;
}

stream operator_reader::read_store() {
  stream source = input();
  const json* target = optional("target");
  if (target != nullptr && target->is_object() && target->find("file") != nullptr)
    throw query_error{error_category::unsupported, "A plan cannot write a file."}.hint(
        "Leave the target out, and the rows come back to you.");
  return source;
}

} // namespace volley::drill
