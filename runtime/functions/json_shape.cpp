#include "runtime/functions/json_shape.hpp"

#include "runtime/text/numbers.hpp"
#include "runtime/time/iso8601.hpp"

#include <algorithm>
#include <array>

namespace volley {
namespace {

constexpr size_t most_members = 256;
constexpr size_t deepest_container = 16;

bool is_number(type_kind kind) {
  return kind == type_kind::bigint || kind == type_kind::float64;
}

bool is_scalar(type_kind kind) {
  return kind != type_kind::list && kind != type_kind::structure && kind != type_kind::json;
}

bool spells_kind(std::string_view text, type_kind kind) {
  if (is_number(kind))
    return kind == type_kind::bigint ? parse_integer(text).has_value() : parse_real(text).has_value();
  return kind == type_kind::time ? parse_time_of_day(text).has_value() : parse_iso_time(text).has_value();
}

type_kind kind_of(json_view document) {
  if (const std::optional<wrapped_scalar> wrapped = unwrap_scalar(document))
    return wrapped->kind;
  if (document.is_container())
    return document.is_array() ? type_kind::list : type_kind::structure;
  if (document.is_string())
    return type_kind::text;
  if (document.text == "true" || document.text == "false")
    return type_kind::boolean;
  return parse_integer(document.text) ? type_kind::bigint : type_kind::float64;
}

} // namespace

std::optional<wrapped_scalar> unwrap_scalar(json_view document) {
  using wrapper = std::pair<std::string_view, type_kind>;
  constexpr std::array wrappers{
      wrapper{R"("$date")", type_kind::timestamp}, wrapper{R"("$dateDay")", type_kind::date},
      wrapper{R"("$time")", type_kind::time}, wrapper{R"("$numberLong")", type_kind::bigint},
      wrapper{R"("$decimal")", type_kind::float64}};
  json_cursor member{document};
  if (!document.text.starts_with(R"({"$)") || !member.next())
    return std::nullopt;
  const auto* known = std::ranges::find(wrappers, member.key().text, &wrapper::first);
  const json_view content = member.value();
  if (known == wrappers.end() || member.next())
    return std::nullopt;
  // One that would not convert stays a map, so that nothing is lost.
  std::string scratch;
  const std::string_view text = content.scalar_text(scratch);
  const bool converts = (content.is_string() || is_number(known->second)) && spells_kind(text, known->second);
  return converts ? std::optional{wrapped_scalar{known->second, content}} : std::nullopt;
}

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

json_shape* json_shape::member(std::string_view key) {
  if (const auto place = places_.find(key); place != places_.end())
    return &parts_[place->second];
  if (parts_.size() == most_members) {
    kind_ = type_kind::json;
    return nullptr;
  }
  places_.emplace(key, parts_.size());
  return &parts_.emplace_back();
}

void json_shape::add_members(json_view object, size_t depth) {
  for (json_cursor next{object}; next.next();)
    if (json_shape* const shape = member(next.key().text))
      shape->add(next.value(), depth + 1);
}

void json_shape::merge(const json_shape& other) {
  if (other.kind_ == type_kind::null)
    return;
  widen(other.kind_);
  if (kind_ == type_kind::list) {
    parts_.resize(1);
    parts_.front().merge(other.parts_.front());
  } else if (kind_ == type_kind::structure) {
    for (const auto& [key, place] : other.places_)
      if (json_shape* const shape = member(key))
        shape->merge(other.parts_[place]);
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
