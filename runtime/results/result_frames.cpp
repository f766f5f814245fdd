#include "runtime/results/result_frames.hpp"

#include "runtime/base/error.hpp"
#include "runtime/frames/frame.hpp"
#include "runtime/frames/packed_column.hpp"
#include "runtime/hashing/hash.hpp"

#include <array>

namespace volley {
namespace {

/// Comes before each frame. After the frame comes the padding that kernels may read.
struct frame_label {
  uint64_t rows = 0;
  uint64_t bytes = 0;
  uint64_t checksum = 0;
};

class frames_writer final : public result_writer {
public:
  void append(const batch& rows, buffer<char>& output) override {
    const shared_array<char> message = frame::of_columns(rows.rows, pack(rows)).flatten();
    const frame_label label{rows.rows, message.size(), hash_bytes(message.span(), rows.rows)};
    std::memcpy(output.extend(sizeof label), &label, sizeof label);
    output.append(message.span());
    output.append(std::array<char, memory::padding_bytes>{});
  }
};

} // namespace

std::unique_ptr<result_writer> make_frames_writer() {
  return std::make_unique<frames_writer>();
}

std::optional<batch> frames_reader::next() {
  constexpr size_t surrounding_bytes = sizeof(frame_label) + memory::padding_bytes;
  while (!left_.empty()) {
    frame_label label;
    if (left_.size() < surrounding_bytes)
      refuse();
    std::memcpy(&label, left_.data(), sizeof label);
    if (label.bytes > left_.size() - surrounding_bytes)
      refuse();
    const shared_array<char> message = left_.slice(sizeof label, label.bytes);
    left_ = left_.slice(surrounding_bytes + label.bytes, left_.size() - surrounding_bytes - label.bytes);
    const uint64_t skipped = std::min(rows_to_skip_, label.rows);
    rows_to_skip_ -= skipped;
    if (skipped == label.rows)
      continue;
    if (hash_bytes(message.span(), label.rows) != label.checksum)
      refuse();
    return unpack(frame::of_message(message).columns(), skipped, label.rows - skipped);
  }
  return std::nullopt;
}

void frames_reader::refuse() const {
  throw query_error{error_category::runtime_failure, "The result in [{}] is damaged.", origin_}.hint(
      "Run the query again.");
}

} // namespace volley
