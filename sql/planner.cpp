#include "sql/planner.hpp"

#include "sql/optimizer/rewriting.hpp"
#include "sql/optimizer/rules.hpp"
#include "sql/stages/stage_splitter.hpp"

namespace volley {

compiled_query plan_query(logical_query query, const query_settings& settings, std::string_view result_format,
                          const planning_environment& environment) {
  compiled_query compiled{.settings = settings, .target = std::move(query.target)};
  std::vector<plan_column> outputs;
  for (const auto& [name, id] : query.outputs) {
    outputs.push_back({id, column_of(query.root, id).type, name});
    compiled.columns.push_back({name, outputs.back().type});
  }
  column_set needed = ids_of(outputs);
  if (compiled.target && !compiled.target->exported) {
    needed.insert(compiled.target->clustered_by.begin(), compiled.target->clustered_by.end());
    query.root = without_order(query.root);
  }

  planning_context context{settings, environment.memory_bytes, query.ids};
  const plan root = optimize(selected(query.root, columns_in(query.root, needed)), context);
  if (!compiled.target)
    compiled.stages =
        stage_splitter{context}.for_result(root, outputs, settings.full_report ? "array" : result_format);
  else if (compiled.target->exported)
    compiled.stages = stage_splitter{context}.for_export(root, outputs, *compiled.target->exported);
  else
    compiled.stages =
        stage_splitter{context}.for_ingestion(root, outputs, *compiled.target, environment.segment_folder);
  return compiled;
}

} // namespace volley
