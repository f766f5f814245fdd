#include "runtime/text/secrets.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <array>

namespace volley {
namespace {

constexpr std::string_view secret_member =
    R"([\w.-]*(?:password|passphrase|secret|token|credentials|jaas\.config|access_?key(?:_?id)?|api_?key|)"
    R"(private_?key|keystore\.key|key\.pem|user\.info|authorization))";

/// Each keeps its first group, and hides the rest of what it matches.
const std::array<RE2, 4>& secret_patterns() {
  static const std::array<RE2, 4> patterns{
      RE2{fmt::format(R"re((?i)("{}"\s*:\s*")(?:[^"\\]|\\.)+)re", secret_member)},
      // The same, in JSON that is itself inside a JSON string.
      RE2{fmt::format(R"re((?i)(\\"{}\\"\s*:\s*\\")(?:[^"\\]|\\\\\\.|\\\\[^"\\]|\\[^"\\])+)re",
                      secret_member)},
      RE2{R"re((://[^\s"'/:@]*:)[^\s"/]+(@))re"},
      RE2{R"re((?i)([?&][\w-]*(?:password|secret|token|signature|sig|key)=)[^\s"'&\\\]]+)re"}};
  return patterns;
}

} // namespace

std::string without_secrets(std::string_view text) {
  std::string shown{text};
  if (text.find_first_of(":?") == std::string_view::npos)
    return shown;
  for (const RE2& pattern : secret_patterns())
    RE2::GlobalReplace(&shown, pattern,
                       pattern.NumberOfCapturingGroups() == 2 ? R"(\1[hidden]\2)" : R"(\1[hidden])");
  return shown;
}

} // namespace volley
