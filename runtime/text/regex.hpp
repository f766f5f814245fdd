#pragma once

#include <memory>
#include <optional>
#include <string_view>

namespace volley {

/// A regular expression in Java's syntax, with room for one match: each thread needs its own.
///
/// PCRE2 compiles it to machine code, which is several times quicker than RE2 at finding groups but may
/// backtrack without end. So it gets short texts and a limit on its steps, and RE2, whose time is linear,
/// gets the rest. Only a pattern that RE2 lacks, such as a look-ahead, can fail for taking too long.
class regex {
public:
  /// A bad pattern is a `query_error`.
  explicit regex(std::string_view pattern);
  regex(regex&& other) noexcept;
  regex& operator=(regex&& other) noexcept;
  ~regex();

  /// Looks for the first match that starts at or after `start`.
  bool search(std::string_view text, size_t start = 0) const;

  /// Of the last match, as a part of its text. Group 0 is all of it; a group that took no part is empty.
  std::optional<std::string_view> group(size_t number) const;

  /// The one text that it matches, if it has no special character.
  std::optional<std::string_view> literal() const;

  /// Not counting group 0.
  size_t group_count() const;
  std::optional<size_t> group_named(std::string_view name) const;

private:
  struct engines;
  std::unique_ptr<engines> engines_;
};

} // namespace volley
