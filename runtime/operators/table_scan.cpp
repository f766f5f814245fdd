#include "runtime/operators/table_scan.hpp"

#include "runtime/base/error.hpp"
#include "runtime/columns/serialization.hpp"
#include "runtime/expressions/serialization.hpp"
#include "runtime/joins/key_filter.hpp"
#include "runtime/operators/stored_filter.hpp"
#include "runtime/sorting/sort_cutoff.hpp"
#include "runtime/storage/segment_cache.hpp"
#include "runtime/storage/table.hpp"

namespace volley {
namespace {

/// What a partition claims at once.
constexpr size_t morsel_rows = 8 * segment_block_rows;

struct scanned_column {
  std::string_view name;
  data_type type;
  const ranking* ranks = nullptr;
  std::unordered_map<std::string_view, size_t> rank_source_of_file;
};

struct scanned_segment {
  scanned_segment(schema::TableScan::ScannedSegment::Reader plan, const segment_share& share)
      : file{view_of(plan.getFile())}, first_row{share.first_row}, end_row{share.end_row},
        visible{read_all(plan.getVisible())} {}

  std::string_view file;
  size_t first_row; ///< Of this worker's share.
  size_t end_row;
  std::vector<time_interval> visible;
  size_t morsels = (end_row - first_row + morsel_rows - 1) / morsel_rows;
  std::atomic<size_t> claimed_morsels = 0;
};

/// What the partitions of a scan share.
struct shared_scan {
  segment_cache& cache;
  std::vector<scanned_column> columns;
  size_t output_count = 0;
  std::vector<expression> filters;
  scan_hints hints;
  /// Rows are stored by time, so when the latest are wanted, the cutoff is soonest found at the end.
  bool goes_backwards = false;
  std::deque<scanned_segment> segments;
  std::atomic<size_t> next_segment = 0;

  /// Null when every row has been claimed.
  scanned_segment* find_work() {
    if (const size_t number = next_segment++; number < segments.size())
      return &segments[number];
    const auto unfinished = std::find_if(segments.rbegin(), segments.rend(), [](const scanned_segment& each) {
      return each.claimed_morsels < each.morsels;
    });
    return unfinished == segments.rend() ? nullptr : &*unfinished;
  }
};

struct scan_filter {
  explicit scan_filter(const expression& condition)
      : tree{condition}, test{condition}, columns{condition.column_ids()} {}

  expression tree;
  evaluator test;
  std::vector<column_id> columns;
  /// For the segment at hand.
  verdict outcome = verdict::unknown;
  bool judges_blocks = false;
  std::optional<stored_filter> in_place;
};

/// A join's filter costs time too, so it rests while it drops few rows.
class join_key_test {
public:
  explicit join_key_test(const scan_hints::join_key& key) : key_{key} {}

  void apply(block_selection& selection, std::vector<segment_column>& columns) {
    constexpr unsigned resting_blocks = 64;
    if (!key_.filter->is_filled() || selection.size() == 0)
      return;
    if (blocks_to_rest_ > 0) {
      --blocks_to_rest_;
      return;
    }
    const size_t tested = selection.size();
    buffer<uint32_t> kept = key_.filter->select(columns[key_.column].read(selection).integers());
    if (kept.size() * 4 > tested * 3)
      blocks_to_rest_ = resting_blocks;
    else
      selection.keep(std::move(kept));
  }

private:
  const scan_hints::join_key& key_;
  unsigned blocks_to_rest_ = 0;
};

/// The condition that a key does not sort after `bound`; nothing if no key does.
std::optional<expression> up_to(const expression& tested, const order_key& key, const value& bound) {
  const expression is_null = expression::call(op::is_null, {tested}, type_kind::boolean);
  if (bound.is_null())
    return key.nulls_last ? std::nullopt : std::optional{is_null};
  const expression within =
      expression::call(key.descending ? op::greater_or_equal : op::less_or_equal,
                       {tested, expression::literal(bound, tested.type())}, type_kind::boolean);
  return key.nulls_last ? within : expression::call(op::any_of, {is_null, within}, type_kind::boolean);
}

class table_source final : public row_source {
public:
  explicit table_source(shared_scan& scan)
      : scan_{scan}, filters_{scan.filters.begin(), scan.filters.end()},
        key_tests_{scan.hints.join_keys.begin(), scan.hints.join_keys.end()} {}

