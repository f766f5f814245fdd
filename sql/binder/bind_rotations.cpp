#include "sql/binder/expression_binder.hpp"

#include <algorithm>

namespace volley::binding {
namespace {

void check_width(size_t given, size_t expected, source_span place) {
  if (given != expected)
    throw invalid(place, "This entry has {} items where {} are needed.", given, expected)
        .hint("Put the items of one entry in parentheses.");
}

/// The columns that the rotation does not mention.
std::vector<named_column> other_columns(const relation& input, const expression_list& mentioned) {
  const column_set used = with_columns_read({}, mentioned);
  std::vector<named_column> others = input.columns;
  std::erase_if(others, [&](const named_column& named) {
    return named.needs_qualifier || named.is_implicit || used.contains(named.column.id);
  });
  return others;
}

const std::string& name_of(const syntax::expression& written) {
  if (written.kind != syntax::form::name)
    throw invalid(written.span, "UNPIVOT takes a column's name here.")
        .hint("Compute the value in a subquery.");
  return written.text;
}

} // namespace

/// A GROUP BY of the other columns, with each aggregate once for each entry, filtered to it.
relation query_binder::bind_pivot(const syntax::source& written, const scope* outer) {
  const syntax::rotation& rotation = *written.rotated;
  const relation input = bind_source(written.inputs.front(), outer);
  const scope names{input.columns, outer};
  prerequisites beneath;
  expression_binder binder{*this, {"an aggregate of PIVOT", names, beneath}};

  expression_list axis;
  for (const syntax::expression& name : rotation.axis)
    axis.push_back(binder.bind(name));
  expression_list mentioned = axis;
  std::vector<aggregate_call> calls;
  for (const syntax::aliased_expression& aggregate : rotation.aggregates) {
    const syntax::expression& call = aggregate.content;
    if (call.kind != syntax::form::call || !is_aggregate_function(call.text) ||
        (call.clauses && call.clauses->over))
      throw invalid(call.span, "PIVOT takes aggregates here.").hint("Write one such as SUM(column).");
    calls.push_back(syntax::placing_errors(call.span, [&] { return binder.bind_aggregate_call(call); }));
    std::ranges::copy(inputs_of(calls.back()), std::back_inserter(mentioned));
  }

  std::vector<named_column> columns = other_columns(input, mentioned);
  logical::aggregate groups{.input = beneath.apply(input.rows, ids_)};
  for (named_column& key : columns) {
    key.column = column_of(groups.input, explosion()(groups.input, key.column.reference()).id());
    groups.keys.push_back(passed_on(key.column));
  }
  for (const syntax::rotation::entry& entry : rotation.entries) {
    check_width(entry.items.size(), axis.size(), entry.items.front().span);
    expression_list matches;
    for (const syntax::expression& item : entry.items)
      matches.push_back(make_call(op::equal, {axis[matches.size()], bind_constant(item, "PIVOT")}, calls_));
    for (size_t position = 0; position < calls.size(); ++position) {
      aggregate_call call = calls[position];
      call.filter = call.filter ? conjunction({conjunction(matches), *call.filter}) : conjunction(matches);
      const std::string& alias = rotation.aggregates[position].alias;
      const std::string name = alias.empty() ? entry.name : fmt::format("{}_{}", entry.name, alias);
      columns.push_back({.name = name, .column = ids_.make(call.type, name)});
      groups.aggregates.push_back({columns.back().column, std::move(call)});
      syntax::check_list_length(columns.size(), "columns", entry.items.front().span);
    }
  }
  return {groups, std::move(columns)};
}

/// Each row is repeated for each entry, whose number chooses the labels and the values.
relation query_binder::bind_unpivot(const syntax::source& written, const scope* outer) {
  const syntax::rotation& rotation = *written.rotated;
  const relation input = bind_source(written.inputs.front(), outer);
  const scope names{input.columns, outer};
  prerequisites none;
  expression_binder binder{*this, {"UNPIVOT", names, none}};
  const plan_column entry_number = ids_.make(type_kind::bigint, "entry");

  std::vector<expression_list> choices(rotation.axis.size() + rotation.value_names.size());
  expression_list mentioned;
  value::list numbers;
  for (const syntax::rotation::entry& entry : rotation.entries) {
    const source_span place = entry.items.front().span;
    expression_list results;
    std::string default_label;
    for (const syntax::expression& item : entry.items)
      default_label += (default_label.empty() ? "" : "_") + name_of(item);
    for (const syntax::expression& label : entry.labels)
      results.push_back(bind_constant(label, "UNPIVOT"));
    if (results.empty())
      results.assign(rotation.axis.size(), text_constant(default_label));
    check_width(results.size(), rotation.axis.size(), place);
    check_width(entry.items.size(), rotation.value_names.size(), place);
    for (const syntax::expression& item : entry.items) {
      results.push_back(binder.bind(item));
      mentioned.push_back(results.back());
    }
    const expression is_entry =
        make_call(op::equal, {entry_number.reference(), integer_constant(std::ssize(numbers))});
    numbers.emplace_back(std::ssize(numbers));
    for (size_t position = 0; position < choices.size(); ++position)
      choices[position].insert(choices[position].end(), {is_entry, results[position]});
  }

  std::vector<named_column> columns = other_columns(input, mentioned);
  computed_columns computed;
  expression_list has_value;
  for (size_t position = 0; position < choices.size(); ++position) {
    const bool is_label = position < rotation.axis.size();
    const std::string& name =
        is_label ? name_of(rotation.axis[position]) : rotation.value_names[position - rotation.axis.size()];
    const expression chosen = make_call(op::choose, choices[position], calls_);
    columns.push_back({.name = name, .column = ids_.make(chosen.type(), name)});
    computed.push_back({columns.back().column, chosen});
    if (!is_label)
      has_value.push_back(make_call(op::is_not_null, {columns.back().column.reference()}));
  }
  const expression entries = expression::literal(std::move(numbers), data_type::list_of(type_kind::bigint));
  const plan rows = with_columns(logical::explode{input.rows, entries, entry_number}, computed);
  return {rotation.include_nulls ? rows : filtered(rows, {disjunction(has_value)}), std::move(columns)};
}

} // namespace volley::binding
