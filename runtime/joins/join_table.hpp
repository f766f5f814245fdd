#pragma once

#include "runtime/base/shared_tasks.hpp"
#include "runtime/frames/packed_column.hpp"
#include "runtime/joins/join_index.hpp"
#include "runtime/joins/join_plan.hpp"
#include "runtime/joins/key_filter.hpp"

namespace volley {

/// Some of a join's build rows.
struct build_part {
  std::vector<packed_column> columns;
  size_t rows = 0;
};

/// A join's build side: its rows as narrow columns, and an index of their keys. Once it is built, any number
/// of partitions may probe it.
class join_table {
public:
  /// `filter`, if given, is filled with the first key too.
  join_table(const join_plan& plan, std::vector<build_part> parts, bool sorts,
             std::shared_ptr<key_filter> filter = {});

  /// The rest may be used when these tasks are complete.
  void add_build_tasks(shared_tasks& tasks);

  size_t rows() const { return first_rows_.back(); }
  const join_index& index() const { return *index_; }
  /// Whether rows with the same code surely have the same key.
  bool codes_are_keys() const { return greatest_code_ != 0; }

  /// For each probe row, a link to its first candidate; see `join_index`.
  buffer<uint32_t> find(std::span<const column> keys, size_t rows) const;

  /// Of one of `stored_build_columns`. A row may be `no_row` only if `may_miss`.
  column gather_column(size_t position, row_span rows, bool may_miss) const;
  /// Only where codes are not keys.
  column gather_key(size_t number, row_span rows) const;

private:
  void choose_index();
  void store_column(size_t position);
  void measure_number_keys();
  kernels::extremes find_key_extremes(size_t number) const;
  coded_rows code_part(size_t number) const;
  column key_of(const build_part& part, size_t number, size_t first, size_t count) const;
  void fill_filter();
  buffer<uint64_t> codes_of(std::span<const column> keys, size_t rows) const;

  const join_plan& plan_;
  std::vector<build_part> parts_;
  bool sorts_;
  std::shared_ptr<key_filter> filter_;
  std::vector<size_t> first_rows_; ///< Of each part, and last, the number of rows.
  std::vector<uint32_t> stored_positions_;
  std::vector<packed_column> columns_;
  std::vector<std::shared_ptr<const column>> flat_texts_; ///< Of columns that hold uncoded text.
  /// If the keys are numbers whose ranges fit in one word together, a code is their position in those ranges.
  std::vector<kernels::extremes> key_extremes_;
  uint64_t greatest_code_ = 0;
  std::unique_ptr<join_index> index_;
};

} // namespace volley
