#pragma once

#include <span>
#include <string>
#include <vector>

/// Patterns with `*`, `?`, `[a-z]`, `{one,other}` and `**`. A step is what lies between two slashes.
namespace volley {

inline constexpr std::string_view wildcards = "*?[{";
inline constexpr std::string_view any_depth_step = "**";

/// `a.csv` and `a.tsv` for `a.{csv,tsv}`. Matching braces as they stand could take exponential time.
std::vector<std::string> expand_braces(std::string_view pattern);

/// Names such as `.DS_Store` and `_SUCCESS`, which tools leave beside data, match only a step that starts so.
bool matches_step(std::string_view step, const std::string& name);

/// Whether the steps lead to the file with these `names` in its path, or to a folder above it.
bool matches_steps(std::span<const std::string> steps, std::span<const std::string> names);

} // namespace volley
