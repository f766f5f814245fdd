#include "app/access/logins.hpp"
#include "runtime/base/error.hpp"
#include "tests/integration/support/test_server.hpp"

#include <boost/test/unit_test.hpp>

#include <filesystem>

namespace volley {
namespace {

/// The characters that a URL or a header could mistake for its own.
constexpr std::string_view shared_password = "p@ss:w/ord é";

/// Four users, and a certificate for 127.0.0.1 that this process and its children trust.
struct server_secrets {
  server_secrets() {
    for (const auto& [name, role] :
         {std::pair{"rita", "reader"}, {"ron", "reader"}, {"wes", "writer"}, {"ada", "admin"}})
      BOOST_REQUIRE(manage({"add", name, role}, shared_password).exit_code == 0);
    process openssl{{"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                     "-noenc", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout",
                     secrets.path_of("tls.key"), "-out", secrets.path_of("tls.crt")}};
    BOOST_REQUIRE(openssl.wait().exit_code == 0);
    setenv("SSL_CERT_FILE", secrets.path_of("tls.crt").c_str(), 1);
  }
  ~server_secrets() { unsetenv("SSL_CERT_FILE"); }

  outcome manage(arguments words, std::string_view password = {}) const {
    words.insert(words.begin(), {"user", "--users", users_file});
    return run_volley(words, fmt::format("{}\n", password));
  }

  scratch_folder secrets;
  std::string users_file = secrets.path_of("users");
};

struct guarded_server : server_secrets, test_server {
  guarded_server() : test_server{{"--users", users_file, "--tls", secrets.path()}} {}

  std::string authority() const { return checked_server_address(url()).authority; }

