#include "sql/native_queries/group_values.hpp"

#include "runtime/base/error.hpp"
#include "sql/binder/relation.hpp"
#include "sql/ingestion/native_expression.hpp"
#include "sql/ingestion/native_filter.hpp"

#include <algorithm>

namespace volley::native {
namespace {

/// Druid's `/` gives 0 for a divisor of 0, and `quotient` does not.
std::string arithmetic(const std::string& function, const std::vector<std::string>& operands) {
  static const std::map<std::string, std::string> forms{
      {"+", "({0} + {1})"},       {"-", "({0} - {1})"},
      {"*", "({0} * {1})"},       {"quotient", "({0} / {1})"},
      {"pow", "POWER({0}, {1})"}, {"/", "CASE WHEN {1} = 0 AND {0} IS NOT NULL THEN 0e0 ELSE {0} / {1} END"}};
  const auto form = forms.find(function);
  if (form == forms.end() || operands.size() < 2)
    throw query_error{error_category::invalid_input, "Arithmetic cannot apply [{}] to {} fields.", function,
                      operands.size()}
        .hint("It takes +, -, *, /, quotient or pow, and two fields or more.");
  sql_term result{operands.front()};
  for (const std::string& next : std::span{operands}.subspan(1))
    result = within_size_limit({fmt::format(fmt::runtime(form->second), result.text, next)});
  return result.text;
}

std::string number_list(const json& numbers) {
  std::vector<std::string> texts;
  for (const json& number : numbers.is_array() ? numbers.elements() : json::array{numbers})
    texts.push_back(literal_term(number.real()).text);
  return joined(texts);
}

} // namespace

group_values::group_values(const json& query, const json::array& dimensions, query_input& input)
    : input_{input} {
  for (const json& spec : dimensions) {
    const auto [name, term] = translate_dimension(spec, input.reader());
    keys_.push_back({fmt::format("d{}", keys_.size()), term});
    const sql_term key{keys_.back().name, term.type.is_multi_value() ? term.type.element() : term.type};
    add_output(name, key, key);
  }
  const aggregated_rows rows{input.reader(), input.reader(), keeping_numbers(input.reader()), input.time()};
  for (const json& spec : elements_of(query, "aggregations")) {
    const aggregator made = translate_aggregator(spec, rows);
    const sql_term held{fmt::format("a{}", aggregates_.size()), made.type};
    aggregates_.push_back({held.text, {made.aggregate, made.type}});
    padded_aggregates_.push_back(made.is_count ? fmt::format("COALESCE({0}, 0) AS {0}", held.text)
                                               : held.text);
    const bool estimates = !made.estimator.empty() && spec.boolean_or("shouldFinalize", true);
    add_output(aggregator_name(spec),
               estimates ? sql_term{fmt::format("{}({})", made.estimator, held.text), type_kind::float64}
                         : held,
               held);
  }
  for (const json& spec : elements_of(query, "postAggregations")) {
    const sql_term made = within_size_limit(post_aggregate(spec));
    const bool is_theta = spec.at("type") == "thetaSketchSetOp";
    add_output(spec.at("name").text(),
               is_theta ? sql_term{fmt::format("THETA_SKETCH_ESTIMATE({})", made.text), type_kind::float64}
                        : made,
               made);
  }
}

void group_values::add_output(const std::string& name, sql_term finished, sql_term state) {
  if (std::ranges::count(outputs_, name, &named_term::name) > 0)
    throw query_error{error_category::invalid_input, "Two of the query's outputs have the name [{}].", name};
  input_.count_copy(finished.text);
  outputs_.push_back({name, std::move(finished)});
  states_.push_back(std::move(state));
}

const sql_term& group_values::output(const std::string& name) const {
  std::vector<std::string> known;
  for (const named_term& candidate : outputs_) {
    if (candidate.name == name) {
      input_.count_copy(candidate.term.text);
      return candidate.term;
    }
    known.push_back(candidate.name);
  }
  binding::refuse_name({error_category::invalid_input, "No dimension or aggregator has the name [{}].", name},
                       name, known, "A post-aggregator can use only those before it.");
}

const sql_term& group_values::state(const std::string& name) const {
  const auto found = std::ranges::find(outputs_, name, &named_term::name);
  if (found == outputs_.end())
    return output(name);
  const sql_term& held = states_[found - outputs_.begin()];
  input_.count_copy(held.text);
  return held;
}

field_reader group_values::reader() const {
  return [this](const std::string& name, const std::optional<data_type>& wanted) {
    return converted(output(name), wanted.value_or(output(name).type));
  };
}

std::vector<std::string> group_values::operands(const json& spec, const data_type& type) const {
  std::vector<std::string> texts;
  for (const json& part : spec.at("fields").elements())
    texts.push_back(converted(post_aggregate(part), type).text);
  return texts;
}

sql_term group_values::post_aggregate(const json& spec) const {
  const std::string& type = spec.at("type").text();
  if (type == "fieldAccess")
    return state(spec.at("fieldName").text());
  if (type == "finalizingFieldAccess" || type == "hyperUniqueCardinality")
    return output(spec.at("fieldName").text());
  if (type == "constant")
    return literal_term(spec.at("value"));
  if (type == "arithmetic")
    return {arithmetic(spec.at("fn").text(), operands(spec, type_kind::float64)), type_kind::float64};
  if (type == "expression") {
    const sql_term made = translate_expression(spec.at("expression").text(), reader());
    return made.type == type_kind::boolean || made.type.is_temporal() ? converted(made, type_kind::bigint)
                                                                      : made;
  }
  if (type == "doubleGreatest" || type == "doubleLeast" || type == "longGreatest" || type == "longLeast") {
    const data_type result = type.starts_with("long") ? type_kind::bigint : type_kind::float64;
    return {
        fmt::format("{}({})", type.ends_with("Least") ? "LEAST" : "GREATEST", joined(operands(spec, result))),
        result};
  }
  return of_sketch(type, spec);
}

sql_term group_values::of_sketch(const std::string& type, const json& spec) const {
  struct reading {
    const char* function;
    const char* numbers; ///< The member with its further arguments, if any.
    bool gives_list;
  };
  static const std::map<std::string, reading> readings{
      {"HLLSketchEstimate", {"HLL_SKETCH_ESTIMATE", nullptr, false}},
      {"thetaSketchEstimate", {"THETA_SKETCH_ESTIMATE", nullptr, false}},
      {"quantilesDoublesSketchToQuantile", {"DS_GET_QUANTILE", "fraction", false}},
      {"quantilesDoublesSketchToQuantiles", {"DS_GET_QUANTILES", "fractions", true}},
      {"quantilesDoublesSketchToHistogram", {"DS_HISTOGRAM", "splitPoints", true}},
      {"quantilesDoublesSketchToCDF", {"DS_CDF", "splitPoints", true}},
      {"quantilesDoublesSketchToRank", {"DS_RANK", "value", false}}};
  if (const auto found = readings.find(type); found != readings.end()) {
    const auto& [function, numbers, gives_list] = found->second;
    return {fmt::format("{}({}{})", function, post_aggregate(spec.at("field")).text,
                        numbers == nullptr ? "" : ", " + number_list(spec.at(numbers))),
            gives_list ? data_type::list_of(type_kind::float64) : type_kind::float64};
  }
  if (type != "HLLSketchUnion" && type != "thetaSketchSetOp")
    throw query_error{error_category::unsupported, "Post-aggregator type [{}] is not supported.", type}.hint(
        "Use the type [expression] or [arithmetic].");
  const std::string operation = spec.text_or("func", "UNION");
  if (operation != "UNION" && operation != "INTERSECT" && operation != "NOT")
    throw query_error{error_category::invalid_input, "[func] cannot be [{}].", operation}.hint(
        "Use UNION, INTERSECT or NOT.");
  return {fmt::format("{}_SKETCH_{}({})", type == "HLLSketchUnion" ? "HLL" : "THETA", operation,
                      joined(operands(spec, type_kind::sketch))),
          type_kind::sketch};
}

std::string group_values::condition(const json& having) const {
  static const std::map<std::string, std::string> symbols{
      {"equalTo", "="}, {"greaterThan", ">"}, {"lessThan", "<"}};
  const std::string& type = having.at("type").text();
  if (const auto symbol = symbols.find(type); symbol != symbols.end())
    return fmt::format("({} {} {})", output(having.at("aggregation").text()).text, symbol->second,
                       literal_term(having.at("value")).text);
  if (type == "filter" || type == "dimSelector")
    return translate_filter(type == "filter" ? having.at("filter") : json{having}.set("type", "selector"),
                            keeping_numbers(reader()));
  if (type == "not")
    return fmt::format("({} IS NOT TRUE)", condition(having.at("havingSpec")));
  if (type == "always" || type == "never")
    return type == "always" ? "TRUE" : "FALSE";
  if (type != "and" && type != "or")
    throw query_error{error_category::unsupported, "Having type [{}] is not supported.", type}.hint(
        "Use filter, equalTo, greaterThan, lessThan, dimSelector, and, or, not.");
  std::vector<std::string> parts{type == "and" ? "TRUE" : "FALSE"};
  for (const json& part : having.at("havingSpecs").elements())
    parts.push_back(condition(part));
  return "(" + joined(parts, " " + type + " ") + ")";
}

} // namespace volley::native
