#include "sql/ingestion/native_filter.hpp"

#include "runtime/base/error.hpp"
#include "runtime/time/iso8601.hpp"
#include "sql/ingestion/native_dimension.hpp"
#include "sql/ingestion/native_expression.hpp"
#include "sql/parser/parser.hpp"
#include "sql/parser/quoting.hpp"

namespace volley::native {
namespace {

std::string connected(const std::vector<std::string>& conditions, bool needs_all) {
  if (conditions.empty())
    return needs_all ? "TRUE" : "FALSE";
  return "(" + joined(conditions, needs_all ? " AND " : " OR ") + ")";
}

/// A filter on one field.
class field_filter {
public:
  field_filter(const json& filter, const field_reader& read_field)
      : filter_{filter}, type_{compared_type(filter)}, read_{read_subject(filter, type_, read_field)},
        subject_{read_.text} {}

  std::string is_null() const { return fmt::format("({} IS NULL)", subject_); }

  std::string equals(const json* constant) const {
    return constant == nullptr ? is_null() : fmt::format("({} = {})", subject_, literal(*constant));
  }

  std::string is_among(const json& constants) const {
    std::vector<std::string> conditions;
    std::vector<std::string> listed;
    for (const json& constant : constants.elements()) {
      if (constant.is_null())
        conditions = {is_null()};
      else
        listed.push_back(literal(constant));
    }
    if (!listed.empty())
      conditions.push_back(fmt::format("{} IN ({})", subject_, joined(listed)));
    return connected(conditions, false);
  }

  /// `openness` ends the names of the members that leave an end out.
  std::string is_within(const std::string& openness) const {
    const std::string compared = type_ == type_kind::text ? converted(read_, type_).text : subject_;
    std::vector<std::string> conditions;
    for (const auto& [end, symbol] : {std::pair{"lower", ">"}, std::pair{"upper", "<"}})
      if (const json* const bound = filter_.find(end))
        conditions.push_back(fmt::format("{} {}{} {}", compared, symbol,
                                         filter_.boolean_or(end + openness, false) ? "" : "=",
                                         literal(*bound)));
    return connected(conditions, true);
  }

  std::string is_like() const {
    const std::string escape = filter_.text_or("escape", "");
    return fmt::format("({} LIKE {}{})", subject_, literal(filter_.at("pattern")),
                       escape.empty() ? "" : " ESCAPE " + quoted_text(escape));
  }

  std::string matches() const {
    return fmt::format("REGEXP_LIKE({}, {})", subject_, literal(filter_.at("pattern")));
  }

  std::string is_found() const { return passes_search(filter_.at("query"), subject_); }

private:
  static sql_term read_subject(const json& filter, const data_type& type, const field_reader& read_field) {
    const std::string& name = filter.at(filter.find("column") != nullptr ? "column" : "dimension").text();
    const json* const function = filter.find("extractionFn");
    return function == nullptr ? read_field(name, type)
                               : converted(extracted(*function, read_field(name, std::nullopt)), type);
  }

  static data_type compared_type(const json& filter) {
    const std::string ordering = filter.text_or("ordering", "lexicographic");
    if (ordering != "lexicographic" && ordering != "numeric")
      throw query_error{error_category::unsupported, "Ordering [{}] is not supported.", ordering}.hint(
          "Use lexicographic or numeric.");
    return parse_native_type(filter.text_or("matchValueType", ordering == "numeric" ? "DOUBLE" : "STRING"));
  }

  std::string literal(const json& constant) const { return converted(literal_term(constant), type_).text; }

  const json& filter_;
  data_type type_;
  sql_term read_;
  std::string subject_;
};

std::string translate_field_filter(const std::string& type, const json& filter,
                                   const field_reader& read_field) {
  const auto field = [&] { return field_filter{filter, read_field}; };
  if (type == "selector" || type == "equals")
    return field().equals(type == "selector" ? filter.find("value") : &filter.at("matchValue"));
  if (type == "null")
    return field().is_null();
  if (type == "in" || type == "inType")
    return field().is_among(filter.find("sortedValues") != nullptr ? filter.at("sortedValues")
                                                                   : filter.at("values"));
  if (type == "bound" || type == "range")
    return field().is_within(type == "bound" ? "Strict" : "Open");
  if (type == "like")
    return field().is_like();
  if (type == "regex")
    return field().matches();
  if (type == "search")
    return field().is_found();
  if (type == "extraction")
    return field().equals(filter.find("value"));
  throw query_error{error_category::unsupported, "Filter type [{}] is not supported.", type}.hint(
      "Use selector, equals, null, in, inType, bound, range, like, regex, search, interval, "
      "columnComparison, expression, and, or, not.");
}

std::string all_equal(const json::array& dimensions, const field_reader& read_field) {
  const auto text = [&](const json& spec) {
    return converted(translate_dimension(spec, read_field).term, type_kind::text).text;
  };
  std::vector<std::string> conditions;
  for (size_t place = 1; place < dimensions.size(); ++place)
    conditions.push_back(
        fmt::format("{} IS NOT DISTINCT FROM {}", text(dimensions.front()), text(dimensions[place])));
  return connected(conditions, true);
}

} // namespace

std::string translate_filter(const json& filter, const field_reader& read_field) {
  const std::string& type = filter.at("type").text();
  if (type == "true" || type == "false")
    return type;
  if (type == "not")
    return fmt::format("(NOT {})", translate_filter(filter.at("field"), read_field));
  if (type == "expression")
    return converted(translate_expression(filter.at("expression").text(), read_field), type_kind::boolean)
        .text;
  if (type == "interval")
    return in_intervals(read_field(filter.at("dimension").text(), type_kind::timestamp).text,
                        filter.texts_of("intervals"));
  if (type == "columnComparison")
    return all_equal(filter.at("dimensions").elements(), read_field);
  if (type != "and" && type != "or")
    return translate_field_filter(type, filter, read_field);
  std::vector<std::string> conditions;
  for (const json& part : filter.at("fields").elements())
    conditions.push_back(translate_filter(part, read_field));
  return connected(conditions, type == "and");
}

std::string in_intervals(const std::string& time, const std::vector<std::string>& intervals) {
  std::vector<std::string> conditions;
  for (const std::string& text : intervals) {
    const time_interval interval = parse_interval(text);
    std::vector<std::string> ends;
    if (interval.start != time_interval{}.start)
      ends.push_back(fmt::format("{} >= MILLIS_TO_TIMESTAMP({})", time, interval.start));
    if (interval.end != time_interval{}.end)
      ends.push_back(fmt::format("{} < MILLIS_TO_TIMESTAMP({})", time, interval.end));
    conditions.push_back(connected(ends, true));
  }
  return connected(conditions, false);
}

} // namespace volley::native
