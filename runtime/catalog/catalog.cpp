#include "runtime/catalog/catalog.hpp"

#include "runtime/catalog/erasure.hpp"
#include "runtime/text/secrets.hpp"

// A macro, so that it joins the literal of each statement.
#define VOLLEY_SELECT_TASKS                                                                                  \
  "SELECT id, table_name, sql_text, state, created_time, end_time, rows_read, rows_written, "                \
  "error_category, error_fault, error_message, unswept_folder FROM tasks WHERE kind IN (0, 4) "

namespace volley {
namespace {

constexpr auto running = static_cast<int64_t>(task_state::running);
constexpr auto success = static_cast<int64_t>(task_state::success);
constexpr auto failed = static_cast<int64_t>(task_state::failed);

static_assert(task_kind::ingestion == task_kind{0} && task_kind::query == task_kind{4});

constexpr int64_t task_retention_millis = int64_t{90} * 86'400'000;

constexpr const char* select_tasks_without_lease =
    "SELECT unswept_folder FROM tasks WHERE state = $1 AND unswept_folder IS NOT NULL "
    "AND lease_id NOT IN (SELECT id FROM leases)";

query_error lapsed_lease_error() {
  return query_error{error_category::runtime_failure,
                     "The process that ran this task stopped, or was frozen until its lease lapsed."}
      .hint("Nothing was changed. Run the statement again.")
      .fault("WorkerFailed");
}

} // namespace

catalog::catalog(catalog_location location, std::shared_ptr<deep_storage> storage,
                 const storage_options& options, std::function<int64_t()> clock)
    : location_{std::move(location)}, storage_{std::move(storage)}, grace_{options.erasure_grace_millis},
      clock_{std::move(clock)}, snapshots_{location_},
      lease_{location_.folder(), std::chrono::milliseconds{options.lease_millis}} {
  snapshots_.latest(); // Refuses an unreadable catalog now, rather than at the first query.
}

catalog::~catalog() {
  try {
    if (writer_.opened)
      lease_.give_up(*writer_.opened);
  } catch (const std::exception&) { // Ignored: the lease will lapse by itself.
  }
}

std::string catalog::id() {
  const std::scoped_lock lock{reader_.mutex};
  return open(reader_).query("SELECT id FROM catalog_state").at(0).at(0).text();
}

void catalog::read(const std::function<void(database&)>& statements) {
  if (!location_.exists())
    return;
  const std::scoped_lock lock{reader_.mutex};
  database& reader = open(reader_);
  const transaction reading{reader, transaction::mode::read};
  statements(reader);
}

void catalog::write(const std::function<void(database&)>& statements) {
  const std::scoped_lock lock{writer_.mutex};
  database& writer = open(writer_);
  transaction writing{writer, transaction::mode::write};
  const std::map<std::string, query_error> ends = noted_ends();
  for (const auto& [folder, error] : ends)
    record_failure(writer, folder, error);
  statements(writer);
  writing.commit();
  const std::scoped_lock notes_lock{notes_mutex_};
  for (const auto& [folder, error] : ends)
    unrecorded_ends_.erase(folder);
}

void catalog::begin_task(const task_record& task, const task_claim& claim) {
  VOLLEY_ASSERT(!claim.folder.empty());
  const auto kind = static_cast<int64_t>(claim.kind);
  const bool is_exclusive = claim.kind == task_kind::merge || claim.kind == task_kind::supervisor;
  const std::string shown_text = without_secrets(task.sql);
  check_storage();
  if (is_exclusive)
    recover(); // A dead process's claim must not stand in the way.
  write([&](database& writer) {
    if (is_exclusive &&
        !writer
             .query("SELECT 1 FROM tasks WHERE state = $1 AND unswept_folder IS NOT NULL AND table_name = $2 "
                    "AND kind = $3",
                    {running, task.table, kind})
             .empty())
      throw query_error{error_category::conflict, "Another process is doing the same for table [{}].",
                        task.table};
    if (!writer.query("SELECT 1 FROM tasks WHERE id = $1", {task.id}).empty())
      throw query_error{error_category::conflict, "There is already a task with the id [{}].", task.id};
    extend_lease(writer);
    writer.execute(
        "INSERT INTO tasks (id, table_name, sql_text, state, created_time, lease_id, unswept_folder, "
        "kind, replaced_version, result_layout) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
        {task.id, task.table, blob{shown_text}, running, task.created_time, lease_.id(), claim.folder, kind,
         claim.replaced_version.value_or(-1), blob{claim.result_layout}});
  });
}

void catalog::append(std::span<const publication> changes, const std::function<void(database&)>& statements) {
  try {
    write([&](database& writer) {
      const auto before = snapshots_.latest();
      for (const publication& change : changes) {
        if (writer
                .query("SELECT 1 FROM tasks WHERE id = $1 AND state = $2 AND lease_id IN (SELECT id FROM "
                       "leases)",
                       {change.task_id, running})
                .empty())
          throw lapsed_lease_error();
        apply(change, before->find_table(change.table).get(), writer, clock_());
      }
      extend_lease(writer);
      statements(writer);
    });
  } catch (...) {
    if (changes.empty() ||
        !has_taken_effect("SELECT 1 FROM segments WHERE file = $1", changes.front().segments.at(0).file))
      throw;
  }
}

void catalog::end_stream(const std::string& task_id) noexcept try {
  if (task_id.empty())
    return;
  note_end(task_id, {error_category::canceled, "The stream ended."}); // Its id is also its folder.
  write([](database&) {});
} catch (const std::exception&) { // Ignored: the note stays.
}

void catalog::note_end(const std::string& folder, const query_error& error) {
  const std::scoped_lock lock{notes_mutex_};
  unrecorded_ends_.try_emplace(folder, error);
}

std::map<std::string, query_error> catalog::noted_ends() {
  const std::scoped_lock lock{notes_mutex_};
  return unrecorded_ends_;
}

std::vector<int64_t> catalog::replaced_versions(const std::string& table_name) {
  std::vector<int64_t> versions;
  read([&](database& reader) {
    for (const database::row& task :
         reader.query("SELECT replaced_version FROM tasks WHERE state = $1 AND unswept_folder IS NOT NULL "
                      "AND table_name = $2 AND replaced_version >= 0",
                      {running, table_name}))
      versions.push_back(task[0].integer());
  });
  return versions;
}

void catalog::publish(const publication& change) try {
  try {
    check_rows(change);
    check_files(change);
    commit(change);
  } catch (...) {
    const query_error error = current_error();
    static_assert(success == 1);
    if (has_taken_effect("SELECT 1 FROM tasks WHERE id = $1 AND state = 1", change.task_id))
      return;
    fail_task(change, error);
    throw;
  }
} catch (...) {
  note_end(change.folder, current_error()); // Or it might count as running for as long as this process lives.
  throw;
}

void catalog::fail_task(const publication& change, const query_error& error) try {
  write([&](database& writer) {
    writer.execute(
        "UPDATE tasks SET rows_read = $1, report = $2 WHERE id = $3 AND unswept_folder = $4",
        {static_cast<int64_t>(change.rows_read), blob{change.report}, change.task_id, change.folder});
    record_failure(writer, change.folder, error);
    // Before the commit, since these files may be what has filled the disk.
    if (!storage_->is_remote())
      erase_strays(writer, *storage_, change.folder);
  });
} catch (...) {
  note_end(change.folder, error);
  throw;
}

std::vector<task_record> catalog::tasks() {
  if (!location_.exists())
    return {};
  recover();
  const std::scoped_lock lock{reader_.mutex};
  std::vector<task_record> listed;
  for (const database::row& cells : open(reader_).query(
           VOLLEY_SELECT_TASKS "AND kind = 0 ORDER BY created_time DESC LIMIT $1", {most_listed_tasks}))
    listed.push_back(read_task(cells));
  return listed;
}

std::optional<task_record> catalog::find_task(const std::string& task_id) {
  if (!location_.exists())
    return std::nullopt;
  recover();
  const std::scoped_lock lock{reader_.mutex};
  const auto found = open(reader_).query(VOLLEY_SELECT_TASKS "AND id = $1", {task_id});
  return found.empty() ? std::nullopt : std::optional{read_task(found.front())};
}

task_record catalog::read_task(const database::row& cells) {
  task_record task{.id = cells[0].text(),
                   .table = cells[1].text(),
                   .sql = cells[2].text(),
                   .state = static_cast<task_state>(cells[3].integer()),
                   .created_time = cells[4].integer(),
                   .rows_read = static_cast<uint64_t>(cells[6].integer()),
                   .rows_written = static_cast<uint64_t>(cells[7].integer())};
  if (!cells[5].is_null())
    task.end_time = cells[5].integer();
  if (!cells[8].is_null())
    task.error = query_error{static_cast<error_category>(cells[8].integer()), "{}", cells[10].text()}.fault(
        cells[9].text());
  if (task.state != task_state::running || cells[11].is_null())
    return task;
  const std::scoped_lock lock{notes_mutex_};
  if (const auto noted = unrecorded_ends_.find(cells[11].text()); noted != unrecorded_ends_.end()) {
    task.state = task_state::failed;
    task.end_time = clock_();
    const query_error& error = noted->second;
    task.error =
        query_error{error.category(), "{}", without_secrets(error.describe())}.fault(error.fault_name());
  }
  return task;
}

std::string catalog::result_layout_of(const std::string& task_id) {
  return read_task_part("SELECT result_layout FROM tasks WHERE id = $1", task_id);
}

std::string catalog::report_of(const std::string& task_id) {
  return read_task_part("SELECT report FROM tasks WHERE id = $1 AND report IS NOT NULL", task_id);
}

std::string catalog::read_task_part(const char* question, const std::string& task_id) {
  std::string part;
  read([&](database& reader) {
    if (const auto found = reader.query(question, {task_id}); !found.empty())
      part = found[0][0].text();
  });
  return part;
}

void catalog::renew_lease() {
  if (!location_.exists())
    return;
  write([this](database& writer) { extend_lease(writer); });
}

std::optional<std::chrono::milliseconds> catalog::tidy() {
  if (!location_.exists())
    return std::nullopt;
  recover();
  const int64_t latest_time = clock_() - grace_.count();
  std::optional<int64_t> oldest = oldest_waste();
  if (oldest && *oldest <= latest_time) {
    check_storage();
    snapshots_.latest(); // Or the last one that was taken would count as in use.
    const std::scoped_lock lock{eraser_.mutex};
    database& writer = open(eraser_);
    lease_.note_oldest_version(writer, snapshots_.oldest_version_in_use());
    erase_waste(writer, *storage_, latest_time, snapshots_.oldest_version_in_use());
    writer.execute("DELETE FROM tasks WHERE unswept_folder IS NULL AND (created_time < $1 OR "
                   "kind NOT IN (0, 4) AND end_time <= $2)",
                   {clock_() - task_retention_millis, latest_time});
    oldest = find_oldest_waste(writer);
  }
  if (!oldest)
    return std::nullopt;
  return std::max(renewal_interval(), std::chrono::milliseconds{*oldest - latest_time});
}

database& catalog::open(connection& wanted) const {
  if (!wanted.opened)
    wanted.opened = location_.connect();
  return *wanted.opened;
}

void catalog::extend_lease(database& writer) {
  lease_.renew(writer, clock_(), snapshots_.oldest_version_in_use());
}

void catalog::check_files(const publication& change) {
  const file_sizes stored = storage_->list(change.folder);
  for (const segment_summary& segment : change.segments)
    if (const auto found = stored.find(segment.file);
        found == stored.end() || found->second != segment.file_bytes)
      throw query_error{error_category::runtime_failure, "The new segment [{}] is not whole in deep storage.",
                        segment.file};
}

void catalog::commit(const publication& change) {
  write([&](database& writer) {
    const auto ended = writer.query(
        "UPDATE tasks SET state = $1, end_time = $2, rows_read = $3, rows_written = $4, report = $7 "
        "WHERE id = $5 AND state = $6 AND lease_id IN (SELECT id FROM leases) RETURNING 1",
        {success, clock_(), static_cast<int64_t>(change.rows_read), static_cast<int64_t>(change.rows()),
         change.task_id, running, blob{change.report}});
    if (ended.empty())
      throw lapsed_lease_error();
    if (!change.may_have_strays)
      writer.execute("UPDATE tasks SET unswept_folder = NULL WHERE id = $1", {change.task_id});
    apply(change, snapshots_.latest()->find_table(change.table).get(), writer, clock_());
  });
}

/// A commit can take effect though its answer is lost. Asking as a writer waits for it to end either way.
bool catalog::has_taken_effect(const char* question, const std::string& subject) try {
  const std::scoped_lock lock{writer_.mutex};
  database& writer = open(writer_);
  const transaction excluding_writers{writer, transaction::mode::write};
  return !writer.query(question, {subject}).empty();
} catch (query_error& error) {
  error.hint("The rows may have been published. Look at the table before sending them again.")
      .fault(std::string{unknown_outcome_fault});
  throw;
}

/// By its folder, since a task that was refused for its id must not fail the one that has it.
void catalog::record_failure(database& writer, const std::string& folder, const query_error& error) const {
  writer.execute("UPDATE tasks SET state = $1, end_time = $2, error_category = $3, error_fault = $4, "
                 "error_message = $5 WHERE unswept_folder = $6 AND state = $7",
                 {failed, clock_(), static_cast<int64_t>(error.category()), error.fault_name(),
                  blob{without_secrets(error.describe())}, folder, running});
}

void catalog::recover() {
  if (!needs_recovery())
    return;
  const std::scoped_lock lock{eraser_.mutex};
  database& writer = open(eraser_);
  transaction writing{writer, transaction::mode::write};
  for (const std::string& lapsed : lease_.find_lapsed(writer, clock_()))
    lease_.revoke(writer, lapsed);
  const std::vector<database::row> orphans = writer.query(select_tasks_without_lease, {running});
  for (const database::row& task : orphans)
    record_failure(writer, task[0].text(), lapsed_lease_error());
  writing.commit();
  // Only now is it certain that a frozen process cannot wake and publish them.
  for (const database::row& task : orphans)
    erase_strays(writer, *storage_, task[0].text());
}

bool catalog::needs_recovery() {
  const std::scoped_lock lock{reader_.mutex};
  database& reader = open(reader_);
  return !lease_.find_lapsed(reader, clock_()).empty() ||
         !reader.query(select_tasks_without_lease, {running}).empty();
}

std::optional<int64_t> catalog::oldest_waste() {
  const std::scoped_lock lock{reader_.mutex};
  return find_oldest_waste(open(reader_));
}

std::shared_ptr<catalog> open_catalog(const storage_options& options, const data_folder& folder) {
  return std::make_shared<catalog>(catalog_location{folder, options.catalog},
                                   open_deep_storage(options, folder), options);
}

} // namespace volley

#undef VOLLEY_SELECT_TASKS
