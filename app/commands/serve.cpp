#include "app/api/routes.hpp"
#include "app/api/uploads.hpp"
#include "app/commands/commands.hpp"
#include "app/log/log.hpp"
#include "runtime/formats/file_listing.hpp"

#include <filesystem>
#include <sys/resource.h>

namespace volley {
namespace {

/// Each connection takes a descriptor, and the usual soft limit of 1,024 is below the queue's length.
void allow_more_open_files() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

/// Any reader could select a file under a read root.
void check_secrets_are_out_of_reach(const server_config& config) {
  const auto& cluster_tls = config.engine.cluster.tls;
  const std::string& tls_folder = config.listen.tls_folder;
  for (const std::string& secret :
       {config.listen.users_file, tls_folder.empty() ? "" : tls_folder + "/tls.key",
        cluster_tls ? cluster_tls->key : ""})
    for (const std::string& root : config.engine.files.read_roots)
      if (!is_url(root) && std::filesystem::exists(secret) &&
          *std::filesystem::relative(secret, root).begin() != "..")
        throw query_error{error_category::forbidden,
                          "[{}] lies under the read root [{}], where any query could read it.", secret, root}
            .hint("Move it elsewhere.");
}

} // namespace

exit_code run_serve(server_config config) {
  check_secrets_are_out_of_reach(config);
  allow_more_open_files();
  // The engine goes first at the end, since its last words to listeners still reach the server's responders.
  http_server server{config.listen};
  uploads uploaded{config.engine.data_folder};
  config.engine.files.data_folder = config.engine.data_folder;
  config.engine.cluster.http_port = server.port();
  config.engine.keeps_tables = true;
  config.engine.log = log_info;
  engine node{config.engine};

  router routes;
  add_query_routes(routes, node);
  add_native_routes(routes, node);
  add_task_routes(routes, node);
  add_statement_routes(routes, node);
  add_table_routes(routes, node);
  add_supervisor_routes(routes, node);
  add_lookup_routes(routes, node);
  add_status_routes(routes, node);
  add_avatica_routes(routes, node);
  add_drill_routes(routes, node);
  add_monitor_routes(routes, node);
  add_access_routes(routes);
  add_load_routes(routes, node);
  add_console_routes(routes);
  uploaded.add_routes(routes);

  for (const std::string& key : config.ignored_keys)
    log_info(fmt::format("Property [{}] has no effect in Volley.", key));
  if (const cluster_options& cluster = node.options().cluster; cluster.is_member())
    log_info(fmt::format("This node has the role [{}] and the cluster port {}.", name_of(cluster.role),
                         cluster.port.value_or(0)));
  log_info(
      fmt::format("Volley {} is listening on {} with {} threads, {} MiB of memory and the data folder [{}].",
                  VOLLEY_VERSION, server.url(), node.options().threads, node.options().memory_bytes >> 20U,
                  config.engine.data_folder));
  server.run(routes, node.options().memory_bytes, [&] {
    log_info("Finishing what runs. Another signal stops at once.");
    return node.drain(config.drain_limit);
  });
  log_info("Stopping.");
  return exit_code::success;
}

} // namespace volley
