#include "runtime/text/like_pattern.hpp"

#include "runtime/base/error.hpp"
#include "runtime/text/text_limits.hpp"
#include "runtime/text/unicode.hpp"

namespace volley {
namespace {

constexpr size_t no_match = std::string_view::npos;

} // namespace

like_pattern::like_pattern(std::string_view pattern, std::string_view escape) : segments_(1) {
  check_pattern_size(pattern);
  if (!escape.empty() && character_at(escape, 0) != escape)
    throw query_error{error_category::invalid_input, "The escape [{}] of a LIKE must be one character.",
                      escape};
  bool is_escaped = false;
  for (size_t at = 0; at < pattern.size();) {
    const std::string_view character = character_at(pattern, at);
    at += character.size();
    segment& pieces = segments_.back();
    const bool is_special = !std::exchange(is_escaped, false);
    if (is_special && character == escape) {
      is_escaped = true;
    } else if (is_special && character == "%") {
      segments_.emplace_back();
    } else if (is_special && character == "_") {
      ++(pieces.empty() ? pieces.emplace_back() : pieces.back()).any_characters;
    } else {
      (pieces.empty() || pieces.back().any_characters > 0 ? pieces.emplace_back() : pieces.back()).literal +=
          character;
    }
  }
  if (is_escaped)
    throw query_error{error_category::invalid_input, "The LIKE pattern [{}] ends with its escape.", pattern}
        .hint("Write the escape twice to match it.");
}

/// Each of these returns where the match ends, or for `match_at_end` where it starts.
size_t like_pattern::match_at(const segment& pieces, std::string_view text, size_t start) {
  for (const piece& next : pieces) {
    if (!text.substr(start).starts_with(next.literal))
      return no_match;
    start += next.literal.size();
    for (size_t count = 0; count < next.any_characters; ++count) {
      if (start == text.size())
        return no_match;
      start += character_at(text, start).size();
    }
  }
  return start;
}

size_t like_pattern::match_first(const segment& pieces, std::string_view text, size_t start) {
  if (pieces.empty() || pieces.front().literal.empty()) {
    for (; start < text.size(); start += character_at(text, start).size())
      if (const size_t end = match_at(pieces, text, start); end != no_match)
        return end;
    return match_at(pieces, text, start);
  }
  for (; (start = text.find(pieces.front().literal, start)) != no_match; ++start)
    if (const size_t end = match_at(pieces, text, start); end != no_match)
      return end;
  return no_match;
}

size_t like_pattern::match_at_end(const segment& pieces, std::string_view text) {
  for (auto next = pieces.rbegin(); next != pieces.rend(); ++next) {
    for (size_t count = 0; count < next->any_characters; ++count) {
      if (text.empty())
        return no_match;
      text.remove_suffix(character_before(text, text.size()).size());
    }
    if (!text.ends_with(next->literal))
      return no_match;
    text.remove_suffix(next->literal.size());
  }
  return text.size();
}

bool like_pattern::matches(std::string_view text) const {
  size_t at = match_at(segments_.front(), text, 0);
  if (at == no_match || segments_.size() == 1)
    return at == text.size();
  const size_t last = match_at_end(segments_.back(), text);
  if (last == no_match || last < at)
    return false;
  for (size_t middle = 1; middle + 1 < segments_.size() && at != no_match; ++middle)
    at = match_first(segments_[middle], text.substr(0, last), at);
  return at != no_match;
}

std::string_view like_pattern::required_text() const {
  std::string_view longest;
  for (const segment& pieces : segments_)
    for (const piece& next : pieces)
      if (next.literal.size() > longest.size())
        longest = next.literal;
  return longest;
}

} // namespace volley
