#include "sql/parser/lexer.hpp"

#include "runtime/json/json_text.hpp"
#include "runtime/text/unicode.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace volley {
namespace {

constexpr std::array<std::string_view, 7> double_symbols{"<>", "!=", "<=", ">=", "||", "=>", "::"};
constexpr std::string_view single_symbols = "()[]{},.;:+-*/%=<>?";
constexpr std::string_view no_break_space = "\xC2\xA0";
constexpr std::array<std::string_view, 4> curly_quotes{"‘", "’", "“", "”"};
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

bool is_digit(char letter) {
  return letter >= '0' && letter <= '9';
}

bool starts_word(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || letter == '_' ||
         letter == '$' || static_cast<unsigned char>(letter) >= 0x80;
}

/// Takes `\XXXX` or `\+XXXXXX` from the front of `rest`.
std::optional<uint32_t> take_escape(std::string_view& rest) {
  const size_t first = rest.starts_with("\\+") ? 2 : 1;
  const size_t end = first == 2 ? 8 : 5;
  uint32_t code = 0;
  if (!rest.starts_with('\\') || rest.size() < end ||
      std::from_chars(rest.data() + first, rest.data() + end, code, 16).ptr != rest.data() + end)
    return std::nullopt;
  rest.remove_prefix(end);
  return code;
}

/// Like `take_escape`, but it joins a pair of surrogates.
std::optional<uint32_t> take_code_point(std::string_view& rest) {
  const std::optional<uint32_t> code = take_escape(rest);
  if (!code || *code > 0x10FFFF)
    return std::nullopt;
  if (*code < 0xD800 || *code > 0xDFFF)
    return code;
  const uint32_t low = take_escape(rest).value_or(0);
  if (*code >= 0xDC00 || low < 0xDC00 || low > 0xDFFF)
    return std::nullopt;
  return 0x10000 + ((*code - 0xD800) << 10U) + (low - 0xDC00);
}

class lexer {
public:
  explicit lexer(std::string_view sql) : rest_{sql} {}

  token next() {
    skip_blanks();
    const std::string_view from = rest_;
    start_ = {line_, column_, line_, column_};
    token found = read();
    found.source = from.substr(0, from.size() - rest_.size());
    found.span = {start_.line, start_.column, line_, found.source.empty() ? column_ : column_ - 1};
    return found;
  }

private:
  char peek(size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : '\0'; }

  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    for (const char byte : taken) {
      if (byte == '\n') {
        ++line_;
        column_ = 1;
      } else if (!is_continuation_byte(byte)) {
        ++column_;
      }
    }
    return taken;
  }

  [[noreturn]] void fail(std::string_view problem, std::string_view advice) const {
    throw query_error{error_category::invalid_input, "{}", problem}.at(start_).hint("{}", advice);
  }

  void skip_blanks() {
    while (true) {
      if (peek() == ' ' || (peek() >= '\t' && peek() <= '\r'))
        take(1);
      else if (rest_.starts_with(no_break_space))
        take(no_break_space.size());
      else if (rest_.starts_with(byte_order_mark))
        take(byte_order_mark.size());
      else if (rest_.starts_with("--") || rest_.starts_with("//"))
        take(rest_.find_first_of("\r\n"));
      else if (rest_.starts_with("/*"))
        skip_block_comment();
      else
        return;
    }
  }

  void skip_block_comment() {
    start_ = {line_, column_, line_, column_ + 1};
    const size_t end = rest_.find("*/", 2);
    if (end == std::string_view::npos)
      fail("This comment never ends.", "Close it with [*/].");
    take(end + 2);
  }

