#pragma once

#include "sql/binder/relation.hpp"

namespace volley::binding {

struct order_key {
  expression key;
  bool descending = false;
  bool nulls_last = false;

  bool operator==(const order_key&) const = default;
};

struct window_keys {
  expression_list partition_by;
  std::vector<order_key> order_by;

  bool operator==(const window_keys&) const = default;
};

/// Adds the keys to `computed`, and leaves out repeats.
std::vector<logical::sort_key> sort_keys_of(const std::vector<order_key>& order, projection& computed);

/// The joins and windows that some expressions need beneath them. They wait here because the rows that they
/// apply to may not be known yet: a GROUP BY is complete only when every clause has been bound.
class prerequisites {
public:
  void add_join(plan_rewriter join);
  /// Shares the sort of an earlier function with the same keys.
  expression add_window(window_keys keys, logical::window_column function, column_ids& ids);

  bool empty() const { return steps_.empty(); }
  plan apply(plan rows, column_ids& ids) const;

private:
  struct step {
    plan_rewriter join; ///< Empty for a window.
    window_keys keys;
    std::vector<logical::window_column> functions;
  };

  std::vector<step> steps_;
};

} // namespace volley::binding
