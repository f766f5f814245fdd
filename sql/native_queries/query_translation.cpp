#include "runtime/base/error.hpp"
#include "runtime/text/ascii.hpp"
#include "runtime/time/period.hpp"
#include "sql/ingestion/native_granularity.hpp"
#include "sql/native_queries/group_values.hpp"
#include "sql/parser/quoting.hpp"

#include <algorithm>

namespace volley::native {
namespace {

constexpr size_t most_filled_buckets = 500'000;
constexpr int64_t usual_search_limit = 1000;

/// A SELECT in parts. Unless it is a scan, `from` has the start of each row's time bucket as `t`.
struct translated_query {
  std::vector<named_term> outputs;
  std::string from;
  std::vector<std::string> order = {};
  std::string limit = {};
};

std::string order_clause(const std::vector<std::string>& keys) {
  return keys.empty() ? "" : " ORDER BY " + joined(keys);
}

std::string limit_clause(const json& holder) {
  std::string clause;
  for (const char* name : {"limit", "offset"})
    if (holder.find(name) != nullptr)
      clause += fmt::format(" {} {}", name, holder.integer_or(name, 0));
  return clause;
}

std::string aliased(const std::vector<named_term>& terms) {
  std::string list;
  for (const auto& [name, term] : terms)
    list += fmt::format(", {} AS {}", term.text, quoted_name(name));
  return list;
}

/// `ordering` is the name of one of Druid's comparators, or an object with it. Without one, values keep the
/// order of their type.
std::string sort_key(const sql_term& term, const json* ordering, bool descending) {
  const char* direction = descending ? " DESC" : "";
  const std::string name = ordering == nullptr
                               ? "natural"
                               : (ordering->is_text() ? ordering->text() : ordering->at("type").text());
  const std::string text =
      name == "natural" || name == "numeric" ? term.text : converted(term, type_kind::text).text;
  if (name == "numeric" && !term.type.is_numeric())
    return fmt::format("{}{}, {}{}", converted(term, type_kind::float64).text, direction, text, direction);
  if (name == "strlen")
    return fmt::format("LENGTH({0}){1}, {0}{1}", text, direction);
  if (name != "natural" && name != "numeric" && name != "lexicographic")
    throw query_error{error_category::unsupported, "Ordering [{}] is not supported.", name}.hint(
        "Use lexicographic, numeric or strlen.");
  return text + direction;
}

bool is_descending(const json& holder, std::string_view name) {
  const std::string direction = in_capitals(holder.text_or(name, "ascending"));
  if (!direction.starts_with("ASC") && !direction.starts_with("DESC"))
    throw query_error{error_category::invalid_input, "[{}] cannot be [{}].", name, holder.text_or(name, "")}
        .hint("Use ascending or descending.");
  return direction.starts_with("DESC");
}

/// A row with one value gives that, and one with several an array.
sql_term as_scanned(const sql_term& term) {
  if (!term.type.is_multi_value())
    return term;
  return {fmt::format("CASE WHEN MV_LENGTH({0}) > 1 THEN JSON_QUERY(MV_TO_ARRAY({0}), '$') "
                      "ELSE JSON_QUERY(MV_TO_ARRAY({0}), '$[0]') END",
                      term.text),
          type_kind::json};
}

class query_translator {
public:
  query_translator(const json& query, const planning_environment& environment)
      : query_{query}, type_{query.at("queryType").text()}, input_{query, environment},
        buckets_{granularity::of(query.find("granularity") != nullptr ? query.at("granularity") : "all")} {}

  std::string outermost() {
    translated_query made = translate();
    if (type_ == "scan") {
      for (named_term& output : made.outputs)
        output.term = as_scanned(output.term);
      return select(made);
    }
    made.outputs.insert(made.outputs.begin(), {"timestamp", {"t", type_kind::timestamp}});
    for (auto& [name, term] : made.outputs)
      if (term.type == type_kind::timestamp)
        term.text = fmt::format("TIME_FORMAT({}, NULL, {})", term.text, quoted_text(buckets_.zone));
    return select(made);
  }

