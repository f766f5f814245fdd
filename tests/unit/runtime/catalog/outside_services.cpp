#include "runtime/catalog/s3_client.hpp"
#include "runtime/catalog/stored_result.hpp"
#include "tests/support/web_server.hpp"
#include "tests/unit/runtime/catalog/catalog_fixture.hpp"

namespace volley {
namespace {

/// A client whose server gives these answers in turn, and then the last for good.
class scripted_s3 {
public:
  explicit scripted_s3(std::vector<std::string> answers) : answers_{std::move(answers)} {
    setenv("no_proxy", "*", 1);
  }

  std::vector<std::string> targets() {
    const std::scoped_lock lock{mutex_};
    return targets_;
  }
  s3_client& client() { return client_; }

private:
  std::vector<std::string> answers_;
  std::mutex mutex_;
  std::vector<std::string> targets_;
  web_server server_{[this](const web_server::request& request) {
    const std::scoped_lock lock{mutex_};
    targets_.push_back(request.target);
    return answers_[std::min(targets_.size(), answers_.size()) - 1];
  }};
  s3_client client_{"bucket/p", {.endpoint = server_.url(), .access_key = "key", .secret_key = "swordfish"}};
};

std::string listing_page(std::string_view key, std::optional<std::string_view> next_token = {}) {
  return web_answer(
      200,
      fmt::format("<ListBucketResult><IsTruncated>{}</IsTruncated><NextContinuationToken>{}"
                  "</NextContinuationToken>{}</ListBucketResult>",
                  next_token.has_value(), next_token.value_or(""),
                  key.empty() ? "" : fmt::format("<Contents><Key>{}</Key><Size>7</Size></Contents>", key)));
}

std::string s3_refusal(int status, std::string_view code) {
  return web_answer(status, fmt::format("<Error><Code>{}</Code><Message>No</Message></Error>", code));
}

auto says(std::string_view part) {
  return [part](const query_error& error) {
    return error.describe().find(part) != std::string::npos &&
           error.describe().find("fish") == std::string::npos;
  };
}

} // namespace

BOOST_AUTO_TEST_SUITE(outside_services)

BOOST_AUTO_TEST_CASE(a_listing_goes_on_past_an_empty_page) {
  scripted_s3 s3{{listing_page("p/a&amp;b", "1/+"), listing_page("", "2"), listing_page("p/c")}};
  BOOST_TEST((s3.client().list("") == file_sizes{{"a&b", 7}, {"c", 7}}));
  BOOST_TEST(s3.targets().at(1) == "/bucket?continuation-token=1%2F%2B&list-type=2&prefix=p%2F");
}

BOOST_AUTO_TEST_CASE(a_listing_that_cannot_be_whole_is_an_error) {
  for (const std::string& page : {listing_page("p/a", ""), listing_page("p/a", "same"), listing_page("q"),
                                  web_answer(200, ""), web_answer(200, "<html>")})
    BOOST_CHECK_EXCEPTION(scripted_s3{{page}}.client().list(""), query_error,
                          says("does not answer as S3 does"));
}

BOOST_AUTO_TEST_CASE(only_a_failure_that_may_pass_is_tried_again) {
  const std::string whole = web_answer(200, "content");
  scripted_s3 unsteady{{s3_refusal(400, "RequestTimeout"), whole.substr(0, whole.size() - 3),
                        s3_refusal(503, "SlowDown"), whole}};
  const scratch_folder folder;
  file copy = file::create(folder.path_of("copy"));
  unsteady.client().download("a", copy);
  BOOST_TEST(read_whole_file(copy.path()) == "content");

  scripted_s3 refusing{{s3_refusal(403, "AccessDenied")}};
  BOOST_CHECK_EXCEPTION(refusing.client().erase("a"), query_error,
                        says("[s3://bucket/p/a]: No (AccessDenied)"));
  BOOST_TEST(refusing.targets().size() == 1);
}

BOOST_AUTO_TEST_CASE(what_is_gone_counts_as_erased_unless_its_bucket_is_gone_too) {
  scripted_s3 s3{{s3_refusal(404, "NoSuchKey"), s3_refusal(404, "NoSuchBucket")}};
  BOOST_CHECK_NO_THROW(s3.client().erase("a"));
  BOOST_CHECK_EXCEPTION(s3.client().erase("a"), query_error, says("NoSuchBucket"));
}

BOOST_AUTO_TEST_CASE(a_misspelled_address_does_not_show_its_password) {
  for (const char* password : {"fish/sword", "sword@fish", "fish%zz"})
    BOOST_CHECK_EXCEPTION(
        connect_to_postgresql(fmt::format("postgresql://me:{}@/db?host=/nowhere", password)), query_error,
        says("percent-encode"));
}

BOOST_FIXTURE_TEST_CASE(the_catalog_is_closed_to_other_users_and_refuses_a_later_format, catalog_fixture) {
  insert({1});
  using std::filesystem::perms;
  BOOST_TEST(
      ((std::filesystem::status(folder.catalog_file()).permissions() & perms::others_all) == perms::none));
  tables->write([](database& writer) { writer.execute("UPDATE catalog_state SET format_version = 99"); });
  BOOST_CHECK_EXCEPTION(open(), query_error, says("has format [99]"));
}

BOOST_FIXTURE_TEST_CASE(a_stored_result_is_kept_for_a_day, catalog_fixture) {
  buffer<char> piece;
  make_frames_writer()->append({{repeat_value(type_kind::bigint, 7, 3)}, 3}, piece);
  result_recorder recorder{
      *tables, {.id = "q", .created_time = clock}, {.columns = {{"n", type_kind::bigint}}}};
  recorder.append(piece.span());
  recorder.finish(3);
  const task_record task = tables->find_task("q").value();
  BOOST_TEST(files_after_grace() == 1);
  BOOST_TEST(open_result(*tables, task).next().value().rows == 3);
  clock += 86'400'000;
  BOOST_TEST(files_after_grace() == 0);
  BOOST_CHECK_EXCEPTION(open_result(*tables, task), query_error, says("no longer kept"));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
