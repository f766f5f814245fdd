#include "sql/parser/token_cursor.hpp"

#include "runtime/base/suggestion.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace volley {
namespace {

/// Only the words that would make the grammar ambiguous, so that most column names need no quotes.
constexpr auto reserved_words = std::to_array<std::string_view>(
    {"ALL",         "AND",     "AS",     "BETWEEN",   "BY",     "CASE", "CLUSTERED", "CROSS", "DISTINCT",
     "ELSE",        "END",     "EXCEPT", "FALSE",     "FETCH",  "FOR",  "FROM",      "FULL",  "GROUP",
     "HAVING",      "IN",      "INNER",  "INTERSECT", "IS",     "JOIN", "LATERAL",   "LEFT",  "LIKE",
     "LIMIT",       "NATURAL", "NOT",    "NULL",      "OFFSET", "ON",   "OR",        "ORDER", "OUTER",
     "PARTITIONED", "QUALIFY", "RIGHT",  "SELECT",    "THEN",   "TRUE", "UNION",     "USING", "VALUES",
     "WHEN",        "WHERE",   "WINDOW", "WITH"});
static_assert(std::ranges::is_sorted(reserved_words));

/// Two tokens in a row that other dialects have. An empty one stands for any.
struct foreign_syntax {
  std::string_view first;
  std::string_view second;
  std::string_view advice;
};

constexpr auto foreign_syntaxes = std::to_array<foreign_syntax>({
    {"-", ">", "Write JSON_VALUE(document, '$.key') for a member."},
    {"AS", "STRING", "The type is called VARCHAR."},
    {"AS", "LONG", "The type is called BIGINT."},
    {"AS", "DATETIME", "The type is called TIMESTAMP."},
    {"AS", "ARRAY", "Write the type of the elements first: VARCHAR ARRAY."},
    {"AT", "TIME", "Give the zone to TIME_FLOOR, TIME_EXTRACT or TIME_FORMAT, or SET sqlTimeZone."},
    {"BY", "ALL", "List the keys, or their positions: GROUP BY 1, 2."},
    {"CROSS", "APPLY", "Write CROSS JOIN LATERAL, or CROSS JOIN UNNEST."},
    {"SHOW", "COLUMNS", "DESCRIBE lists a table's columns."},
    {"SIMILAR", "TO", "Use LIKE, or REGEXP_LIKE(text, pattern)."},
    {"TABLESAMPLE", "", "Filter on a column, as in WHERE MOD(id, 10) = 0."},
    {"TOP", "", "Put LIMIT n at the end of the query."},
    {"WITH", "ORDINALITY", "It stands right after UNNEST(array), before the alias."},
    {"*", "EXCEPT", "List the columns that you want."},
    {"*", "EXCLUDE", "List the columns that you want."},
});

constexpr size_t shortest_misspelling = 4;
constexpr size_t longest_quotation = 60;

bool is_reserved(const token& word) {
  return word.kind == token_kind::word && std::ranges::binary_search(reserved_words, word.text);
}

std::optional<std::string> misspelled_keyword(const token& word) {
  if (word.kind != token_kind::word || word.text.size() < shortest_misspelling)
    return std::nullopt;
  std::vector<std::string> keywords{reserved_words.begin(), reserved_words.end()};
  keywords.insert(keywords.end(), {"INSERT", "REPLACE", "OVERWRITE", "EXPLAIN", "DESCRIBE", "DESC", "INTO"});
  std::optional<std::string> closest = closest_name(word.text, keywords);
  return closest == word.text ? std::nullopt : closest;
}

} // namespace

token_cursor::token_cursor(std::string_view sql)
    : tokens_{tokenize(sql)}, closing_(tokens_.size(), static_cast<uint32_t>(tokens_.size() - 1)) {
  std::vector<uint32_t> open;
  for (uint32_t index = 0; index < tokens_.size(); ++index) {
    if (at("(", index)) {
      open.push_back(index);
    } else if (at(")", index) && !open.empty()) {
      closing_[open.back()] = index;
      open.pop_back();
    }
  }
}

const token& token_cursor::peek(size_t ahead) const {
  return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
}

const token& token_cursor::take() {
  const token& taken = peek();
  if (taken.kind != token_kind::end)
    ++position_;
  return taken;
}

bool token_cursor::at(std::string_view text, size_t ahead) const {
  const token& next = peek(ahead);
  return (next.kind == token_kind::word || next.kind == token_kind::symbol) && next.text == text;
}

bool token_cursor::at_any(std::initializer_list<std::string_view> texts, size_t ahead) const {
  return std::ranges::any_of(texts, [&](std::string_view text) { return at(text, ahead); });
}

