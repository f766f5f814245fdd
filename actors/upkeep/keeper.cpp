#include "actors/upkeep/keeper.hpp"

#include "actors/protocol/alarm_clock.hpp"
#include "actors/query/controller.hpp"
#include "actors/upkeep/supervisor.hpp"
#include "runtime/realtime/supervisors.hpp"
#include "runtime/upkeep/retention.hpp"

namespace volley {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;
using steady_clock = std::chrono::steady_clock;

/// However often a stream commits, the tables are looked over no more often than this.
constexpr milliseconds shortest_pause = 100ms;
/// Retention follows the clock, and other processes publish without telling this one.
constexpr milliseconds longest_pause = 60s;
constexpr milliseconds pause_for_realtime_rows = 500ms;
constexpr milliseconds first_pause_after_failure = 250ms;
constexpr milliseconds rest_of_failed_chore = 10s;

class merge_listener final : public query_listener {
public:
  explicit merge_listener(keeper_actor keeper) : keeper_{std::move(keeper)} {}

  void on_start(const query_start& /*start*/) override {}
  void on_rows(shared_array<char> /*text*/, size_t /*rows*/) override {}
  void on_end(uint64_t /*rows*/) override { caf::anon_send(keeper_, merge_end{}); }
  void on_error(const query_error& error) override { caf::anon_send(keeper_, merge_end{error}); }

private:
  keeper_actor keeper_;
};

/// It has a thread of its own.
class keeper {
public:
  static constexpr const char* name = "keeper";

  keeper(keeper_actor::pointer self, node_context* node)
      : self_{self}, node_{*node}, tables_{*node->tables} {}

  keeper(const keeper&) = delete;
  keeper& operator=(const keeper&) = delete;

  ~keeper() {
    for (const auto& [id, running] : supervisors_)
      caf::anon_send_exit(running, caf::exit_reason::user_shutdown);
  }

  keeper_actor::behavior_type make_behavior() {
    self_->set_down_handler([this](caf::down_msg& down) {
      std::erase_if(supervisors_, [&](const auto& entry) { return entry.second.address() == down.source; });
      look_again_in(0ms);
    });
    return {handler(this, &keeper::on_tidy), handler(this, &keeper::on_tick),
            handler(this, &keeper::on_merge_end)};
  }

  void fail(const query_error& error) { node_.log("The upkeep of the catalog failed: " + error.describe()); }

private:
  struct chore {
    void (keeper::*work)();
    steady_time rests_until = {};
  };

  struct setback {
    milliseconds pause{0};
    steady_time until;
  };

  void on_tidy(tidy_atom) { look_again_at(last_look_ + shortest_pause); }

  void on_tick(caf::tick_atom) {
    if (!alarm_.take_tick())
      return;
    last_look_ = steady_clock::now();
    attempt(erasing_);
    if (!node_.options.keeps_tables)
      return;
    look_again_in(longest_pause);
    for (chore& next : table_chores_)
      attempt(next);
  }

  /// A chore that fails rests a while, and holds up no other: streams stop if merges do.
  void attempt(chore& next) {
    if (steady_clock::now() >= next.rests_until) {
      try {
        return (this->*next.work)();
      } catch (...) {
        fail(current_error());
        next.rests_until = steady_clock::now() + rest_of_failed_chore;
      }
    }
    look_again_at(next.rests_until);
  }

  void erase_files() {
    if (const std::optional<milliseconds> wait = tables_.tidy())
      look_again_in(*wait);
  }

  void apply_retention() {
    if (const size_t dropped = apply_retention_rules(tables_); dropped > 0)
      node_.log(fmt::format("Retention rules hid [{}] segments.", dropped));
  }

  /// Every broker that may reach Kafka has an actor for each, which waits while another holds the claim.
  void start_supervisors() {
    if (node_.options.kafka_servers.empty() || node_.is_draining)
      return;
    for (auto& [id, spec] : read_supervisors(tables_))
      if (!spec.boolean_or("suspended", false) && !supervisors_.contains(id))
        supervisors_[id] = spawn_supervisor(self_, node_, id, std::move(spec));
  }

  void on_merge_end(const merge_end& end) {
    const std::string table_name = *std::exchange(merging_, std::nullopt);
    if (end.failure) {
      setback& held = setbacks_[table_name];
      held.pause = std::clamp(2 * held.pause, first_pause_after_failure, longest_pause);
      held.until = steady_clock::now() + held.pause;
      // A conflict means only that someone else changed the table first.
      if (end.failure->category() != error_category::conflict && !node_.is_draining)
        node_.log(fmt::format("A merge in table [{}] failed: {}", table_name, end.failure->describe()));
    } else {
      setbacks_.erase(table_name);
    }
    look_again_in(0ms);
  }

  void start_merge() {
    if (merging_)
      return;
    const auto snapshot = tables_.snapshot();
    std::vector<std::string> names = snapshot->table_names();
    std::ranges::rotate(names, std::ranges::upper_bound(names, last_merged_)); // Tables take turns.
    for (const std::string& table_name : names) {
      if (std::optional<merge_choice> choice = choose(*snapshot, table_name)) {
        launch({table_name, snapshot, std::move(*choice)});
        return;
      }
    }
  }

  std::optional<merge_choice> choose(const versioned_snapshot& snapshot, const std::string& table_name) {
    if (const auto held = setbacks_.find(table_name);
        held != setbacks_.end() && steady_clock::now() < held->second.until) {
      look_again_at(held->second.until);
      return std::nullopt;
    }
    const auto segments = snapshot.segments_of(table_name);
    if (std::ranges::any_of(*segments, &segment_record::is_realtime))
      look_again_in(pause_for_realtime_rows);
    return choose_merge(*segments, tables_.replaced_versions(table_name), tables_.now());
  }

  void launch(merge_order merge) {
    const busy_count::token starting = node_.controllers.enter(); // A node that is stopping waits for this.
    if (node_.is_draining)
      return;
    last_merged_ = merge.table;
    spawn_controller(self_->system(), node_, statement{std::move(merge), surroundings_of(node_)},
                     std::make_shared<merge_listener>(keeper_actor{self_}));
    merging_ = last_merged_;
  }

  void look_again_in(milliseconds pause) { look_again_at(steady_clock::now() + pause); }

  void look_again_at(steady_time wanted) { alarm_.set(self_, wanted); }

  keeper_actor::pointer self_;
  node_context& node_;
  catalog& tables_;
  steady_time last_look_;
  alarm_clock alarm_;
  chore erasing_{&keeper::erase_files};
  std::array<chore, 3> table_chores_{
      {{&keeper::apply_retention}, {&keeper::start_merge}, {&keeper::start_supervisors}}};
  std::optional<std::string> merging_;
  std::string last_merged_;
  std::map<std::string, setback> setbacks_; ///< By table.
  std::map<std::string, supervisor_actor> supervisors_;
};

} // namespace

keeper_actor spawn_keeper(caf::actor_system& system, node_context& node) {
  return system.spawn<actor_shell<keeper_actor, keeper>, caf::detached>(&node);
}

} // namespace volley
