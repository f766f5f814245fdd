#include "runtime/formats/padded_text.hpp"
#include "runtime/formats/sample_check.hpp"
#include "runtime/formats/type_evidence.hpp"
#include "runtime/json/json.hpp"
#include "tests/unit/runtime/formats/reading.hpp"

#include <boost/test/unit_test.hpp>

#include <filesystem>
#include <random>

namespace volley {
namespace {

struct text_files {
  /// As `a BIGINT, b VARCHAR: [1, 'x'] [2, 'y']`, or else the error.
  std::string table_in(std::string_view content, std::string_view name = "t.csv",
                       const format_hints& hints = {}) {
    return table_at(folder.write(name, content), hints);
  }

  static std::string table_at(const std::string& path, const format_hints& hints = {},
                              const file_access& access = any_file) {
    std::string text;
    const std::string error = error_of([&] {
      inferred_table table = infer_path(path, hints, access);
      table.columns.insert(table.columns.end(), table.folder_columns.begin(), table.folder_columns.end());
      for (const field& each : table.columns)
        text += (text.empty() ? "" : ", ") + each.name + " " + each.type.sql_name();
      text += ":";
      for (const value::list& row : read_rows(table.input, table.columns))
        text += " " + value{row}.to_string();
      for (const std::string& note : table.notes)
        text += " " + note;
    });
    return error.empty() ? text : error;
  }

  std::string write_below(const std::string& name, std::string_view content) const {
    std::filesystem::create_directories(std::filesystem::path{folder.path_of(name)}.parent_path());
    return folder.write(name, content);
  }

  external_input local(const std::string& path, std::string_view format) const {
    return resolve_input(json(json::object{{"type", "local"}, {"files", json::array{path}}}).to_string(),
                         format, any_file);
  }

  scratch_folder folder;
};

std::string awkward_text(std::mt19937& random) {
  static const std::vector<std::string> pieces{",", "\"", "\n", "\r\n", " ",           "a",
                                               "é", "}",  "{",  "\\",   "longer piece"};
  std::string text;
  for (size_t count = random() % 9; count > 0; --count)
    text += pieces[random() % pieces.size()];
  return text;
}

std::string csv_quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char character : text)
    quoted.append(character == '"' ? 2 : 1, character);
  return quoted + '"';
}

