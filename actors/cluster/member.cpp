#include "actors/cluster/member.hpp"

#include "actors/cluster/transport.hpp"
#include "actors/protocol/alarm_clock.hpp"
#include "runtime/columns/serialization.hpp"

#include <random>

namespace volley {
namespace {

using namespace std::chrono_literals;
using steady_clock = std::chrono::steady_clock;

constexpr auto first_dial_pause = 20ms;
constexpr auto longest_dial_pause = 1000ms;
/// A node that is named by another may be dialling this one just then.
constexpr auto pause_after_hearsay = 200ms;
/// Between dials to a node whose turn it is to dial, in case it cannot.
constexpr auto fallback_dial_pause = 10'000ms;
/// A lost node that is not among those to join is dialled and listed for this long.
constexpr auto memory_of_lost_node = 10min;

void write_texts(const std::vector<std::string>& texts, capnp::List<capnp::Text>::Builder output) {
  for (unsigned index = 0; index < texts.size(); ++index)
    output.set(index, as_text(texts[index]));
}

std::vector<std::string> read_texts(capnp::List<capnp::Text>::Reader input) {
  std::vector<std::string> texts;
  for (const capnp::Text::Reader text : input)
    texts.emplace_back(view_of(text));
  return texts;
}

control<schema::Greeting> make_greeting(const node_card& card) {
  draft<schema::Greeting> greeting;
  write(card.report, greeting->initNode());
  write_texts(card.storage_marks, greeting->initStorageMarks(card.storage_marks.size()));
  greeting->setCatalogId(as_text(card.catalog_id));
  write_texts(card.read_roots, greeting->initReadRoots(card.read_roots.size()));
  auto peers = greeting->initPeers(card.peers.size());
  unsigned index = 0;
  for (const auto& [name, problem] : card.peers) {
    peers[index].setName(as_text(name));
    peers[index++].setProblem(as_text(problem));
  }
  return greeting.seal();
}

node_card read_card(schema::Greeting::Reader greeting) {
  node_card card{.report = read(greeting.getNode()),
                 .storage_marks = read_texts(greeting.getStorageMarks()),
                 .catalog_id = std::string{view_of(greeting.getCatalogId())},
                 .read_roots = read_texts(greeting.getReadRoots())};
  for (const auto peer : greeting.getPeers())
    card.peers.emplace(view_of(peer.getName()), view_of(peer.getProblem()));
  return card;
}

struct peer {
  node_card card;
  member_actor member; ///< Null once it is lost.
  std::vector<caf::strong_actor_ptr> workers;
  broker_actor broker;
};

/// An address at which there should be a node.
struct contact {
  bool is_seed = false;
  bool is_dialling = false;
  bool has_dialled_us = false;
  member_actor answered; ///< Null until a dial succeeds, and after a loss.
  steady_time missing_since = steady_clock::now();
  steady_time answered_since;
  steady_time next_dial;
  std::chrono::milliseconds pause = first_dial_pause;
  std::string failure; ///< Of the last dial.
};

class member {
public:
  static constexpr const char* name = "member";

  member(member_actor::pointer self, node_context* node, node_card card)
      : self_{self}, node_{*node}, card_{std::move(card)} {
    for (const std::string& address : node_.options.cluster.join)
      contacts_[address].is_seed = true;
  }

  member_actor::behavior_type make_behavior() {
    self_->set_down_handler([this](caf::down_msg& down) { handler(this, &member::on_down)(down.source); });
    return {handler(this, &member::on_greeting), handler(this, &member::on_update),
            handler(this, &member::on_tick), handler(this, &member::on_errand_done),
            [this](caf::get_atom) { return describe(); }};
  }

  void fail(const query_error& error) { node_.log("Failed to follow the cluster: " + error.describe()); }

private:
  void on_update(caf::update_atom) {
    has_started_ = true;
    card_.report = node_.describe(self_->system());
    for (const auto& [greeting, actors, sender] : std::exchange(early_greetings_, {}))
      meet(read_card(*greeting), actors, sender);
    settle(true);
  }

  void on_greeting(const control<schema::Greeting>& greeting, const actor_list& actors) {
    const auto sender = sender_of<member_actor>(self_);
    if (!has_started_) // The port is open a moment before the node has its name.
      early_greetings_.emplace_back(greeting, actors, sender);
    else
      settle(meet(read_card(*greeting), actors, sender));
  }

