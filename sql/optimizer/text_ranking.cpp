// Comparing or hashing text costs many times what it does for a small integer. So where a stored text column
// is grouped, joined or sorted, its scan gives ranks instead, and only the rows that reach a use of the text
// itself are decoded. A first pass chooses the columns, and a second rewrites the plan.

#include "sql/optimizer/rewriting.hpp"
#include "sql/optimizer/rules.hpp"

#include <algorithm>

namespace volley {
namespace {

constexpr double bytes_for_each_entry = 8;
constexpr double share_of_memory = 1.0 / 8;
constexpr double most_entries = 1U << 31U;
/// A ranking that is not cached yet costs about as much for an entry as it saves on a row. This many entries
/// for each row is a bet that the table is queried again.
constexpr double most_entries_for_each_row = 8;
/// A scan that keeps this share of its table uses the whole table's ranking, which other queries will use
/// too.
constexpr uint64_t least_part_of_table = 4;

using ranking_pointer = std::shared_ptr<const text_ranking>;

bool is_extreme(const aggregate_call& call) {
  return call.function == "MIN" || call.function == "MAX";
}

/// Whether the result is one row's value of a column, whole.
bool picks_from_column(const aggregate_call& call) {
  const bool picks = is_extreme(call) || call.function == "EARLIEST_BY" || call.function == "LATEST_BY" ||
                     call.function == "ANY_VALUE";
  return picks && call.arguments.front().is_column() && call.arguments.front().type() == type_kind::text &&
         call.type == type_kind::text && std::ranges::all_of(call.constants, &value::is_null);
}

bool joins_single_texts(const join_key& key) {
  return key.left.is_column() && key.right.is_column() && key.left.type() == type_kind::text &&
         key.right.type() == type_kind::text;
}

/// Traces text columns back to their scans. Those that are joined or united must share a ranking.
class ranking_chooser {
public:
  explicit ranking_chooser(planning_context& context) : context_{context} {}

  /// By the ids of scanned columns.
  std::map<column_id, ranking_pointer> choose(const plan& root) && {
    for (const plan& node : nodes_of(root))
      visit(node);
    std::map<size_t, std::vector<const origin*>> families;
    for (const origin& scanned : origins_)
      families[scanned.family].push_back(&scanned);
    std::map<column_id, ranking_pointer> chosen;
    for (const auto& [family, members] : families)
      if (const ranking_pointer ranking = ranking_for(members))
        for (const origin* member : members)
          chosen.emplace(member->column->id, ranking);
    return chosen;
  }

private:
  struct origin {
    const logical::scan* scan = nullptr;
    const plan_column* column = nullptr;
    size_t family = 0;
    double rows_helped = 0;
  };

  void visit(const plan& node) {
    if (const auto* scan = node.as<logical::scan>()) {
      add_origins(*scan);
    } else if (origins_.empty()) {
      return;
    } else if (const auto* project = node.as<logical::project>()) {
      for (const auto& [column, definition] : project->columns)
        trace(column, definition);
    } else if (const auto* explode = node.as<logical::explode>()) {
      trace(explode->element, explode->source);
    } else if (const auto* aggregate = node.as<logical::aggregate>()) {
      visit_aggregate(node, *aggregate);
    } else if (const auto* use = node.as<logical::shared>()) {
      for (size_t place = 0; place < use->columns.size(); ++place)
        trace(use->columns[place], use->input.columns()[place].reference());
    } else if (const auto* join = node.as<logical::join>()) {
      visit_join(*join);
    } else if (const auto* both = node.as<logical::union_all>()) {
      visit_union(*both);
    } else if (const auto* sort = node.as<logical::sort>()) {
      for (const logical::sort_key& key : sort->keys)
        count_help(key.column, sort->input);
    } else if (const auto* window = node.as<logical::window>()) {
      for (const column_id key : window->partition_by)
        count_help(key, window->input);
      for (const logical::sort_key& key : window->order_by)
        count_help(key.column, window->input);
    }
  }

  void add_origins(const logical::scan& scan) {
    for (const plan_column& column : scan.columns) {
      const table_column* stored =
          column.type.kind() == type_kind::text ? scan.source->find_column(column.name) : nullptr;
      if (stored && stored->rankable && stored->type == column.type) {
        origin_of_[column.id] = origins_.size();
        origins_.push_back({&scan, &column, origins_.size()});
      }
    }
  }

  void visit_aggregate(const plan& node, const logical::aggregate& aggregate) {
    for (const auto& [column, definition] : aggregate.keys)
      if (trace(column, definition))
        count_help(column.id, aggregate.input);
    // An extreme compares each row's text; the others only hold one for each group.
    for (const auto& [column, call] : aggregate.aggregates)
      if (picks_from_column(call) && trace(column, call.arguments.front()))
        count_help(column.id, is_extreme(call) ? aggregate.input : node);
  }

