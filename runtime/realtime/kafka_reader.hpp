#pragma once

#include "runtime/realtime/append_stream.hpp"
#include "runtime/realtime/supervisors.hpp"

namespace volley {

class kafka_consumer;

/// Runs one supervisor, on whichever broker claims its table first. Each message becomes a row or a rejected
/// row exactly once, since the offsets are committed with them. It blocks, and is for one thread at a time.
class kafka_reader {
public:
  struct step_outcome {
    std::chrono::milliseconds pause{0}; ///< Before the next step.
    bool has_committed = false;
    bool has_ended = false; ///< The spec was changed or removed.
    std::string new_error;
  };

  /// Makes rows of messages, as a spec's `shaping` says.
  using shaper = std::function<parsed_messages(const json& task, std::span<const std::string_view> messages,
                                               const table* existing)>;

  kafka_reader(catalog& tables, std::string id, json spec, std::span<const std::string> allowed_servers,
               shaper shape);
  kafka_reader(const kafka_reader&) = delete;
  kafka_reader& operator=(const kafka_reader&) = delete;
  ~kafka_reader();

  /// Works for about a tenth of a second, or a few seconds while it connects. After a failure it starts again
  /// from the stored offsets.
  step_outcome step();

private:
  using steady_time = std::chrono::steady_clock::time_point;

  bool is_current() const;
  bool claim();
  void connect();
  bool commit_next();
  void check_up();
  void report(const supervisor_state& state);
  void let_go() noexcept;

  catalog& tables_;
  std::string id_;
  json stored_spec_;
  std::span<const std::string> allowed_servers_;
  shaper shape_;
  supervisor_spec spec_;
  append_stream stream_;
  std::string claim_id_; ///< Empty while it has no claim.
  std::unique_ptr<kafka_consumer> consumer_;
  std::map<int64_t, int64_t> offsets_; ///< As stored, by partition.
  supervisor_state reported_;
  steady_time next_check_;
  steady_time next_renewal_;
};

} // namespace volley
