#include "runtime/columns/serialization.hpp"
#include "runtime/expressions/serialization.hpp"
#include "runtime/json/json.hpp"
#include "sql/planner.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

namespace volley {
namespace {

using names = std::vector<std::string>;
using position_list = capnp::List<uint32_t>::Reader;

constexpr std::array join_kind_names{"inner", "left", "right", "full", "semi", "anti", "mark", "single"};
/// Past this length a computed column goes by its position, or the text could double with every step.
constexpr size_t longest_name = 120;

json to_json(const names& texts) {
  return json::array(texts.begin(), texts.end());
}

std::string text_of(schema::Expression::Reader tree, const names& columns) {
  return read_expression(tree).to_string([&](column_id position) { return columns.at(position); });
}

void append_picked(position_list positions, const names& columns, names& picked) {
  for (const uint32_t position : positions)
    picked.push_back(columns.at(position));
}

names picked(position_list positions, const names& columns) {
  names found;
  append_picked(positions, columns, found);
  return found;
}

json order_of(capnp::List<schema::SortKey>::Reader keys, const names& columns) {
  json::array order;
  for (const auto key : keys) {
    const char* const unusual_nulls = key.getNullsLast() ? " NULLS LAST" : " NULLS FIRST";
    order.emplace_back(columns.at(key.getColumn()) + (key.getDescending() ? " DESC" : "") +
                       (key.getDescending() == key.getNullsLast() ? "" : unusual_nulls));
  }
  return order;
}

std::string call_of(schema::Aggregation::Aggregate::Reader call, const names& columns) {
  std::string arguments;
  for (const auto argument : call.getArguments())
    arguments += (arguments.empty() ? "" : ", ") + columns.at(argument.getColumn());
  const int32_t filter = call.getFilterColumn();
  return fmt::format("{}({}){}", view_of(call.getFunction()), arguments,
                     filter < 0 ? "" : " FILTER " + columns.at(filter));
}

/// Describes stages in order, following the columns' names from each scan onwards.
class explainer {
public:
  json describe(schema::Stage::Reader stage) {
    json::array steps;
    columns_.clear();
    const json source = describe(stage.getSource());
    for (const auto step : stage.getSteps())
      steps.push_back(describe(step));
    const json output = describe(stage.getOutput());
    outputs_.push_back(columns_);
    return json::object{{"stageNumber", outputs_.size() - 1},
                        {"description", view_of(stage.getDescription())},
                        {"estimatedRows", std::llround(stage.getEstimatedRows())},
                        {"singlePartition", stage.getSinglePartition()},
                        {"source", source},
                        {"steps", std::move(steps)},
                        {"output", output}};
  }

private:
  json describe(schema::Source::Reader source) {
    switch (source.which()) {
    case schema::Source::TABLE:
      return describe(source.getTable());
    case schema::Source::EXTERNAL:
      for (const auto column : source.getExternal().getColumns())
        columns_.emplace_back(view_of(column.getName()));
      return json::object{{"type", "external"}, {"columns", to_json(columns_)}};
    case schema::Source::VALUES:
      while (columns_.size() < source.getValues().getTypes().size())
        columns_.push_back(fmt::format("${}", columns_.size()));
      return json::object{{"type", "values"}, {"rows", source.getValues().getRows().size()}};
    case schema::Source::STREAM: {
      const std::vector<uint32_t> stages = read_all(source.getStream());
      columns_ = outputs_.at(stages.front());
      return json::object{{"type", "stream"}, {"stages", json::array(stages.begin(), stages.end())}};
    }
    case schema::Source::GROUPS:
      columns_ = outputs_.at(source.getGroups());
      return json::object{{"type", "groups"}, {"stage", source.getGroups()}};
    case schema::Source::JOIN: {
      const auto join = source.getJoin();
      columns_ = outputs_.at(join.getProbeStage());
      return describe(join.getJoin(), join.getSortMerge() ? "sortMerge" : "partitionedHash",
                      join.getBuildStage())
          .set("probeStage", join.getProbeStage());
    }
    case schema::Source::SORTED: {
      const auto merge = source.getSorted();
      columns_ = outputs_.at(merge.getStage());
      return json::object{{"type", "merge"},
                          {"stage", merge.getStage()},
                          {"offset", merge.getOffset()},
                          {"limit", merge.getLimit()}};
    }
    case schema::Source::WINDOW:
      return describe(source.getWindow());
    case schema::Source::RANKING:
      break;
    }
    return json::object{{"type", "ranking"}};
  }

  json describe(schema::TableScan::Reader scan) {
    for (const auto column : scan.getColumns()) {
      const std::string name{view_of(column.getName())};
      columns_.push_back(column.getRanking() < 0 ? name : "#" + name);
    }
    json::array filters;
    for (const auto filter : scan.getFilters())
      filters.emplace_back(text_of(filter, columns_));
    columns_.resize(scan.getOutputCount());
    return json::object{{"type", "scan"},
                        {"segments", scan.getSegments().size()},
                        {"columns", to_json(columns_)},
                        {"filters", std::move(filters)}};
  }

