#include "app/monitor/monitor_view.hpp"
#include "app/terminal/completion.hpp"

#include <boost/test/unit_test.hpp>

namespace volley {

BOOST_AUTO_TEST_CASE(completion_adds_what_all_choices_share) {
  const std::vector<std::string> words{"SELECT", "sales", "sales_2024", "unit \"price\"",
                                       "größe",  "grün",  "bell\a"};
  const auto completed = [&](std::string_view line) { return complete(line, words).agreed(); };
  BOOST_TEST(completed("sel") == "SELECT");
  BOOST_TEST(completed("SELECT * FROM SA") == "sales");
  BOOST_TEST(completed("s") == "s");
  BOOST_TEST(completed("SELECT t.un") == R"("unit ""price""")");
  BOOST_TEST(completed("SELECT 'a\"', \"sales_") == "\"sales_2024\"");
  BOOST_TEST(completed("g") == "gr"); // The next letters share their first byte.
  for (const char* line : {"WHERE a = 'sel", "SELECT ", "bel", "zz"})
    BOOST_TEST(complete(line, words).choices.empty());
}

BOOST_AUTO_TEST_CASE(amounts_keep_three_digits) {
  BOOST_TEST(brief_amount(999) == "999");
  BOOST_TEST(brief_amount(12'345) == "12.3k");
  BOOST_TEST(brief_amount(999'600) == "1M");
  BOOST_TEST(brief_amount(1 << 30, 1024) == "1G");
}

} // namespace volley
