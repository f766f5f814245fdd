#pragma once

#include <iostream>
#include <string_view>

namespace volley {

/// For a test's precondition. It says why the test does not run.
inline bool skip_unless(bool can_run, std::string_view needs) {
  if (!can_run)
    std::cout << "A test was skipped, since it needs " << needs << ".\n";
  return can_run;
}

} // namespace volley
