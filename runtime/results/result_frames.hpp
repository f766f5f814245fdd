#pragma once

#include "runtime/results/result_writer.hpp"

/// A result whose rows are left as columns, for a reader that will format or store them later. No client can
/// ask for it.
namespace volley {

inline constexpr std::string_view frames_format = "frames";

std::unique_ptr<result_writer> make_frames_writer();

/// Reads any pieces of such a result that lie one after the other, at an address that is a multiple of 8.
class frames_reader {
public:
  /// `origin` names the bytes if they are damaged.
  frames_reader(shared_array<char> bytes, std::string origin)
      : left_{std::move(bytes)}, origin_{std::move(origin)} {}

  /// Passes over rows without decoding them.
  void skip(uint64_t rows) { rows_to_skip_ += rows; }
  /// At least one row, or nothing at the end.
  std::optional<batch> next();

private:
  [[noreturn]] void refuse() const;

  shared_array<char> left_;
  std::string origin_;
  uint64_t rows_to_skip_ = 0;
};

} // namespace volley
