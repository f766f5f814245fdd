#include "runtime/columns/column_builder.hpp"
#include "runtime/formats/parquet/writer.hpp"
#include "tests/support/web_server.hpp"
#include "tests/unit/runtime/formats/reading.hpp"

#include <boost/test/unit_test.hpp>

#include <cstdlib>
#include <map>

namespace volley {
namespace {

using object_map = std::map<std::string, std::string>;

struct remote_files {
  remote_files() { ::setenv("no_proxy", "*", 1); }

  std::string parquet_of(int64_t number) const {
    const std::string path = folder.path_of(fmt::format("{}.parquet", number));
    const auto writer =
        parquet::make_writer(file::create(path), std::vector<field>{{"n", type_kind::bigint}});
    writer->append({.columns = {make_column(type_kind::bigint, value::list{number, number + 1})}, .rows = 2});
    writer->finish();
    return read_whole_file(path);
  }

  /// The rows with their folders, as two workers read them, or else the error.
  std::string rows_at(const std::string& url) const {
    std::string text;
    const std::string error = error_of([&] {
      inferred_table table = infer_path(url, {}, access);
      table.columns.insert(table.columns.end(), table.folder_columns.begin(), table.folder_columns.end());
      for (const value::list& row : read_in_shares(table.input, table.columns, {.worker_count = 2}))
        text += value{row}.to_string();
    });
    return error.empty() ? text : error;
  }

  std::string rows_of_source(std::string_view source) const {
    std::string text;
    const std::string error = error_of([&] {
      const external_input input =
          resolve_input(source, R"({"type":"csv","findColumnsFromHeader":true})", access);
      for (const value::list& row : read_rows(input, {{"n", type_kind::bigint}}))
        text += value{row}.to_string();
    });
    return error.empty() ? text : error;
  }

