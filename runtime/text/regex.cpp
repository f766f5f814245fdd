#include "runtime/text/regex.hpp"

#include "runtime/base/error.hpp"
#include "runtime/text/regex_syntax.hpp"
#include "runtime/text/text_limits.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <re2/re2.h>

#include <array>
#include <span>
#include <vector>

namespace volley {
namespace {

constexpr size_t longest_backtracked_text = 2048;
constexpr uint32_t steps_before_falling_back = 20'000;
constexpr uint32_t steps_before_failing = 2'000'000;

PCRE2_SPTR as_units(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.data());
}

template <class T, void (*Free)(T*)>
using owned = std::unique_ptr<T, std::integral_constant<void (*)(T*), Free>>;

} // namespace

struct regex::engines {
  explicit engines(std::string_view written) : pattern{from_java_syntax(written)} {
    constexpr uint32_t options =
        PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C;
    int fault = 0;
    PCRE2_SIZE position = 0;
    code.reset(pcre2_compile(as_units(pattern), pattern.size(), options, &fault, &position, nullptr));
    if (fault == PCRE2_ERROR_PATTERN_TOO_LARGE && use_only_linear())
      return;
    if (!code) {
      std::array<PCRE2_UCHAR, 128> reason{};
      pcre2_get_error_message(fault, reason.data(), reason.size());
      throw query_error{error_category::invalid_input, "[{}] is not a regular expression: {}.",
                        quotable_part(written), reinterpret_cast<const char*>(reason.data())}
          .hint("Put a backslash before a character to match it as it is.");
    }
    match.reset(pcre2_match_data_create_from_pattern(code.get(), nullptr));
    bounds = {pcre2_get_ovector_pointer(match.get()), size_t{2} * pcre2_get_ovector_count(match.get())};
    is_literal = pattern.find_first_of("\\^$.[|()?*+{") == std::string::npos;
    is_compiled = !is_literal && pcre2_jit_compile(code.get(), PCRE2_JIT_COMPLETE) == 0;
    pcre2_set_match_limit(limits.get(), steps_before_falling_back);
  }

  /// PCRE2's code must fit in 64 KiB, which a list of some thousand names does not.
  bool use_only_linear() {
    linear = std::make_unique<RE2>(pattern, RE2::Quiet);
    if (!linear->ok())
      return false;
    own_bounds.resize(2 * (static_cast<size_t>(linear->NumberOfCapturingGroups()) + 1));
    bounds = own_bounds;
    return true;
  }

  bool search_literal(size_t start) const {
    bounds[0] = text.find(pattern, start);
    bounds[1] = bounds[0] + pattern.size();
    return bounds[0] != std::string_view::npos;
  }

  int backtrack(size_t start) const {
    return (is_compiled ? pcre2_jit_match : pcre2_match)(code.get(), as_units(text), text.size(), start, 0,
                                                         match.get(), limits.get());
  }

  bool search_with_care(size_t start) {
    if (!linear) {
      linear = std::make_unique<RE2>(pattern, RE2::Quiet);
      if (!linear->ok())
        pcre2_set_match_limit(limits.get(), steps_before_failing);
    }
    if (linear->ok())
      return search_linearly(start);
    int outcome = backtrack(start);
    if (outcome == PCRE2_ERROR_JIT_STACKLIMIT)
      outcome = pcre2_match(code.get(), as_units(text), text.size(), start, PCRE2_NO_JIT, match.get(),
                            limits.get());
    if (outcome < PCRE2_ERROR_NOMATCH)
      throw query_error{error_category::invalid_input,
                        "The regular expression [{}] takes more than {} steps.", quotable_part(pattern),
                        steps_before_failing}
          .hint("Without look-arounds and back-references it would have no limit.");
    return outcome > 0;
  }

  bool search_linearly(size_t start) const {
    std::vector<re2::StringPiece> groups(bounds.size() / 2);
    if (!linear->Match(text, start, text.size(), RE2::UNANCHORED, groups.data(),
                       static_cast<int>(groups.size())))
      return false;
    for (size_t number = 0; number < groups.size(); ++number) {
      bounds[2 * number] =
          groups[number].data() == nullptr ? PCRE2_UNSET : groups[number].data() - text.data();
      bounds[(2 * number) + 1] = bounds[2 * number] + groups[number].size();
    }
    return true;
  }

  std::string pattern;
  owned<pcre2_code, pcre2_code_free> code;
  owned<pcre2_match_data, pcre2_match_data_free> match;
  owned<pcre2_match_context, pcre2_match_context_free> limits{pcre2_match_context_create(nullptr)};
  std::unique_ptr<RE2> linear;
  bool is_literal = false;
  bool is_compiled = false;
  std::string_view text;
  std::span<PCRE2_SIZE> bounds;       ///< Where each group starts and ends.
  std::vector<PCRE2_SIZE> own_bounds; ///< In place of those in `match`, if there is no `code`.
};

regex::regex(std::string_view pattern) : engines_{std::make_unique<engines>(pattern)} {}
regex::regex(regex&& other) noexcept = default;
regex& regex::operator=(regex&& other) noexcept = default;
regex::~regex() = default;

bool regex::search(std::string_view text, size_t start) const {
  engines_->text = text.data() == nullptr ? "" : text;
  if (engines_->is_literal)
    return engines_->search_literal(start);
  if (engines_->code && text.size() <= longest_backtracked_text)
    if (const int outcome = engines_->backtrack(start); outcome >= PCRE2_ERROR_NOMATCH)
      return outcome > 0;
  return engines_->search_with_care(start);
}

std::optional<std::string_view> regex::group(size_t number) const {
  const size_t start = engines_->bounds[2 * number];
  if (start == PCRE2_UNSET)
    return std::nullopt;
  return engines_->text.substr(start, engines_->bounds[(2 * number) + 1] - start);
}

std::optional<std::string_view> regex::literal() const {
  return engines_->is_literal ? std::optional<std::string_view>{engines_->pattern} : std::nullopt;
}

size_t regex::group_count() const {
  return (engines_->bounds.size() / 2) - 1;
}

std::optional<size_t> regex::group_named(std::string_view name) const {
  if (!engines_->code) {
    const auto& numbers = engines_->linear->NamedCapturingGroups();
    const auto found = numbers.find(std::string{name});
    return found == numbers.end() ? std::nullopt : std::optional<size_t>{found->second};
  }
  const int number = pcre2_substring_number_from_name(engines_->code.get(), as_units(std::string{name}));
  return number < 0 ? std::nullopt : std::optional<size_t>{number};
}

} // namespace volley
