#include "sql/drill_plans/record.hpp"

#include "runtime/text/ascii.hpp"
#include "sql/binder/relation.hpp"

#include <algorithm>

namespace volley::drill {
namespace {

/// `members.size()` if there is none.
size_t place_of_member(const std::vector<record>& members, const std::string& name) {
  auto found = std::ranges::find(members, name, &record::name);
  if (found == members.end())
    found = std::ranges::find(members, in_capitals(name),
                              [](const record& member) { return in_capitals(member.name); });
  return found - members.begin();
}

expression item_of(const expression& container, const path_step& step) {
  const auto* name = std::get_if<std::string>(&step);
  return make_call("ITEM", {container, name != nullptr ? binding::text_constant(*name)
                                                       : binding::integer_constant(std::get<int64_t>(step))});
}

} // namespace

expression record::as_value() const {
  if (content)
    return *content;
  expression_list names_and_values;
  for (const record& member : members)
    if (!member.is_implicit)
      names_and_values.insert(names_and_values.end(),
                              {binding::text_constant(member.name), member.as_value()});
  expression map = names_and_values.empty() ? expression::literal("{}", type_kind::json)
                                            : make_call("MAP_OF", names_and_values);
  if (!presence)
    return map;
  return make_call(op::choose, {make_call(op::is_not_null, {*presence}), map, expression{}});
}

record record::read(const field_path& path) const {
  const record* reached = this;
  auto step = path.begin();
  for (; step != path.end() && !reached->content; ++step) {
    const auto* wanted = std::get_if<std::string>(&*step);
    const size_t place = wanted != nullptr ? place_of_member(reached->members, *wanted) : SIZE_MAX;
    if (place >= reached->members.size())
      return {.content = expression{}};
    reached = &reached->members[place];
  }
  record found = *reached;
  found.is_implicit = false;
  for (; step != path.end(); ++step)
    found = {.content = item_of(found.as_value(), *step)};
  return found;
}

void record::open() {
  if (!content)
    return;
  const data_type type = content->type();
  if (type.kind() != type_kind::structure && type.kind() != type_kind::null)
    throw query_error{error_category::invalid_input, "[{}] is {}, not a map.", name, type.sql_name()};
  for (const field& member : type.fields())
    members.push_back({member.name, item_of(*content, member.name)});
  content.reset();
}

void record::write(std::span<const path_step> path, record written) {
  const auto* wanted = std::get_if<std::string>(&path.front());
  if (wanted == nullptr)
    throw query_error{error_category::invalid_input, "An element of an array cannot be written."};
  open();
  presence.reset();
  const size_t place = place_of_member(members, *wanted);
  if (place == members.size())
    members.push_back({.name = *wanted});
  if (path.size() > 1) {
    members[place].write(path.subspan(1), std::move(written));
    return;
  }
  written.name = members[place].name;
  members[place] = std::move(written);
}

void record::remove(std::span<const path_step> path) {
  const auto* wanted = std::get_if<std::string>(&path.front());
  if (wanted == nullptr)
    throw query_error{error_category::invalid_input, "An element of an array cannot be dropped."};
  open();
  const size_t place = place_of_member(members, *wanted);
  if (place < members.size() && path.size() > 1)
    members[place].remove(path.subspan(1));
  else if (place < members.size())
    members.erase(members.begin() + static_cast<ptrdiff_t>(place));
}

void record::for_each_expression(const std::function<void(expression&)>& visit) {
  if (content)
    visit(*content);
  if (presence)
    visit(*presence);
  if (segment_keys)
    for (expression& key : *segment_keys)
      visit(key);
  for (record& member : members)
    member.for_each_expression(visit);
}

} // namespace volley::drill
