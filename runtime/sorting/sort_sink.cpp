#include "runtime/sorting/sort_sink.hpp"

#include "runtime/frames/packed_column.hpp"
#include "runtime/sorting/sort_cutoff.hpp"

namespace volley {
namespace {

/// When only the first rows are needed, the last of those found so far is a cutoff that most rows fail.
class sort_sink final : public row_sink {
public:
  sort_sink(std::vector<order_key> keys, size_t kept_rows, sort_cutoff* for_scan, size_t frame_bytes,
            frame_queue& output)
      : keys_{std::move(keys)}, kept_rows_{kept_rows}, for_scan_{for_scan}, run_rows_{frame_bytes / 8},
        run_bytes_{4 * frame_bytes}, output_{output} {}

  void add(const batch& rows) override {
    if (kept_rows_ == 0)
      return;
    if (!cutoff_)
      hold(rows);
    else if (const buffer<uint32_t> before = rows_before(rows, *cutoff_, keys_); !before.empty())
      hold(gather(rows, before.span()));

    if (held_rows_ >= run_rows_ || held_bytes_ >= run_bytes_)
      finish();
    else if (held_rows_ / 2 >= kept_rows_)
      hold(take_sorted());
  }

  bool finish() override {
    if (held_rows_ > 0) {
      const batch run = take_sorted();
      output_.push_back({frame::of_columns(run.rows, pack(run))});
    }
    return true;
  }

private:
  void hold(batch rows) {
    held_rows_ += rows.rows;
    held_bytes_ += rows.size_bytes();
    held_.push_back(std::move(rows));
  }

  batch take_sorted() {
    const batch rows = concatenate(held_);
    held_.clear();
    held_rows_ = 0;
    held_bytes_ = 0;
    if (rows.rows < kept_rows_)
      return sort_rows(rows, keys_);
    batch best = gather(rows, sorted_order(rows, keys_).span().first(kept_rows_));
    cutoff_ = best.slice(kept_rows_ - 1, 1);
    if (for_scan_ != nullptr)
      for_scan_->tighten(cutoff_->columns[keys_.front().column].value_at(0));
    return best;
  }

  std::vector<order_key> keys_;
  size_t kept_rows_;
  sort_cutoff* for_scan_;
  size_t run_rows_;
  size_t run_bytes_;
  frame_queue& output_;
  std::vector<batch> held_;
  size_t held_rows_ = 0;
  size_t held_bytes_ = 0;
  std::optional<batch> cutoff_;
};

} // namespace

std::vector<order_key> read_order(capnp::List<schema::SortKey>::Reader keys) {
  std::vector<order_key> order;
  for (const auto key : keys)
    order.push_back({key.getColumn(), key.getDescending(), key.getNullsLast()});
  return order;
}

sink_factory prepare_sort(stage_context& stage, schema::Sort::Reader plan, scan_hints& hints) {
  const size_t kept_rows = plan.getKeepRows() < 0 ? SIZE_MAX : plan.getKeepRows();
  const std::vector<order_key> keys = read_order(plan.getKeys());
  std::shared_ptr<sort_cutoff> cutoff;
  if (kept_rows != SIZE_MAX && !keys.empty()) {
    if (const auto scanned =
            find_scanned_column(stage.plan(), stage.plan().getSteps().size(), keys.front().column)) {
      hints.cutoff = cutoff = std::make_shared<sort_cutoff>(keys.front());
      hints.cutoff_column = *scanned;
    }
  }
  return [keys, kept_rows, cutoff, frame_bytes = stage.query.frame_bytes()](uint32_t, frame_queue& output) {
    return std::make_unique<sort_sink>(keys, kept_rows, cutoff.get(), frame_bytes, output);
  };
}

} // namespace volley
