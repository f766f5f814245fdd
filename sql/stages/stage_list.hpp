#pragma once

#include "runtime/execution/query_plan.hpp"
#include "sql/optimizer/planning_context.hpp"
#include "sql/stages/pipeline.hpp"

#include <capnp/message.h>

namespace volley {

/// The finished stages of a query, and the rankings that they use.
class stage_list {
public:
  pipeline start(std::string source_name, double rows);
  /// Gives the stage's number.
  uint32_t finish(pipeline rows, std::string_view output_name);
  uint32_t next_number() const { return stages_.size(); }
  schema::Stage::Builder stage(uint32_t number) { return stages_.at(number).get(); }

  /// The first use of a ranking adds the stage that builds it.
  uint32_t number_of(const std::shared_ptr<const text_ranking>& ranking);

  query_plan to_plan(const query_settings& settings) &&;

private:
  capnp::MallocMessageBuilder message_;
  schema::QueryPlan::Builder root_ = message_.initRoot<schema::QueryPlan>();
  std::vector<capnp::Orphan<schema::Stage>> stages_;
  std::vector<std::shared_ptr<const text_ranking>> rankings_;
};

} // namespace volley
