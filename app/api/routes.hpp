#pragma once

#include "actors/engine.hpp"
#include "app/http/router.hpp"

/// The calls of docs/http-api.md, by subject. The engine must outlive the server's run.
namespace volley {

/// Running, cancelling and listing queries.
void add_query_routes(router& routes, engine& node);
/// Druid's native JSON queries.
void add_native_routes(router& routes, engine& node);
/// Starting ingestions, and following them.
void add_task_routes(router& routes, engine& node);
/// Queries whose results are stored, to be fetched later.
void add_statement_routes(router& routes, engine& node);
/// Appending rows, and looking after segments.
void add_table_routes(router& routes, engine& node);
/// Reading from Kafka.
void add_supervisor_routes(router& routes, engine& node);
/// Saving and listing lookups.
void add_lookup_routes(router& routes, engine& node);
/// Health, version and the list of tables.
void add_status_routes(router& routes, engine& node);

/// JDBC, through Avatica's JSON.
void add_avatica_routes(router& routes, engine& node);
/// Drill's REST API.
void add_drill_routes(router& routes, engine& node);
/// What nodes, queries and actors are doing: for `volley top`, the console and Prometheus.
void add_monitor_routes(router& routes, engine& node);

/// Who is logged in, and the role that each route needs.
void add_access_routes(router& routes);
/// The web console's page at `/`, and what it links to.
void add_console_routes(router& routes);
/// For the console: browsing the read roots, and planning a load as `volley load` does.
void add_load_routes(router& routes, engine& node);

inline requester requester_of(const http_user& user) {
  return {.user = user.name, .is_admin = user.role == access_role::admin};
}

/// The queries and tasks that the request's user may see, oldest first, and without secrets.
std::vector<query_report> visible_queries(engine& node, const http_request& request,
                                          query_scope scope = query_scope::cluster);

inline plain_handler handler_on(engine& node, http_response (*handle)(engine&, const http_request&)) {
  return [&node, handle](const http_request& request) { return handle(node, request); };
}

/// It needs no helper thread, so the health check is answered however busy those are.
inline streaming_handler always_answering(http_response response) {
  return [response = std::move(response)](const http_request&,
                                          const std::shared_ptr<http_responder>& responder) {
    responder->reply(response);
  };
}

} // namespace volley
