#pragma once

#include "actors/engine.hpp"
#include "runtime/results/result_envelope.hpp"

namespace volley {

/// Turns what a `query_listener` hears into one well-formed body.
class result_framing {
public:
  result_framing(const query_start& start, const std::string& format, result_headers headers)
      : envelope_{{.format = format,
                   .columns = start.columns,
                   .time_zone = start.settings.time_zone,
                   .stringify_arrays = start.settings.stringify_arrays},
                  headers} {}

  const std::string& content_type() const { return envelope_.content_type(); }
  const std::string& opening() const { return envelope_.opening(); }
  const std::string& closing() const { return envelope_.closing(had_rows_); }

  /// The part of the next piece that belongs in the body.
  shared_array<char> trim(const shared_array<char>& piece) {
    const size_t dropped = std::exchange(had_rows_, true) ? 0 : envelope_.bytes_to_drop();
    return piece.slice(dropped, piece.size() - dropped);
  }

private:
  result_envelope envelope_;
  bool had_rows_ = false;
};

} // namespace volley
