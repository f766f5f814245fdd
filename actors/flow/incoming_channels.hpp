#pragma once

#include "runtime/base/error.hpp"
#include "schema/control.capnp.h"

#include <map>

namespace volley {

/// The error of a query that lost a node or a connection. It alone is worth another attempt.
query_error lost_worker_error(std::string_view what_happened);
bool is_lost_worker(const query_error& error);

/// The channels that lead to one receiver. A frame that is missing or out of turn is an error, so that a
/// broken connection cannot shorten a result.
class incoming_channels {
public:
  explicit incoming_channels(uint32_t count) : open_count_{count} {}

  void count_frame(schema::ChannelPlace::Reader place);
  void end(schema::ChannelPlace::Reader place);
  bool have_ended() const { return open_count_ == 0; }

private:
  uint32_t open_count_;
  std::map<std::pair<uint32_t, uint32_t>, uint64_t> frames_; ///< By edge and writer.
};

} // namespace volley
