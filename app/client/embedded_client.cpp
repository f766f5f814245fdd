#include "actors/engine.hpp"
#include "app/api/result_framing.hpp"
#include "app/client/client.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <variant>

namespace volley {
namespace {

struct query_end {
  uint64_t rows = 0;
};

using query_event = std::variant<query_start, shared_array<char>, query_end, query_error>;

/// Carries a query's events to the thread that waits for them. The query's credit bounds it.
class event_queue final : public query_listener {
public:
  void on_start(const query_start& start) override { push(start); }
  void on_rows(shared_array<char> text, size_t /*rows*/) override { push(std::move(text)); }
  void on_end(uint64_t rows) override { push(query_end{rows}); }
  void on_error(const query_error& error) override { push(error); }

  std::optional<query_event> pop() {
    std::unique_lock lock{mutex_};
    if (!arrived_.wait_for(lock, statement_observer::wait_interval, [&] { return !events_.empty(); }))
      return std::nullopt;
    query_event event = std::move(events_.front());
    events_.pop_front();
    return event;
  }

private:
  void push(query_event event) {
    const std::lock_guard lock{mutex_};
    events_.push_back(std::move(event));
    arrived_.notify_one();
  }

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<query_event> events_;
};

class embedded_run {
public:
  embedded_run(engine& node, const sql_call& statement, statement_observer& observer)
      : engine_{node}, statement_{statement}, observer_{observer},
        handle_{node.submit(statement.request, events_, statements::all)} {}

  std::optional<ingestion_outcome> finish() {
    try {
      while (!is_over_)
        follow(events_->pop());
    } catch (...) {
      if (is_over_ || !cancel_and_learn_if_published())
        throw;
    }
    return outcome_;
  }

private:
  void follow(const std::optional<query_event>& event) {
    if (!event) {
      observer_.on_wait(rows_read());
    } else if (const auto* start = std::get_if<query_start>(&*event)) {
      begin(*start);
    } else if (const auto* text = std::get_if<shared_array<char>>(&*event)) {
      const shared_array<char> piece = framing_->trim(*text);
      observer_.on_text({piece.data(), piece.size()});
      handle_.consumed();
    } else if (const auto* end = std::get_if<query_end>(&*event)) {
      is_over_ = true;
      if (outcome_)
        outcome_->rows = end->rows;
      else
        observer_.on_text(framing_->closing());
    } else {
      is_over_ = true;
      throw std::get<query_error>(*event);
    }
  }

  void begin(const query_start& start) {
    query_id_ = start.query_id;
    if (start.target_table) {
      outcome_ = {.table = *start.target_table};
    } else {
      framing_.emplace(start, statement_.request.result_format, statement_.headers);
      observer_.on_text(framing_->opening());
    }
  }

  uint64_t rows_read() const {
    for (const query_report& report : engine_.queries())
      if (report.query_id == query_id_)
        return report.source_rows;
    return 0;
  }

  /// An ingestion may be past the point of no return. To call it cancelled would invite a second load.
  bool cancel_and_learn_if_published() {
    handle_.cancel();
    while (true) {
      const std::optional<query_event> event = events_->pop();
      if (!event)
        continue;
      if (const auto* start = std::get_if<query_start>(&*event); start != nullptr && start->target_table)
        begin(*start);
      if (std::holds_alternative<query_error>(*event))
        return false;
      if (std::holds_alternative<query_end>(*event)) {
        if (outcome_)
          follow(event);
        return outcome_.has_value();
      }
    }
  }

  engine& engine_;
  const sql_call& statement_;
  statement_observer& observer_;
  std::shared_ptr<event_queue> events_ = std::make_shared<event_queue>();
  query_handle handle_;
  std::optional<result_framing> framing_;
  std::optional<ingestion_outcome> outcome_;
  std::string query_id_;
  bool is_over_ = false;
};

class embedded_client final : public client {
public:
  explicit embedded_client(engine_options options) : engine_{std::move(options)} {}

  std::optional<ingestion_outcome> execute(const sql_call& statement, statement_observer& observer) override {
    return embedded_run{engine_, statement, observer}.finish();
  }

  std::string share_file(const std::string& path, const transfer_observer& /*observer*/) override {
    return path;
  }

private:
  engine engine_;
};

} // namespace

std::unique_ptr<client> make_embedded_client(engine_options options) {
  return std::make_unique<embedded_client>(std::move(options));
}

} // namespace volley
