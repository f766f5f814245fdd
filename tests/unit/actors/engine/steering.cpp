#include "runtime/catalog/catalog.hpp"
#include "tests/unit/actors/engine/test_node.hpp"

#include <deque>
#include <future>
#include <set>
#include <thread>

namespace volley {
namespace {

using namespace std::chrono_literals;

constexpr const char* grouping_sql =
    "SELECT COUNT(*), SUM(c) FROM (SELECT MOD(n, 300), COUNT(*) c FROM numbers GROUP BY 1)";
constexpr const char* bushy_join_sql = R"(
  SELECT COUNT(*), SUM(l.x + r.y)
  FROM (SELECT a.n AS k, a.n + b.n AS x FROM numbers a JOIN numbers b ON a.n = b.n + 1) l
  JOIN (SELECT c.n AS k, c.n - d.n AS y FROM numbers c JOIN numbers d ON c.n = d.n + 2) r ON l.k = r.k)";
constexpr const char* self_joined_with_sql = R"(
  WITH w AS (SELECT MOD(n, 500) AS k, SUM(n) AS s FROM numbers GROUP BY 1)
  SELECT COUNT(*), SUM(a.s - b.s) FROM w a JOIN w b ON a.k = b.k + 1)";

/// Small frames, of which each channel carries one at a time.
const query_context one_frame_of_credit{{"frameBytes", 256}, {"channelCreditBytes", 1}};

struct steering_fixture {
  test_node& start(engine_options options = {}) {
    node.emplace(data, std::move(options)).load_numbers(1000);
    return *node;
  }

  query_report run(const char* sql, const query_context& context, std::string_view expected) {
    test_query query{*node, sql, context};
    BOOST_TEST(query.finish() == expected);
    return query.report();
  }

  scratch_folder data;
  std::optional<test_node> node;
};

size_t count_stages(const query_report& report, std::string_view word) {
  return std::ranges::count_if(report.stages, [&](const stage_report& stage) {
    return stage.description.find(word) != std::string::npos;
  });
}

bool joins_two_joins(const query_report& report) {
  const auto is_merge = [&](uint32_t stage) {
    return report.stages.at(stage).description.starts_with("merge join");
  };
  return std::ranges::any_of(report.stages, [&](const stage_report& stage) {
    return std::ranges::count_if(stage.inputs, is_merge) == 2;
  });
}

bool has_stage_with_two_readers(const query_report& report) {
  std::set<uint32_t> read;
  for (const stage_report& stage : report.stages)
    for (const uint32_t input : stage.inputs)
      if (!read.insert(input).second)
        return true;
  return false;
}

