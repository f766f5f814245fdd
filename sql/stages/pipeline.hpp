#pragma once

#include "schema/plan.capnp.h"
#include "sql/optimizer/predicates.hpp"

#include <capnp/orphan.h>

namespace volley {

using positions = std::vector<uint32_t>;

/// A stage that is still being written: a source, some steps, then an output. It knows where each logical
/// column lies in its batches, which may also hold columns that nothing reads any more.
class pipeline {
public:
  /// `rows` estimates how many the source reads.
  pipeline(capnp::Orphanage arena, std::string source_name, double rows);

  schema::Source::Builder source() { return stage_.get().getSource(); }
  schema::Step::Builder add_step(std::string_view name);
  schema::Output::Builder output() { return stage_.get().getOutput(); }

  void run_as_single_partition() { stage_.get().setSinglePartition(true); }
  bool is_single_partition() { return stage_.get().getSinglePartition(); }
  /// Records that about so many rows pass some point.
  void expect_rows(double rows);
  /// Takes that back, for a source that stops early.
  void expect_at_most(double rows) { stage_.get().setEstimatedRows(rows); }

  /// Says that batches now hold exactly these columns.
  void set_columns(const std::vector<plan_column>& columns);
  const std::vector<data_type>& types() const { return types_; }
  uint32_t position_of(column_id id) const { return position_of_.at(id); }
  positions positions_of(const std::vector<plan_column>& columns) const;
  /// `tree` over positions in place of ids.
  expression positioned(const expression& tree) const;

  /// Makes batches hold exactly `trees`, in order. An id that is listed twice names its last position.
  void arrange(const expression_list& trees);
  /// Makes batches hold exactly `trees`, each once, and gives their positions.
  positions keep_only(const expression_list& trees);
  /// Makes batches hold `trees` and `kept` among others, and gives the positions of `trees`. It adds a step
  /// only if something must be computed.
  positions provide(const expression_list& trees, const std::vector<plan_column>& kept = {});
  /// Lets `id` name the column at `position`.
  void name_position(uint32_t position, column_id id) { position_of_[id] = position; }
  /// For a step that replaced one column.
  void replace_column(uint32_t position, const plan_column& column);

  capnp::Orphan<schema::Stage> finish(std::string_view output_name) &&;

private:
  capnp::Orphanage arena_;
  capnp::Orphan<schema::Stage> stage_;
  std::vector<capnp::Orphan<schema::Step>> steps_;
  std::string description_;
  std::vector<data_type> types_;
  std::map<column_id, uint32_t> position_of_;
};

} // namespace volley