  query_source nested() {
    translated_query made = translate();
    if (type_ != "scan" && std::ranges::count(made.outputs, time_column, &named_term::name) == 0)
      made.outputs.push_back({time_column, {"t", type_kind::timestamp}});
    query_source source{"(" + select(made) + ")", {}};
    for (const auto& [name, term] : made.outputs)
      source.columns.push_back({name, term.type});
    return source;
  }

private:
  /// The outputs get their names only after the ORDER BY, in which those would hide the columns.
  static std::string select(const translated_query& made) {
    std::vector<std::string> terms;
    std::vector<std::string> places;
    std::vector<named_term> renamed;
    for (const auto& [name, term] : made.outputs) {
      terms.push_back(term.text);
      places.push_back(fmt::format("c{}", places.size()));
      renamed.push_back({name, {places.back()}});
    }
    return fmt::format("SELECT{} FROM (SELECT {} {}{}{}) AS answer ({})", aliased(renamed).substr(1),
                       joined(terms), made.from, order_clause(made.order), made.limit, joined(places));
  }

  translated_query translate() {
    if (type_ == "timeseries")
      return timeseries();
    if (type_ == "topN")
      return top_n();
    if (type_ == "groupBy")
      return group_by();
    if (type_ == "scan")
      return scan();
    if (type_ == "search")
      return search();
    if (type_ == "timeBoundary" || type_ == "dataSourceMetadata")
      return time_boundary();
    throw query_error{error_category::invalid_input, "There is no query type [{}].", type_}.hint(
        "Use timeseries, topN, groupBy, scan, search, timeBoundary, dataSourceMetadata or segmentMetadata.");
  }

  bool context_flag(std::string_view name) const {
    return query_.find("context") != nullptr && query_.at("context").boolean_or(name, false);
  }

  /// As in Druid, the one bucket of `all` starts with the intervals for a groupBy, and otherwise with the
  /// data.
  std::string bucket() {
    std::vector<time_interval> covered = input_.intervals_with_data();
    if (covered.empty() || (type_ == "groupBy" && input_.intervals().front().start != INT64_MIN))
      covered = input_.intervals();
    return buckets_.floored(
        input_.time(), covered.empty() || covered.front().start == INT64_MIN ? 0 : covered.front().start);
  }

  /// The inner SELECT, without its GROUP BY. The count makes it an aggregation even without aggregators.
  std::string groups(const group_values& values, const std::string& time) {
    return fmt::format("SELECT {} AS t{}{}, COUNT(*) AS n {}", time, aliased(values.keys()),
                       aliased(values.aggregates()), input_.clauses());
  }

  std::string grouped(const group_values& values) {
    std::vector<std::string> places;
    for (size_t place = buckets_.is_all() ? 2 : 1; place <= values.keys().size() + 1; ++place)
      places.push_back(std::to_string(place));
    return groups(values, bucket()) + (places.empty() ? "" : " GROUP BY " + joined(places));
  }

  std::vector<std::string> time_order() const {
    if (buckets_.is_all())
      return {};
    return {query_.boolean_or("descending", false) ? "t DESC" : "t"};
  }

  /// The first `count` rows of each bucket.
  translated_query best_of_buckets(translated_query made, int64_t count) const {
    if (buckets_.is_all()) {
      made.limit = fmt::format(" LIMIT {}", count);
      return made;
    }
    made.from =
        fmt::format("FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY t{}) AS place {}) WHERE place <= {}",
                    order_clause(made.order), made.from, count);
    made.order = {time_order().front(), "place"};
    return made;
  }

  /// The start of every bucket between the first and the last row, with commas between.
  std::string all_buckets() const {
    const time_buckets cut{period::of(buckets_.period), time_zone::named(buckets_.zone), buckets_.origin};
    std::vector<std::string> starts;
    int64_t listed_until = INT64_MIN;
    for (const time_interval& part : input_.intervals_with_data()) {
      while (std::max(part.start, listed_until) < part.end) {
        const time_interval next = cut.bucket_of(std::max(part.start, listed_until));
        starts.push_back(std::to_string(next.start));
        listed_until = next.end;
        if (starts.size() > most_filled_buckets)
          throw query_error{error_category::invalid_input, "The series has more than {} buckets.",
                            most_filled_buckets}
              .hint("Use a coarser granularity, or set [skipEmptyBuckets] in the context.");
      }
    }
    return joined(starts, ",");
  }