  void visit_join(const logical::join& join) {
    for (const join_key& key : split_condition(join).keys) {
      if (!joins_single_texts(key) || !origin_of_.contains(key.left.id()) ||
          !origin_of_.contains(key.right.id()))
        continue;
      count_help(key.left.id(), join.left);
      count_help(key.right.id(), join.right);
      merge_families(key.left.id(), key.right.id());
    }
  }

  void visit_union(const logical::union_all& both) {
    for (size_t place = 0; place < both.columns.size(); ++place) {
      const plan_column& united = both.columns[place];
      const auto is_traced = [&](const plan& input) {
        return input.columns()[place].type == united.type && origin_of_.contains(input.columns()[place].id);
      };
      if (!std::ranges::all_of(both.inputs, is_traced))
        continue;
      trace(united, both.inputs.front().columns()[place].reference());
      for (const plan& input : both.inputs)
        merge_families(united.id, input.columns()[place].id);
    }
  }

  void merge_families(column_id left, column_id right) {
    const size_t kept = origins_[origin_of_.at(left)].family;
    const size_t merged = origins_[origin_of_.at(right)].family;
    for (origin& member : origins_)
      if (member.family == merged)
        member.family = kept;
  }

  bool trace(const plan_column& column, const expression& source) {
    const auto found = source.is_column() ? origin_of_.find(source.id()) : origin_of_.end();
    if (found != origin_of_.end())
      origin_of_[column.id] = found->second;
    return found != origin_of_.end();
  }

  void count_help(column_id id, const plan& rows) {
    const auto found = origin_of_.find(id);
    if (found != origin_of_.end())
      origins_[found->second].rows_helped += context_.statistics.of(rows).rows;
  }

  static void add_source(const origin& member, text_ranking& ranking) {
    const logical::scan& scan = *member.scan;
    const bool takes_whole = scan.unpruned && scan.source->rows * least_part_of_table >= scan.unpruned->rows;
    const table& ranked = takes_whole ? *scan.unpruned : *scan.source;
    text_ranking::source source{member.column->name};
    source.segments.reserve(ranked.segments.size());
    for (const table_segment& segment : ranked.segments)
      source.segments.push_back(segment.summary);
    if (std::ranges::find(ranking.sources, source) != ranking.sources.end())
      return;
    ranking.entries += static_cast<double>(ranked.find_column(source.column)->dictionary_entries);
    ranking.sources.push_back(std::move(source));
  }

  ranking_pointer ranking_for(const std::vector<const origin*>& members) {
    double rows = 0;
    for (const origin* member : members)
      rows += member->rows_helped;
    if (rows == 0 || !context_.repays_a_stage(rows))
      return nullptr;
    text_ranking ranking;
    for (const origin* member : members)
      add_source(*member, ranking);
    const bool fits =
        ranking.entries < most_entries && ranking.entries * bytes_for_each_entry <=
                                              static_cast<double>(context_.memory_bytes) * share_of_memory;
    if (!fits || (ranking.entries > rows * most_entries_for_each_row && !context_.settings.always_spill))
      return nullptr;
    for (const ranking_pointer& known : rankings_)
      if (known->sources == ranking.sources)
        return known;
    return rankings_.emplace_back(std::make_shared<const text_ranking>(std::move(ranking)));
  }

  planning_context& context_;
  std::vector<origin> origins_;
  std::map<column_id, size_t> origin_of_;
  std::vector<ranking_pointer> rankings_;
};

/// A rewritten plan has, for each column of the original, its text, its ranks or both. Whichever nothing
/// reads is left out when the plan is split into stages.
class rank_rewriter {
public:
  rank_rewriter(std::map<column_id, ranking_pointer> chosen, column_ids& ids)
      : chosen_{std::move(chosen)}, ids_{ids} {}

  /// With exactly the original's columns.
  plan rewrite_to_text(const plan& node) {
    return selected(with_texts(rewrite(node), ids_of(node.columns())), node.columns());
  }

private:
  plan rewrite(const plan& node) {
    if (const auto* scan = node.as<logical::scan>())
      return rewrite_scan(*scan);
    if (const auto* filter = node.as<logical::filter>())
      return logical::filter{with_texts(rewrite(filter->input), columns_read_by(node)), filter->condition};
    if (const auto* project = node.as<logical::project>())
      return rewrite_project(*project);
    if (const auto* explode = node.as<logical::explode>())
      return rewrite_explode(*explode);
    if (const auto* aggregate = node.as<logical::aggregate>())
      return rewrite_aggregate(*aggregate);
    if (const auto* join = node.as<logical::join>())
      return rewrite_join(*join);
    if (const auto* sort = node.as<logical::sort>())
      return rewrite_sort(*sort);
    if (const auto* window = node.as<logical::window>())
      return rewrite_window(node, *window);
    if (const auto* use = node.as<logical::shared>())
      return rewrite_use(*use);
    if (const auto* both = node.as<logical::union_all>())
      return rewrite_union(*both);
    return map_inputs(node, [&](const plan& input) { return rewrite(input); });
  }

