#include "runtime/frames/frame_store.hpp"

#include "runtime/base/file.hpp"
#include "runtime/memory/memory_budget.hpp"
#include "runtime/memory/spill_space.hpp"

#include <algorithm>
#include <array>

namespace volley {

namespace {

/// A spill file takes up space for as long as any frame refers to its mapping.
struct claimed_mapping {
  explicit claimed_mapping(shared_array<char> mapped) : bytes{std::move(mapped)} {}
  claimed_mapping(const claimed_mapping&) = delete;
  claimed_mapping& operator=(const claimed_mapping&) = delete;
  ~claimed_mapping() { memory::spill_space::release(claimed_bytes); }

  shared_array<char> bytes;
  size_t claimed_bytes = 0;
};

} // namespace

/// A temporary file with one mapping for all the frames that it will hold, since a process has only so many.
/// The system erases it when the last of them is gone.
class spill_file {
public:
  explicit spill_file(size_t capacity_bytes)
      : file_{file::create_temporary(memory::spill_folder())},
        mapped_{std::make_shared<claimed_mapping>(file_.map(capacity_bytes))} {}

  bool has_room_for(const frame& held) const {
    return used_bytes_ + held.size_bytes() + memory::padding_bytes <= mapped_->bytes.size();
  }

  frame store(const frame& held) {
    memory::spill_space::claim(held.size_bytes());
    mapped_->claimed_bytes += held.size_bytes();
    held.append_to(file_);
    const shared_array<char> written{mapped_, mapped_->bytes.data() + used_bytes_, held.size_bytes()};
    // Kernels may read a little past a buffer, which must not be past the end of the file. Writing the
    // padding, in place of allocating it, lets a short-lived file stay in the page cache without ever getting
    // disk blocks.
    file_.append(std::array<char, memory::padding_bytes>{});
    used_bytes_ += held.size_bytes() + memory::padding_bytes;
    return frame::of_message(written);
  }

private:
  file file_;
  std::shared_ptr<claimed_mapping> mapped_;
  size_t used_bytes_ = 0;
};

frame_store::frame_store(bool always_spill) : always_spill_{always_spill} {}
frame_store::frame_store(frame_store&& other) noexcept = default;
frame_store& frame_store::operator=(frame_store&& other) noexcept = default;
frame_store::~frame_store() = default;

void frame_store::push(frame held) {
  held_bytes_ += held.size_bytes();
  frames_.push_back(std::move(held));
  if (always_spill_ || memory::is_short())
    spill();
}

frame frame_store::pop() {
  frame oldest = std::move(frames_.front());
  frames_.pop_front();
  frames_on_disk_ -= frames_on_disk_ > 0 ? 1 : 0;
  held_bytes_ -= oldest.size_bytes();
  return oldest;
}

void frame_store::spill() {
  constexpr size_t file_bytes = size_t{256} << 20U;
  for (; frames_on_disk_ < frames_.size(); ++frames_on_disk_) {
    frame& held = frames_[frames_on_disk_];
    if (!file_ || !file_->has_room_for(held))
      file_ = std::make_unique<spill_file>(std::max(file_bytes, held.size_bytes() + memory::padding_bytes));
    held = file_->store(held);
    spilled_bytes_ += held.size_bytes();
  }
}

} // namespace volley
