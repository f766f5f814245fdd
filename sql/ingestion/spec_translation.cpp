#include "sql/ingestion/ingestion_spec.hpp"

#include "runtime/base/error.hpp"
#include "runtime/time/iso8601.hpp"
#include "runtime/time/period.hpp"
#include "sql/ingestion/native_aggregator.hpp"
#include "sql/ingestion/native_expression.hpp"
#include "sql/ingestion/native_filter.hpp"
#include "sql/ingestion/native_granularity.hpp"
#include "sql/ingestion/spec_input.hpp"
#include "sql/parser/lexer.hpp"
#include "sql/parser/parser.hpp"
#include "sql/parser/quoting.hpp"

#include <algorithm>
#include <set>

namespace volley::native {
namespace {

/// An ISO 8601 period, or `ALL`.
std::string chunk_period_of(const json& spec) {
  const granularity chunks = granularity::of(spec);
  if (chunks.zone != "UTC" || chunks.origin)
    throw query_error{error_category::unsupported, "Granularity {} is not supported.", spec.to_string()}.hint(
        "Give a name such as hour or day, or a period in UTC without an origin.");
  return chunks.period;
}

/// A task replaces whole time chunks, so, as in Druid, it takes all the rows of each that its intervals
/// touch.
std::string widened_to_chunks(const std::string& interval, const granularity& chunks) {
  if (!chunks.has_period())
    return interval_string({});
  const time_buckets buckets{period::of(chunks.period)};
  const time_interval given = parse_interval(interval);
  const time_interval all_time;
  return interval_string({given.start == all_time.start ? given.start : buckets.floor(given.start),
                          given.end == all_time.end ? given.end : buckets.ceil(given.end)});
}

data_type type_of_dimension(const std::string& name) {
  if (name == "json" || name == "auto")
    return name == "json" ? type_kind::json : type_kind::null;
  return parse_native_type(name);
}

class spec_translator {
public:
  spec_translator(const json& task, const planning_environment& environment)
      : schema_{task.at("spec").at("dataSchema")}, io_{task.at("spec").at("ioConfig")},
        tuning_{task.at("spec").at("tuningConfig")}, granularity_{schema_.at("granularitySpec")},
        intervals_{granularity_.texts_of("intervals")}, taken_intervals_{intervals_},
        input_{io_, environment} {}

  translated_spec translate_selection() {
    const std::string query = select_with_settled_types();
    return {.sql = settings() + query, .unsorted_columns = unsorted_columns_};
  }

  translated_spec translate() {
    const granularity chunks = granularity::of(granularity_.at("segmentGranularity"));
    for (std::string& interval : taken_intervals_)
      interval = widened_to_chunks(interval, chunks);
    const std::string query = select_with_settled_types();
    const std::string target = target_clause();
    return {fmt::format("{}{}\n{}\n{}", settings(), target, query, partitioning()), replaces_filled_chunks_,
            unsorted_columns_};
  }

private:
  std::string select_with_settled_types() {
    select();
    input_.settle_types();
    return select();
  }

  /// What a transform sees.
  sql_term read_parsed(const std::string& name, const std::optional<data_type>& wanted) {
    return name == time_column ? converted(parsed_time(), wanted.value_or(type_kind::timestamp))
                               : input_.read(name, wanted);
  }

  /// What filters, dimensions and metrics see.
  sql_term read(const std::string& name, const std::optional<data_type>& wanted) {
    for (const json& transform : schema_.at("transformSpec").at("transforms").elements()) {
      if (transform.at("name").text() != name)
        continue;
      const sql_term made = translate_expression(transform.at("expression").text(),
                                                 std::bind_front(&spec_translator::read_parsed, this));
      return converted(made, wanted.value_or(made.type));
    }
    return read_parsed(name, wanted);
  }

  field_reader reader() { return std::bind_front(&spec_translator::read, this); }

  sql_term parsed_time() {
    const json& spec = schema_.at("timestampSpec");
    const auto [given, time] = spelled_time(spec.at("column").text(), spec.at("format").text());
    const json* const missing = spec.find("missingValue");
    if (missing == nullptr)
      return {time, type_kind::timestamp};
    const std::optional<int64_t> fallback = parse_iso_time(missing->text());
    if (!fallback)
      throw query_error{error_category::invalid_input, "The missingValue [{}] is not an ISO 8601 time.",
                        missing->text()};
    // A time that is there but cannot be read stays a bad row.
    return {
        fmt::format("CASE WHEN {} IS NULL THEN MILLIS_TO_TIMESTAMP({}) ELSE {} END", given, *fallback, time),
        type_kind::timestamp};
  }

