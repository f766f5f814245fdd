#pragma once

#include "actors/engine.hpp"
#include "tests/support/scratch_folder.hpp"

#include <boost/test/unit_test.hpp>

#include <condition_variable>
#include <mutex>

namespace volley {

/// Over 1,000 numbers this runs for hours, and gives no row meanwhile.
inline constexpr const char* endless_sql =
    "SELECT COUNT(*) FROM numbers a, numbers b, numbers c, numbers d WHERE MOD(a.n * b.n + c.n * d.n, 7) = 3";
/// Over 1,000 numbers, a million rows.
inline constexpr const char* all_pairs_sql = "SELECT a.n, b.n FROM numbers a, numbers b";

/// Polls until `holds` does. Throws, naming `condition`, if a minute passes first.
void eventually(std::string_view condition, const std::function<bool()>& holds);

/// A statement that was submitted, and its client.
class test_query {
public:
  /// A client that does not read takes no piece of the result until `finish`.
  test_query(engine& node, std::string sql, query_context context = {}, bool reads = true);

  void cancel() const { handle_.cancel(); }
  /// Reads to the end, and gives the rows as CSV. Throws the statement's error.
  std::string finish();
  /// Reads to the end, which must be an error.
  query_error failure();

  bool has_ended() const;
  uint64_t rows_so_far() const;
  /// Once the broker has accepted it.
  query_report report() const;
  void await_state(query_state wanted) const;

private:
  class client;

  engine& node_;
  std::string id_;
  std::shared_ptr<client> client_;
  query_handle handle_;
};

/// An engine with two threads, whose statements wait for their answers.
class test_node : public engine {
public:
  test_node(const scratch_folder& data, engine_options options = {});

  std::string rows(std::string sql, query_context context = {});
  /// Makes the table `numbers`, whose column `n` holds 1 to `count`, in about ten segments.
  void load_numbers(int count);
  /// Waits until no query runs or waits on any node, and this one has no more actors than at first.
  void await_idleness();

private:
  uint32_t idle_actors_;
};

} // namespace volley
