#pragma once

#include "runtime/catalog/catalog.hpp"
#include "runtime/columns/column_builder.hpp"
#include "runtime/storage/segment_writer.hpp"
#include "tests/support/scratch_folder.hpp"

#include <boost/test/unit_test.hpp>

#include <filesystem>

namespace volley {

using time_list = std::vector<int64_t>;

/// A catalog whose clock the test moves. The rows of its table `t` are nothing but times.
class catalog_fixture {
public:
  static constexpr int64_t grace_millis = 10'000;
  static constexpr int64_t lease_millis = 60'000;

  /// As another process would open it.
  std::unique_ptr<catalog> open() {
    return std::make_unique<catalog>(
        catalog_location{folder}, storage,
        storage_options{.erasure_grace_millis = grace_millis, .lease_millis = lease_millis},
        [this] { return clock; });
  }

  /// Takes a snapshot, records a task and writes one segment with these times, if there are any.
  publication begin(catalog& owner, const time_list& times, std::optional<time_interval> replaced = {},
                    task_kind kind = task_kind::ingestion) {
    const std::string id = make_unique_id();
    publication change{
        .task_id = id, .table = "t", .folder = id, .snapshot_version = owner.snapshot()->version()};
    task_claim claim{.folder = id, .kind = kind};
    if (replaced) {
      change.replaced = {{*replaced}};
      claim.replaced_version = change.snapshot_version;
    }
    owner.begin_task({.id = id, .table = "t", .created_time = clock}, claim);
    if (times.empty())
      return change;
    make_folder(storage->local_folder() + "/" + id);
    const batch rows{{column::of_integers(buffer<int64_t>{std::span{times}}.share())}, times.size()};
    const field time_field{time_column, type_kind::timestamp};
    change.segments.push_back(write_segment(storage->local_folder(), id + "/0.segment",
                                            {times.front(), times.back() + 1}, {&time_field, 1}, rows));
    times_of_file[change.segments.back().file] = times;
    return change;
  }

  void insert(const time_list& times) { tables->publish(begin(*tables, times)); }

  /// A merge of all that the table now holds.
  publication begin_merge() {
    publication change = begin(*tables, visible_times(), {}, task_kind::merge);
    change.merged = *tables->snapshot()->segments_of("t");
    return change;
  }

  time_list times_in(const versioned_snapshot& snapshot) const {
    time_list found;
    const auto segments = snapshot.segments_of("t");
    for (const segment_record& segment : *segments) {
      BOOST_TEST(std::filesystem::exists(storage->local_folder() + "/" + segment.summary().file));
      for (const int64_t time : times_of_file.at(segment.summary().file))
        if (const auto& shown = segment.part.visible;
            shown.empty() ||
            std::ranges::any_of(shown, [&](const time_interval& span) { return span.contains(time); }))
          found.push_back(time);
    }
    std::ranges::sort(found);
    return found;
  }

  time_list visible_times() const { return times_in(*tables->snapshot()); }

  size_t files() const {
    return storage->list(".").size() - storage->list(deep_storage::marks_folder).size();
  }

  size_t files_after_grace() {
    clock += grace_millis;
    tables->tidy();
    return files();
  }

  scratch_folder scratch;
  data_folder folder{scratch.path()};
  std::shared_ptr<deep_storage> storage = open_deep_storage({}, folder);
  int64_t clock = 1'000'000;
  std::unique_ptr<catalog> tables = open();
  std::map<std::string, time_list> times_of_file;
};

inline auto has_category(error_category wanted) {
  return [wanted](const query_error& error) { return error.category() == wanted; };
}

} // namespace volley
