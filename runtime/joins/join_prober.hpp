#pragma once

#include "runtime/expressions/evaluator.hpp"
#include "runtime/joins/join_table.hpp"
#include "runtime/operators/operator.hpp"

namespace volley {

/// Joins batches with a table, for every kind of join. However many rows match, it gives about a batch at a
/// time, in the order of the probe rows.
class join_prober final : public row_step {
public:
  explicit join_prober(const join_plan& plan);

  /// The table must outlive its use.
  void use_table(const join_table& table);

  void push(batch rows) override;
  std::optional<batch> pull() override;
  bool is_satisfied() const override;

  /// For right and full joins, after the last probe row: the next build rows that matched nothing.
  std::optional<batch> pull_unmatched_build_rows();

private:
  /// Pairs of a probe row and a build row, ordered by the probe row.
  struct row_pairs {
    buffer<uint32_t> probe;
    buffer<uint32_t> build;

    size_t size() const { return probe.size(); }
    void keep(row_span positions);
  };

  batch join_next_rows();
  row_pairs take_heads();
  row_pairs walk_lists();
  void drop_false_pairs(row_pairs& pairs);
  void drop_unequal_keys(row_pairs& pairs, size_t number) const;
  row_pairs add_unmatched_probe_rows(const row_pairs& pairs, uint32_t first_row);

  std::optional<batch> test_existence();
  void test_some_candidates();
  batch output_of_existence_test() const;

  bool pairs_need_checks() const { return residual_ || !table_->codes_are_keys(); }

  const join_plan& plan_;
  std::optional<evaluator> residual_;
  std::vector<column_id> residual_columns_;
  const join_table* table_ = nullptr;
  buffer<uint8_t> build_row_matched_;
  size_t next_build_row_ = 0;

  batch rows_;
  std::vector<column> keys_;
  buffer<uint32_t> links_;     ///< Each probe row's next candidate.
  buffer<uint32_t> matched_;   ///< Whether each probe row has matched.
  buffer<uint32_t> undecided_; ///< The probe rows with candidates left.
  size_t next_candidate_ = 0;  ///< Among those.
  uint32_t next_row_ = 0;
};

} // namespace volley
