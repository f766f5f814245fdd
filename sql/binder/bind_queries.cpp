#include "sql/binder/expression_binder.hpp"

#include <algorithm>
#include <chrono>

namespace volley::binding {
namespace {

using logical::join_kind;
using syntax::query_form;

constexpr size_t deepest_plan = 1000;
constexpr size_t most_expression_parts = 2'000'000;

int64_t now_millis() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(since_epoch).count();
}

/// Widens each of `types` to hold the value at the same place in `row`.
void widen_types(std::vector<data_type>& types, const expression_list& row, source_span place) {
  if (row.size() != types.size())
    throw invalid(place, "Rows of {} and of {} columns cannot be put together.", types.size(), row.size())
        .hint("Give every part the same number of columns.");
  for (size_t position = 0; position < types.size(); ++position) {
    const std::optional<data_type> both = common_type(types[position], row[position].type());
    if (!both)
      throw invalid(place, "Column {} is {} in one part and {} in another.", position + 1,
                    types[position].sql_name(), row[position].type().sql_name())
          .hint("CAST them to one type.");
    types[position] = *both;
  }
}

/// The one row of a SELECT of constants.
std::optional<value::list> constant_row(const plan& rows) {
  if (const auto* values = rows.as<logical::values>(); values != nullptr && values->rows.size() == 1)
    return values->rows.front();
  const auto* project = rows.as<logical::project>();
  const std::optional<value::list> given = project != nullptr ? constant_row(project->input) : std::nullopt;
  if (!given)
    return std::nullopt;
  substitutions constants;
  for (const plan_column& column : project->input.columns())
    constants.emplace(column.id, expression::literal(given->at(constants.size()), column.type));
  value::list row;
  for (const auto& [column, definition] : project->columns) {
    if (touches_multi_value(definition))
      return std::nullopt;
    const expression folded = fold_constants(substitute(definition, constants));
    if (!folded.is_literal())
      return std::nullopt;
    row.push_back(folded.constant());
  }
  return row;
}

/// Programs spell a table as a union of thousands of constant rows, each of which would be a stage.
std::vector<plan> with_constants_together(const std::vector<plan>& inputs) {
  std::vector<plan> others;
  logical::values constants;
  for (const plan& input : inputs) {
    if (std::optional<value::list> row = constant_row(input)) {
      if (constants.rows.empty())
        constants.columns = input.columns();
      constants.rows.push_back(std::move(*row));
    } else {
      others.push_back(input);
    }
  }
  if (!constants.rows.empty())
    others.emplace_back(std::move(constants));
  return others;
}

plan union_of(const std::vector<plan>& parts, column_ids& ids) {
  if (parts.size() == 1)
    return parts.front();
  logical::union_all united{.inputs = with_constants_together(parts)};
  for (const plan_column& column : parts.front().columns())
    united.columns.push_back(ids.make(column.type, column.name));
  return united;
}

/// Each multi-value column is replaced by one for its elements.
plan with_single_values(plan rows, const key_explosion& explode) {
  std::vector<plan_column> columns = rows.columns();
  for (plan_column& column : columns)
    column = column_of(rows, explode(rows, column.reference()).id());
  return selected(rows, columns);
}

} // namespace

query_binder::query_binder(const planning_environment& environment, const query_settings& settings,
                           std::span<const sql_parameter> parameters)
    : environment_{environment}, settings_{settings}, parameters_{parameters},
      calls_{settings.time_zone, settings.current_timestamp.value_or(now_millis()), environment.find_lookup} {
}

void rename_columns(std::vector<named_column>& columns, const std::vector<std::string>& names,
                    source_span place) {
  if (!names.empty() && names.size() != columns.size())
    throw invalid(place, "There are {} names for {} columns.", names.size(), columns.size())
        .hint("List one name for each column, or none.");
  for (size_t position = 0; position < names.size(); ++position)
    columns[position].name = names[position];
}

