#pragma once

#include <span>
#include <string>

/// Patterns with `*`, `?`, `[a-z]`, `{one,other}` and `**`. A step is what lies between two slashes.
namespace volley {

inline constexpr std::string_view wildcards = "*?[{";
inline constexpr std::string_view any_depth_step = "**";

/// Turns `{one,other}` into the `@(one|other)` of `fnmatch`.
std::string as_extended_pattern(std::string_view pattern);

/// Names such as `.DS_Store` and `_SUCCESS`, which tools leave beside data, match only a step that starts so.
bool matches_step(std::string_view step, const std::string& name);

/// Whether the steps lead to the file with these `names` in its path, or to a folder above it.
bool matches_steps(std::span<const std::string> steps, std::span<const std::string> names);

} // namespace volley
