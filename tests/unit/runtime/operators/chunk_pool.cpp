#include "runtime/sorting/chunk_pool.hpp"

#include "tests/support/random_columns.hpp"

#include <boost/test/unit_test.hpp>

#include <numeric>

namespace volley {
namespace {

/// Feeds a pool runs of (chunk, serial number), and writes whatever it gives out.
struct pool_driver {
  void add(std::vector<value> chunks) {
    std::vector<value> serials;
    for (size_t row = 0; row < chunks.size(); ++row)
      serials.emplace_back(added_rows++);
    const batch run = sort_rows(
        {{make_column(type_kind::bigint, chunks), make_column(type_kind::bigint, serials)}, chunks.size()},
        keys);
    pool.add(frame::of_columns(run.rows, pack(run)));
    write_ready();
  }

  void finish() {
    pool.close();
    write_ready();
    BOOST_TEST(pool.is_drained());
    std::vector<int64_t> every_serial(added_rows);
    std::iota(every_serial.begin(), every_serial.end(), 0);
    std::ranges::sort(written_serials);
    BOOST_CHECK(written_serials == every_serial);
  }

  void write_ready() {
    while (const std::optional<segment_rows> next = pool.start_writing()) {
      const batch rows = next->runs->collect(next->range);
      const auto chunks = rows.columns[0].integers();
      BOOST_TEST(static_cast<size_t>(std::ranges::count(chunks, chunks.front())) == rows.rows);
      ++segments_of_chunk[chunks.front()];
      std::ranges::copy(rows.columns[1].integers(), std::back_inserter(written_serials));
      pool.end_writing();
    }
  }

  std::vector<order_key> keys{{0}, {1}};
  chunk_pool pool{{.keys = keys, .rows_per_segment = 100'000, .quiet_bytes = 1000}};
  int64_t added_rows = 0;
  std::vector<int64_t> written_serials;
  std::map<int64_t, int> segments_of_chunk;
};

} // namespace

BOOST_FIXTURE_TEST_CASE(ordered_input_is_written_before_its_end_as_one_segment_for_each_chunk, pool_driver) {
  for (int run = 0; run < 100; ++run)
    add({run / 3, (run + 1) / 3});
  BOOST_TEST(segments_of_chunk.size() > 25U);
  finish();
  for (const auto& [chunk, segments] : segments_of_chunk)
    BOOST_TEST(segments == 1);
}

BOOST_FIXTURE_TEST_CASE(input_in_any_order_makes_at_most_two_segments_for_each_chunk, pool_driver) {
  random_columns random{3};
  for (int run = 0; run < 400; ++run)
    add({static_cast<int>(random.below(40)), static_cast<int>(random.below(40)), run / 10});
  finish();
  for (const auto& [chunk, segments] : segments_of_chunk)
    BOOST_TEST(segments <= 2);
}

} // namespace volley
