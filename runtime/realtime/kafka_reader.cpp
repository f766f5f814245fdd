#include "runtime/realtime/kafka_reader.hpp"

#include "runtime/formats/json_records.hpp"

#include <librdkafka/rdkafka.h>

#include <algorithm>
#include <array>

namespace volley {
namespace {

using namespace std::chrono_literals;
using steady_clock = std::chrono::steady_clock;

constexpr auto commit_interval = 100ms;
constexpr size_t most_commit_bytes = size_t{8} << 20U;
constexpr auto check_interval = 5s;
constexpr auto pause_after_failure = 2s;
constexpr int request_timeout_millis = 3000;

template <class Handle>
using owned = std::unique_ptr<Handle, void (*)(Handle*)>;

[[noreturn]] void fail(std::string_view topic, std::string_view cause) {
  throw query_error{error_category::service_unavailable, "Cannot read the Kafka topic [{}]: {}.", topic,
                    cause};
}

bool is_one_json_record(std::string_view message) {
  const size_t start = next_json_record(message, 0, false);
  return start < message.size() &&
         next_json_record(message, json_record_end(message, start, false, true).value(), false) ==
             message.size();
}

/// A message may hold several objects, each on a line, or one object over several lines.
void append_message(std::string& lines, std::string_view message) {
  const size_t start = lines.size();
  lines += message;
  if (message.find('\n') != std::string_view::npos && is_one_json_record(message))
    std::replace(lines.begin() + static_cast<ptrdiff_t>(start), lines.end(), '\n', ' ');
  lines += '\n';
}

} // namespace

/// librdkafka's consumer, with its partitions assigned by hand: Kafka's groups and stored offsets play no
/// part.
class kafka_reader::consumer {
public:
  explicit consumer(const supervisor_spec& spec) : topic_{spec.topic} {
    std::map<std::string, std::string> properties = spec.consumer_properties;
    properties.insert({{"group.id", "volley"},
                       {"enable.auto.commit", "false"},
                       {"auto.offset.reset", "error"},
                       {"check.crcs", "true"},
                       {"enable.partition.eof", "true"},
                       {"fetch.wait.max.ms", "100"},
                       // It stops fetching for a second whenever its queue is full.
                       {"queued.min.messages", "500000"},
                       {"log_level", "0"}});
    owned<rd_kafka_conf_t> settings{rd_kafka_conf_new(), rd_kafka_conf_destroy};
    std::array<char, 512> cause{};
    for (const auto& [name, content] : properties)
      if (rd_kafka_conf_set(settings.get(), name.c_str(), content.c_str(), cause.data(), cause.size()) !=
          RD_KAFKA_CONF_OK)
        fail(topic_, cause.data());
    rd_kafka_conf_set_log_cb(settings.get(), nullptr);
    handle_.reset(rd_kafka_new(RD_KAFKA_CONSUMER, settings.get(), cause.data(), cause.size()));
    if (!handle_)
      fail(topic_, cause.data());
    std::ignore = settings.release(); // The handle has taken them over.
    rd_kafka_poll_set_consumer(handle_.get());
  }

  std::vector<int32_t> find_partitions() const {
    const owned<rd_kafka_topic_t> topic{rd_kafka_topic_new(handle_.get(), topic_.c_str(), nullptr),
                                        rd_kafka_topic_destroy};
    if (!topic)
      check(rd_kafka_last_error());
    const rd_kafka_metadata_t* found = nullptr;
    check(rd_kafka_metadata(handle_.get(), 0, topic.get(), &found, request_timeout_millis));
    const owned<const rd_kafka_metadata_t> described{found, rd_kafka_metadata_destroy};
    check(found->topic_cnt == 1 ? found->topics->err : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
    std::vector<int32_t> partitions;
    for (const auto& partition : std::span(found->topics->partitions, found->topics->partition_cnt))
      partitions.push_back(partition.id);
    return partitions;
  }

  /// A partition's first offset and the one after its last.
  std::pair<int64_t, int64_t> find_range(int32_t partition) const {
    std::pair<int64_t, int64_t> range;
    check(rd_kafka_query_watermark_offsets(handle_.get(), topic_.c_str(), partition, &range.first,
                                           &range.second, request_timeout_millis));
    return range;
  }

  /// As of the last fetch, or negative before the first. Asking the server would wait behind a fetch.
  int64_t known_end(int32_t partition) const {
    int64_t first = 0;
    int64_t end = 0;
    return rd_kafka_get_watermark_offsets(handle_.get(), topic_.c_str(), partition, &first, &end) ==
                   RD_KAFKA_RESP_ERR_NO_ERROR
               ? end
               : -1;
  }

  void start_at(const std::map<int64_t, int64_t>& offsets) {
    const owned<rd_kafka_topic_partition_list_t> wanted{rd_kafka_topic_partition_list_new(0),
                                                        rd_kafka_topic_partition_list_destroy};
    for (const auto& [partition, offset] : offsets)
      rd_kafka_topic_partition_list_add(wanted.get(), topic_.c_str(), static_cast<int32_t>(partition))
          ->offset = offset;
    check(rd_kafka_assign(handle_.get(), wanted.get()));
  }

  /// Adds what arrives within one commit's time to `lines`, and returns the offsets that follow it.
  std::map<int64_t, int64_t> read(std::string& lines) {
    std::map<int64_t, int64_t> next_offsets;
    for (const auto deadline = steady_clock::now() + commit_interval; lines.size() < most_commit_bytes;) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - steady_clock::now()).count();
      const owned<rd_kafka_message_t> message{
          left > 0 ? rd_kafka_consumer_poll(handle_.get(), static_cast<int>(left)) : nullptr,
          rd_kafka_message_destroy};
      if (!message)
        break;
      if (message->err == RD_KAFKA_RESP_ERR__TRANSPORT || message->err == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
        continue; // It reconnects by itself, and the next check tells if it cannot.
      if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        next_offsets[message->partition] =
            message->offset; // The marks that end transactions take offsets too.
        continue;
      }
      if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR)
        fail(topic_, rd_kafka_message_errstr(message.get()));
      append_message(lines, {static_cast<const char*>(message->payload), message->len});
      next_offsets[message->partition] = message->offset + 1;
    }
    return next_offsets;
  }

private:
  void check(rd_kafka_resp_err_t outcome) const {
    if (outcome == RD_KAFKA_RESP_ERR_NO_ERROR)
      return;
    // A refused login or certificate shows only as a failed transport, and its cause comes as a message.
    const owned<rd_kafka_message_t> event{
        outcome == RD_KAFKA_RESP_ERR__TRANSPORT ? rd_kafka_consumer_poll(handle_.get(), 0) : nullptr,
        rd_kafka_message_destroy};
    const std::string_view cause =
        event && event->err != RD_KAFKA_RESP_ERR_NO_ERROR && event->err != RD_KAFKA_RESP_ERR__PARTITION_EOF
            ? rd_kafka_message_errstr(event.get())
            : rd_kafka_err2str(outcome);
    fail(topic_, cause.substr(0, cause.find(" (after "))); // The timing would make each error a new one.
  }

  std::string topic_;
  owned<rd_kafka_t> handle_{nullptr, [](rd_kafka_t* handle) {
                              rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
                            }};
};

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
} catch (const query_error& error) {
  let_go();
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
  consumer_ = std::make_unique<consumer>(spec_);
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
  for (const auto& [partition, next_offset] : consumer_->read(request.lines))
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
