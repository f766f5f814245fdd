#pragma once

#include "runtime/memory/buffer.hpp"

#include <stdexcept>

namespace volley {

/// A stream cannot go on. Its reader knows the line, and turns this into a `query_error`.
class damaged_stream : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

class byte_stream {
public:
  virtual ~byte_stream() = default;

  /// Fills some of `output`, and gives 0 only at the end.
  virtual size_t read(std::span<char> output) = 0;

  /// Whether these are the file's own bytes, neither unpacked nor decoded.
  virtual bool is_plain() const { return false; }

  /// False if, after a short wait, reading `count` bytes would still wait for another host.
  virtual bool is_ready(size_t /*count*/) { return true; }

  /// Appends `count` bytes, and answers false if the stream ended first.
  bool append_to(buffer<char>& output, size_t count) {
    output.reserve(output.size() + count);
    while (count > 0) {
      const size_t added = read({output.end(), count});
      if (added == 0)
        return false;
      output.extend(added);
      count -= added;
    }
    return true;
  }
};

/// Moves as much of `text` as fits.
inline size_t move_into(std::span<char> output, std::string_view& text) {
  const size_t count = text.copy(output.data(), output.size());
  text.remove_prefix(count);
  return count;
}

} // namespace volley
