#pragma once

#include "runtime/catalog/catalog.hpp"
#include "runtime/realtime/message_parsing.hpp"

namespace volley {

/// Takes the place of `parse_messages`.
using message_reader =
    std::function<parsed_messages(std::span<const std::string_view> messages, const table* existing)>;

/// Refuses a table's name or a key that an append cannot take.
void check_request(const append_request& request);

/// Commits appends as realtime segments. It blocks, and is for one thread at a time.
class append_stream {
public:
  /// Past this many, merges have fallen behind and a table takes no more rows.
  static constexpr size_t most_realtime_segments = 2000;
  static constexpr int64_t key_retention_millis = 86'400'000;

  explicit append_stream(catalog& tables) : tables_{tables} {}
  append_stream(const append_stream&) = delete;
  append_stream& operator=(const append_stream&) = delete;
  ~append_stream();

  /// Makes the requests durable in one segment and one transaction, or throws. All have the same table and
  /// layout. Their offsets must continue the stored ones, or else it is a `conflict`.
  std::vector<append_receipt> commit(std::span<const append_request> requests,
                                     const message_reader& read = {});

private:
  std::vector<append_receipt> try_commit(std::span<const append_request> requests,
                                         const message_reader& read);
  publication write(const std::string& table_name, const parsed_messages& parsed);
  void open_task();
  void close_task() noexcept;

  catalog& tables_;
  std::string task_id_; ///< Also its folder in deep storage. Empty between tasks.
  uint64_t segments_written_ = 0;
};

/// Where the messages that a table does not yet hold begin, by partition.
std::map<int64_t, int64_t> read_offsets(catalog& tables, const std::string& table_name,
                                        const std::string& topic);

} // namespace volley
