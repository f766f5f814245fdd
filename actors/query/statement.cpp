#include "actors/query/statement.hpp"

#include "actors/system_tables.hpp"
#include "runtime/catalog/lookups.hpp"
#include "runtime/columns/serialization.hpp"
#include "runtime/formats/input_description.hpp"
#include "runtime/formats/sample_check.hpp"
#include "runtime/results/result_frames.hpp"
#include "runtime/text/secrets.hpp"
#include "sql/ingestion/ingestion_spec.hpp"
#include "sql/parser/quoting.hpp"

#include <algorithm>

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

/// Reads the columns that the plan takes from sampled files, since its rows could not be taken back.
bool samples_hold(const query_plan& plan) {
  bool has_sample = false;
  for (const auto stage : plan.root().getStages()) {
    if (!scans_sample(stage))
      continue;
    const auto scan = stage.getSource().getExternal();
    if (!sample_holds({scan.getInputSource(), scan.getInputFormat()}, read_all(scan.getColumns())))
      return false;
    has_sample = true;
  }
  return has_sample;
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

sql_request request_for(const merge_order& merge) {
  const std::string& period = merge.choice.chunk_period;
  return {.text =
              fmt::format("INSERT INTO {0} SELECT * FROM {0} PARTITIONED BY {1}", quoted_name(merge.table),
                          period.empty() ? "ALL" : fmt::format("TIME_FLOOR(__time, '{}')", period)),
          // One partition keeps up with one stream, and leaves the other threads to it and to queries.
          .context = {{"timeout", int64_t{0}},
                      {"targetPartitionsPerWorker", int64_t{1}},
                      {native::keeps_value_order_key, int64_t{1}}}};
}

table describe_some(const std::string& name, const segment_records& segments, bool with_realtime) {
  std::vector<table_segment> parts;
  for (const segment_record& segment : segments)
    if (with_realtime || !segment.is_realtime)
      parts.push_back(segment.part);
  return describe_table(name, std::move(parts));
}

/// It keeps the columns that only realtime rows have, so that the same queries are valid either way.
table without_realtime(const table& whole, const segment_records& segments) {
  table published = describe_some(whole.name, segments, false);
  std::vector<table_column> columns;
  for (const table_column& wanted : whole.columns) {
    const table_column* const found = published.find_column(wanted.name);
    columns.push_back(
        found != nullptr
            ? *found
            : table_column{.name = wanted.name, .type = wanted.type, .null_rows = published.rows});
  }
  published.columns = std::move(columns);
  return published;
}

} // namespace

/// The tables as one statement sees them. One that names no table never touches the catalog.
class statement::table_view final : public catalog_snapshot {
public:
  explicit table_view(catalog& tables) : tables_{tables} {}
  table_view(catalog& tables, const merge_order& merge)
      : tables_{tables}, taken_{merge.snapshot},
        narrowed_{{merge.table,
                   std::make_shared<const table>(describe_some(merge.table, merge.choice.inputs, true))}} {}

  std::shared_ptr<const table> find_table(std::string_view name) const override {
    auto& seen = narrowed_.try_emplace(std::string{name}).first->second;
    if (!seen)
      seen = snapshot().find_table(name);
    return seen;
  }

  std::vector<std::string> table_names() const override { return snapshot().table_names(); }

  /// Leaves the realtime rows out of the tables found so far. False if there were none.
  bool drop_realtime_rows() {
    bool has_changed = false;
    for (auto& [name, seen] : narrowed_) {
      const auto segments = snapshot().segments_of(name);
      if (std::ranges::none_of(*segments, &segment_record::is_realtime))
        continue;
      seen = std::make_shared<const table>(without_realtime(*seen, *segments));
      has_changed = true;
    }
    return has_changed;
  }

  const versioned_snapshot& snapshot() const {
    if (!taken_)
      taken_ = tables_.snapshot();
    return *taken_;
  }

private:
  catalog& tables_;
  mutable std::shared_ptr<const versioned_snapshot> taken_;
  mutable std::map<std::string, std::shared_ptr<const table>> narrowed_;
};

statement::statement(sql_request request, statements allowed, requester asker,
                     statement_surroundings surroundings)
    : request_{std::move(request)}, allowed_{allowed}, asker_{std::move(asker)}, surroundings_{surroundings},
      names_timeout_{request_.context.contains("timeout")},
      view_{std::make_shared<table_view>(surroundings.tables)} {
  const query_context& defaults = surroundings.options.dart.default_context;
  request_.context.insert(defaults.begin(), defaults.end());
}

statement::statement(merge_order merge, statement_surroundings surroundings)
    : request_{request_for(merge)}, allowed_{statements::all}, surroundings_{surroundings},
      merge_{std::make_shared<const merge_order>(std::move(merge))},
      view_{std::make_shared<table_view>(surroundings.tables, *merge_)} {}

statement::statement(own_query wanted, statement_surroundings surroundings)
    : request_{std::move(wanted.request)}, allowed_{statements::queries}, surroundings_{surroundings},
      label_{std::move(wanted.label)}, view_{std::make_shared<table_view>(surroundings.tables)} {}

