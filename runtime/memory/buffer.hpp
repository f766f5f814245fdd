#pragma once

#include "runtime/memory/memory_budget.hpp"
#include "runtime/memory/shared_array.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>

namespace volley {

/// Gives a block of the budget to shared owners.
std::shared_ptr<const void> share_block(void* block, size_t bytes);

/// A growable array of plain values in the memory budget. Unlike `std::vector`, it leaves new elements
/// uninitialized, and becomes a `shared_array` without a copy.
template <class T>
class buffer {
  static_assert(std::is_trivially_copyable_v<T>);

public:
  buffer() = default;
  explicit buffer(size_t size) { resize(size); }
  buffer(size_t size, T fill) { resize(size, fill); }
  explicit buffer(std::span<const T> values) { append(values); }
  buffer(const buffer&) = delete;
  buffer(buffer&& other) noexcept { swap(other); }
  buffer& operator=(const buffer&) = delete;
  buffer& operator=(buffer&& other) noexcept {
    buffer taken{std::move(other)};
    swap(taken);
    return *this;
  }
  ~buffer() {
    if (data_ != nullptr)
      memory::release(data_, block_bytes_);
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  size_t capacity() const { return block_bytes_ / sizeof(T); }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t index) { return data_[index]; }
  const T& operator[](size_t index) const { return data_[index]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }
  std::span<const T> span() const { return {data_, size_}; }

  void clear() { size_ = 0; }

  void reserve(size_t count) {
    if (count > capacity()) [[unlikely]]
      grow(count);
  }

  void resize(size_t count) {
    reserve(count);
    size_ = count;
  }

  void resize(size_t count, T fill) {
    const size_t kept = std::min(size_, count);
    resize(count);
    std::fill(data_ + kept, data_ + count, fill);
  }

  /// Adds `count` uninitialized elements and returns the first.
  T* extend(size_t count) {
    resize(size_ + count);
    return end() - count;
  }

  void push_back(T element) { *extend(1) = element; }

  void append(std::span<const T> values) {
    if (!values.empty())
      std::memcpy(extend(values.size()), values.data(), values.size_bytes());
  }

  /// Hands the elements over, and leaves this buffer empty.
  shared_array<T> share() {
    if (data_ == nullptr)
      return {};
    T* const block = std::exchange(data_, nullptr);
    return {share_block(block, std::exchange(block_bytes_, 0)), block, std::exchange(size_, 0)};
  }

  void swap(buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(block_bytes_, other.block_bytes_);
  }

private:
  [[gnu::noinline]] void grow(size_t count) {
    size_t bytes = std::max(count, 2 * capacity()) * sizeof(T);
    T* const grown = static_cast<T*>(memory::allocate(bytes));
    if (data_ != nullptr) {
      std::memcpy(grown, data_, size_ * sizeof(T));
      memory::release(data_, block_bytes_);
    }
    data_ = grown;
    block_bytes_ = bytes;
  }

  T* data_ = nullptr;
  size_t size_ = 0;
  size_t block_bytes_ = 0;
};

} // namespace volley
