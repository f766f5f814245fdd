#include "runtime/formats/read_ahead.hpp"

#include "runtime/formats/padded_text.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace volley {
namespace {

/// Chunks on their way from the fetching thread to the reader.
class chunk_queue {
public:
  /// Waits for room. False once the reader has gone.
  bool push(buffer<char> chunk) {
    constexpr size_t max_queued_bytes = size_t{8} << 20U;
    std::unique_lock lock{mutex_};
    queued_bytes_ += chunk.size();
    if (!chunk.empty())
      chunks_.push_back(std::move(chunk));
    changed_.notify_all();
    changed_.wait(lock, [this] { return queued_bytes_ < max_queued_bytes || is_closed_; });
    return !is_closed_;
  }

  /// From either side.
  void close(std::exception_ptr failure = nullptr) {
    const std::scoped_lock lock{mutex_};
    is_closed_ = true;
    failure_ = std::move(failure);
    changed_.notify_all();
  }

  bool holds_soon(size_t bytes) {
    std::unique_lock lock{mutex_};
    return changed_.wait_for(lock, std::chrono::milliseconds{1},
                             [&] { return queued_bytes_ >= bytes || is_closed_; });
  }

  /// Empty at the end. A failure is thrown after the chunks that came before it.
  buffer<char> pop() {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return !chunks_.empty() || is_closed_; });
    if (chunks_.empty() && failure_)
      std::rethrow_exception(failure_);
    if (chunks_.empty())
      return {};
    buffer<char> oldest = std::move(chunks_.front());
    chunks_.pop_front();
    queued_bytes_ -= oldest.size();
    changed_.notify_all();
    return oldest;
  }

private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<buffer<char>> chunks_;
  size_t queued_bytes_ = 0;
  bool is_closed_ = false;
  std::exception_ptr failure_;
};

void fill_queue(chunk_queue& queue, const stream_opener& open) {
  constexpr size_t fetched_bytes = size_t{256} << 10U;
  try {
    const std::unique_ptr<byte_stream> stream = open();
    for (bool goes_on = true; goes_on;) {
      buffer<char> chunk{fetched_bytes};
      chunk.resize(stream->read(chunk));
      goes_on = !chunk.empty() && queue.push(std::move(chunk));
    }
    queue.close();
  } catch (...) {
    queue.close(std::current_exception());
  }
}

/// Its thread is never joined, since cancelling a query must not wait for a silent server.
class read_ahead_stream final : public byte_stream {
public:
  explicit read_ahead_stream(stream_opener open) {
    std::thread{[queue = queue_, open = std::move(open)] { fill_queue(*queue, open); }}.detach();
  }
  read_ahead_stream(const read_ahead_stream&) = delete;
  read_ahead_stream& operator=(const read_ahead_stream&) = delete;
  ~read_ahead_stream() override { queue_->close(); }

  bool is_ready(size_t count) override {
    return unread_.size() >= count || queue_->holds_soon(count - unread_.size());
  }

  size_t read(std::span<char> output) override {
    if (unread_.empty()) {
      chunk_ = queue_->pop();
      unread_ = text_of(chunk_);
    }
    return move_into(output, unread_);
  }

private:
  std::shared_ptr<chunk_queue> queue_ = std::make_shared<chunk_queue>();
  buffer<char> chunk_;
  std::string_view unread_;
};

} // namespace

std::unique_ptr<byte_stream> read_ahead(stream_opener open) {
  return std::make_unique<read_ahead_stream>(std::move(open));
}

} // namespace volley
