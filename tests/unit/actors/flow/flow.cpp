#include "actors/cluster/roster.hpp"
#include "actors/flow/outbox.hpp"
#include "actors/flow/result_queue.hpp"
#include "actors/flow/segment_sharing.hpp"
#include "actors/flow/slot_pool.hpp"
#include "runtime/formats/padded_text.hpp"
#include "runtime/storage/segment.hpp"

#include <boost/test/unit_test.hpp>
#include <capnp/message.h>
#include <fmt/core.h>

#include <random>

namespace volley {
namespace {

using id_list = std::vector<uint64_t>;

id_list granted(const std::vector<slot_pool::notice>& notices) {
  id_list queries;
  for (const slot_pool::notice& notice : notices)
    if (notice.event == slot_event::GRANTED)
      queries.push_back(notice.query);
  return queries;
}

/// Its count of rows tells it from the others.
frame frame_numbered(size_t number, bool ends_run = false) {
  return frame::of_text(number, buffer<char>{1000, 'x'}.share(), ends_run);
}

struct recording_sink final : channel_sink {
  void send_frame(uint32_t /*edge*/, uint32_t receiver, uint64_t /*earlier_frames*/,
                  const frame& content) override {
    log += fmt::format("{}>{} ", content.rows(), receiver);
  }
  void send_end(uint32_t /*edge*/, uint32_t receiver, uint64_t /*earlier_frames*/) override {
    log += fmt::format("end>{} ", receiver);
  }

  std::string log;
};

std::vector<std::vector<segment_share>> share(const id_list& segment_rows,
                                              const std::vector<std::string>& workers) {
  capnp::MallocMessageBuilder message;
  auto scan = message.initRoot<schema::TableScan>();
  auto segments = scan.initSegments(segment_rows.size());
  for (unsigned number = 0; number < segments.size(); ++number) {
    segments[number].setFile(fmt::format("task/{}.segment", number));
    segments[number].setRows(segment_rows[number]);
  }
  return share_segments(scan.asReader(), workers);
}

std::vector<std::string> workers_named(size_t count) {
  std::vector<std::string> names;
  while (names.size() < count)
    names.push_back(fmt::format("host{}:8988", names.size()));
  return names;
}

node_card card_of(std::string name, node_role role, const std::vector<std::string>& peers) {
  node_card card{.report = {.name = std::move(name), .role = role}, .storage_marks = {"mark"}};
  for (const std::string& peer : peers)
    card.peers[peer];
  return card;
}

} // namespace

BOOST_AUTO_TEST_CASE(slots_go_by_priority_and_then_by_arrival) {
  slot_pool pool{1};
  BOOST_TEST(granted(pool.request(1, {})) == id_list{1});
  BOOST_TEST((pool.request(2, {}) == std::vector<slot_pool::notice>{{1, slot_event::CONTENDED}}));
  pool.request(3, {});
  pool.request(4, {.priority = 5});
  BOOST_TEST(granted(pool.release(1)) == id_list{4});
  BOOST_TEST(granted(pool.release(4)) == id_list{2});
  BOOST_TEST((pool.release(3) == std::vector<slot_pool::notice>{{2, slot_event::CALM}}));
}

BOOST_AUTO_TEST_CASE(a_full_lane_leaves_slots_for_others) {
  slot_pool pool{2, {{"low", 50}}};
  pool.request(1, {.lane = "low"});
  BOOST_TEST(granted(pool.request(2, {.lane = "low"})).empty());
  BOOST_TEST(granted(pool.request(3, {})) == id_list{3});
  BOOST_TEST(granted(pool.release(1)) == id_list{2});
}

BOOST_AUTO_TEST_CASE(an_outbox_sends_in_order_as_credit_returns) {
  for (const bool always_spill : {false, true}) {
    recording_sink sink;
    outbox output{0, {.route = routing::by_destination, .receivers = 2}, 1, always_spill, sink};
    for (const size_t number : {1, 2, 3})
      output.push({frame_numbered(number), number == 3 ? 1U : 0U});
    output.close();
    BOOST_TEST(sink.log.empty());
    output.open();
    BOOST_TEST(sink.log == "1>0 ");
    BOOST_TEST(!wants_more({&output, 1}));
    output.acknowledge(0, output.unacknowledged_bytes(), false);
    BOOST_TEST(sink.log == "1>0 2>0 3>1 end>0 end>1 ");
  }
}

BOOST_AUTO_TEST_CASE(spread_frames_avoid_a_receiver_that_is_slow_or_done) {
  recording_sink sink;
  const uint64_t bytes = frame_numbered(1).size_bytes();
  outbox output{0, {.route = routing::any, .receivers = 2}, bytes, false, sink};
  output.open();
  for (const size_t number : {1, 2, 3, 4})
    output.push({frame_numbered(number)});
  output.acknowledge(1, bytes, true);
  output.acknowledge(0, bytes, false);
  BOOST_TEST(sink.log == "1>1 2>0 3>0 ");
  output.acknowledge(0, bytes, true);
  BOOST_TEST(output.is_dropped());
}

BOOST_AUTO_TEST_CASE(an_ordered_result_leaves_run_by_run_within_the_credit) {
  result_queue queue{2, true, 1};
  queue.push(1, frame_numbered(3, true));
  BOOST_TEST(!queue.pop().has_value());
  queue.push(0, frame_numbered(1));
  queue.push(0, frame_numbered(2, true));
  queue.push(0, frame_numbered(4, true));
  for (const size_t number : {1, 2, 3, 4}) {
    BOOST_TEST(queue.pop().value().rows() == number);
    BOOST_TEST(!queue.pop().has_value());
    BOOST_TEST(queue.take_receipts().empty());
    queue.consume();
    BOOST_TEST(queue.take_receipts().at(0).writer == (number == 3 ? 1 : 0));
  }
}

BOOST_AUTO_TEST_CASE(each_row_is_scanned_once_and_no_worker_gets_far_more_than_its_share) {
  std::mt19937_64 random{11}; // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 300; ++round) {
    id_list rows(random() % 12);
    for (uint64_t& count : rows)
      count = 1 + (random() % (random() % 2 == 0 ? 3'000'000 : 5000));
    const size_t workers = 1 + (random() % 9);
    const uint64_t even_rows = std::accumulate(rows.begin(), rows.end(), uint64_t{0}) / workers;
    std::vector<std::map<uint64_t, uint64_t>> pieces(rows.size());
    for (const auto& shares : share(rows, workers_named(workers))) {
      uint64_t load = 0;
      for (const segment_share& piece : shares) {
        BOOST_REQUIRE(piece.first_row % segment_block_rows == 0);
        BOOST_REQUIRE(pieces.at(piece.number).emplace(piece.first_row, piece.end_row).second);
        load += piece.end_row - piece.first_row;
      }
      BOOST_REQUIRE(load <= even_rows + (even_rows / 16) + (18 * segment_block_rows));
    }
    for (size_t number = 0; number < rows.size(); ++number) {
      uint64_t reached = 0;
      for (const auto& [first, end] : pieces[number])
        BOOST_REQUIRE(std::exchange(reached, end) == first);
      BOOST_REQUIRE(reached == rows[number]);
    }
  }
}

