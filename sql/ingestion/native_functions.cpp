#include "sql/ingestion/native_expression.hpp"

#include "runtime/base/error.hpp"
#include "runtime/base/suggestion.hpp"
#include "sql/parser/lexer.hpp"
#include "sql/parser/parser.hpp"

#include <algorithm>
#include <array>

namespace volley::native {
namespace {

/// Types are letters: `s` text, `l` integer, `d` double, `t` time, `b` condition, `a` array of text, `j`
/// JSON, `n` any number, `A` any array, and `*` anything. For a result, `=` is the type of the first
/// argument, `e` that of its elements, and `n` the widest number among the arguments.
struct native_function {
  std::string_view name;
  std::string_view parameters; ///< The last one may repeat, or be left out where SQL allows.
  char result;
  /// The SQL function's name, if it is another; or the whole call, with the arguments as `{0}`, `{1}`...
  std::string_view sql = {};
};

constexpr auto native_functions = std::to_array<native_function>({
    {"ABS", "n", '='},
    {"CEIL", "d", 'd'},
    {"FLOOR", "d", 'd'},
    {"ROUND", "nl", '='},
    {"DIV", "n", 'l'},
    {"EXP", "d", 'd'},
    {"LOG", "d", 'd', "LN"},
    {"LOG10", "d", 'd'},
    {"SQRT", "d", 'd'},
    {"POW", "d", 'd'},
    {"SIN", "d", 'd'},
    {"COS", "d", 'd'},
    {"TAN", "d", 'd'},
    {"SAFE_DIVIDE", "n", 'n'},
    {"BITWISEAND", "l", 'l', "BITWISE_AND"},
    {"BITWISEOR", "l", 'l', "BITWISE_OR"},
    {"BITWISEXOR", "l", 'l', "BITWISE_XOR"},
    {"CONCAT", "s", 's'},
    {"FORMAT", "s*", 's', "STRING_FORMAT"},
    {"LOWER", "s", 's'},
    {"UPPER", "s", 's'},
    {"TRIM", "s", 's', "BTRIM"},
    {"LTRIM", "s", 's'},
    {"RTRIM", "s", 's'},
    {"REPLACE", "s", 's'},
    {"REVERSE", "s", 's'},
    {"LEFT", "sl", 's'},
    {"RIGHT", "sl", 's'},
    {"REPEAT", "sl", 's'},
    {"LPAD", "sls", 's'},
    {"RPAD", "sls", 's'},
    {"STRLEN", "s", 'l', "LENGTH"},
    {"STRPOS", "ss", 'l', "(STRPOS({0}, {1}) - 1)"},
    {"SUBSTRING", "sll", 's', "SUBSTRING({0}, {1} + 1, {2})"},
    {"PARSE_LONG", "sl", 'l'},
    {"LOOKUP", "s", 's'},
    {"LIKE", "ss", 'b', "({0} LIKE {1})"},
    {"CONTAINS_STRING", "s", 'b'},
    {"ICONTAINS_STRING", "s", 'b'},
    {"REGEXP_LIKE", "s", 'b'},
    {"REGEXP_EXTRACT", "ssl", 's'},
    {"REGEXP_REPLACE", "s", 's'},
    {"ISNULL", "*", 'b', "({0} IS NULL)"},
    {"NOTNULL", "*", 'b', "({0} IS NOT NULL)"},
    {"TIMESTAMP", "s", 't', "TIME_PARSE"},
    {"TIMESTAMP_PARSE", "s", 't', "TIME_PARSE"},
    {"TIMESTAMP_FORMAT", "ts", 's', "TIME_FORMAT"},
    {"TIMESTAMP_EXTRACT", "ts", 'l', "TIME_EXTRACT"},
    {"TIMESTAMP_FLOOR", "tsts", 't', "TIME_FLOOR"},
    {"TIMESTAMP_CEIL", "tsts", 't', "TIME_CEIL"},
    {"TIMESTAMP_SHIFT", "tsls", 't', "TIME_SHIFT"},
    {"STRING_TO_ARRAY", "s", 'a'},
    {"ARRAY_TO_STRING", "As", 's'},
    {"ARRAY_LENGTH", "A", 'l'},
    {"ARRAY_OFFSET", "Al", 'e'},
    {"ARRAY_ORDINAL", "Al", 'e'},
    {"ARRAY_CONTAINS", "A*", 'b'},
    {"ARRAY_OVERLAP", "A", 'b'},
    {"ARRAY_APPEND", "A*", '='},
    {"ARRAY_CONCAT", "A", '='},
    {"ARRAY_SLICE", "Al", '='},
    {"MV_TO_ARRAY", "s", 'a'},
    {"PARSE_JSON", "s", 'j'},
    {"TRY_PARSE_JSON", "s", 'j'},
    {"TO_JSON_STRING", "j", 's'},
    {"JSON_QUERY", "js", 'j'},
    {"JSON_VALUE", "js", 's', "JSON_VALUE({0}, {1})"},
    {"JSON_KEYS", "js", 'a'},
    {"IPV4_MATCH", "*s", 'b'},
    {"IPV4_PARSE", "*", 'l'},
    {"IPV4_STRINGIFY", "*", 's'},
});

data_type type_of_letter(char letter, const data_type& given) {
  switch (letter) {
  case 's':
    return data_type::multi_value(); // What is made from text may have several values too.
  case 'l':
    return type_kind::bigint;
  case 'd':
    return type_kind::float64;
  case 'n':
    return given.physical_layout() == layout::integers ? type_kind::bigint : type_kind::float64;
  case 't':
    return type_kind::timestamp;
  case 'b':
    return type_kind::boolean;
  case 'j':
    return type_kind::json;
  case 'a':
  case 'A':
    return letter == 'A' && given.kind() == type_kind::list ? given : data_type::list_of(type_kind::text);
  default:
    return given;
  }
}

data_type type_of_result(char letter, const std::vector<sql_term>& arguments) {
  const data_type first = arguments.empty() ? data_type{} : arguments.front().type;
  if (letter == 'e')
    return first.kind() == type_kind::list ? first.element() : first;
  return type_of_letter(letter, letter == 'n' ? common_type_of(arguments, false) : first);
}

void expect_arguments(bool are_right, std::string_view name) {
  if (!are_right)
    throw query_error{error_category::invalid_input, "Function [{}] cannot take these arguments.", name};
}

sql_term call_listed(const native_function& function, const std::string& name,
                     const std::vector<sql_term>& arguments) {
  std::vector<std::string> texts;
  std::vector<sql_term> passed;
  for (const sql_term& argument : arguments) {
    const char letter = function.parameters[std::min(texts.size(), function.parameters.size() - 1)];
    passed.push_back(argument.type == type_kind::null
                         ? argument
                         : converted(argument, type_of_letter(letter, argument.type)));
    texts.push_back(passed.back().text);
  }
  const data_type result = type_of_result(function.result, passed);
  if (function.sql.find('{') == std::string_view::npos)
    return {fmt::format("{}({})", function.sql.empty() ? function.name : function.sql, joined(texts)),
            result};
  expect_arguments(texts.size() == function.parameters.size(), name);
  texts.resize(3);
  return {fmt::format(fmt::runtime(function.sql), texts[0], texts[1], texts[2]), result};
}

/// The texts of some terms that must have one type, and that type.
std::pair<std::vector<std::string>, data_type> unified(const std::vector<sql_term>& terms) {
  const data_type common = common_type_of(terms, true);
  std::vector<std::string> texts;
  for (const sql_term& term : terms)
    texts.push_back(converted(term, common).text);
  return {texts, common == type_kind::text ? data_type::multi_value() : common};
}

/// Conditions and results in turn, and perhaps one more result.
sql_term choose(const std::vector<sql_term>& arguments) {
  std::vector<sql_term> results;
  for (size_t index = 0; index < arguments.size(); index += 2)
    results.push_back(arguments[std::min(index + 1, arguments.size() - 1)]);
  const auto [texts, type] = unified(results);
  std::string text = "CASE";
  for (size_t index = 0; index < arguments.size(); index += 2)
    text += index + 1 == arguments.size()
                ? " ELSE " + texts.back()
                : fmt::format(" WHEN {} THEN {}", converted(arguments[index], type_kind::boolean).text,
                              texts[index / 2]);
  return {text + " END", type};
}

/// `name` is a literal such as `'LONG'`.
data_type type_named(const sql_term& name, std::string_view function) {
  expect_arguments(name.text.starts_with('\''), function);
  return parse_native_type(name.text.substr(1, name.text.size() - 2));
}

} // namespace

sql_term translate_call(const std::string& name, const std::vector<sql_term>& arguments) {
  const std::string capitals = in_capitals(name);
  if (capitals == "IF" || capitals == "CASE_SEARCHED") {
    expect_arguments(capitals == "IF" ? arguments.size() == 3 : arguments.size() >= 2, name);
    return choose(arguments);
  }
  if (capitals == "CAST") {
    expect_arguments(arguments.size() == 2, name);
    return converted(arguments[0], type_named(arguments[1], name));
  }
  if (capitals == "JSON_VALUE" && arguments.size() == 3)
    return converted(translate_call("json_query", {arguments[0], arguments[1]}),
                     type_named(arguments[2], name));
  if (capitals == "ARRAY") {
    const auto [texts, type] = unified(arguments);
    return {fmt::format("ARRAY[{}]", joined(texts)),
            data_type::list_of(type.is_multi_value() ? type.element() : type)};
  }
  if (capitals == "NVL" || capitals == "COALESCE" || capitals == "GREATEST" || capitals == "LEAST") {
    const auto [texts, type] = unified(arguments);
    return {fmt::format("{}({})", capitals, joined(texts)), type};
  }
  if (const auto* const found = std::ranges::find(native_functions, capitals, &native_function::name);
      found != native_functions.end())
    return call_listed(*found, name, arguments);

  std::vector<std::string> known;
  for (const native_function& function : native_functions)
    known.emplace_back(function.name);
  query_error error{error_category::unsupported, "Function [{}] is not supported in a native expression.",
                    name};
  if (const auto meant = closest_name(capitals, known))
    throw error.hint("Did you mean [{}]?", *meant);
  throw error.hint("An INSERT statement can use every SQL function.");
}

} // namespace volley::native
