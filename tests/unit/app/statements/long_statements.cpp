#include "app/client/client.hpp"
#include "tests/support/scratch_folder.hpp"

#include <boost/test/unit_test.hpp>

#include <random>

namespace volley {
namespace {

/// `pattern` for each number below `count`.
std::string repeated(std::string_view pattern, int count, std::string_view separator = "") {
  std::string text;
  for (int number = 0; number < count; ++number)
    text.append(number == 0 ? "" : separator).append(fmt::format(fmt::runtime(pattern), number));
  return text;
}

/// The table `t` has a row for each of 1,000 numbers `n`, from 0 in steps of 200, and one with NULLs.
struct numbers_table {
  numbers_table() {
    body_collector ignored;
    const std::string rows = repeated("({} * 200)", 1000, ", ");
    database->execute({.request = {.text = "INSERT INTO t SELECT n, 'k' || n AS s FROM (VALUES " + rows +
                                           ", (NULL)) v (n) PARTITIONED BY ALL"}},
                      ignored);
  }

  std::string count(const std::string& source) const {
    return first_column_of(*database, "SELECT CAST(COUNT(*) AS VARCHAR) FROM " + source).at(0);
  }
  std::string count_where(const std::string& condition) const { return count("t WHERE " + condition); }

  bool is_refused(const std::string& sql, std::string_view reason) const {
    try {
      first_column_of(*database, sql);
    } catch (const query_error& error) {
      return error.category() == error_category::invalid_input &&
             error.message().find(reason) != std::string::npos;
    }
    return false;
  }

  scratch_folder data;
  std::unique_ptr<client> database = make_embedded_client({.data_folder = data.path()});
};

} // namespace

BOOST_FIXTURE_TEST_CASE(lists_of_a_hundred_thousand_values_work, numbers_table) {
  const std::string numbers = repeated("{}", 100'000, ",");
  BOOST_TEST(count_where("n IN (" + numbers + ")") == "500");
  BOOST_TEST(count_where("n NOT IN (" + numbers + ", n - 1)") == "500");
  BOOST_TEST(count_where("s IN (" + repeated("'k{}'", 100'000, ",") + ")") == "500");
  BOOST_TEST(count_where("(n, s) IN (" + repeated("({0}, 'k{0}')", 20'000, ",") + ", (NULL, NULL))") ==
             "100");
}

BOOST_FIXTURE_TEST_CASE(chains_of_five_thousand_terms_work, numbers_table) {
  constexpr int terms = 5000;
  BOOST_TEST(count_where(repeated("n = {}", terms, " OR ")) == "25");
  BOOST_TEST(count_where(repeated("UPPER(s) <> 'K{}'", terms, " AND ")) == "975");
  BOOST_TEST(count_where(repeated("(n = {0} AND s = 'k{0}')", terms, " OR ")) == "25");
  BOOST_TEST(count_where(std::string(terms, '(') + "FALSE" + repeated(" OR n = {})", terms)) == "25");
  BOOST_TEST(count_where(repeated("(n = {} OR ", terms) + "FALSE" + std::string(terms, ')')) == "25");
  BOOST_TEST(count("(" + repeated("SELECT {}", terms, " UNION ALL ") + ")") == "5000");
}

BOOST_FIXTURE_TEST_CASE(flattening_chains_keeps_what_parentheses_mean, numbers_table) {
  std::mt19937 random{7};
  for (int round = 0; round < 40; ++round) {
    std::string condition = "n >= 0";
    std::vector<bool> holds(1000, true);
    const bool leans_left = round % 2 == 0;
    bool is_or = false;
    for (int step = 0; step < 60; ++step) {
      is_or = random() % 8 == 0 ? !is_or : is_or;
      const size_t divisor = 5 + (random() % 40);
      const std::string term = fmt::format("MOD(n / 200, {}) {} 0", divisor, is_or ? "=" : "<>");
      const std::string rest =
          is_or && random() % 4 == 0 ? condition : "(" + condition + ")"; // Nothing is looser than OR.
      condition =
          fmt::format("{} {} {}", leans_left ? rest : term, is_or ? "OR" : "AND", leans_left ? term : rest);
      for (size_t row = 0; row < holds.size(); ++row)
        holds[row] = is_or ? holds[row] || row % divisor == 0 : holds[row] && row % divisor != 0;
    }
    BOOST_TEST(count_where(condition) == std::to_string(std::count(holds.begin(), holds.end(), true)),
               condition);
  }
}

BOOST_FIXTURE_TEST_CASE(nesting_works_up_to_its_limit, numbers_table) {
  BOOST_TEST(count_where(repeated("ABS(", 480) + "n" + std::string(480, ')') + " = 200") == "1");
  BOOST_TEST(count(repeated("(SELECT * FROM ", 95) + "t" + std::string(95, ')')) == "1001");
}

BOOST_FIXTURE_TEST_CASE(nesting_past_its_limit_is_refused, numbers_table) {
  constexpr int deep = 50'000;
  const std::string closing(deep, ')');
  for (const std::string& sql :
       {"SELECT " + repeated("ABS(", deep) + "1" + closing, "SELECT " + repeated("NOT ", deep) + "TRUE",
        "SELECT 1" + repeated(" + n", deep), "SELECT 1" + repeated("::BIGINT", deep),
        "SELECT " + std::string(deep, '(') + "1" + repeated(" + 1)", deep),
        repeated("SELECT * FROM (", deep) + "SELECT 1" + closing,
        "SELECT * FROM " + std::string(deep, '(') + "t" + closing,
        "SELECT " + repeated("(SELECT ", 60) + "1" + repeated(repeated(" + 1", 400) + ")", 60)})
    BOOST_TEST(is_refused(sql, "nested too deeply"), sql.substr(0, 40));
}

BOOST_FIXTURE_TEST_CASE(lists_past_their_limits_are_refused, numbers_table) {
  const std::string many = repeated("n + {}", 10'001, ", ");
  BOOST_TEST(is_refused("SELECT " + many + " FROM t", "10000 columns"));
  for (const char* clause : {"GROUP BY ", "ORDER BY "})
    BOOST_TEST(is_refused(std::string{"SELECT 1 FROM t "} + clause + many, "10000 keys"));
  BOOST_TEST(is_refused("SELECT RANK() OVER (PARTITION BY " + many + ") FROM t", "10000 keys"));
  BOOST_TEST(is_refused("SELECT " + repeated("COUNT(DISTINCT n + {})", 501, ", ") + " FROM t",
                        "500 different arguments"));
  BOOST_TEST(is_refused("SELECT " + repeated("SUM(n + {})", 300, ", ") + " FROM t GROUP BY CUBE (" +
                            repeated("n - {}", 12, ", ") + ")",
                        "columns in all"));
}

BOOST_FIXTURE_TEST_CASE(statements_that_grow_when_bound_are_refused, numbers_table) {
  BOOST_TEST(is_refused("SELECT " + std::string(60, '(') + "n" + repeated(" BETWEEN SYMMETRIC 0 AND 1)", 60) +
                            " FROM t",
                        "parts"));
  BOOST_TEST(is_refused("SELECT " + repeated("RANK() OVER (ORDER BY n + {})", 5000, ", ") + " FROM t",
                        "different windows"));
  BOOST_TEST(is_refused("WITH a AS (SELECT n FROM t)" + repeated(", a AS (SELECT n + 1 AS n FROM a)", 5000) +
                            " TABLE a",
                        "stacks"));
}

} // namespace volley