  scratch_folder folder;
  file_access access;
};

void use_as_s3(const web_server& server) {
  ::setenv("AWS_ENDPOINT_URL", server.url().c_str(), 1);
  ::unsetenv("AWS_ACCESS_KEY_ID");
  ::unsetenv("AWS_SESSION_TOKEN");
}

std::string with_slashes_decoded(std::string text) {
  for (size_t found = 0; (found = text.find("%2F")) != std::string::npos;)
    text.replace(found, 3, "/");
  return text;
}

/// The bucket `b`, listed one object to a page.
std::string answer_as_s3(const object_map& objects, const web_server::request& asked) {
  const std::string target = with_slashes_decoded(asked.target);
  if (target.starts_with("/b/"))
    return ranged_answer(objects.at(target.substr(3)), asked.range);
  const auto parameter = [&](const std::string& name) {
    const size_t start = target.find(name);
    return start == std::string::npos
               ? ""
               : target.substr(start + name.size(), target.find('&', start) - start - name.size());
  };
  const std::string prefix = parameter("prefix=");
  const auto next =
      parameter("token=").empty() ? objects.lower_bound(prefix) : objects.upper_bound(parameter("token="));
  if (next == objects.end() || !next->first.starts_with(prefix))
    return web_answer(200, "<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>");
  return web_answer(200, fmt::format("<ListBucketResult><Contents><Key>{0}</Key><Size>{1}</Size></Contents>"
                                     "<IsTruncated>true</IsTruncated><NextContinuationToken>{0}"
                                     "</NextContinuationToken></ListBucketResult>",
                                     next->first, next->second.size()));
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(remote_input, remote_files)

BOOST_AUTO_TEST_CASE(web_servers_of_every_kind_give_the_same_rows) {
  const object_map files{
      {"t.csv", "n\n1\n2\n"}, {"t.json", R"({"n":1} {"n":2})"}, {"t.parquet", parquet_of(1)}};
  const web_server server{[&](const web_server::request& asked) {
    const std::string path = asked.target.substr(0, asked.target.find('?'));
    const std::string& content = files.at(path.substr(path.rfind('/') + 1));
    if (path.starts_with("/unsized/"))
      return "HTTP/1.0 200 -\r\n\r\n" + content;
    return ranged_answer(content, path.starts_with("/whole/") ? "" : asked.range);
  }};
  access.read_roots = {server.url()};
  for (const char* const path : {"/ranges/t.csv", "/ranges/t.json", "/ranges/t.parquet?key=1", "/whole/t.csv",
                                 "/whole/t.parquet", "/unsized/t.csv", "/unsized/t.json"})
    BOOST_TEST(rows_at(server.url() + path) == "[1][2]");
  BOOST_TEST(holds(rows_at(server.url() + "/unsized/t.parquet"), "does not tell its size"));
}

BOOST_AUTO_TEST_CASE(no_url_or_redirect_leads_out_of_the_list) {
  const web_server unlisted{[](const web_server::request&) { return web_answer(200, "n\n9\n"); }};
  const object_map redirects{{"/open/near", "t.csv"},
                             {"/open/up", "../private/t.csv"},
                             {"/open/away", unlisted.url() + "/open/t.csv"},
                             {"/open/disk", "file://" + folder.write("t.csv", "n\n9\n")},
                             {"/open/loop", "loop"}};
  const web_server server{[&](const web_server::request& asked) {
    if (const auto found = redirects.find(asked.target); found != redirects.end())
      return web_answer(302, "Moved", "Location: " + found->second + "\r\n");
    return web_answer(200, asked.target == "/open/t.csv" ? "n\n1\n" : "n\n9\n");
  }};
  access.read_roots = {server.url() + "/open"};
  for (const char* const path :
       {"/private/t.csv", "/open-too/t.csv", "/open/../private/t.csv", "/open/%2e%2e/private/t.csv",
        "/open/..;/private/t.csv", "/open/..%2Fprivate/t.csv", "/open/%252e%252e/t.csv"})
    BOOST_TEST(holds(rows_at(server.url() + path), "is not among those that may be read"));
  BOOST_TEST(holds(rows_at(unlisted.url() + "/open/t.csv"), "is not among those that may be read"));
  BOOST_TEST(
      holds(rows_at(server.url() + "@" + unlisted.url().substr(7) + "/open/t.csv"), "cannot hold a login"));
  BOOST_TEST(server.requests() == 0U);

  BOOST_TEST(rows_at(server.url() + "/open/near") == "[1]");
  BOOST_TEST(rows_of_source(R"({"type":"http","uris":[")" + server.url() + R"(/open/near"]})") == "[1]");
  for (const char* const path : {"/open/up", "/open/away", "/open/disk"})
    BOOST_TEST(holds(rows_at(server.url() + path), "which may not be read"));
  BOOST_TEST(holds(rows_at(server.url() + "/open/loop"), "redirects more than 10 times"));
  BOOST_TEST(unlisted.requests() == 0U);
}

BOOST_AUTO_TEST_CASE(a_download_that_breaks_off_goes_on_or_fails) {
  const web_server server{[](const web_server::request& asked) {
    if (asked.target == "/missing.csv?key=secret")
      return web_answer(404, "");
    const bool has_changed = asked.target == "/changing.csv" && !asked.range.empty();
    const std::string content = "n\n1\n22\n";
    const std::string answer = asked.target == "/untagged.csv"
                                   ? web_answer(200, content)
                                   : ranged_answer(content, asked.range, has_changed ? "2" : "1");
    return asked.range.empty() ? answer.substr(0, answer.size() - 2) : answer;
  }};
  access.read_roots = {server.url()};
  BOOST_TEST(rows_at(server.url() + "/t.csv") == "[1][22]");
  BOOST_TEST(holds(rows_at(server.url() + "/changing.csv"), "It changed while it was being read"));
  BOOST_TEST(holds(rows_at(server.url() + "/untagged.csv"), "broke off"));
  BOOST_TEST(holds(rows_at(server.url() + "/missing.csv?key=secret"),
                   "/missing.csv]: the server answers with status 404"));
}

BOOST_AUTO_TEST_CASE(an_answer_without_a_length_must_reach_the_listed_size) {
  const web_server server{[is_listed = false](const web_server::request&) mutable {
    return std::exchange(is_listed, true) ? std::string{"HTTP/1.0 200 -\r\n\r\nn\n1\n"}
                                          : web_answer(200, "n\n1\n2\n");
  }};
  access.read_roots = {server.url()};
  BOOST_TEST(holds(rows_at(server.url() + "/t.csv"), "broke off: the server closed the connection"));
}

BOOST_AUTO_TEST_CASE(only_a_failure_that_may_pass_is_tried_again) {
  const web_server busy{[answers = 0](const web_server::request&) mutable {
    return ++answers == 1 ? web_answer(408, "") : web_answer(200, "n\n1\n");
  }};
  const web_server refusing{[](const web_server::request&) { return web_answer(403, ""); }};
  access.read_roots = {busy.url(), refusing.url()};
  BOOST_TEST(rows_at(busy.url() + "/t.csv") == "[1]");
  BOOST_TEST(holds(rows_at(refusing.url() + "/t.csv"), "status 403"));
  BOOST_TEST(refusing.requests() == 1U);
}

BOOST_AUTO_TEST_CASE(s3_names_the_region_of_a_bucket_that_lies_elsewhere) {
  const web_server server{[](const web_server::request&) {
    return web_answer(301, "<Error><Code>PermanentRedirect</Code><Message>Moved</Message></Error>",
                      "x-amz-bucket-region: far-north-9\r\n");
  }};
  use_as_s3(server);
  access.read_roots = {"s3://b"};
  BOOST_TEST(holds(rows_at("s3://b/t.csv"), "The bucket lies in region [far-north-9]"));
}

BOOST_AUTO_TEST_CASE(s3_reads_like_a_disk_within_its_listed_prefix) {
  const object_map objects{{"data/csv/", ""},
                           {"data/csv/1994/a.csv", "n\n1\n"},
                           {"data/csv/1995/_SUCCESS", ""},
                           {"data/csv/1995/b.csv", "n\n2\n"},
                           {"data/csv/../../private/t.csv", "n\n9\n"},
                           {"data/t.parquet", parquet_of(3)},
                           {"data-private/t.csv", "n\n9\n"}};
  const web_server server{[&](const web_server::request& asked) { return answer_as_s3(objects, asked); }};
  use_as_s3(server);
  access.read_roots = {"s3://b/data"};
  for (const char* const url :
       {"s3://b", "s3://b/data-private", "s3://b/data*", "s3://b/data/../data-private", "s3://c/data"})
    BOOST_TEST(holds(rows_at(url), "is not among those that may be read"));
  BOOST_TEST(server.requests() == 0U);

  BOOST_TEST(rows_at("s3://b/data/t.parquet") == "[3][4]");
  BOOST_TEST(rows_at("s3://b/data/csv") == "[1, '1994'][2, '1995']");
  BOOST_TEST(rows_at("s3://b/data/csv/*5") == "[2, '1995']");
  BOOST_TEST(rows_at("s3://b/data/**/a.csv") == "[1, 'csv', '1994']");
  BOOST_TEST(holds(rows_at("s3://b/data/cs"), "No object matches"));
  BOOST_TEST(rows_of_source(R"({"type":"s3","prefixes":["s3://b/data"],"objectGlob":"**.csv"})") == "[1][2]");
  BOOST_TEST(rows_of_source(R"({"type":"s3","objects":[{"bucket":"b","path":"data/csv/1995/b.csv"}]})") ==
             "[2]");
  BOOST_TEST(holds(rows_of_source(R"({"type":"s3","uris":["s3://b/data/t.parquet"],"endpointConfig":{}})"),
                   "cannot have [endpointConfig]"));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