std::string repeated(std::string_view text, size_t count) {
  std::string all;
  while (count-- > 0)
    all += text;
  return all;
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(text_input, text_files)

BOOST_AUTO_TEST_CASE(any_cut_into_blocks_and_shares_gives_each_row_once) {
  std::mt19937 random{1};
  const std::vector<field> columns{{"n", type_kind::bigint}, {"s", type_kind::text}};
  for (int round = 0; round < 30; ++round) {
    row_list rows;
    std::string csv = "n,s\n";
    std::string lines;
    json::array objects;
    for (size_t row = random() % 60; row-- > 0;) {
      const int64_t number = static_cast<int64_t>(uint64_t{random()} << (random() % 33)) >> (random() % 40);
      const std::string text = awkward_text(random);
      rows.push_back({number, text});
      csv += fmt::format("{},{}{}", number, csv_quoted(text), random() % 2 == 0 ? "\n" : "\r\n");
      objects.emplace_back(json::object{{"s", text}, {"other", json::array{text}}, {"n", number}});
      lines += objects.back().to_string() + "\n";
    }
    const read_options options{.worker_count = static_cast<uint32_t>(1 + (random() % 4)),
                               .block_bytes = 16 + (random() % 200)};
    const auto as_csv = local(folder.write("t.csv", csv), R"({"type":"csv","findColumnsFromHeader":true})");
    BOOST_CHECK(read_in_shares(as_csv, columns, options) == rows);
    for (const std::string& text : {lines, json(objects).to_string(), json(objects).to_pretty_string()})
      BOOST_CHECK(read_in_shares(local(folder.write("t.json", text), R"({"type":"json"})"), columns,
                                 options) == rows);
  }
}

BOOST_AUTO_TEST_CASE(json_keys_may_come_in_any_order_and_spelling) {
  std::mt19937 random{4};
  const std::vector<std::string> keys{"a", "a\"b", "a rather long name, 1", "a rather long name, 2", "é"};
  const auto spaces = [&] {
    return std::string(random() % 8 == 0 ? 1 + (random() % 20) : 0, " \n"[random() % 2]);
  };
  std::vector<field> columns;
  for (const std::string& key : keys)
    columns.push_back({key, type_kind::text});
  row_list rows(2000, value::list(keys.size()));
  std::string text;
  for (value::list& row : rows) {
    text += "{" + spaces();
    for (size_t members = random() % 7, place = 0; members-- > 0; ++place) {
      place = (random() % 4 == 0 ? random() : place) % keys.size();
      const std::string content = awkward_text(random);
      const json member =
          std::array<json, 3>{json(content), json(place), json(json::array{content, json::object{}})}.at(
              random() % 3);
      row[place] = member.is_text() ? content : member.to_string();
      text += (place == 0 && random() % 2 == 0 ? R"("\u0061")" : json_quoted(keys[place])) + spaces() + ":" +
              spaces();
      text += member.to_string() + spaces() + (members > 0 ? "," + spaces() : "");
    }
    text += "}\n";
  }
  BOOST_CHECK(read_rows(local(folder.write("t.json", text), R"({"type":"json"})"), columns,
                        {.block_bytes = 999}) == rows);
}

BOOST_AUTO_TEST_CASE(a_broken_json_record_costs_only_itself) {
  const std::string sound = R"({"n":1,"s":"x\"y","o":{"l":[1,{}]}})";
  std::vector<std::string> broken{R"({"n":1,})",
                                  R"({"n" 1})",
                                  R"({"n":1 "s":"x"})",
                                  R"({,"n":1})",
                                  R"({n:1})",
                                  R"({"n":1,"s":"\q"})",
                                  R"({"n":1,"s":nul})",
                                  R"({"n":1,"o":{"l":[1 2]}})",
                                  "{\"n\":1,\"other\":\"\xFF\"}",
                                  "{\"s\":\"\t\"}"};
  for (size_t size = 1; size < sound.size(); ++size)
    broken.push_back(sound.substr(0, size));
  const std::vector<field> columns{{"n", type_kind::bigint}, {"s", type_kind::text}, {"o", type_kind::json}};
  for (const std::string& record : broken) {
    const auto input = local(folder.write("t.json", fmt::format("{0}\n{1}\n{0}\n{0}\n", sound, record)),
                             R"({"type":"json"})");
    BOOST_TEST(holds(error_of([&] { read_rows(input, columns); }), "line [2]"));
    BOOST_TEST(read_rows(input, columns, {.max_parse_exceptions = 1}).size() == 3U, record);
  }
  BOOST_TEST(holds(table_in("// note\n[{\"a\":1}]", "t.json"),
                   "line [1], column [1]: [// note] is not a JSON object"));
}

BOOST_AUTO_TEST_CASE(the_quick_ways_to_tell_a_number_agree_with_the_general_one) {
  std::mt19937 random{5};
  const auto digits = [&] {
    std::string text(random() % (random() % 2 == 0 ? 5 : 20), '0');
    std::ranges::generate(text, [&] { return "0001234567899"[random() % 13]; });
    return text;
  };
  const auto one_of = [&](std::initializer_list<const char*> texts) {
    return texts.begin()[random() % texts.size()];
  };
  for (int round = 0; round < 20'000; ++round) {
    std::string number = one_of({"", "", "-"}) + digits();
    number += one_of({".", ".", ",", ""}) + digits();
    number += one_of({"", "", "", "e-07", "E+99", "e5", "e-400"});
    text_arena arena;
    if (type_evidence::kind_of(arena.keep(number)) != type_evidence::kind_of(arena.keep(" " + number)))
      BOOST_ERROR(number);
  }
}

