#include "runtime/windows/contenders.hpp"

#include "runtime/columns/gather.hpp"
#include "runtime/columns/key_encoding.hpp"
#include "runtime/columns/serialization.hpp"
#include "runtime/grouping/aggregation_plan.hpp"
#include "runtime/hashing/group_table.hpp"
#include "runtime/sorting/row_order.hpp"

namespace volley {
namespace {

/// With more than this, lookups miss the cache and cost more than they save, so the step passes every row.
constexpr size_t most_bytes = size_t{4} << 20U;

struct contenders_plan {
  std::vector<uint32_t> key_columns;
  key_packing packing;
  order_key order;
  uint32_t count = 0;
};

class contenders final : public row_step {
public:
  explicit contenders(const contenders_plan& plan)
      : plan_{plan}, groups_{plan.packing.word_count(), plan.packing.text_count()} {}

  void push(batch rows) override {
    if (groups_.size_bytes() + best_.span().size_bytes() > most_bytes) {
      output_ = std::move(rows);
      return;
    }
    const buffer<uint32_t> groups =
        plan_.key_columns.empty()
            ? buffer<uint32_t>{rows.rows, 0}
            : groups_.find_or_add(plan_.packing.pack(pick_columns(rows, plan_.key_columns).columns));
    best_.resize(std::max<size_t>(groups_.size(), 1) * plan_.count, INT64_MAX);
    const buffer<int64_t> scores = scores_of(rows.columns[plan_.order.column]);
    buffer<uint32_t> kept;
    for (uint32_t row = 0; row < rows.rows; ++row) {
      const std::span<int64_t> heap{best_.data() + (size_t{groups[row]} * plan_.count), plan_.count};
      if (scores[row] > heap.front())
        continue;
      kept.push_back(row);
      std::ranges::pop_heap(heap);
      heap.back() = scores[row];
      std::ranges::push_heap(heap);
    }
    output_ = gather(rows, kept.span());
  }

  std::optional<batch> pull() override { return std::exchange(output_, std::nullopt); }

private:
  /// Lower is better. NULL ties with the most extreme number, which only keeps more rows.
  buffer<int64_t> scores_of(const column& values) const {
    const column key = as_key(values);
    const int64_t flip = plan_.order.descending ? -1 : 0;
    buffer<int64_t> scores{key.size()};
    std::ranges::transform(key.integers(), scores.begin(), [=](int64_t number) { return number ^ flip; });
    const int64_t null_score = plan_.order.nulls_last ? INT64_MAX : INT64_MIN;
    for (size_t row = 0; row < key.nulls().size(); ++row)
      scores[row] = key.nulls()[row] != 0 ? null_score : scores[row];
    return scores;
  }

  const contenders_plan& plan_;
  group_table groups_;
  buffer<int64_t> best_; ///< For each group, a heap of its lowest scores, with the worst of them first.
  std::optional<batch> output_;
};

} // namespace

step_factory prepare_contenders(stage_context& stage, schema::Contenders::Reader plan) {
  const auto order = plan.getOrder();
  contenders_plan read{.packing = key_packing{read_keys(stage.query, plan.getKeys())},
                       .order = {order.getColumn(), order.getDescending(), order.getNullsLast()},
                       .count = plan.getCount()};
  for (const auto key : plan.getKeys())
    read.key_columns.push_back(key.getColumn());
  return [shared = std::make_shared<const contenders_plan>(std::move(read))] {
    return std::make_unique<contenders>(*shared);
  };
}

} // namespace volley
