#include "runtime/functions/function_doc.hpp"

#include <algorithm>

namespace volley {

std::vector<std::string_view> function_doc::names() const {
  std::vector<std::string_view> all{canonical_name()};
  for (size_t start = 0; start < aliases.size(); start += all.back().size() + 1)
    all.push_back(aliases.substr(start, aliases.find(' ', start) - start));
  return all;
}

std::string upper_case_name(std::string_view name) {
  std::string upper{name};
  std::ranges::transform(upper, upper.begin(), [](char letter) {
    return letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
  });
  return upper;
}

} // namespace volley
