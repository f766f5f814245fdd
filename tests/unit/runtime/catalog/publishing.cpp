#include "runtime/catalog/segment_states.hpp"
#include "runtime/time/iso8601.hpp"
#include "runtime/upkeep/backup.hpp"
#include "runtime/upkeep/merge_choice.hpp"
#include "runtime/upkeep/retention.hpp"
#include "tests/unit/runtime/catalog/catalog_fixture.hpp"

#include <random>

namespace volley {
namespace {

const auto is_conflict = has_category(error_category::conflict);
const auto every_segment = [](const segment_record&) { return true; };
constexpr int64_t day = 86'400'000;

segment_record segment_of(uint64_t rows, int64_t version, bool is_realtime,
                          data_type type = type_kind::bigint) {
  const segment_summary summary{
      .interval = {0, day}, .rows = rows, .columns = {{.name = "x", .type = std::move(type)}}};
  return {.part = {std::make_shared<const segment_summary>(summary)},
          .is_realtime = is_realtime,
          .published_time = 1000,
          .oldest_rows_version = version,
          .newest_rows_version = version};
}

segment_records segments_of(size_t count, uint64_t rows, bool is_realtime) {
  segment_records made;
  while (made.size() < count)
    made.push_back(segment_of(rows, static_cast<int64_t>(made.size()) + 1, is_realtime));
  return made;
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(publishing, catalog_fixture)

BOOST_AUTO_TEST_CASE(a_snapshot_keeps_its_moment) {
  insert({1, 2});
  const auto before = tables->snapshot();
  tables->publish(begin(*tables, {3}, time_interval{}));
  BOOST_TEST(files_after_grace() == 2);
  BOOST_TEST(times_in(*before) == (time_list{1, 2}));
  BOOST_TEST(times_in(*open()->snapshot()) == time_list{3});
}

BOOST_AUTO_TEST_CASE(replaced_files_go_after_the_grace_period) {
  insert({1});
  tables->publish(begin(*tables, {2}, time_interval{}));
  tables->tidy();
  BOOST_TEST(files() == 2);
  BOOST_TEST(files_after_grace() == 1);
  BOOST_TEST(!tables->tidy().has_value());
}

BOOST_AUTO_TEST_CASE(a_file_that_cannot_be_erased_holds_up_no_other) {
  for (const int64_t time : {1, 2, 3})
    insert({time});
  const std::string stuck = storage->local_folder() + "/" + std::next(times_of_file.begin())->first;
  std::filesystem::remove(stuck);
  make_folder(stuck);
  tables->publish(begin(*tables, {}, time_interval{}));
  BOOST_CHECK_THROW(files_after_grace(), query_error);
  BOOST_TEST(files() == 0);
  std::filesystem::remove(stuck);
  BOOST_TEST(!tables->tidy().has_value());
}

BOOST_AUTO_TEST_CASE(the_lease_of_another_process_protects_its_snapshot_until_it_lapses) {
  insert({1});
  const auto reader = open();
  const auto held = reader->snapshot();
  reader->renew_lease();
  tables->publish(begin(*tables, {2}, time_interval{}));
  BOOST_TEST(files_after_grace() == 2);
  clock += lease_millis;
  BOOST_TEST(files_after_grace() == 1);
}

BOOST_AUTO_TEST_CASE(a_replace_hides_only_what_it_saw) {
  insert({1, 5, 9});
  const publication replace = begin(*tables, {4}, time_interval{3, 7});
  insert({6});
  tables->publish(replace);
  BOOST_TEST(visible_times() == (time_list{1, 4, 6, 9}));
}

BOOST_AUTO_TEST_CASE(of_two_replaces_that_overlap_the_second_fails) {
  const publication first = begin(*tables, {1}, time_interval{0, 10});
  const publication overlapping = begin(*tables, {9}, time_interval{9, 20});
  const publication apart = begin(*tables, {10}, time_interval{10, 20});
  tables->publish(first);
  BOOST_CHECK_EXCEPTION(tables->publish(overlapping), query_error, is_conflict);
  tables->publish(apart);
  BOOST_TEST(visible_times() == (time_list{1, 10}));
  BOOST_TEST(tables->find_task(overlapping.task_id)->error->fault_name() == "InsertLockPreempted");
  BOOST_TEST(storage->list(overlapping.folder).empty());
}

BOOST_AUTO_TEST_CASE(a_process_frozen_past_its_lease_publishes_nothing) {
  const auto frozen = open();
  const publication change = begin(*frozen, {1});
  clock += lease_millis;
  BOOST_TEST(name_of(tables->find_task(change.task_id)->state) == "FAILED");
  BOOST_TEST(files() == 0);
  frozen->renew_lease();
  publication without_files = change;
  without_files.segments.clear();
  BOOST_CHECK_THROW(frozen->publish(change), query_error);
  BOOST_CHECK_THROW(frozen->publish(without_files), query_error);
  BOOST_TEST(tables->snapshot()->table_names().empty());
}

BOOST_AUTO_TEST_CASE(a_process_with_other_deep_storage_neither_writes_nor_erases) {
  catalog astray{
      catalog_location{folder}, open_deep_storage({.deep_storage = scratch.path_of("other")}, folder), {}};
  astray.check_storage(); // An empty catalog takes any.
  insert({1});
  tables->publish(begin(*tables, {2}, time_interval{}));
  BOOST_CHECK_THROW(begin(astray, {}), query_error);
  BOOST_CHECK_THROW(astray.tidy(), query_error);
  BOOST_TEST(files_after_grace() == 1);
}

BOOST_AUTO_TEST_CASE(a_file_that_is_not_whole_is_not_published) {
  const publication change = begin(*tables, {1});
  std::filesystem::resize_file(storage->local_folder() + "/" + change.segments[0].file, 8);
  BOOST_CHECK_THROW(tables->publish(change), query_error);
  BOOST_TEST(visible_times().empty());
}

BOOST_AUTO_TEST_CASE(a_merge_fails_if_its_inputs_changed) {
  insert({1, 2});
  insert({3});
  const publication merge = begin_merge();
  BOOST_CHECK_EXCEPTION(begin_merge(), query_error, is_conflict);
  tables->publish(begin(*tables, {}, time_interval{2, 3}));
  BOOST_CHECK_EXCEPTION(tables->publish(merge), query_error, is_conflict);
  tables->publish(begin_merge());
  BOOST_TEST(visible_times() == (time_list{1, 3}));
  BOOST_TEST(files_after_grace() == 1);
}

BOOST_AUTO_TEST_CASE(a_replace_hides_what_it_saw_though_that_was_merged_since) {
  insert({1});
  insert({2});
  const publication replace = begin(*tables, {7}, time_interval{});
  tables->publish(begin_merge());
  insert({3});
  BOOST_CHECK_EXCEPTION(tables->publish(begin_merge()), query_error, is_conflict);
  tables->publish(replace);
  BOOST_TEST(visible_times() == (time_list{3, 7}));
}

BOOST_AUTO_TEST_CASE(hidden_segments_stay_until_they_are_killed) {
  insert({1, 2});
  BOOST_TEST(hide_segments(*tables, "t", every_segment) == 1);
  const auto while_hidden = tables->snapshot();
  BOOST_TEST(files_after_grace() == 1);
  BOOST_TEST(stored_tables(*tables) == std::vector<std::string>{"t"});
  tables->publish(begin(*tables, {}, time_interval{2, 3}));
  BOOST_TEST(visible_times().empty());
  BOOST_TEST(restore_segments(*tables, "t", every_segment) == 1);
  BOOST_TEST(visible_times() == time_list{1});
  BOOST_TEST(times_in(*while_hidden).empty());
  BOOST_TEST(kill_segments(*tables, "t", every_segment) == 0);
}

BOOST_AUTO_TEST_CASE(killed_segments_are_erased) {
  insert({1});
  hide_segments(*tables, "t", every_segment);
  BOOST_TEST(kill_segments(*tables, "t", every_segment) == 1);
  BOOST_TEST(restore_segments(*tables, "t", every_segment) == 0);
  BOOST_TEST(files_after_grace() == 0);
}

BOOST_AUTO_TEST_CASE(interleaved_tasks_agree_with_a_plain_model) {
  struct running_task {
    publication change;
    time_list added;
    time_list seen;
  };
  std::mt19937 random{7}; // NOLINT(bugprone-random-generator-seed)
  std::vector<running_task> running;
  time_list model;
  for (int64_t step = 0; step < 150; ++step) {
    // Each row has a time of its own, in one of four ranges.
    const int64_t range_start = static_cast<int64_t>(random() % 4) * 1000;
    const time_list added{range_start + step};
    const auto choice = random() % 6;
    try {
      if (choice == 0) {
        running.push_back({begin(*tables, added), added});
      } else if (choice == 1) {
        running.push_back(
            {begin(*tables, added, time_interval{range_start, range_start + 1000}), added, model});
      } else if (choice == 2 && !model.empty()) {
        running.push_back({begin_merge()});
      } else if (!running.empty()) {
        std::swap(running[random() % running.size()], running.back());
        const running_task task = running.back();
        running.pop_back();
        tables->publish(task.change);
        std::erase_if(model, [&](int64_t time) {
          return std::ranges::binary_search(task.seen, time) && task.change.replaced->front().contains(time);
        });
        model.insert(model.end(), task.added.begin(), task.added.end());
        std::ranges::sort(model);
      }
    } catch (const query_error& error) {
      BOOST_REQUIRE_MESSAGE(is_conflict(error), error.describe());
    }
    BOOST_REQUIRE(visible_times() == model);
  }
}

BOOST_AUTO_TEST_CASE(a_copy_holds_the_same_rows_and_needs_an_empty_target) {
  insert({1, 5});
  hide_segments(*tables, "t", every_segment);
  insert({2, 8});
  tables->publish(begin(*tables, {7}, time_interval{6, 9}));
  set_retention_rules(*tables, "t", json::parse(R"([{"type":"loadForever"}])"));
  catalog_fixture copy;
  copy.times_of_file = times_of_file;
  BOOST_TEST(copy_catalog(*tables, *copy.tables).segments == 3);
  BOOST_TEST(copy.visible_times() == (time_list{2, 7}));
  BOOST_TEST(read_retention_rules(*copy.tables).to_string() == R"({"t":[{"type":"loadForever"}]})");
  restore_segments(*copy.tables, "t", every_segment);
  copy.insert({9});
  BOOST_TEST(copy.visible_times() == (time_list{1, 2, 5, 7, 9}));
  BOOST_CHECK_EXCEPTION(copy_catalog(*tables, *copy.tables), query_error, is_conflict);
}

BOOST_AUTO_TEST_CASE(the_first_retention_rule_that_matches_decides) {
  clock = 100 * day;
  insert({10 * day});
  insert({50 * day});
  insert({60 * day, 95 * day});
  set_retention_rules(*tables, "t",
                      json::parse(R"([{"type":"loadByInterval","interval":"1970-01-01/P1M"}])"));
  BOOST_TEST(apply_retention_rules(*tables) == 0);
  set_retention_rules(*tables, "_default", json::parse(R"([{"type":"dropBeforeByPeriod","period":"P30D"}])"));
  BOOST_TEST(apply_retention_rules(*tables) == 1);
  BOOST_TEST(visible_times() == (time_list{10 * day, 60 * day, 95 * day}));
  BOOST_CHECK_THROW(set_retention_rules(*tables, "t", json::parse(R"([{"type":"dropSome"}])")), query_error);
  BOOST_CHECK_THROW(set_retention_rules(*tables, "t", json::parse(R"([{"type":"dropByPeriod"}])")),
                    query_error);
}

BOOST_AUTO_TEST_CASE(realtime_segments_merge_by_tiers_and_are_published_after_a_pause) {
  BOOST_TEST(!choose_merge(segments_of(15, 10, true), {}, 1000).has_value());
  segment_records segments = segments_of(16, 10, true);
  segments.push_back(segment_of(100'000, 17, true));
  const merge_choice tier = choose_merge(segments, {}, 1000).value();
  BOOST_TEST((tier.inputs.size() == 16 && tier.is_realtime));
  const merge_choice all = choose_merge(segments, {}, 1000 + realtime_pause_millis).value();
  BOOST_TEST((all.inputs.size() == 17 && !all.is_realtime && all.chunk_period == "P1D"));
}

BOOST_AUTO_TEST_CASE(rows_far_apart_are_published_in_a_chunk_that_retention_can_drop) {
  const auto choice_for = [](time_interval times) {
    segment_record segment = segment_of(10, 1, true);
    segment.part.summary = std::make_shared<const segment_summary>(segment_summary{.interval = times});
    return choose_merge({segment}, {}, 1000 + realtime_pause_millis).value();
  };
  const merge_choice spread = choice_for(parse_interval("1970-05-01/2024-02-01"));
  BOOST_TEST((spread.chunk_period.empty() && spread.chunk == parse_interval("1970/2025")));
  BOOST_TEST(choice_for({INT64_MAX - 1, INT64_MAX}).chunk_period.empty());
}

BOOST_AUTO_TEST_CASE(merges_leave_apart_what_must_stay_apart) {
  segment_records segments = segments_of(8, 10, false);
  BOOST_TEST(choose_merge(segments, {}, 0).value().inputs.size() == 8);
  BOOST_TEST(!choose_merge(segments, time_list{4}, 0).has_value());
  segments.back() = segment_of(10, 8, false, type_kind::float64);
  BOOST_TEST(!choose_merge(segments, {}, 0).has_value());
  BOOST_TEST(!choose_merge(segments_of(8, 1'000'000, false), {}, 0).has_value());
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
