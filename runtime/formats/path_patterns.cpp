#include "runtime/formats/path_patterns.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <vector>

namespace volley {
namespace {

bool is_hidden(std::string_view name) {
  return name.starts_with('.') || name.starts_with('_');
}

} // namespace

std::string as_extended_pattern(std::string_view pattern) {
  std::string extended;
  size_t depth = 0;
  for (const char character : pattern) {
    if (character == '{') {
      ++depth;
      extended += "@(";
    } else if (depth > 0 && (character == '}' || character == ',')) {
      depth -= character == '}' ? 1 : 0;
      extended += character == '}' ? ')' : '|';
    } else {
      extended += std::string_view{"()|"}.find(character) == std::string_view::npos ? "" : "\\";
      extended += character;
    }
  }
  return extended;
}

bool matches_step(std::string_view step, const std::string& name) {
  return (!is_hidden(name) || is_hidden(step)) &&
         ::fnmatch(as_extended_pattern(step).c_str(), name.c_str(), FNM_EXTMATCH) == 0;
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