  /// Whether the sender is new.
  bool meet(node_card card, const actor_list& actors, const member_actor& sender) {
    if (!sender || actors.actors.empty())
      return false;
    const std::string peer_name = card.report.name;
    if (peer_name == node_.name) {
      node_.log(fmt::format("Another node calls itself [{}]. Give each its own advertised host.", peer_name));
      return false;
    }
    if (const auto known = peers_.find(peer_name);
        known != peers_.end() && known->second.member && known->second.member != sender)
      lose(known->second); // It has restarted, sooner than its silence could be noticed.

    peer& met = peers_[peer_name];
    const bool is_new = !met.member;
    met = {.card = std::move(card),
           .member = sender,
           .workers = {actors.actors.begin(), actors.actors.end() - 1},
           .broker = caf::actor_cast<broker_actor>(actors.actors.back())};
    if (contact& known = contacts_[peer_name]; known.answered != sender) {
      known.has_dialled_us = true; // The one that dials greets first.
      known.answered = sender;
      known.answered_since = steady_clock::now();
    }
    for (const auto& [other, problem] : met.card.peers)
      if (problem.empty())
        learn_of(other);
    if (is_new) {
      self_->monitor(sender);
      const std::string& problem = card_.peers[peer_name] = find_mismatch(card_, met.card);
      node_.log(problem.empty()
                    ? fmt::format("Node [{}] joined, as [{}].", peer_name, name_of(met.card.report.role))
                    : problem);
    } else if (!met.card.peers.contains(node_.name)) {
      greet(sender);
    }
    return is_new;
  }

  void learn_of(const std::string& address) {
    if (address != node_.name && !contacts_.contains(address)) {
      contact& heard_of = contacts_[address];
      heard_of.next_dial =
          after(is_ours_to_dial(address, heard_of) ? pause_after_hearsay : fallback_dial_pause);
    }
  }

  /// If two nodes dial each other at once, CAF may use each connection one way, and then drops both as
  /// silent. So a node dials its seeds, leaves it to those whose seed it is, and otherwise goes by the names.
  bool is_ours_to_dial(const std::string& address, const contact& known) const {
    return known.is_seed || (!known.has_dialled_us && node_.name < address);
  }

  void put_off_dial(const std::string& address, contact& known) {
    known.pause = std::min(2 * known.pause, longest_dial_pause);
    known.next_dial = after(is_ours_to_dial(address, known) ? known.pause : fallback_dial_pause);
  }

  void on_down(const caf::actor_addr& gone) {
    for (auto& [address, known] : contacts_) {
      if (known.answered.address() != gone)
        continue;
      known.answered = nullptr;
      known.failure.clear();
      known.missing_since = steady_clock::now();
      // After a short-lived connection the pauses go on growing, which parts two seeds that dial in step.
      if (known.missing_since - known.answered_since > node_.options.cluster.peer_timeout)
        known.pause = first_dial_pause;
      put_off_dial(address, known);
    }
    const auto found = std::ranges::find_if(
        peers_, [&](const auto& entry) { return entry.second.member.address() == gone; });
    const bool was_peer = found != peers_.end();
    if (was_peer)
      lose(found->second);
    settle(was_peer);
  }

  void lose(peer& lost) {
    const std::string peer_name = lost.card.report.name;
    const bool has_left = lost.card.report.state == node_state::draining;
    node_.log(fmt::format("Node [{}] {}.", peer_name, has_left ? "left" : "can no longer be reached"));
    lost = {.card = std::move(lost.card)};
    card_.peers.erase(peer_name);
    for (const worker_entry& worker : node_.own_workers)
      self_->send(worker.actor, lost_node{peer_name});
    if (has_left)
      contacts_[peer_name].missing_since -= memory_of_lost_node;
  }

  void on_tick(caf::tick_atom) {
    if (alarm_.take_tick())
      settle(false);
  }

  void on_errand_done(const errand_done& done) { done.resume(); }

  control<schema::NodeReport> describe() const {
    draft<schema::NodeReport> report;
    write(node_.describe(self_->system()), *report);
    return report.seal();
  }

  void settle(bool has_news) {
    forget_lost_nodes();
    publish_view();
    if (has_news)
      for (const auto& [peer_name, known] : peers_)
        greet(known.member);
    dial_missing();
  }

  void greet(const member_actor& other) {
    actor_list actors;
    for (const worker_entry& worker : node_.own_workers)
      actors.actors.push_back(untyped(worker.actor));
    actors.actors.push_back(untyped(node_.broker));
    self_->send(other, make_greeting(card_), std::move(actors));
  }

