#include "runtime/sorting/sorted_merge.hpp"

#include "runtime/sorting/segment_rows.hpp"
#include "runtime/sorting/sort_sink.hpp"
#include "runtime/sorting/sorted_runs.hpp"

namespace volley {
namespace {

struct wanted_range {
  order_range range;
  size_t skipped_rows = 0;
  size_t kept_rows = 0;
};

struct shared_merge {
  sorted_runs runs;
  std::vector<wanted_range> ranges;
};

std::vector<order_range> cut_for_cache(const sorted_runs& runs, size_t frame_bytes) {
  // Each range visits every run, so with many runs it must be longer.
  constexpr size_t least_rows_per_run = 128;
  const order_range whole = runs.whole();
  const size_t cached_rows = std::min(frame_bytes / 8, 8 * frame_bytes / runs.bytes_per_row());
  const size_t rows_per_run = std::min(least_rows_per_run, cached_rows);
  return runs.split(whole, std::max({cached_rows, whole.slices.size() * rows_per_run, size_t{1}}));
}

std::vector<wanted_range> apply_limit(std::vector<order_range> ranges, uint64_t offset, uint64_t limit) {
  std::vector<wanted_range> wanted;
  for (order_range& range : ranges) {
    const size_t skipped = std::min<uint64_t>(offset, range.rows());
    const size_t kept = std::min<uint64_t>(limit, range.rows() - skipped);
    offset -= skipped;
    limit -= kept;
    if (kept > 0)
      wanted.push_back({std::move(range), skipped, kept});
  }
  return wanted;
}

class merge_source final : public row_source {
public:
  merge_source(const shared_merge& merge, size_t partition, size_t partitions)
      : merge_{merge}, next_range_{partition}, partitions_{partitions} {}

  source_output next() override {
    if (!rows_to_give_.empty()) {
      const row_span piece = rows_to_give_.first(std::min(batch_rows, rows_to_give_.size()));
      rows_to_give_ = rows_to_give_.subspan(piece.size());
      return {.rows = gather(rows_, piece)};
    }
    if (std::exchange(is_in_run_, false))
      return {source_state::end_of_run};
    if (next_range_ >= merge_.ranges.size())
      return {source_state::finished};

    const wanted_range& wanted = merge_.ranges[next_range_];
    next_range_ += partitions_;
    rows_ = merge_.runs.collect(wanted.range);
    order_ = wanted.range.slices.size() == 1 ? consecutive_rows(0, rows_.rows)
                                             : sorted_order(rows_, merge_.runs.keys());
    rows_to_give_ = order_.span().subspan(wanted.skipped_rows, wanted.kept_rows);
    is_in_run_ = true;
    return {};
  }

private:
  const shared_merge& merge_;
  size_t next_range_;
  size_t partitions_;
  batch rows_;
  buffer<uint32_t> order_;
  row_span rows_to_give_;
  bool is_in_run_ = false;
};

} // namespace

source_factory prepare_sorted_merge(stage_context& stage, schema::SortedMerge::Reader plan) {
  const auto keys = read_order(stage.query.plan().stage(plan.getStage()).getOutput().getSort().getKeys());
  if (plan.getRowsPerSegment() > 0)
    return prepare_segment_rows(stage, keys, plan.getRowsPerSegment());
  const auto merge = std::make_shared<shared_merge>(shared_merge{{stage.frames_of(plan.getStage()), keys}});
  const size_t partitions = stage.placement.partitions;
  stage.preparation.add_phase(1, [merge, plan, frame_bytes = stage.query.frame_bytes()](size_t) {
    merge->ranges = apply_limit(cut_for_cache(merge->runs, frame_bytes), plan.getOffset(),
                                plan.getLimit() < 0 ? UINT64_MAX : plan.getLimit());
  });
  return [merge, partitions](uint32_t partition) {
    return std::make_unique<merge_source>(*merge, partition, partitions);
  };
}

} // namespace volley
