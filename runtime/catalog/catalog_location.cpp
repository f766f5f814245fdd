#include "runtime/catalog/catalog_location.hpp"

#include "runtime/base/error.hpp"
#include "runtime/base/file.hpp"
#include "runtime/catalog/stamps.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace volley {
namespace {

constexpr int64_t format_version = 1;

// docs/catalog.md explains each table.
constexpr const char* catalog_tables = R"(
  CREATE TABLE catalog_state (format_version BIGINT NOT NULL, version BIGINT NOT NULL, id TEXT NOT NULL);
  CREATE TABLE data_tables (name TEXT PRIMARY KEY, changed_version BIGINT NOT NULL, changed_time BIGINT NOT NULL);
  CREATE TABLE segments (
    file TEXT PRIMARY KEY, table_name TEXT NOT NULL, is_realtime SMALLINT NOT NULL,
    published_time BIGINT NOT NULL, ordinal BIGINT NOT NULL,
    oldest_rows_version BIGINT NOT NULL, newest_rows_version BIGINT NOT NULL, summary BYTEA NOT NULL);
  CREATE TABLE spans (
    table_name TEXT NOT NULL, file TEXT NOT NULL, start_time BIGINT NOT NULL, end_time BIGINT NOT NULL,
    added_version BIGINT NOT NULL, hidden_version BIGINT, hidden_time BIGINT,
    PRIMARY KEY (file, added_version, start_time));
  CREATE INDEX spans_of_table ON spans (table_name, hidden_version);
  CREATE INDEX hidden_spans ON spans (hidden_time) WHERE hidden_time IS NOT NULL;
  CREATE TABLE doomed_files (file TEXT PRIMARY KEY);
  CREATE TABLE replacements (
    table_name TEXT NOT NULL, version BIGINT NOT NULL, start_time BIGINT NOT NULL, end_time BIGINT NOT NULL,
    task_id TEXT NOT NULL, commit_time BIGINT NOT NULL, PRIMARY KEY (table_name, version, start_time));
  CREATE TABLE leases (id TEXT PRIMARY KEY, expiry_time BIGINT NOT NULL, oldest_version BIGINT NOT NULL);
  CREATE TABLE tasks (
    id TEXT PRIMARY KEY, table_name TEXT NOT NULL, state SMALLINT NOT NULL, lease_id TEXT NOT NULL,
    kind SMALLINT NOT NULL, replaced_version BIGINT NOT NULL,
    unswept_folder TEXT, created_time BIGINT NOT NULL, end_time BIGINT,
    rows_read BIGINT NOT NULL DEFAULT 0, rows_written BIGINT NOT NULL DEFAULT 0,
    error_category SMALLINT, error_fault TEXT, error_message BYTEA, sql_text BYTEA NOT NULL,
    result_layout BYTEA NOT NULL, report BYTEA);
  CREATE INDEX tasks_by_age ON tasks (created_time);
  CREATE INDEX unswept_tasks ON tasks (state) WHERE unswept_folder IS NOT NULL;
  CREATE TABLE append_keys (
    table_name TEXT NOT NULL, name BYTEA NOT NULL, commit_time BIGINT NOT NULL,
    added_rows BIGINT NOT NULL, rejected_rows BIGINT NOT NULL, PRIMARY KEY (table_name, name));
  CREATE INDEX append_keys_by_age ON append_keys (commit_time);
  CREATE TABLE stream_offsets (
    table_name TEXT NOT NULL, topic TEXT NOT NULL, partition_number BIGINT NOT NULL,
    next_offset BIGINT NOT NULL, PRIMARY KEY (table_name, topic, partition_number));
  CREATE TABLE documents (kind TEXT NOT NULL, name TEXT NOT NULL, content TEXT NOT NULL, PRIMARY KEY (kind, name));
)";

void create_tables(database& catalog) {
  transaction creation{catalog, transaction::mode::write};
  if (catalog.has_table("catalog_state"))
    return; // Another process was quicker.
  catalog.execute_script(catalog_tables);
  catalog.execute("INSERT INTO catalog_state VALUES ($1, 0, $2)", {format_version, make_unique_id()});
  creation.commit();
}

std::unique_ptr<database> open_in_turn(const data_folder& folder) {
  // SQLite does not wait for a rival while it switches a new file to WAL.
  const file turn = file::open_for_reading(folder.path());
  if (flock(turn.descriptor(), LOCK_EX) != 0)
    throw_system_error("lock", folder.path());
  // It may come to hold Kafka's passwords, so it is not for other users. SQLite's other files take its mode.
  constexpr mode_t for_owner_and_group = 0660;
  if (const int made =
          open(folder.catalog_file().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, for_owner_and_group);
      made >= 0)
    close(made);
  return open_sqlite(folder.catalog_file());
}

} // namespace

catalog_location::catalog_location(data_folder folder, std::string address)
    : folder_{std::move(folder)}, address_{std::move(address)} {
  if (is_remote() && !address_.starts_with("postgresql://") && !address_.starts_with("postgres://"))
    throw query_error{error_category::invalid_input, "The catalog's address must start with postgresql://."}
        .hint("Leave it out to keep the catalog in the data folder.");
}

bool catalog_location::exists() const {
  return is_remote() || access(folder_.catalog_file().c_str(), F_OK) == 0 || errno != ENOENT;
}

std::unique_ptr<database> catalog_location::connect() const {
  std::unique_ptr<database> catalog = is_remote() ? connect_to_postgresql(address_) : open_in_turn(folder_);
  if (!catalog->has_table("catalog_state"))
    create_tables(*catalog);
  const int64_t found = catalog->query("SELECT format_version FROM catalog_state").at(0).at(0).integer();
  if (found > format_version)
    throw query_error{error_category::unsupported,
                      "The catalog has format [{}], but this program reads formats up to [{}].", found,
                      format_version}
        .hint("Use a newer Volley.");
  return catalog;
}

} // namespace volley
