#include "app/client/script.hpp"
#include "app/config/properties.hpp"
#include "app/config/server_config.hpp"
#include "app/http/error_body.hpp"
#include "app/http/gate.hpp"
#include "app/http/message_parser.hpp"
#include "app/http/outgoing_response.hpp"
#include "app/terminal/display_text.hpp"
#include "app/terminal/error_text.hpp"
#include "app/terminal/table_layout.hpp"
#include "runtime/memory/buffer.hpp"
#include "runtime/text/secrets.hpp"

#include <boost/test/unit_test.hpp>

#include <random>

namespace volley {
namespace {

std::string refusal_of(std::string_view properties) {
  try {
    server_config config;
    apply_properties(properties, "file", config);
  } catch (const query_error& error) {
    return error.describe();
  }
  return "accepted";
}

} // namespace

BOOST_AUTO_TEST_CASE(properties_follow_the_java_syntax) {
  const std::vector<property> read =
      parse_properties("# note\r\n a = 1 \r\n! note\nb:x\\\n  y\nc\\ d 2\\t\n");
  BOOST_REQUIRE(read.size() == 3);
  BOOST_TEST((read[0].key == "a" && read[0].value == "1" && read[0].line == 2));
  BOOST_TEST((read[1].key == "b" && read[1].value == "xy" && read[1].line == 4));
  BOOST_TEST((read[2].key == "c d" && read[2].value == "2\t" && read[2].line == 6));
}

BOOST_AUTO_TEST_CASE(properties_may_spell_characters_in_utf16_units) {
  BOOST_TEST(parse_properties(R"(a = caf\u00E9\ud83d\ude00 \\u0041 \u12)").at(0).value ==
             R"(café😀 \u0041 u12)");
}

BOOST_AUTO_TEST_CASE(every_dart_property_is_read) {
  server_config config;
  apply_properties("druid.msq.dart.enabled = false\n"
                   "druid.msq.dart.controller.concurrentQueries = 3\n"
                   "druid.msq.dart.controller.maxRetainedReportCount = 7\n"
                   "druid.msq.dart.controller.maxRetainedReportDuration = PT2M\n"
                   "druid.msq.dart.worker.concurrentQueries = -1\n"
                   "druid.msq.dart.worker.heapFraction = 0.35\n"
                   "druid.msq.dart.query.context.targetPartitionsPerWorker = 5\n"
                   "druid.query.default.context.targetPartitionsPerWorker = 6\n"
                   "druid.zk.service.host = elsewhere\n",
                   "file", config);
  const dart_properties& dart = config.engine.dart;
  BOOST_TEST(!dart.enabled);
  BOOST_TEST(dart.controller_concurrent_queries.value() == 3);
  BOOST_TEST(dart.max_retained_reports == 7);
  BOOST_TEST(dart.max_retained_report_age.count() == 120'000);
  BOOST_TEST(!dart.worker_concurrent_queries);
  BOOST_TEST(dart.worker_heap_fraction.value() == 0.35);
  BOOST_TEST(dart.default_context.at("targetPartitionsPerWorker").text() == "5");
  BOOST_TEST(config.ignored_keys == std::vector<std::string>{"druid.zk.service.host"});
}

BOOST_AUTO_TEST_CASE(a_bad_property_names_its_line) {
  BOOST_TEST(refusal_of("\n\ndruid.msq.dart.worker.heapFracton = 1")
                 .ends_with("Did you mean [druid.msq.dart.worker.heapFraction]?"));
  for (const std::string line :
       {"worker.heapFracton = 1", "worker.heapFraction = 1.5", "enabled = yes",
        "controller.concurrentQueries = 0", "query.context.maxConcurrentStages = none"})
    BOOST_TEST(refusal_of("\ndruid.msq.dart." + line).starts_with("file, line 2: "), line);
}

BOOST_AUTO_TEST_CASE(sizes_count_in_powers_of_1024) {
  BOOST_TEST(parse_byte_size("256M") == 268'435'456);
  BOOST_TEST(parse_byte_size("1.5GiB") == 1'610'612'736);
  BOOST_TEST(parse_byte_size("12") == 12);
  for (const char* text : {"", "M", "-1G", "4X", "4GG", "1e400"})
    BOOST_CHECK_THROW(parse_byte_size(text), query_error);
}

BOOST_AUTO_TEST_CASE(a_script_splits_outside_quotes_and_comments) {
  const auto statements = split_script("-- a;\nSELECT ';''', \"x;\" /* ; */;;\n\ninsert `;`");
  BOOST_REQUIRE(statements.size() == 2);
  BOOST_TEST(statements[0].text == "SELECT ';''', \"x;\" /* ; */");
  BOOST_TEST(statements[0].first_line == 2);
  BOOST_TEST(statements[1].keyword() == "insert");
  BOOST_TEST(statements[1].first_line == 4);
}

BOOST_AUTO_TEST_CASE(a_table_aligns_wide_characters_and_shows_control_characters) {
  table_layout layout{{{"word"}, {"n", true}}};
  layout.add({"日本語", "1"});
  layout.add({"\x1b[0m", "22"});
  BOOST_TEST(layout.finish() == "word    │  n\n"
                                "────────┼───\n"
                                "日本語  │  1\n"
                                "\\x1b[0m │ 22\n");
}

BOOST_AUTO_TEST_CASE(an_error_points_at_its_place) {
  const query_error error = query_error{error_category::invalid_input, "No."}.at({2, 6, 2, 8}).hint("Try.");
  BOOST_TEST(error_text(error, "SELECT\n'é', abc FROM t") == "Error: No.\n"
                                                             "  2 | 'é', abc FROM t\n"
                                                             "    |      ^^^\n"
                                                             "Hint: Try.\n");
}

BOOST_AUTO_TEST_CASE(an_error_survives_the_wire) {
  const query_error sent =
      query_error{error_category::timeout, "Late {}.", "{}"}.at({1, 2, 3, 4}).hint("Wait.").fault("Canceled");
  const query_error received = error_from_body(error_body(sent).to_string());
  BOOST_TEST(error_message(received) == error_message(sent));
  BOOST_TEST((received.category() == error_category::timeout));
}

BOOST_AUTO_TEST_CASE(a_header_value_cannot_add_a_line) {
  BOOST_TEST(header_lines({{"Id", "a\r\nSet-Cookie: b"}}) == "Id: a  Set-Cookie: b\r\n");
}

BOOST_AUTO_TEST_CASE(a_head_that_comes_line_by_line_has_the_same_limit) {
  const auto parser = message_parser::for_request();
  std::string input = "GET / HTTP/1.1\r\nA";
  const auto send_lines = [&] {
    for (int line = 0; line < 100; ++line)
      parser->parse(input += fmt::format(": {}\r\nA", std::string(1000, 'a')));
  };
  BOOST_CHECK_EXCEPTION(send_lines(), query_error, [](const query_error& error) {
    return error.message() == "The headers pass the limit of 64 KiB.";
  });
}

BOOST_AUTO_TEST_CASE(a_trailer_is_no_header) {
  const auto parser = message_parser::for_request();
  std::string input = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\nHost: b\r\n\r\n";
  parser->parse(input);
  BOOST_TEST(parser->is_complete());
  BOOST_TEST(header_value(parser->head.headers, "Host").empty());
}

BOOST_AUTO_TEST_CASE(a_stream_gives_a_head_request_no_body) {
  outgoing_response response{{.keep_alive = true, .head_only = true}};
  response.begin({.body = "["});
  response.finish("]");
  const outgoing_bytes bytes = response.take();
  BOOST_TEST(bytes.before.ends_with("Connection: close\r\n\r\n"));
  BOOST_TEST(bytes.after.empty());
  BOOST_TEST(response.is_done());
}

BOOST_AUTO_TEST_CASE(only_known_hosts_and_origins_pass) {
  listen_options known{.public_hosts = {"Data.example"}};
  for (const char* host : {"localhost:8888", "127.0.0.2", "[::1]:80", "data.example", "10.0.0.5:8888"})
    BOOST_CHECK_NO_THROW(check_origin({{"Host", host}}, known, "10.0.0.5"));
  for (const char* host : {"other.example", "localhost.other.example", "127.0.0.1.other.example"})
    BOOST_CHECK_THROW(check_origin({{"Host", host}}, known, "10.0.0.5"), query_error);
  for (const char* origin : {"null", "http://localhost:1", "https://other.example"})
    BOOST_CHECK_THROW(check_origin({{"Host", "localhost:8888"}, {"Origin", origin}}, known, "10.0.0.5"),
                      query_error);
}

BOOST_AUTO_TEST_CASE(only_behind_a_proxy_may_the_origin_differ_from_the_host) {
  listen_options known{.public_hosts = {"data.example"}};
  const http_headers rewritten{{"Host", "localhost:8888"}, {"Origin", "https://data.example"}};
  BOOST_CHECK_THROW(check_origin(rewritten, known, ""), query_error);
  known.trusted_proxies = {"10.0.0.2"};
  BOOST_CHECK_NO_THROW(check_origin(rewritten, known, ""));
}

BOOST_AUTO_TEST_CASE(secrets_are_hidden_and_json_stays_valid) {
  const auto spec_with = [](std::string_view secret) -> json {
    return json::object{
        {"sasl.jaas.config", secret}, {"password", json::object{{"password", secret}}}, {"tokens", "kept"}};
  };
  const auto inside_sql = [](const json& spec) {
    return json{json::object{{"query", spec.to_string()}}}.to_string();
  };
  for (const char* secret : {"x", "a\"b", "a\\", "\\\"", "é\n"}) {
    BOOST_TEST(without_secrets(spec_with(secret).to_string()) == spec_with("[hidden]").to_string());
    BOOST_TEST(without_secrets(inside_sql(spec_with(secret))) == inside_sql(spec_with("[hidden]")));
  }
  BOOST_TEST(without_secrets("[postgresql://me:p@ss@db/x?password=y&a=b]") ==
             "[postgresql://me:[hidden]@db/x?password=[hidden]&a=b]");
  for (const char* harmless : {"SELECT \"password\" FROM t WHERE u = 'http://h:80/a@b?c=d'", "SELECT 1"})
    BOOST_TEST(without_secrets(harmless) == harmless);
}

BOOST_AUTO_TEST_CASE(a_stream_arrives_whole_however_it_is_cut) {
  std::mt19937 random{7};
  for (int round = 0; round < 100; ++round) {
    outgoing_response response;
    std::string body = "[";
    std::string wire;
    const auto flush = [&] {
      const outgoing_bytes bytes = response.take();
      wire += bytes.before;
      for (const shared_array<char>& piece : bytes.pieces)
        wire.append(piece.data(), piece.size());
      wire += bytes.after;
    };
    response.begin({.body = body});
    for (size_t pieces = random() % 6; pieces > 0; --pieces) {
      buffer<char> piece;
      for (size_t size = random() % 40; size > 0; --size)
        piece.push_back(body.append(1, static_cast<char>(random())).back());
      response.write(std::move(piece).share());
      if (random() % 2 == 0)
        flush();
    }
    response.finish("]");
    flush();

    const auto parser = message_parser::for_response();
    std::string input;
    for (const char byte : wire)
      parser->parse(input += byte);
    BOOST_TEST(parser->is_complete());
    BOOST_TEST(parser->body == body + "]");
  }
}

} // namespace volley
