#include "runtime/formats/path_patterns.hpp"

#include "runtime/base/error.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace volley {
namespace {

bool is_hidden(std::string_view name) {
  return name.starts_with('.') || name.starts_with('_');
}

/// Where the first brace opens, its own commas stand, and it closes. Empty if it never does.
std::vector<size_t> find_first_choice(std::string_view pattern) {
  std::vector<size_t> marks;
  size_t depth = 0;
  for (size_t position = pattern.find('{'); position < pattern.size(); ++position) {
    const char character = pattern[position];
    depth += character == '{' ? 1 : 0;
    if (depth == 1 && (character == '{' || character == ',' || character == '}'))
      marks.push_back(position);
    if (character == '}' && --depth == 0)
      return marks;
  }
  return {};
}

} // namespace

std::vector<std::string> expand_braces(std::string_view pattern) {
  constexpr size_t max_pattern_bytes = 4096;
  constexpr size_t max_alternatives = 1000;
  std::vector<std::string> expanded;
  for (std::vector pending{std::string{pattern}}; !pending.empty();) {
    if (pattern.size() > max_pattern_bytes || expanded.size() + pending.size() > max_alternatives)
      throw query_error{error_category::invalid_input,
                        "A pattern is longer than {} bytes, or stands for more than {} others.",
                        max_pattern_bytes, max_alternatives};
    std::string next = std::move(pending.back());
    pending.pop_back();
    const std::vector<size_t> marks = find_first_choice(next);
    if (marks.empty())
      expanded.push_back(next);
    for (size_t index = 1; index < marks.size(); ++index)
      pending.push_back(next.substr(0, marks.front()) +
                        next.substr(marks[index - 1] + 1, marks[index] - marks[index - 1] - 1) +
                        next.substr(marks.back() + 1));
  }
  return expanded;
}

bool matches_step(std::string_view step, const std::string& name) {
  const auto matches = [&](const std::string& plain) {
    return ::fnmatch(plain.c_str(), name.c_str(), 0) == 0;
  };
  return (!is_hidden(name) || is_hidden(step)) && std::ranges::any_of(expand_braces(step), matches);
}

bool matches_steps(std::span<const std::string> steps, std::span<const std::string> names) {
  // Whether the steps so far can use up each count of names.
  std::vector<bool> reached(names.size() + 1);
  reached[0] = true;
  const auto go_to_any_depth = [&] {
    for (size_t used = 0; used < names.size(); ++used)
      reached[used + 1] = reached[used + 1] || (reached[used] && !is_hidden(names[used]));
  };
  for (const std::string& step : steps) {
    if (step == any_depth_step) {
      go_to_any_depth();
      continue;
    }
    for (size_t used = names.size(); used > 0; --used)
      reached[used] = reached[used - 1] && matches_step(step, names[used - 1]);
    reached[0] = false;
  }
  go_to_any_depth();
  return reached.back();
}

} // namespace volley
