#pragma once

#include "actors/engine.hpp"
#include "app/http/router.hpp"

/// The calls of docs/http-api.md, by subject. The engine must outlive the server's run.
namespace volley {

/// Running, cancelling and listing queries.
void add_query_routes(router& routes, engine& node);
/// Starting ingestions, and following them.
void add_task_routes(router& routes, engine& node);
/// Appending rows, and looking after segments.
void add_table_routes(router& routes, engine& node);
/// Reading from Kafka.
void add_supervisor_routes(router& routes, engine& node);
/// Health, version and the list of tables.
void add_status_routes(router& routes, engine& node);

/// What nodes, queries and actors are doing: for `volley top`, the console and Prometheus.
void add_monitor_routes(router& routes, engine& node);

inline plain_handler handler_on(engine& node, http_response (*handle)(engine&, const http_request&)) {
  return [&node, handle](const http_request& request) { return handle(node, request); };
}

inline plain_handler always_answering(http_response response) {
  return [response = std::move(response)](const http_request&) { return response; };
}

} // namespace volley
