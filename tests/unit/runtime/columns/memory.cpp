#include "runtime/memory/buffer.hpp"
#include "runtime/memory/page_pool.hpp"
#include "tests/support/random_columns.hpp"
#include "tests/support/scratch_folder.hpp"

#include <boost/test/unit_test.hpp>

#include <map>

namespace volley {

BOOST_AUTO_TEST_SUITE(memory_budget)

BOOST_AUTO_TEST_CASE(pooled_blocks_never_overlap_and_their_pages_come_back) {
  constexpr size_t limit_bytes = 64 * memory::page_pool::page_bytes;
  memory::page_pool pool{limit_bytes};
  random_columns random{1};
  std::map<char*, size_t> held;
  for (int turn = 0; turn < 3000; ++turn) {
    const size_t wanted = 50'000 + random.below(turn % 10 == 0 ? 9'000'000 : 500'000);
    const size_t bytes = memory::page_pool::block_size(wanted);
    BOOST_REQUIRE(bytes >= wanted);
    if (auto* const block = static_cast<char*>(pool.allocate(bytes, limit_bytes))) {
      const auto after = held.lower_bound(block);
      BOOST_REQUIRE(after == held.end() || block + bytes <= after->first);
      BOOST_REQUIRE(after == held.begin() || std::prev(after)->first + std::prev(after)->second <= block);
      held.emplace(block, bytes);
    } else {
      const auto freed = std::next(held.begin(), static_cast<ptrdiff_t>(random.below(held.size())));
      pool.release(freed->first, freed->second);
      held.erase(freed);
    }
  }
  for (const auto& [block, bytes] : held)
    pool.release(block, bytes);
  BOOST_TEST(pool.allocate(limit_bytes, limit_bytes) != nullptr);
}

BOOST_AUTO_TEST_CASE(a_buffer_beyond_the_limit_lives_in_a_file) {
  const scratch_folder folder;
  const size_t usual_limit = memory::limit_bytes();
  const std::string usual_folder = memory::spill_folder();
  memory::configure(size_t{4} << 20U, folder.path());
  {
    const buffer<char> large{size_t{9} << 20U, 'x'};
    BOOST_TEST(large.back() == 'x');
    BOOST_TEST(memory::used_bytes() < memory::limit_bytes());
  }
  memory::configure(usual_limit, usual_folder);
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
