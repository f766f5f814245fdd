#include "sql/drill_plans/expression_writer.hpp"

#include "runtime/text/ascii.hpp"
#include "sql/drill_plans/operator_reader.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace volley::drill {
namespace {

std::string in_quotes(std::string_view text, char quote) {
  std::string quoted{quote};
  for (const char character : text) {
    if (character == quote || character == '\\')
      quoted += '\\';
    quoted += character;
  }
  return quoted + quote;
}

std::string in_small_letters(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return name;
}

/// What `make` gives, or nothing if it refuses.
template <class Make>
auto attempted(const Make& make) -> std::optional<decltype(make())> {
  try {
    return make();
  } catch (const query_error&) {
    return std::nullopt;
  }
}

struct written_aggregate {
  std::string function;
  expression_list arguments;
  std::vector<aggregate_order> order;
};

/// A sketch's call keeps the bits of its size and hashes its input, and an estimate has the sketch's name.
std::vector<written_aggregate> spellings_of_sketch(const aggregate_call& call) {
  const expression& input = call.arguments.front();
  const int64_t bits = call.constants.front().integer();
  expression_list arguments{input.is_call("SKETCH_HASH") ? input.arguments().front() : input,
                            binding::integer_constant(call.function == "DS_HLL" ? bits : int64_t{1} << bits)};
  if (call.constants.size() == 1)
    return {{call.function, arguments}, {"APPROX_COUNT_DISTINCT_" + call.function, arguments}};
  arguments.insert(arguments.begin() + 1, expression::literal(call.constants.back(), type_kind::float64));
  return {{"APPROX_QUANTILE_DS", arguments}};
}

/// The ways in which a query may have written the call: its constants were given or are defaults.
std::vector<written_aggregate> spellings_of(const aggregate_call& call) {
  if (call.function == "DS_HLL" || call.function == "DS_THETA" || call.function == "DS_QUANTILES_SKETCH")
    return spellings_of_sketch(call);
  written_aggregate plain{call.function, call.arguments};
  // An aggregate that has an ORDER BY keeps it as its last constant.
  if (!call.constants.empty() && call.constants.back().is_list()) {
    plain.arguments.resize(1);
    for (const value& key : call.constants.back().elements()) {
      const value::list& parts = key.elements();
      plain.order.push_back(
          {call.arguments.at(parts[0].integer()), parts[1] == value{1}, parts[2] == value{0}});
    }
  }
  std::vector<written_aggregate> spellings{plain};
  for (const value& constant : call.constants) {
    if (constant.is_null() || constant.is_list())
      continue;
    const type_kind number = constant.is_real() ? type_kind::float64 : type_kind::bigint;
    written_aggregate alone = plain;
    alone.arguments.push_back(expression::literal(constant, constant.is_text() ? type_kind::text : number));
    written_aggregate with_earlier = spellings.back();
    with_earlier.arguments.push_back(alone.arguments.back());
    spellings.insert(spellings.end(), {alone, with_earlier});
  }
  if (is_window_function(call.function) && call.arguments.size() == 2) // The count precedes the default.
    std::swap(spellings.back().arguments[1], spellings.back().arguments[2]);
  return spellings;
}

} // namespace

void refuse_to_write(std::string_view what) {
  throw query_error{error_category::unsupported, "A logical plan has no way to say {}.", what}.hint(
      "EXPLAIN PLAN FOR shows the stages of any query.");
}

std::string in_backticks(std::string_view name) {
  return in_quotes(name, '`');
}

std::string type_text(const data_type& type) {
  if (type.kind() == type_kind::list)
    return type_text(type.element()) + " ARRAY";
  if (type.kind() == type_kind::decimal)
    return fmt::format("VARDECIMAL(18, {})", type.scale());
  if (type.kind() == type_kind::structure) {
    std::string members;
    for (const field& member : type.fields())
      members += fmt::format("{}{} {}", members.empty() ? "" : ", ", in_backticks(member.name),
                             type_text(member.type));
    return "MAP(" + members + ")";
  }
  const auto* known = std::ranges::find(plan_type_names, type.kind(), &plan_type_name::kind);
  if (known == plan_type_names.end())
    refuse_to_write("the type " + type.sql_name());
  return std::string{known->name};
}

const std::string& expression_writer::name_of(const plan_column& column) {
  const auto [named, is_new] = names_.try_emplace(column.id, column.name);
  while (is_new && !taken_.insert(in_capitals(named->second)).second)
    named->second += fmt::format("${}", column.id);
  return named->second;
}

std::string expression_writer::text_of(const expression& tree) const {
  if (tree.is_column())
    return in_backticks(names_.at(tree.id()));
  return tree.is_literal() ? literal_text(tree) : call_text(tree);
}

