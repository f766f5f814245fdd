#include "sql/stages/pipeline.hpp"

#include "runtime/columns/serialization.hpp"
#include "runtime/expressions/serialization.hpp"

#include <algorithm>
#include <unordered_map>

namespace volley {

pipeline::pipeline(capnp::Orphanage arena, std::string source_name, double rows)
    : arena_{arena}, stage_{arena.newOrphan<schema::Stage>()}, description_{std::move(source_name)} {
  expect_rows(rows);
}

schema::Step::Builder pipeline::add_step(std::string_view name) {
  description_.append(", ").append(name);
  return steps_.emplace_back(arena_.newOrphan<schema::Step>()).get();
}

void pipeline::expect_rows(double rows) {
  stage_.get().setEstimatedRows(std::max(rows, stage_.get().getEstimatedRows()));
}

void pipeline::set_columns(const std::vector<plan_column>& columns) {
  types_.clear();
  position_of_.clear();
  for (const plan_column& column : columns) {
    position_of_[column.id] = types_.size();
    types_.push_back(column.type);
  }
}

positions pipeline::positions_of(const std::vector<plan_column>& columns) const {
  positions found;
  found.reserve(columns.size());
  for (const plan_column& column : columns)
    found.push_back(position_of(column.id));
  return found;
}

expression pipeline::positioned(const expression& tree) const {
  return tree.replace_columns(
      [&](const expression& column) { return expression::column(position_of(column.id()), column.type()); });
}

void pipeline::arrange(const expression_list& trees) {
  bool is_unchanged = trees.size() == types_.size();
  for (uint32_t position = 0; is_unchanged && position < trees.size(); ++position)
    is_unchanged = trees[position].is_column() && position_of(trees[position].id()) == position;
  if (is_unchanged)
    return;

  auto written = add_step("project").initProject(trees.size());
  for (uint32_t position = 0; position < trees.size(); ++position)
    write(positioned(trees[position]), written[position]);
  set_columns({});
  for (const expression& tree : trees) {
    if (tree.is_column())
      name_position(types_.size(), tree.id());
    types_.push_back(tree.type());
  }
}

positions pipeline::keep_only(const expression_list& trees) {
  expression_list distinct = without_repeats(trees);
  // In the order in which they already lie, there may be nothing to do.
  std::ranges::sort(distinct, {}, [&](const expression& tree) {
    return tree.is_column() ? position_of(tree.id()) : types_.size();
  });
  arrange(distinct);
  std::unordered_map<expression, uint32_t, expression_hash> places;
  for (uint32_t place = 0; place < distinct.size(); ++place)
    places[distinct[place]] = place;
  positions found;
  found.reserve(trees.size());
  for (const expression& tree : trees)
    found.push_back(places.at(tree));
  return found;
}

positions pipeline::provide(const expression_list& trees, const std::vector<plan_column>& kept) {
  positions found;
  if (std::ranges::all_of(trees, &expression::is_column)) {
    for (const expression& tree : trees)
      found.push_back(position_of(tree.id()));
    return found;
  }
  expression_list all = trees;
  for (const plan_column& column : kept)
    all.push_back(column.reference());
  found = keep_only(all);
  found.resize(trees.size());
  return found;
}

void pipeline::replace_column(uint32_t position, const plan_column& column) {
  std::erase_if(position_of_, [&](const auto& entry) { return entry.second == position; });
  name_position(position, column.id);
  types_[position] = column.type;
}

capnp::Orphan<schema::Stage> pipeline::finish(std::string_view output_name) && {
  auto steps = stage_.get().initSteps(steps_.size());
  for (unsigned place = 0; place < steps.size(); ++place)
    steps.adoptWithCaveats(place, std::move(steps_[place]));
  stage_.get().setDescription(as_text(description_.append(", ").append(output_name)));
  return std::move(stage_);
}

} // namespace volley
