#include "runtime/sorting/segment_rows.hpp"

#include "runtime/sorting/chunk_pool.hpp"

namespace volley {
namespace {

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

} // namespace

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

} // namespace volley
