#pragma once

#include "actors/engine.hpp"

#include <deque>
#include <mutex>

namespace volley::jdbc {

/// Some rows of a result.
struct row_frame {
  std::vector<field> columns;
  uint64_t offset = 0;
  bool is_last = false;
  std::string rows; ///< JSON arrays, parted by commas.
};

/// Hands out a query's rows as they are asked for, and holds the query back in between. The query's result
/// format must be `avatica`. Thread-safe.
class cursor final : public query_listener {
public:
  /// Is called once, from any thread.
  using receiver = std::function<void(std::variant<row_frame, query_error>)>;

  /// `on_compiled` is called from any thread, unless the query fails first.
  explicit cursor(std::function<void()> on_compiled) : on_compiled_{std::move(on_compiled)} {}

  /// Asks for up to `count` rows. They must be the next, and nobody else may be waiting for them.
  void fetch(uint64_t offset, uint64_t count, receiver receive);
  /// Ends the query, if it still runs.
  void close();
  bool has_failed();

  void on_start(const query_start& start) override;
  void on_rows(shared_array<char> text, size_t rows) override;
  void on_end(uint64_t rows) override;
  void on_error(const query_error& error) override;

private:
  void take_rows();
  void answer_if_ready(std::unique_lock<std::mutex> lock);

  std::function<void()> on_compiled_;
  std::mutex mutex_;
  query_handle handle_;
  std::vector<field> columns_;
  std::deque<shared_array<char>> pieces_; ///< A row on each line.
  bool has_ended_ = false;
  std::optional<query_error> error_;

  receiver receiver_;
  uint64_t position_ = 0; ///< Of the first of `rows_`.
  uint64_t wanted_count_ = 0;
  uint64_t taken_count_ = 0;
  std::string rows_;
};

} // namespace volley::jdbc
