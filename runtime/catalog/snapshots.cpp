#include "runtime/catalog/snapshots.hpp"

#include <map>
#include <unordered_map>

namespace volley {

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

  std::shared_ptr<const table> get(connection& source) {
    const std::scoped_lock loading{loading_};
    if (!described_) {
      described_ = std::make_shared<const table>(describe_table(name_, read_segments(source)));
      const std::scoped_lock lock{source.mutex};
      known_ = described_;
    }
    return described_;
  }

private:
  using summaries = std::unordered_map<std::string_view, std::shared_ptr<const segment_summary>>;

  std::vector<table_segment> read_segments(connection& source) const {
    const std::scoped_lock lock{source.mutex};
    database& catalog = *source.catalog;
    const transaction reading{catalog, transaction::mode::read};
    const auto spans = catalog.query("SELECT file, start_time, end_time, added_version - published_version "
                                     "FROM spans JOIN segments USING (file) "
                                     "WHERE spans.table_name = $1 AND added_version <= $2 "
                                     "AND (hidden_version IS NULL OR hidden_version > $2) "
                                     "ORDER BY published_version, ordinal, start_time",
                                     {name_, version_});

    const summaries known = known_summaries();
    std::vector<table_segment> segments;
    for (const database::row& span : spans) {
      const std::string& file = span[0].text();
      if (segments.empty() || segments.back().summary->file != file) {
        const auto found = known.find(file);
        segments.push_back({.summary = found != known.end() ? found->second : read_summary(catalog, file)});
      }
      const bool is_remainder = span[3].integer() > 0;
      if (is_remainder)
        segments.back().visible.push_back({span[1].integer(), span[2].integer()});
    }
    return segments;
  }

  summaries known_summaries() const {
    summaries by_file;
    if (known_)
      for (const table_segment& segment : known_->segments)
        by_file.emplace(segment.summary->file, segment.summary);
    return by_file;
  }

  static std::shared_ptr<const segment_summary> read_summary(database& catalog, const std::string& file) {
    const auto found = catalog.query("SELECT summary FROM segments WHERE file = $1", {file});
    return std::make_shared<const segment_summary>(parse_segment_summary(found.at(0).at(0).text()));
  }

  std::string name_;
  int64_t version_;
  std::mutex loading_;
  std::shared_ptr<const table> described_;
  /// The newest form of the table that was read, whose summaries need not be parsed again. Guarded by the
  /// connection's mutex.
  std::shared_ptr<const table> known_;
};

class snapshot_source::snapshot final : public versioned_snapshot {
public:
  using table_map = std::map<std::string, std::shared_ptr<cached_table>, std::less<>>;

  snapshot(std::shared_ptr<connection> source, int64_t version, table_map tables)
      : source_{std::move(source)}, version_{version}, tables_{std::move(tables)} {}

  int64_t version() const override { return version_; }

  std::shared_ptr<const table> find_table(std::string_view name) const override {
    const auto cached = find_cached(name);
    return cached ? cached->get(*source_) : nullptr;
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
