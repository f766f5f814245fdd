#include "runtime/base/error.hpp"
#include "tests/integration/support/private_network.hpp"
#include "tests/integration/support/skipping.hpp"
#include "tests/integration/support/test_cluster.hpp"

#include <boost/test/unit_test.hpp>

#include <csignal>
#include <filesystem>
#include <future>
#include <unistd.h>

namespace volley {
namespace {

namespace fs = std::filesystem;
using boost::unit_test::precondition;

constexpr std::string_view totals_sql = "SELECT COUNT(*), SUM(n) FROM numbers";

/// Debian keeps the server's programs off the PATH. Empty if there are none.
std::string postgresql_programs() {
  std::error_code missing;
  for (const auto& version : fs::directory_iterator{"/usr/lib/postgresql", missing})
    if (fs::exists(version.path() / "bin/postgres"))
      return version.path() / "bin";
  return {};
}

/// It listens only on a socket in its own folder.
class postgresql_server {
public:
  postgresql_server() {
    fs::permissions(folder_.path(), fs::perms::all);
    run_or_throw(command({"initdb", "--no-sync", "--auth=trust", "--username=volley", "--encoding=UTF8",
                          "--no-locale", data()}));
    start();
  }
  postgresql_server(const postgresql_server&) = delete;
  postgresql_server& operator=(const postgresql_server&) = delete;
  ~postgresql_server() { crash(); }

  std::string address() const { return "postgresql://volley@/postgres?host=" + folder_.path(); }

  void start() {
    server_.emplace(command(
        {"postgres", "-D", data(), "-k", folder_.path(), "-c", "listen_addresses=", "-c", "fsync=off"}));
    wait_until("PostgreSQL is ready",
               [this] { return contains(server_->errors(), "ready to accept connections"); });
  }

  void crash() {
    server_->send_signal(SIGQUIT);
    server_->wait();
  }

private:
  std::string data() const { return folder_.path_of("data"); }

  static arguments command(arguments words) {
    words.front() = postgresql_programs() + "/" + words.front();
    if (geteuid() == 0) // PostgreSQL refuses to run as root.
      words.insert(words.begin(), {"setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups",
                                   "--pdeathsig=KILL", "env", "--chdir=/"});
    return words;
  }

  scratch_folder folder_;
  std::optional<process> server_;
};

/// SeaweedFS on its usual ports, which are free in the private network. It checks signatures.
class s3_server {
public:
  s3_server() {
    const std::string identities = folder_.write("s3.json", R"({"identities": [{"name": "volley",
        "credentials": [{"accessKey": "key", "secretKey": "secret"}], "actions": ["Admin", "Read", "Write", "List"]}]})");
    server_.emplace(arguments{"weed", "server", "-dir=" + folder_.path(), "-ip=127.0.0.1",
                              "-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.max=40",
                              "-s3", "-s3.config=" + identities,
                              "-filer.localSocket=" + folder_.path_of("filer.sock"),
                              "-s3.localSocket=" + folder_.path_of("s3.sock")});
    for (const auto& [name, setting] : settings)
      setenv(name, setting, 1);
    wait_until("the bucket takes objects", [] {
      const auto put = [](const std::string& path) {
        return process{{"curl", "--fail", "--silent", "--noproxy", "*", "--aws-sigv4", "aws:amz:us-east-1:s3",
                        "--user", "key:secret", "--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD",
                        "--request", "PUT", "--data", "", "http://127.0.0.1:8333/" + path}}
                   .wait()
                   .exit_code == 0;
      };
      put("tables");
      return put("tables/probe");
    });
  }
  s3_server(const s3_server&) = delete;
  s3_server& operator=(const s3_server&) = delete;
  ~s3_server() {
    for (const auto& [name, setting] : settings)
      unsetenv(name);
  }

private:
  static constexpr std::array settings{std::pair{"AWS_ENDPOINT_URL", "http://127.0.0.1:8333"},
                                       std::pair{"AWS_ACCESS_KEY_ID", "key"},
                                       std::pair{"AWS_SECRET_ACCESS_KEY", "secret"},
                                       std::pair{"AWS_SESSION_TOKEN", ""},
                                       std::pair{"AWS_REGION", "us-east-1"},
                                       std::pair{"no_proxy", "*"}};

  scratch_folder folder_;
  std::optional<process> server_;
};

size_t count_segment_files(const std::string& folder) {
  size_t count = 0;
  std::error_code erased_meanwhile;
  for (fs::recursive_directory_iterator next{folder, erased_meanwhile}; next != end(next);
       next.increment(erased_meanwhile))
    count += next->path().extension() == ".segment" ? 1 : 0;
  return count;
}

boost::test_tools::assertion_result has_postgresql(boost::unit_test::test_unit_id /*test*/) {
  return skip_unless(!postgresql_programs().empty(), "Debian's package postgresql");
}