  translated_query timeseries() {
    const group_values values{query_, {}, input_};
    const bool has_no_data = !input_.source().tables.empty() && input_.intervals_with_data().empty();
    const bool skips_empty = context_flag("skipEmptyBuckets") || has_no_data;
    std::string rows = grouped(values) + (skips_empty ? " HAVING COUNT(*) > 0" : "");
    if (!skips_empty && buckets_.has_period() && !input_.source().tables.empty()) {
      std::vector<std::string> columns = values.padded_aggregates();
      columns.emplace_back("n");
      rows = fmt::format(
          "SELECT bucket AS t, {} FROM (SELECT MILLIS_TO_TIMESTAMP(CAST(millis AS BIGINT)) AS bucket "
          "FROM UNNEST(STRING_TO_ARRAY('{}', ',')) AS starts (millis)) LEFT JOIN ({}) ON bucket = t",
          joined(columns), all_buckets(), rows);
    }
    translated_query made{values.outputs(), fmt::format("FROM ({})", rows), time_order(),
                          limit_clause(query_)};
    if (!context_flag("grandTotal"))
      return made;
    made.from = fmt::format("FROM ((SELECT * {}{}{}) UNION ALL {})", made.from, order_clause(made.order),
                            made.limit, groups(values, "CAST(NULL AS TIMESTAMP)"));
    return {made.outputs, made.from, {(made.order.empty() ? "t" : made.order.front()) + " NULLS LAST"}};
  }

  translated_query top_n() {
    const group_values values{query_, {query_.at("dimension")}, input_};
    const sql_term& dimension = values.outputs().front().term;
    translated_query made{values.outputs(), fmt::format("FROM ({})", grouped(values))};
    const json* metric = &query_.at("metric");
    bool is_inverted = false;
    for (; metric->is_object() && metric->at("type") == "inverted"; metric = &metric->at("metric"))
      is_inverted = !is_inverted;
    if (metric->is_text() || metric->at("type") == "numeric") {
      const sql_term& measure = values.output((metric->is_text() ? *metric : metric->at("metric")).text());
      made.order = {measure.text + (is_inverted ? " NULLS LAST" : " DESC"), dimension.text};
    } else {
      const json ordering = metric->at("type") == "dimension"
                                ? json{metric->text_or("ordering", "lexicographic")}
                                : metric->at("type");
      made.order = {sort_key(dimension, &ordering, is_inverted)};
      if (const json* stop = metric->find("previousStop")) {
        const data_type compared = ordering == "numeric" ? type_kind::float64 : type_kind::text;
        const auto key = [&](const sql_term& term) {
          const std::string text = converted(term, compared).text;
          return ordering == "strlen" ? fmt::format("(LENGTH({0}), {0})", text) : text;
        };
        made.from +=
            fmt::format(" WHERE {} {} {}", key(dimension), is_inverted ? "<" : ">", key(literal_term(*stop)));
      }
    }
    const int64_t threshold = query_.integer_or("threshold", 0);
    if (threshold < 1)
      throw query_error{error_category::invalid_input, "A topN needs a [threshold] of at least 1."};
    return best_of_buckets(std::move(made), threshold);
  }

  /// Each of the `subtotals` lists the dimensions that it keeps. `s` is a row's place among them.
  std::string grouped_by_subtotals(const group_values& values, const json::array& subtotals) {
    std::vector<std::string> selects;
    for (const json& subtotal : subtotals) {
      std::vector<named_term> keys = values.keys();
      std::vector<std::string> places{"1"};
      for (named_term& key : keys) {
        const auto is_this = [&](const json& name) { return values.output(name.text()).text == key.name; };
        if (std::ranges::count_if(subtotal.elements(), is_this) == 0)
          key.term.text = "NULL";
        places.push_back(std::to_string(places.size() + 1));
      }
      const std::string columns = aliased(keys) + aliased(values.aggregates());
      input_.count_copy(columns);
      selects.push_back(fmt::format("SELECT {} AS t{}, {} AS s {} GROUP BY {}", bucket(), columns,
                                    selects.size(), input_.clauses(), joined(places)));
    }
    return joined(selects, " UNION ALL ");
  }

