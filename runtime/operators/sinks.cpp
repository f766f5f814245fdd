#include "runtime/operators/sinks.hpp"

#include "runtime/base/error.hpp"
#include "runtime/columns/serialization.hpp"
#include "runtime/frames/packed_column.hpp"
#include "runtime/memory/padded_bytes.hpp"
#include "runtime/results/export_folder.hpp"
#include "runtime/results/result_writer.hpp"
#include "runtime/sorting/sort_sink.hpp"
#include "runtime/storage/segment_cache.hpp"
#include "runtime/storage/segment_writer.hpp"
#include "runtime/time/period.hpp"

#include <filesystem>

namespace volley {
namespace {

class frames_sink final : public row_sink {
public:
  frames_sink(size_t frame_bytes, frame_queue& output) : frame_bytes_{frame_bytes}, output_{output} {}

  void add(const batch& rows) override {
    // A row of no columns counts as a byte, so that a reader with a limit hears of such rows too.
    const size_t row_bytes = std::max<size_t>(rows.size_bytes() / rows.rows, 1);
    for (size_t first = 0; first < rows.rows;) {
      const size_t count = std::min(rows.rows - first, ((frame_bytes_ - held_bytes_) / row_bytes) + 1);
      held_.push_back(rows.slice(first, count));
      held_bytes_ += count * row_bytes;
      first += count;
      if (held_bytes_ >= frame_bytes_)
        finish();
    }
  }

  bool finish() override {
    if (!held_.empty()) {
      const batch rows = concatenate(held_);
      output_.push_back({frame::of_columns(rows.rows, pack(rows))});
    }
    held_.clear();
    held_bytes_ = 0;
    return true;
  }

private:
  size_t frame_bytes_;
  frame_queue& output_;
  std::vector<batch> held_;
  size_t held_bytes_ = 0;
};

class result_sink final : public row_sink {
public:
  result_sink(const result_options& options, size_t frame_bytes, frame_queue& output)
      : writer_{make_result_writer(options)}, frame_bytes_{frame_bytes}, output_{output} {}

  void add(const batch& rows) override {
    const size_t piece_rows = rows_that_fit(rows);
    for (size_t first = 0; first < rows.rows; first += piece_rows) {
      const size_t count = std::min(piece_rows, rows.rows - first);
      text_.reserve(expected_bytes_);
      writer_->append(rows.slice(first, count), text_);
      held_rows_ += count;
      if (text_.size() >= frame_bytes_)
        flush(false);
    }
  }

  void end_run() override { flush(true); }

  bool finish() override {
    if (held_rows_ > 0)
      flush(false);
    return true;
  }

private:
  size_t rows_that_fit(const batch& rows) const {
    return std::clamp<size_t>(frame_bytes_ * rows.rows / std::max<size_t>(rows.size_bytes(), 1), 1,
                              batch_rows);
  }

  void flush(bool ends_run) {
    const size_t size = text_.size();
    pad_with_zeros(text_);
    output_.push_back({frame::of_text(std::exchange(held_rows_, 0), text_.share(), ends_run)});
    expected_bytes_ = size + (size / 4);
  }

  std::unique_ptr<result_writer> writer_;
  size_t frame_bytes_;
  frame_queue& output_;
  buffer<char> text_;
  size_t expected_bytes_ = 0;
  size_t held_rows_ = 0;
};

class segments_sink final : public row_sink {
public:
  segments_sink(const std::string& storage_folder, schema::SegmentOutput::Reader plan, uint32_t partition,
                frame_queue& output)
      : storage_folder_{storage_folder}, folder_{plan.getFolder()}, chunk_period_{plan.getChunkPeriod()},
        fields_{read_all(plan.getColumns())}, order_{read_order(plan.getOrder())}, partition_{partition},
        output_{output} {
    for (const std::string name : plan.getUnsorted())
      unsorted_.push_back(name);
  }