  /// The field, and the time that it spells.
  std::pair<std::string, std::string> spelled_time(const std::string& name, const std::string& format) {
    static const std::map<std::string, std::string> scalings{
        {"POSIX", " * 1000"}, {"MILLIS", ""}, {"MICRO", " / 1000"}, {"NANO", " / 1000000"}};
    const std::string kind = in_capitals(format);
    if (const auto scaling = scalings.find(kind); scaling != scalings.end()) {
      const std::string number = input_.read(name, type_kind::bigint).text;
      return {number, fmt::format("MILLIS_TO_TIMESTAMP({}{})", number, scaling->second)};
    }
    if (kind != "AUTO" && kind != "ISO") {
      const std::string text = input_.read(name, type_kind::text).text;
      return {text, fmt::format("TIME_PARSE({}, {})", text, quoted_text(format))};
    }
    // It comes as text if the reader cannot convert it.
    const sql_term time = input_.read(name, type_kind::timestamp);
    return {time.text, time.type == type_kind::timestamp ? time.text : time_from_text(time.text)};
  }

  std::string stored_time(const std::string& time) const {
    return granularity::of(granularity_.at("queryGranularity"))
        .floored(time, intervals_.empty() ? 0 : parse_interval(intervals_.front()).start);
  }

  /// Those listed, then those discovered. `taken` are the names that discovery leaves alone.
  json::array dimensions(std::set<std::string> taken) {
    const json& spec = schema_.at("dimensionsSpec");
    json::array all = spec.at("dimensions").elements();
    const bool finds_types = spec.boolean_or("useSchemaDiscovery", false);
    if (!all.empty() && !finds_types && !spec.boolean_or("includeAllDimensions", false))
      return all;
    taken.insert({time_column, schema_.at("timestampSpec").at("column").text()});
    for (const std::string& name : spec.texts_of("dimensionExclusions"))
      taken.insert(name);
    for (const json& listed : all)
      taken.insert(listed.at("name").text());
    for (const auto& [name, type] : input_.discover())
      if (!taken.contains(name))
        all.emplace_back(json::object{{"type", finds_types || type == type_kind::json ? "auto" : "string"},
                                      {"name", name}});
    return all;
  }

  /// Several values come as an array, so that grouping takes them as a whole.
  sql_term dimension_key(const json& dimension, bool& is_multi_value) {
    const std::string& name = dimension.at("name").text();
    const data_type type = type_of_dimension(dimension.at("type").text());
    sql_term values = read(name, type == type_kind::null ? std::nullopt : std::optional{type});
    is_multi_value = values.type.is_multi_value();
    if (!is_multi_value)
      return values;
    values = converted(values, data_type::list_of(type_kind::text));
    const std::string handling = dimension.text_or("multiValueHandling", "SORTED_ARRAY");
    if (handling == "ARRAY")
      unsorted_columns_.push_back(name);
    else
      values.text =
          fmt::format("{}({})", handling == "SORTED_SET" ? "ARRAY_TO_SET" : "ARRAY_SORT", values.text);
    return values;
  }

  std::string where_clause(const std::string& time) {
    std::vector<std::string> conditions = input_.conditions();
    if (const json* const filter = schema_.at("transformSpec").find("filter"))
      conditions.push_back(translate_filter(*filter, reader()));
    // A row without a time fails the task, unless any number of bad rows may be skipped.
    if (!intervals_.empty())
      conditions.push_back(fmt::format("({} IS NULL OR {})", time, in_intervals(time, taken_intervals_)));
    if (const int64_t allowed = tuning_.integer_or("maxParseExceptions", 0);
        allowed < 0 || allowed >= INT32_MAX)
      conditions.push_back(time + " IS NOT NULL");
    return conditions.empty() ? "" : "\nWHERE " + joined(conditions, " AND ");
  }

