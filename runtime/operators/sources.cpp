#include "runtime/operators/sources.hpp"

#include "runtime/columns/serialization.hpp"
#include "runtime/expressions/serialization.hpp"
#include "runtime/formats/external_input.hpp"
#include "runtime/frames/packed_column.hpp"
#include "runtime/storage/ranking.hpp"

namespace volley {
namespace {

class values_source final : public row_source {
public:
  explicit values_source(batch rows) : rows_{std::move(rows)} {}

  source_output next() override {
    if (rows_.rows == 0)
      return {source_state::finished};
    return {.rows = std::exchange(rows_, {})};
  }

private:
  batch rows_;
};

batch read_values(schema::Values::Reader plan) {
  batch rows{.rows = plan.getRows().size()};
  for (const auto type : plan.getTypes()) {
    column_builder values{read(type)};
    for (const auto row : plan.getRows())
      values.add_value(read(row[rows.columns.size()]));
    rows.columns.push_back(values.finish());
  }
  return rows;
}

class stream_source final : public row_source {
public:
  void accept(uint32_t /*from_stage*/, frame input) override { waiting_.push_back(std::move(input)); }
  void close_input() override { is_closed_ = true; }

  source_output next() override {
    if (next_row_ == row_count_) {
      columns_.clear();
      if (waiting_.empty())
        return {is_closed_ ? source_state::finished : source_state::needs_input};
      columns_ = waiting_.front().columns();
      row_count_ = waiting_.front().rows();
      next_row_ = 0;
      waiting_.pop_front();
    }
    const size_t count = std::min(batch_rows, row_count_ - next_row_);
    next_row_ += count;
    return {.rows = unpack(columns_, next_row_ - count, count)};
  }

private:
  std::deque<frame> waiting_;
  bool is_closed_ = false;
  std::vector<packed_column> columns_;
  size_t row_count_ = 0;
  size_t next_row_ = 0;
};

class external_source final : public row_source {
public:
  explicit external_source(external_scan& scan) : reader_{scan.make_reader()} {}

  source_output next() override {
    std::optional<batch> rows = reader_->next();
    return rows ? source_output{.rows = std::move(*rows)} : source_output{source_state::finished};
  }

private:
  std::unique_ptr<external_reader> reader_;
};

class ranking_source final : public row_source {
public:
  explicit ranking_source(ranking& built) : built_{built} {}

  source_output next() override {
    switch (built_.build_tasks().help()) {
    case shared_tasks::outcome::worked:
      return {};
    case shared_tasks::outcome::must_wait:
      return {source_state::waiting};
    default:
      return {source_state::finished};
    }
  }

private:
  ranking& built_;
};

} // namespace

source_factory prepare_values(stage_context& stage, schema::Values::Reader plan) {
  return [plan, is_first_worker = stage.placement.worker_index == 0](uint32_t partition) {
    return std::make_unique<values_source>(is_first_worker && partition == 0 ? read_values(plan) : batch{});
  };
}

source_factory prepare_stream() {
  return [](uint32_t) { return std::make_unique<stream_source>(); };
}

source_factory prepare_external_scan(stage_context& stage, schema::ExternalScan::Reader plan) {
  const external_input input{.input_source = plan.getInputSource(), .input_format = plan.getInputFormat()};
  const read_options options{.remove_null_bytes = plan.getRemoveNullBytes(),
                             .max_parse_exceptions = plan.getMaxParseExceptions(),
                             .worker_index = stage.placement.worker_index,
                             .worker_count = stage.placement.worker_count,
                             .filters = read_expressions(plan.getFilters())};
  const std::shared_ptr<external_scan> scan = open_scan(input, read_all(plan.getColumns()), options);
  return [scan](uint32_t) { return std::make_unique<external_source>(*scan); };
}

source_factory prepare_ranking(stage_context& stage, uint32_t number) {
  return [&built = stage.query.find_ranking(number)](uint32_t) {
    return std::make_unique<ranking_source>(built);
  };
}

} // namespace volley
