#include "app/commands/command_line.hpp"

#include "actors/node_report.hpp"
#include "app/commands/commands.hpp"
#include "app/commands/result_printer.hpp"
#include "app/commands/text_input.hpp"
#include "app/commands/users.hpp"
#include "app/terminal/console.hpp"
#include "app/terminal/error_text.hpp"
#include "runtime/base/suggestion.hpp"
#include "runtime/formats/file_listing.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <csignal>

namespace volley {
namespace {

constexpr const char* main_examples = R"(Examples:
  volley load sales.csv --table sales
  volley sql "SELECT region, SUM(amount) FROM sales GROUP BY 1"
  volley serve

`volley COMMAND --help` says more.)";

constexpr const char* sql_examples = R"(Examples:
  volley sql                                   an interactive shell
  volley sql "SELECT * FROM 'sales.csv'"       a file is a table too
  volley sql --format csv "SELECT * FROM sales" > out.csv
  volley sql --url http://localhost:8888 < report.sql

Exit codes: 0 success, 1 a statement failed, 2 bad arguments, 3 no server, 130 cancelled.)";

constexpr const char* load_examples = R"(Examples:
  volley load sales.csv --table sales
  volley load logs/*.json.gz --table logs --time received_at --replace
  volley load films.csv --table films --list-delimiter '|' --url http://localhost:8888

A load is whole or not at all: a bad row fails it, and leaves the table as it was.)";

constexpr const char* plan_examples = R"(Examples:
  volley plan plan.json --read-root ./data
  volley plan plan.json --format json --url http://localhost:8888)";

constexpr const char* serve_examples = R"(Examples:
  volley serve --read-root ~/data --memory 4G
  curl localhost:8888/druid/v2/sql -H 'Content-Type: application/json' -d '{"query":"SELECT 1"}'
  volley serve --role broker --cluster-port 8988
  volley serve --role historical --port 8889 --join localhost:8988

SIGTERM lets running work finish; Ctrl-C stops at once.)";

constexpr const char* top_examples =
    R"(Keys: Up and Down choose a query, Enter folds its actors, c cancels it, q quits.

Examples:
  volley top --once
  volley top --json | jq '.queries[].sql')";

constexpr const char* user_examples = R"(Examples:
  volley user add ada admin --users /etc/volley/users     asks for the password, or reads it from stdin
  volley user role ada writer --users /etc/volley/users
  volley user list --users /etc/volley/users

A running server follows the file at once.)";

constexpr uint64_t least_memory_bytes = uint64_t{64} << 20U;

/// Everything that the arguments can say.
struct arguments {
  database_location location{.embedded = {.data_folder = "./volley-data"}};
  std::string script;
  std::string plan_file;
  std::string output_format = "table";
  load_options load;
  bool is_dry_run = false;
  listen_options listen;
  user_options user;
  file_access files;
  std::string config_file;
  std::string role = "all";
  uint16_t cluster_port = 0;
  std::string tls_folder;
  std::string backup_folder;
  top_options top;
};

/// Rewrites a size as its bytes. As CLI11 expects, it returns what is wrong, if anything is.
std::string to_memory_bytes(std::string& size) {
  try {
    const uint64_t bytes = parse_byte_size(size);
    if (bytes < least_memory_bytes)
      return fmt::format("[{}] is too little. Volley needs at least {}M.", size, least_memory_bytes >> 20U);
    size = std::to_string(bytes);
    return "";
  } catch (const query_error& error) {
    return error.describe();
  }
}

CLI::Option* add_text(CLI::App& command, const char* name, const char* kind, std::string& text,
                      const char* help) {
  return command.add_option(name, text, help)->type_name(kind);
}

CLI::Option* add_repeatable(CLI::App& command, const char* name, const char* kind,
                            std::vector<std::string>& texts, const char* help) {
  return command.add_option(name, texts, help)->type_name(kind)->allow_extra_args(false);
}

void add_storage_options(CLI::App& command, engine_options& engine) {
  add_text(command, "--data-dir", "DIR", engine.data_folder, "Where the tables are kept (./volley-data)");
  add_text(command, "--catalog", "URL", engine.storage.catalog,
           "postgresql://... (SQLite in the data folder)");
  add_text(command, "--deep-storage", "PLACE", engine.storage.deep_storage,
           "A folder or s3://bucket/prefix (in the data folder)");
}

void add_engine_options(CLI::App& command, engine_options& engine) {
  add_storage_options(command, engine);
  command.add_option("--threads", engine.threads, "Threads for queries (one for each processor)")
      ->type_name("N")
      ->check(CLI::Range{1U, max_threads}.description(""));
  command.add_option("--memory", engine.memory_bytes, "Limit, such as 512M or 4G (from the machine)")
      ->type_name("SIZE")
      ->transform(CLI::Validator{to_memory_bytes, ""});
}

void add_location_options(CLI::App& command, database_location& location) {
  add_text(command, "--url", "URL", location.url, "Use this server instead of a data folder");
  add_engine_options(command, location.embedded);
  command.callback([&command] { // `excludes` would say the same, but fill the help with it.
    for (const char* name : {"--data-dir", "--threads", "--memory", "--catalog", "--deep-storage"})
      if (command.count("--url") > 0 && command.count(name) > 0)
        throw CLI::ExcludesError{"--url", name};
  });
}

void add_answer_options(CLI::App& command, arguments& given) {
  add_text(command, "--format", "FORMAT", given.output_format, "table (the default), csv, json or jsonl")
      ->check(CLI::IsMember{output_formats()}.description(""));
  add_location_options(command, given.location);
}

void add_sql_options(CLI::App& command, arguments& given) {
  add_text(command, "SQL", "", given.script, "Statements; without them, a shell or a script on stdin");
  add_answer_options(command, given);
}

void add_plan_options(CLI::App& command, arguments& given) {
  add_text(command, "FILE", "", given.plan_file, "A logical plan in Drill's JSON")
      ->required()
      ->check(CLI::Validator{CLI::ExistingFile}.description(""));
  add_answer_options(command, given);
  add_repeatable(command, "--read-root", "DIR", given.location.embedded.files.read_roots,
                 "Where the plan's classpath begins (the current folder)")
      ->check(CLI::Validator{CLI::ExistingDirectory}.description(""))
      ->excludes("--url");
}

void add_load_options(CLI::App& command, arguments& given) {
  load_options& load = given.load;
  command.add_option("FILE", load.files, "CSV, TSV, JSON or Parquet: files, folders or patterns")
      ->type_name("")
      ->required();
  add_text(command, "--table", "NAME", load.table, "The table to create or add to")->required();
  command.add_flag("--replace", load.replaces, "Replace the table's rows instead of adding to them");
  add_text(command, "--time", "COLUMN", load.time_column,
           "The column to store as __time (found if not given)");
  add_text(command, "--time-format", "FORMAT", load.time_format,
           "iso, posix, millis, micro, nano, excel or a pattern: dd/MM/yyyy");
  command.add_flag("--no-time", load.ignores_time, "Use no column as __time")->excludes("--time");
  add_text(command, "--list-delimiter", "C", load.list_delimiter,
           "Split fields on it, into multi-value columns");
  format_hints& hints = load.hints;
  add_text(command, "--delimiter", "C", hints.delimiter, "What parts the fields (found if not given)");
  command.add_flag_function(
      "--header,!--no-header", [&hints](int64_t votes) { hints.has_header = votes > 0; },
      "Whether the first row names the columns");
  command.add_option("--skip-lines", hints.skipped_lines, "Lines above the table")->type_name("N");
  add_text(command, "--encoding", "NAME", hints.encoding, "Such as windows-1252 (UTF-8)");
  add_text(command, "--decimal-mark", "C", hints.decimal_mark, ". or , where 1,234 could mean either");
  add_text(command, "--date-order", "ORDER", hints.date_order,
           "dmy or mdy, where 01/02/2024 could mean either");
  add_text(command, "--partition-by", "UNIT", load.partition_by,
           "hour, day, month, year or all (from the data)")
      ->transform(CLI::IsMember{{"HOUR", "DAY", "MONTH", "YEAR", "ALL"}, CLI::ignore_case}.description(""));
  command.add_flag("--dry-run", given.is_dry_run, "Print the SQL statement instead of running it");
  add_location_options(command, given.location);
}

void add_serve_options(CLI::App& command, arguments& given) {
  command.add_option("--port", given.listen.port, "The HTTP port, or 0 for any that is free (8888)")
      ->type_name("N");
  add_repeatable(command, "--read-root", "DIR", given.files.read_roots,
                 "A folder, s3://bucket/prefix or https://host/path that queries may read; repeatable")
      ->check([](const std::string& root) { return is_url(root) ? "" : CLI::ExistingDirectory(root); });
  add_repeatable(command, "--kafka-server", "HOST:PORT", given.location.embedded.kafka_servers,
                 "A Kafka server that supervisors may name; repeatable");
  add_text(command, "--export-root", "DIR", given.files.export_root, "The folder that queries may export to")
      ->check(CLI::Validator{CLI::ExistingDirectory}.description(""));
  add_engine_options(command, given.location.embedded);
  add_text(command, "--config", "FILE", given.config_file, "Druid's runtime properties")
      ->check(CLI::Validator{CLI::ExistingFile}.description(""));
  add_text(command, "--listen", "ADDRESS", given.listen.address,
           "Beyond loopback, only with --users and --tls, or --trusted-proxy (127.0.0.1)");
  add_text(command, "--users", "FILE", given.listen.users_file,
           "Demand a login of those in it; see `volley user`")
      ->check(CLI::Validator{CLI::ExistingFile}.description(""));
  add_text(command, "--tls", "DIR", given.listen.tls_folder, "Serve HTTPS with its tls.crt and tls.key")
      ->check(CLI::Validator{CLI::ExistingDirectory}.description(""));
  add_repeatable(command, "--trusted-proxy", "ADDRESS", given.listen.trusted_proxies,
                 "A proxy that may connect; repeatable");
  add_repeatable(command, "--public-host", "NAME", given.listen.public_hosts,
                 "A host name that clients reach the server by; repeatable");
}

void add_user_options(CLI::App& command, user_options& user) {
  add_text(command, "ACTION", "", user.action, "add, remove, password, role or list")
      ->required()
      ->check(CLI::IsMember{{"add", "remove", "password", "role", "list"}}.description(""));
  add_text(command, "NAME", "", user.name, "The user");
  add_text(command, "ROLE", "", user.role, "reader (the default), writer or admin");
  add_text(command, "--users", "FILE", user.file, "The file of users")->required();
}

void add_cluster_options(CLI::App& command, arguments& given) {
  cluster_options& cluster = given.location.embedded.cluster;
  command.option_defaults()->group("Cluster");
  add_text(command, "--role", "ROLE", given.role, "all (the default), broker or historical")
      ->check(CLI::IsMember{{"all", "broker", "historical"}}.description(""));
  command.add_option("--cluster-port", given.cluster_port, "The port for other nodes (any that is free)")
      ->type_name("N");
  add_repeatable(command, "--join", "HOST:PORT", cluster.join, "Another node's cluster port; repeatable");
  add_text(command, "--cluster-listen", "ADDRESS", cluster.listen_address,
           "Beyond loopback, only with --cluster-tls (127.0.0.1)");
  add_text(command, "--advertise", "HOST", cluster.advertised_host,
           "The name by which other nodes reach this one");
  add_text(command, "--cluster-tls", "DIR", given.tls_folder, "Holds tls.crt, tls.key and ca.crt")
      ->check(CLI::Validator{CLI::ExistingDirectory}.description(""));
}

void add_backup_options(CLI::App& command, arguments& given) {
  add_text(command, "BACKUP", "", given.backup_folder, "The folder that holds the copy")->required();
  add_storage_options(command, given.location.embedded);
}

void add_top_options(CLI::App& command, top_options& top) {
  add_text(command, "--url", "URL", top.url, "Any broker (http://localhost:8888)");
  command.add_flag("--once", top.is_once, "Print the view once, as text");
  command.add_flag("--json", top.is_json, "Print it once, as JSON");
}

cluster_options cluster_options_of(const CLI::App& command, const arguments& given) {
  cluster_options cluster = given.location.embedded.cluster;
  for (const node_role role : {node_role::broker, node_role::historical})
    if (given.role == name_of(role))
      cluster.role = role;
  if (command.count("--cluster-port") > 0)
    cluster.port = given.cluster_port;
  if (const std::string& folder = given.tls_folder; !folder.empty())
    cluster.tls = {
        .certificate = folder + "/tls.crt", .key = folder + "/tls.key", .authority = folder + "/ca.crt"};
  return cluster;
}

/// The arguments win over the file.
server_config server_config_of(const CLI::App& command, const arguments& given) {
  server_config config{.engine = given.location.embedded, .listen = given.listen};
  config.engine.files = given.files;
  config.engine.cluster = cluster_options_of(command, given);
  if (given.config_file.empty())
    return config;
  apply_properties(text_of_file(given.config_file), given.config_file, config);
  if (command.count("--export-root") > 0)
    config.engine.files.export_root = given.files.export_root;
  if (command.count("--threads") > 0)
    config.engine.threads = given.location.embedded.threads;
  if (command.count("--port") > 0)
    config.listen.port = given.listen.port;
  return config;
}

exit_code run(const CLI::App& command, arguments& given) {
  if (command.get_name() == "user")
    return run_user(given.user);
  std::string& url = command.get_name() == "top" ? given.top.url : given.location.url;
  url = with_login(url);
  if (command.get_name() == "top")
    return run_top(given.top);
  apply_environment(given.location.embedded.storage);
  if (command.get_name() == "serve")
    return run_serve(server_config_of(command, given));
  if (command.get_name() == "backup")
    return run_backup(given.location.embedded, given.backup_folder);
  if (command.get_name() == "restore")
    return run_restore(given.backup_folder, given.location.embedded);
  given.location.embedded.files.unrestricted = true;
  if (command.get_name() == "load")
    return run_load(given.location, given.load, given.is_dry_run);
  if (command.get_name() == "plan")
    return run_plan(given.location, text_of_file(given.plan_file), given.output_format);
  const bool has_script = command.count("SQL") > 0;
  return run_sql(given.location, has_script ? std::optional{given.script} : std::nullopt,
                 given.output_format);
}

exit_code report_misuse(const CLI::App& program, const CLI::ParseError& problem) {
  if (problem.get_exit_code() == 0) { // It was a request for help or for the version.
    program.exit(problem);
    return exit_code::success;
  }
  const std::vector<CLI::App*> chosen = program.get_subcommands();
  query_error error{error_category::invalid_input, "{}", problem.what()};
  error.hint("See `volley {}--help`.", chosen.empty() ? "" : chosen.front()->get_name() + " ");
  std::vector<std::string> names;
  for (const CLI::App* command : program.get_subcommands({}))
    names.push_back(command->get_name());
  if (const std::vector<std::string> words = program.remaining(); chosen.empty() && !words.empty())
    if (const auto meant = closest_name(words.front(), names))
      error.hint("Did you mean `volley {}`?", *meant);
  write_message(error_text(error));
  return exit_code::usage;
}

} // namespace

exit_code run_command_line(int count, char** words) {
  constexpr size_t help_indent = 28;
  std::signal(SIGPIPE, SIG_IGN);
  arguments given;
  CLI::App program{"Volley: a SQL engine for analytics that serves Apache Druid's APIs.", "volley"};
  program.set_version_flag("--version", "volley " VOLLEY_VERSION);
  program.footer(main_examples)->require_subcommand(0, 1)->get_formatter()->column_width(help_indent);
  add_sql_options(*program.add_subcommand("sql", "Run SQL")->footer(sql_examples), given);
  add_load_options(*program.add_subcommand("load", "Load files into a table")->footer(load_examples), given);
  add_plan_options(*program.add_subcommand("plan", "Run one of Drill's logical plans")->footer(plan_examples),
                   given);
  CLI::App& serve =
      *program.add_subcommand("serve", "Answer Druid's and Drill's HTTP APIs")->footer(serve_examples);
  add_serve_options(serve, given);
  add_cluster_options(serve, given);
  add_user_options(*program.add_subcommand("user", "Manage the logins of a server")->footer(user_examples),
                   given.user);
  add_top_options(*program.add_subcommand("top", "Watch nodes, queries and actors")->footer(top_examples),
                  given.top);
  add_backup_options(
      *program.add_subcommand("backup", "Copy all tables to a new folder, while they are in use"), given);
  add_backup_options(*program.add_subcommand("restore", "Copy a backup into an empty catalog"), given);
  try {
    program.parse(count, words);
    if (!program.get_subcommands().empty())
      return run(*program.get_subcommands().front(), given);
    write_message(program.help());
    return exit_code::usage;
  } catch (const CLI::ParseError& problem) {
    return report_misuse(program, problem);
  } catch (const output_closed&) {
    return exit_code::output_closed;
  } catch (...) {
    const query_error error = current_error();
    write_message(error_text(error));
    return exit_code_for(error);
  }
}

} // namespace volley
