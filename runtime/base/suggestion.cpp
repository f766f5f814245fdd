#include "runtime/base/suggestion.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace volley {
namespace {

constexpr size_t most_edits = 3;
constexpr size_t longest_name = 256; ///< The comparison takes quadratic time.

bool same_letter(char left, char right) {
  return std::tolower(static_cast<unsigned char>(left)) == std::tolower(static_cast<unsigned char>(right));
}

/// Insertions, deletions, replacements and swaps of neighbours.
size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> older(to.size() + 1);
  std::vector<size_t> previous(to.size() + 1);
  std::vector<size_t> current(to.size() + 1);
  std::iota(current.begin(), current.end(), size_t{0});
  for (size_t row = 1; row <= from.size(); ++row) {
    older.swap(previous);
    previous.swap(current);
    current[0] = row;
    for (size_t at = 1; at <= to.size(); ++at) {
      const size_t replacement = same_letter(from[row - 1], to[at - 1]) ? 0 : 1;
      current[at] = std::min({previous[at] + 1, current[at - 1] + 1, previous[at - 1] + replacement});
      if (row > 1 && at > 1 && same_letter(from[row - 1], to[at - 2]) &&
          same_letter(from[row - 2], to[at - 1]))
        current[at] = std::min(current[at], older[at - 2] + 1);
    }
  }
  return current.back();
}

} // namespace

std::optional<std::string> closest_name(std::string_view name, std::span<const std::string> known) {
  if (name.size() > longest_name)
    return std::nullopt;
  std::optional<std::string> closest;
  size_t fewest_edits = std::min(most_edits, (name.size() + 1) / 3) + 1;
  for (const std::string& candidate : known) {
    if (candidate.size() > name.size() + most_edits)
      continue;
    if (const size_t edits = edit_distance(name, candidate); edits < fewest_edits) {
      fewest_edits = edits;
      closest = candidate;
    }
  }
  return closest;
}

} // namespace volley
