#pragma once

#include "runtime/base/file.hpp"
#include "runtime/columns/column.hpp"

namespace volley {

/// Fills one file with rows.
class file_writer {
public:
  virtual ~file_writer() = default;

  virtual void append(const batch& rows) = 0;
  /// Completes the file, and waits until it is on disk.
  virtual void finish() = 0;
};

} // namespace volley