  plan rewrite_scan(logical::scan scan) {
    for (const plan_column& text : std::vector{scan.columns})
      if (const auto found = chosen_.find(text.id); found != chosen_.end()) {
        scan.columns.push_back(name_ranks(text, found->second));
        scan.ranked.push_back({scan.columns.back().id, found->second});
      }
    return scan;
  }

  /// A shared input gives ranks in place of texts, and each use decodes what it needs.
  plan rewrite_use(logical::shared use) {
    use.input = shared_.of(use.input, [&](const plan& original) {
      const plan rows = rewrite(original);
      std::vector<plan_column> columns = original.columns();
      for (plan_column& column : columns)
        if (const ranked_text* ranked = ranks_in(rows, column.id))
          column = ranked->ranks;
      return selected(rows, columns);
    });
    for (size_t place = 0; place < use.columns.size(); ++place)
      if (const auto found = ranked_.find(use.input.columns()[place].id); found != ranked_.end())
        use.columns[place] = name_ranks(use.columns[place], found->second.ranking);
    return use;
  }

  plan rewrite_project(const logical::project& project) {
    const plan input = rewrite(project.input);
    computed_columns columns;
    column_set read;
    for (const logical::computed_column& computed : project.columns) {
      const ranked_text* ranked = ranks_in(input, computed.definition);
      if (ranked)
        columns.push_back(as_ranks(computed, *ranked));
      if (!ranked || has_column(input, ranked->text.id)) {
        columns.push_back(computed);
        add_columns_read(computed.definition, read);
      }
    }
    return logical::project{with_texts(input, read), std::move(columns)};
  }

  plan rewrite_explode(logical::explode explode) {
    explode.input = rewrite(explode.input);
    if (const ranked_text* ranked = ranks_in(explode.input, explode.source)) {
      explode.source = ranked->ranks.reference();
      explode.element = name_ranks(explode.element, ranked->ranking);
    }
    explode.input = with_texts(explode.input, with_columns_read({}, {explode.source}));
    return explode;
  }

  plan rewrite_aggregate(logical::aggregate aggregate) {
    aggregate.input = rewrite(aggregate.input);
    for (logical::computed_column& key : aggregate.keys)
      if (const ranked_text* ranked = ranks_in(aggregate.input, key.definition))
        key = as_ranks(key, *ranked);
    for (auto& [column, call] : aggregate.aggregates) {
      const bool counts = call.function == "COUNT" && call.arguments.size() == 1 &&
                          !call.arguments.front().type().is_multi_value();
      const ranked_text* ranked =
          counts || picks_from_column(call) ? ranks_in(aggregate.input, call.arguments.front()) : nullptr;
      if (ranked)
        call.arguments.front() = ranked->ranks.reference();
      if (ranked && !counts) {
        column = name_ranks(column, ranked->ranking);
        call.type = column.type;
      }
    }
    aggregate.input = with_texts(aggregate.input, columns_read_by(aggregate));
    return aggregate;
  }

  plan rewrite_join(logical::join join) {
    const column_set left_ids = ids_of(join.left.columns());
    const column_set right_ids = ids_of(join.right.columns());
    join.left = rewrite(join.left);
    join.right = rewrite(join.right);
    expression_list conditions = conjuncts_of(join.condition);
    for (expression& condition : conditions) {
      const std::optional<join_key> key = as_join_key(condition, left_ids, right_ids);
      if (!key || !joins_single_texts(*key))
        continue;
      const ranked_text* left = ranks_in(join.left, key->left);
      const ranked_text* right = ranks_in(join.right, key->right);
      if (left && right && left->ranking == right->ranking)
        condition = condition.with_arguments({left->ranks.reference(), right->ranks.reference()});
    }
    const column_set read = with_columns_read({}, conditions);
    join.left = with_texts(join.left, read);
    join.right = without_texts(join.right, read);
    join.condition = conjunction(std::move(conditions));
    return join;
  }

