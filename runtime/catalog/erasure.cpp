#include "runtime/catalog/erasure.hpp"

#include "runtime/catalog/catalog.hpp"

#include <algorithm>

// When a task's files cease to be of use: as it ends, or a day later if it is a query that succeeded. A
// macro, so that it joins the literal of each statement.
#define VOLLEY_WASTE_TIME "end_time + CASE WHEN kind = 4 AND state = 1 THEN 86400000 ELSE 0 END"

namespace volley {
namespace {

static_assert(task_kind::query == task_kind{4} && task_state::success == task_state{1});

/// Lets the work go on past failures, unless so many come in a row that the storage must be out of reach.
class erasure_failures {
public:
  explicit erasure_failures(const deep_storage& storage)
      : most_in_a_row_{storage.is_remote() ? 3 : SIZE_MAX} {}

  /// Whether it was done.
  bool attempt(const std::function<void()>& step) {
    if (in_a_row_ >= most_in_a_row_)
      return false;
    try {
      step();
      in_a_row_ = 0;
    } catch (const query_error& error) {
      first_ = first_.value_or(error);
      ++in_a_row_;
    }
    return in_a_row_ == 0;
  }

  void throw_first() const {
    if (first_)
      throw query_error{*first_};
  }

private:
  size_t most_in_a_row_;
  size_t in_a_row_ = 0;
  std::optional<query_error> first_;
};

/// Looks for strays a last time, since a lost worker may have gone on writing.
void sweep_task_folders(database& catalog, deep_storage& storage, int64_t latest_time,
                        erasure_failures& failures) {
  for (const database::row& task : catalog.query(
           "SELECT id, unswept_folder FROM tasks WHERE unswept_folder IS NOT NULL AND " VOLLEY_WASTE_TIME
           " <= $1",
           {latest_time}))
    if (failures.attempt([&] { erase_strays(catalog, storage, task[1].text()); }))
      catalog.execute("UPDATE tasks SET unswept_folder = NULL WHERE id = $1", {task[0].text()});
}

/// Takes segments out of the catalog, and lists their files as doomed in the same transaction.
void doom_segments(database& catalog, int64_t latest_time, int64_t own_oldest_version) {
  transaction writing{catalog, transaction::mode::write};
  const value leased = catalog.query("SELECT MIN(oldest_version) FROM leases").at(0).at(0);
  const int64_t horizon =
      leased.is_null() ? own_oldest_version : std::min(own_oldest_version, leased.integer());
  catalog.execute("DELETE FROM replacements WHERE commit_time <= $1 AND version <= $2",
                  {latest_time, horizon});
  for (const database::row& span :
       catalog.query("DELETE FROM spans WHERE hidden_time <= $1 AND hidden_version <= $2 RETURNING file",
                     {latest_time, horizon})) {
    const std::string& file = span[0].text();
    if (!catalog
             .query("DELETE FROM segments WHERE file = $1 "
                    "AND NOT EXISTS (SELECT 1 FROM spans WHERE file = $1) RETURNING 1",
                    {file})
             .empty())
      catalog.execute("INSERT INTO doomed_files VALUES ($1)", {file});
  }
  writing.commit();
}

void erase_doomed_files(database& catalog, deep_storage& storage, erasure_failures& failures) {
  std::vector<std::string> erased;
  for (const database::row& listed : catalog.query("SELECT file FROM doomed_files"))
    if (failures.attempt([&] { storage.erase(listed[0].text()); }))
      erased.push_back(listed[0].text());
  transaction writing{catalog, transaction::mode::write};
  for (const std::string& path : erased)
    catalog.execute("DELETE FROM doomed_files WHERE file = $1", {path});
  writing.commit();
}

} // namespace

std::optional<int64_t> find_oldest_waste(database& catalog) {
  const value oldest =
      catalog
          .query("SELECT MIN(since) FROM ("
                 "SELECT MIN(hidden_time) AS since FROM spans WHERE hidden_time IS NOT NULL "
                 "UNION ALL SELECT MIN(" VOLLEY_WASTE_TIME ") FROM tasks WHERE unswept_folder IS NOT NULL "
                 "UNION ALL SELECT MIN(0) FROM doomed_files) AS waste")
          .at(0)
          .at(0);
  return oldest.is_null() ? std::nullopt : std::optional{oldest.integer()};
}

void erase_waste(database& catalog, deep_storage& storage, int64_t latest_time, int64_t own_oldest_version) {
  erasure_failures failures{storage};
  sweep_task_folders(catalog, storage, latest_time, failures);
  doom_segments(catalog, latest_time, own_oldest_version);
  erase_doomed_files(catalog, storage, failures);
  failures.throw_first();
}

void erase_strays(database& catalog, deep_storage& storage, const std::string& folder) {
  for (const auto& [path, bytes] : storage.list(folder))
    if (catalog.query("SELECT 1 FROM segments WHERE file = $1", {path}).empty())
      storage.erase(path);
}

} // namespace volley

#undef VOLLEY_WASTE_TIME
