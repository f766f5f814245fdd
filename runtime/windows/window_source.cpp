#include "runtime/windows/window_source.hpp"

#include "runtime/columns/serialization.hpp"
#include "runtime/exchange/bucket_reader.hpp"
#include "runtime/hashing/group_table.hpp"
#include "runtime/kernels/integers.hpp"
#include "runtime/sorting/sort_sink.hpp"
#include "runtime/sorting/sorted_runs.hpp"
#include "runtime/windows/window_functions.hpp"

namespace volley {
namespace {

frame_bound read_frame_bound(schema::Window::Bound::Reader bound) {
  return {read(bound.getDistance()), bound.getCountsMonths()};
}

struct window_plan {
  explicit window_plan(schema::Window::Reader plan)
      : partition_keys{read_all(plan.getPartitionKeys())}, order{read_order(plan.getOrder())},
        output{read_all(plan.getOutput())}, axis{.zone = time_zone::named(view_of(plan.getTimeZone()))} {
    if (!order.empty())
      axis.scale = read(plan.getTypes()[order.front().column]).scale();
    for (const uint32_t position : partition_keys)
      all_keys.push_back({position});
    all_keys.insert(all_keys.end(), order.begin(), order.end());
    for (const auto function : plan.getFunctions())
      functions.push_back(
          {.call = read_aggregate(function.getCall(), false),
           .frame = {static_cast<frame_unit>(function.getFrameUnit()),
                     read_frame_bound(function.getFrameStart()), read_frame_bound(function.getFrameEnd()),
                     static_cast<frame_exclusion>(function.getFrameExclusion())},
           .distinct = function.getDistinct(),
           .ignore_nulls = function.getIgnoreNulls()});
  }

  std::vector<uint32_t> partition_keys;
  std::vector<order_key> order;
  std::vector<order_key> all_keys; ///< The partition keys, then the order.
  std::vector<uint32_t> output;
  order_axis axis;
  std::vector<window_function> functions;
};

buffer<uint8_t> find_partition_starts(const batch& sorted_keys) {
  buffer<uint8_t> starts{sorted_keys.rows, 0};
  for (const column& key : sorted_keys.columns)
    mark_changes(key, starts);
  starts[0] = 1;
  return starts;
}

/// Sorts a bucket that is too large to sort at once. It writes sorted runs, which spill like any frames, and
/// then gives the whole order piece by piece.
class large_bucket {
public:
  large_bucket(const window_plan& plan, size_t piece_rows, bool always_spill)
      : plan_{plan}, piece_rows_{piece_rows}, store_{always_spill} {}

  void add_run(const batch& rows) {
    store_.push(frame::of_columns(rows.rows, pack(sort_rows(rows, plan_.all_keys))));
  }

  bool is_merging() const { return runs_.has_value(); }
  bool is_finished() const { return is_merging() && next_piece_ == pieces_.size() && open_.empty(); }
  size_t spilled_bytes() const { return store_.spilled_bytes(); }

  void start_merging() {
    // Each piece visits every run, so with many runs it must be longer.
    constexpr size_t least_rows_per_run = 8;
    const std::vector<frame> frames{store_.frames().begin(), store_.frames().end()};
    runs_.emplace(frames, plan_.all_keys);
    pieces_ = runs_->split(runs_->whole(), std::max(piece_rows_, frames.size() * least_rows_per_run));
  }

  /// Sorts one more piece, and gives the window partitions that are complete with it, which may be none.
  batch next_partitions() {
    if (next_piece_ == pieces_.size())
      return close_open_partition();
    const batch piece = sort_rows(runs_->collect(pieces_[next_piece_++]), plan_.all_keys);
    const size_t last_start = start_of_last_partition(piece);
    if (last_start == 0 && continues_open_partition(piece)) {
      open_.push_back(piece);
      return {};
    }
    if (last_start > 0)
      open_.push_back(piece.slice(0, last_start));
    batch complete = close_open_partition();
    open_.push_back(piece.slice(last_start, piece.rows - last_start));
    return complete;
  }

private:
  size_t start_of_last_partition(const batch& piece) const {
    const buffer<uint8_t> starts = find_partition_starts(pick_columns(piece, plan_.partition_keys));
    return rows_where(starts.span(), true).back();
  }

  bool continues_open_partition(const batch& piece) const {
    return open_.empty() || std::ranges::all_of(plan_.partition_keys, [&](uint32_t key) {
             return compare(open_.back().columns[key].value_at(0), piece.columns[key].value_at(0)) == 0;
           });
  }

  batch close_open_partition() { return concatenate(std::exchange(open_, {})); }

  const window_plan& plan_;
  size_t piece_rows_;
  frame_store store_;
  std::optional<sorted_runs> runs_;
  std::vector<order_range> pieces_;
  size_t next_piece_ = 0;
  std::vector<batch> open_; ///< The rows so far of the window partition that the next piece may continue.
};

class window_source final : public row_source {
public:
  window_source(const window_plan& plan, const query_resources& query)
      : plan_{plan}, always_spill_{query.always_spill()},
        run_rows_{std::max<size_t>(query.frame_bytes() / 8, 1)}, input_{always_spill_} {}

