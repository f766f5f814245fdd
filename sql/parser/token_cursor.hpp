#pragma once

#include "sql/parser/lexer.hpp"

#include <initializer_list>

namespace volley {

/// Walks the tokens of a statement. Keywords are given in capitals, and never match a quoted name.
class token_cursor {
public:
  explicit token_cursor(std::string_view sql);

  const token& peek(size_t ahead = 0) const;
  const token& take();

  /// Whether that token is this keyword or symbol.
  bool at(std::string_view text, size_t ahead = 0) const;
  bool at_any(std::initializer_list<std::string_view> texts, size_t ahead = 0) const;
  /// Takes the tokens only if all of them match.
  bool accept(std::string_view text);
  bool accept(std::string_view first, std::string_view second);
  void expect(std::string_view text);

  /// Whether that token is a quoted name, or a word that is not reserved.
  bool at_name(size_t ahead = 0) const;
  /// Whether the next token could name a function. Quotes do not make one of an operator.
  bool at_function_name() const;
  /// `role` is for the error: "a column name".
  std::string take_name(std::string_view role);
  /// Takes any word, as after a dot.
  std::string take_name_or_keyword(std::string_view role);
  std::string take_string(std::string_view role);

  /// How far ahead the parenthesis is that closes the one at `ahead`; the end if none does.
  size_t closing_parenthesis(size_t ahead) const;

  /// From the start of `first` to the end of the last token taken.
  source_span span_from(source_span first) const;
  std::string_view source_from(const token& first) const;

  /// Refuses the next token. `expected` says what could have stood there.
  [[noreturn]] void fail(std::string_view expected) const;

private:
  std::string advice() const;

  std::vector<token> tokens_;
  std::vector<uint32_t> closing_; ///< For each opening parenthesis, the position of its partner.
  size_t position_ = 0;
};

} // namespace volley