BOOST_AUTO_TEST_CASE(the_ways_of_saving_a_table_read_alike) {
  using namespace std::string_view_literals;
  for (const std::string_view saved :
       {"a,b\n1,x\n2,y\n"sv, "a,b\r\n1,x\r\n2,y"sv, "a,b\r1,x\r2,y\r"sv,
        "\xEF\xBB\xBF"
        "a,b\n1,x\n2,y\n"sv,
        "a;b\n1;x\n2;y\n"sv, "a\tb\n1\tx\n2\ty\n"sv, "a|b\n1|x\n2|y\n"sv, "a, b\n1, x\n2, \"y\"\n"sv,
        "sep=;\na;b\n1;x\n2;y\n"sv, "Report\n\na,b\n1,x\n2,y\n"sv,
        "# Made today\n# by us, for you\na,b\n1,x\n2,y\n"sv, "a,b\r\n1,x\r\n2,y\r\n\x1A"sv,
        "a,b,\n1,x,\n\n2,y,\n,,\n"sv, "\"a\",\"b\"\n\"1\",\"x\"\n\"2\",\"y\"\n"sv,
        "\xFF\xFE"
        "a\0,\0b\0\n\0001\0,\0x\0\n\0002\0,\0y\0\n\0"sv})
    BOOST_TEST(table_in(saved) == "a BIGINT, b VARCHAR: [1, 'x'] [2, 'y']");
}

BOOST_AUTO_TEST_CASE(a_file_named_tsv_prefers_tabs_but_need_not_have_them) {
  BOOST_TEST(table_in("a,b,c\td\nx,y,z\t1\n", "t.tsv") == "a,b,c VARCHAR, d BIGINT: ['x,y,z', 1]");
  BOOST_TEST(table_in("a;b\nx;1\n", "t.tsv") == "a VARCHAR, b BIGINT: ['x', 1]");
  BOOST_TEST(table_in("name\nDoe, Jane\nRoe, Rick\n", "t.tsv") ==
             "name VARCHAR: ['Doe, Jane'] ['Roe, Rick']");
}

BOOST_AUTO_TEST_CASE(a_leading_hash_is_not_always_a_remark) {
  BOOST_TEST(table_in("#id,b\n1,x\n") == "#id BIGINT, b VARCHAR: [1, 'x']");
  BOOST_TEST(table_in("#id,b\np,x\nq,y\n") == "#id VARCHAR, b VARCHAR: ['p', 'x'] ['q', 'y']");
  BOOST_TEST(table_in("## Version 4\n#id,b\n1,x\n") == "#id BIGINT, b VARCHAR: [1, 'x']");
  BOOST_TEST(table_in("#f00,1\n#0f0,2\nred,3\n") ==
             "column_1 VARCHAR, column_2 BIGINT: ['#f00', 1] ['#0f0', 2] ['red', 3]");
}

BOOST_AUTO_TEST_CASE(empty_quotes_are_null_only_where_every_field_is_quoted) {
  BOOST_TEST(table_in("\"a\",\"b\"\n\"x\",\"\"\n") == "a VARCHAR, b VARCHAR: ['x', NULL]");
  BOOST_TEST(table_in("a,b\n,\"\"\n") == "a VARCHAR, b VARCHAR: [NULL, '']");
}

BOOST_AUTO_TEST_CASE(another_encoding_must_be_named) {
  BOOST_TEST(holds(table_in("a\nZ\xFCrich\n"), "line [2], column [a]: The text is not UTF-8"));
  BOOST_TEST(table_in("a\nZ\xFCrich\n", "t.csv", {.encoding = "windows-1252"}) == "a VARCHAR: ['Zürich']");
}

BOOST_AUTO_TEST_CASE(inference_keeps_every_value) {
  BOOST_TEST(holds(table_in("a\n12\n007\n"), "a VARCHAR: ['12'] ['007']"));
  BOOST_TEST(holds(table_in("a\n1\n12345678901234567890\n"), "a VARCHAR:"));
  BOOST_TEST(holds(table_in("a\n0.5\n9007199254740993\n"), "a VARCHAR:"));
  BOOST_TEST(holds(table_in("a\n0.1000000000000000001\n"), "a VARCHAR:"));
  BOOST_TEST(table_in("a\n1.000000000000000056e-01\n") == "a DOUBLE: [0.1]");
  BOOST_TEST(holds(table_in("a\n+41\n+43\n"), "a VARCHAR:"));
  BOOST_TEST(holds(table_in("a\n555 123 456\n"), "a VARCHAR:"));
  BOOST_TEST(holds(table_in("a\n2024-01-02T03:04:05.678901\n"), "a VARCHAR:"));
  BOOST_TEST(table_in("country\nNA\nDE\n") == "country VARCHAR: ['NA'] ['DE']");
  BOOST_TEST(table_in("a\n-9223372036854775808\n") == "a BIGINT: [-9223372036854775808]");
}