BOOST_AUTO_TEST_CASE(most_segments_stay_put_when_a_worker_leaves) {
  const id_list rows(1000, 10'000);
  std::vector<std::string> workers = workers_named(10);
  const auto before = share(rows, workers);
  workers.pop_back();
  std::ranges::reverse(workers);
  const auto after = share(rows, workers);
  size_t stayed = 0;
  for (size_t worker = 0; worker < workers.size(); ++worker)
    for (const segment_share& piece : before[worker])
      stayed += std::ranges::count(after[workers.size() - 1 - worker], piece);
  BOOST_TEST(stayed > 800); // At most 900 can.
}

BOOST_AUTO_TEST_CASE(workers_that_cannot_reach_each_other_never_share_a_query) {
  const node_card broker = card_of("broker", node_role::broker, {"a", "b", "c", "d"});
  const node_card a = card_of("a", node_role::historical, {"broker", "b", "c", "d"});
  const node_card b = card_of("b", node_role::historical, {"broker", "a", "d"});
  const node_card c = card_of("c", node_role::historical, {"broker", "a", "b"});
  node_card d = card_of("d", node_role::historical, {"broker", "a", "b"});
  BOOST_TEST(
      (choose_worker_nodes(broker, {&broker, &a, &c, &b, &d}) == std::set<std::string>{"a", "b", "d"}));
  d.report.state = node_state::draining;
  BOOST_TEST((choose_worker_nodes(broker, {&a, &b, &d}) == std::set<std::string>{"a", "b"}));
}

BOOST_AUTO_TEST_CASE(a_worker_must_see_the_read_roots_of_a_broker) {
  node_card broker = card_of("broker", node_role::broker, {});
  node_card worker = card_of("worker", node_role::historical, {});
  broker.read_roots = {"/data/sales"};
  worker.read_roots = {"/data"};
  BOOST_TEST(find_mismatch(broker, worker).empty());
  worker.read_roots = {"/data/sale"};
  BOOST_TEST(find_mismatch(worker, broker).find("/data/sales") != std::string::npos);
}

} // namespace volley