  void accept(uint32_t /*from_stage*/, frame input) override { input_.accept(std::move(input)); }
  void close_input() override { is_closed_ = true; }
  void spill() override { input_.spill(); }
  size_t spilled_bytes() const override { return input_.spilled_bytes() + spilled_run_bytes_; }

  source_output next() override {
    if (!is_closed_)
      return {source_state::needs_input};
    if (rows_given_ < results_.rows) {
      const size_t count = std::min(batch_rows, results_.rows - rows_given_);
      return {.rows = results_.slice(std::exchange(rows_given_, rows_given_ + count), count)};
    }
    results_ = {};
    rows_given_ = 0;
    if (large_)
      advance_large_bucket();
    else if (next_bucket_ < input_.bucket_count())
      start_buckets();
    else
      return {source_state::finished};
    return {};
  }

private:
  void start_buckets() {
    const bucket_range buckets = input_.buckets_from(next_bucket_, std::min(batch_rows, run_rows_));
    next_bucket_ = buckets.end;
    input_.start_reading(buckets);
    // Sorting at once is faster than merging runs, for as long as the copies that it makes fit in memory.
    constexpr size_t most_runs_at_once = 8;
    constexpr size_t bytes_for_each_row = 128;
    const size_t rows = input_.rows_in(buckets);
    const bool is_large = rows > run_rows_ * most_runs_at_once ||
                          (rows > run_rows_ && memory::is_short(rows * bytes_for_each_row));
    if (is_large && !plan_.all_keys.empty())
      large_.emplace(plan_, run_rows_, always_spill_);
    else if (std::optional<batch> whole = input_.read(SIZE_MAX))
      sort_and_compute(std::move(*whole));
  }

  void advance_large_bucket() {
    if (large_->is_finished()) {
      spilled_run_bytes_ += large_->spilled_bytes();
      large_.reset();
    } else if (large_->is_merging()) {
      if (const batch sorted = large_->next_partitions(); sorted.rows > 0)
        compute(sorted, consecutive_rows(0, sorted.rows), pick_columns(sorted, plan_.partition_keys));
    } else if (const std::optional<batch> run = input_.read(run_rows_)) {
      large_->add_run(*run);
    } else {
      large_->start_merging();
    }
  }

  void sort_and_compute(batch rows) {
    batch keyed = rows;
    std::vector<order_key> keys = plan_.all_keys;
    std::vector<uint32_t> partition_keys;
    for (size_t number = 0; number < plan_.partition_keys.size(); ++number) {
      keyed.columns.push_back(with_few_bits(rows.columns[keys[number].column]));
      keys[number].column = keyed.columns.size() - 1;
      partition_keys.push_back(keys[number].column);
    }
    buffer<uint32_t> order = sorted_order(keyed, keys);
    const batch sorted_keys = gather(pick_columns(keyed, partition_keys), order.span());
    compute(std::move(rows), std::move(order), sorted_keys);
  }

  /// Partitions may come in any order, so small numbers can stand for a key's values. They leave more of each
  /// sorted word to the order keys.
  column with_few_bits(const column& key) {
    constexpr uint64_t few_values = uint64_t{1} << 24U;
    if (key.physical_layout() != layout::integers)
      return key;
    if (const auto [min, max] = kernels::find_extremes(key.integers());
        static_cast<uint64_t>(max) - static_cast<uint64_t>(min) < few_values)
      return key;
    const column words = key.with_nulls({});
    numbering_.reset(expected_keys_);
    buffer<int64_t> numbers{key.size()};
    for (size_t first = 0; first < key.size(); first += batch_rows) {
      const column part = words.slice(first, std::min(batch_rows, key.size() - first));
      std::ranges::copy(numbering_.find_or_add({&part, 1}), numbers.begin() + first);
    }
    expected_keys_ = numbering_.size();
    return column::of_integers(numbers.share(), key.nulls());
  }

  void compute(batch rows, buffer<uint32_t> order, const batch& sorted_partition_keys) {
    if (rows.rows > INT32_MAX)
      refuse_column_size();
    sorted_window window{std::move(rows), std::move(order), find_partition_starts(sorted_partition_keys),
                         plan_.order, plan_.axis};
    results_.rows = window.size();
    for (const uint32_t position : plan_.output)
      results_.columns.push_back(window.values(position));
    for (const window_function& function : plan_.functions)
      results_.columns.push_back(evaluate(function, window));
  }

  const window_plan& plan_;
  bool always_spill_;
  size_t run_rows_;
  bucket_reader input_;
  bool is_closed_ = false;
  uint32_t next_bucket_ = 0;
  std::optional<large_bucket> large_;
  size_t spilled_run_bytes_ = 0;
  group_table numbering_{1, 0};
  size_t expected_keys_ = 0;
  batch results_;
  size_t rows_given_ = 0;
};

} // namespace

source_factory prepare_window(stage_context& stage, schema::Window::Reader plan) {
  return [&stage, window = std::make_shared<const window_plan>(plan)](uint32_t) {
    return std::make_unique<window_source>(*window, stage.query);
  };
}

} // namespace volley