relation query_binder::bind_query(const syntax::query& written, const scope* outer) {
  named_query* const visible_outside = visible_;
  for (const syntax::with_query& named : written.with) {
    named_query& added = named_queries_.emplace_back(named_query{named, visible_, outer});
    added.bound = bind_definition(added);
    visible_ = &added;
  }
  relation bound;
  if (written.kind == query_form::select)
    bound = bind_select(*this, written, outer);
  else if (written.kind == query_form::values)
    bound = bind_ending(*this, written, bind_values(written, outer), outer);
  else if (written.kind == query_form::nested)
    bound = bind_ending(*this, written, bind_query(*written.inputs.front(), outer), outer);
  else
    bound = bind_ending(*this, written, bind_set_operation(written, outer), outer);
  visible_ = visible_outside;
  check_depth(bound.rows, written.span);
  return bound;
}

void query_binder::check_depth(const plan& rows, source_span place) {
  if (depths_.contains(&rows.node()))
    return;
  size_t depth = 1;
  for (const plan& input : rows.inputs()) {
    check_depth(input, place);
    depth = std::max(depth, depths_.at(&input.node()).second + 1);
  }
  if (depth > deepest_plan)
    throw invalid(place, "The query stacks more than {} operators on one another.", deepest_plan)
        .hint("Use fewer subqueries, joins or WITH queries, or store a partial result with INSERT.");
  depths_.emplace(&rows.node(), std::pair{rows, depth});
}

size_t query_binder::size_of(const expression& tree) {
  if (!tree.is_call())
    return 1;
  if (const auto known = sizes_by_hash_.find(tree.hash()); known != sizes_by_hash_.end())
    return known->second;
  size_t size = 1;
  for (const expression& argument : tree.arguments())
    size += size_of(argument);
  return sizes_by_hash_[tree.hash()] = size;
}

void query_binder::check_size(const expression& bound) {
  if (++expressions_bound_ > most_expression_parts || size_of(bound) > most_expression_parts)
    throw query_error{error_category::invalid_input, "The statement's expressions have more than {} parts.",
                      most_expression_parts}
        .hint("Compute some of them in a subquery, or join with a table of the values.");
}

relation query_binder::bind_definition(const named_query& named) {
  named_query* const visible_at_use = std::exchange(visible_, named.previous);
  relation bound = bind_query(*named.written.definition, named.outer);
  visible_ = visible_at_use;
  rename_columns(bound.columns, named.written.column_names, named.written.span);
  return bound;
}

relation query_binder::use_named_query(named_query& named) {
  // Even one mention is bound again where HAVING names the alias of a subquery.
  if (named.written.uses == 1)
    return std::exchange(named.is_taken, true) ? bind_definition(named) : named.bound;
  relation use{share(named.bound.rows, ids_), named.bound.columns};
  for (size_t position = 0; position < use.columns.size(); ++position)
    use.columns[position].column = use.rows.columns()[position];
  return use;
}

expression query_binder::bind_constant(const syntax::expression& written, std::string_view clause_name) {
  const std::vector<named_column> no_columns;
  const scope names{no_columns};
  prerequisites beneath;
  const bool had_months_as_value = has_months_as_value_; // A clause's constant reaches no other expression.
  expression bound = expression_binder{*this, {clause_name, names, beneath}}.bind(written);
  has_months_as_value_ = had_months_as_value;
  if (!bound.is_literal())
    throw invalid(written.span, "This must be a constant in {}.", clause_name)
        .hint("Write a literal, a parameter, or an expression of those that can be computed.");
  return bound;
}

