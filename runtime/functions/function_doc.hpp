#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace volley {

/// What docs/functions.md says about a function. A test runs the example and expects the result.
struct function_doc {
  /// Such as `LEFT(text, count)`. It starts with the function's name, unless `name` gives that.
  std::string_view usage;
  std::string_view summary;
  std::string_view example;
  std::string_view result;
  std::string_view aliases; ///< Other names, separated by spaces.
  std::string_view name;

  std::string_view canonical_name() const { return name.empty() ? usage.substr(0, usage.find('(')) : name; }

  /// The canonical name, then the aliases.
  std::vector<std::string_view> names() const;
};

} // namespace volley