  translated_query group_by() {
    const group_values values{query_, elements_of(query_, "dimensions"), input_};
    const json::array& subtotals = elements_of(query_, "subtotalsSpec");
    const json* having = query_.find("having");
    translated_query made{
        values.outputs(),
        fmt::format("FROM ({}) WHERE {}",
                    subtotals.empty() ? grouped(values) : grouped_by_subtotals(values, subtotals),
                    having != nullptr ? values.condition(*having) : "TRUE")};
    const json limits = query_.find("limitSpec") != nullptr ? query_.at("limitSpec") : json::object{};
    for (const json& column : elements_of(limits, "columns")) {
      const json spec = column.is_text() ? json::object{{"dimension", column}} : column;
      const sql_term& term = values.output(spec.at("dimension").text());
      const bool is_dimension = std::ranges::count(values.keys(), term.text, &named_term::name) > 0;
      made.order.push_back(sort_key(term, is_dimension ? spec.find("dimensionOrder") : nullptr,
                                    is_descending(spec, "direction")));
    }
    if (!subtotals.empty())
      made.order.emplace_back("s");
    for (const named_term& key : values.keys())
      made.order.push_back(key.name);
    if (!buckets_.is_all())
      made.order.emplace(context_flag("sortByDimsFirst") ? made.order.end() : made.order.begin(), "t");
    made.limit = limit_clause(limits);
    return made;
  }

  translated_query scan() {
    translated_query made{{}, input_.clauses(), {}, limit_clause(query_)};
    const std::vector<std::string> listed = query_.texts_of("columns");
    for (const std::string& name : listed.empty() ? input_.column_names() : listed)
      made.outputs.push_back({name, input_.read(name, std::nullopt)});
    if (made.outputs.empty())
      throw query_error{error_category::invalid_input, "The scan has no columns."};
    json::array orderings = elements_of(query_, "orderBy");
    if (orderings.empty() && query_.text_or("order", "none") != "none")
      orderings.emplace_back(json::object{{"columnName", time_column}, {"order", query_.at("order")}});
    for (const json& ordering : orderings)
      made.order.push_back(sort_key(input_.read(ordering.at("columnName").text(), std::nullopt), nullptr,
                                    is_descending(ordering, "order")));
    return made;
  }

  translated_query search() {
    json::array dimensions = elements_of(query_, "searchDimensions");
    for (const auto& [name, type] : dimensions.empty() ? input_.source().columns : std::vector<field>{})
      if (type.kind() == type_kind::text)
        dimensions.emplace_back(name);
    std::vector<std::string> selects;
    for (const json& spec : dimensions) {
      const auto [name, term] = translate_dimension(spec, input_.reader());
      selects.push_back(fmt::format("SELECT {} AS t, {} AS d, {} AS v, COUNT(*) AS n {} GROUP BY 1, 3",
                                    bucket(), quoted_text(name), converted(term, type_kind::text).text,
                                    input_.clauses()));
    }
    if (selects.empty())
      throw query_error{error_category::invalid_input, "The data source has no text to search."};
    const sql_term found{"v", type_kind::text};
    const json wanted = query_.find("query") != nullptr ? query_.at("query") : json::object{{"type", "all"}};
    return best_of_buckets(
        {{{"dimension", {"d", type_kind::text}}, {"value", found}, {"count", {"n", type_kind::bigint}}},
         fmt::format("FROM ({}) WHERE {}", joined(selects, " UNION ALL "), passes_search(wanted, found.text)),
         {sort_key(found, query_.find("sort"), false), "d"}},
        query_.integer_or("limit", usual_search_limit));
  }

  translated_query time_boundary() {
    const std::string bound = type_ == "timeBoundary" ? query_.text_or("bound", "") : "maxIngestedEventTime";
    translated_query made;
    if (bound.empty() || bound == "minTime")
      made.outputs.push_back({"minTime", {"first_time", type_kind::timestamp}});
    if (bound.empty() || bound == "maxTime" || type_ != "timeBoundary")
      made.outputs.push_back({bound.empty() ? "maxTime" : bound, {"last_time", type_kind::timestamp}});
    if (made.outputs.empty())
      throw query_error{error_category::invalid_input, "[bound] cannot be [{}].", bound}.hint(
          "Use minTime or maxTime.");
    made.from = fmt::format(
        "FROM (SELECT *, {0} AS t FROM (SELECT MIN({1}) AS first_time, MAX({1}) AS last_time {2})) "
        "WHERE t IS NOT NULL",
        made.outputs.front().term.text, input_.time(), input_.clauses());
    return made;
  }

  const json& query_;
  std::string type_;
  query_input input_;
  granularity buckets_;
};

} // namespace

query_source translate_subquery(const json& query, const planning_environment& environment) {
  return query_translator{query, environment}.nested();
}

std::string translate_query(const json& query, const planning_environment& environment) {
  const bool describes = query.at("queryType") == "segmentMetadata";
  return "SET sqlTimeZone = 'UTC';\n" + (describes ? describe_segments(query, environment)
                                                   : query_translator{query, environment}.outermost());
}

} // namespace volley::native
