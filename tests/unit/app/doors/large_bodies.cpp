#include "app/http/large_bodies.hpp"
#include "runtime/base/error.hpp"

#include <boost/test/unit_test.hpp>

#include <optional>

namespace volley {

BOOST_AUTO_TEST_CASE(large_bodies_are_refused_until_others_are_done) {
  large_bodies all;
  all.fit_to(1600, 10);
  std::optional<large_bodies::share> first{all};
  first->grow_to(30);
  first->grow_to(60);
  large_bodies::share second{all};
  second.grow_to(40);
  BOOST_CHECK_THROW(second.grow_to(41), query_error);
  first.reset();
  BOOST_CHECK_NO_THROW(second.grow_to(100));
}

BOOST_AUTO_TEST_CASE(large_bodies_are_parsed_in_order_as_far_as_they_fit) {
  large_bodies all;
  all.fit_to(uint64_t{100} << 10U, 1000);
  std::string started;
  std::deque<large_bodies::share> shares;
  for (const auto& [name, bytes] : {std::pair{'a', 500}, {'b', 60}, {'c', 40}, {'d', 1}}) {
    shares.emplace_back(all).grow_to(bytes);
    shares.back().await_turn([&started, letter = name] { started += letter; });
  }
  BOOST_TEST(started == "a");
  shares.front().end_turn();
  BOOST_TEST(started == "abc");
  shares.pop_front();
  BOOST_TEST(started == "abc");
  shares.pop_front();
  BOOST_TEST(started == "abcd");
}

} // namespace volley
