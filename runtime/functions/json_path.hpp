#pragma once

#include "runtime/functions/json_view.hpp"

#include <cstdint>
#include <vector>

namespace volley {

/// A way into a document: `$`, then steps such as `.key`, `['key']`, `[0]` and, from the end, `[-1]`.
class json_path {
public:
  /// Anything else is a `query_error`.
  explicit json_path(std::string_view text);
  static void check(std::string_view text);

  /// Empty if the document has nothing there.
  json_view find(json_view document) const;

  /// One spelling for all the ways to write it, such as `."key"[0]`. Nothing if a step counts from the end.
  std::optional<std::string> steps_text() const;

  /// Adds the step to a member, in a spelling that reads back.
  static void append_key(std::string& path, std::string_view key);

private:
  struct step {
    std::string quoted_key; ///< As compact JSON spells it. Empty for a step into an array.
    int64_t index = 0;
  };

  static std::optional<step> take_step(std::string_view& rest);

  std::vector<step> steps_;
};

} // namespace volley
