#include "actors/flow/result_cache.hpp"
#include "tests/unit/actors/engine/test_node.hpp"

#include <random>

namespace volley {
namespace {

constexpr const char* total_sql = "SELECT SUM(n) FROM numbers WHERE n > 1";

struct answering_fixture {
  test_node& start(engine_options options = {.result_cache_bytes = 1 << 20}) {
    node.emplace(data, std::move(options)).load_numbers(1000);
    return *node;
  }

  /// Checks the answer too.
  bool is_cached(const std::string& sql, std::string_view expected, const query_context& context = {}) {
    test_query query{*node, sql, context};
    BOOST_TEST(query.finish() == expected);
    return query.report().is_cached;
  }

  scratch_folder data;
  std::optional<test_node> node;
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(answering, answering_fixture)

BOOST_AUTO_TEST_CASE(a_repeated_query_is_cached_until_its_segments_change) {
  start();
  BOOST_TEST(!is_cached(total_sql, "500499\n"));
  BOOST_TEST(is_cached("select sum(n)  from numbers where n > 1", "500499\n"));
  BOOST_TEST(node->nodes().front().result_cache_hits == 1);

  node->rows("INSERT INTO other SELECT 5 AS n PARTITIONED BY ALL");
  BOOST_TEST(is_cached(total_sql, "500499\n"));
  node->rows("INSERT INTO numbers SELECT 5 AS n PARTITIONED BY ALL");
  BOOST_TEST(!is_cached(total_sql, "500504\n"));
  node->load_numbers(20);
  BOOST_TEST(!is_cached(total_sql, "209\n"));
}

BOOST_AUTO_TEST_CASE(rows_that_are_replaced_within_a_segment_leave_the_cache) {
  start().rows("INSERT INTO days SELECT MILLIS_TO_TIMESTAMP(n * 3600000) AS __time, n FROM numbers "
               "PARTITIONED BY MONTH");
  const char* const sql = "SELECT SUM(n) FROM days WHERE MOD(n, 1) = 0";
  BOOST_TEST(!is_cached(sql, "500500\n"));
  node->rows("REPLACE INTO days OVERWRITE WHERE __time >= TIMESTAMP '1970-01-01' AND __time < TIMESTAMP "
             "'1970-01-02' SELECT * FROM days WHERE n < 0 PARTITIONED BY DAY");
  BOOST_TEST(!is_cached(sql, "500224\n"));
}

BOOST_AUTO_TEST_CASE(the_context_turns_the_cache_off) {
  start();
  for (const char* key : {"useCache", "useResultLevelCache", "populateCache", "populateResultLevelCache"})
    BOOST_TEST(!is_cached(total_sql, "500499\n", {{key, 0}}));
  BOOST_TEST(!is_cached(total_sql, "500499\n"));
  BOOST_TEST(is_cached(total_sql, "500499\n", {{"populateCache", 0}}));
  for (const char* key : {"useCache", "useResultLevelCache"})
    BOOST_TEST(!is_cached(fmt::format("SET {} = FALSE; {}", key, total_sql), "500499\n"));
}

BOOST_AUTO_TEST_CASE(what_may_change_or_is_large_is_not_cached) {
  start({.result_cache_bytes = 1 << 20, .files = {.unrestricted = true}});
  for (const char* number : {"1\n", "2\n"}) {
    const std::string path = data.write("changing.csv", std::string{"k\n"} + number);
    BOOST_TEST(!is_cached(fmt::format("SELECT n FROM numbers JOIN '{}' ON n = k", path), number));
  }
  const char* const timed = "SELECT MAX(n + TIMESTAMP_TO_MILLIS(CURRENT_TIMESTAMP)) FROM numbers";
  BOOST_TEST(!is_cached(timed, "1001\n", {{"sqlCurrentTimestamp", 1}}));
  BOOST_TEST(!is_cached(timed, "1002\n", {{"sqlCurrentTimestamp", 2}}));

  const uint64_t before = node->nodes().front().result_cache_bytes;
  node->rows(all_pairs_sql);
  test_query{*node, "SELECT 1 / (n - 990) FROM numbers", {{"frameBytes", 64}}}.failure();
  BOOST_TEST(node->nodes().front().result_cache_bytes == before);
}

BOOST_AUTO_TEST_CASE(the_cache_stays_within_its_size_and_keeps_what_is_in_use) {
  constexpr uint64_t capacity = 40'000;
  result_cache cache{capacity};
  std::mt19937 random{1};
  cache.store("favourite", {.text = "kept"});
  for (int number = 0; number < 1000; ++number) {
    const size_t size = random() % 6000;
    cache.store(std::to_string(number), {.text = std::string(size, 'x')});
    const auto found = cache.find(std::to_string(number));
    BOOST_TEST((found ? found->text.size() == size : size > 4990));
    BOOST_TEST(cache.used_bytes() <= capacity);
    BOOST_REQUIRE(cache.find("favourite"));
  }
  BOOST_TEST(!cache.find("1"));
}

BOOST_AUTO_TEST_CASE(explain_analyze_counts_the_rows_of_each_stage) {
  start({.result_cache_bytes = 1 << 20, .workers = 2});
  for (int round = 0; round < 2; ++round) {
    test_query query{*node, "EXPLAIN ANALYZE SELECT MOD(n, 7), COUNT(*) FROM numbers GROUP BY 1"};
    const std::string text = query.finish();
    const query_report report = query.report();
    BOOST_TEST(std::ranges::count(text, '\n') == report.stages.size());
    BOOST_TEST(text.starts_with("0,,2,2,"));
    BOOST_TEST(text.find(",1000,14,") != std::string::npos, text);
    BOOST_TEST(text.find(",7,7,") != std::string::npos, text);
  }
  const query_error refused =
      test_query{*node, "EXPLAIN ANALYZE INSERT INTO t SELECT 1 AS n PARTITIONED BY ALL"}.failure();
  BOOST_TEST(refused.message().starts_with("EXPLAIN ANALYZE takes only"));
  BOOST_TEST(!node->snapshot()->find_table("t"));
}

BOOST_AUTO_TEST_CASE(a_full_report_has_a_limit) {
  start({.dart = {.max_report_bytes = 10'000}});
  const query_context reporting{{"fullReport", 1}};
  BOOST_TEST(node->rows(total_sql, reporting)
                 .ends_with(R"(""results"":[[500499]]}}}}")"
                            "\n"));
  BOOST_TEST(test_query(*node, all_pairs_sql, reporting).failure().message().starts_with("The report would"));
  node->await_idleness();
}

BOOST_AUTO_TEST_CASE(a_huge_text_is_cut_short_in_its_report_but_whole_in_its_task) {
  node.emplace(data);
  const std::string sql =
      fmt::format("INSERT INTO t SELECT '{}' AS s PARTITIONED BY ALL", std::string(400'000, 'x'));
  test_query task{*node, sql};
  task.finish();
  const query_report report = task.report();
  BOOST_TEST((report.sql.size() < 300'000 && report.sql.ends_with("more bytes]")));
  BOOST_TEST((node->find_task(report.query_id).value().sql == sql));
}

BOOST_AUTO_TEST_CASE(a_query_that_spills_too_much_fails_and_frees_the_space) {
  start({.spill_limit_bytes = 100'000});
  const query_context spilling{{"alwaysSpill", 1}};
  const char* const large = "SELECT COUNT(DISTINCT a.n * 1000003 + b.n * 7) FROM numbers a, numbers b";
  BOOST_TEST(test_query(*node, large, spilling).failure().fault_name() == "NotEnoughTemporaryStorage");
  eventually("the space is free", [&] { return node->nodes().front().spill_used_bytes == 0; });
  BOOST_TEST(node->rows("SELECT COUNT(DISTINCT n * 1000003) FROM numbers", spilling) == "1000\n");
  BOOST_TEST(node->rows(large) == "1000000\n");
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
