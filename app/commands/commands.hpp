#pragma once

#include "app/client/client.hpp"
#include "app/commands/exit_code.hpp"
#include "app/commands/load_plan.hpp"
#include "app/config/server_config.hpp"

/// The commands, apart from how their arguments are spelled. Each may throw a `query_error`.
namespace volley {

/// Where the tables are: on the server at `url`, or else in this process.
struct database_location {
  std::string url;
  engine_options embedded;

  std::unique_ptr<client> open() const {
    return url.empty() ? make_embedded_client(embedded) : make_remote_client(url);
  }
};

/// Without `script`, it reads standard input: as a shell if that is a terminal.
exit_code run_sql(const database_location& location, const std::optional<std::string>& script,
                  const std::string& output_format);

/// `plan` is a logical plan in Drill's JSON.
exit_code run_plan(const database_location& location, std::string plan, const std::string& output_format);

/// With `is_dry_run`, it prints the statement instead of running it.
exit_code run_load(const database_location& location, const load_options& options, bool is_dry_run);

exit_code run_serve(server_config config);

/// The backup is a data folder of its own, whatever kind of catalog and deep storage the other side has.
exit_code run_backup(const engine_options& source, const std::string& backup_folder);
exit_code run_restore(const std::string& backup_folder, const engine_options& target);

struct top_options {
  std::string url = "http://localhost:8888";
  bool is_once = false;
  bool is_json = false;
};

exit_code run_top(const top_options& options);

} // namespace volley