bool statement::compile_without_waiting(uint64_t worker_memory_bytes) {
  if (surroundings_.tables.is_remote())
    return false;
  try {
    // With no files to read and no rows in `sys`, a statement that needs either fails at once.
    compiled_ = compile_in({.catalog = view_.get(),
                            .memory_bytes = worker_memory_bytes,
                            .segment_folder = unique_id_ + "/0",
                            .system_tables = surroundings_.system_tables_without_rows});
  } catch (const query_error&) {
    return false;
  }
  accept();
  return true;
}

compiled_query statement::compile_in(planning_environment environment) const {
  catalog& tables = surroundings_.tables;
  environment.find_lookup = [&](const std::string& name) { return find_lookup_entries(tables, name); };
  environment.lookup_names = [&] { return lookup_names(tables); };
  compiled_query compiled = compile_sql(request_, environment);
  // The statement itself may have set this, so it is not known any earlier.
  if (!compiled.settings.include_realtime && view_->drop_realtime_rows())
    return compile_sql(request_, environment);
  return compiled;
}

void statement::compile(uint64_t worker_memory_bytes, uint32_t attempt) {
  const std::vector<system_table> system_tables = as_seen_by(asker_, surroundings_.system_tables);
  planning_environment environment{.catalog = view_.get(),
                                   .files = surroundings_.options.files,
                                   .memory_bytes = worker_memory_bytes,
                                   .segment_folder = fmt::format("{}/{}", unique_id_, attempt),
                                   .system_tables = system_tables};
  rests_on_samples_ = false;
  environment.files.took_sample = may_sample_ ? &rests_on_samples_ : nullptr;
  try {
    compiled_ = compile_in(environment);
    may_sample_ = !rests_on_samples_ || (!is_task() && verifies_samples_first(compiled_.stages)) ||
                  samples_hold(compiled_.stages);
  } catch (const query_error&) {
    if (!rests_on_samples_)
      throw;
    distrust_samples(); // A later row may hold the column or the type that the query needs.
  }
  if (rests_on_samples_ && !may_sample_)
    return compile(worker_memory_bytes, attempt);
  accept();
}

bool statement::stays_on_this_node() const {
  const std::string uploads = surroundings_.tables.folder().uploads() + "/";
  bool reads_data = false;
  for (const auto stage : compiled_.stages.root().getStages()) {
    const auto source = stage.getSource();
    reads_data |= source.isTable() || source.isExternal();
    if (source.isExternal() && surroundings_.options.cluster.is_member())
      for (const input_file& listed :
           listed_source::parse(view_of(source.getExternal().getInputSource())).files)
        if (listed.path.starts_with(uploads))
          return true;
  }
  return !reads_data || !label_.empty();
}

std::string statement::shown_text() const {
  return label_.empty() ? without_secrets(request_.text) : label_;
}

std::string statement::query_id() const {
  if (const auto chosen = request_.context.find("taskId");
      chosen != request_.context.end() && request_.result_format == frames_format)
    return chosen->second.text();
  if (!is_task())
    return unique_id_;
  return (merge_ ? "merge-" : "query-") + unique_id_;
}

task_claim statement::claim() const {
  task_claim held{.folder = unique_id_, .kind = merge_ ? task_kind::merge : task_kind::ingestion};
  if (compiled_.target->replaced)
    held.replaced_version = view_->snapshot().version();
  return held;
}

publication statement::publication_of(std::vector<segment_summary> written) const {
  publication change{.task_id = query_id(),
                     .table = compiled_.target->table,
                     .folder = unique_id_,
                     .snapshot_version = view_->snapshot().version(),
                     .segments = std::move(written),
                     .replaced = compiled_.target->replaced,
                     .fail_if_empty = compiled_.settings.fail_on_empty_insert};
  if (!merge_)
    return change;
  change.merged = merge_->choice.inputs;
  change.is_realtime = merge_->choice.is_realtime;
  if (merge_->choice.chunk_period.empty())
    for (segment_summary& segment : change.segments)
      segment.interval = merge_->choice.chunk;
  return change;
}

slot_ticket statement::ticket() const {
  const query_settings& settings = compiled_.settings;
  slot_ticket ticket{.is_ingestion = is_task(), .priority = settings.priority, .lane = settings.lane};
  ticket.is_merge = merge_ != nullptr;
  ticket.is_own_query = !label_.empty();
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
      is_task() && !names_timeout_ &&
      millis == read_settings(surroundings_.options.dart.default_context).timeout_millis;
  if (millis <= 0 || millis > ten_years_millis || is_inherited)
    return std::nullopt;
  return std::chrono::milliseconds{millis};
}

void statement::accept() const {
  if (is_task() && compiled_.settings.explain_analyze)
    throw query_error{error_category::invalid_input,
                      "EXPLAIN ANALYZE takes only statements that change no table."}
        .hint("Analyze its SELECT, or run it and read the task's report.");
  if (is_task())
    view_->snapshot();
  if (is_task() && allowed_ == statements::queries)
    throw query_error{error_category::invalid_input, "This call takes only statements that change no table."}
        .hint("Post INSERT, REPLACE and DROP TABLE to /druid/v2/sql/task.");
  if (!surroundings_.options.dart.enabled && compiled_.settings.engine == "msq-dart")
    throw query_error{error_category::invalid_input, "Unsupported engine[msq-dart]."}.hint(
        "The server's druid.msq.dart.enabled is false.");
}

} // namespace volley