BOOST_AUTO_TEST_CASE(local_numbers_read_as_plain_ones) {
  const std::string plain = table_in("a;b\n1234.5;1234567\n-0.25;1200\n;7\n");
  for (const char* const saved :
       {"a;b\n1234,5;1234567\n-0,25;1200\n;7\n", "a;b\n1.234,5;1.234.567\n-0,25;1.200\nn/a;7\n",
        "a;b\n1,234.5;1,234,567\n−0.25;1,200\nNULL;7\n",
        "a;b\n1\u00A0234,5;1\u00A0234\u00A0567\n-0,25;1\u202F200\n\\N;7\n",
        "a;b\n1'234.5;1'234'567\n-0.25;1'200\nNA;7\n"})
    BOOST_TEST(table_in(saved) == plain);
}

BOOST_AUTO_TEST_CASE(accounts_have_their_own_minus_and_a_row_of_totals) {
  const std::string plain = table_in("a,b\nx,-1.5\ny,-0.5\n");
  BOOST_TEST(table_in("a,b\nx,(1.50)\ny,0.50-\n") == plain);
  BOOST_TEST(table_in("a,b\nx,-1.5\ny,-0.5\nTotal,-2\n,\n") ==
             plain + " The last row is left out, since it holds the totals of the others.");
  BOOST_TEST(holds(table_in("firm,b\nShell,1\nEni,2\nTotal,4\n"), "['Total', 4]"));
  BOOST_TEST(holds(table_in("a\n(555)\n12-\n"), "a VARCHAR:"));
}

BOOST_AUTO_TEST_CASE(full_width_digits_read_as_plain_ones) {
  BOOST_TEST(table_in("a,b,c\n１２,－０．５,２０２４／１／３１\n3,１，２３４．５,2024-02-01\n") ==
             table_in("a,b,c\n12,-0.5,2024-01-31\n3,1234.5,2024-02-01\n"));
  BOOST_TEST(table_in("a,b\n００７,ＡＢ１\n") == "a VARCHAR, b VARCHAR: ['００７', 'ＡＢ１']");
}

BOOST_AUTO_TEST_CASE(without_local_notation_such_numbers_are_inferred_as_text) {
  const auto input = local(folder.write("t.csv", "a,b,c\n(1.50),\"1,234\",1'000\n"),
                           R"({"type":"csv","findColumnsFromHeader":true})");
  const inferred_table table = infer_columns(input);
  BOOST_CHECK(read_rows(table.input, table.columns) == (row_list{{"(1.50)", "1,234", "1'000"}}));
}

BOOST_AUTO_TEST_CASE(a_row_of_units_is_left_out_only_if_it_can_be_nothing_else) {
  const std::string plain = table_in("a,b,c\nx,1,2.5\n");
  for (const char* const saved : {"a,b,c\n,kg,°C\nx,1,2.5\n", "a,b,c\r\n-,[pieces],m/s²\r\nx,1,2.5\r\n",
                                  "Report\n\na;b;c\n;-;(%)\nx;1;2,5\n"})
    BOOST_TEST(table_in(saved) == plain + " The row under the header is left out, since it holds units.");
  BOOST_TEST(holds(table_in("a,b\nx,kg\ny,1\n"), "['x', 'kg']"));
  BOOST_TEST(holds(table_in("a,b\nm,-\nf,1\n"), "['m', '-']"));
  BOOST_TEST(holds(table_in("a,b\n-,-\n1,2\n"), "['-', '-']"));
  BOOST_TEST(holds(table_in("a,b\n,A1\n1,2\n"), "[NULL, 'A1']"));

  write_below("t/1.csv", "a,b\nkg,m\n1,2\n");
  write_below("t/2.csv", "a,b\n3,4\n");
  const inferred_table table = infer_path(folder.path_of("t"));
  BOOST_CHECK(read_rows(table.input, table.columns, {.block_bytes = 4}) == (row_list{{1, 2}, {3, 4}}));
}

