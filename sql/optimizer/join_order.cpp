#include "sql/optimizer/rewriting.hpp"
#include "sql/optimizer/rules.hpp"
#include "sql/optimizer/selectivity.hpp"

#include <algorithm>

namespace volley {
namespace {

using logical::join_kind;

/// A semi or anti join that keeps no more than this share of rows goes as early as it can; others go last.
constexpr double selective_share = 0.5;
/// An outer join gives up broadcasting, and builds on the side that it keeps, if that is this many times
/// smaller.
constexpr double outer_build_ratio = 8;
/// For each row, where giving a joined row costs 1. A probe that finds nothing is most often a bit test in
/// the scan.
constexpr double cost_of_probe = 0.25;
constexpr double cost_of_build = 2;
constexpr double rows_worth_a_search = 500'000;
constexpr size_t most_parts_searched = 10;

bool is_reorderable(const plan& node) {
  if (const auto* project = node.as<logical::project>())
    return std::ranges::all_of(project->columns, is_passed_on) && is_reorderable(project->input);
  const auto* join = node.as<logical::join>();
  return join &&
         (join->kind == join_kind::inner || join->kind == join_kind::semi || join->kind == join_kind::anti);
}

bool equates_columns(const expression& condition) {
  const expression_list& sides = condition.arguments();
  return condition.is_call(op::equal) && sides[0].is_column() && sides[1].is_column() &&
         sides[0] != sides[1] && sides[0].type() == sides[1].type() && !sides[0].type().is_multi_value();
}

expression equality(const expression& left, const expression& right) {
  return expression::call(op::equal, {left, right}, type_kind::boolean);
}

/// A tree of inner, semi and anti joins, taken apart. It is put together again greedily: each step makes the
/// join that leaves the fewest rows.
class join_graph {
public:
  join_graph(const plan& root, const plan_rewriter& rewrite, plan_statistics& statistics)
      : rewrite_{rewrite}, statistics_{statistics} {
    collect(root);
    conditions_ = without_repeats(std::move(conditions_));
  }

  plan build() && {
    for (const plan& leaf : leaves_)
      add_part(filtered(leaf, conditions_within(ids_of(leaf.columns()))));
    std::optional<join_graph> best;
    for (const candidate& first : openings()) {
      join_graph tried = *this;
      tried.join_from(first);
      if (!best || tried.total_cost_ < best->total_cost_)
        best.emplace(std::move(tried));
    }
    return (best ? *best : *this).finish();
  }

private:
  struct part {
    plan rows;
    column_set ids;
  };

  struct candidate {
    size_t first = 0;
    size_t second = 0;
    logical::join join;
    std::pair<bool, double> cost; ///< Whether it must try every pair of rows, then the rows that it leaves.

    bool overlaps(const candidate& other) const {
      return first == other.first || first == other.second || second == other.first || second == other.second;
    }
  };

  /// The first join steers all that follow, so where there is much work to save, each one with keys is tried.
  std::vector<candidate> openings() const {
    std::vector<candidate> found = candidates_;
    std::ranges::sort(found, {}, &candidate::cost);
    double rows = 0;
    for (const auto& [number, each] : parts_)
      rows += statistics_.of(each.rows).rows;
    const size_t with_keys =
        std::ranges::count_if(found, [](const candidate& one) { return !one.cost.first; });
    const bool tries_several =
        rows >= rows_worth_a_search && parts_.size() > 2 && parts_.size() <= most_parts_searched;
    found.resize(
        std::min(found.size(), tries_several ? std::clamp<size_t>(with_keys, 1, most_parts_searched) : 1));
    return found;
  }

  void join_from(candidate next) {
    while (true) {
      std::erase_if(candidates_, [&](const candidate& other) { return other.overlaps(next); });
      parts_.erase(next.first);
      parts_.erase(next.second);
      const expression_set used = as_set(conjuncts_of(next.join.condition));
      std::erase_if(conditions_, [&](const expression& condition) { return used.contains(condition); });
      total_cost_ += (statistics_.of(next.join.left).rows * cost_of_probe) +
                     (statistics_.of(next.join.right).rows * cost_of_build) + next.cost.second;
      add_part(next.join);
      if (candidates_.empty())
        return;
      next = *std::ranges::min_element(candidates_, {}, &candidate::cost);
    }
  }

  plan finish() {
    plan joined = parts_.begin()->second.rows;
    for (logical::join& reducer : reducers_) {
      reducer.left = joined;
      joined = reducer;
    }
    return filtered(joined, guarded_);
  }

  void collect(const plan& node) {
    const auto* join = node.as<logical::join>();
    if (!is_reorderable(node)) {
      leaves_.push_back(rewrite_(node));
    } else if (!join) {
      collect(node.inputs().front());
    } else if (join->kind != join_kind::inner) {
      collect(join->left);
      reducers_.push_back({{}, rewrite_(join->right), join->kind, join->condition});
    } else {
      collect(join->left);
      collect(join->right);
      for (const expression& condition : conjuncts_of(join->condition))
        add_condition(condition);
    }
  }

  void add_condition(const expression& condition) {
    if (!equates_columns(condition)) {
      const bool is_guarded = risk_of(condition) == failure_risk::bad_value && !condition.is_call(op::equal);
      (is_guarded ? guarded_ : conditions_).push_back(condition);
      return;
    }
    expression_list merged = condition.arguments();
    std::erase_if(equal_columns_, [&](const expression_list& members) {
      if (!contains(members, condition.arguments()[0]) && !contains(members, condition.arguments()[1]))
        return false;
      merged.insert(merged.end(), members.begin(), members.end());
      return true;
    });
    equal_columns_.push_back(without_repeats(std::move(merged)));
  }

