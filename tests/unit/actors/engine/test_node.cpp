#include "tests/unit/actors/engine/test_node.hpp"

#include "runtime/catalog/stamps.hpp"

#include <thread>

namespace volley {
namespace {

engine_options with_defaults(engine_options options, const scratch_folder& data) {
  options.data_folder = data.path();
  options.threads = options.threads == 0 ? 2 : options.threads;
  options.memory_bytes = uint64_t{1} << 30U;
  options.result_cache_bytes = options.result_cache_bytes.value_or(0);
  return options;
}

} // namespace

void eventually(std::string_view condition, const std::function<bool()>& holds) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 1min;
  for (; !holds(); std::this_thread::sleep_for(2ms))
    if (std::chrono::steady_clock::now() > deadline)
      throw query_error{error_category::timeout, "Waited in vain until {}.", condition};
}

class test_query::client final : public query_listener {
public:
  explicit client(bool reads) : reads_{reads} {}

  void on_start(const query_start& start) override {
    const std::scoped_lock lock{mutex};
    handle_ = start.handle;
  }

  void on_rows(shared_array<char> piece, size_t count) override {
    const std::scoped_lock lock{mutex};
    text.append(piece.begin(), piece.end());
    rows += count;
    ++unread_pieces_;
    acknowledge();
  }

  void on_end(uint64_t /*rows*/) override { end(std::nullopt); }
  void on_error(const query_error& cause) override { end(cause); }

  void read_to_end() {
    std::unique_lock lock{mutex};
    reads_ = true;
    acknowledge();
    if (!ended_.wait_for(lock, std::chrono::minutes{1}, [this] { return has_ended; }))
      throw query_error{error_category::defensive, "The statement hangs."};
  }

  std::mutex mutex;
  std::string text;
  uint64_t rows = 0;
  bool has_ended = false;
  std::optional<query_error> error;

private:
  void acknowledge() {
    for (; reads_ && unread_pieces_ > 0; --unread_pieces_)
      handle_.consumed();
  }

  void end(std::optional<query_error> cause) {
    const std::scoped_lock lock{mutex};
    error = std::move(cause);
    has_ended = true;
    handle_ = {};
    ended_.notify_all();
  }

  std::condition_variable ended_;
  query_handle handle_;
  bool reads_;
  size_t unread_pieces_ = 0;
};

test_query::test_query(engine& node, std::string sql, query_context context, bool reads)
    : node_{node}, id_{make_unique_id()}, client_{std::make_shared<client>(reads)} {
  context["sqlQueryId"] = id_;
  handle_ = node.submit({.text = std::move(sql), .context = std::move(context), .result_format = "csv"},
                        client_, statements::all);
}

std::string test_query::finish() {
  client_->read_to_end();
  if (client_->error)
    throw query_error{*client_->error};
  return client_->text;
}

query_error test_query::failure() {
  client_->read_to_end();
  BOOST_REQUIRE_MESSAGE(client_->error, "It succeeded: " << client_->text.substr(0, 100));
  return *client_->error;
}

bool test_query::has_ended() const {
  const std::scoped_lock lock{client_->mutex};
  return client_->has_ended;
}

uint64_t test_query::rows_so_far() const {
  const std::scoped_lock lock{client_->mutex};
  return client_->rows;
}

query_report test_query::report() const {
  std::optional<query_report> found;
  eventually("the query is listed", [&] {
    for (query_report& listed : node_.queries())
      if (listed.sql_query_id == id_)
        found = std::move(listed);
    return found.has_value();
  });
  return *found;
}

void test_query::await_state(query_state wanted) const {
  eventually(name_of(wanted), [&] { return report().state == wanted; });
}

test_node::test_node(const scratch_folder& data, engine_options options)
    : engine{with_defaults(std::move(options), data)}, idle_actors_{nodes().front().actors} {}

std::string test_node::rows(std::string sql, query_context context) {
  return test_query{*this, std::move(sql), std::move(context)}.finish();
}

void test_node::load_numbers(int count) {
  std::string lines;
  for (int number = 1; number <= count; ++number)
    lines += fmt::format("{}\\n", number);
  rows(
      fmt::format(
          R"(REPLACE INTO numbers OVERWRITE ALL SELECT n FROM TABLE(EXTERN('{{"type":"inline","data":"{}"}}',)"
          R"('{{"type":"csv","columns":["n"]}}')) EXTEND (n BIGINT) PARTITIONED BY ALL)",
          lines),
      {{"rowsPerSegment", count / 10}});
}

void test_node::await_idleness() {
  eventually("the nodes are idle", [this] {
    const std::vector<node_report> all = nodes();
    return all.front().actors <= idle_actors_ && std::ranges::all_of(all, [](const node_report& node) {
             return node.running_queries + node.waiting_queries == 0;
           });
  });
}

} // namespace volley
