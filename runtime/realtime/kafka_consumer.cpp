#include "runtime/realtime/kafka_consumer.hpp"

#include "runtime/base/error.hpp"
#include "runtime/formats/json_records.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace volley {
namespace {

constexpr size_t most_read_bytes = size_t{8} << 20U;
constexpr int request_timeout_millis = 3000;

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

/// librdkafka reconnects by itself. It also insists on a group and looks for its coordinator, which a login
/// that may only read the topic is refused, though fetching goes on.
bool is_harmless(rd_kafka_resp_err_t error) {
  return error == RD_KAFKA_RESP_ERR__TRANSPORT || error == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED;
}

void destroy_consumer(rd_kafka_t* handle) {
  rd_kafka_destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
}

} // namespace

kafka_consumer::kafka_consumer(std::string topic, std::map<std::string, std::string> properties)
    : topic_{std::move(topic)}, handle_{nullptr, destroy_consumer} {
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
      fail(cause.data());
  rd_kafka_conf_set_log_cb(settings.get(), nullptr);
  rd_kafka_conf_set_error_cb(settings.get(), note_complaint);
  rd_kafka_conf_set_opaque(settings.get(), this);
  handle_.reset(rd_kafka_new(RD_KAFKA_CONSUMER, settings.get(), cause.data(), cause.size()));
  if (!handle_)
    fail(cause.data());
  std::ignore = settings.release(); // The handle has taken them over.
  rd_kafka_poll_set_consumer(handle_.get());
}

std::vector<int32_t> kafka_consumer::find_partitions() {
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

std::pair<int64_t, int64_t> kafka_consumer::find_range(int32_t partition) {
  std::pair<int64_t, int64_t> range;
  check(rd_kafka_query_watermark_offsets(handle_.get(), topic_.c_str(), partition, &range.first,
                                         &range.second, request_timeout_millis));
  return range;
}

int64_t kafka_consumer::known_end(int32_t partition) const {
  int64_t first = 0;
  int64_t end = 0;
  const auto outcome = rd_kafka_get_watermark_offsets(handle_.get(), topic_.c_str(), partition, &first, &end);
  return outcome == RD_KAFKA_RESP_ERR_NO_ERROR ? end : -1;
}

void kafka_consumer::start_at(const std::map<int64_t, int64_t>& offsets) {
  const owned<rd_kafka_topic_partition_list_t> wanted{rd_kafka_topic_partition_list_new(0),
                                                      rd_kafka_topic_partition_list_destroy};
  for (const auto& [partition, offset] : offsets)
    rd_kafka_topic_partition_list_add(wanted.get(), topic_.c_str(), static_cast<int32_t>(partition))->offset =
        offset;
  check(rd_kafka_assign(handle_.get(), wanted.get()));
}

std::map<int64_t, int64_t> kafka_consumer::read(std::string& lines, std::chrono::milliseconds limit) {
  using std::chrono::steady_clock;
  std::map<int64_t, int64_t> next_offsets;
  for (const auto deadline = steady_clock::now() + limit; lines.size() < most_read_bytes;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - steady_clock::now()).count();
    if (left <= 0)
      break;
    const auto message = poll(static_cast<int>(left));
    if (!message)
      break;
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) {
      append_message(lines, {static_cast<const char*>(message->payload), message->len});
      next_offsets[message->partition] = message->offset + 1;
    } else if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
      next_offsets[message->partition] = message->offset; // The marks that end transactions take offsets too.
    } else if (!is_harmless(message->err)) {
      fail(rd_kafka_message_errstr(message.get()));
    }
  }
  return next_offsets;
}

/// Called from within `poll`.
void kafka_consumer::note_complaint(rd_kafka_t* /*handle*/, int error, const char* reason, void* consumer) {
  std::string& complaint = static_cast<kafka_consumer*>(consumer)->complaint_;
  if (complaint.empty() && error != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
    complaint = reason;
}

kafka_consumer::owned<rd_kafka_message_t> kafka_consumer::poll(int timeout_millis) {
  return {rd_kafka_consumer_poll(handle_.get(), timeout_millis), rd_kafka_message_destroy};
}

void kafka_consumer::check(rd_kafka_resp_err_t outcome) {
  if (outcome == RD_KAFKA_RESP_ERR_NO_ERROR)
    return complaint_.clear();
  // A refused connection, login or certificate shows here only as one of these. Its cause is a complaint.
  if (outcome == RD_KAFKA_RESP_ERR__TRANSPORT || outcome == RD_KAFKA_RESP_ERR__TIMED_OUT) {
    poll(0);
    if (!complaint_.empty())
      fail(complaint_.substr(0, complaint_.find(" (after "))); // The timing would make each error a new one.
  }
  fail(rd_kafka_err2str(outcome));
}

void kafka_consumer::fail(std::string_view cause) const {
  throw query_error{error_category::service_unavailable, "Cannot read the Kafka topic [{}]: {}.", topic_,
                    cause};
}

} // namespace volley
