#include "actors/protocol/messages.hpp"

#include "runtime/memory/buffer.hpp"

#include <caf/actor_system_config.hpp>

namespace volley {
namespace {

/// CAF counts a message's bytes in 32 bits.
constexpr uint64_t most_message_bytes = std::numeric_limits<uint32_t>::max();

caf::error write_bytes(caf::serializer& output, const shared_array<char>& bytes) {
  uint64_t size = bytes.size();
  if (caf::error failure = output(size))
    return failure;
  return output.apply_raw(size, const_cast<char*>(bytes.data())); // A serializer only reads them.
}

/// This runs on CAF's network thread, which an exception would end.
caf::error read_bytes(caf::deserializer& input, const std::function<void(shared_array<char>)>& take) try {
  uint64_t size = 0;
  if (caf::error failure = input(size))
    return failure;
  if (size > most_message_bytes)
    return caf::sec::invalid_argument;
  buffer<char> bytes{size};
  if (caf::error failure = input.apply_raw(size, bytes.data()))
    return failure;
  take(bytes.share());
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
  return write_bytes(output, message.flatten());
}

caf::error inspect(caf::deserializer& input, sealed_message& message) {
  return read_bytes(input, [&](const shared_array<char>& bytes) { message = sealed_message{bytes}; });
}

caf::error inspect(caf::serializer& output, frame& content) {
  return write_bytes(output, content.flatten());
}

caf::error inspect(caf::deserializer& input, frame& content) {
  return read_bytes(input, [&](shared_array<char> bytes) { content = frame::of_message(std::move(bytes)); });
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
