#include "tests/support/web_server.hpp"
#include "tests/unit/runtime/catalog/catalog_fixture.hpp"

namespace volley {
namespace {

/// A bucket that holds any file that is asked for, and takes any that is empty.
struct cache_fixture {
  cache_fixture() { setenv("no_proxy", "*", 1); }

  /// As a new process would open it.
  std::shared_ptr<deep_storage> open(uint64_t cache_bytes = 1000) const {
    return open_deep_storage({.deep_storage = "s3://bucket",
                              .s3 = {.endpoint = server.url(), .access_key = "key", .secret_key = "secret"},
                              .cache_bytes = cache_bytes},
                             folder);
  }

  web_server server{[](const web_server::request&) { return web_answer(200, "content"); }};
  scratch_folder scratch;
  data_folder folder{scratch.path()};
  std::vector<std::string> files{"task/0/a.segment"};
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(caching, cache_fixture)

BOOST_AUTO_TEST_CASE(a_copy_serves_the_next_process_and_stays_while_it_is_held) {
  open()->fetch(files);
  const auto storage = open(10);
  const auto held = storage->fetch(files);
  BOOST_TEST(server.requests() == 1);
  storage->fetch(std::vector<std::string>{"task/0/b.segment"});
  BOOST_TEST(read_whole_file(storage->local_folder() + "/" + files[0]) == "content");
}

BOOST_AUTO_TEST_CASE(a_file_that_an_earlier_process_left_is_still_uploaded_once) {
  file::create(make_folder(open()->local_folder() + "/task") + "/a.segment");
  const auto storage = open();
  storage->store("task");
  storage->store("task");
  BOOST_TEST(server.requests() == 1);
}

BOOST_AUTO_TEST_CASE(erasing_a_file_erases_its_copy) {
  const auto storage = open();
  storage->fetch(files);
  storage->erase(files[0]);
  BOOST_TEST(std::filesystem::is_empty(storage->local_folder()));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