json expression_writer::cell_of(const expression& literal) const {
  if (is_null_literal(literal))
    return {};
  if (literal.type() == type_kind::boolean)
    return literal.constant().integer() != 0;
  for (const type_kind carrier : {type_kind::json, type_kind::text}) {
    const std::optional<json> cell = attempted([&] {
      const expression spelled = make_cast(literal, carrier, calls_);
      const std::string text =
          spelled.is_literal() && spelled.constant().is_text() ? spelled.constant().text() : "";
      return carrier == type_kind::json ? json::parse(text) : json{text};
    });
    if (cell && attempted([&] { return cell_literal(*cell, literal.type(), calls_); }) == literal)
      return *cell;
  }
  refuse_to_write("the value " + literal.to_string());
}

std::string expression_writer::literal_text(const expression& literal) const {
  const data_type& type = literal.type();
  const value& constant = literal.constant();
  if (type.is_multi_value())
    return applied("array_to_mv", {expression::literal(constant, data_type::list_of(type.element()))});
  if (constant.is_null())
    return type == type_kind::null ? "null" : fmt::format("cast(null as {})", type_text(type));
  if (type == type_kind::boolean)
    return constant.integer() != 0 ? "true" : "false";
  if (type == type_kind::text)
    return in_quotes(constant.text(), '\'');
  if (type == type_kind::float64 && std::isfinite(constant.real()))
    return json{constant.real()}.to_string();
  if (type.is_integral() && std::in_range<int32_t>(constant.integer()) == (type == type_kind::integer))
    return constant.to_string();
  if (type.is_integral())
    return fmt::format("cast({} as {})", constant.integer(), type_text(type));
  const std::optional<expression> spelled =
      attempted([&] { return make_cast(literal, type_kind::text, calls_); });
  if (spelled && attempted([&] { return make_cast(*spelled, type, calls_); }) == literal)
    return fmt::format("cast({} as {})", literal_text(*spelled), type_text(type));
  return fmt::format("try_cast(convert_from({}, 'JSON') as {})",
                     in_quotes(cell_of(literal).to_string(), '\''), type_text(type));
}

std::string expression_writer::applied(std::string_view function, const expression_list& arguments) const {
  std::string text = std::string{function} + "(";
  for (const expression& argument : arguments)
    text += (&argument == arguments.data() ? "" : ", ") + text_of(argument);
  return text + ")";
}

std::string expression_writer::call_text(const expression& call) const {
  const expression_list& arguments = call.arguments();
  if (call.is_call(op::cast))
    return fmt::format("try_cast({} as {})", text_of(arguments.front()), type_text(call.type()));
  if (call.is_call(op::choose)) {
    std::string text = "case";
    for (size_t place = 0; place + 1 < arguments.size(); place += 2)
      text += fmt::format(" when {} then {}", text_of(arguments[place]), text_of(arguments[place + 1]));
    return fmt::format("{} else {} end", text, text_of(arguments.back()));
  }
  const auto* renamed = std::ranges::find(operator_names, call.function(), &operator_name::function);
  const bool is_operator = renamed != operator_names.end();
  const std::optional<expression> again =
      attempted([&] { return make_call(call.function(), arguments, calls_); });
  // Binding may put a conversion around a call, or choose its type from its use; it must not change it.
  const auto is_the_call = [&](const expression& tree) {
    return tree.is_call(call.function()) && tree.arguments() == arguments;
  };
  if (!again || !(is_operator || again->is_literal() || is_the_call(*again) ||
                  (again->is_call() && is_the_call(again->arguments()[0]))))
    refuse_to_write(fmt::format("this call of [{}]", call.function()));
  std::string text = applied(is_operator ? renamed->written : in_small_letters(call.function()), arguments);
  if (again->type() == call.type() || call.type().is_multi_value())
    return text;
  return fmt::format("try_cast({} as {})", text, type_text(call.type()));
}

json expression_writer::ordering_of(const expression& key, bool descending, bool nulls_last) const {
  return json::object{{"expr", text_of(key)},
                      {"order", descending ? "DESC" : "ASC"},
                      {"nullDirection", nulls_last ? "LAST" : "FIRST"}};
}

json expression_writer::entry_of(const plan_column& column, const aggregate_call& call) {
  for (const written_aggregate& spelling : spellings_of(call)) {
    std::optional<aggregate_call> again = attempted([&] {
      return is_window_function(spelling.function)
                 ? make_window_call(spelling.function, spelling.arguments, call.distinct, calls_)
                 : make_aggregate_call(spelling.function, spelling.arguments, call.distinct, calls_,
                                       spelling.order);
    });
    if (again)
      again->filter = call.filter;
    if (again != call)
      continue;
    const auto& [function, arguments, order] = spelling;
    const bool counts_rows = call.function == "COUNT" && arguments.empty();
    json entry =
        json::object{{"ref", in_backticks(name_of(column))},
                     {"expr", counts_rows ? "count(1)" : applied(in_small_letters(function), arguments)}};
    if (call.distinct)
      entry.set("distinct", true);
    if (call.filter)
      entry.set("filter", text_of(*call.filter));
    json orderings;
    for (const aggregate_order& item : order)
      orderings.push_back(ordering_of(item.key, item.descending, !item.nulls_first));
    return order.empty() ? entry : entry.set("orderings", orderings);
  }
  refuse_to_write(fmt::format("this call of [{}]", call.function));
}

} // namespace volley::drill
