#include "actors/upkeep/supervisor.hpp"

#include "actors/node/broker.hpp"
#include "actors/query/controller.hpp"
#include "runtime/columns/gather.hpp"
#include "runtime/realtime/kafka_reader.hpp"
#include "runtime/results/result_frames.hpp"
#include "sql/ingestion/message_shaping.hpp"

#include <future>

namespace volley {
namespace {

constexpr std::chrono::seconds pause_after_catalog_failure{15};

/// Gathers a whole result in the `frames_format`.
class result_gatherer final : public query_listener {
public:
  void on_start(const query_start& start) override {
    result_.columns = start.columns;
    handle_ = start.handle;
  }

  void on_rows(shared_array<char> piece, size_t /*rows*/) override {
    pieces_.append(piece.span());
    handle_.consumed();
  }

  void on_end(uint64_t /*rows*/) override { ended_.set_value(std::nullopt); }
  void on_error(const query_error& error) override { ended_.set_value(error); }

  parsed_messages await() {
    if (const std::optional<query_error> error = outcome_.get())
      throw query_error{*error};
    std::vector<batch> parts;
    frames_reader reader{pieces_.share(), "memory"};
    while (std::optional<batch> part = reader.next())
      parts.push_back(std::move(*part));
    if (!parts.empty())
      result_.rows = concatenate(parts);
    return std::move(result_);
  }

private:
  parsed_messages result_;
  query_handle handle_;
  buffer<char> pieces_;
  std::promise<std::optional<query_error>> ended_;
  std::future<std::optional<query_error>> outcome_ = ended_.get_future();
};

class supervisor {
public:
  static constexpr const char* name = "supervisor";

  supervisor(supervisor_actor::pointer self, node_context* node, std::string id, json spec)
      : self_{self}, node_{*node}, id_{std::move(id)},
        reader_{*node->tables, id_, std::move(spec), node->options.kafka_servers,
                std::bind_front(&supervisor::shape, this)} {}

  supervisor_actor::behavior_type make_behavior() {
    self_->send(self_, caf::tick_atom::value);
    return {handler(this, &supervisor::on_tick)};
  }

  /// The reader deals with failures itself, unless it cannot even record them.
  void fail(const query_error& error) {
    log(error.describe());
    self_->delayed_send(self_, pause_after_catalog_failure, caf::tick_atom::value);
  }

private:
  void on_tick(caf::tick_atom) {
    if (node_.is_draining)
      return self_->quit();
    const kafka_reader::step_outcome outcome = reader_.step();
    if (outcome.has_ended)
      return self_->quit();
    if (outcome.has_committed)
      self_->send(node_.keeper, tidy_atom::value);
    if (!outcome.new_error.empty() && !node_.is_draining)
      log(outcome.new_error);
    self_->delayed_send(self_, outcome.pause, caf::tick_atom::value);
  }

  parsed_messages shape(const json& task, std::span<const std::string_view> messages, const table* existing) {
    return native::shape_messages(task, messages, existing, [this](sql_request request) {
      const busy_count::token starting = node_.controllers.enter(); // A node that is stopping waits for this.
      if (node_.is_draining)
        throw draining_error();
      const auto gatherer = std::make_shared<result_gatherer>();
      own_query wanted{std::move(request), fmt::format("-- The messages of supervisor [{}]", id_)};
      spawn_controller(self_->system(), node_, statement{std::move(wanted), surroundings_of(node_)},
                       gatherer);
      return gatherer->await();
    });
  }

  void log(const std::string& cause) const {
    node_.log(fmt::format("Supervisor [{}] will try again. {}", id_, cause));
  }

  supervisor_actor::pointer self_;
  node_context& node_;
  std::string id_;
  kafka_reader reader_;
};

} // namespace

supervisor_actor spawn_supervisor(keeper_actor::pointer keeper, node_context& node, std::string id,
                                  json spec) {
  return keeper->spawn<actor_shell<supervisor_actor, supervisor>, caf::detached + caf::monitored>(
      &node, std::move(id), std::move(spec));
}

} // namespace volley
