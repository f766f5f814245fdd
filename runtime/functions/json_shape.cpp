#include "runtime/functions/json_shape.hpp"

#include "runtime/text/numbers.hpp"

namespace volley {
namespace {

constexpr size_t most_members = 256;
constexpr size_t deepest_container = 16;

bool is_number(type_kind kind) {
  return kind == type_kind::bigint || kind == type_kind::float64;
}

bool is_scalar(type_kind kind) {
  return is_number(kind) || kind == type_kind::text || kind == type_kind::boolean;
}

type_kind kind_of(json_view document) {
  if (document.is_container())
    return document.is_array() ? type_kind::list : type_kind::structure;
  if (document.is_string())
    return type_kind::text;
  if (document.text == "true" || document.text == "false")
    return type_kind::boolean;
  return parse_integer(document.text) ? type_kind::bigint : type_kind::float64;
}

} // namespace

void json_shape::widen(type_kind kind) {
  if (kind_ == type_kind::null || kind_ == kind)
    kind_ = kind;
  else if (is_number(kind_) && is_number(kind))
    kind_ = type_kind::float64;
  else
    kind_ = is_scalar(kind_) && is_scalar(kind) ? type_kind::text : type_kind::json;
}

void json_shape::add(json_view document, size_t depth) {
  if (document.is_null())
    return;
  widen(document.is_container() && depth == deepest_container ? type_kind::json : kind_of(document));
  if (kind_ == type_kind::structure)
    add_members(document, depth);
  if (kind_ != type_kind::list)
    return;
  parts_.resize(1);
  for (json_cursor element{document}; element.next();)
    parts_.front().add(element.value(), depth + 1);
}

void json_shape::add_members(json_view object, size_t depth) {
  for (json_cursor member{object}; member.next();) {
    auto place = places_.find(member.key().text);
    if (place == places_.end()) {
      if (parts_.size() == most_members) {
        kind_ = type_kind::json;
        return;
      }
      place = places_.emplace(member.key().text, parts_.size()).first;
      parts_.emplace_back();
    }
    parts_[place->second].add(member.value(), depth + 1);
  }
}

data_type json_shape::type() const {
  if (kind_ == type_kind::list)
    return data_type::list_of(parts_.front().type());
  if (kind_ != type_kind::structure)
    return kind_ == type_kind::null ? type_kind::integer : kind_;
  if (parts_.empty())
    return type_kind::json;
  std::vector<field> members(parts_.size());
  std::string scratch;
  for (const auto& [key, place] : places_)
    members[place] = {std::string{json_view{key}.scalar_text(scratch)}, parts_[place].type()};
  return data_type::structure_of(std::move(members));
}

} // namespace volley
