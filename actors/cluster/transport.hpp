#pragma once

#include "actors/engine_options.hpp"

#include <caf/fwd.hpp>

/// Connections between nodes, over CAF's I/O module, or its OpenSSL module if there are certificates.
namespace volley {

/// Checks the options, and loads the modules. Throws a `query_error`.
void configure_transport(caf::actor_system_config& config, const cluster_options& options);

/// Lets other nodes dial an actor, and returns the port.
uint16_t publish(caf::actor_system& system, const caf::strong_actor_ptr& actor,
                 const cluster_options& options);

/// The actor that the node at `host:port` publishes. It blocks, and throws if there is no answer.
caf::strong_actor_ptr dial(caf::actor_system& system, const std::string& address,
                           const cluster_options& options);

/// `host:port`, as other nodes should dial this one.
std::string advertised_address(const cluster_options& options, uint16_t port);

} // namespace volley
