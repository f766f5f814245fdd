#pragma once

#include "sql/binder/relation.hpp"

namespace volley::binding {

/// The keys and aggregates of one query, collected while its clauses are bound.
class grouping {
public:
  struct key {
    const syntax::expression* written = nullptr;
    expression definition; ///< It may be multi-value.
    plan_column column;    ///< What the later clauses see.
  };

  /// Each set lists positions in `keys`.
  grouping(std::vector<key> keys, std::vector<std::vector<uint32_t>> sets, const key_explosion& explode)
      : keys_{std::move(keys)}, sets_{std::move(sets)}, explode_{explode} {}

  const std::vector<key>& keys() const { return keys_; }

  expression add_aggregate(const aggregate_call& call);
  /// If `output` is just an aggregate with a state that can be stored, that state.
  expression without_finalizing(const expression& output);
  /// The value of GROUPING for the keys at these positions.
  expression add_indicator(std::vector<uint32_t> positions);

  plan apply(plan input) const;

private:
  struct indicator {
    plan_column column;
    std::vector<uint32_t> positions;
  };

  plan one_of_several_sets(const plan& input, const expression_list& definitions,
                           const std::vector<uint32_t>& set) const;

  std::vector<key> keys_;
  std::vector<std::vector<uint32_t>> sets_;
  key_explosion explode_;
  std::vector<logical::aggregate_column> aggregates_;
  std::vector<indicator> indicators_;
};

} // namespace volley::binding