  token read() {
    if (rest_.empty())
      return {};
    if (is_quote(peek()))
      return read_quoted();
    if ((peek() == 'U' || peek() == 'u') && peek(1) == '&' && is_quote(peek(2)))
      return read_unicode_quoted();
    if (std::ranges::any_of(curly_quotes, [&](std::string_view quote) { return rest_.starts_with(quote); }))
      fail("This is a typographic quote.",
           "Text takes straight single quotes, and names straight double quotes.");
    if (starts_word(peek()))
      return read_word();
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1))))
      return read_number();
    return read_symbol();
  }

  static bool is_quote(char letter) { return letter == '\'' || letter == '"' || letter == '`'; }

  token read_quoted() {
    const char quote = take(1).front();
    token found{.kind = quote == '\'' ? token_kind::string : token_kind::quoted_name};
    while (true) {
      const size_t end = rest_.find(quote);
      if (end == std::string_view::npos)
        fail(quote == '\'' ? "This string never ends." : "This quoted name never ends.",
             fmt::format("Close it with [{0}], and write [{0}{0}] for a quote inside it.", quote));
      found.text += take(end);
      take(1);
      if (peek() != quote)
        return found;
      found.text += take(1);
    }
  }

  token read_unicode_quoted() {
    take(2);
    token found = read_quoted();
    std::string decoded;
    for (std::string_view rest = found.text; !rest.empty();) {
      if (rest.front() != '\\' || rest.starts_with("\\\\")) {
        decoded += rest.front();
        rest.remove_prefix(rest.front() == '\\' ? 2 : 1);
      } else if (const std::optional<uint32_t> code_point = take_code_point(rest)) {
        append_code_point(decoded, *code_point);
      } else {
        fail("This string has a bad Unicode escape.",
             R"(Write [\00F6] or [\+01F600], and [\\] for a backslash.)");
      }
    }
    found.text = std::move(decoded);
    return found;
  }

  token read_word() {
    size_t size = 1;
    while ((starts_word(peek(size)) || is_digit(peek(size))) &&
           !rest_.substr(size).starts_with(no_break_space))
      ++size;
    return {.kind = token_kind::word, .text = in_capitals(take(size))};
  }

  size_t after_digits(size_t position) const {
    while (is_digit(peek(position)))
      ++position;
    return position;
  }

  token read_number() {
    size_t size = after_digits(0);
    if (peek(size) == '.')
      size = after_digits(size + 1);
    if (peek(size) == 'e' || peek(size) == 'E') {
      const size_t digits = size + (peek(size + 1) == '+' || peek(size + 1) == '-' ? 2 : 1);
      if (is_digit(peek(digits)))
        size = after_digits(digits);
    }
    // Read as a number and an alias, `0x1F` or `1_000` would give a wrong answer in silence.
    if (starts_word(peek(size)) && !rest_.substr(size).starts_with(no_break_space))
      fail("A number runs into a word.", "Put a space between them, or put a name in double quotes.");
    return {.kind = token_kind::number, .text = std::string{take(size)}};
  }

  token read_symbol() {
    const bool is_double = std::ranges::find(double_symbols, rest_.substr(0, 2)) != double_symbols.end();
    if (!is_double && single_symbols.find(peek()) == std::string_view::npos)
      fail(peek() < ' ' ? fmt::format("Unexpected character of code [{}].", int{peek()})
                        : fmt::format("Unexpected character [{}].", peek()),
           "Put text in single quotes, and a name that holds it in double quotes.");
    return {.kind = token_kind::symbol, .text = std::string{take(is_double ? 2 : 1)}};
  }

  std::string_view rest_;
  uint32_t line_ = 1;
  uint32_t column_ = 1;
  source_span start_; ///< Of the token being read.
};

} // namespace

std::vector<token> tokenize(std::string_view sql) {
  lexer reader{sql};
  std::vector<token> tokens;
  do
    tokens.push_back(reader.next());
  while (tokens.back().kind != token_kind::end);
  if (!is_valid_utf8(sql)) // A comment may hold anything.
    for (const token& each : tokens)
      if (!is_valid_utf8(each.source))
        throw query_error{error_category::invalid_input, "This text is not UTF-8."}.at(each.span).hint(
            "Save or send the statement as UTF-8.");
  return tokens;
}

} // namespace volley
