#include "runtime/execution/pipeline.hpp"

namespace volley {
namespace {

class pipeline final : public partition_run {
public:
  pipeline(std::shared_ptr<const void> owner, shared_tasks& preparation, const operator_factories& operators,
           uint32_t partition)
      : owner_{std::move(owner)}, preparation_{preparation}, operators_{operators}, partition_{partition},
        source_{operators.source(partition)} {}

  void accept(uint32_t from_stage, frame input) override {
    if (source_)
      source_->accept(from_stage, std::move(input));
  }

  void close_input() override {
    if (source_)
      source_->close_input();
  }

  progress advance(std::chrono::microseconds slice) override {
    const auto deadline = std::chrono::steady_clock::now() + slice;
    progress state = work();
    while (state == progress::working && output_.empty() && std::chrono::steady_clock::now() < deadline)
      state = work();
    return state;
  }

  std::optional<routed_frame> take_output() override {
    if (output_.empty())
      return std::nullopt;
    routed_frame oldest = std::move(output_.front());
    output_.pop_front();
    counters_.rows_written += oldest.content.rows();
    counters_.bytes_written += oldest.content.size_bytes();
    return oldest;
  }

  void spill() override {
    if (source_)
      source_->spill();
  }

  partition_counters counters() const override {
    partition_counters current = counters_;
    if (source_)
      current.bytes_spilled = source_->spilled_bytes();
    return current;
  }

private:
  enum class phase : uint8_t { preparing, reading, finishing, finished };

  progress work() {
    if (phase_ == phase::preparing)
      return prepare();
    if (phase_ == phase::reading)
      return move_one_batch();
    if (phase_ == phase::finishing && sink_->finish()) {
      sink_.reset();
      phase_ = phase::finished;
    }
    return phase_ == phase::finished ? progress::finished : progress::working;
  }

  progress prepare() {
    const shared_tasks::outcome outcome = preparation_.help();
    if (outcome == shared_tasks::outcome::complete) {
      for (const step_factory& make_step : operators_.steps)
        steps_.push_back(make_step());
      sink_ = operators_.sink(partition_, output_);
      phase_ = phase::reading;
    }
    return outcome == shared_tasks::outcome::must_wait ? progress::waiting : progress::working;
  }

  progress move_one_batch() {
    // The last step that still has output goes first, so that each step holds at most one batch.
    for (size_t done = steps_.size(); done > 0; --done) {
      if (std::optional<batch> rows = steps_[done - 1]->pull())
        return pass_on(done, std::move(*rows));
      if (steps_[done - 1]->is_satisfied())
        return stop_reading();
    }
    source_output next = source_->next();
    switch (next.state) {
    case source_state::rows:
      counters_.rows_read += next.rows.rows;
      return pass_on(0, std::move(next.rows));
    case source_state::end_of_run:
      sink_->end_run();
      return progress::working;
    case source_state::waiting:
      return progress::waiting;
    case source_state::needs_input:
      return progress::needs_input;
    default:
      return stop_reading();
    }
  }

  /// Takes rows that have been through `done` steps as far as they go.
  progress pass_on(size_t done, batch rows) {
    for (; done < steps_.size() && rows.rows > 0; ++done) {
      steps_[done]->push(std::move(rows));
      rows = steps_[done]->pull().value_or(batch{});
    }
    if (rows.rows > 0)
      sink_->add(rows);
    return progress::working;
  }

  progress stop_reading() {
    counters_ = counters();
    source_.reset();
    steps_.clear();
    phase_ = phase::finishing;
    return progress::working;
  }

  std::shared_ptr<const void> owner_;
  shared_tasks& preparation_;
  const operator_factories& operators_;
  uint32_t partition_;
  phase phase_ = phase::preparing;
  frame_queue output_;
  std::unique_ptr<row_source> source_;
  std::vector<std::unique_ptr<row_step>> steps_;
  std::unique_ptr<row_sink> sink_;
  partition_counters counters_;
};

} // namespace

std::unique_ptr<partition_run> make_pipeline(std::shared_ptr<const void> owner, shared_tasks& preparation,
                                             const operator_factories& operators, uint32_t partition) {
  return std::make_unique<pipeline>(std::move(owner), preparation, operators, partition);
}

} // namespace volley