  void add(const batch& rows) override {
    refuse_null_times(rows.columns.front());
    time_interval chunk{.start = rows.columns[fields_.size()].integers().front()};
    if (!chunk_period_.empty())
      chunk.end = shift_time(chunk.start, period::of(chunk_period_), 1, {});
    if (segments_written_ == 0)
      create_folder();
    const segment_summary summary = write_segment(
        storage_folder_, fmt::format("{}/{}-{}.segment", folder_, partition_, segments_written_++), chunk,
        fields_, rows, unsorted_, order_);
    output_.push_back({frame::of_text(rows.rows, padded_copy(serialize(summary)))});
  }

  bool finish() override { return true; }

private:
  static void refuse_null_times(const column& times) {
    if (std::ranges::find(times.nulls(), 1) != times.nulls().end())
      throw query_error{error_category::invalid_input, "A row has NULL in column [{}].", time_column}
          .fault("InsertTimeNull")
          .hint("Check that the time expression fits every row, or leave such rows out with WHERE.");
  }

  void create_folder() const {
    const std::string path = storage_folder_ + "/" + folder_;
    std::error_code failure;
    std::filesystem::create_directories(path, failure);
    if (failure)
      throw query_error{error_category::runtime_failure, "Cannot create [{}]: {}.", path, failure.message()};
  }

  const std::string& storage_folder_;
  std::string folder_;
  std::string chunk_period_;
  std::vector<field> fields_;
  std::vector<order_key> order_;
  std::vector<std::string> unsorted_;
  uint32_t partition_;
  frame_queue& output_;
  size_t segments_written_ = 0;
};

class files_sink final : public row_sink {
public:
  files_sink(const export_options& options, uint32_t partition, frame_queue& output)
      : writer_{options, partition}, output_{output} {}

  void add(const batch& rows) override {
    writer_.append(rows);
    rows_ += rows.rows;
  }

  bool finish() override {
    writer_.finish();
    output_.push_back({frame::of_text(rows_, {})});
    return true;
  }

private:
  export_writer writer_;
  frame_queue& output_;
  uint64_t rows_ = 0;
};

} // namespace

sink_factory prepare_frames(stage_context& stage) {
  return [frame_bytes = stage.query.frame_bytes()](uint32_t, frame_queue& output) {
    return std::make_unique<frames_sink>(frame_bytes, output);
  };
}

sink_factory prepare_result(stage_context& stage, schema::Result::Reader plan) {
  // Small enough to be still in the cache when the socket takes it.
  const size_t frame_bytes = std::min(stage.query.frame_bytes(), size_t{256} << 10U);
  result_options options{.format = plan.getFormat(),
                         .columns = read_all(plan.getColumns()),
                         .stringify_arrays = plan.getStringifyArrays(),
                         .escapes_formulas = plan.getEscapeFormulas()};
  if (plan.getTimeZone().size() > 0)
    options.time_zone = plan.getTimeZone();
  return [options = std::move(options), frame_bytes](uint32_t, frame_queue& output) {
    return std::make_unique<result_sink>(options, frame_bytes, output);
  };
}

sink_factory prepare_segments(stage_context& stage, schema::SegmentOutput::Reader plan) {
  const uint32_t first_partition = stage.placement.worker_index * stage.placement.partitions;
  return [&folder = stage.query.segments().folder(), plan, first_partition](uint32_t partition,
                                                                            frame_queue& output) {
    return std::make_unique<segments_sink>(folder, plan, first_partition + partition, output);
  };
}

sink_factory prepare_files(stage_context& stage, schema::FileOutput::Reader plan) {
  const export_options options{.staging = plan.getFolder(),
                               .format = export_format{plan.getFormat()},
                               .columns = read_all(plan.getColumns()),
                               .time_zone = plan.getTimeZone(),
                               .rows_per_file = plan.getRowsPerFile(),
                               .escapes_formulas = plan.getEscapeFormulas()};
  const uint32_t first_partition = stage.placement.worker_index * stage.placement.partitions;
  return [options, first_partition](uint32_t partition, frame_queue& output) {
    return std::make_unique<files_sink>(options, first_partition + partition, output);
  };
}

} // namespace volley
