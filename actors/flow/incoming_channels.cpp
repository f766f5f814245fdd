#include "actors/flow/incoming_channels.hpp"

namespace volley {
namespace {

constexpr const char* lost_worker_fault = "WorkerRpcFailed";

} // namespace

query_error lost_worker_error(std::string_view what_happened) {
  return query_error{error_category::runtime_failure, "{}", what_happened}
      .hint("Run the statement again.")
      .fault(lost_worker_fault);
}

bool is_lost_worker(const query_error& error) {
  return error.fault_name() == lost_worker_fault;
}

void incoming_channels::count_frame(schema::ChannelPlace::Reader place) {
  if (frames_[{place.getEdge(), place.getWriter()}]++ != place.getEarlierFrames())
    throw lost_worker_error("A frame was lost between two nodes.");
}

void incoming_channels::end(schema::ChannelPlace::Reader place) {
  VOLLEY_ASSERT(open_count_ > 0);
  count_frame(place);
  --open_count_;
}

} // namespace volley
