#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

namespace volley {

/// An immutable array that keeps its memory alive: a budgeted block, a frame or a mapped file.
template <class T>
class shared_array {
public:
  shared_array() = default;
  shared_array(std::shared_ptr<const void> owner, const T* data, size_t size)
      : owner_{std::move(owner)}, data_{data}, size_{size} {}

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  size_t size_bytes() const { return size_ * sizeof(T); }
  const T* data() const { return data_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  const T& operator[](size_t index) const { return data_[index]; }
  const T& front() const { return data_[0]; }
  const T& back() const { return data_[size_ - 1]; }
  std::span<const T> span() const { return {data_, size_}; }
  const std::shared_ptr<const void>& owner() const { return owner_; }

  shared_array slice(size_t first, size_t count) const { return {owner_, data_ + first, count}; }

  /// The same bytes as another type.
  template <class Other>
  shared_array<Other> as() const {
    return {owner_, reinterpret_cast<const Other*>(data_), size_bytes() / sizeof(Other)};
  }

private:
  std::shared_ptr<const void> owner_;
  const T* data_ = nullptr;
  size_t size_ = 0;
};

} // namespace volley
