#include "runtime/results/result_format.hpp"

#include "runtime/base/error.hpp"
#include "runtime/text/unicode.hpp"

namespace volley {

result_format result_format::named(std::string_view name) {
  const std::string lowered = with_case(name, letter_case::lower);
  if (lowered == "object" || lowered == "objectlines")
    return {.has_keys = true, .is_lines = lowered != "object"};
  if (lowered == "array" || lowered == "arraylines")
    return {.is_lines = lowered != "array"};
  if (lowered == "drill")
    return {.has_keys = true, .is_drill = true};
  if (lowered == "avatica")
    return {.is_lines = true, .is_jdbc = true};
  if (lowered == "nativeobjects" || lowered == "nativearrays") // Native queries spell values as Drill does.
    return {.has_keys = lowered == "nativeobjects", .is_lines = true, .is_drill = true};
  if (lowered == "csv")
    return {.is_csv = true, .is_lines = true};
  throw query_error{error_category::invalid_input, "Result format [{}] is unknown.", name}.hint(
      "Use object, array, objectLines, arrayLines or csv.");
}

std::string result_format::row_opening() const {
  if (is_csv)
    return "";
  return std::string{is_lines ? "" : ","} + (has_keys ? "{" : "[");
}

std::string result_format::row_closing() const {
  if (is_csv)
    return "\n";
  return std::string{has_keys ? "}" : "]"} + (is_lines || is_drill ? "\n" : "");
}

} // namespace volley
