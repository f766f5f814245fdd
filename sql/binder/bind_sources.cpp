#include "sql/binder/expression_binder.hpp"
#include "sql/binder/subqueries.hpp"

#include <algorithm>

namespace volley::binding {
namespace {

using logical::join_kind;
using syntax::source_form;

void collect_conjuncts(const syntax::expression& written, std::vector<const syntax::expression*>& conjuncts) {
  if (written.kind != syntax::form::call || written.text != op::all_of) {
    conjuncts.push_back(&written);
    return;
  }
  for (const syntax::expression& operand : written.operands)
    collect_conjuncts(operand, conjuncts);
}

bool holds_subquery(const syntax::expression& written) {
  return written.subquery || std::ranges::any_of(written.operands, holds_subquery);
}

join_kind kind_of(syntax::join_form written) {
  constexpr std::array kinds{join_kind::inner, join_kind::left, join_kind::right, join_kind::full};
  return kinds.at(static_cast<size_t>(written));
}

std::vector<named_column> concatenated(std::vector<named_column> left,
                                       const std::vector<named_column>& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

void apply_alias(std::vector<named_column>& columns, const syntax::source& written) {
  if (written.alias.empty())
    return;
  std::erase_if(columns, [&](const named_column& column) {
    return column.needs_qualifier || (column.is_implicit && !written.column_aliases.empty());
  });
  for (named_column& column : columns)
    column.qualifier = written.alias;
  rename_columns(columns, written.column_aliases, written.span);
}

bool is_written_true(const std::optional<syntax::expression>& condition) {
  return condition && condition->kind == syntax::form::literal && condition->constant == value{1};
}

std::vector<syntax::expression> common_names(const relation& left, const relation& right, source_span place) {
  std::vector<syntax::expression> names;
  for (const named_column& column : left.columns) {
    syntax::expression name{.kind = syntax::form::name, .span = place, .text = column.name};
    const named_column* const other =
        column.needs_qualifier || column.is_implicit ? nullptr : find_column(right.columns, name);
    if (other != nullptr && !other->is_implicit)
      names.push_back(std::move(name));
  }
  return names;
}

/// Leaves the column that a USING clause names to qualified names only, and returns it.
expression take_using_column(relation& side, const syntax::expression& name) {
  const named_column* found = find_column(side.columns, name);
  if (found == nullptr)
    throw invalid(name.span, "Column [{}] is not on both sides of the join.", name.text)
        .hint("Use ON for columns whose names differ.");
  side.columns[found - side.columns.data()].needs_qualifier = true;
  return found->column.reference();
}

} // namespace

// Subqueries are joined last, so that they are asked only about the rows that the other conditions keep.
plan query_binder::bind_filter(const syntax::expression& written, plan rows, const scope& names,
                               std::string_view clause_name) {
  std::vector<const syntax::expression*> conjuncts;
  collect_conjuncts(written, conjuncts);
  prerequisites beneath;
  expression_binder binder{*this, {clause_name, names, beneath}};
  expression_list early;
  expression_list late;
  for (const syntax::expression* conjunct : conjuncts)
    for (const expression& part : conjuncts_of(binder.bind_conjunct(*conjunct)))
      (holds_subquery(*conjunct) ? late : early).push_back(part);
  return filtered(beneath.apply(filtered(rows, early), ids_), late);
}

relation query_binder::bind_source(const syntax::source& written, const scope* outer) {
  if (written.kind == source_form::unnest)
    return bind_unnest(written, {one_row(ids_)}, outer, false);
  relation bound =
      syntax::placing_errors(written.span, [&] { return bind_unaliased_source(written, outer); });
  apply_alias(bound.columns, written);
  return bound;
}

relation query_binder::bind_unaliased_source(const syntax::source& written, const scope* outer) {
  switch (written.kind) {
  case source_form::file:
    return bind_file(written);
  case source_form::function:
    return relation_of(bind_table_function(written));
  case source_form::subquery:
    return bind_query(*written.subquery, outer);
  case source_form::join:
    return bind_join(written, outer);
  case source_form::pivot:
    return bind_pivot(written, outer);
  case source_form::unpivot:
    return bind_unpivot(written, outer);
  default:
    return bind_table(written);
  }
}

relation query_binder::bind_unnest(const syntax::source& written, relation left, const scope* outer,
                                   bool keeps_left) {
  const syntax::expression& argument = written.arguments.front().content;
  // A multi-value row with no values counts as one NULL, so its array is not needed.
  const bool names_multi_value =
      argument.kind == syntax::form::call && argument.text == "MV_TO_ARRAY" && argument.operands.size() == 1;
  const scope names{left.columns, outer};
  prerequisites beneath;
  expression source = expression_binder{*this, {"UNNEST", names, beneath}}.bind(argument);
  if (source.is_call("MV_TO_ARRAY") && source.arguments().front().type().is_multi_value())
    source = source.arguments().front();
  const data_type given = source.type();
  source = syntax::placing_errors(argument.span, [&] { return as_list(source, calls_); });

  const std::string name = written.alias.empty() ? "EXPR$0" : written.alias;
  logical::explode exploded{.input = beneath.apply(left.rows, ids_),
                            .source = source,
                            .element = ids_.make(source.type().element(), name),
                            .keep_empty = keeps_left || names_multi_value || given.kind() == type_kind::text};
  std::vector<named_column> added{{.name = name, .column = exploded.element}};
  if (written.with_ordinality) {
    exploded.ordinal = ids_.make(type_kind::bigint, "ORDINALITY");
    added.push_back({.name = exploded.ordinal->name, .column = *exploded.ordinal});
  }
  apply_alias(added, written);
  return {std::move(exploded), concatenated(std::move(left.columns), added)};
}

relation query_binder::bind_join(const syntax::source& written, const scope* outer) {
  const syntax::source& second = written.inputs.back();
  const join_kind kind = kind_of(written.join);
  const bool shares_names = written.natural || !written.using_columns.empty();
  relation left = bind_source(written.inputs.front(), outer);
  const auto where_on_holds = [&](relation joined) {
    if (written.condition)
      joined.rows = bind_filter(*written.condition, joined.rows, {joined.columns, outer}, "ON");
    return joined;
  };
  if (second.kind == source_form::unnest && !shares_names &&
      (kind == join_kind::inner || (kind == join_kind::left && is_written_true(written.condition))))
    return where_on_holds(bind_unnest(second, std::move(left), outer, kind == join_kind::left));

  const scope beside{left.columns, outer};
  const bool sees_left = second.lateral && (kind == join_kind::inner || kind == join_kind::left);
  relation right = bind_source(second, sees_left ? &beside : outer);
  if (shares_names)
    return bind_using(written, std::move(left), std::move(right), kind);
  relation joined{.columns = concatenated(left.columns, right.columns)};
  logical::join join{left.rows, right.rows, kind, truth_literal(true)};
  if (!written.condition ||
      (kind == join_kind::inner && (second.lateral || holds_subquery(*written.condition)))) {
    joined.rows = join_sources(written, join);
    return where_on_holds(std::move(joined));
  }

  const scope names{joined.columns, outer};
  if (!holds_subquery(*written.condition)) {
    prerequisites none;
    join.condition = expression_binder{*this, {"ON", names, none}}.bind_condition(*written.condition);
    joined.rows = join_sources(written, join);
    return joined;
  }
  if (kind == join_kind::full)
    throw query_error{error_category::unsupported, "The ON of a FULL JOIN cannot hold a subquery."}
        .at(written.condition->span)
        .hint("Compute the subquery as a column of one side.");
  // The side that may be missing becomes a subquery that picks each row's partners.
  if (kind == join_kind::right)
    std::swap(join.left, join.right);
  const plan partners = bind_filter(*written.condition, join.right, names, "ON");
  joined.rows = join_lateral({join.left, partners, join_kind::left, truth_literal(true)}, ids_);
  return joined;
}

plan query_binder::join_sources(const syntax::source& written, logical::join join) {
  const bool may_see_left = join.kind == join_kind::inner || join.kind == join_kind::left;
  return written.inputs.back().lateral && may_see_left ? join_lateral(join, ids_) : plan{std::move(join)};
}

relation query_binder::bind_using(const syntax::source& written, relation left, relation right,
                                  join_kind kind) {
  expression_list conditions;
  computed_columns computed;
  std::vector<named_column> merged;
  for (const syntax::expression& name :
       written.natural ? common_names(left, right, written.span) : written.using_columns) {
    const expression_list both{take_using_column(left, name), take_using_column(right, name)};
    conditions.push_back(
        syntax::placing_errors(name.span, [&] { return make_call(op::equal, both, calls_); }));
    expression either = both[kind == join_kind::right ? 1 : 0];
    if (kind == join_kind::full) {
      const expression present = make_call(op::coalesce, both, calls_);
      computed.push_back({ids_.make(present.type(), name.text), present});
      either = computed.back().column.reference();
    }
    merged.push_back({.name = name.text, .column = {either.id(), either.type(), name.text}});
  }
  const plan joined =
      join_sources(written, {left.rows, right.rows, kind, conjunction(std::move(conditions))});
  return {with_columns(joined, computed), concatenated(concatenated(merged, left.columns), right.columns)};
}

} // namespace volley::binding
