#pragma once

#include "runtime/memory/shared_array.hpp"

#include <cstdint>
#include <string_view>
#include <vector>

namespace volley {

class file;
struct packed_column;

/// A piece of a stage's output: an immutable Cap'n Proto `Frame` message whose columns are flat buffers.
/// Copies share the message, so within a process a frame moves by reference.
class frame {
public:
  struct parts;

  frame() = default;

  /// `bucket_ends[i]` is the row at which bucket `first_bucket + i` ends.
  static frame of_columns(size_t rows, std::span<const packed_column> columns, uint32_t first_bucket = 0,
                          std::span<const uint32_t> bucket_ends = {});
  /// Rows that are already formatted.
  static frame of_text(size_t rows, shared_array<char> text, bool ends_run = false);
  /// Reads what `flatten` or `append_to` wrote, in place. `message` must be aligned to 8.
  static frame of_message(shared_array<char> message);

  size_t rows() const;
  /// The size of the message: what the frame costs in credit.
  size_t size_bytes() const;

  shared_array<char> text() const;
  bool ends_run() const;

  std::vector<packed_column> columns() const;
  uint32_t first_bucket() const;
  std::span<const uint32_t> bucket_ends() const;

  /// The message in one piece, in Cap'n Proto's stream format.
  shared_array<char> flatten() const;
  void append_to(file& output) const;

private:
  explicit frame(std::shared_ptr<const parts> made) : parts_{std::move(made)} {}

  std::shared_ptr<const parts> parts_;
};

} // namespace volley
