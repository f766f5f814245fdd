#include "tests/integration/support/test_server.hpp"

#include <boost/test/unit_test.hpp>

namespace volley {
namespace {

constexpr const char* lookup_tier = "/druid/coordinator/v1/lookups/config/__default";

json map_lookup(const char* version, const json::object& entries, const char* type = "map") {
  return json::object{{"version", version},
                      {"lookupExtractorFactory", json::object{{"type", type}, {"map", entries}}}};
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(lookups, test_server)

BOOST_AUTO_TEST_CASE(queries_see_each_version_until_it_is_erased) {
  const std::string path = std::string{lookup_tier} + "/names";
  const std::string_view query = "SELECT LOOKUP(n, 'names', '?') FROM numbers ORDER BY n";
  load_numbers(2);
  BOOST_TEST(send(post_of(path, map_lookup("v1", {{"1", "one"}}))).status == 202);
  BOOST_TEST(rows(query) == R"([["one"],["?"]])");

  const json second = map_lookup("v2", {{"1", nullptr}, {"2", "two"}});
  BOOST_TEST(send(post_of(path, second)).status == 202);
  BOOST_TEST(send(post_of(path, second)).status == 202);
  BOOST_TEST(send(post_of(path, map_lookup("v2", {}))).status == 409);
  BOOST_TEST(rows(query) == R"([["?"],["two"]])");
  BOOST_TEST(rows("SELECT n, v FROM numbers JOIN lookup.names ON k = CAST(n AS VARCHAR)") ==
             R"([[2,"two"]])");
  BOOST_TEST(rows("SELECT TABLE_NAME FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = 'lookup'") ==
             R"([["names"]])");
  BOOST_TEST((get(path) == second));

  BOOST_TEST(send({.method = "DELETE", .target = path}).status == 202);
  BOOST_TEST(send({.method = "GET", .target = path}).status == 404);
  CHECK_CONTAINS(send(query_request(query)).body, "Lookup [names] is not known");
}

BOOST_AUTO_TEST_CASE(several_are_saved_together_or_not_at_all) {
  const auto save = [&](const json::object& specs) {
    return send(post_of("/druid/coordinator/v1/lookups/config", json::object{{"__default", specs}})).status;
  };
  BOOST_TEST(save({{"b", map_lookup("v2", {})}}) == 202);
  BOOST_TEST(save({{"a", map_lookup("v1", {})}, {"b", map_lookup("v1", {})}}) == 409);
  BOOST_TEST(save({{"a", map_lookup("v1", {})}, {"c", map_lookup("v1", {}, "cachedNamespace")}}) == 400);
  BOOST_TEST(get(lookup_tier).to_string() == R"(["b"])");
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
