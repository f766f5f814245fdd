#include "runtime/operators/table_scan.hpp"

#include "runtime/base/error.hpp"
#include "runtime/columns/serialization.hpp"
#include "runtime/expressions/serialization.hpp"
#include "runtime/joins/key_filter.hpp"
#include "runtime/operators/segment_column.hpp"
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
      : file{view_of(plan.getFile())}, rows{share.end_row}, visible{read_all(plan.getVisible())},
        next_row{share.first_row} {}

  std::string_view file;
  size_t rows; ///< Up to the end of this worker's share.
  std::vector<time_interval> visible;
  std::atomic<size_t> next_row;
};

/// What the partitions of a scan share.
struct shared_scan {
  segment_cache& cache;
  std::vector<scanned_column> columns;
  size_t output_count = 0;
  std::vector<expression> filters;
  std::vector<scanned_join_key> join_keys;
  std::deque<scanned_segment> segments;
  std::atomic<size_t> next_segment = 0;

  /// Null when every row has been claimed.
  scanned_segment* find_work() {
    if (const size_t number = next_segment++; number < segments.size())
      return &segments[number];
    const auto unfinished = std::find_if(segments.rbegin(), segments.rend(), [](const scanned_segment& each) {
      return each.next_row < each.rows;
    });
    return unfinished == segments.rend() ? nullptr : &*unfinished;
  }
};

/// The rows of one block that have passed the filters so far.
class block_selection {
public:
  block_selection(size_t first, size_t count) : first_{first}, count_{count} {}

  size_t size() const { return count_; }
  bool is_whole() const { return is_whole_; }
  size_t block() const { return first_ / segment_block_rows; }

  column read(segment_column& source) const {
    return is_whole_ ? source.read(first_, count_) : source.read(rows_.span());
  }

  /// `kept` are positions among the rows selected so far.
  void keep(buffer<uint32_t> kept) {
    if (kept.size() == count_)
      return;
    const auto first = static_cast<uint32_t>(first_);
    if (is_whole_)
      std::ranges::for_each(kept, [first](uint32_t& row) { row += first; });
    else
      std::ranges::for_each(kept, [rows = rows_.data()](uint32_t& row) { row = rows[row]; });
    rows_ = std::move(kept);
    count_ = rows_.size();
    is_whole_ = false;
  }

  void append_to(buffer<uint32_t>& rows) const {
    rows.append(is_whole_ ? consecutive_rows(first_, count_).span() : rows_.span());
  }

private:
  size_t first_;
  size_t count_;
  bool is_whole_ = true;
  buffer<uint32_t> rows_;
};

enum class verdict : uint8_t { no_row, every_row, unknown };

struct scan_filter {
  explicit scan_filter(const expression& condition)
      : tree{condition}, test{condition}, columns{condition.column_ids()} {}

  expression tree;
  evaluator test;
  std::vector<column_id> columns;
  /// For the segment at hand.
  verdict outcome = verdict::unknown;
  bool judges_blocks = false;
};

/// A join's filter costs time too, so it rests while it drops few rows.
class join_key_test {
public:
  explicit join_key_test(const scanned_join_key& key) : key_{key} {}

  void apply(block_selection& selection, std::vector<segment_column>& columns) {
    constexpr unsigned resting_blocks = 64;
    if (!key_.filter->is_filled() || selection.size() == 0)
      return;
    if (blocks_to_rest_ > 0) {
      --blocks_to_rest_;
      return;
    }
    const size_t tested = selection.size();
    buffer<uint32_t> kept = key_.filter->select(selection.read(columns[key_.column]).integers());
    if (kept.size() * 4 > tested * 3)
      blocks_to_rest_ = resting_blocks;
    else
      selection.keep(std::move(kept));
  }

private:
  const scanned_join_key& key_;
  unsigned blocks_to_rest_ = 0;
};

