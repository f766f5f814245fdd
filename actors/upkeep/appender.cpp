#include "actors/upkeep/appender.hpp"

#include "actors/node/broker.hpp"
#include "runtime/memory/memory_budget.hpp"
#include "runtime/realtime/append_stream.hpp"

namespace volley {

struct pending_append {
  append_request request;
  append_callback done;
  busy_count::token busy;
  uint64_t cost_bytes = 0;
};

namespace {

using namespace std::chrono_literals;

/// Each commit makes a segment, and merges must keep up with them.
constexpr auto shortest_commit_interval = 25ms;
/// What a request costs beside its lines, so that a flood of empty ones is bounded too.
constexpr uint64_t request_overhead_bytes = 1024;

uint64_t most_pending_bytes() {
  return std::min<uint64_t>(memory::limit_bytes() / 8, uint64_t{256} << 20U);
}

/// It has a thread of its own.
class appender {
public:
  static constexpr const char* name = "appender";

  appender(appender_actor::pointer self, node_context* node)
      : self_{self}, node_{*node}, stream_{*node->tables} {}

  appender_actor::behavior_type make_behavior() {
    return {handler(this, &appender::on_append), handler(this, &appender::on_tick)};
  }

  void fail(const query_error& error) { node_.log("Failed to answer an append: " + error.describe()); }

private:
  using append_group = std::vector<std::shared_ptr<pending_append>>;

  void on_append(const append_order& order) {
    if (groups_.empty())
      self_->scheduled_send(self_, last_commit_ + shortest_commit_interval, caf::tick_atom::value);
    const append_request& request = order.pending->request;
    groups_[{request.table, request.layout.time_field}].push_back(order.pending);
  }

  void on_tick(caf::tick_atom) {
    last_commit_ = std::chrono::steady_clock::now();
    for (const auto& [destination, group] : std::exchange(groups_, {}))
      commit(group);
    self_->send(node_.keeper, tidy_atom::value);
  }

  void commit(const append_group& group) {
    std::vector<append_request> requests;
    for (const auto& pending : group)
      requests.push_back(std::move(pending->request));
    std::vector<append_outcome> outcomes;
    try {
      std::ranges::copy(stream_.commit(requests), std::back_inserter(outcomes));
    } catch (...) {
      outcomes.assign(group.size(), current_error());
    }
    requests.clear();
    for (size_t index = 0; index < group.size(); ++index) {
      node_.pending_append_bytes -= group[index]->cost_bytes;
      group[index]->done(outcomes[index]);
    }
  }

  appender_actor::pointer self_;
  node_context& node_;
  append_stream stream_;
  std::map<std::pair<std::string, std::string>, append_group> groups_; ///< By table and time field.
  steady_time last_commit_;
};

} // namespace

appender_actor spawn_appender(caf::actor_system& system, node_context& node) {
  return system.spawn<actor_shell<appender_actor, appender>, caf::detached>(&node);
}

void queue_append(node_context& node, append_request request, append_callback done) {
  check_request(request);
  busy_count::token busy = node.controllers.enter();
  if (node.is_draining)
    throw draining_error();
  const uint64_t cost = request.lines.size() + request_overhead_bytes;
  if (const uint64_t ahead = node.pending_append_bytes.fetch_add(cost);
      ahead > 0 && ahead + cost > most_pending_bytes()) {
    node.pending_append_bytes -= cost;
    throw query_error{error_category::capacity_exceeded,
                      "[{}] bytes of appends are already waiting to be written.", ahead}
        .hint("Try again shortly.");
  }
  caf::anon_send(node.appender, append_order{std::make_shared<pending_append>(pending_append{
                                    std::move(request), std::move(done), std::move(busy), cost})});
}

} // namespace volley
