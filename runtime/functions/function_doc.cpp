#include "runtime/functions/function_doc.hpp"

namespace volley {

std::vector<std::string_view> function_doc::names() const {
  std::vector<std::string_view> all{canonical_name()};
  for (size_t start = 0; start < aliases.size(); start += all.back().size() + 1)
    all.push_back(aliases.substr(start, aliases.find(' ', start) - start));
  return all;
}

} // namespace volley
