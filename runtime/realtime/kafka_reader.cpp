#include "runtime/realtime/kafka_reader.hpp"

#include "runtime/realtime/kafka_consumer.hpp"

namespace volley {
namespace {

using namespace std::chrono_literals;
using steady_clock = std::chrono::steady_clock;

constexpr auto commit_interval = 100ms;
constexpr auto check_interval = 5s;
constexpr auto pause_after_failure = 2s;

} // namespace

kafka_reader::kafka_reader(catalog& tables, std::string id, json spec,
                           std::span<const std::string> allowed_servers, shaper shape)
    : tables_{tables}, id_{std::move(id)}, stored_spec_{std::move(spec)}, allowed_servers_{allowed_servers},
      shape_{std::move(shape)}, stream_{tables} {}

kafka_reader::~kafka_reader() {
  let_go();
}

kafka_reader::step_outcome kafka_reader::step() try {
  if (!is_current())
    return {.has_ended = true};
  if (claim_id_.empty() && !claim())
    return {.pause = pause_after_failure};
  if (steady_clock::now() >= next_renewal_) {
    tables_.renew_lease();
    next_renewal_ = steady_clock::now() + tables_.renewal_interval();
  }
  if (!consumer_)
    connect();
  const bool has_committed = commit_next();
  if (steady_clock::now() >= next_check_)
    check_up();
  return {.has_committed = has_committed};
} catch (...) {
  let_go(); // Whatever the cause, the consumer may be past messages that were never committed.
  const query_error error = current_error();
  // Its offsets were reset, or another broker took over while this one was frozen.
  if (error.category() == error_category::conflict)
    return {.pause = commit_interval};
  const bool is_new = reported_.error != error.describe();
  report({.has_started = true, .error = error.describe(), .latest_offsets = reported_.latest_offsets});
  return {.pause = pause_after_failure, .new_error = is_new ? reported_.error : ""};
}

bool kafka_reader::is_current() const {
  const std::map<std::string, json> specs = read_supervisors(tables_);
  return specs.contains(id_) && specs.at(id_) == stored_spec_;
}

bool kafka_reader::claim() {
  const std::string id = "supervisor-" + make_unique_id();
  try {
    tables_.begin_task({.id = id, .table = table_of_supervisor(stored_spec_), .created_time = tables_.now()},
                       {.folder = id, .kind = task_kind::supervisor});
  } catch (const query_error& error) {
    if (error.category() != error_category::conflict)
      throw;
    return false;
  }
  claim_id_ = id;
  return true;
}

/// Where reading starts is committed first, so that a crash cannot move it.
void kafka_reader::connect() {
  spec_ = supervisor_spec::parse(stored_spec_, allowed_servers_);
  consumer_ = std::make_unique<kafka_consumer>(spec_.topic, spec_.consumer_properties);
  offsets_ = read_offsets(tables_, spec_.table, spec_.topic);
  const bool starts_at_earliest = spec_.starts_at_earliest || !offsets_.empty(); // As a new partition must.
  append_request start{.table = spec_.table};
  for (const int32_t partition : consumer_->find_partitions()) {
    const auto range = consumer_->find_range(partition);
    const auto [entry, is_new] =
        offsets_.try_emplace(partition, starts_at_earliest ? range.first : range.second);
    if (is_new)
      start.offsets.push_back({.topic = spec_.topic, .partition = partition, .next_offset = entry->second});
    if (entry->second < range.first || entry->second > range.second)
      throw query_error{error_category::runtime_failure,
                        "Partition [{}] of topic [{}] no longer holds offset [{}].", partition, spec_.topic,
                        entry->second}
          .hint("It holds those from {} to {}. Post one of them to resetOffsets.", range.first, range.second);
  }
  if (!start.offsets.empty())
    stream_.commit({&start, 1});
  consumer_->start_at(offsets_);
  next_check_ = {};
}

bool kafka_reader::commit_next() {
  append_request request{.table = spec_.table, .layout = spec_.layout};
  for (const auto& [partition, next_offset] : consumer_->read(request.lines, commit_interval))
    if (next_offset > offsets_.at(partition))
      request.offsets.push_back(
          {spec_.topic, partition, std::exchange(offsets_.at(partition), next_offset), next_offset});
  if (request.offsets.empty())
    return false;
  stream_.commit({&request, 1}, spec_.shaping ? std::bind_front(shape_, *spec_.shaping) : message_reader{});
  return true;
}

void kafka_reader::check_up() {
  next_check_ = steady_clock::now() + check_interval;
  supervisor_state state{.has_started = true};
  for (const int32_t partition : consumer_->find_partitions())
    state.latest_offsets[partition] = consumer_->known_end(partition);
  report(state);
  if (state.latest_offsets.size() > offsets_.size() ||
      read_offsets(tables_, spec_.table, spec_.topic) != offsets_)
    consumer_.reset();
}

void kafka_reader::report(const supervisor_state& state) {
  if (state != reported_)
    write_supervisor_state(tables_, id_, state);
  reported_ = state;
}

void kafka_reader::let_go() noexcept {
  consumer_.reset();
  tables_.end_stream(std::exchange(claim_id_, {}));
}

} // namespace volley