boost::test_tools::assertion_result has_s3(boost::unit_test::test_unit_id /*test*/) {
  return skip_unless(process{{"sh", "-c", "command -v weed && command -v curl"}}.wait().exit_code == 0 &&
                         enter_private_network(),
                     "SeaweedFS's weed on the PATH, curl, and network namespaces");
}

} // namespace

BOOST_AUTO_TEST_SUITE(stores)

BOOST_AUTO_TEST_CASE(brokers_share_a_catalog_in_postgresql, *precondition(has_postgresql)) {
  postgresql_server database;
  const scratch_folder segments;
  const arguments stores{"--catalog", database.address(), "--deep-storage", segments.path()};
  arguments options = stores;
  options.insert(options.end(),
                 {"--config", segments.write("quick.properties", "volley.erasureGrace = PT2S\n")});
  const test_server one{options};
  const test_server other{options};
  one.load_numbers(100);
  BOOST_TEST(other.rows(totals_sql) == "[[100,5050]]");

  const auto add_rows = [](const test_server& server) {
    for (int turn = 0; turn < 10; ++turn) {
      server.ingest("INSERT INTO numbers SELECT 1 AS n PARTITIONED BY ALL");
      server.append("numbers", R"({"n":1})", std::to_string(turn));
    }
  };
  auto racing = std::async(std::launch::async, add_rows, std::cref(other));
  add_rows(one);
  racing.get();
  BOOST_TEST(one.rows(totals_sql) == "[[130,5080]]");
  BOOST_TEST(other.send({.method = "DELETE", .target = "/druid/indexer/v1/datasources/numbers"}).status ==
             200);
  BOOST_TEST(one.send(query_request(totals_sql)).status == 400);
  BOOST_TEST(one.send({.method = "POST", .target = "/druid/indexer/v1/datasources/numbers"}).status == 200);

  database.crash();
  CHECK_CONTAINS(one.send(query_request(totals_sql)).body, "Cannot use the catalog in PostgreSQL");
  database.start();
  BOOST_TEST(other.rows(totals_sql) == "[[130,5080]]");

  const scratch_folder backup;
  arguments backing_up{"backup", backup.path(), "--data-dir", one.data.path()};
  backing_up.insert(backing_up.end(), stores.begin(), stores.end());
  run_or_throw(volley_command(backing_up));
  CHECK_CONTAINS(
      run_volley({"sql", "--data-dir", backup.path(), "--format", "csv", std::string{totals_sql}}).output,
      "130,5080");

  one.load_numbers(3);
  wait_until("what was replaced is erased", [&] { return count_segment_files(segments.path()) == 1; });
  BOOST_TEST(other.rows(totals_sql) == "[[3,6]]");
}

BOOST_AUTO_TEST_CASE(a_cluster_keeps_its_segments_in_s3, *precondition(has_s3)) {
  const s3_server bucket;
  const scratch_folder folder;
  const std::string place = "s3://tables/a prefix";
  const test_cluster nodes{1,
                           2,
                           {"--deep-storage", place, "--config",
                            folder.write("small.properties", "volley.segmentCacheSize = 1\n")}};
  const api_client& broker = nodes.brokers.front();
  broker.load_numbers(10'000);
  broker.ingest(
      "REPLACE INTO numbers OVERWRITE ALL SELECT n, 'v' || MOD(n, 3) AS v FROM numbers PARTITIONED BY ALL",
      json::object{{"rowsPerSegment", 1000}});
  broker.append("numbers", R"({"n":5,"v":"v0"})");
  // A node trims its cache whenever it stores something, but keeps what a merge is reading.
  wait_until("the caches are all but empty", [&] {
    broker.ingest("REPLACE INTO other OVERWRITE ALL SELECT MAX(n) AS n FROM numbers WHERE MOD(n, 2) = 0 "
                  "PARTITIONED BY ALL");
    return count_segment_files(nodes.data.path()) <= 2;
  });
  BOOST_TEST(broker.rows("SELECT v, SUM(n) FROM numbers GROUP BY 1 ORDER BY 1") ==
             R"([["v0",16668338],["v1",16671667],["v2",16665000]])");

  const std::string backup = folder.path_of("backup");
  run_or_throw(volley_command({"backup", backup, "--data-dir", nodes.data.path(), "--deep-storage", place}));
  const arguments elsewhere{"--data-dir", folder.path_of("restored"), "--deep-storage",
                            "s3://tables/restored"};
  const auto run_elsewhere = [&](arguments words) {
    words.insert(words.end(), elsewhere.begin(), elsewhere.end());
    fs::remove_all(folder.path_of("restored/cache"));
    return run_volley(words);
  };
  BOOST_TEST(run_elsewhere({"restore", backup}).exit_code == 0);
  CHECK_CONTAINS(run_elsewhere({"sql", "--format", "csv", std::string{totals_sql}}).output, "10001,50005005");
  setenv("AWS_SECRET_ACCESS_KEY", "wrong", 1);
  CHECK_CONTAINS(run_elsewhere({"sql", std::string{totals_sql}}).errors, "SignatureDoesNotMatch");
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
