#include "app/jdbc/cursor.hpp"

namespace volley::jdbc {
namespace {

/// A frame ends with the row that passes this, however many were asked for.
constexpr size_t full_frame_bytes = size_t{4} << 20U;

} // namespace

void cursor::fetch(uint64_t offset, uint64_t count, receiver receive) {
  std::unique_lock lock{mutex_};
  if (receiver_ || offset != position_)
    throw query_error{error_category::invalid_input,
                      "Rows are fetched once and in order: the next is {}, not {}.",
                      position_ + (receiver_ ? wanted_count_ : 0), offset};
  receiver_ = std::move(receive);
  wanted_count_ = count;
  answer_if_ready(std::move(lock));
}

void cursor::close() {
  on_error({error_category::canceled, "The statement was closed."});
}

bool cursor::has_failed() {
  const std::lock_guard lock{mutex_};
  return error_.has_value();
}

void cursor::on_start(const query_start& start) {
  on_compiled_();
  const std::lock_guard lock{mutex_};
  columns_ = start.columns;
  if (error_) // It was closed while it compiled.
    start.handle.cancel();
  else
    handle_ = start.handle;
}

void cursor::on_rows(shared_array<char> text, size_t /*rows*/) {
  std::unique_lock lock{mutex_};
  if (!error_)
    pieces_.push_back(std::move(text));
  answer_if_ready(std::move(lock));
}

void cursor::on_end(uint64_t /*rows*/) {
  std::unique_lock lock{mutex_};
  has_ended_ = true;
  answer_if_ready(std::move(lock));
}

void cursor::on_error(const query_error& error) {
  std::unique_lock lock{mutex_};
  if (!error_)
    error_ = error;
  pieces_.clear();
  rows_.clear();
  std::exchange(handle_, {}).cancel();
  answer_if_ready(std::move(lock));
}

void cursor::take_rows() {
  while (!pieces_.empty() && taken_count_ < wanted_count_ && rows_.size() < full_frame_bytes) {
    shared_array<char>& piece = pieces_.front();
    const std::string_view text{piece.data(), piece.size()};
    size_t end = 0;
    for (; end < text.size() && taken_count_ < wanted_count_; ++taken_count_) {
      const size_t start = std::exchange(end, text.find('\n', end) + 1);
      rows_.append(rows_.empty() ? "" : ",").append(text.substr(start, end - start));
    }
    piece = piece.slice(end, text.size() - end);
    if (piece.size() == 0) {
      pieces_.pop_front();
      handle_.consumed();
    }
  }
}

void cursor::answer_if_ready(std::unique_lock<std::mutex> lock) {
  if (!receiver_)
    return;
  take_rows();
  // A full frame waits to learn whether it is the last, which saves the client a request.
  if (!error_ && !has_ended_ && pieces_.empty())
    return;
  std::variant<row_frame, query_error> answer =
      row_frame{columns_, position_, has_ended_ && pieces_.empty(), std::exchange(rows_, {})};
  if (error_)
    answer = *error_;
  position_ += std::exchange(taken_count_, 0);
  const receiver receive = std::exchange(receiver_, {});
  lock.unlock();
  receive(std::move(answer));
}

} // namespace volley::jdbc
