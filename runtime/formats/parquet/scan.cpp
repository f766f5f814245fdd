#include "runtime/formats/parquet/scan.hpp"

#include "runtime/columns/column_builder.hpp"
#include "runtime/formats/parquet/chunk_reader.hpp"
#include "runtime/formats/parquet/column_converter.hpp"
#include "runtime/formats/parquet/column_facts.hpp"
#include "runtime/formats/parquet/group_pruning.hpp"

#include <mutex>

namespace volley::parquet {
namespace {

/// A row group, and where it lies.
struct group_place {
  const input_file* source = nullptr;
  std::shared_ptr<const parquet_file> file;
  size_t index = 0;
  uint64_t rows_before = 0;

  const thrift::RowGroup& group() const { return file->row_groups()[index]; }
};

/// Deals out one worker's row groups to any number of threads.
class group_dealer {
public:
  group_dealer(std::vector<input_file> files, const read_options& options)
      : files_{std::move(files)}, shares_{share_of(files_, options)} {}

  std::optional<group_place> deal() {
    const std::scoped_lock lock{mutex_};
    for (; share_index_ < shares_.size(); ++share_index_, next_ = {}) {
      const file_share& share = shares_[share_index_];
      if (share.file->size_bytes == 0) // Some writers leave such files beside the others.
        continue;
      if (!next_.file)
        next_ = {.source = share.file, .file = std::make_shared<const parquet_file>(*share.file)};
      const size_t group_count = next_.file->row_groups().size();
      while (next_.index < group_count) {
        group_place place = next_;
        next_.rows_before += place.group().row_count;
        ++next_.index;
        const uint64_t start = share.file->size_bytes * place.index / group_count;
        if (start >= share.first_byte && start < share.end_byte && place.group().row_count > 0)
          return place;
      }
    }
    return std::nullopt;
  }

private:
  std::vector<input_file> files_;
  std::vector<file_share> shares_;
  std::mutex mutex_;
  size_t share_index_ = 0;
  group_place next_;
};

/// One column of one row group.
class column_reader {
public:
  column_reader(const group_place& place, const field& wanted, bool removes_null_bytes)
      : place_{&place}, wanted_{&wanted}, stored_{place.file->find_column(wanted.name)},
        converter_{wanted.type, removes_null_bytes} {
    if (stored_ != nullptr)
      add_chunks(*stored_);
  }

  column read(size_t rows, bool is_last, std::vector<bad_row>& bad_rows) {
    if (stored_ == nullptr)
      return repeat_value(wanted_->type, {}, rows);
    const chunk_reader* current = &chunks_.front();
    try {
      std::vector<leaf_entries> leaves;
      for (chunk_reader& chunk : chunks_) {
        current = &chunk;
        leaves.push_back(chunk.read(rows));
        if (is_last && !chunk.is_at_end())
          throw damage{"The column has more rows than its row group."};
      }
      return converter_.convert(assemble(*stored_, leaves), *stored_, bad_rows);
    } catch (const damage& found) {
      throw unreadable_input(place_->source->path,
                             fmt::format("row group [{}], column [{}], the page at byte [{}]",
                                         place_->index + 1, wanted_->name, current->page_offset()),
                             found.what());
    }
  }

  /// Unpacked, as the footer gives it.
  double stored_bytes() const {
    double bytes = 0;
    for (size_t index = 0; index < chunks_.size(); ++index)
      bytes += static_cast<double>(
          place_->group().chunks[stored_->first_leaf + index].metadata.uncompressed_bytes);
    return bytes;
  }

private:
  void add_chunks(const shape& node) {
    if (node.kind == shape::form::single)
      chunks_.emplace_back(*place_->file, place_->group().chunks[node.first_leaf].metadata, node.values);
    for (const shape& child : node.children)
      add_chunks(child);
  }

  const group_place* place_;
  const field* wanted_;
  const shape* stored_; ///< Null if the file lacks the column.
  std::vector<chunk_reader> chunks_;
  column_converter converter_;
};

class parquet_scan final : public format_scan {
public:
  parquet_scan(std::vector<input_file> files, std::vector<field> columns, fact_map facts,
               const read_options& options)
      : groups_{std::move(files), options}, columns_{std::move(columns)}, facts_{std::move(facts)},
        options_{options}, bad_rows_{options.max_parse_exceptions} {}

