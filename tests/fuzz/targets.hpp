#pragma once

#include <string>
#include <string_view>
#include <vector>

/// What the fuzzer feeds. A target may refuse its input with a `query_error`, other than a failed assertion.
/// Anything else that it throws is a finding.
namespace volley::fuzzing {

using seed_list = std::vector<std::string>;

struct target {
  std::string_view name;
  void (*consume)(std::string_view input);
  seed_list (*seeds)(); ///< Sound inputs to start from.
};

/// SQL, Drill's logical plans, native queries and ingestion specs.
std::vector<target> statement_targets();
/// CSV, JSON and Parquet.
std::vector<target> file_targets();
/// Frames and segments.
std::vector<target> message_targets();

/// The content of each file under `tests/sql` whose name ends so.
seed_list test_files_ending(std::string_view suffix);

} // namespace volley::fuzzing
