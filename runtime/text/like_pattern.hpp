#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace volley {

/// The pattern of a LIKE. Matching never backtracks over a `%`.
class like_pattern {
public:
  /// `escape` is one character, or empty for none. A bad one is a `query_error`.
  like_pattern(std::string_view pattern, std::string_view escape);

  bool matches(std::string_view text) const;

  /// The longest text that every match holds somewhere.
  std::string_view required_text() const;
  /// Whether it starts or ends with anything but `%`, so that a row is quick to rule out.
  bool is_anchored() const { return !segments_.front().empty() || !segments_.back().empty(); }

private:
  /// Literal text, then some `_`.
  struct piece {
    std::string literal;
    size_t any_characters = 0;
  };
  /// What lies between one `%` and the next.
  using segment = std::vector<piece>;

  static size_t match_at(const segment& pieces, std::string_view text, size_t start);
  static size_t match_first(const segment& pieces, std::string_view text, size_t start);
  static size_t match_at_end(const segment& pieces, std::string_view text);

  std::vector<segment> segments_;
};

} // namespace volley
