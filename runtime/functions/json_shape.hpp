#pragma once

#include "runtime/columns/data_type.hpp"
#include "runtime/functions/json_view.hpp"

#include <map>

namespace volley {

/// A scalar in one of MongoDB's wrappers, such as `{"$date": "2000-01-02T03:04:05Z"}`.
struct wrapped_scalar {
  type_kind kind;
  json_view content;
};

std::optional<wrapped_scalar> unwrap_scalar(json_view document);

/// Finds the one type of structs, lists and scalars that holds every document it is shown.
class json_shape {
public:
  void add(json_view document) { add(document, 0); }
  /// Adds what another has seen. Members that are new to this one come in the order of their keys.
  void merge(const json_shape& other);

  /// Integers widen to reals and other mixed scalars to text. A part stays JSON where containers mix with
  /// anything else, or where objects have too many keys or lie too deep to be structs. Where there was only
  /// `null`, it is an INTEGER.
  data_type type() const;

private:
  void add(json_view document, size_t depth);
  void add_members(json_view object, size_t depth);
  /// Null if there would be too many.
  json_shape* member(std::string_view key);
  void widen(type_kind kind);

  type_kind kind_ = type_kind::null;
  std::vector<json_shape> parts_; ///< A list's element, or a struct's members as they first appeared.
  std::map<std::string, size_t, std::less<>> places_; ///< By the key as JSON spells it.
};

} // namespace volley
