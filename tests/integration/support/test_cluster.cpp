#include "tests/integration/support/test_cluster.hpp"

#include "runtime/base/error.hpp"

#include <algorithm>
#include <csignal>
#include <sstream>

namespace volley {
namespace {

json::array nodes_seen_by(const api_client& broker) {
  return broker.get("/volley/v1/monitor").at("nodes").elements();
}

} // namespace

test_cluster::test_cluster(int broker_count, int historicals, const arguments& options) {
  arguments words{
      "--brokers", std::to_string(broker_count), "--historicals", std::to_string(historicals), "--port", "0",
      "--volley",  volley_command({}).front()};
  words.insert(words.end(), options.begin(), options.end());
  words.insert(words.end(), {"--read-root", "tests/sql"});
  const outcome started = run("up", words);
  try {
    if (started.exit_code != 0)
      throw query_error{error_category::runtime_failure, "The cluster did not start: {}", started.errors};
    std::istringstream listing{started.output};
    for (std::string name, state, url; listing >> name >> state >> url && name.starts_with("broker");)
      brokers.emplace_back(url);
    await_live_nodes(broker_count + historicals);
  } catch (...) {
    run("down");
    throw;
  }
}

test_cluster::~test_cluster() {
  run("down");
}

outcome test_cluster::run(const std::string& action, const arguments& options) const {
  arguments command{"deploy/cluster", action, "--data-dir", data.path()};
  command.insert(command.end(), options.begin(), options.end());
  return process{command}.wait();
}

void test_cluster::send_signal(const std::string& node, int number) const {
  kill(std::stoi(read_whole_file(data.path_of("cluster/" + node + ".pid"))), number);
}

void test_cluster::await_live_nodes(size_t count) const {
  const auto is_live = [](const json& node) { return node.at("state").text() == "live"; };
  for (const api_client& broker : brokers)
    wait_until(fmt::format("{} nodes are live", count), [&] {
      const json::array nodes = nodes_seen_by(broker);
      return static_cast<size_t>(std::count_if(nodes.begin(), nodes.end(), is_live)) == count;
    });
}

void test_cluster::await_idle() const {
  wait_until("every node is idle", [&] {
    const json::array nodes = nodes_seen_by(brokers.front());
    return brokers.front().live_queries() == 0 &&
           std::all_of(nodes.begin(), nodes.end(), [](const json& node) {
             return node.at("runningQueries").integer() + node.at("waitingQueries").integer() == 0;
           });
  });
}

int fault_rounds() {
  const char* asked = std::getenv("VOLLEY_FAULT_ROUNDS");
  return asked != nullptr ? std::stoi(asked) : 3;
}

} // namespace volley
