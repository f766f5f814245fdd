#pragma once

#include "runtime/columns/value.hpp"

#include <map>
#include <optional>
#include <string>

namespace volley {

/// A query's context as it was given. Booleans are the integers 0 and 1; a server's defaults are text.
using query_context = std::map<std::string, value, std::less<>>;

/// Text as it is, and any other value as it is spelled.
std::string plain_text(const value& given);
/// Reads `true`, `false`, `1` or `0`, as text in any case or as a number.
std::optional<bool> parse_flag(const value& given);

enum class join_algorithm : uint8_t { automatic, broadcast, partitioned_hash, sort_merge };

/// The context keys that Volley acts on, each named in its comment. Other keys are ignored.
struct query_settings {
  std::string sql_query_id;                           ///< `sqlQueryId`
  std::string engine = "native";                      ///< `engine`
  std::string time_zone = "UTC";                      ///< `sqlTimeZone`
  std::optional<int64_t> current_timestamp;           ///< `sqlCurrentTimestamp`
  int64_t timeout_millis = 300'000;                   ///< `timeout`; 0 for none
  int32_t priority = 0;                               ///< `priority`
  std::string lane;                                   ///< `lane`
  std::optional<int64_t> outer_limit;                 ///< `sqlOuterLimit`
  bool stringify_arrays = true;                       ///< `sqlStringifyArrays`
  bool multi_value_unnesting = true;                  ///< `groupByEnableMultiValueUnnesting`
  bool remove_null_bytes = false;                     ///< `removeNullBytes`
  bool approximate_distinct_counts = false;           ///< `useApproximateCountDistinct`
  bool finalize_aggregations = true;                  ///< `finalizeAggregations`
  bool include_realtime = true;                       ///< `includeSegmentSource`
  join_algorithm joins = join_algorithm::automatic;   ///< `sqlJoinAlgorithm`
  uint32_t max_concurrent_stages = 2;                 ///< `maxConcurrentStages`
  std::optional<uint32_t> partitions_per_worker;      ///< `targetPartitionsPerWorker`
  std::optional<uint32_t> max_non_leaf_workers;       ///< `maxNonLeafWorkers`
  int64_t max_parse_exceptions = 0;                   ///< `maxParseExceptions`
  uint64_t rows_per_segment = 3'000'000;              ///< `rowsPerSegment`
  std::optional<uint64_t> rows_per_file;              ///< `rowsPerPage`
  bool escape_formulas = false;                       ///< `escapeFormulas`
  bool fail_on_empty_insert = false;                  ///< `failOnEmptyInsert`
  bool arrays_as_multi_value = false;                 ///< `arrayIngestMode`
  std::vector<std::string> unverified_columns;        ///< `skipTypeVerification`
  uint32_t frame_bytes = uint32_t{1} << 20U;          ///< `frameBytes`
  uint32_t channel_credit_bytes = uint32_t{4} << 20U; ///< `channelCreditBytes`; one frame always passes
  bool always_spill = false;                          ///< `alwaysSpill`
  bool optimize = true;                               ///< `optimize`
  bool uses_result_cache = true;                      ///< `useCache` and `useResultLevelCache`
  bool fills_result_cache = true;                     ///< `populateCache` and `populateResultLevelCache`
  bool full_report = false;                           ///< `fullReport`
  bool explain_analyze = false;                       ///< `explainAnalyze`, which `EXPLAIN ANALYZE` sets
};

/// A value of the wrong kind or out of range is an error that names its key.
query_settings read_settings(const query_context& context);

} // namespace volley