bool token_cursor::accept(std::string_view text) {
  if (!at(text))
    return false;
  ++position_;
  return true;
}

bool token_cursor::accept(std::string_view first, std::string_view second) {
  if (!at(first) || !at(second, 1))
    return false;
  position_ += 2;
  return true;
}

void token_cursor::expect(std::string_view text) {
  if (!accept(text))
    fail(fmt::format("[{}]", text));
}

bool token_cursor::at_name(size_t ahead) const {
  const token& next = peek(ahead);
  return next.kind == token_kind::quoted_name || (next.kind == token_kind::word && !is_reserved(next));
}

bool token_cursor::at_function_name() const {
  const token word{.kind = token_kind::word, .text = in_capitals(peek().text)};
  const bool is_quoted_word =
      peek().kind == token_kind::quoted_name && std::ranges::all_of(word.text, [](unsigned char letter) {
        return std::isalnum(letter) != 0 || letter == '_';
      });
  return (peek().kind == token_kind::word || is_quoted_word) &&
         (!is_reserved(word) || word.text == "LEFT" || word.text == "RIGHT");
}

std::string token_cursor::take_name(std::string_view role) {
  if (!at_name())
    fail(role);
  return take_name_or_keyword(role);
}

std::string token_cursor::take_name_or_keyword(std::string_view role) {
  if (peek().kind == token_kind::word)
    return std::string{take().source};
  if (peek().kind != token_kind::quoted_name)
    fail(role);
  return take().text;
}

std::string token_cursor::take_string(std::string_view role) {
  if (peek().kind != token_kind::string)
    fail(role);
  return take().text;
}

size_t token_cursor::closing_parenthesis(size_t ahead) const {
  return closing_[position_ + ahead] - position_;
}

source_span token_cursor::span_from(source_span first) const {
  const source_span& last = tokens_[position_ - 1].span;
  return {first.line, first.column, last.end_line, last.end_column};
}

std::string_view token_cursor::source_from(const token& first) const {
  const std::string_view last = tokens_[position_ - 1].source;
  return {first.source.data(), last.data() + last.size()};
}

void token_cursor::fail(std::string_view expected) const {
  const token& next = peek();
  std::string found = "end of the statement";
  if (next.kind != token_kind::end)
    found = next.source.size() > longest_quotation ? "long token" : fmt::format("[{}]", next.source);
  throw query_error{error_category::invalid_input, "Unexpected {}; expected {}.", found, expected}
      .at(next.span)
      .hint("{}", advice());
}

std::string token_cursor::advice() const {
  const token& previous = tokens_[position_ == 0 ? tokens_.size() - 1 : position_ - 1];
  const bool after_comma = previous.source == ",";
  if (after_comma && (at_any({"FROM", ")", "]", "WHERE", "HAVING", "LIMIT"}) || at("BY", 1)))
    return "Remove the comma before it.";
  if (previous.source == "=" && at("="))
    return "Did you mean [=]?";
  // The first word of a pair is often taken for a name, so the pair may have begun a few tokens ago.
  constexpr size_t farthest_start = 3;
  for (size_t back = 0; back <= std::min(farthest_start, position_); ++back) {
    const token& first = tokens_[position_ - back];
    const token& second = tokens_[std::min(position_ - back + 1, tokens_.size() - 1)];
    for (const foreign_syntax& foreign : foreign_syntaxes)
      if (in_capitals(first.source) == foreign.first &&
          (foreign.second.empty() ? back == 1 : second.text == foreign.second))
        return std::string{foreign.advice};
  }
  if (at(",") && position_ >= 2 && tokens_[position_ - 2].text == "LIMIT")
    return "Write LIMIT count OFFSET skipped.";
  // A misspelled keyword is often taken for an alias, so that the token after it is the one refused.
  for (const token* word : {&peek(), &previous})
    if (const std::optional<std::string> keyword = misspelled_keyword(*word))
      return fmt::format("Did you mean [{}] in place of [{}]?", *keyword, word->source);
  if (position_ >= 2 && tokens_[position_ - 2].text == "INTERVAL" && previous.kind == token_kind::string)
    return "The unit stands outside the quotes: INTERVAL '1' DAY.";
  if (is_reserved(peek()))
    return fmt::format("If it is a name, put it in double quotes: [\"{}\"].", peek().source);
  if (peek().kind == token_kind::string)
    return "Single quotes hold text; names take double quotes.";
  if (peek().kind == token_kind::end)
    return "The statement is incomplete.";
  return "Check for a missing comma, operator or parenthesis before it.";
}

} // namespace volley
