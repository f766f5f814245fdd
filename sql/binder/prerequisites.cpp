#include "sql/binder/prerequisites.hpp"

#include <algorithm>

namespace volley::binding {

std::vector<logical::sort_key> sort_keys_of(const std::vector<order_key>& order, projection& computed) {
  std::vector<logical::sort_key> keys;
  column_set seen;
  for (const auto& [key, descending, nulls_last] : order) {
    const column_id id = computed.share(key).id;
    if (seen.insert(id).second)
      keys.push_back({id, descending, nulls_last});
  }
  return keys;
}

void prerequisites::add_join(plan_rewriter join) {
  steps_.push_back({.join = std::move(join)});
}

expression prerequisites::add_window(window_keys keys, logical::window_column function, column_ids& ids) {
  constexpr size_t most_steps = 300;
  // The function may read what a join gives, so it cannot move before one.
  auto place = std::find_if(steps_.rbegin(), steps_.rend(),
                            [&](const step& earlier) { return earlier.join || earlier.keys == keys; });
  if (place == steps_.rend() || place->join) {
    if (steps_.size() >= most_steps)
      throw query_error{error_category::invalid_input, "One SELECT has more than {} different windows.",
                        most_steps}
          .hint("Functions that share PARTITION BY and ORDER BY count as one.");
    steps_.push_back({.keys = std::move(keys)});
    place = steps_.rbegin();
  }
  for (const logical::window_column& known : place->functions)
    if (known.call == function.call && known.frame == function.frame &&
        known.ignore_nulls == function.ignore_nulls)
      return known.column.reference();
  function.column = ids.make(function.call.type, function.call.function);
  place->functions.push_back(std::move(function));
  syntax::check_list_length(place->functions.size(), "functions over one window");
  return place->functions.back().column.reference();
}

plan prerequisites::apply(plan rows, column_ids& ids) const {
  for (const step& next : steps_) {
    if (next.join) {
      rows = next.join(rows);
      continue;
    }
    projection keys{rows, ids};
    column_set partition_by;
    for (const expression& key : next.keys.partition_by)
      partition_by.insert(keys.share(key).id);
    std::vector<logical::sort_key> order_by = sort_keys_of(next.keys.order_by, keys);
    rows = logical::window{keys.finish_with_input(),
                           {partition_by.begin(), partition_by.end()},
                           std::move(order_by),
                           next.functions};
  }
  return rows;
}

} // namespace volley::binding
