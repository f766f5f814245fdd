#include "sql/optimizer/rules.hpp"
#include "sql/optimizer/unclear_casts.hpp"

#include <array>

namespace volley {
namespace {

struct rule {
  plan (*apply)(const plan& root, planning_context& context);
  bool is_required = false;
};

constexpr std::array rules{
    rule{refuse_unclear_casts, true},
    rule{inline_shared},
    rule{prune_columns},
    rule{simplify_expressions},
    rule{push_filters},
    rule{read_json_leaves},
    rule{prune_segments},
    rule{find_anti_joins},
    rule{push_limits},
    rule{order_joins},
    rule{reduce_build_sides},
    rule{group_whole_partitions},
    rule{split_averages, true},
    rule{group_distinct_values, true},
    rule{split_averages, true}, // Again, for what was AVG(DISTINCT).
    rule{simplify_aggregates},
    rule{push_limits}, // Again, so that only the top rows' averages are divided.
    rule{group_by_labels},
    rule{prune_columns},
    rule{spread_hot_keys},
    rule{prune_columns},
    rule{group_union_inputs},
    rule{rank_texts},
};

} // namespace

plan optimize(plan root, planning_context& context) {
  for (const rule& next : rules)
    if (next.is_required || context.settings.optimize)
      root = next.apply(root, context);
  return root;
}

} // namespace volley
