#include "runtime/catalog/publication.hpp"

#include "runtime/catalog/task_record.hpp"
#include "runtime/time/interval_lists.hpp"
#include "runtime/time/iso8601.hpp"

#include <algorithm>
#include <set>

namespace volley {
namespace {

/// A merge erases its inputs, so a fault in it must not go unseen.
void check_merged_rows(const publication& change) {
  uint64_t whole_rows = 0;
  uint64_t all_rows = 0;
  for (const segment_record& input : change.merged) {
    whole_rows += input.part.visible.empty() ? input.summary().rows : 0;
    all_rows += input.summary().rows;
  }
  VOLLEY_ASSERT(change.merged.empty() || (whole_rows <= change.rows() && change.rows() <= all_rows));
}

/// The statements of one publication.
class table_change {
public:
  table_change(const publication& change, database& catalog, int64_t now)
      : change_{change}, catalog_{catalog}, now_{now}, version_{next_version(catalog, change.table, now)},
        oldest_rows_version_{version_.number}, newest_rows_version_{version_.number} {}

  /// Fails if another REPLACE has taken any of these times since the snapshot.
  void claim(const time_interval& replaced) {
    const auto rivals =
        catalog_.query("SELECT task_id FROM replacements "
                       "WHERE table_name = $1 AND version > $2 AND start_time < $4 AND end_time > $3",
                       {change_.table, change_.snapshot_version, replaced.start, replaced.end});
    if (!rivals.empty())
      refuse(fmt::format("Task [{}] replaced", rivals[0][0].text()));
    catalog_.execute("INSERT INTO replacements VALUES ($1, $2, $3, $4, $5, $6)",
                     {change_.table, version_.number, replaced.start, replaced.end, change_.task_id, now_});
  }

  /// Hides these times in the rows that the snapshot saw, and in those that were unused by then.
  void hide(std::span<const time_interval> replaced) {
    for (const database::row& span : catalog_.query(
             "SELECT file, added_version, start_time, end_time, hidden_version, newest_rows_version "
             "FROM spans JOIN segments USING (file) "
             "WHERE spans.table_name = $1 AND hidden_time IS NULL AND oldest_rows_version <= $2",
             {change_.table, change_.snapshot_version})) {
      const time_interval times{span[2].integer(), span[3].integer()};
      const std::vector<time_interval> remainders = subtract_intervals(times, replaced);
      if (remainders == std::vector{times})
        continue;
      // Merges keep clear of a REPLACE once its task is recorded, which is a moment after its snapshot.
      if (span[5].integer() > change_.snapshot_version)
        refuse("A merge rewrote");
      catalog_.execute("UPDATE spans SET hidden_version = COALESCE(hidden_version, $1), hidden_time = $2 "
                       "WHERE file = $3 AND added_version = $4 AND start_time = $5",
                       {version_.number, now_, span[0].text(), span[1].integer(), times.start});
      for (const time_interval& remainder : remainders)
        add_span(span[0].text(), remainder);
      if (const bool is_unused = !span[4].is_null(); is_unused)
        catalog_.execute("UPDATE spans SET hidden_version = $1 WHERE file = $2 AND added_version = $1",
                         {version_.number, span[0].text()});
    }
  }

  /// Hides a merge's inputs, if they are as its snapshot saw them.
  void hide_merged() {
    oldest_rows_version_ =
        std::ranges::min(change_.merged, {}, &segment_record::oldest_rows_version).oldest_rows_version;
    newest_rows_version_ =
        std::ranges::max(change_.merged, {}, &segment_record::newest_rows_version).newest_rows_version;
    if (!catalog_
             .query("SELECT 1 FROM tasks WHERE state = $1 AND unswept_folder IS NOT NULL AND table_name = $2 "
                    "AND replaced_version >= $3 AND replaced_version < $4",
                    {static_cast<int64_t>(task_state::running), change_.table, oldest_rows_version_,
                     newest_rows_version_})
             .empty())
      refuse("A REPLACE began to read");
    for (const segment_record& input : change_.merged) {
      const std::string& file = input.summary().file;
      const bool has_changed = !catalog_
                                    .query("SELECT 1 FROM spans WHERE file = $1 AND hidden_version > $2",
                                           {file, change_.snapshot_version})
                                    .empty();
      if (has_changed || catalog_
                             .query("UPDATE spans SET hidden_version = $1, hidden_time = $2 "
                                    "WHERE file = $3 AND hidden_version IS NULL RETURNING 1",
                                    {version_.number, now_, file})
                             .empty())
        refuse("Another task changed");
    }
  }

