#include "sql/binder/expression_binder.hpp"

#include <algorithm>

namespace volley::binding {
namespace {

using syntax::form;

/// Binds the clauses of one SELECT, in the order in which they apply.
class select_binder {
public:
  select_binder(query_binder& queries, const syntax::query& written, const syntax::select& selection,
                relation input, const scope* outer)
      : queries_{queries}, written_{written}, selection_{selection}, input_{std::move(input)},
        names_{.columns = input_.columns, .outer = outer, .items = selection.items} {}

  relation bind() {
    plan rows = input_.rows;
    if (selection_.where)
      rows = queries_.bind_filter(*selection_.where, rows, names_, "WHERE");
    list_columns();
    if (is_grouped())
      start_groups(rows);

    expression_binder items{queries_, {"SELECT", names_, beneath_outputs_, nullptr, &selection_.windows}};
    for (const select_column& column : columns_)
      outputs_.push_back(items.bind(*column.written));
    const std::vector<order_key> order = bind_order();
    const expression_list qualifications = bind_qualify();
    if (groups_ && queries_.gives_states(written_))
      for (expression& output : outputs_)
        output = groups_->without_finalizing(output);
    if (groups_)
      rows = finish_groups(rows);
    rows = filtered(beneath_outputs_.apply(rows, queries_.ids()), qualifications);

    relation result = relation_of(selection_.distinct ? distinct_outputs(rows, order) : outputs(rows, order));
    for (size_t position = 0; position < columns_.size(); ++position) {
      const syntax::expression& item = *columns_[position].written;
      result.columns[position].name = columns_[position].name;
      result.columns[position].has_known_peers =
          item.kind != form::column_at || resolve(item, names_).column->has_known_peers;
    }
    return result;
  }

private:
  void list_columns() {
    for (const syntax::select_item& item : selection_.items) {
      if (item.star)
        expand_star(item.content);
      else if (!item.alias.empty())
        columns_.push_back({&item.content, item.alias});
      else
        columns_.push_back({&item.content, item.content.kind == form::name
                                               ? item.content.text
                                               : fmt::format("EXPR${}", columns_.size())});
      syntax::check_list_length(columns_.size(), "columns", item.content.span);
    }
  }

  void expand_star(const syntax::expression& star) {
    const size_t count_before = columns_.size();
    std::set<std::string> taken;
    for (const select_column& earlier : columns_)
      taken.insert(earlier.name);
    for (size_t position = 0; position < input_.columns.size(); ++position) {
      const named_column& column = input_.columns[position];
      if (column.is_implicit ||
          (star.qualifier.empty() ? column.needs_qualifier
                                  : !is_same_name(column.qualifier, star.qualifier, star)))
        continue;
      expanded_.push_back(
          {.kind = form::column_at, .span = star.span, .constant = static_cast<int64_t>(position)});
      columns_.push_back({&expanded_.back(), take_free_name(column.name, taken)});
    }
    if (columns_.size() > count_before)
      return;
    if (star.qualifier.empty())
      throw invalid(star.span, "SELECT * needs a FROM clause.")
          .hint("Name a table, or list the expressions.");
    refuse_unknown_column(star, {input_.columns});
  }

  bool is_grouped() const {
    using std::ranges::any_of;
    const auto aggregates = [&](const auto& written) { return holds_aggregate(written, names_); };
    return selection_.grouping || selection_.having ||
           (selection_.qualify && aggregates(*selection_.qualify)) ||
           any_of(columns_, [&](const auto& column) { return aggregates(*column.written); }) ||
           any_of(written_.order_by, aggregates, &syntax::order_item::key) ||
           any_of(selection_.windows, aggregates, &syntax::named_window::definition);
  }