class table_source final : public row_source {
public:
  explicit table_source(shared_scan& scan)
      : scan_{scan}, filters_{scan.filters.begin(), scan.filters.end()},
        key_tests_{scan.join_keys.begin(), scan.join_keys.end()} {}

  source_output next() override {
    if (next_row_ == end_row_ && !claim_rows())
      return {source_state::finished};
    // What is left of several blocks makes one batch, since later steps pay for each batch.
    buffer<uint32_t> rows;
    while (next_row_ < end_row_ && rows.size() < batch_rows / 2) {
      block_selection selection{next_row_, std::min(segment_block_rows, end_row_ - next_row_)};
      next_row_ += selection.size();
      apply_filters(selection);
      if (selection.is_whole() && rows.empty())
        return output(selection.size(), [&](segment_column& source) { return selection.read(source); });
      selection.append_to(rows);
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
    while (true) {
      if (current_ != nullptr) {
        next_row_ = std::min(current_->next_row.fetch_add(morsel_rows), current_->rows);
        end_row_ = std::min(next_row_ + morsel_rows, current_->rows);
        if (next_row_ < end_row_)
          return true;
      }
      current_ = scan_.find_work();
      if (current_ == nullptr)
        return false;
      open_segment();
    }
  }

  void open_segment() {
    segment_ = scan_.cache.open(std::string{current_->file});
    VOLLEY_ASSERT(segment_->rows() >= current_->rows);
    columns_.clear();
    for (const scanned_column& wanted : scan_.columns) {
      const stored_column* const stored = segment_->find_column(wanted.name);
      const bool is_ranked = wanted.ranks != nullptr && stored != nullptr;
      columns_.emplace_back(stored, wanted.type, wanted.ranks,
                            is_ranked ? wanted.rank_source_of_file.at(current_->file) : 0);
    }
    for (scan_filter& filter : filters_) {
      filter.outcome = judge(filter, std::nullopt);
      filter.judges_blocks =
          current_->rows > segment_block_rows &&
          std::ranges::any_of(filter.columns, [&](column_id id) { return columns_[id].is_clustered(); });
      if (filter.outcome == verdict::no_row)
        current_->next_row = current_->rows;
    }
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
    if (!current_->visible.empty())
      drop_hidden_rows(selection);
    for (scan_filter& filter : filters_) {
      const bool judges_block = filter.outcome == verdict::unknown && filter.judges_blocks;
      const verdict outcome = judges_block ? judge(filter, selection.block()) : filter.outcome;
      if (outcome == verdict::no_row || selection.size() == 0)
        return selection.keep({});
      if (outcome == verdict::every_row)
        continue;
      batch rows{std::vector<column>(filter.columns.empty() ? 0 : filter.columns.back() + 1),
                 selection.size()};
      for (const column_id id : filter.columns)
        rows.columns[id] = selection.read(columns_[id]);
      selection.keep(filter.test.select(rows));
    }
    for (join_key_test& test : key_tests_)
      test.apply(selection, columns_);
  }

  void drop_hidden_rows(block_selection& selection) const {
    segment_column stored_times{segment_->find_column(time_column), type_kind::timestamp, nullptr, 0};
    const column times = selection.read(stored_times);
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

source_factory prepare_table_scan(stage_context& stage, schema::TableScan::Reader plan,
                                  std::vector<scanned_join_key> join_keys) {
  const std::shared_ptr<shared_scan> scan{new shared_scan{.cache = stage.query.segments(),
                                                          .output_count = plan.getOutputCount(),
                                                          .filters = read_expressions(plan.getFilters()),
                                                          .join_keys = std::move(join_keys)}};
  for (const auto scanned : plan.getColumns())
    scan->columns.push_back(read_scanned_column(stage.query, scanned));
  const auto segments = plan.getSegments();
  for (const segment_share& share : stage.placement.segments)
    scan->segments.emplace_back(segments[share.number], share);
  return [scan](uint32_t) { return std::make_unique<table_source>(*scan); };
}

} // namespace volley
