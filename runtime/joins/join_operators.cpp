#include "runtime/joins/join_operators.hpp"

#include "runtime/exchange/bucket_reader.hpp"
#include "runtime/joins/join_prober.hpp"

namespace volley {
namespace {

/// The scanned column that is a probe's key, if the scan has many more rows than the build side.
std::optional<uint32_t> column_worth_filtering(schema::Stage::Reader stage, uint32_t step,
                                               const join_plan& plan, size_t build_rows) {
  constexpr size_t least_rows_per_key = 4;
  const bool drops_rows = plan.kind == schema::JoinKind::INNER || plan.kind == schema::JoinKind::SEMI;
  if (!stage.getSource().isTable() || !drops_rows || plan.probe.keys.empty() || !plan.is_number_key(0) ||
      plan.probe.types[plan.probe.keys.front()].physical_layout() != layout::integers)
    return std::nullopt;
  size_t scanned_rows = 0;
  for (const auto segment : stage.getSource().getTable().getSegments())
    scanned_rows += segment.getRows();
  if (scanned_rows < build_rows * least_rows_per_key)
    return std::nullopt;
  return find_scanned_column(stage, step, plan.probe.keys.front());
}

struct broadcast_join {
  join_plan plan;
  std::optional<join_table> table;
};

class partitioned_join_source final : public row_source {
public:
  partitioned_join_source(const join_plan& plan, schema::PartitionedJoin::Reader inputs, bool always_spill)
      : plan_{plan}, build_stage_{inputs.getBuildStage()}, sorts_{inputs.getSortMerge()},
        build_{always_spill}, probe_{always_spill}, prober_{plan} {}

  void accept(uint32_t from_stage, frame input) override {
    (from_stage == build_stage_ ? build_ : probe_).accept(std::move(input));
  }
  void close_input() override { is_closed_ = true; }
  void spill() override {
    build_.spill();
    probe_.spill();
  }
  size_t spilled_bytes() const override { return build_.spilled_bytes() + probe_.spilled_bytes(); }

  source_output next() override {
    if (!is_closed_)
      return {source_state::needs_input};
    if (!table_)
      return {start_buckets() ? source_state::rows : source_state::finished};
    if (std::optional<batch> joined = prober_.pull())
      return {.rows = std::move(*joined)};
    // A merge passes over the whole build side, so it takes many probe rows at once.
    const size_t probe_rows = sorts_ ? std::max(table_->rows(), 16 * batch_rows) : batch_rows;
    if (std::optional<batch> rows = prober_.is_satisfied() ? std::nullopt : probe_.read(probe_rows)) {
      prober_.push(std::move(*rows));
      return {};
    }
    if (std::optional<batch> unmatched = prober_.pull_unmatched_build_rows())
      return {.rows = std::move(*unmatched)};
    table_.reset();
    return {};
  }

private:
  bool start_buckets() {
    const uint32_t bucket_count = std::max(build_.bucket_count(), probe_.bucket_count());
    if (next_bucket_ >= bucket_count)
      return false;
    const bucket_range buckets = build_.bucket_count() == 0 ? bucket_range{0, bucket_count}
                                                            : build_.buckets_from(next_bucket_, batch_rows);
    next_bucket_ = buckets.end;
    build_.start_reading(buckets);
    probe_.start_reading(buckets);

    std::vector<build_part> parts;
    if (const std::optional<batch> rows = build_.read(SIZE_MAX))
      parts.push_back({pack(*rows), rows->rows});
    table_.emplace(plan_, std::move(parts), sorts_);
    shared_tasks tasks;
    table_->add_build_tasks(tasks);
    while (tasks.help() != shared_tasks::outcome::complete) {
    }
    prober_.use_table(*table_);
    return true;
  }

  const join_plan& plan_;
  uint32_t build_stage_;
  bool sorts_;
  bucket_reader build_;
  bucket_reader probe_;
  bool is_closed_ = false;
  uint32_t next_bucket_ = 0;
  std::optional<join_table> table_;
  join_prober prober_;
};

} // namespace

step_factory prepare_probe(stage_context& stage, uint32_t step, scan_hints& hints) {
  const auto probe = stage.plan().getSteps()[step].getProbe();
  const std::shared_ptr<broadcast_join> join{new broadcast_join{.plan = join_plan{probe.getJoin()}}};
  std::vector<build_part> parts;
  size_t build_rows = 0;
  for (const frame& part : stage.frames_of(probe.getBuildStage())) {
    parts.push_back({part.columns(), part.rows()});
    build_rows += part.rows();
  }
  std::shared_ptr<key_filter> filter;
  if (const std::optional<uint32_t> scanned =
          column_worth_filtering(stage.plan(), step, join->plan, build_rows)) {
    filter = std::make_shared<key_filter>();
    hints.join_keys.push_back({*scanned, filter});
  }
  join->table.emplace(join->plan, std::move(parts), false, std::move(filter))
      .add_build_tasks(stage.preparation);
  return [join] {
    auto prober = std::make_unique<join_prober>(join->plan);
    prober->use_table(*join->table);
    return prober;
  };
}

source_factory prepare_partitioned_join(stage_context& stage, schema::PartitionedJoin::Reader plan) {
  const auto join = std::make_shared<const join_plan>(plan.getJoin());
  return [join, plan, always_spill = stage.query.always_spill()](uint32_t) {
    return std::make_unique<partitioned_join_source>(*join, plan, always_spill);
  };
}

} // namespace volley
