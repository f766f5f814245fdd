#pragma once

#include "runtime/functions/function_doc.hpp"
#include "runtime/text/ascii.hpp"

#include <unordered_map>

namespace volley {

[[noreturn]] void refuse_unknown_function(std::string_view name, const std::vector<std::string>& known);

/// Functions that each have a `doc`, by name and in the order and families of the reference page.
template <class Function>
class named_functions {
public:
  struct family {
    std::string_view title;
    std::vector<Function> functions;
  };

  /// Functions that are added from now on belong to this family.
  void start_family(std::string_view title) { families_.push_back({title, {}}); }

  void add(const function_doc& doc, decltype(Function::code) code) {
    for (const std::string_view name : doc.names())
      places_.emplace(name, std::pair{families_.size() - 1, families_.back().functions.size()});
    families_.back().functions.push_back({doc, std::move(code)});
  }

  /// Case is ignored.
  const Function* find(std::string_view name) const {
    const auto place = places_.find(in_capitals(name));
    return place == places_.end() ? nullptr : &families_[place->second.first].functions[place->second.second];
  }

  const Function& at(std::string_view name) const {
    const Function* const found = find(name);
    if (found == nullptr)
      refuse_unknown_function(name, names());
    return *found;
  }

  std::vector<std::string> names() const {
    std::vector<std::string> all;
    for (const family& group : families_)
      for (const Function& function : group.functions)
        for (const std::string_view name : function.doc.names())
          all.emplace_back(name);
    return all;
  }

  const std::vector<family>& families() const { return families_; }

private:
  std::vector<family> families_;
  std::unordered_map<std::string_view, std::pair<size_t, size_t>> places_;
};

} // namespace volley
