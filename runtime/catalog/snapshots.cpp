#include "runtime/catalog/snapshots.hpp"

#include <map>
#include <unordered_map>

// A macro, so that it joins the literal of each statement.
#define VOLLEY_SELECT_SPANS                                                                                  \
  "SELECT file, start_time, end_time, is_realtime, published_time, ordinal, oldest_rows_version, "           \
  "newest_rows_version FROM spans JOIN segments USING (file) WHERE spans.table_name = $1 "

namespace volley {
namespace {

std::shared_ptr<const segment_summary> read_summary(database& catalog, const std::string& file) {
  const auto found = catalog.query("SELECT summary FROM segments WHERE file = $1", {file});
  return std::make_shared<const segment_summary>(parse_segment_summary(found.at(0).at(0).text()));
}

/// `spans` are grouped by file.
segment_records read_segment_records(database& catalog, std::span<const database::row> spans,
                                     std::span<const segment_record> known) {
  std::unordered_map<std::string_view, std::shared_ptr<const segment_summary>> summaries;
  for (const segment_record& record : known)
    summaries.emplace(record.summary().file, record.part.summary);

  segment_records records;
  for (const database::row& span : spans) {
    const std::string& file = span[0].text();
    if (records.empty() || records.back().summary().file != file) {
      const auto found = summaries.find(file);
      records.push_back({.part = {found != summaries.end() ? found->second : read_summary(catalog, file)},
                         .is_realtime = span[3].integer() != 0,
                         .published_time = span[4].integer(),
                         .ordinal = span[5].integer(),
                         .oldest_rows_version = span[6].integer(),
                         .newest_rows_version = span[7].integer()});
    }
    const time_interval times{span[1].integer(), span[2].integer()};
    if (times != times_of_rows(records.back().summary()))
      records.back().part.visible.push_back(times);
  }
  return records;
}

} // namespace

segment_records read_segments(database& catalog, const std::string& table_name, segment_use use) {
  const auto spans =
      catalog.query(VOLLEY_SELECT_SPANS "AND hidden_time IS NULL AND (hidden_version IS NULL) = ($2 = 1) "
                                        "ORDER BY published_time, ordinal, start_time",
                    {table_name, int64_t{use == segment_use::used ? 1 : 0}});
  return read_segment_records(catalog, spans, {});
}

struct snapshot_source::connection {
  explicit connection(catalog_location place) : location{std::move(place)} {}

  catalog_location location;
  std::mutex mutex;
  std::unique_ptr<database> catalog; ///< Null until there is one.
};

/// A table from one change until the next. Spans keep their history, so it can be read at any later time.
class snapshot_source::cached_table {
public:
  cached_table(std::string name, int64_t version, const cached_table* predecessor)
      : name_{std::move(name)}, version_{version} {
    if (predecessor != nullptr)
      known_ = predecessor->known_;
  }

  int64_t version() const { return version_; }

  std::shared_ptr<const segment_records> records(connection& source) {
    const std::scoped_lock lock{source.mutex};
    if (!records_)
      known_ = records_ = std::make_shared<const segment_records>(read_records(*source.catalog));
    return records_;
  }

  std::shared_ptr<const table> described(connection& source) {
    const std::scoped_lock lock{describing_};
    if (!described_) {
      std::vector<table_segment> parts;
      for (const segment_record& record : *records(source))
        parts.push_back(record.part);
      described_ = std::make_shared<const table>(describe_table(name_, std::move(parts)));
    }
    return described_;
  }

private:
  segment_records read_records(database& catalog) const {
    const transaction reading{catalog, transaction::mode::read};
    const auto spans = catalog.query(
        VOLLEY_SELECT_SPANS "AND added_version <= $2 AND (hidden_version IS NULL OR hidden_version > $2) "
                            "ORDER BY oldest_rows_version, published_time, ordinal, start_time",
        {name_, version_});
    return read_segment_records(catalog, spans, known_ ? *known_ : std::span<const segment_record>{});
  }

  std::string name_;
  int64_t version_;
  std::shared_ptr<const segment_records> records_; ///< Guarded by the connection's mutex, as is `known_`.
  /// The newest form of the table that was read, whose summaries need not be parsed again.
  std::shared_ptr<const segment_records> known_;
  std::mutex describing_;
  std::shared_ptr<const table> described_;
};

class snapshot_source::snapshot final : public versioned_snapshot {
public:
  using table_map = std::map<std::string, std::shared_ptr<cached_table>, std::less<>>;

  snapshot(std::shared_ptr<connection> source, int64_t version, table_map tables)
      : source_{std::move(source)}, version_{version}, tables_{std::move(tables)} {}

  int64_t version() const override { return version_; }

  std::shared_ptr<const table> find_table(std::string_view name) const override {
    const auto cached = find_cached(name);
    return cached ? cached->described(*source_) : nullptr;
  }

  std::shared_ptr<const segment_records> segments_of(std::string_view name) const override {
    const auto cached = find_cached(name);
    return cached ? cached->records(*source_) : std::make_shared<const segment_records>();
  }

  std::vector<std::string> table_names() const override {
    std::vector<std::string> names;
    names.reserve(tables_.size());
    for (const auto& [name, cached] : tables_)
      names.push_back(name);
    return names;
  }

  std::shared_ptr<cached_table> find_cached(std::string_view name) const {
    const auto found = tables_.find(name);
    return found == tables_.end() ? nullptr : found->second;
  }

private:
  std::shared_ptr<connection> source_;
  int64_t version_;
  table_map tables_;
};

snapshot_source::snapshot_source(catalog_location location)
    : connection_{std::make_shared<connection>(std::move(location))},
      latest_{std::make_shared<const snapshot>(connection_, 0, snapshot::table_map{})} {}

std::shared_ptr<const versioned_snapshot> snapshot_source::latest() {
  const std::scoped_lock lock{connection_->mutex};
  if (!connection_->catalog) {
    if (!connection_->location.exists())
      return latest_;
    connection_->catalog = connection_->location.connect();
  }
  const int64_t changes = connection_->catalog->change_counter();
  if (seen_changes_ != changes) {
    refresh();
    seen_changes_ = changes;
  }
  return latest_;
}

int64_t snapshot_source::oldest_version_in_use() {
  const std::scoped_lock lock{connection_->mutex};
  for (const auto& earlier : earlier_)
    if (const auto held = earlier.lock())
      return held->version();
  return latest_->version();
}

void snapshot_source::refresh() {
  database& catalog = *connection_->catalog;
  const transaction reading{catalog, transaction::mode::read};
  const int64_t version = catalog.query("SELECT version FROM catalog_state").at(0).at(0).integer();
  if (version == latest_->version())
    return;

  snapshot::table_map tables;
  for (const database::row& listed :
       catalog.query("SELECT name, changed_version FROM data_tables WHERE EXISTS "
                     "(SELECT 1 FROM spans WHERE table_name = name AND hidden_version IS NULL)")) {
    const std::string& name = listed[0].text();
    auto cached = latest_->find_cached(name);
    if (!cached || cached->version() != listed[1].integer())
      cached = std::make_shared<cached_table>(name, listed[1].integer(), cached.get());
    tables.emplace(name, std::move(cached));
  }
  std::erase_if(earlier_, [](const auto& earlier) { return earlier.expired(); });
  earlier_.push_back(latest_);
  latest_ = std::make_shared<const snapshot>(connection_, version, std::move(tables));
}

} // namespace volley

#undef VOLLEY_SELECT_SPANS
