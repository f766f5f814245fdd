#pragma once

#include "runtime/formats/input_description.hpp"
#include "runtime/memory/buffer.hpp"

#include <memory>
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

  /// Appends `count` bytes, and answers false if the stream ended first.
  bool append_to(buffer<char>& output, size_t count);
};

/// The file's text, unpacked, in UTF-8 and without a byte order mark. `source` must outlive the stream.
std::unique_ptr<byte_stream> open_text(const input_file& source, const std::string& encoding);

/// The line, from 1, reached after `offset` bytes of the text and then `following`. It reads the file again,
/// so that readers need not count lines until one is bad.
uint64_t line_after(const input_file& source, const std::string& encoding, uint64_t offset,
                    std::string_view following = {});

} // namespace volley
