#pragma once

#include "runtime/memory/buffer.hpp"

#include <cstdint>
#include <cstring>
#include <string_view>

/// Text is padded if `memory::padding_bytes` past its end may be read, as in any `buffer`, frame or segment.
/// Short pieces of it are copied and compared by whole words, with no branch on their length.
namespace volley {

inline constexpr size_t copy_step_bytes = 32;

/// Copies padded text and returns the copy's end. It may write `copy_step_bytes` beyond that.
inline char* copy_padded(char* output, std::string_view text) {
  size_t copied = 0;
  do {
    std::memcpy(output + copied, text.data() + copied, copy_step_bytes);
    copied += copy_step_bytes;
  } while (copied < text.size());
  return output + text.size();
}

/// Puts a word of zeros after the bytes, so that a message can refer to them without a copy.
inline void pad_with_zeros(buffer<char>& bytes) {
  const size_t size = bytes.size();
  bytes.resize(size + sizeof(uint64_t), 0);
  bytes.resize(size);
}

inline bool padded_are_equal(std::string_view left, std::string_view right) {
  __extension__ using two_words = unsigned __int128;
  if (left.size() != right.size() || left.empty() || left.size() > sizeof(two_words))
    return left == right;
  two_words left_bytes = 0;
  two_words right_bytes = 0;
  std::memcpy(&left_bytes, left.data(), sizeof left_bytes);
  std::memcpy(&right_bytes, right.data(), sizeof right_bytes);
  return (left_bytes ^ right_bytes) << (8 * (sizeof(two_words) - left.size())) == 0;
}

} // namespace volley