  /// The column of the SELECT list that a number means, or null if `written` is no number.
  const select_column* find_ordinal(const syntax::expression& written) const {
    if (written.kind != form::literal || !written.type.is_integral() ||
        written.interval != syntax::interval_unit::none)
      return nullptr;
    const int64_t ordinal = written.constant.integer();
    if (ordinal < 1 || ordinal > std::ssize(columns_))
      throw invalid(written.span, "There is no column {} in the SELECT list.", ordinal)
          .hint("Its columns are numbered from 1 to {}.", columns_.size());
    return &columns_[ordinal - 1];
  }

  const syntax::expression& meaning_of_key(const syntax::expression& key) const {
    const select_column* column = find_ordinal(key);
    if (column == nullptr && key.kind == form::name && find_column(input_.columns, key) == nullptr)
      column = find_alias(columns_, key, names_);
    return column != nullptr ? *column->written : key;
  }

  void start_groups(const plan& rows) {
    const syntax::group_by whole_input{.sets = {{}}};
    const syntax::group_by& written = selection_.grouping ? *selection_.grouping : whole_input;
    expression_binder binder{queries_, {"GROUP BY", names_, beneath_groups_}};
    std::vector<grouping::key> keys;
    std::vector<uint32_t> positions; // Of each written key, once repeats are dropped.
    column_set reusable = written.sets.size() == 1 ? ids_of(rows.columns()) : column_set{};
    for (const syntax::expression& next : written.keys) {
      const syntax::expression& meant = meaning_of_key(next);
      const auto earlier = std::ranges::find_if(
          keys, [&](const grouping::key& key) { return are_alike(*key.written, meant, names_); });
      positions.push_back(earlier - keys.begin());
      if (earlier != keys.end())
        continue;
      const expression definition = binder.bind(meant);
      const data_type& type = definition.type();
      const bool passes_on =
          definition.is_column() && !type.is_multi_value() && reusable.erase(definition.id()) > 0;
      keys.push_back({&meant, definition,
                      passes_on ? column_of(rows, definition.id())
                                : queries_.ids().make(type.is_multi_value() ? type.element() : type,
                                                      meant.kind == form::name ? meant.text : "key")});
      syntax::check_list_length(keys.size(), "keys", next.span);
    }
    std::vector<std::vector<uint32_t>> sets = written.sets;
    for (std::vector<uint32_t>& set : sets)
      for (uint32_t& position : set)
        position = positions[position];
    names_.groups = &groups_.emplace(std::move(keys), std::move(sets), queries_.explosion());
    names_.beneath_groups = &beneath_groups_;
  }

  plan finish_groups(const plan& rows) {
    prerequisites beneath_having;
    expression_list conditions;
    if (selection_.having)
      conditions = conjuncts_of(
          expression_binder{queries_, {"HAVING", names_, beneath_having, &columns_}}.bind_conjunct(
              *selection_.having));
    const plan groups = groups_->apply(beneath_groups_.apply(rows, queries_.ids()));
    return filtered(beneath_having.apply(groups, queries_.ids()), conditions);
  }

  expression_list bind_qualify() {
    if (!selection_.qualify)
      return {};
    expression_binder binder{queries_, {"QUALIFY", names_, beneath_outputs_, &columns_, &selection_.windows}};
    return conjuncts_of(binder.bind_condition(*selection_.qualify));
  }

  std::vector<order_key> bind_order() {
    expression_binder binder{queries_,
                             {"ORDER BY", names_, beneath_outputs_, &columns_, &selection_.windows}};
    std::vector<order_key> order;
    for (const auto& [key, descending, nulls_last] : written_.order_by) {
      const select_column* column = find_ordinal(key);
      if (column == nullptr)
        column = find_alias(columns_, key, names_);
      if (column == nullptr)
        column = find_repeated(key);
      order.push_back({column != nullptr ? outputs_[column - columns_.data()] : binder.bind(key), descending,
                       nulls_last});
    }
    return order;
  }

  const select_column* find_repeated(const syntax::expression& key) const {
    const auto found = std::ranges::find_if(
        columns_, [&](const select_column& column) { return are_alike(*column.written, key, names_); });
    return found == columns_.end() ? nullptr : &*found;
  }