  /// A column that every input has as ranks of one ranking goes on as those.
  plan rewrite_union(logical::union_all both) {
    std::vector<std::vector<plan_column>> given;
    for (plan& input : both.inputs) {
      given.push_back(input.columns());
      input = rewrite(input);
    }
    for (size_t place = 0; place < both.columns.size(); ++place) {
      std::vector<const ranked_text*> parts;
      for (size_t number = 0; number < both.inputs.size(); ++number)
        parts.push_back(ranks_in(both.inputs[number], given[number][place].id));
      const auto is_alike = [&](const ranked_text* part) {
        return part && part->ranking == parts.front()->ranking && part->text.type == both.columns[place].type;
      };
      if (!std::ranges::all_of(parts, is_alike))
        continue;
      for (size_t number = 0; number < both.inputs.size(); ++number)
        given[number][place] = parts[number]->ranks;
      both.columns[place] = name_ranks(both.columns[place], parts.front()->ranking);
    }
    for (size_t number = 0; number < both.inputs.size(); ++number)
      both.inputs[number] = selected(with_texts(both.inputs[number], ids_of(given[number])), given[number]);
    return both;
  }

  plan rewrite_sort(logical::sort sort) {
    sort.input = rewrite(sort.input);
    column_set read;
    for (logical::sort_key& key : sort.keys)
      rank_key(key.column, sort.input, read);
    sort.input = without_texts(sort.input, read);
    return sort;
  }

  plan rewrite_window(const plan& node, logical::window window) {
    window.input = rewrite(window.input);
    column_set read = with_columns_read({}, expressions_of(node));
    for (column_id& key : window.partition_by)
      rank_key(key, window.input, read);
    for (logical::sort_key& key : window.order_by)
      rank_key(key.column, window.input, read);
    window.input = without_texts(window.input, read);
    return window;
  }

  struct ranked_text {
    plan_column text;
    plan_column ranks;
    ranking_pointer ranking;
  };

  /// Makes the column that holds the ranks of `text`.
  plan_column name_ranks(const plan_column& text, const ranking_pointer& ranking) {
    const data_type type =
        text.type.is_multi_value() ? data_type::multi_value(type_kind::bigint) : type_kind::bigint;
    plan_column ranks = ids_.make(type, text.name);
    ranks_by_text_[text.id].push_back(ranks.id);
    return ranked_.emplace(ranks.id, ranked_text{text, ranks, ranking}).first->second.ranks;
  }

  logical::computed_column as_ranks(const logical::computed_column& computed, const ranked_text& source) {
    if (is_passed_on(computed))
      return passed_on(source.ranks);
    return {name_ranks(computed.column, source.ranking), source.ranks.reference()};
  }

  const ranked_text* ranks_in(const plan& rows, column_id text) const {
    if (const auto found = ranks_by_text_.find(text); found != ranks_by_text_.end())
      for (const column_id ranks : found->second)
        if (has_column(rows, ranks))
          return &ranked_.at(ranks);
    return nullptr;
  }

  const ranked_text* ranks_in(const plan& rows, const expression& tree) const {
    return tree.is_column() ? ranks_in(rows, tree.id()) : nullptr;
  }

  void rank_key(column_id& key, const plan& rows, column_set& read) const {
    if (const ranked_text* ranked = ranks_in(rows, key); ranked && !ranked->text.type.is_multi_value())
      key = ranked->ranks.id;
    read.insert(key);
  }

  /// Decodes those of `texts` that `rows` has only as ranks.
  plan with_texts(plan rows, const column_set& texts) const {
    for (const column_id text : texts)
      if (const ranked_text* ranked = ranks_in(rows, text); ranked && !has_column(rows, text))
        rows = logical::decode{rows, ranked->ranks, ranked->text, ranked->ranking};
    return rows;
  }

  /// For rows that are about to be sent and held: of the texts that have ranks, it has only those in `kept`.
  plan without_texts(const plan& rows, const column_set& kept) const {
    std::vector<plan_column> columns = rows.columns();
    std::erase_if(columns, [&](const plan_column& column) {
      return !kept.contains(column.id) && ranks_in(rows, column.id);
    });
    return with_texts(selected(rows, columns), kept);
  }

  std::map<column_id, ranking_pointer> chosen_;
  column_ids& ids_;
  std::map<column_id, ranked_text> ranked_; ///< By the id of the ranks.
  std::map<column_id, std::vector<column_id>> ranks_by_text_;
  shared_rewrites shared_;
};

} // namespace

plan rank_texts(const plan& root, planning_context& context) {
  std::map<column_id, ranking_pointer> chosen = ranking_chooser{context}.choose(root);
  return chosen.empty() ? root : rank_rewriter{std::move(chosen), context.ids}.rewrite_to_text(root);
}

} // namespace volley
