#include "sql/binder/relation.hpp"

#include "runtime/base/suggestion.hpp"
#include "runtime/expressions/call_building.hpp"
#include "runtime/text/ascii.hpp"

#include <algorithm>

namespace volley::binding {
namespace {

/// A file's own column hides an implicit one, and within a table the exact spelling comes first.
bool is_preferred(const named_column& one, const named_column& other, const std::string& spelling) {
  if (one.is_implicit != other.is_implicit)
    return other.is_implicit;
  return one.qualifier == other.qualifier && one.name == spelling && other.name != spelling;
}

/// NULL for text that is no value of the type, where Druid's CAST would guess.
expression parsed_strictly(const expression& text, const data_type& target, const call_context& calls) {
  if (target.kind() != type_kind::boolean)
    return make_cast(target.is_integral() ? make_call("PARSE_LONG", {text}) : text, target, calls);
  const auto is_among = [&](std::initializer_list<const char*> words) {
    expression_list arguments{make_call("LOWER", {text})};
    for (const char* word : words)
      arguments.push_back(text_constant(word));
    return make_call(op::in_list, std::move(arguments));
  };
  return make_call(op::choose, {is_among({"true", "t", "yes", "y", "on", "1"}),
                                truth_literal(true),
                                is_among({"false", "f", "no", "n", "off", "0"}),
                                truth_literal(false),
                                {}});
}

} // namespace

relation relation_of(plan rows) {
  relation named{.rows = std::move(rows)};
  for (const plan_column& column : named.rows.columns())
    named.columns.push_back({.name = column.name, .column = column});
  return named;
}

bool is_same_name(std::string_view left, std::string_view right, const syntax::expression& written) {
  return left == right ||
         (written.ignores_case && left.size() == right.size() && in_capitals(left) == in_capitals(right));
}

const named_column* find_column(const std::vector<named_column>& columns, const syntax::expression& name) {
  const named_column* found = nullptr;
  for (const named_column& candidate : columns) {
    const bool is_reached = name.qualifier.empty() ? !candidate.needs_qualifier
                                                   : is_same_name(candidate.qualifier, name.qualifier, name);
    if (!is_reached || !is_same_name(candidate.name, name.text, name))
      continue;
    if (found != nullptr && is_preferred(*found, candidate, name.text))
      continue;
    if (found == nullptr || is_preferred(candidate, *found, name.text)) {
      found = &candidate;
      continue;
    }
    query_error error = invalid(name.span, "Column [{}] is ambiguous.", name.text);
    if (found->qualifier == candidate.qualifier || found->qualifier.empty() || candidate.qualifier.empty())
      throw error.hint("Give the columns, or their tables, different aliases.");
    throw error.hint("Write [{0}.{2}] or [{1}.{2}].", found->qualifier, candidate.qualifier, name.text);
  }
  return found;
}

std::string take_free_name(const std::string& name, std::set<std::string>& taken) {
  std::string candidate = name;
  for (size_t number = 0; !taken.insert(candidate).second; ++number)
    candidate = name + std::to_string(number);
  return candidate;
}

void refuse_name(query_error error, std::string_view name, const std::vector<std::string>& known,
                 std::string_view advice) {
  if (const std::optional<std::string> closest = closest_name(name, known); closest && *closest != name)
    throw error.hint("Did you mean [{}]?", *closest);
  throw error.hint("{}", advice);
}

expression text_constant(std::string text) {
  return expression::literal(std::move(text), type_kind::text);
}

expression integer_constant(int64_t integer) {
  return expression::literal(integer, type_kind::bigint);
}

expression as_list(const expression& source, const call_context& calls) {
  const data_type& given = source.type();
  return given.physical_layout() == layout::lists ? source
                                                  : make_cast(source, data_type::list_of(given), calls);
}

expression drill_cast(const expression& input, const data_type& target, const call_context& calls) {
  if (input.type().kind() == type_kind::text && target.physical_layout() < layout::texts)
    return make_call("CHECK_CONVERSION", {parsed_strictly(input, target, calls), input});
  const bool has_fraction = input.type().is_numeric() && !input.type().is_integral();
  return make_cast(has_fraction && target.is_integral() ? make_call("ROUND", {input}) : input, target, calls);
}

plan one_row(column_ids& ids) {
  return logical::values{{ids.make(type_kind::integer, "ZERO")}, {value::list{value{0}}}};
}

plan with_columns(const plan& input, const computed_columns& added) {
  computed_columns columns = passed_on(input.columns());
  columns.insert(columns.end(), added.begin(), added.end());
  return projected(input, std::move(columns));
}

projection::projection(plan input, column_ids& ids)
    : input_{std::move(input)}, ids_{ids}, unused_inputs_{ids_of(input_.columns())} {}

plan_column projection::share(const expression& definition) {
  const auto found = std::ranges::find(columns_, definition, &logical::computed_column::definition);
  return found == columns_.end() ? add(definition, "key") : found->column;
}

plan_column projection::add(const expression& definition, std::string name) {
  if (definition.is_column() && unused_inputs_.erase(definition.id()) > 0)
    columns_.push_back(passed_on(column_of(input_, definition.id())));
  else
    columns_.push_back({ids_.make(definition.type(), std::move(name)), definition});
  return columns_.back().column;
}

plan projection::finish_with_input() const {
  computed_columns computed = columns_;
  std::erase_if(computed, is_passed_on);
  return with_columns(input_, computed);
}

expression key_explosion::operator()(plan& rows, const expression& key) const {
  const expression source = with_every_value(key);
  if (!source.type().is_multi_value())
    return key;
  const bool is_named = source.is_column() && has_column(rows, source.id());
  const plan_column element =
      ids.make(source.type().element(), is_named ? column_of(rows, source.id()).name : "element");
  rows = logical::explode{rows, source, element, true, refuse_several};
  return element.reference();
}

plan distinct_rows(plan rows, const key_explosion& explode) {
  computed_columns keys;
  for (const plan_column& column : std::vector{rows.columns()})
    keys.push_back(passed_on(column_of(rows, explode(rows, column.reference()).id())));
  return logical::aggregate{.input = rows, .keys = std::move(keys)};
}

plan numbered(const plan& input, const std::vector<plan_column>& partition_by,
              std::vector<logical::sort_key> order_by, const plan_column& number) {
  logical::window numbering{.input = input, .order_by = std::move(order_by)};
  for (const plan_column& key : partition_by)
    numbering.partition_by.push_back(key.id);
  numbering.functions.push_back({.column = number, .call = make_window_call("ROW_NUMBER", {}, false)});
  return numbering;
}

expression_list all_alike(const std::vector<plan_column>& left, const std::vector<plan_column>& right) {
  expression_list conditions;
  for (size_t position = 0; position < left.size(); ++position)
    conditions.push_back(expression::call(
        op::not_distinct, {left[position].reference(), right[position].reference()}, type_kind::boolean));
  return conditions;
}

} // namespace volley::binding