  api_client as(std::string_view name, std::string_view password = shared_password) const {
    return api_client{fmt::format("https://{}:{}@{}", name, percent_encoded(password), authority())};
  }
};

unsigned status_of_get(const api_client& client, std::string target) {
  return client.send({.method = "GET", .target = std::move(target)}).status;
}

http_request request_along(const json& route) {
  std::string path = route.at("path").text();
  std::erase_if(path, [](char letter) { return letter == '{' || letter == '}'; });
  return {.method = route.at("method").text(), .target = path};
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(access_control, guarded_server)

BOOST_AUTO_TEST_CASE(no_route_but_the_health_check_is_open) {
  const json routes = as("rita").get("/volley/v1/routes");
  BOOST_TEST(routes.elements().size() > 50);
  for (const json& route : routes.elements()) {
    const http_request request = request_along(route);
    const std::string& role = route.at("role").text();
    BOOST_TEST_CONTEXT(request.method << " " << request.target) {
      BOOST_TEST(send(request).status == (request.target == "/status/health" ? 200 : 401));
      if (role == "writer" || role == "admin")
        BOOST_TEST(as("rita").send(request).status == 403);
      if (role == "admin")
        BOOST_TEST(as("wes").send(request).status == 403);
      // Outside the calls that run and cancel queries, only a GET is for readers.
      if (role == "reader" && request.method != "GET")
        BOOST_TEST((request.target.starts_with("/druid/v2") || request.target.starts_with("/query")));
    }
  }
  BOOST_TEST(status_of_get(*this, "/no/such/path") == 401);
  BOOST_TEST(status_of_get(as("rita"), "/no/such/path") == 404);
}

BOOST_AUTO_TEST_CASE(each_request_needs_the_right_password) {
  BOOST_TEST(as("wes").get("/volley/v1/user").to_string() == R"({"name":"wes","role":"writer"})");
  for (const api_client& client :
       {as("wes", "not the password"), as("wes", ""), as("nobody"), api_client{url()}}) {
    const http_response refusal = client.send(query_request("SELECT 1"));
    BOOST_TEST(refusal.status == 401);
    CHECK_CONTAINS(header_value(refusal.headers, "WWW-Authenticate"), "Basic");
  }
  client_connection connection{url()};
  http_request request{.method = "GET", .target = "/status"};
  for (const std::string& header : {credentials{"ada", std::string{shared_password}}.header(), std::string{},
                                    std::string{"Basic !"}, std::string{"Basic "}, std::string{"Bearer x"}}) {
    request.headers = {{"Authorization", header}};
    BOOST_TEST(connection.exchange(request).status == (header.size() > 10 ? 200 : 401));
  }
  BOOST_TEST(!contains(child().errors(), "not the password"));
}

BOOST_AUTO_TEST_CASE(a_running_server_follows_the_file_of_users) {
  BOOST_TEST(status_of_get(as("rita"), "/status/properties") == 403);
  BOOST_TEST(manage({"role", "rita", "admin"}).exit_code == 0);
  BOOST_TEST(status_of_get(as("rita"), "/status/properties") == 200);
  BOOST_TEST(manage({"password", "rita"}, "another password").exit_code == 0);
  BOOST_TEST(status_of_get(as("rita"), "/status") == 401);
  BOOST_TEST(status_of_get(as("rita", "another password"), "/status") == 200);
  BOOST_TEST(manage({"remove", "rita"}).exit_code == 0);
  BOOST_TEST(status_of_get(as("rita", "another password"), "/status") == 401);

  BOOST_TEST(manage({"list"}).output == "ada\tadmin\nron\treader\nwes\twriter\n");
  CHECK_CONTAINS(manage({"add", "ada"}, shared_password).errors, "exists already");
  CHECK_CONTAINS(manage({"add", "a:b"}, shared_password).errors, "colon");
  CHECK_CONTAINS(manage({"add", "eve"}, "short").errors, "at least 8");
  using std::filesystem::perms;
  BOOST_TEST((std::filesystem::status(users_file).permissions() == (perms::owner_read | perms::owner_write)));

  secrets.write("users", "ada:admin:plain\n");
  BOOST_TEST(status_of_get(as("ada"), "/status") == 401);
  CHECK_CONTAINS(manage({"list"}).errors, "line 1");
}

BOOST_AUTO_TEST_CASE(a_reader_changes_no_table) {
  as("wes").load_numbers(3);
  for (const char* sql : {"INSERT INTO numbers SELECT 4 AS n PARTITIONED BY ALL", "DROP TABLE numbers"}) {
    BOOST_TEST(as("rita").send(query_request(sql)).status == 400);
    BOOST_CHECK_THROW(as("rita").start_task(sql), query_error);
    CHECK_CONTAINS(as("rita").send(post_of("/query.json", json::object{{"query", sql}})).body, "FAILED");
  }
  BOOST_TEST(as("rita").rows("SELECT SUM(n) FROM numbers") == "[[6]]");
}

BOOST_AUTO_TEST_CASE(users_see_and_cancel_only_their_own_queries) {
  as("wes").load_numbers(1000);
  client_connection running{as("rita").url()};
  running.send(query_request(endless_query, json::object{{"sqlQueryId", "hers"}}));
  wait_until("the query runs", [&] { return as("rita").live_queries() == 1; });
  for (const std::string name : {"rita", "ron", "wes", "ada"}) {
    const bool may_see = name == "rita" || name == "ada";
    for (const char* path : {"/druid/v2/sql/queries", "/druid/v2/sql/queries/hers/reports",
                             "/volley/v1/monitor", "/profiles.json", "/profiles/hers.json"})
      BOOST_TEST(contains(as(name).send({.method = "GET", .target = path}).body, "numbers d") == may_see,
                 name << path);
    BOOST_TEST(contains(as(name).rows("SELECT info FROM sys.queries"), "numbers d") == may_see);
  }
  const http_request cancel{.method = "DELETE", .target = "/druid/v2/sql/hers"};
  BOOST_TEST(as("ron").send(cancel).status == 404);
  CHECK_CONTAINS(as("wes").send({.method = "GET", .target = "/profiles/cancel/hers"}).body, "No such");
  BOOST_TEST(as("rita").live_queries() == 1);
  BOOST_TEST(as("ada").send(cancel).status == 202);
  CHECK_CONTAINS(running.read_response().body, "CANCELED");
}

BOOST_AUTO_TEST_CASE(a_stored_result_and_a_jdbc_connection_are_their_owner_s) {
  const json call =
      json::object{{"query", "SELECT 31337 AS n"}, {"context", json::object{{"executionMode", "ASYNC"}}}};
  const std::string id =
      json::parse(as("rita").send(post_of("/druid/v2/sql/statements", call)).body).at("queryId").text();
  const std::string statement = "/druid/v2/sql/statements/" + id;
  wait_until("the result is stored",
             [&] { return as("rita").get(statement).at("state").text() == "SUCCESS"; });
  BOOST_TEST(as("rita").get(statement + "/results").to_string() == R"([{"n":31337}])");
  for (const char* name : {"ron", "wes"}) {
    for (const std::string& path :
         {statement, statement + "/results", "/druid/indexer/v1/task/" + id + "/reports"})
      BOOST_TEST(status_of_get(as(name), path) >= 403, name << path);
    BOOST_TEST(!contains(as(name).rows("SELECT * FROM sys.tasks"), id));
  }

  const auto jdbc_status = [&](const char* name, const char* kind) {
    return as(name)
        .send(post_of("/druid/v2/sql/avatica", json::object{{"request", kind}, {"connectionId", "c"}}))
        .status;
  };
  BOOST_TEST(jdbc_status("rita", "openConnection") == 200);
  BOOST_TEST(jdbc_status("ron", "createStatement") == 500);
  BOOST_TEST(jdbc_status("rita", "createStatement") == 200);
}

BOOST_AUTO_TEST_CASE(secrets_reach_no_payload_report_table_or_log) {
  const json source = json::object{
      {"type", "inline"}, {"data", "n\n1\n"}, {"properties", json::object{{"secretAccessKey", "hunter2"}}}};
  const api_client admin = as("ada");
  const std::string task = admin.start_task(fmt::format(
      R"(INSERT INTO t SELECT n FROM TABLE(EXTERN('{}', '{{"type":"csv","findColumnsFromHeader":true}}')) EXTEND (n BIGINT) PARTITIONED BY ALL)",
      source.to_string()));
  admin.await_task(task);
  CHECK_CONTAINS(
      admin.send(query_request("SELECT REGEXP_LIKE('a', '(https://me:hunter2@x/' || n) FROM t")).body,
      "not a regular expression");
  for (const std::string& shown : {admin.get(task).to_string(), admin.get("/volley/v1/monitor").to_string(),
                                   admin.rows("SELECT info FROM sys.queries")}) {
    CHECK_CONTAINS(shown, "[hidden]");
    BOOST_TEST(!contains(shown, "hunter2"));
  }
  BOOST_TEST(!contains(child().errors(), "hunter2"));
  CHECK_CONTAINS(run_volley({"serve", "--port", "0", "--data-dir", data.path(), "--users", users_file,
                             "--read-root", secrets.path()})
                     .errors,
                 "lies under the read root");
  const test_server with_url_root{{"--users", users_file, "--read-root", url() + "/files"}};
  BOOST_TEST(with_url_root.get("/status/health").boolean());
}

BOOST_AUTO_TEST_CASE(foreign_hosts_and_origins_are_refused_even_with_a_login) {
  for (const http_header& header : {http_header{"Host", "elsewhere.example"},
                                    {"Host", "elsewhere.example@localhost"},
                                    {"Origin", "https://elsewhere.example"},
                                    {"Origin", "https://127.0.0.1:1"},
                                    {"Origin", "null"}})
    BOOST_TEST(as("ada").send({.method = "GET", .target = "/status", .headers = {header}}).status == 403,
               header.value);
}

BOOST_AUTO_TEST_CASE(tls_carries_large_messages_and_checks_the_server) {
  as("wes").load_numbers(200'000);
  client_connection connection{as("rita").url()};
  connection.send(query_request("SELECT n FROM numbers", {}, "csv"));
  BOOST_TEST(count_lines(connection) == 200'001);
  BOOST_TEST(connection.exchange(query_request("SELECT 1")).body == "[[1]]\n");

  CHECK_CONTAINS(api_client{authority()}.send({.method = "GET", .target = "/status/health"}).body,
                 "takes https");
  const std::string port = checked_server_address(url()).port;
  CHECK_CONTAINS(run_volley({"sql", "--url", "https://localhost:" + port, "SELECT 1"}).errors,
                 "hostname mismatch");
  unsetenv("SSL_CERT_FILE");
  CHECK_CONTAINS(run_volley({"sql", "--url", url(), "SELECT 1"}).errors, "not trusted");
}

BOOST_FIXTURE_TEST_CASE(bytes_after_the_end_of_tls_are_refused, server_secrets) {
  tls_session server = tls_context::for_server(secrets.path()).accept();
  tls_session client = tls_context::for_client().connect("127.0.0.1");
  std::string plain;
  while (!server.is_established()) {
    server.receive(client.take_output(), plain);
    client.receive(server.take_output(), plain);
  }
  client.send("last");
  client.finish();
  server.receive(client.take_output(), plain);
  BOOST_TEST(plain == "last");
  BOOST_CHECK_THROW(server.receive("more", plain), query_error);
}

BOOST_AUTO_TEST_CASE(the_commands_log_in) {
  const auto run_as = [&](std::string_view name, arguments words) {
    words = volley_command(words);
    words.insert(words.begin(), {"env", fmt::format("VOLLEY_USER={}", name),
                                 fmt::format("VOLLEY_PASSWORD={}", shared_password)});
    words.insert(words.end(), {"--url", url()});
    return process{words}.wait();
  };
  const std::string input = secrets.write("n.csv", "n\n" + number_lines(300'000));
  CHECK_CONTAINS(run_as("rita", {"load", input, "--table", "t"}).errors, "needs the role [writer]");
  BOOST_TEST(run_as("wes", {"load", input, "--table", "t"}).exit_code == 0);
  BOOST_TEST(run_as("rita", {"sql", "--format", "csv", "SELECT COUNT(*) AS c FROM t"}).output ==
             "c\n300000\n");
  BOOST_TEST(run_as("rita", {"top", "--once"}).exit_code == 0);
  CHECK_CONTAINS(run_as("", {"sql", "SELECT 1"}).errors, "needs a login");
}

BOOST_AUTO_TEST_CASE(listening_beyond_loopback_takes_both_logins_and_tls) {
  for (const auto& [option, path] : {std::pair{"--users", users_file}, {"--tls", secrets.path()}})
    CHECK_CONTAINS(
        run_volley({"serve", "--port", "0", "--data-dir", data.path(), "--listen", "0.0.0.0", option, path})
            .errors,
        "both --users and --tls");
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