  std::string select() {
    const std::string time = read(time_column, type_kind::timestamp).text;
    std::set<std::string> taken;
    const auto read_input = [&](const std::string& name, const std::optional<data_type>& wanted) {
      taken.insert(name);
      return read(name, wanted);
    };
    const aggregated_rows rows{reader(), read_input, reader(), time,
                               io_.at("inputSource").at("type") == "druid"};
    std::vector<std::pair<std::string, aggregator>> metrics;
    for (const json& spec : schema_.at("metricsSpec").elements()) {
      metrics.emplace_back(aggregator_name(spec), translate_aggregator(spec, rows));
      taken.insert(metrics.back().first);
    }
    const bool rolls_up = granularity_.boolean_or("rollup", true);
    const bool groups = rolls_up || std::ranges::any_of(metrics, [](const auto& named) {
                          return named.second.of_one_row.empty();
                        });

    unsorted_columns_.clear();
    std::vector keys{stored_time(time)};
    std::vector outputs{keys.front() + " AS __time"};
    for (const json& dimension : dimensions(std::move(taken))) {
      if (dimension.at("name") == time_column) // Listed only to say where it stands in the order of rows.
        continue;
      bool is_multi_value = false;
      const sql_term key = dimension_key(dimension, is_multi_value);
      keys.push_back(key.text);
      outputs.push_back((is_multi_value ? converted(key, type_kind::text) : key).text + " AS " +
                        quoted_name(dimension.at("name").text()));
    }
    for (const auto& [name, made] : metrics)
      outputs.push_back((groups ? made.aggregate : made.of_one_row) + " AS " + quoted_name(name));

    const std::string where = where_clause(time);
    std::string from = input_.from_clause();
    if (groups && !rolls_up) { // Each row is a group of its own.
      from = fmt::format("(SELECT *, ROW_NUMBER() OVER () AS __row FROM {})", from);
      keys.emplace_back("__row");
    }
    return fmt::format("SELECT {}\nFROM {}{}{}", joined(outputs), from, where,
                       groups ? "\nGROUP BY " + joined(keys) : "");
  }

  std::string settings() const {
    std::string text = fmt::format("SET maxParseExceptions = {};\nSET sqlTimeZone = 'UTC';\n"
                                   "SET finalizeAggregations = FALSE;\n",
                                   tuning_.integer_or("maxParseExceptions", 0));
    const json* const partitions = tuning_.find("partitionsSpec");
    for (const char* const name : {"maxRowsPerSegment", "targetRowsPerSegment"})
      if (partitions != nullptr && partitions->find(name) != nullptr)
        text += fmt::format("SET rowsPerSegment = {};\n", partitions->integer_or(name, 0));
    return text;
  }

  std::string target_clause() {
    const std::string table = quoted_name(schema_.at("dataSource").text());
    const bool appends = io_.boolean_or("appendToExisting", false);
    if (!io_.boolean_or("dropExisting", false)) {
      replaces_filled_chunks_ = !appends;
      return appends ? "INSERT INTO " + table : fmt::format("REPLACE INTO {} OVERWRITE ALL", table);
    }
    if (appends || intervals_.empty())
      throw query_error{error_category::invalid_input,
                        "[dropExisting] needs [intervals], and cannot go with [appendToExisting]."};
    return fmt::format("REPLACE INTO {} OVERWRITE WHERE {}", table, in_intervals(time_column, intervals_));
  }

  std::string partitioning() const {
    std::vector<std::string> keys;
    if (const json* const partitions = tuning_.find("partitionsSpec")) {
      keys = partitions->texts_of("partitionDimensions");
      if (const json* const only = partitions->find("partitionDimension"))
        keys.push_back(only->text());
    }
    std::ranges::transform(keys, keys.begin(), quoted_name);
    return fmt::format("PARTITIONED BY {}{}{}",
                       quoted_text(chunk_period_of(granularity_.at("segmentGranularity"))),
                       keys.empty() ? "" : " CLUSTERED BY ", joined(keys));
  }

  const json& schema_;
  const json& io_;
  const json& tuning_;
  const json& granularity_;
  std::vector<std::string> intervals_;
  std::vector<std::string> taken_intervals_; ///< Rows outside them are dropped.
  spec_input input_;
  bool replaces_filled_chunks_ = false;
  std::vector<std::string> unsorted_columns_;
};

} // namespace

translated_spec translate_spec(const json& task, const planning_environment& environment) {
  return spec_translator{with_defaults(task), environment}.translate();
}

translated_spec translate_selection(const json& task, const planning_environment& environment) {
  return spec_translator{with_defaults(task), environment}.translate_selection();
}

} // namespace volley::native