  std::unique_ptr<format_reader> make_reader() override { return std::make_unique<reader>(*this); }

private:
  class reader final : public format_reader {
  public:
    explicit reader(parquet_scan& scan) : scan_{scan} {
      for (const field& wanted : scan.columns_)
        checks_.emplace_back(scan.facts_, wanted);
    }

    std::optional<file_rows> next() override {
      if (rows_left_ == 0 && !start_group())
        return std::nullopt;
      if (rows_left_ == 0)
        return file_rows{};
      batch rows{.rows = std::min<uint64_t>(rows_left_, rows_at_once_)};
      buffer<uint8_t> is_bad;
      for (size_t index = 0; index < readers_.size(); ++index) {
        std::vector<bad_row> bad_rows;
        rows.columns.push_back(readers_[index].read(rows.rows, rows.rows == rows_left_, bad_rows));
        for (const bad_row& bad : bad_rows) {
          is_bad.resize(rows.rows, 0);
          if (std::exchange(is_bad[bad.row], 1) == 0 && !scan_.bad_rows_.take_one())
            refuse(bad, scan_.columns_[index].name);
        }
      }
      rows_left_ -= rows.rows;
      if (!is_bad.empty())
        rows = gather(rows, rows_where(is_bad.span(), false).span());
      check_facts(rows);
      return file_rows{std::move(rows), place_.source};
    }

  private:
    /// False at the end. A group that the filters rule out has no rows left.
    bool start_group() {
      readers_.clear();
      std::optional<group_place> dealt = scan_.groups_.deal();
      if (!dealt)
        return false;
      place_ = std::move(*dealt);
      if (is_ruled_out(*place_.file, place_.group(), scan_.columns_, scan_.options_))
        return true;
      rows_left_ = place_.group().row_count;
      for (const field& wanted : scan_.columns_)
        readers_.emplace_back(place_, wanted, scan_.options_.remove_null_bytes);
      rows_at_once_ = choose_batch_rows();
      return true;
    }

    void check_facts(const batch& rows) {
      for (size_t index = 0; index < checks_.size(); ++index)
        if (!checks_[index].passes(rows.columns[index]))
          throw unreadable_input(
              place_.source->path,
              fmt::format("row group [{}], column [{}]", place_.index + 1, scan_.columns_[index].name),
              "A value contradicts the file's statistics, or the file changed while it was being read.");
    }

    /// Fewer than usual if the rows are large, such as documents or pictures.
    size_t choose_batch_rows() const {
      constexpr double wanted_batch_bytes = 16 << 20;
      double bytes = 1;
      for (const column_reader& each : readers_)
        bytes += each.stored_bytes();
      const double fitting_rows = wanted_batch_bytes / bytes * static_cast<double>(rows_left_);
      return static_cast<size_t>(std::clamp<double>(fitting_rows, 1, batch_rows));
    }

    [[noreturn]] void refuse(const bad_row& bad, std::string_view column_name) const {
      const uint64_t row = place_.rows_before + place_.group().row_count - rows_left_ + bad.row + 1;
      scan_.bad_rows_.refuse(unreadable_input(
          place_.source->path, fmt::format("row [{}], column [{}]", row, column_name), bad.reason));
    }

    parquet_scan& scan_;
    group_place place_;
    std::vector<column_reader> readers_;
    std::vector<fact_check> checks_;
    uint64_t rows_left_ = 0;
    size_t rows_at_once_ = batch_rows;
  };

  group_dealer groups_;
  std::vector<field> columns_;
  fact_map facts_;
  read_options options_;
  bad_row_allowance bad_rows_;
};

} // namespace

std::unique_ptr<format_scan> open_scan(std::vector<input_file> files, std::vector<field> columns,
                                       fact_map facts, const read_options& options) {
  return std::make_unique<parquet_scan>(std::move(files), std::move(columns), std::move(facts), options);
}

} // namespace volley::parquet
