#include "app/api/json_value.hpp"

namespace volley {

value value_of(const json& content) {
  if (content.is_null())
    return {};
  if (content.is_boolean())
    return content.boolean() ? 1 : 0;
  if (content.is_integer())
    return content.integer();
  if (content.is_real())
    return content.real();
  if (!content.is_array())
    return content.is_text() ? content.text() : content.to_string();
  value::list elements;
  for (const json& element : content.elements())
    elements.push_back(value_of(element));
  return elements;
}

} // namespace volley
