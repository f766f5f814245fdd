#include "runtime/exchange/bucket_reader.hpp"
#include "runtime/grouping/aggregation.hpp"
#include "runtime/grouping/aggregation_plan.hpp"
#include "runtime/grouping/group_index.hpp"

namespace volley {
namespace {

class groups_source final : public row_source {
public:
  groups_source(const aggregation_plan& plan, bool always_spill)
      : plan_{plan}, input_{always_spill}, accumulators_{plan.make_accumulators()} {
    if (plan.range_shift)
      index_ = make_dense_index(std::min(*plan.packing.domain(), uint64_t{1} << *plan.range_shift), false);
    else if (!plan.key_columns.empty())
      index_ = make_hash_index(plan.packing.word_count(), plan.packing.text_count());
  }

  void accept(uint32_t /*from_stage*/, frame input) override { input_.accept(std::move(input)); }
  void close_input() override { is_closed_ = true; }
  void spill() override { input_.spill(); }
  size_t spilled_bytes() const override { return input_.spilled_bytes(); }

  source_output next() override {
    if (!is_closed_)
      return {source_state::needs_input};
    if (!has_bucket_ && !start_bucket())
      return {source_state::finished};
    if (const std::optional<batch> partial = input_.read(batch_rows)) {
      merge(*partial);
      return {};
    }
    if (!index_) {
      has_bucket_ = false;
      return {.rows = results_of({.groups = consecutive_rows(0, 1)})};
    }
    const std::optional<group_chunk> chunk = index_->take_groups();
    has_bucket_ = chunk.has_value();
    return {.rows = chunk ? results_of(*chunk) : batch{}};
  }

private:
  bool start_bucket() {
    constexpr size_t least_hashed_rows = 4 * batch_rows;
    bucket_range buckets;
    size_t rows = 0;
    for (; rows == 0; next_bucket_ = buckets.end) {
      if (next_bucket_ >= input_.bucket_count())
        return false;
      buckets = input_.buckets_from(next_bucket_, plan_.range_shift ? 0 : least_hashed_rows);
      rows = input_.rows_in(buckets);
    }
    input_.start_reading(buckets);
    if (index_) {
      // Buckets are alike, so the one before tells how many groups to expect.
      const size_t expected_groups = index_->size() > 0 ? index_->size() : batch_rows;
      index_->reset(uint64_t{input_.first_bucket() + buckets.first} << plan_.range_shift.value_or(0),
                    std::min(expected_groups, rows));
    }
    for (const auto& states : accumulators_)
      states->clear();
    has_bucket_ = true;
    return true;
  }

  void merge(const batch& partial) {
    const size_t key_count = plan_.packing.column_count();
    const buffer<uint32_t> groups = index_ ? index_->find_or_add(std::span{partial.columns}.first(key_count))
                                           : buffer<uint32_t>{partial.rows, 0};
    for (size_t number = 0; number < accumulators_.size(); ++number) {
      accumulators_[number]->grow(index_ ? index_->size() : 1);
      accumulators_[number]->merge(groups.span(), partial.columns[key_count + number]);
    }
  }

  batch results_of(const group_chunk& chunk) const {
    batch rows{plan_.packing.unpack(chunk.keys), chunk.groups.size()};
    for (const auto& states : accumulators_)
      rows.columns.push_back(states->results(chunk.groups.span()));
    return rows;
  }

  const aggregation_plan& plan_;
  bucket_reader input_;
  std::vector<std::unique_ptr<accumulator>> accumulators_;
  std::unique_ptr<group_index> index_; ///< Null if there are no keys.
  bool is_closed_ = false;
  bool has_bucket_ = false;
  uint32_t next_bucket_ = 0;
};

} // namespace

source_factory prepare_final_aggregation(stage_context& stage, uint32_t partial_stage) {
  const auto planned = std::make_shared<const aggregation_plan>(
      stage.query, stage.query.plan().stage(partial_stage).getOutput().getAggregate());
  return [planned, always_spill = stage.query.always_spill()](uint32_t) {
    return std::make_unique<groups_source>(*planned, always_spill);
  };
}

} // namespace volley
