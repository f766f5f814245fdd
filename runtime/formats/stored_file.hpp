#pragma once

#include "runtime/formats/input_description.hpp"

#include <memory>
#include <span>

namespace volley {

/// The bytes of an input file as they are stored: on a disk, in S3 or on a web server. Thread-safe.
class stored_file {
public:
  virtual ~stored_file() = default;

  /// Fills `output`, or less of it only where the file ends.
  virtual size_t read_at(uint64_t offset, std::span<char> output) = 0;
};

/// A request to another host costs as much as reading this many bytes more.
inline constexpr size_t remote_read_bytes = size_t{8} << 20U;

/// `source` must outlive the answer.
std::unique_ptr<stored_file> open_stored(const input_file& source);

} // namespace volley
