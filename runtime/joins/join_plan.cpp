#include "runtime/joins/join_plan.hpp"

#include "runtime/base/error.hpp"
#include "runtime/columns/gather.hpp"
#include "runtime/columns/key_encoding.hpp"
#include "runtime/columns/serialization.hpp"
#include "runtime/expressions/serialization.hpp"

#include <set>

namespace volley {

std::vector<column> join_side::keys_of(const batch& rows) const {
  std::vector<column> found;
  found.reserve(keys.size());
  for (size_t number = 0; number < keys.size(); ++number)
    found.push_back(key_from(number, rows.columns[keys[number]]));
  return found;
}

column join_side::key_from(size_t number, const column& values) const {
  if (types.empty() || !types[keys[number]].is_multi_value())
    return as_key(values);
  if (has_several_elements(values))
    throw query_error{error_category::invalid_input,
                      "Joining against a multi-value dimension is not supported."}
        .hint("Join on UNNEST(MV_TO_ARRAY(...)) to match each of its values.");
  return as_key(only_elements(values));
}

join_plan::join_plan(schema::Join::Reader plan)
    : kind{plan.getKind()},
      probe{read_all(plan.getProbeKeys()), read_all(plan.getProbeOutput()), read_all(plan.getProbeTypes())},
      build{read_all(plan.getBuildKeys()), read_all(plan.getBuildOutput()), read_all(plan.getBuildTypes())},
      nulls_match{read_all(plan.getNullsMatch())} {
  nulls_match.resize(probe.keys.size());
  if (plan.hasResidual())
    residual = read_expression(plan.getResidual());
}

bool join_plan::is_number_key(size_t number) const {
  const layout shape = build.types[build.keys[number]].physical_layout();
  return !nulls_match[number] && (shape == layout::integers || shape == layout::reals);
}

bool join_plan::tests_existence() const {
  return kind == schema::JoinKind::SEMI || kind == schema::JoinKind::ANTI || kind == schema::JoinKind::MARK;
}

bool join_plan::keeps_unmatched_probe_rows() const {
  return kind == schema::JoinKind::LEFT || kind == schema::JoinKind::FULL || kind == schema::JoinKind::SINGLE;
}

bool join_plan::keeps_unmatched_build_rows() const {
  return kind == schema::JoinKind::RIGHT || kind == schema::JoinKind::FULL;
}

std::vector<uint32_t> join_plan::stored_build_columns() const {
  std::set<uint32_t> stored{build.output.begin(), build.output.end()};
  if (residual)
    for (const column_id id : residual->column_ids())
      if (id >= probe.types.size())
        stored.insert(id - probe.types.size());
  return {stored.begin(), stored.end()};
}

} // namespace volley