  plan outputs(const plan& rows, const std::vector<order_key>& order) {
    projection computed{rows, queries_.ids()};
    std::vector<plan_column> visible;
    for (size_t position = 0; position < outputs_.size(); ++position)
      visible.push_back(computed.add(outputs_[position], columns_[position].name));
    std::vector<logical::sort_key> keys = sort_keys_of(order, computed);
    const plan unsorted = computed.finish();
    return selected(limited(keys.empty() ? unsorted : logical::sort{unsorted, std::move(keys)}), visible);
  }

  plan distinct_outputs(const plan& rows, std::vector<order_key> order) {
    projection computed{rows, queries_.ids()};
    std::vector<column_id> places;
    for (const expression& output : outputs_)
      places.push_back(computed.share(output).id);
    const plan repeated = computed.finish();
    const plan distinct = distinct_rows(repeated, queries_.explosion());
    const substitutions renamed = by_position(repeated.columns(), distinct.columns());
    const expression_list before = outputs_;
    for (size_t position = 0; position < outputs_.size(); ++position)
      outputs_[position] = renamed.at(places[position]);
    for (size_t position = 0; position < order.size(); ++position)
      order[position].key = from_outputs(order[position].key, before, written_.order_by[position].key.span);
    return outputs(distinct, order);
  }

  /// `key` computed from the outputs of a SELECT DISTINCT, which were defined as `before`.
  expression from_outputs(const expression& key, const expression_list& before, source_span place) const {
    if (const auto found = std::ranges::find(before, key); found != before.end())
      return outputs_[found - before.begin()];
    if (key.is_literal())
      return key;
    if (key.is_column() || touches_multi_value(key))
      throw invalid(place, "A SELECT DISTINCT can be ordered only by what it selects.")
          .hint("Add this to the SELECT list, or use GROUP BY and order by an aggregate.");
    expression_list arguments;
    for (const expression& argument : key.arguments())
      arguments.push_back(from_outputs(argument, before, place));
    return key.with_arguments(std::move(arguments));
  }

  uint64_t bind_count(const syntax::expression& written, std::string_view clause_name) {
    const expression count = queries_.bind_constant(written, clause_name);
    if (!count.type().is_integral() || is_null_literal(count) || count.constant().integer() < 0)
      throw invalid(written.span, "{} takes a whole number that is not negative.", clause_name)
          .hint("Its value here is {}.", count.constant().to_string());
    return count.constant().integer();
  }

  plan limited(const plan& rows) {
    logical::limit limit{.input = rows};
    if (written_.limit)
      limit.count = bind_count(*written_.limit, "LIMIT");
    if (written_.offset)
      limit.offset = bind_count(*written_.offset, "OFFSET");
    return limit.count || limit.offset > 0 ? plan{limit} : rows;
  }

  query_binder& queries_;
  const syntax::query& written_;
  const syntax::select& selection_;
  relation input_;
  scope names_;
  std::deque<syntax::expression> expanded_; ///< What `*` stands for.
  std::vector<select_column> columns_;
  expression_list outputs_;
  std::optional<grouping> groups_;
  prerequisites beneath_groups_;
  prerequisites beneath_outputs_;
};

} // namespace

relation bind_select(query_binder& queries, const syntax::query& written, const scope* outer) {
  const syntax::select& selection = written.selection;
  relation input =
      selection.from ? queries.bind_source(*selection.from, outer) : relation{one_row(queries.ids())};
  return select_binder{queries, written, selection, std::move(input), outer}.bind();
}

relation bind_ending(query_binder& queries, const syntax::query& written, relation body, const scope* outer) {
  if (written.order_by.empty() && !written.limit && !written.offset)
    return body;
  const syntax::select everything{.items = {{.star = true}}};
  relation ended = select_binder{queries, written, everything, body, outer}.bind();
  for (size_t position = 0; position < body.columns.size(); ++position)
    ended.columns[position].name = body.columns[position].name;
  return ended;
}

} // namespace volley::binding