  void forget_lost_nodes() {
    const steady_time now = steady_clock::now();
    std::erase_if(contacts_, [&](const auto& entry) {
      const contact& known = entry.second;
      return !known.answered && !known.is_seed && !known.is_dialling &&
             now - known.missing_since >= memory_of_lost_node;
    });
    std::erase_if(
        peers_, [&](const auto& entry) { return !entry.second.member && !contacts_.contains(entry.first); });
  }

  void publish_view() {
    std::vector<const node_card*> cards{&card_};
    for (const auto& [peer_name, known] : peers_)
      cards.push_back(&known.card);
    const std::set<std::string> chosen = choose_worker_nodes(card_, std::move(cards));

    cluster_view view;
    for (const auto& [peer_name, known] : peers_) {
      view.peers.push_back(describe(known));
      if (chosen.contains(peer_name))
        std::ranges::move(list_workers(known.card.report, known.workers), std::back_inserter(view.workers));
    }
    for (const auto& [address, known] : contacts_)
      if (known.is_seed && !known.answered && !peers_.contains(address))
        view.peers.push_back(
            {.report = {.name = address, .state = node_state::unreachable, .problem = known.failure}});
    // A draining node finishes its own queue itself, if nobody else can.
    if (chosen.contains(node_.name) || (view.workers.empty() && card_.report.role == node_role::all))
      view.workers.insert(view.workers.end(), node_.own_workers.begin(), node_.own_workers.end());
    std::ranges::sort(view.workers, {}, &worker_entry::name);
    node_.view = std::make_shared<const cluster_view>(std::move(view));
  }

  peer_entry describe(const peer& known) const {
    const node_report& report = known.card.report;
    if (!known.member)
      return {.report = {.name = report.name,
                         .role = report.role,
                         .state = node_state::unreachable,
                         .problem = contacts_.at(report.name).failure}};
    if (!card_.accepts(report.name)) {
      peer_entry refused{.report = report};
      refused.report.state = node_state::refused;
      refused.report.problem = card_.peers.at(report.name);
      return refused;
    }
    return {.report = report, .member = known.member, .broker = known.broker};
  }

  void dial_missing() {
    for (auto& [address, known] : contacts_) {
      if (known.answered || known.is_dialling || node_.is_draining)
        continue;
      if (known.next_dial <= steady_clock::now())
        start_dial(address, known);
      else
        alarm_.set(self_, known.next_dial);
    }
  }

  void start_dial(const std::string& address, contact& known) {
    known.is_dialling = true;
    const auto answered = std::make_shared<caf::strong_actor_ptr>();
    const auto work = [&system = self_->system(), &options = node_.options.cluster, address, answered] {
      *answered = dial(system, address, options);
    };
    const auto then = [this, address, answered](const std::optional<query_error>& failure) {
      end_dial(address, caf::actor_cast<member_actor>(*answered), failure);
    };
    // Its thread ends after this one errand.
    const errand_actor dialler = spawn_errand_actor(self_->system());
    self_->send(dialler, errand{work, then});
    self_->send_exit(dialler, caf::exit_reason::user_shutdown);
  }

  void end_dial(const std::string& address, const member_actor& answered,
                const std::optional<query_error>& failure) {
    contact& known = contacts_.at(address);
    known.is_dialling = false;
    if (failure) {
      put_off_dial(address, known);
      if (!known.answered && std::exchange(known.failure, failure->describe()) != known.failure)
        node_.log(fmt::format("Cannot reach node [{}] yet. {}", address, known.failure));
    } else {
      known.answered = answered;
      known.answered_since = steady_clock::now();
      if (answered.node() != self_->node()) {
        self_->monitor(answered);
        greet(answered);
      }
    }
    settle(false);
  }

  /// Varied, so that two nodes do not keep dialling each other at the same moment.
  steady_time after(std::chrono::milliseconds pause) {
    return steady_clock::now() + (pause * std::uniform_int_distribution{50, 100}(random_) / 100);
  }

  member_actor::pointer self_;
  node_context& node_;
  node_card card_;
  std::map<std::string, peer> peers_;       ///< By name. Each has a contact of that name.
  std::map<std::string, contact> contacts_; ///< By address.
  std::vector<std::tuple<control<schema::Greeting>, actor_list, member_actor>> early_greetings_;
  alarm_clock alarm_;
  std::minstd_rand random_{std::random_device{}()};
  bool has_started_ = false;
};

} // namespace

member_actor spawn_member(caf::actor_system& system, node_context& node, node_card card) {
  return system.spawn<actor_shell<member_actor, member>, caf::lazy_init>(&node, std::move(card));
}

} // namespace volley
