#include "runtime/text/regex_syntax.hpp"

#include "runtime/base/error.hpp"
#include "runtime/text/text_limits.hpp"

#include <unicode/utf16.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

namespace volley {
namespace {

struct named_class {
  std::string_view java;
  std::string_view posix;
};

constexpr std::array<named_class, 13> named_classes{{{"{Lower}", "lower"},
                                                     {"{Upper}", "upper"},
                                                     {"{ASCII}", "ascii"},
                                                     {"{Alpha}", "alpha"},
                                                     {"{Digit}", "digit"},
                                                     {"{Alnum}", "alnum"},
                                                     {"{Punct}", "punct"},
                                                     {"{Graph}", "graph"},
                                                     {"{Print}", "print"},
                                                     {"{Blank}", "blank"},
                                                     {"{Cntrl}", "cntrl"},
                                                     {"{XDigit}", "xdigit"},
                                                     {"{Space}", "space"}}};

/// The number of the `\u00e9` that `text` starts with.
std::optional<uint32_t> escaped_unit(std::string_view text) {
  constexpr size_t escape_bytes = 6;
  uint32_t unit = 0;
  if (text.size() < escape_bytes || !text.starts_with("\\u"))
    return std::nullopt;
  const char* const end = text.data() + escape_bytes;
  return std::from_chars(text.data() + 2, end, unit, 16).ptr == end ? std::optional{unit} : std::nullopt;
}

class java_regex_rewriter {
public:
  explicit java_regex_rewriter(std::string_view pattern) : written_{pattern}, rest_{pattern} {}

  std::string rewrite() && {
    while (!rest_.empty()) {
      const bool follows_set = std::exchange(has_ended_set_, false);
      if (rest_.front() == '\\')
        rewrite_escape();
      else if (open_classes_ > 0)
        rewrite_in_class(follows_set);
      else if (rest_.front() == '[')
        open_class();
      else if (rest_.starts_with("(?<") && !rest_.starts_with("(?<=") && !rest_.starts_with("(?<!"))
        replace(3, "(?P<");
      else
        keep(1);
    }
    return std::move(output_);
  }

private:
  void replace(size_t bytes, std::string_view replacement) {
    output_ += replacement;
    rest_.remove_prefix(std::min(bytes, rest_.size()));
  }

  void keep(size_t bytes) { replace(bytes, rest_.substr(0, bytes)); }

  /// `members` is what would stand between a class's brackets.
  void replace_by_set(size_t bytes, std::string_view members) {
    replace(bytes, open_classes_ > 0 ? std::string{members} : fmt::format("[{}]", members));
    has_ended_set_ = true;
  }

  void rewrite_escape() {
    const char letter = rest_.size() > 1 ? rest_[1] : '\0';
    if (const auto unit = escaped_unit(rest_)) {
      rewrite_code_point(*unit);
    } else if (letter == 'Q') {
      keep(rest_.find("\\E"));
    } else if (letter == 'p' || letter == 'P') {
      rewrite_property(letter == 'P');
    } else if (letter == 's' || letter == 'S') { // RE2's own lack the vertical tab.
      replace_by_set(2, letter == 's' ? "[:space:]" : "[:^space:]");
    } else if (letter == 'v') {
      replace_by_set(2, R"(\n-\r\x{85}\x{2028}\x{2029})");
    } else {
      has_ended_set_ = std::string_view{"dDwWhHV"}.find(letter) != std::string_view::npos;
      keep(2);
    }
  }

  void rewrite_code_point(uint32_t unit) {
    const auto next = escaped_unit(rest_.substr(6));
    const bool is_pair = U16_IS_LEAD(unit) && next && U16_IS_TRAIL(*next);
    replace(is_pair ? 12 : 6,
            fmt::format("\\x{{{:X}}}", is_pair ? U16_GET_SUPPLEMENTARY(unit, *next) : unit));
  }

  void rewrite_property(bool is_negated) {
    const std::string_view name = rest_.substr(2);
    for (const auto& [java, posix] : named_classes) {
      if (name.starts_with(java)) {
        replace_by_set(2 + java.size(), fmt::format("[:{}{}:]", is_negated ? "^" : "", posix));
        return;
      }
    }
    keep(name.starts_with('{') ? rest_.find('}') : 2);
    keep(1);
    has_ended_set_ = true;
  }

  /// A class within another adds its members to that one.
  void open_class() {
    if (open_classes_++ == 0) {
      keep(rest_.starts_with("[^") ? 2 : 1);
    } else {
      replace(1, "");
      has_ended_set_ = true;
    }
    if (rest_.starts_with(']')) {
      replace(1, "\\]");
      has_ended_set_ = false;
    }
  }

  /// The length of the `[:alpha:]` that comes next, or 0. Java lacks these, but other SQL has them.
  size_t posix_class_bytes() const {
    if (!rest_.starts_with("[:"))
      return 0;
    const size_t end = rest_.find_first_not_of("^abcdefghijklmnopqrstuvwxyz", 2);
    return end < rest_.size() && rest_.substr(end).starts_with(":]") ? end + 2 : 0;
  }

  void rewrite_in_class(bool follows_set) {
    if (rest_.starts_with("&&") || rest_.starts_with("[^"))
      throw query_error{error_category::invalid_input,
                        "The regular expression [{}] has [{}] inside a class, which is not supported.",
                        quotable_part(written_), rest_.substr(0, 2)}
          .hint("Use a look-ahead instead, such as (?![aeiou])[a-z].");
    if (const size_t bytes = posix_class_bytes(); bytes > 0) {
      replace_by_set(bytes, rest_.substr(0, bytes));
    } else if (rest_.front() == '[') {
      open_class();
    } else if (rest_.front() == ']') {
      replace(1, --open_classes_ == 0 ? "]" : "");
      has_ended_set_ = true;
    } else if (rest_.front() == '-' && (follows_set || rest_.starts_with("-[") || rest_.starts_with("-]"))) {
      replace(1, "\\-"); // Next to a set, as in [\w-.], it makes no range.
    } else {
      keep(1);
    }
  }

  std::string_view written_;
  std::string_view rest_;
  std::string output_;
  size_t open_classes_ = 0;
  bool has_ended_set_ = false;
};

} // namespace

std::string from_java_syntax(std::string_view pattern) {
  check_pattern_size(pattern);
  return java_regex_rewriter{pattern}.rewrite();
}

} // namespace volley