relation query_binder::bind_values(const syntax::query& written, const scope* outer) {
  const std::vector<named_column> no_columns;
  const scope names{no_columns, outer};
  std::vector<prerequisites> beneath(written.rows.size());
  std::vector<expression_list> rows(written.rows.size());
  std::vector<data_type> types(written.rows.front().operands.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    for (const syntax::expression& item : written.rows[row].operands)
      rows[row].push_back(expression_binder{*this, {"VALUES", names, beneath[row]}}.bind(item));
    widen_types(types, rows[row], written.rows[row].span);
  }
  const auto new_columns = [&] {
    std::vector<plan_column> columns;
    for (const data_type& type : types)
      columns.push_back(ids_.make(type, fmt::format("EXPR${}", columns.size())));
    return columns;
  };

  logical::values constants{.columns = new_columns()};
  std::vector<plan> parts;
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t position = 0; position < types.size(); ++position)
      rows[row][position] = make_cast(rows[row][position], types[position], calls_);
    if (std::ranges::all_of(rows[row], &expression::is_literal)) {
      constants.rows.emplace_back();
      for (const expression& item : rows[row])
        constants.rows.back().push_back(item.constant());
      continue;
    }
    computed_columns computed;
    for (const plan_column& column : new_columns())
      computed.push_back({column, rows[row][computed.size()]});
    parts.push_back(projected(beneath[row].apply(one_row(ids_), ids_), std::move(computed)));
  }
  if (!constants.rows.empty())
    parts.insert(parts.begin(), std::move(constants));
  return relation_of(union_of(parts, ids_));
}

std::vector<plan> query_binder::with_common_types(std::vector<plan> inputs, source_span place) {
  std::vector<data_type> types(inputs.front().columns().size());
  for (const plan& input : inputs)
    widen_types(types, references_to(input.columns()), place);
  for (plan& input : inputs) {
    projection converted{input, ids_};
    for (size_t position = 0; position < types.size(); ++position) {
      const plan_column& column = input.columns()[position];
      converted.add(make_cast(column.reference(), types[position], calls_), column.name);
    }
    input = converted.finish();
  }
  return inputs;
}

plan query_binder::unite(std::vector<plan> inputs, source_span place) {
  return union_of(with_common_types(std::move(inputs), place), ids_);
}

/// With duplicates, the nth copy of a row on the left pairs with the nth on the right.
plan query_binder::compare_sets(const plan& left, const plan& right, join_kind kind, bool keeps_duplicates) {
  const auto with_copy_numbers = [&](const plan& rows) {
    return keeps_duplicates ? numbered(rows, rows.columns(), {}, ids_.make(type_kind::bigint, "copy")) : rows;
  };
  const plan probing = with_copy_numbers(left);
  const plan probed = with_copy_numbers(right);
  const expression alike = conjunction(all_alike(probing.columns(), probed.columns()));
  return selected(logical::join{probing, probed, kind, alike}, left.columns());
}

plan query_binder::combine_sets(std::vector<plan> inputs, query_form form, bool keeps_duplicates,
                                source_span place) {
  if (form != query_form::set_union)
    for (plan& input : inputs)
      input = with_single_values(input, explosion());
  inputs = with_common_types(std::move(inputs), place);
  plan rows = inputs.front();
  if (form == query_form::set_union) {
    rows = union_of(inputs, ids_);
  } else if (form == query_form::set_except) {
    const plan removed = union_of(std::vector<plan>(inputs.begin() + 1, inputs.end()), ids_);
    rows = compare_sets(rows, removed, join_kind::anti, keeps_duplicates);
  } else {
    for (const plan& input : std::span{inputs}.subspan(1)) {
      rows = compare_sets(rows, input, join_kind::semi, keeps_duplicates);
      check_depth(rows, place);
    }
  }
  return keeps_duplicates ? rows : distinct_rows(rows, explosion());
}

relation query_binder::bind_set_operation(const syntax::query& written, const scope* outer) {
  relation result;
  std::vector<plan> inputs;
  for (const auto& input : written.inputs) {
    const relation bound = bind_query(*input, outer);
    if (inputs.empty())
      result.columns = bound.columns;
    inputs.push_back(bound.rows);
  }
  result.rows = combine_sets(std::move(inputs), written.kind, written.keeps_duplicates, written.span);
  for (size_t position = 0; position < result.columns.size(); ++position)
    result.columns[position].column = result.rows.columns()[position];
  return result;
}

} // namespace volley::binding
