#include "sql/query_settings.hpp"

#include "runtime/base/error.hpp"
#include "runtime/text/ascii.hpp"
#include "runtime/text/numbers.hpp"
#include "runtime/time/iso8601.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace volley {
namespace {

constexpr int64_t no_limit = std::numeric_limits<int64_t>::max();
constexpr int64_t most_parallel = 4096;
constexpr int64_t most_frame_bytes = int64_t{1} << 28;
constexpr int64_t most_credit_bytes = int64_t{1} << 30;
constexpr int64_t most_segment_rows = int64_t{1} << 30;
/// About a century, which any clock can add to the present.
constexpr int64_t longest_timeout_millis = int64_t{3'000'000'000'000};

/// Each `read_` function leaves its setting alone if the key is missing or NULL. As in Druid, text passes for
/// the number or the boolean that it spells.
class context_reader {
public:
  explicit context_reader(const query_context& context) : context_{context} {}

  void read_text(std::string_view key, std::string& setting) {
    if (find(key))
      setting = text();
  }

  template <class Setting>
  void read_integer(std::string_view key, Setting& setting, int64_t least, int64_t most = no_limit) {
    if (find(key))
      setting = integer(least, most);
  }

  void read_boolean(std::string_view key, bool& setting) {
    if (!find(key))
      return;
    const std::optional<bool> flag = parse_flag(*given_);
    if (!flag)
      refuse("true or false");
    setting = *flag;
  }

  template <class Setting>
  void read_choice(std::string_view key, Setting& setting,
                   std::initializer_list<std::pair<std::string_view, Setting>> choices) {
    if (!find(key))
      return;
    std::string names;
    for (const auto& [name, choice] : choices) {
      if (in_capitals(name) == in_capitals(text())) {
        setting = choice;
        return;
      }
      names += fmt::format("{}[{}]", names.empty() ? "" : ", ", name);
    }
    refuse("one of " + names);
  }

  void read_zone(std::string_view key, std::string& setting) {
    read_text(key, setting);
    if (given_ != nullptr && !time_zone::find(setting))
      refuse("a time zone, such as America/Los_Angeles or -08:00");
  }

  void read_time(std::string_view key, std::optional<int64_t>& setting) {
    if (!find(key))
      return;
    setting = given_->is_integer() ? given_->integer() : parse_iso_time(text());
    if (!setting)
      refuse("an ISO 8601 time, such as 2000-01-02T03:04:05Z");
  }

  /// An array, or names separated by commas.
  void read_names(std::string_view key, std::vector<std::string>& setting) {
    if (!find(key))
      return;
    if (given_->is_list()) {
      for (const value& name : given_->elements())
        setting.push_back(plain_text(name));
      return;
    }
    const std::string names = text();
    constexpr const char* punctuation = "[]\", ";
    for (size_t start = names.find_first_not_of(punctuation); start != std::string::npos;) {
      const size_t end = names.find_first_of("]\",", start);
      setting.push_back(names.substr(start, end - start));
      start = names.find_first_not_of(punctuation, end);
    }
  }

private:
  bool find(std::string_view key) {
    const auto found = context_.find(key);
    key_ = key;
    given_ = found == context_.end() || found->second.is_null() ? nullptr : &found->second;
    return given_ != nullptr;
  }

  std::string text() const { return plain_text(*given_); }

  int64_t integer(int64_t least, int64_t most) const {
    const bool is_whole_real = given_->is_real() && given_->real() == std::trunc(given_->real());
    const std::optional<int64_t> number =
        parse_integer(is_whole_real ? fmt::format("{:.0f}", given_->real()) : text());
    if (!number || *number < least || *number > most)
      refuse(most == no_limit ? fmt::format("a whole number of at least {}", least)
                              : fmt::format("a whole number from {} to {}", least, most));
    return *number;
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    throw query_error{error_category::invalid_input, "Context parameter [{}] cannot be [{}].", key_, text()}
        .hint("It takes {}.", expected);
  }