append_receipt append(engine& node, append_request request) {
  std::promise<append_outcome> outcome;
  node.append(std::move(request), [&](const append_outcome& given) { outcome.set_value(given); });
  return std::get<append_receipt>(outcome.get_future().get());
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(steering, steering_fixture)

BOOST_AUTO_TEST_CASE(any_number_of_stages_runs_any_plan_on_one_frame_of_credit) {
  start({.workers = 2});
  for (const int stages : {1, 2, 3})
    for (const int partitions : {1, 3})
      for (const auto& [sql, expected] :
           {std::pair{bushy_join_sql, "998,1001992\n"}, {self_joined_with_sql, "499,-2\n"}})
        BOOST_TEST_CONTEXT(stages << " stages, " << partitions << " partitions: " << sql) {
          query_context context{{"sqlJoinAlgorithm", "sortMerge"},
                                {"maxConcurrentStages", stages},
                                {"targetPartitionsPerWorker", partitions}};
          context.insert(one_frame_of_credit.begin(), one_frame_of_credit.end());
          const query_report report = run(sql, context, expected);
          BOOST_TEST(report.peak_concurrent_stages == stages);
          BOOST_TEST((sql == bushy_join_sql ? joins_two_joins(report) : has_stage_with_two_readers(report)));
        }
  node->await_idleness();
}

BOOST_AUTO_TEST_CASE(only_so_many_stages_have_partitions_at_work) {
  start();
  const std::string sql = "SELECT c, COUNT(*) FROM (SELECT MOD(a.n * b.n + c.n * d.n, 7), COUNT(*) AS c FROM "
                          "numbers a, numbers b, numbers c, numbers d GROUP BY 1) GROUP BY 1 ORDER BY 1";
  const auto is_at_work = [](const stage_report& stage) {
    return !stage.actors.empty() && stage.actors.front().activity != partition_activity::finished;
  };
  for (const int limit : {1, 2, 3}) {
    test_query query{*node, sql, {{"maxConcurrentStages", limit}}};
    eventually("the endless stage and its readers are at work", [&] {
      const query_report report = query.report();
      const auto count = std::ranges::count_if(report.stages, is_at_work);
      BOOST_REQUIRE(count <= limit);
      return count == limit && std::ranges::find_if(report.stages, is_at_work)->rows_read > 0;
    });
    query.cancel();
    BOOST_TEST(query.failure().fault_name() == "Canceled");
  }
}

BOOST_AUTO_TEST_CASE(credit_bounds_what_is_in_flight) {
  start();
  const auto peak_bytes = [&](int credit) {
    test_query query{*node, all_pairs_sql, {{"frameBytes", 4096}, {"channelCreditBytes", credit}}, false};
    eventually("it waits for credit", [&] {
      const std::vector<partition_report> actors = query.report().stages.back().actors;
      return !actors.empty() && actors.front().activity == partition_activity::awaiting_credit;
    });
    BOOST_TEST(query.rows_so_far() < 20'000);
    BOOST_TEST(std::ranges::count(query.finish(), '\n') == 1'000'000);
    return query.report().stages.back().peak_unacknowledged_bytes;
  };
  BOOST_TEST(peak_bytes(1) < 10'000);
  const uint64_t with_more = peak_bytes(50'000);
  BOOST_TEST((with_more > 40'000 && with_more <= 50'000));
}

BOOST_AUTO_TEST_CASE(settings_decide_the_workers_and_partitions_of_each_stage) {
  start({.workers = 3});
  for (const auto& [workers, partitions] : {std::pair{1, 4}, {2, 1}, {3, 2}}) {
    const query_report report =
        run(grouping_sql, {{"maxNonLeafWorkers", workers}, {"targetPartitionsPerWorker", partitions}},
            "300,1000\n");
    const auto count_workers = [](const stage_report& stage) {
      std::set<std::string> names;
      for (const partition_report& actor : stage.actors)
        names.insert(actor.worker);
      return names.size();
    };
    BOOST_TEST(count_workers(report.stages.at(0)) == 3);
    BOOST_TEST(report.stages.at(0).actors.size() == 3 * partitions);
    BOOST_TEST(count_workers(report.stages.at(1)) == workers);
    BOOST_TEST(report.stages.at(1).actors.size() == workers * partitions);
  }
}

BOOST_AUTO_TEST_CASE(the_join_algorithm_decides_the_stages) {
  start();
  const char* const sql = "SELECT COUNT(*) FROM numbers a JOIN numbers b ON a.n = b.n + 1";
  const query_report broadcast = run(sql, {{"sqlJoinAlgorithm", "broadcast"}}, "999\n");
  const query_report sort_merge = run(sql, {{"sqlJoinAlgorithm", "sortMerge"}}, "999\n");
  BOOST_TEST((count_stages(broadcast, "broadcast") > 0 && count_stages(broadcast, "shuffle") == 0));
  BOOST_TEST((count_stages(sort_merge, "broadcast") == 0 && count_stages(sort_merge, "shuffle") == 2));
}

BOOST_AUTO_TEST_CASE(each_limit_on_concurrent_queries_holds_a_query_back) {
  for (const auto& [on_controller, on_worker] : {std::pair{1U, 4U}, {4U, 1U}}) {
    start({.dart = {.controller_concurrent_queries = on_controller, .worker_concurrent_queries = on_worker}});
    test_query first{*node, endless_sql};
    first.await_state(query_state::running);
    test_query second{*node, "SELECT COUNT(*) FROM numbers"};
    BOOST_TEST(
        (test_query(*node, "SELECT 1", {{"timeout", 200}}).failure().category() == error_category::timeout));
    BOOST_TEST(name_of(second.report().state) == "ACCEPTED");
    BOOST_TEST((on_worker > 1 || node->nodes().front().waiting_queries > 0));
    first.cancel();
    BOOST_TEST(second.finish() == "1000\n");
    BOOST_TEST(first.failure().fault_name() == "Canceled");
    node->await_idleness();
  }
}

BOOST_AUTO_TEST_CASE(a_higher_priority_goes_first_and_a_full_queue_refuses) {
  start({.max_queued_queries = 2, .dart = {.controller_concurrent_queries = 1}});
  test_query holder{*node, endless_sql};
  holder.await_state(query_state::running);
  test_query plain{*node, endless_sql};
  plain.report();
  test_query urgent{*node, "SELECT 7", {{"priority", 1}}};
  urgent.report();
  BOOST_TEST((test_query(*node, "SELECT 1").failure().category() == error_category::capacity_exceeded));
  holder.cancel();
  BOOST_TEST(urgent.finish() == "7\n");
}

BOOST_AUTO_TEST_CASE(long_queries_leave_a_slot_for_short_ones) {
  start({.dart = {.worker_concurrent_queries = 4}});
  std::deque<test_query> long_ones;
  for (int count = 0; count < 4; ++count)
    BOOST_TEST(long_ones.emplace_back(*node, endless_sql).report().lane == "long");
  BOOST_TEST(node->rows("SELECT COUNT(*) FROM numbers WHERE n > 10") == "990\n");
  BOOST_TEST(name_of(long_ones.back().report().state) == "ACCEPTED");
}

BOOST_AUTO_TEST_CASE(a_stalled_query_gives_up_its_slot_and_later_goes_on) {
  start({.stall_limit = 10ms, .dart = {.worker_concurrent_queries = 1}});
  test_query stalled{*node, all_pairs_sql, {{"channelCreditBytes", 1}}, false};
  stalled.await_state(query_state::running);
  BOOST_TEST(node->rows("SELECT 1") == "1\n");
  BOOST_TEST(std::ranges::count(stalled.finish(), '\n') == 1'000'000);
  BOOST_TEST(stalled.report().slots_given_up == 1);
}

BOOST_AUTO_TEST_CASE(a_limit_stops_the_stages_before_it) {
  start();
  const std::string text = node->rows("SELECT a.n FROM numbers a, numbers b, numbers c, numbers d LIMIT 5");
  BOOST_TEST(std::ranges::count(text, '\n') == 5);
  node->await_idleness();
}

BOOST_AUTO_TEST_CASE(cancelling_at_any_moment_leaves_no_actor_and_no_slot) {
  start({.workers = 2});
  for (int round = 0; round < 100; ++round) {
    test_query query{*node,
                     round % 2 == 0 ? bushy_join_sql
                                    : "INSERT INTO copies SELECT * FROM numbers PARTITIONED BY ALL",
                     one_frame_of_credit};
    std::this_thread::sleep_for(round * round * 1us);
    query.cancel();
    eventually("it ends", [&] { return query.has_ended(); });
  }
  node->await_idleness();
  const auto is_success = [](const task_record& task) {
    return task.table == "copies" && task.state == task_state::success;
  };
  const auto copies = node->snapshot()->find_table("copies");
  BOOST_TEST((copies ? copies->rows : 0) == 1000 * std::ranges::count_if(node->tasks(), is_success));
  deep_storage& storage = node->tables().storage();
  BOOST_TEST(storage.list(".").size() - storage.marks().size() ==
             node->snapshot()->find_table("numbers")->segments.size() +
                 (copies ? copies->segments.size() : 0));
}

BOOST_AUTO_TEST_CASE(realtime_rows_count_at_once_and_are_published_later) {
  const query_context published_only{{"includeSegmentSource", "NONE"}};
  const char* const sql = "SELECT COUNT(*), SUM(n), COUNT(*) FILTER (WHERE tags = 'b'), MAX(JSON_VALUE(o, "
                          "'$.k')), MAX(xs[2]) FROM t";
  node.emplace(data);
  for (int number = 1; number <= 20; ++number)
    append(*node,
           {.table = "t",
            .lines = fmt::format(R"({{"n":{},"tags":["a","b"],"o":{{"k":"v"}},"xs":[1,2]}})", number)});
  BOOST_TEST(node->rows(sql) == "20,210,20,v,2\n");
  BOOST_TEST(node->rows(sql, published_only) == "0,,0,,\n");

  node.emplace(data, engine_options{.keeps_tables = true});
  eventually("they are published", [&] { return node->rows(sql, published_only) == "20,210,20,v,2\n"; });
  BOOST_TEST(node->rows("SELECT datasource, num_rows, is_published FROM sys.segments") == "t,20,1\n");
}

BOOST_AUTO_TEST_CASE(rows_at_the_ends_of_time_are_published_though_erasing_fails) {
  node.emplace(data, engine_options{.keeps_tables = true});
  make_folder(node->tables().storage().local_folder() + "/stuck");
  node->tables().write([](database& writer) { writer.execute("INSERT INTO doomed_files VALUES ('stuck')"); });
  for (const int64_t time : {INT64_MIN, INT64_MAX})
    append(*node, {.table = time < 0 ? "first" : "last", .lines = fmt::format(R"({{"__time":{}}})", time)});
  eventually("they are published",
             [&] { return node->rows("SELECT SUM(num_rows * is_published) FROM sys.segments") == "2\n"; });
}

BOOST_AUTO_TEST_CASE(small_segments_merge_within_their_time_chunk) {
  node.emplace(data, engine_options{.keeps_tables = true});
  for (int number = 0; number < 8; ++number)
    node->rows(
        R"(INSERT INTO "a""b" SELECT MILLIS_TO_TIMESTAMP(d * 86400000) AS __time FROM (VALUES 0, 1) v(d) PARTITIONED BY DAY)");
  eventually("they are merged", [&] {
    return node->rows(R"(SELECT "end", num_rows FROM sys.segments ORDER BY 1)") ==
           "1970-01-02T00:00:00.000Z,8\n1970-01-03T00:00:00.000Z,8\n";
  });
  BOOST_TEST(node->rows("SELECT COUNT(*) FROM sys.tasks WHERE status = 'SUCCESS'") == "8\n");
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
