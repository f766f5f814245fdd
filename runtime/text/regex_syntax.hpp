#pragma once

#include <string>
#include <string_view>

namespace volley {

/// A regular expression of Java's, in a form that PCRE2 and RE2 both read as Java does. What neither can
/// express is a `query_error`; other faults are left for them to find.
std::string from_java_syntax(std::string_view pattern);

} // namespace volley
