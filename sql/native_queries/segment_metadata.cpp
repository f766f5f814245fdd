#include "runtime/base/error.hpp"
#include "runtime/results/result_envelope.hpp"
#include "runtime/time/iso8601.hpp"
#include "sql/native_queries/query_input.hpp"
#include "sql/parser/quoting.hpp"

#include <algorithm>
#include <cmath>

namespace volley::native {
namespace {

json describe_column(const table_column& column, bool is_one_segment) {
  const bool is_text = column.type.kind() == type_kind::text;
  const auto extreme = [&](const value& bound) {
    return is_text && bound.is_text() ? json{bound.text()} : json{};
  };
  const json cardinality =
      is_one_segment ? json{column.dictionary_entries} : json{std::llround(column.distinct_values)};
  const std::string signature = native_type_name(column.type);
  const std::string_view complex = "COMPLEX<";
  return json::object{{"typeSignature", signature},
                      {"type", signature.starts_with(complex)
                                   ? signature.substr(complex.size(), signature.size() - complex.size() - 1)
                                   : signature},
                      {"hasMultipleValues", column.type.is_multi_value()},
                      {"hasNulls", column.null_rows > 0},
                      {"size", column.plain_bytes},
                      {"cardinality", is_text ? cardinality : json{}},
                      {"minValue", extreme(column.min)},
                      {"maxValue", extreme(column.max)},
                      {"errorMessage", nullptr}};
}

bool is_included(const json* choice, const std::string& name) {
  if (choice == nullptr || choice->at("type") == "all")
    return true;
  return std::ranges::count(choice->texts_of("columns"), name) > 0;
}

/// Those that touch are joined.
json chunk_intervals(const std::vector<table_segment>& segments) {
  std::vector<time_interval> chunks;
  for (const table_segment& segment : segments)
    chunks.push_back(segment.summary->interval);
  std::ranges::sort(chunks, {}, &time_interval::start);
  json intervals = json::array{};
  for (auto chunk = chunks.begin(); chunk != chunks.end();) {
    time_interval run = *chunk;
    for (; chunk != chunks.end() && chunk->start <= run.end; ++chunk)
      run.end = std::max(run.end, chunk->end);
    intervals.push_back(interval_string(run));
  }
  return intervals;
}

json analysis_of(const std::vector<table_segment>& segments, const json& query) {
  const table whole = describe_table("", segments);
  json columns = json::object{};
  for (const table_column& column : whole.columns)
    if (is_included(query.find("toInclude"), column.name))
      columns.set(column.name, describe_column(column, segments.size() == 1));
  uint64_t bytes = 0;
  for (const table_segment& segment : segments)
    bytes += segment.summary->file_bytes;
  return json::object{{"id", segments.size() == 1 ? segments.front().summary->file : "merged"},
                      {"intervals", chunk_intervals(segments)},
                      {"columns", columns},
                      {"size", bytes},
                      {"numRows", whole.rows},
                      {"aggregators", nullptr},
                      {"timestampSpec", nullptr},
                      {"queryGranularity", nullptr},
                      {"rollup", nullptr}};
}

} // namespace

std::string describe_segments(const json& query, const planning_environment& environment) {
  const query_input input{query, environment};
  if (input.source().tables.empty())
    throw query_error{error_category::invalid_input, "Only tables have segments."};
  std::vector<table_segment> segments;
  for (const auto& source_table : input.source().tables)
    std::ranges::copy_if(
        source_table->segments, std::back_inserter(segments), [&](const table_segment& segment) {
          return std::ranges::any_of(input.intervals(),
                                     std::bind_front(&time_interval::overlaps, segment.summary->interval));
        });
  json analyses = json::array{};
  if (!query.boolean_or("merge", false))
    std::ranges::for_each(segments,
                          [&](const table_segment& one) { analyses.push_back(analysis_of({one}, query)); });
  else if (!segments.empty())
    analyses.push_back(analysis_of(segments, query));
  return fmt::format("SELECT PARSE_JSON({})", quoted_text(analyses.to_string()));
}

} // namespace volley::native
