#include "sql/optimizer/rewriting.hpp"
#include "sql/optimizer/rules.hpp"

#include <algorithm>

namespace volley {
namespace {

/// One partition joins fewer rows within about a second, which does not repay the extra stages.
constexpr double rows_worth_spreading = 16'000'000;
constexpr uint64_t sampled_probe_rows = 65'536;
/// A key is hot if it has at least one in this many of the sampled rows.
constexpr uint64_t most_hot_keys = 100;

bool keeps_unmatched_build_rows(const logical::join& join) {
  return join.kind == logical::join_kind::right || join.kind == logical::join_kind::full;
}

/// Whether nearly every probe of a shared table would miss the processor's cache, which costs more than to
/// deal both sides into buckets that fit it. Not so if the keys index an array, or if the build side has few
/// of them, since its filter then drops most probe rows early. And the probes must be most of the work.
bool outgrows_cache(const logical::join& join, const column_set& held, planning_context& context) {
  constexpr double least_table_bytes = 160e6;
  constexpr double most_slots_per_row = 16;
  const relation_statistics& build = context.statistics.of(join.right);
  const relation_statistics& probe = context.statistics.of(join.left);
  const auto is_sparse_and_unfiltered = [&](const join_key& key) {
    const column_statistics values = build.of(key.right);
    const std::optional<integer_range>& range = values.bounds.range;
    return range && 2 * build.rows >= values.origin_rows &&
           static_cast<double>(range->max) - static_cast<double>(range->min) >
               most_slots_per_row * build.rows;
  };
  const double probe_bytes = probe.rows * probe.row_bytes(ids_of(join.left.columns()));
  return hash_table_bytes(build.rows, build, held) >= least_table_bytes && probe.rows >= 2 * build.rows &&
         probe_bytes <= static_cast<double>(context.memory_bytes) / 4 &&
         std::ranges::any_of(split_condition(join).keys, is_sparse_and_unfiltered);
}

/// Splits a join into one of the hot keys' rows, which need not move, and one of all the others.
class hot_key_splitter {
public:
  hot_key_splitter(const logical::join& join, std::vector<join_key> keys, planning_context& context)
      : join_{join}, keys_{std::move(keys)}, context_{context}, hot_keys_{find_hot_keys()} {}

  plan part(bool is_hot) {
    using enum logical::join_kind;
    logical::join made{use_of(join_.left), use_of(join_.right), join_.kind};
    substitutions renamed = by_position(join_.left.columns(), made.left.columns());
    renamed.merge(by_position(join_.right.columns(), made.right.columns()));
    made.condition = substitute(join_.condition, renamed);
    made.mark = context_.ids.make(type_kind::boolean, join_.mark.name);
    made.left = picked(made.left, is_hot, true, renamed);
    if (is_hot || keeps_unmatched_build_rows(join_))
      made.right = picked(made.right, is_hot, false, renamed);
    // A hot key comes from a probe row, so every build row that has it is matched.
    if (is_hot && keeps_unmatched_build_rows(join_))
      made.kind = join_.kind == right ? inner : left;
    return made;
  }

private:
  plan use_of(const plan& side) {
    return is_cheap_to_repeat(side) ? copy_with_new_ids(side, context_.ids) : share(side, context_.ids);
  }

  plan find_hot_keys() {
    const plan probe = use_of(join_.left);
    const substitutions renamed = by_position(join_.left.columns(), probe.columns());
    const plan_column count = context_.ids.make(type_kind::bigint, "rows");
    logical::aggregate counts{.input = logical::limit{.input = probe, .count = sampled_probe_rows},
                              .aggregates = {{count, make_aggregate_call("COUNT", {}, false)}}};
    for (const join_key& key : keys_)
      counts.keys.push_back({context_.ids.make(key.left.type(), "hot key"), substitute(key.left, renamed)});
    const int64_t least = context_.settings.always_spill ? 3 : sampled_probe_rows / most_hot_keys;
    const expression is_hot =
        make_call(op::greater_or_equal, {count.reference(), expression::literal(least, count.type)});
    return logical::limit{.input = filtered(counts, {is_hot}), .count = most_hot_keys};
  }

  /// The rows of one side whose key is hot, or is not. NULL can be hot too, though it matches no build row.
  plan picked(const plan& side, bool is_hot, bool is_probe, const substitutions& renamed) {
    const plan hot = share(hot_keys_, context_.ids);
    expression_list same_key;
    for (const join_key& key : keys_)
      same_key.push_back(expression::call(
          is_probe || key.nulls_match ? op::not_distinct : op::equal,
          {substitute(is_probe ? key.left : key.right, renamed), hot.columns()[same_key.size()].reference()},
          type_kind::boolean));
    return logical::join{side, hot, is_hot ? logical::join_kind::semi : logical::join_kind::anti,
                         conjunction(std::move(same_key))};
  }

  const logical::join& join_;
  std::vector<join_key> keys_;
  planning_context& context_;
  plan hot_keys_;
};

plan split_off_hot_keys(const plan& node, const logical::join& join, planning_context& context) {
  const auto [keys, residual] = split_condition(join);
  const bool has_plain_keys = std::ranges::none_of(keys, [](const join_key& key) {
    return touches_multi_value(key.left) || touches_multi_value(key.right);
  });
  const bool is_large =
      context.statistics.of(join.left).rows >= rows_worth_spreading || context.settings.always_spill;
  if (!is_large || keys.empty() || !has_plain_keys ||
      (keeps_unmatched_build_rows(join) && !residual.empty()) ||
      should_broadcast(join, true, ids_of(join.right.columns()), context))
    return node;
  hot_key_splitter splitter{join, keys, context};
  return logical::union_all{{splitter.part(false), splitter.part(true)}, node.columns()};
}

} // namespace

double hash_table_bytes(double rows, const relation_statistics& statistics, const column_set& columns) {
  constexpr double bytes_beside_each_row = 16;
  return rows * (statistics.row_bytes(columns) + bytes_beside_each_row);
}

bool should_broadcast(const logical::join& join, bool has_keys, const column_set& held,
                      planning_context& context) {
  // Where running short of memory would fail a query, an estimate of rows is taken to be this many times too
  // low.
  constexpr double estimate_margin = 4;
  // A partition that probes a shared table cannot know which build rows the others matched.
  if (keeps_unmatched_build_rows(join))
    return false;
  if (!has_keys)
    return true;
  const relation_statistics& build = context.statistics.of(join.right);
  const auto memory = static_cast<double>(context.memory_bytes);
  if (context.settings.joins == join_algorithm::broadcast)
    return hash_table_bytes(build.rows, build, held) <= memory / 2;
  return context.settings.joins == join_algorithm::automatic && !context.settings.always_spill &&
         hash_table_bytes(std::min(build.max_rows, build.rows * estimate_margin), build, held) <=
             memory / 4 &&
         !outgrows_cache(join, held, context);
}

plan spread_hot_keys(const plan& root, planning_context& context) {
  // The hot rows' join must be a broadcast, which these two settings forbid.
  if (context.settings.joins == join_algorithm::partitioned_hash ||
      context.settings.joins == join_algorithm::sort_merge)
    return root;
  return rewrite_upwards(root, [&](const plan& node) {
    const auto* join = node.as<logical::join>();
    return join ? split_off_hot_keys(node, *join, context) : node;
  });
}

} // namespace volley