  source_output next() override {
    if (next_row_ == end_row_ && !claim_rows())
      return {source_state::finished};
    // What is left of several blocks makes one batch, since later steps pay for each batch.
    buffer<uint32_t> rows;
    while (next_row_ < end_row_ && rows.size() < batch_rows / 2) {
      block_selection selection{next_row_, std::min(segment_block_rows, end_row_ - next_row_)};
      next_row_ += selection.size();
      apply_filters(selection);
      if (selection.size() * 4 >= selection.block_rows() && rows.empty())
        return output(selection.size(), [&](segment_column& source) { return source.read(selection); });
      rows.append(selection.rows());
    }
    if (rows.empty())
      return {};
    return output(rows.size(), [&](segment_column& source) { return source.read(rows.span()); });
  }

private:
  template <class Reader>
  source_output output(size_t count, const Reader& read_column) {
    batch rows{.rows = count};
    rows.columns.reserve(scan_.output_count);
    for (size_t position = 0; position < scan_.output_count; ++position)
      rows.columns.push_back(read_column(columns_[position]));
    return {.rows = std::move(rows)};
  }

  bool claim_rows() {
    while (current_ == nullptr || !claim_morsel()) {
      current_ = scan_.find_work();
      if (current_ == nullptr)
        return false;
      open_segment();
    }
    return true;
  }

  bool claim_morsel() {
    if (scan_.hints.cutoff)
      follow_cutoff();
    const size_t claimed = current_->claimed_morsels++;
    if (claimed >= current_->morsels)
      return false;
    next_row_ = current_->first_row +
                ((scan_.goes_backwards ? current_->morsels - 1 - claimed : claimed) * morsel_rows);
    end_row_ = std::min(next_row_ + morsel_rows, current_->end_row);
    return true;
  }

  void skip_segment() { current_->claimed_morsels = current_->morsels; }

  void follow_cutoff() {
    std::optional<value> bound = scan_.hints.cutoff->bound();
    if (bound == cutoff_bound_)
      return;
    cutoff_bound_ = std::move(bound);
    const scanned_column& key = scan_.columns[scan_.hints.cutoff_column];
    const bool has_lists = key.type.physical_layout() == layout::lists;
    const expression tested = expression::column(0, key.ranks != nullptr ? type_kind::bigint : key.type);
    const auto condition =
        has_lists ? std::nullopt : up_to(tested, scan_.hints.cutoff->key(), *cutoff_bound_);
    cutoff_filter_ =
        condition ? stored_filter::of(*condition, columns_[scan_.hints.cutoff_column]) : std::nullopt;
    if (cutoff_filter_ && cutoff_filter_->outcome() == verdict::no_row)
      skip_segment();
  }

  void open_segment() {
    segment_ = scan_.cache.open(std::string{current_->file});
    VOLLEY_ASSERT(segment_->rows() >= current_->end_row);
    columns_.clear();
    for (const scanned_column& wanted : scan_.columns) {
      const stored_column* const stored = segment_->find_column(wanted.name);
      const bool is_ranked = wanted.ranks != nullptr && stored != nullptr;
      columns_.emplace_back(stored, wanted.type, wanted.ranks,
                            is_ranked ? wanted.rank_source_of_file.at(current_->file) : 0);
    }
    for (scan_filter& filter : filters_) {
      filter.in_place = filter.columns.size() == 1
                            ? stored_filter::of(filter.tree, columns_[filter.columns.front()])
                            : std::nullopt;
      filter.outcome = filter.in_place ? filter.in_place->outcome() : judge(filter, std::nullopt);
      filter.judges_blocks =
          current_->end_row > segment_block_rows &&
          std::ranges::any_of(filter.columns, [&](column_id id) { return columns_[id].is_clustered(); });
      if (filter.outcome == verdict::no_row)
        skip_segment();
    }
    cutoff_bound_.reset();
    cutoff_filter_.reset();
  }

