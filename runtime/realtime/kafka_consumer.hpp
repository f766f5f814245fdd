#pragma once

#include <librdkafka/rdkafka.h>

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace volley {

/// librdkafka's consumer of one topic, with its partitions assigned by hand: Kafka's groups and stored
/// offsets play no part. It blocks, is for one thread at a time, and must be discarded once it has thrown.
class kafka_consumer {
public:
  kafka_consumer(std::string topic, std::map<std::string, std::string> properties);
  kafka_consumer(const kafka_consumer&) = delete;
  kafka_consumer& operator=(const kafka_consumer&) = delete;
  ~kafka_consumer() = default;

  std::vector<int32_t> find_partitions();
  /// A partition's first offset and the one after its last.
  std::pair<int64_t, int64_t> find_range(int32_t partition);
  /// As of the last fetch, or negative before the first. Asking the server would wait behind a fetch.
  int64_t known_end(int32_t partition) const;

  void start_at(const std::map<int64_t, int64_t>& offsets);
  /// Adds the messages that arrive within `limit` to `lines`, and returns the offsets that follow them.
  std::map<int64_t, int64_t> read(std::string& lines, std::chrono::milliseconds limit);

private:
  template <class Handle>
  using owned = std::unique_ptr<Handle, void (*)(Handle*)>;

  static void note_complaint(rd_kafka_t* handle, int error, const char* reason, void* consumer);
  owned<rd_kafka_message_t> poll(int timeout_millis);
  void check(rd_kafka_resp_err_t outcome);
  [[noreturn]] void fail(std::string_view cause) const;

  std::string topic_;
  std::string complaint_; ///< The first about a connection since a request last succeeded.
  owned<rd_kafka_t> handle_;
};

} // namespace volley
