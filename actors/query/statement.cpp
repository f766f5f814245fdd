#include "actors/query/statement.hpp"

#include "runtime/catalog/catalog.hpp"

namespace volley {
namespace {

/// A query that handles this many rows takes about a second or more.
constexpr double least_rows_of_long_query = 100e6;

double rows_to_handle(const query_plan& plan) {
  double rows = 0;
  for (const auto stage : plan.root().getStages())
    rows += stage.getEstimatedRows();
  return rows;
}

bool scans_sample(schema::Stage::Reader stage) {
  return stage.getSource().isExternal() &&
         is_sampled(stage.getSource().getExternal().getInputFormat().cStr());
}

/// Whether sampled files are scanned, and all to their end before the first row of the result exists.
bool verifies_samples_first(const query_plan& plan) {
  for (std::vector streaming{plan.stage_count() - 1}; !streaming.empty();) {
    const uint32_t stage = streaming.front();
    if (streaming.size() > 1 || scans_sample(plan.stage(stage)))
      return false;
    streaming.clear();
    for (const stage_input& input : plan.inputs_of(stage))
      if (input.mode == input_mode::streamed)
        streaming.push_back(input.stage);
  }
  for (const auto stage : plan.root().getStages())
    if (scans_sample(stage))
      return true;
  return false;
}

} // namespace

/// A statement that names no table never touches the catalog.
class statement::lazy_snapshot final : public catalog_snapshot {
public:
  explicit lazy_snapshot(catalog& tables) : tables_{tables} {}

  std::shared_ptr<const table> find_table(std::string_view name) const override {
    return get().find_table(name);
  }
  std::vector<std::string> table_names() const override { return get().table_names(); }

  const versioned_snapshot& get() const {
    if (!taken_)
      taken_ = tables_.snapshot();
    return *taken_;
  }

private:
  catalog& tables_;
  mutable std::shared_ptr<const versioned_snapshot> taken_;
};

statement::statement(sql_request request, statements allowed, const engine_options& options, catalog& tables)
    : request_{std::move(request)}, allowed_{allowed}, options_{options}, unique_id_{make_unique_id()},
      names_timeout_{request_.context.contains("timeout")},
      snapshot_{std::make_shared<lazy_snapshot>(tables)} {
  request_.context.insert(options.dart.default_context.begin(), options.dart.default_context.end());
}

void statement::compile(uint64_t worker_memory_bytes, uint32_t attempt) {
  planning_environment environment{.catalog = snapshot_.get(),
                                   .files = options_.files,
                                   .memory_bytes = worker_memory_bytes,
                                   .segment_folder = fmt::format("{}/{}", segment_folder(), attempt)};
  rests_on_samples_ = false;
  environment.files.took_sample = may_sample_ ? &rests_on_samples_ : nullptr;
  try {
    compiled_ = compile_sql(request_, environment);
    may_sample_ = !rests_on_samples_ || (!is_task() && verifies_samples_first(compiled_.stages));
  } catch (const query_error&) {
    if (!rests_on_samples_)
      throw;
    distrust_samples(); // A later row may hold the column or the type that the query needs.
  }
  if (rests_on_samples_ && !may_sample_)
    return compile(worker_memory_bytes, attempt);
  check_allowed();
  if (is_task())
    snapshot_->get();
}

bool statement::reads_data() const {
  for (const auto stage : compiled_.stages.root().getStages())
    if (stage.getSource().isTable() || stage.getSource().isExternal())
      return true;
  return false;
}

int64_t statement::snapshot_version() const {
  return snapshot_->get().version();
}

slot_ticket statement::ticket() const {
  const query_settings& settings = compiled_.settings;
  slot_ticket ticket{.is_ingestion = is_task(), .priority = settings.priority, .lane = settings.lane};
  if (!ticket.lane.empty() || is_task())
    return ticket;
  if (ticket.priority < 0)
    ticket.lane = "low";
  else if (rows_to_handle(compiled_.stages) >= least_rows_of_long_query)
    ticket.lane = "long";
  return ticket;
}

std::optional<std::chrono::milliseconds> statement::timeout() const {
  constexpr int64_t ten_years_millis = int64_t{3650} * 86'400'000; // Far more would overflow the clock.
  const int64_t millis = compiled_.settings.timeout_millis;
  const bool is_inherited =
      is_task() && !names_timeout_ && millis == read_settings(options_.dart.default_context).timeout_millis;
  if (millis <= 0 || millis > ten_years_millis || is_inherited)
    return std::nullopt;
  return std::chrono::milliseconds{millis};
}

void statement::check_allowed() const {
  if (is_task() && allowed_ == statements::queries)
    throw query_error{error_category::invalid_input, "This call takes only statements that change no table."}
        .hint("Post INSERT, REPLACE and DROP TABLE to /druid/v2/sql/task.");
  if (!is_task() && allowed_ == statements::ingestions)
    throw query_error{error_category::invalid_input, "This call takes only INSERT, REPLACE and DROP TABLE."}
        .hint("Post queries to /druid/v2/sql.");
  if (!options_.dart.enabled && compiled_.settings.engine == "msq-dart")
    throw query_error{error_category::invalid_input, "Unsupported engine[msq-dart]."}.hint(
        "The server's druid.msq.dart.enabled is false.");
}

} // namespace volley
