#include "sql/ingestion/native_aggregator.hpp"

#include "runtime/base/error.hpp"
#include "sql/ingestion/native_dimension.hpp"
#include "sql/ingestion/native_expression.hpp"
#include "sql/ingestion/native_filter.hpp"
#include "sql/parser/parser.hpp"

#include <map>

namespace volley::native {
namespace {

class aggregator_translator {
public:
  explicit aggregator_translator(const aggregated_rows& rows) : rows_{rows} {}

  aggregator translate(const json& spec) {
    const std::string& type = spec.at("type").text();
    if (type == "filtered") {
      conditions_.push_back(translate_filter(spec.at("filter"), rows_.read_filtered));
      aggregator inner = translate(spec.at("aggregator"));
      inner.of_one_row.clear();
      return inner;
    }
    if (type == "count")
      return {
          .aggregate = filtered("COUNT(*)"), .type = type_kind::bigint, .of_one_row = "1", .is_count = true};
    if (type == "cardinality")
      return cardinality(spec);
    if (type == "hyperUnique")
      return count_of(input(spec, std::nullopt).text);
    if (type == "doubleMean")
      return {filtered(fmt::format("AVG({})", input(spec, type_kind::float64).text)), type_kind::float64};
    if (type == "HLLSketchBuild" || type == "HLLSketchMerge")
      return sketch("DS_HLL", input(spec, std::nullopt), spec.integer_or("lgK", 12), "HLL_SKETCH_ESTIMATE");
    if (type == "thetaSketch")
      return sketch("DS_THETA", input(spec, std::nullopt), spec.integer_or("size", 16'384),
                    "THETA_SKETCH_ESTIMATE");
    if (type == "quantilesDoublesSketch")
      return sketch(
          "DS_QUANTILES_SKETCH",
          input(spec, rows_.may_hold_sketches ? std::nullopt : std::optional<data_type>{type_kind::float64}),
          spec.integer_or("k", 128), "");
    return reduction(type, spec);
  }

private:
  sql_term input(const json& spec, const std::optional<data_type>& wanted) const {
    if (const json* const expression = spec.find("expression"))
      return converted(translate_expression(expression->text(), rows_.read_field),
                       wanted.value_or(type_kind::text));
    return rows_.read_input(spec.at("fieldName").text(), wanted);
  }

  std::string filtered(const std::string& call) const {
    return conditions_.empty() ? call
                               : fmt::format("{} FILTER (WHERE {})", call, joined(conditions_, " AND "));
  }

  aggregator sketch(std::string_view function, const sql_term& values, int64_t size,
                    std::string estimator) const {
    return {.aggregate = filtered(fmt::format("{}({}, {})", function, values.text, size)),
            .type = type_kind::sketch,
            .estimator = std::move(estimator)};
  }

  aggregator count_of(const std::string& values) const {
    return {.aggregate = filtered(fmt::format("APPROX_COUNT_DISTINCT_BUILTIN({})", values)),
            .type = type_kind::bigint,
            .is_count = true};
  }

  aggregator cardinality(const json& spec) const {
    const bool is_by_row = spec.boolean_or("byRow", false);
    std::vector<std::string> parts;
    for (const json& field : spec.at(spec.find("fieldNames") != nullptr ? "fieldNames" : "fields").elements())
      parts.push_back(converted(translate_dimension(field, rows_.read_input).term, type_kind::text).text);
    if (parts.size() == 1 && !is_by_row)
      return count_of(parts.front());
    for (std::string& part : parts)
      part = is_by_row ? fmt::format("MV_TO_ARRAY({})", part) : filtered(fmt::format("DS_HLL({})", part));
    if (is_by_row)
      return count_of(fmt::format("TO_JSON_STRING(ARRAY[{}])", joined(parts)));
    return {.aggregate = fmt::format("HLL_SKETCH_ESTIMATE(HLL_SKETCH_UNION({}))", joined(parts)),
            .type = type_kind::float64,
            .is_count = true};
  }

  aggregator reduction(const std::string& type, const json& spec) const {
    static const std::map<std::string, std::string> reductions{{"Sum", "SUM({0})"},
                                                               {"Min", "MIN({0})"},
                                                               {"Max", "MAX({0})"},
                                                               {"First", "EARLIEST_BY({0}, {1})"},
                                                               {"Last", "LATEST_BY({0}, {1})"},
                                                               {"Any", "ANY_VALUE({0})"}};
    for (const std::string input_type : {"long", "float", "double", "string"}) {
      const auto found =
          type.starts_with(input_type) ? reductions.find(type.substr(input_type.size())) : reductions.end();
      if (found == reductions.end())
        continue;
      const data_type result = parse_native_type(input_type);
      const std::string values = input(spec, result).text;
      const json* time_name = spec.find("timeColumn");
      const std::string time =
          time_name == nullptr ? rows_.time : rows_.read_field(time_name->text(), type_kind::timestamp).text;
      return {filtered(fmt::format(fmt::runtime(found->second), values, time)), result, values};
    }
    throw query_error{error_category::unsupported, "Metric type [{}] is not supported.", type}.hint(
        "Use count, a sum, minimum, maximum, first or last such as longSum, cardinality, a sketch, or "
        "filtered.");
  }

  const aggregated_rows& rows_;
  std::vector<std::string> conditions_;
};

} // namespace

const std::string& aggregator_name(const json& spec) {
  const bool is_unnamed = spec.find("name") == nullptr && spec.find("aggregator") != nullptr;
  return is_unnamed ? aggregator_name(spec.at("aggregator")) : spec.at("name").text();
}

aggregator translate_aggregator(const json& spec, const aggregated_rows& rows) {
  return aggregator_translator{rows}.translate(spec);
}

} // namespace volley::native