  /// Takes the conditions that one leaf can apply by itself.
  expression_list conditions_within(const column_set& ids) {
    expression_list within;
    for (const expression_list& members : equal_columns_) {
      const expression* first = nullptr;
      for (const expression& member : members) {
        if (ids.contains(member.id()) && first)
          within.push_back(equality(*first, member));
        else if (ids.contains(member.id()))
          first = &member;
      }
    }
    std::erase_if(conditions_, [&](const expression& condition) {
      if (reads_only(condition, ids))
        within.push_back(condition);
      return reads_only(condition, ids);
    });
    return within;
  }

  void add_part(plan rows) {
    const column_set ids = ids_of(rows.columns());
    std::erase_if(reducers_, [&](logical::join reducer) {
      column_set available = ids_of(reducer.right.columns());
      available.insert(ids.begin(), ids.end());
      if (!reads_only(reducer.condition, available) || may_fail(reducer.condition))
        return false;
      // A large build side is better thinned out by the rows that are left at the end.
      const double probing_rows = statistics_.of(rows).rows;
      if (statistics_.of(reducer.right).rows > probing_rows * selective_share)
        return false;
      reducer.left = rows;
      const plan reduced = std::move(reducer);
      if (statistics_.of(reduced).rows > probing_rows * selective_share)
        return false;
      rows = reduced;
      return true;
    });
    const part added{std::move(rows), ids};
    for (const auto& [number, other] : parts_)
      candidates_.push_back(weigh(number, other, next_part_, added));
    parts_.emplace(next_part_++, added);
  }

  /// Of equal columns, the one with the fewest values says the most about the rows.
  const expression* representative(const expression_list& members, const part& side) {
    const auto domain = [&](const expression& column) {
      return statistics_.of(side.rows).columns.at(column.id()).domain;
    };
    const expression* best = nullptr;
    for (const expression& member : members)
      if (side.ids.contains(member.id()) && (!best || domain(member) < domain(*best)))
        best = &member;
    return best;
  }

  candidate weigh(size_t first_number, const part& first, size_t second_number, const part& second) {
    expression_list matching;
    for (const expression_list& members : equal_columns_)
      if (const expression* left = representative(members, first))
        if (const expression* right = representative(members, second))
          matching.push_back(equality(*left, *right));
    bool has_keys = !matching.empty();
    column_set both = first.ids;
    both.insert(second.ids.begin(), second.ids.end());
    for (const expression& condition : conditions_)
      if (reads_only(condition, both)) {
        matching.push_back(condition);
        has_keys = has_keys || as_join_key(condition, first.ids, second.ids);
      }

    logical::join join{first.rows, second.rows, join_kind::inner, conjunction(std::move(matching))};
    if (statistics_.of(join.left).rows < statistics_.of(join.right).rows)
      join = mirrored(join);
    const relation_statistics& build = statistics_.of(join.right);
    const double rows =
        leaves_.size() > 2 ? estimate_join(join, statistics_.of(join.left), build).matches : 0;
    return {first_number, second_number, std::move(join), {!has_keys && build.max_rows > 1, rows}};
  }

  const plan_rewriter& rewrite_;
  plan_statistics& statistics_;

  std::vector<plan> leaves_;
  std::vector<expression_list> equal_columns_; ///< Any two of a list can join their leaves.
  expression_list conditions_;                 ///< That no join has applied yet.
  expression_list guarded_;                    ///< That must see only the rows that pass the rest.
  std::vector<logical::join> reducers_;        ///< Semi and anti joins that have no left side yet.

  std::map<size_t, part> parts_;
  size_t next_part_ = 0;
  std::vector<candidate> candidates_;
  double total_cost_ = 0;
};

bool should_mirror(const logical::join& join, planning_context& context) {
  const double left_rows = context.statistics.of(join.left).rows;
  const double right_rows = context.statistics.of(join.right).rows;
  if (join.kind == join_kind::full)
    return left_rows < right_rows;
  if (join.kind != join_kind::left && join.kind != join_kind::right)
    return false;
  const bool keeps_left = join.kind == join_kind::left;
  const double kept_rows = keeps_left ? left_rows : right_rows;
  const double other_rows = keeps_left ? right_rows : left_rows;
  const bool builds_on_kept =
      context.settings.joins != join_algorithm::broadcast && context.repays_a_stage(other_rows) &&
      kept_rows * outer_build_ratio < other_rows && !split_condition(join).keys.empty();
  return builds_on_kept == keeps_left;
}

} // namespace

plan order_joins(const plan& root, planning_context& context) {
  shared_rewrites shared;
  const plan_rewriter rewrite = [&](const plan& node) {
    if (is_reorderable(node))
      return selected(join_graph{node, rewrite, context.statistics}.build(), node.columns());
    if (node.as<logical::shared>())
      return map_inputs(node, [&](const plan& input) { return shared.of(input, rewrite); });
    const plan changed = map_inputs(node, rewrite);
    const auto* join = changed.as<logical::join>();
    return join && should_mirror(*join, context) ? selected(mirrored(*join), node.columns()) : changed;
  };
  return rewrite(root);
}

} // namespace volley
