#pragma once

#include "runtime/time/fixed_time_layout.hpp"
#include "runtime/time/time_zone.hpp"

#include <vector>

namespace volley {

/// A pattern in Joda-Time's letters, such as `yyyy-MM-dd HH:mm`, with English names. The empty one is ISO
/// 8601.
class time_pattern {
public:
  /// An unknown letter is a `query_error`.
  explicit time_pattern(std::string_view pattern);

  /// The room that `print` needs.
  size_t most_chars() const { return most_chars_; }
  /// Returns the end of what it wrote.
  char* print(char* output, int64_t time, const time_zone& zone) const;

  /// Fields that the pattern lacks are those of 1970-01-01 00:00. An offset in the text wins over `zone`.
  std::optional<int64_t> parse(std::string_view text, const time_zone& zone) const;

  /// A run of one letter, or literal text if the letter is 0.
  struct token {
    char letter = 0;
    size_t count = 0;
    std::string literal;
  };

private:
  std::vector<token> tokens_;
  std::optional<fixed_time_layout> fixed_;
  size_t most_chars_ = 0;
};

} // namespace volley
