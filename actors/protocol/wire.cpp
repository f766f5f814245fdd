#include "actors/protocol/messages.hpp"

#include "runtime/frames/frame_check.hpp"
#include "runtime/memory/buffer.hpp"

#include <caf/actor_system_config.hpp>

namespace volley {
namespace {

/// CAF cuts a message's length to 32 bits without a word. The rest is for what travels beside a frame.
constexpr uint64_t most_wire_bytes = uint64_t{1} << 31U;

caf::error write_bytes(caf::serializer& output, const shared_array<char>& bytes) {
  uint64_t size = bytes.size();
  if (caf::error failure = output(size))
    return failure;
  return output.apply_raw(size, const_cast<char*>(bytes.data())); // A serializer only reads them.
}

/// CAF writes a message on its network thread, which an exception would end.
caf::error write_flattened(caf::serializer& output, const auto& message) try {
  return write_bytes(output, message.flatten());
} catch (const std::exception&) {
  return caf::sec::runtime_error;
}

/// CAF silently drops a message that cannot be read, and its query would wait in vain. So if memory and spill
/// space are both used up, the message comes in beside the budget, and the query fails when it keeps it.
shared_array<char> room_for_message(size_t size) {
  try {
    return buffer<char>{size}.share();
  } catch (const query_error&) {
    const auto block = std::make_shared<std::vector<char>>(size + memory::padding_bytes);
    return {block, block->data(), size};
  }
}

/// This too runs on the network thread.
caf::error read_bytes(caf::deserializer& input, const std::function<void(shared_array<char>)>& take) try {
  uint64_t size = 0;
  if (caf::error failure = input(size))
    return failure;
  if (size > most_wire_bytes)
    return caf::sec::invalid_argument;
  shared_array<char> bytes = room_for_message(size);
  if (caf::error failure = input.apply_raw(size, const_cast<char*>(bytes.data()))) // Nobody shares them yet.
    return failure;
  take(std::move(bytes));
  return caf::none;
} catch (const std::exception&) {
  return caf::sec::invalid_argument;
}

/// Unlike `add_message_type`, this does not also compile streams and vectors of the type.
template <class Message>
void add_type(caf::actor_system_config& config, const std::string& name) {
  config.type_names_by_rtti.emplace(typeid(Message), name);
  config.value_factories_by_name.emplace(name, &caf::make_type_erased_value<Message>);
  config.value_factories_by_rtti.emplace(typeid(Message), &caf::make_type_erased_value<Message>);
}

template <class... Roots>
void add_control_types(caf::actor_system_config& config) {
  (add_type<control<Roots>>(config, fmt::format("{:x}", capnp::typeId<Roots>())), ...);
}

} // namespace

caf::error inspect(caf::serializer& output, sealed_message& message) {
  return write_flattened(output, message);
}

caf::error inspect(caf::deserializer& input, sealed_message& message) {
  return read_bytes(input, [&](const shared_array<char>& bytes) { message = sealed_message{bytes}; });
}

caf::error inspect(caf::serializer& output, frame& content) {
  return write_flattened(output, content);
}

caf::error inspect(caf::deserializer& input, frame& content) {
  return read_bytes(input, [&](shared_array<char> bytes) { content = read_checked_frame(std::move(bytes)); });
}

caf::error inspect(caf::serializer& output, query_plan& plan) {
  return write_bytes(output, plan.bytes());
}

caf::error inspect(caf::deserializer& input, query_plan& plan) {
  return read_bytes(input, [&](const shared_array<char>& bytes) { plan = query_plan{bytes.span()}; });
}

caf::error inspect(caf::serializer& output, actor_list& list) {
  return output(list.actors);
}

caf::error inspect(caf::deserializer& input, actor_list& list) {
  return input(list.actors);
}

frame ready_for_wire(const frame& content) {
  if (content.size_bytes() > most_wire_bytes)
    throw query_error{error_category::invalid_input,
                      "A batch of [{}] bytes is too large to send to another node.", content.size_bytes()}
        .hint("The limit is [{}]. Select fewer or shorter values.", most_wire_bytes);
  return frame::of_message(content.flatten());
}

void add_wire_types(caf::actor_system_config& config) {
  add_type<frame>(config, "frame");
  add_type<query_plan>(config, "plan");
  add_type<actor_list>(config, "actors");
  add_control_types<schema::OpenQuery, schema::QueryOrder, schema::QueryClosed, schema::SlotNews,
                    schema::StartStage, schema::PartitionsStarted, schema::EdgeOrder, schema::ChannelPlace,
                    schema::Credit, schema::Progress, schema::Failure, schema::CancelRequest,
                    schema::Greeting, schema::QueryList, schema::NodeReport>(config);
}

} // namespace volley