BOOST_AUTO_TEST_CASE(files_that_are_laid_out_differently_lose_no_rows) {
  const auto table_of = [&](std::string_view first, std::string_view second) {
    write_below("t/1.csv", first);
    write_below("t/2.csv", second);
    return table_at(folder.path_of("t"));
  };
  const std::string titled = "January\n\na,b\n1,x\n";
  BOOST_TEST(table_of(titled, "February\n\nb,a\ny,2\n") == "a BIGINT, b VARCHAR: [1, 'x'] [2, 'y']");
  BOOST_TEST(table_of(titled, "February\n\na,b\n") == "a BIGINT, b VARCHAR: [1, 'x']");
  BOOST_TEST(holds(table_of(titled, "a,b\n2,y\n"), "2.csv]: Its table does not start on line [3]"));
  for (const char* const other : {"2,y\n3,z\n", "a;b\n2;y\n"})
    BOOST_TEST(holds(table_of("a,b\n1,x\n", other), "shares no column with the files before it"));
}

BOOST_AUTO_TEST_CASE(a_tar_archive_is_called_one) {
  const std::string header = std::string(512, '\0').replace(0, 5, "t.csv").replace(257, 5, "ustar");
  BOOST_TEST(holds(table_in(header + "a\n1\n", "t.tar"), "It is a tar archive"));
}

BOOST_AUTO_TEST_CASE(local_dates_read_as_iso_ones) {
  const std::string iso = table_in("a,b\n2024-01-31,2024-02-03T00:05\n2024-02-03,2024-02-03T13:05:09\n");
  for (const char* const saved :
       {"a,b\n31/01/2024,03/02/2024 00:05\n03/02/2024,03/02/2024 13:05:09\n",
        "a,b\n1/31/2024,2/3/2024 12:05 AM\n2/3/2024,2/3/2024 1:05:09 PM\n",
        "a,b\n31.01.2024,3.2.2024 0:05\n03.02.2024,3.2.2024 13:05:09\n",
        "a,b\n2024/1/31,2024/02/03 00:05\n2024/2/3,2024/02/03 13:05:09\n",
        "a,b\n31 Jan 2024,03-FEB-2024 00:05\n\"February 3, 2024\",3 Feb 2024 13:05:09\n"})
    BOOST_TEST(table_in(saved) == iso);
  for (const char* const saved : {R"({"a":"1/31/2024"})", R"({"a":"2024\/01\/31"})"})
    BOOST_TEST(table_in(saved, "t.json") == table_in("a\n2024-01-31\n"));
}

BOOST_AUTO_TEST_CASE(what_reads_in_two_ways_stays_text_until_an_option_decides) {
  BOOST_TEST(holds(table_in("a\n01/02/2024\n"),
                   "['01/02/2024'] Column [a] is read as text, since the order of day"));
  BOOST_TEST(table_in("a\n01/02/2024\n", "t.csv", {.date_order = "dmy"}) == table_in("a\n2024-02-01\n"));
  BOOST_TEST(holds(table_in("a;b\n1,234;x\n"), "['1,234', 'x'] Column [a] is read as text, since the comma"));
  BOOST_TEST(holds(table_in("a;b\n1,234;x\n", "t.csv", {.decimal_mark = "."}), "[1234, 'x']"));
  BOOST_TEST(holds(table_in("a;b\n1,234;x\n", "t.csv", {.decimal_mark = ","}), "[1.234, 'x']"));
  BOOST_TEST(holds(table_in("a\n12/31/24\n"), "since the century in [12/31/24] is unclear"));
  BOOST_TEST(holds(table_in("a\n$5\n"), "Column [a] is read as text, since it holds the unit in [$5]."));
  BOOST_TEST(holds(table_in("a;b\n1,2;0.5\n"), "['1,2', 0.5]"));
  BOOST_TEST(holds(table_in("a\n1\n2\nTotal\n"), "Column [a] is read as text, since it holds [Total]."));
}

