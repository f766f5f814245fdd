#include "actors/protocol/conversions.hpp"

#include "runtime/columns/serialization.hpp"

namespace volley {
namespace {

std::string copy_of(capnp::Text::Reader text) {
  return std::string{view_of(text)};
}

std::optional<int64_t> time_if_set(int64_t time) {
  return time == 0 ? std::nullopt : std::optional{time};
}

void write_stage(const stage_report& report, schema::StageReport::Builder output) {
  output.setDescription(as_text(report.description));
  write_all(report.inputs, output.initInputs(report.inputs.size()));
  output.setPhase(static_cast<uint8_t>(report.phase));
  output.setWorkers(report.workers);
  output.setPartitions(report.partitions);
  output.setStartTime(report.start_time.value_or(0));
  output.setEndTime(report.end_time.value_or(0));
  write_all(report.actors, output.initActors(report.actors.size()));
}

stage_report read_stage(schema::StageReport::Reader input) {
  stage_report report{.description = copy_of(input.getDescription()),
                      .inputs = read_all(input.getInputs()),
                      .phase = static_cast<stage_phase>(input.getPhase()),
                      .workers = input.getWorkers(),
                      .partitions = input.getPartitions(),
                      .start_time = time_if_set(input.getStartTime()),
                      .end_time = time_if_set(input.getEndTime())};
  std::vector<partition_report> actors;
  for (const auto actor : input.getActors())
    actors.push_back(read(actor));
  report.set_actors(std::move(actors));
  return report;
}

} // namespace

void write(const query_error& error, schema::Error::Builder output) {
  output.setCategory(static_cast<uint8_t>(error.category()));
  output.setMessage(as_text(error.message()));
  output.setHint(as_text(error.hint_text()));
  output.setFault(as_text(error.fault_name()));
  const source_span span = error.span().value_or(source_span{});
  output.setLine(span.line);
  output.setColumn(span.column);
  output.setEndLine(span.end_line);
  output.setEndColumn(span.end_column);
}

query_error read(schema::Error::Reader input) {
  query_error error{static_cast<error_category>(input.getCategory()), "{}", view_of(input.getMessage())};
  error.hint("{}", view_of(input.getHint())).fault(copy_of(input.getFault()));
  if (input.getLine() != 0)
    error.at({input.getLine(), input.getColumn(), input.getEndLine(), input.getEndColumn()});
  return error;
}

void write(const partition_report& report, schema::PartitionReport::Builder output) {
  output.setWorker(as_text(report.worker));
  output.setActivity(static_cast<uint8_t>(report.activity));
  output.setRowsRead(report.rows_read);
  output.setRowsWritten(report.rows_written);
  output.setBytesWritten(report.bytes_written);
  output.setBytesSpilled(report.bytes_spilled);
  output.setBytesSentAway(report.bytes_sent_away);
  output.setUnacknowledgedBytes(report.unacknowledged_bytes);
  output.setPeakUnacknowledgedBytes(report.peak_unacknowledged_bytes);
  output.setHeldBytes(report.held_bytes);
  output.setMailboxDepth(report.mailbox_depth);
}

partition_report read(schema::PartitionReport::Reader input) {
  return {.worker = copy_of(input.getWorker()),
          .activity = static_cast<partition_activity>(input.getActivity()),
          .rows_read = input.getRowsRead(),
          .rows_written = input.getRowsWritten(),
          .bytes_written = input.getBytesWritten(),
          .bytes_spilled = input.getBytesSpilled(),
          .bytes_sent_away = input.getBytesSentAway(),
          .unacknowledged_bytes = input.getUnacknowledgedBytes(),
          .peak_unacknowledged_bytes = input.getPeakUnacknowledgedBytes(),
          .held_bytes = input.getHeldBytes(),
          .mailbox_depth = input.getMailboxDepth()};
}

void write(const query_report& report, schema::QueryReport::Builder output) {
  output.setQueryId(as_text(report.query_id));
  output.setSqlQueryId(as_text(report.sql_query_id));
  output.setEngine(as_text(report.engine));
  output.setSql(as_text(report.sql));
  output.setUser(as_text(report.user));
  output.setBroker(as_text(report.broker));
  output.setLane(as_text(report.lane));
  output.setPriority(report.priority);
  output.setIsTask(report.is_task);
  output.setIsCached(report.is_cached);
  output.setState(static_cast<uint8_t>(report.state));
  output.setStartTime(report.start_time);
  output.setEndTime(report.end_time.value_or(0));
  output.setSourceRows(report.source_rows);
  output.setResultRows(report.result_rows);
  output.setPeakConcurrentStages(report.peak_concurrent_stages);
  output.setSlotsGivenUp(report.slots_given_up);
  output.setRetries(report.retries);
  auto stages = output.initStages(report.stages.size());
  for (unsigned number = 0; number < stages.size(); ++number)
    write_stage(report.stages[number], stages[number]);
  if (report.error)
    write(*report.error, output.initError());
}

query_report read(schema::QueryReport::Reader input) {
  query_report report{.query_id = copy_of(input.getQueryId()),
                      .sql_query_id = copy_of(input.getSqlQueryId()),
                      .engine = copy_of(input.getEngine()),
                      .sql = copy_of(input.getSql()),
                      .user = copy_of(input.getUser()),
                      .broker = copy_of(input.getBroker()),
                      .lane = copy_of(input.getLane()),
                      .priority = input.getPriority(),
                      .is_task = input.getIsTask(),
                      .is_cached = input.getIsCached(),
                      .state = static_cast<query_state>(input.getState()),
                      .start_time = input.getStartTime(),
                      .end_time = time_if_set(input.getEndTime()),
                      .source_rows = input.getSourceRows(),
                      .result_rows = input.getResultRows(),
                      .peak_concurrent_stages = input.getPeakConcurrentStages(),
                      .slots_given_up = input.getSlotsGivenUp(),
                      .retries = input.getRetries()};
  for (const auto stage : input.getStages())
    report.stages.push_back(read_stage(stage));
  if (input.hasError())
    report.error = read(input.getError());
  return report;
}

void write(const node_report& report, schema::NodeReport::Builder output) {
  output.setName(as_text(report.name));
  output.setRole(static_cast<uint8_t>(report.role));
  output.setState(static_cast<uint8_t>(report.state));
  output.setHttpPort(report.http_port);
  output.setStartTime(report.start_time);
  output.setThreads(report.threads);
  output.setMemoryLimitBytes(report.memory_limit_bytes);
  output.setMemoryUsedBytes(report.memory_used_bytes);
  output.setSpillUsedBytes(report.spill_used_bytes);
  output.setResultCacheBytes(report.result_cache_bytes);
  output.setResultCacheHits(report.result_cache_hits);
  output.setSlots(report.slots);
  output.setRunningQueries(report.running_queries);
  output.setWaitingQueries(report.waiting_queries);
  output.setActors(report.actors);
}

node_report read(schema::NodeReport::Reader input) {
  return {.name = copy_of(input.getName()),
          .role = static_cast<node_role>(input.getRole()),
          .state = static_cast<node_state>(input.getState()),
          .http_port = input.getHttpPort(),
          .start_time = input.getStartTime(),
          .threads = input.getThreads(),
          .memory_limit_bytes = input.getMemoryLimitBytes(),
          .memory_used_bytes = input.getMemoryUsedBytes(),
          .spill_used_bytes = input.getSpillUsedBytes(),
          .result_cache_bytes = input.getResultCacheBytes(),
          .result_cache_hits = input.getResultCacheHits(),
          .slots = input.getSlots(),
          .running_queries = input.getRunningQueries(),
          .waiting_queries = input.getWaitingQueries(),
          .actors = input.getActors()};
}

control<schema::Failure> make_failure(uint64_t query, std::optional<uint32_t> stage,
                                      const query_error& error) {
  draft<schema::Failure> failure;
  failure->setQuery(query);
  if (stage)
    failure->setStage(static_cast<int32_t>(*stage));
  write(error, failure->initError());
  return failure.seal();
}

control<schema::Credit> make_credit(uint32_t edge, uint32_t receiver, uint64_t bytes, bool closed) {
  draft<schema::Credit> credit;
  credit->setEdge(edge);
  credit->setReceiver(receiver);
  credit->setBytes(bytes);
  credit->setClosed(closed);
  return credit.seal();
}

} // namespace volley