  verdict judge(const scan_filter& filter, std::optional<size_t> block) const {
    const value_bounds result =
        bounds_of(filter.tree, [&](column_id id) { return columns_[id].bounds(block); });
    if (!result.range || result.range->min != result.range->max)
      return verdict::unknown;
    if (result.range->max == 0)
      return verdict::no_row;
    return result.nullable ? verdict::unknown : verdict::every_row;
  }

  void apply_filters(block_selection& selection) {
    if (cutoff_filter_)
      cutoff_filter_->apply(selection);
    for (const scan_filter& filter : filters_)
      if (filter.in_place && selection.size() > 0)
        filter.in_place->apply(selection);
    if (!current_->visible.empty() && selection.size() > 0)
      drop_hidden_rows(selection);
    for (scan_filter& filter : filters_) {
      if (filter.in_place)
        continue;
      const bool judges_block = filter.outcome == verdict::unknown && filter.judges_blocks;
      const verdict outcome = judges_block ? judge(filter, selection.block()) : filter.outcome;
      if (outcome == verdict::no_row || selection.size() == 0)
        return selection.keep({});
      if (outcome == verdict::every_row)
        continue;
      batch rows{std::vector<column>(filter.columns.empty() ? 0 : filter.columns.back() + 1),
                 selection.size()};
      for (const column_id id : filter.columns)
        rows.columns[id] = columns_[id].read(selection);
      selection.keep(filter.test.select(rows));
    }
    for (join_key_test& test : key_tests_)
      test.apply(selection, columns_);
  }

  void drop_hidden_rows(block_selection& selection) const {
    segment_column stored_times{segment_->find_column(time_column), type_kind::timestamp, nullptr, 0};
    const column times = stored_times.read(selection);
    buffer<uint32_t> kept;
    for (uint32_t row = 0; row < times.size(); ++row) {
      const auto holds_row = [&](const time_interval& shown) {
        return shown.contains(times.integers()[row]);
      };
      if (std::ranges::any_of(current_->visible, holds_row))
        kept.push_back(row);
    }
    selection.keep(std::move(kept));
  }

  shared_scan& scan_;
  std::vector<scan_filter> filters_;
  std::vector<join_key_test> key_tests_;
  scanned_segment* current_ = nullptr;
  std::shared_ptr<const segment> segment_;
  std::vector<segment_column> columns_;
  std::optional<value> cutoff_bound_;
  std::optional<stored_filter> cutoff_filter_;
  size_t next_row_ = 0;
  size_t end_row_ = 0;
};

scanned_column read_scanned_column(query_resources& query, schema::TableScan::ScannedColumn::Reader plan) {
  scanned_column scanned{.name = view_of(plan.getName()), .type = read(plan.getType())};
  if (plan.getRanking() < 0)
    return scanned;
  scanned.ranks = &query.find_ranking(plan.getRanking());
  size_t number = 0;
  for (const auto source : query.plan().root().getRankings()[plan.getRanking()].getSources()) {
    for (const auto file : source.getFiles()) {
      if (view_of(source.getColumn()) == scanned.name)
        scanned.rank_source_of_file.emplace(view_of(file), number);
      ++number;
    }
  }
  return scanned;
}

} // namespace

source_factory prepare_table_scan(stage_context& stage, schema::TableScan::Reader plan, scan_hints hints) {
  const std::shared_ptr<shared_scan> scan{new shared_scan{.cache = stage.query.segments(),
                                                          .output_count = plan.getOutputCount(),
                                                          .filters = read_expressions(plan.getFilters()),
                                                          .hints = std::move(hints)}};
  for (const auto scanned : plan.getColumns())
    scan->columns.push_back(read_scanned_column(stage.query, scanned));
  scan->goes_backwards = scan->hints.cutoff && scan->hints.cutoff->key().descending &&
                         scan->columns[scan->hints.cutoff_column].name == time_column;
  const auto segments = plan.getSegments();
  std::vector<segment_share> shares = stage.placement.segments;
  if (scan->goes_backwards)
    std::ranges::reverse(shares);
  for (const segment_share& share : shares)
    scan->segments.emplace_back(segments[share.number], share);
  return [scan](uint32_t) { return std::make_unique<table_source>(*scan); };
}

} // namespace volley