  json describe(schema::Window::Reader window) {
    const names& input = outputs_.at(window.getStage());
    names functions;
    for (const auto function : window.getFunctions())
      functions.push_back(call_of(function.getCall(), input));
    columns_ = picked(window.getOutput(), input);
    columns_.insert(columns_.end(), functions.begin(), functions.end());
    return json::object{{"type", "window"},
                        {"stage", window.getStage()},
                        {"order", order_of(window.getOrder(), input)},
                        {"functions", to_json(functions)}};
  }

  json describe(schema::Join::Reader join, const char* algorithm, uint32_t build_stage) {
    const names& build = outputs_.at(build_stage);
    json described = json::object{{"type", "join"},
                                  {"algorithm", algorithm},
                                  {"kind", join_kind_names.at(static_cast<size_t>(join.getKind()))},
                                  {"buildStage", build_stage},
                                  {"probeKeys", to_json(picked(join.getProbeKeys(), columns_))},
                                  {"buildKeys", to_json(picked(join.getBuildKeys(), build))}};
    columns_.insert(columns_.end(), build.begin(), build.end());
    if (join.hasResidual())
      described.set("residual", text_of(join.getResidual(), columns_));
    columns_ = picked(join.getProbeOutput(), columns_);
    append_picked(join.getBuildOutput(), build, columns_);
    if (join.getKind() == schema::JoinKind::MARK)
      columns_.emplace_back("matched");
    return described;
  }

  json describe(schema::Step::Reader step) {
    switch (step.which()) {
    case schema::Step::FILTER:
      return json::object{{"type", "filter"}, {"condition", text_of(step.getFilter(), columns_)}};
    case schema::Step::PROJECT:
      return describe_projection(step.getProject());
    case schema::Step::EXPLODE: {
      const std::string source = columns_.at(step.getExplode().getColumn());
      columns_ = picked(step.getExplode().getOutput(), columns_);
      columns_.push_back(source + "[]");
      if (step.getExplode().getWithOrdinal())
        columns_.emplace_back("ordinal");
      return json::object{{"type", "explode"}, {"column", source}};
    }
    case schema::Step::PROBE:
      return describe(step.getProbe().getJoin(), "broadcast", step.getProbe().getBuildStage());
    case schema::Step::LIMIT:
      return json::object{
          {"type", "limit"}, {"offset", step.getLimit().getOffset()}, {"limit", step.getLimit().getCount()}};
    case schema::Step::CONTENDERS:
      return json::object{{"type", "contenders"}, {"count", step.getContenders().getCount()}};
    case schema::Step::DECODE:
      break;
    }
    std::string& name = columns_.at(step.getDecode().getColumn());
    json described = json::object{{"type", "decode"}, {"column", name}};
    std::erase(name, '#');
    return described;
  }

  json describe_projection(capnp::List<schema::Expression>::Reader trees) {
    names computed;
    for (const auto tree : trees)
      computed.push_back(text_of(tree, columns_));
    json described = json::object{{"type", "project"}, {"columns", to_json(computed)}};
    columns_ = std::move(computed);
    for (size_t position = 0; position < columns_.size(); ++position)
      if (columns_[position].size() > longest_name)
        columns_[position] = fmt::format("${}", position);
    return described;
  }

  json describe(schema::Output::Reader output) {
    switch (output.which()) {
    case schema::Output::SPREAD:
      return json::object{{"type", "spread"}};
    case schema::Output::BROADCAST:
      return json::object{{"type", "broadcast"}};
    case schema::Output::SHUFFLE:
      return json::object{{"type", "shuffle"},
                          {"keys", to_json(picked(output.getShuffle().getKeys(), columns_))},
                          {"buckets", 1 << output.getShuffle().getBucketBits()}};
    case schema::Output::AGGREGATE:
      return describe(output.getAggregate());
    case schema::Output::SORT:
      return json::object{{"type", "sort"},
                          {"order", order_of(output.getSort().getKeys(), columns_)},
                          {"keepRows", output.getSort().getKeepRows()}};
    case schema::Output::RESULT:
      return json::object{{"type", "result"}};
    case schema::Output::SEGMENTS:
      return json::object{{"type", "segments"}};
    case schema::Output::FILES:
      return json::object{{"type", "files"}};
    case schema::Output::NONE:
      break;
    }
    return json::object{{"type", "none"}};
  }

  json describe(schema::Aggregation::Reader aggregation) {
    names keys;
    names calls;
    for (const auto key : aggregation.getKeys())
      keys.push_back(columns_.at(key.getColumn()));
    for (const auto call : aggregation.getAggregates())
      calls.push_back(call_of(call, columns_));
    columns_ = keys;
    columns_.insert(columns_.end(), calls.begin(), calls.end());
    return json::object{{"type", "aggregate"},
                        {"keys", to_json(keys)},
                        {"aggregates", to_json(calls)},
                        {"estimatedGroups", std::llround(aggregation.getEstimatedGroups())}};
  }

  names columns_;              ///< At this point of the current stage.
  std::vector<names> outputs_; ///< Of each earlier stage.
};

} // namespace

std::string explain_stages(const query_plan& stages) {
  explainer describer;
  json::array described;
  for (const auto stage : stages.root().getStages())
    described.push_back(describer.describe(stage));
  return json{std::move(described)}.to_string();
}

} // namespace volley