BOOST_AUTO_TEST_CASE(a_bad_row_is_named_by_line_and_column) {
  BOOST_TEST(holds(table_in("a,b\n1,\"x\ny\"\n2\n"),
                   "line [4], column [b]: The row has 1 field, but 2 are expected."));
  BOOST_TEST(holds(table_in("a,b\n1,x\n2,\"y\n3,z\n"), "line [3], column [b]: The quote is never closed."));
  BOOST_TEST(holds(table_in("{\"a\":1}\n{\"a\":}\n", "t.json"), "line [2], column [1]"));
  BOOST_TEST(holds(table_in("[{\"a\":1},\n", "t.json"), "The JSON array is not closed"));
  BOOST_TEST(holds(table_in("{\"a\":" + repeated("[", 600) + repeated("]", 600) + "}", "t.json"),
                   "or is nested more than 500 deep"));
}

BOOST_AUTO_TEST_CASE(a_scan_notices_whatever_a_sample_missed) {
  bool took_sample = false;
  const file_access sampling{.unrestricted = true, .took_sample = &took_sample};
  const std::string csv = "a,b,c\n" + repeated("1,some text to fill the file,\n", 40'000);
  const std::string lines = repeated(R"({"a":1,"b":"some text to fill the file","c":[1]})"
                                     "\n",
                                     25'000);
  const auto outcome = [&](std::string_view name, const std::string& content) {
    const inferred_table table = infer_path(folder.write(name, content), {}, sampling);
    BOOST_TEST((std::exchange(took_sample, false) && is_sampled(table.input.input_format)));
    const auto scan = open_scan(table.input, table.columns, {});
    return error_of([reader = std::shared_ptr{scan->make_reader()}] {
      while (reader->next()) {
      }
    });
  };
  BOOST_TEST(outcome("t.csv", csv + "-2,3,x\n") == "");
  BOOST_TEST(outcome("t.json", lines + R"({"c":[],"a":null})") == "");
  for (const char* const last : {"1.5,x,", "007,x,", "true,x,", "x,x,", "\"1,000\",x,", "1,x,2"})
    BOOST_TEST(holds(outcome("t.csv", csv + last), sample_misfit_fault));
  for (const char* const last :
       {R"({"a":1.5})", R"({"a":"1"})", R"({"b":["x"]})", R"({"c":[0.5]})", R"({"c":1})", R"({"d":1})"})
    BOOST_TEST(holds(outcome("t.json", lines + last), sample_misfit_fault));
}

BOOST_AUTO_TEST_CASE(a_sample_is_checked_only_in_the_columns_that_are_read) {
  bool took_sample = false;
  const std::string path = folder.write("t.csv", "a,b\n" + repeated("1000000,2000000\n", 70'000) + "3,x\n");
  const inferred_table table = infer_path(path, {}, {.unrestricted = true, .took_sample = &took_sample});
  BOOST_TEST(sample_holds(table.input, {table.columns[0]}));
  BOOST_TEST(!sample_holds(table.input, {table.columns[1]}));
}

BOOST_AUTO_TEST_CASE(no_sample_is_taken_where_another_column_may_decide_the_decimal_mark) {
  bool took_sample = false;
  const std::string path =
      folder.write("t.csv", "a;b\n" + repeated("1.234;2000000000\n", 70'000) + "1.234;0,5\n");
  const inferred_table table = infer_path(path, {}, {.unrestricted = true, .took_sample = &took_sample});
  BOOST_CHECK(read_rows(table.input, {table.columns[0]}).front() == value::list{1234});
}

BOOST_AUTO_TEST_CASE(drill_reads_rows_as_lists_and_keys_without_quotes) {
  const auto lists = local(folder.write("t.csv", "#note\na,,\"b,c\"\n\nd\n"),
                           R"({"type":"csv","fieldsColumn":"columns","comment":"#","emptyAsText":true})");
  BOOST_CHECK(read_rows(lists, infer_columns(lists).columns) ==
              (row_list{{value{value::list{"a", "", "b,c"}}}, value::list(1, value::list{"d"})}));
  const auto bare = local(folder.write("t.json", "{a: 1, \"b\": {c :\"x:y\"}} {a:2}\n"),
                          R"({"type":"json","bareKeys":true})");
  BOOST_CHECK(read_rows(bare, infer_columns(bare).columns) == (row_list{{1, R"({"c":"x:y"})"}, {2, {}}}));
}

BOOST_AUTO_TEST_CASE(folders_and_patterns_give_one_table) {
  write_below("t/1994/q1/a.csv", "n,s\n1,x\n");
  write_below("t/1995/b.csv", "s,n,extra\ny,2.5,true\n");
  write_below("t/1995/_SUCCESS", "done");
  write_below("t/1995/empty.csv", "");
  BOOST_TEST(holds(table_at(folder.path_of("t")),
                   "n DOUBLE, s VARCHAR, extra BOOLEAN, dir0 VARCHAR, dir1 VARCHAR:"));
  BOOST_TEST(holds(table_at(folder.path_of("t")), "'x', NULL, '1994', 'q1'] [2.5, 'y', 1, '1995', NULL]"));
  for (const char* const pattern :
       {"t/*4", "t/199[0-4]", "t/{1993,1994}/*/a.csv", "t/19{0,9{3,4}}", "t/**/a.cs?"})
    BOOST_TEST(table_at(folder.path_of(pattern)) ==
               "n BIGINT, s VARCHAR, dir0 VARCHAR, dir1 VARCHAR: [1, 'x', '1994', 'q1']");
  BOOST_TEST(holds(table_at(folder.path_of("t/2*")), "No file matches"));
  BOOST_TEST(
      holds(table_at(folder.path_of("t/" + repeated("{*,*}", 40))), "stands for more than 1000 others"));
}

BOOST_AUTO_TEST_CASE(no_path_leads_out_of_a_read_root) {
  const std::string outside = folder.write("outside.csv", "a\n1\n");
  write_below("root/inside.csv", "a\n2\n");
  write_below("root-too/t.csv", "a\n3\n");
  std::filesystem::create_symlink(outside, folder.path_of("root/link.csv"));
  const file_access access{.read_roots = {folder.path_of("root")}};
  BOOST_TEST(table_at("inside.csv", {}, access) == "a BIGINT: [2]");
  for (const char* const path : {"outside.csv", "missing.csv", "root/../outside.csv", "root/link.csv",
                                 "root/*.csv", "root/missing/../link.csv", "root-too/t.csv", "*/t.csv"})
    BOOST_TEST(holds(table_at(folder.path_of(path), {}, access), "is outside the folders that may be read"));
}

BOOST_AUTO_TEST_CASE(of_the_data_folder_only_a_named_upload_can_be_read) {
  write_below("root/open.csv", "a\n1\n");
  write_below("root/data/kept.csv", "a\n2\n");
  write_below("root/data/uploads/x7/sent.csv", "a\n3\n");
  for (const auto& roots : {std::vector<std::string>{}, std::vector{folder.path_of("root")}}) {
    const file_access access{.read_roots = roots, .data_folder = folder.path_of("root/data")};
    BOOST_TEST(table_at(folder.path_of("root/data/uploads/x7/sent.csv"), {}, access) == "a BIGINT: [3]");
    for (const char* const path : {"root/data/kept.csv", "root/data/uploads", "root/data/uploads/*/sent.csv",
                                   "root/data/uploads/x7", "root/data/uploads/x7/*.csv"})
      BOOST_TEST(
          holds(table_at(folder.path_of(path), {}, access), "is outside the folders that may be read"));
    if (!roots.empty())
      BOOST_TEST(table_at(folder.path_of("root/**/*.csv"), {}, access) == "a BIGINT: [1]");
  }
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace volley
