#pragma once

#include "actors/flow/slot_pool.hpp"
#include "actors/protocol/conversions.hpp"
#include "runtime/execution/query_plan.hpp"
#include "runtime/frames/frame.hpp"

#include <caf/typed_event_based_actor.hpp>

#include <functional>

/// The typed interfaces of the actors. They name each other, so they stand together. What may cross between
/// nodes is a `control` message, a plan, a frame or a list of actors.
namespace volley {

using steady_time = std::chrono::steady_clock::time_point;

/// Each message that carries one says what they are.
struct actor_list {
  std::vector<caf::strong_actor_ptr> actors;
};

/// Controller to broker: queue this query for a slot.
struct admission {
  slot_ticket ticket;
  std::optional<steady_time> deadline;
  std::shared_ptr<const query_report> report;
};

/// Controller to broker. One with an end time is the last, and frees the slot.
struct report_update {
  std::shared_ptr<const query_report> report;
};

/// Broker to controller.
struct broker_news {
  slot_event event = slot_event::GRANTED;
};

/// Ends a query.
struct stop_order {
  std::optional<query_error> reason; ///< None if a user cancelled it.
};

/// Stage to controller.
struct stage_started {
  uint64_t query = 0;
  uint32_t stage = 0;
  actor_list partitions;
};

/// Stage to controller.
struct stage_progress {
  uint64_t query = 0;
  uint32_t stage = 0;
  bool is_finished = false;
  bool left_input_unread = false;
  std::vector<partition_report> partitions;
};

/// Something that may block, and what its sender does afterwards. `work` must own what it uses, since the
/// sender may be gone by then.
struct errand {
  std::function<void()> work;
  std::function<void(const std::optional<query_error>& failure)> then;
};

struct errand_done {
  std::function<void()> resume;
};

/// Membership to worker: frames to or from this node may have been lost.
struct lost_node {
  std::string name;
};

struct pending_append;

/// Engine to appender.
struct append_order {
  std::shared_ptr<pending_append> pending;
};

/// A merge's listener to keeper.
struct merge_end {
  std::optional<query_error> failure;
};

using start_atom = caf::atom_constant<caf::atom("start")>;
using work_atom = caf::atom_constant<caf::atom("work")>;
using poll_atom = caf::atom_constant<caf::atom("poll")>;
using suspend_atom = caf::atom_constant<caf::atom("suspend")>;
using resume_atom = caf::atom_constant<caf::atom("resume")>;
using queued_atom = caf::atom_constant<caf::atom("queued")>;
using consumed_atom = caf::atom_constant<caf::atom("consumed")>;
using tidy_atom = caf::atom_constant<caf::atom("tidy")>;

/// Has a thread of its own, and runs one errand at a time. The catalog actor is one.
using errand_actor = caf::typed_actor<caf::reacts_to<errand>>;
using errand_sender = caf::typed_actor<caf::reacts_to<errand_done>>;

/// The far end of a channel.
using receiver_actor =
    caf::typed_actor<caf::reacts_to<control<schema::ChannelPlace>, frame>, // Answered, sooner or later, by
                                                                           // `Credit`.
                     caf::reacts_to<control<schema::ChannelPlace>>>;       // The channel has ended.

/// Runs one operator pipeline, a slice at a time.
using partition_actor =
    receiver_actor::extend<caf::reacts_to<work_atom>,               // From itself: work for another slice.
                           caf::reacts_to<control<schema::Credit>>, // A receiver has room again.
                           caf::reacts_to<control<schema::EdgeOrder>, actor_list>, // A reader has started, or
                                                                                   // needs nothing more.
                           caf::reacts_to<poll_atom>,                              // Answered by `Progress`.
                           caf::reacts_to<suspend_atom>,                           // Spill, and stop working.
                           caf::reacts_to<resume_atom>>;

/// Follows the partitions of one stage.
using stage_actor =
    caf::typed_actor<caf::reacts_to<start_atom>, // Ask the workers for partitions.
                     caf::reacts_to<control<schema::PartitionsStarted>, actor_list>, // One worker's answer.
                     caf::reacts_to<control<schema::EdgeOrder>, actor_list>, // Passed on to every partition.
                     caf::reacts_to<poll_atom>,                              // Answered by `stage_progress`.
                     caf::reacts_to<control<schema::Progress>>>;

/// Grants slots, receives shared inputs, and spawns partitions.
using worker_actor = receiver_actor::extend<
    caf::reacts_to<control<schema::OpenQuery>, query_plan, actor_list>, // Answered by `SlotNews`.
    caf::reacts_to<control<schema::QueryOrder>>,
    caf::reacts_to<control<schema::StartStage>>, // Answered by `PartitionsStarted`.
    caf::reacts_to<lost_node>,                   // Fail the queries that it takes part in.
    caf::reacts_to<stop_order>,                  // The node is stopping: drop every query, and take no more.
    caf::reacts_to<tidy_atom>,                   // From itself: return unused memory and disk space.
    caf::reacts_to<errand_done>>;

/// Sees one statement through, and receives its result.
using controller_actor =
    receiver_actor::extend<caf::reacts_to<start_atom>,  // Compile, then ask the broker.
                           caf::reacts_to<queued_atom>, // The broker accepts it, but has no slot yet.
                           caf::reacts_to<broker_news>, // Of the broker's slot.
                           caf::reacts_to<control<schema::SlotNews>>, // Of a worker's slot.
                           caf::reacts_to<stage_started>,             // Open the edges into that stage.
                           caf::reacts_to<stage_progress>, // Counters, and perhaps room for another stage.
                           caf::reacts_to<control<schema::Failure>>,     // Retry or fail.
                           caf::reacts_to<control<schema::QueryClosed>>, // A worker writes no more segments.
                           caf::reacts_to<consumed_atom>,                // The client has taken a piece.
                           caf::reacts_to<stop_order>,                   // Cancelled, timed out or refused.
                           caf::reacts_to<caf::tick_atom>, // From the broker, while it holds a slot.
                           caf::reacts_to<errand_done>>;

/// Admits queries, times them, and keeps their reports.
using broker_actor =
    caf::typed_actor<caf::reacts_to<admission>, // Answered by `broker_news`, `queued_atom` or `stop_order`.
                     caf::reacts_to<report_update>,  // The sender's report as it is now.
                     caf::reacts_to<suspend_atom>,   // The sender gives up its slot.
                     caf::reacts_to<resume_atom>,    // The sender queues again.
                     caf::reacts_to<stop_order>,     // Passed on to every controller.
                     caf::reacts_to<caf::tick_atom>, // From itself, while there are queries.
                     caf::reacts_to<errand_done>, caf::replies_to<control<schema::CancelRequest>>::with<bool>,
                     caf::replies_to<caf::get_atom>::with<control<schema::QueryList>>>;

/// Erases, merges and drops segments.
using keeper_actor = caf::typed_actor<caf::reacts_to<tidy_atom>,      // The tables have changed.
                                      caf::reacts_to<caf::tick_atom>, // From itself: look them over.
                                      caf::reacts_to<merge_end>>;

/// Writes realtime segments.
using appender_actor = caf::typed_actor<caf::reacts_to<append_order>,
                                        caf::reacts_to<caf::tick_atom>>; // From itself: commit.

/// Finds the other nodes and notices their loss. It is what the cluster port publishes.
using member_actor =
    caf::typed_actor<caf::reacts_to<control<schema::Greeting>, actor_list>,
                     caf::reacts_to<caf::update_atom>, // This node's state has changed: greet everyone again.
                     caf::reacts_to<caf::tick_atom>,   // From itself: dial whoever is missing.
                     caf::reacts_to<errand_done>,
                     caf::replies_to<caf::get_atom>::with<control<schema::NodeReport>>>;

// How these cross between nodes.
caf::error inspect(caf::serializer& output, sealed_message& message);
caf::error inspect(caf::deserializer& input, sealed_message& message);
caf::error inspect(caf::serializer& output, frame& content);
caf::error inspect(caf::deserializer& input, frame& content);
caf::error inspect(caf::serializer& output, query_plan& plan);
caf::error inspect(caf::deserializer& input, query_plan& plan);
caf::error inspect(caf::serializer& output, actor_list& list);
caf::error inspect(caf::deserializer& input, actor_list& list);

template <class Root>
caf::error inspect(caf::serializer& output, control<Root>& sent) {
  sealed_message message = sent.message();
  return inspect(output, message);
}

template <class Root>
caf::error inspect(caf::deserializer& input, control<Root>& received) try {
  sealed_message message;
  caf::error failure = inspect(input, message);
  if (!failure)
    received = control<Root>{std::move(message)};
  return failure;
} catch (const std::exception&) { // It would end CAF's network thread.
  return caf::sec::invalid_argument;
}

/// The frame in one piece, so that nothing can fail once CAF has it. Throws if it cannot be sent.
frame ready_for_wire(const frame& content);

/// A type that is not added here would reach another node as an empty message.
void add_wire_types(caf::actor_system_config& config);

} // namespace volley

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(volley::admission)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(volley::report_update)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(volley::broker_news)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(volley::stop_order)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(volley::stage_started)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(volley::stage_progress)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(volley::errand)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(volley::errand_done)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(volley::lost_node)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(volley::append_order)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(volley::merge_end)
