#include "runtime/sorting/sorted_merge.hpp"

#include "runtime/sorting/chunk_pool.hpp"
#include "runtime/sorting/sort_sink.hpp"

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

/// Gives the rows of one segment at a time. Their writer puts them in order.
class segment_rows_source final : public row_source {
public:
  segment_rows_source(chunk_pool& pool, bool reports_spill) : pool_{pool}, reports_spill_{reports_spill} {}

  void accept(uint32_t /*from_stage*/, frame input) override { pool_.add(std::move(input)); }
  void close_input() override {
    is_closed_ = true;
    pool_.close();
  }
  void spill() override { pool_.spill(); }
  size_t spilled_bytes() const override { return reports_spill_ ? pool_.spilled_bytes() : 0; }

  source_output next() override {
    if (std::exchange(is_writing_, false))
      pool_.end_writing();
    if (const std::optional<segment_rows> ready = pool_.start_writing()) {
      is_writing_ = true;
      return {.rows = ready->runs->collect(ready->range)};
    }
    if (!is_closed_)
      return {source_state::needs_input};
    return {pool_.is_drained() ? source_state::finished : source_state::waiting};
  }

private:
  chunk_pool& pool_;
  bool reports_spill_;
  bool is_closed_ = false;
  bool is_writing_ = false;
};

source_factory prepare_segment_rows(const stage_context& stage, std::vector<order_key> keys,
                                    size_t rows_per_segment) {
  // Well above how far apart the partitions that read one file can be.
  constexpr size_t quiet_bytes_per_partition = size_t{16} << 20U;
  const auto pool = std::make_shared<chunk_pool>(
      chunk_pool::options{.keys = std::move(keys),
                          .rows_per_segment = rows_per_segment,
                          .partitions = stage.placement.partitions,
                          .quiet_bytes = quiet_bytes_per_partition * stage.placement.partitions,
                          .always_spill = stage.query.always_spill()});
  return [pool](uint32_t partition) { return std::make_unique<segment_rows_source>(*pool, partition == 0); };
}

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