  const query_context& context_;
  std::string_view key_;
  const value* given_ = nullptr;
};

void read_language_settings(context_reader& reader, query_settings& settings) {
  reader.read_zone("sqlTimeZone", settings.time_zone);
  reader.read_time("sqlCurrentTimestamp", settings.current_timestamp);
  reader.read_integer("sqlOuterLimit", settings.outer_limit, 0);
  reader.read_boolean("sqlStringifyArrays", settings.stringify_arrays);
  reader.read_boolean("groupByEnableMultiValueUnnesting", settings.multi_value_unnesting);
  reader.read_boolean("useApproximateCountDistinct", settings.approximate_distinct_counts);
  reader.read_boolean("finalizeAggregations", settings.finalize_aggregations);
  reader.read_boolean("removeNullBytes", settings.remove_null_bytes);
  reader.read_choice("includeSegmentSource", settings.include_realtime,
                     {{"REALTIME", true}, {"NONE", false}});
}

void read_ingestion_settings(context_reader& reader, query_settings& settings) {
  reader.read_integer("maxParseExceptions", settings.max_parse_exceptions, -1);
  reader.read_integer("rowsPerSegment", settings.rows_per_segment, 1, most_segment_rows);
  reader.read_integer("rowsPerPage", settings.rows_per_file, 1);
  reader.read_boolean("escapeFormulas", settings.escape_formulas);
  reader.read_boolean("failOnEmptyInsert", settings.fail_on_empty_insert);
  reader.read_choice("arrayIngestMode", settings.arrays_as_multi_value, {{"array", false}, {"mvd", true}});
  reader.read_names("skipTypeVerification", settings.unverified_columns);
}

void read_execution_settings(context_reader& reader, query_settings& settings) {
  reader.read_text("sqlQueryId", settings.sql_query_id);
  reader.read_text("engine", settings.engine);
  if (settings.engine != "native" && settings.engine != "msq-dart")
    throw query_error{error_category::invalid_input, "Unsupported engine[{}].", settings.engine}.hint(
        "Context parameter [engine] takes [native] or [msq-dart].");
  reader.read_integer("timeout", settings.timeout_millis, 0);
  settings.timeout_millis = std::min(settings.timeout_millis, longest_timeout_millis);
  reader.read_integer("priority", settings.priority, std::numeric_limits<int32_t>::min(),
                      std::numeric_limits<int32_t>::max());
  reader.read_text("lane", settings.lane);
  reader.read_choice("sqlJoinAlgorithm", settings.joins,
                     {{"auto", join_algorithm::automatic},
                      {"broadcast", join_algorithm::broadcast},
                      {"partitionedHash", join_algorithm::partitioned_hash},
                      {"sortMerge", join_algorithm::sort_merge}});
  reader.read_integer("maxConcurrentStages", settings.max_concurrent_stages, 1, most_parallel);
  reader.read_integer("targetPartitionsPerWorker", settings.partitions_per_worker, 1, most_parallel);
  reader.read_integer("maxNonLeafWorkers", settings.max_non_leaf_workers, 1, most_parallel);
  reader.read_integer("frameBytes", settings.frame_bytes, 1, most_frame_bytes);
  reader.read_integer("channelCreditBytes", settings.channel_credit_bytes, 1, most_credit_bytes);
  reader.read_boolean("alwaysSpill", settings.always_spill);
  reader.read_boolean("optimize", settings.optimize);
  reader.read_boolean("fullReport", settings.full_report);
  reader.read_boolean("explainAnalyze", settings.explain_analyze);
}

/// Druid has a cache for segments and one for results, with keys for each. Either turns our one cache off.
void read_cache_settings(context_reader& reader, query_settings& settings) {
  const auto allows = [&](std::string_view of_segments, std::string_view of_results) {
    std::pair allowed{true, true};
    reader.read_boolean(of_segments, allowed.first);
    reader.read_boolean(of_results, allowed.second);
    return allowed.first && allowed.second;
  };
  settings.uses_result_cache = allows("useCache", "useResultLevelCache");
  settings.fills_result_cache = allows("populateCache", "populateResultLevelCache");
}

} // namespace

std::string plain_text(const value& given) {
  return given.is_text() ? given.text() : given.to_string();
}

std::optional<bool> parse_flag(const value& given) {
  const std::string word = in_capitals(plain_text(given));
  if (word != "TRUE" && word != "FALSE" && word != "1" && word != "0")
    return std::nullopt;
  return word == "TRUE" || word == "1";
}

query_settings read_settings(const query_context& context) {
  context_reader reader{context};
  query_settings settings;
  read_language_settings(reader, settings);
  read_ingestion_settings(reader, settings);
  read_execution_settings(reader, settings);
  read_cache_settings(reader, settings);
  return settings;
}

} // namespace volley