  /// Compares the new columns with those of the segments that are still visible.
  void check_column_types(const table& current) {
    // A stream commits many times a second, so the usual case must not walk the segments.
    const auto may_clash = [&](const column_summary& added) {
      const table_column* const stored = current.find_column(added.name);
      return stored != nullptr &&
             (added.type.kind() == type_kind::list ||
              (added.type.kind() == type_kind::text && stored->type.kind() != type_kind::text));
    };
    if (std::ranges::none_of(change_.segments.front().columns, may_clash))
      return;
    std::set<std::string> visible;
    for (const database::row& span : catalog_.query(
             "SELECT file FROM spans WHERE table_name = $1 AND hidden_version IS NULL", {change_.table}))
      visible.insert(span[0].text());
    for (const table_segment& kept : current.segments) {
      if (!visible.contains(kept.summary->file))
        continue;
      for (const column_summary& added : change_.segments.front().columns)
        if (const column_summary* const stored = kept.summary->find_column(added.name))
          check_column_type(change_.table, {added.name, added.type}, stored->type);
    }
  }

  void add_segments() {
    int64_t ordinal = 0;
    for (const segment_summary& segment : change_.segments) {
      catalog_.execute("INSERT INTO segments VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
                       {segment.file, change_.table, int64_t{change_.is_realtime ? 1 : 0}, version_.time,
                        ordinal++, oldest_rows_version_, newest_rows_version_, blob{serialize(segment)}});
      add_span(segment.file, times_of_rows(segment));
    }
  }

private:
  void add_span(const std::string& file, const time_interval& times) {
    catalog_.execute("INSERT INTO spans VALUES ($1, $2, $3, $4, $5, NULL, NULL)",
                     {change_.table, file, times.start, times.end, version_.number});
  }

  [[noreturn]] void refuse(std::string_view rival_and_deed) const {
    throw query_error{error_category::conflict, "{} some of the same rows of table [{}] while this task ran.",
                      rival_and_deed, change_.table}
        .hint("Nothing was changed. Run the statement again if it should prevail.")
        .fault("InsertLockPreempted");
  }

  const publication& change_;
  database& catalog_;
  int64_t now_;
  table_version version_;
  int64_t oldest_rows_version_; ///< Of the new segments.
  int64_t newest_rows_version_;
};

} // namespace

uint64_t publication::rows() const {
  uint64_t total = rows_exported;
  for (const segment_summary& segment : segments)
    total += segment.rows;
  return total;
}

void check_rows(const publication& change) {
  if (change.fail_if_empty && change.rows() == 0)
    throw query_error{error_category::invalid_input, "The query gave no rows for table [{}].", change.table}
        .hint("Set failOnEmptyInsert to false to allow this.")
        .fault("InsertCannotBeEmpty");
  check_merged_rows(change);
  if (!change.replaced)
    return;
  const std::vector<time_interval> replaced = merge_intervals(*change.replaced);
  for (const segment_summary& segment : change.segments) {
    const std::vector<time_interval> outside = subtract_intervals(times_of_rows(segment), replaced);
    if (!outside.empty())
      throw query_error{error_category::invalid_input,
                        "The query gave rows for table [{}] at [{}], outside the times that it overwrites.",
                        change.table, iso_time_string(outside.front().start)}
          .hint("Widen OVERWRITE WHERE, or filter the rows.")
          .fault("InsertTimeOutOfBounds");
  }
}

void check_column_type(const std::string& table_name, const field& added, const data_type& stored) {
  const auto refuse = [&](std::string_view conversion) {
    throw query_error{error_category::invalid_input,
                      "Cannot write [{}] into column [{}] of table [{}], which holds [{}]: ARRAY and "
                      "multi-value rows cannot share a column.",
                      added.type.sql_name(),
                      added.name,
                      table_name,
                      stored.sql_name()}
        .hint("Convert it with {}, or replace the whole table.", conversion);
  };
  const auto may_be_multi_value = [](const data_type& type) {
    return type.is_multi_value() || type.kind() == type_kind::text;
  };
  if (added.type.kind() == type_kind::list && may_be_multi_value(stored))
    refuse("ARRAY_TO_MV");
  if (may_be_multi_value(added.type) && stored.kind() == type_kind::list)
    refuse("MV_TO_ARRAY");
}

void apply(const publication& change, const table* current, database& catalog, int64_t now) {
  if (change.segments.empty() && !change.replaced && change.merged.empty())
    return;
  table_change statements{change, catalog, now};
  if (change.replaced) {
    const std::vector<time_interval> replaced = merge_intervals(*change.replaced);
    for (const time_interval& times : replaced)
      statements.claim(times);
    statements.hide(replaced);
  }
  if (!change.merged.empty())
    statements.hide_merged();
  else if (current != nullptr && !change.segments.empty())
    statements.check_column_types(*current);
  statements.add_segments();
}

table_version next_version(database& catalog, const std::string& table_name, int64_t now) {
  const int64_t number =
      catalog.query("UPDATE catalog_state SET version = version + 1 RETURNING version").at(0).at(0).integer();
  const auto changed = catalog.query(
      "INSERT INTO data_tables VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE SET changed_version = $2, "
      "changed_time = CASE WHEN data_tables.changed_time < $3 THEN $3 ELSE data_tables.changed_time + 1 END "
      "RETURNING changed_time",
      {table_name, number, now});
  return {number, changed.at(0).at(0).integer()};
}

} // namespace volley
