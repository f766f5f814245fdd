// The operators of `stage_splitter` that bring together rows with equal keys: groups, windows and joins.

#include "runtime/base/error.hpp"
#include "runtime/columns/serialization.hpp"
#include "runtime/expressions/serialization.hpp"
#include "sql/optimizer/rewriting.hpp"
#include "sql/optimizer/rules.hpp"
#include "sql/stages/stage_splitter.hpp"

#include <algorithm>
#include <cmath>

namespace volley {
namespace {

constexpr double bucket_bytes = 256 << 10;
constexpr double most_bucket_bits = 10;

schema::JoinKind kind_in_schema(logical::join_kind kind) {
  static_assert(static_cast<int>(logical::join_kind::single) == static_cast<int>(schema::JoinKind::SINGLE));
  return static_cast<schema::JoinKind>(kind);
}

void write_residual(const expression_list& residual, const logical::join& join, const pipeline& probe,
                    const pipeline& build, schema::Join::Builder output) {
  if (residual.empty())
    return;
  const auto positioned = [&](const expression& column) {
    const uint32_t position = has_column(join.left, column.id())
                                  ? probe.position_of(column.id())
                                  : probe.types().size() + build.position_of(column.id());
    return expression::column(position, column.type());
  };
  write(conjunction(residual).replace_columns(positioned), output.initResidual());
}

void write_frame_bound(const frame_bound& bound, schema::Window::Bound::Builder output) {
  write(bound.distance, output.initDistance());
  output.setCountsMonths(bound.counts_months);
}

/// Whether the result may depend on the order in which rows arrive.
bool heeds_order(const logical::aggregate_column& aggregated) {
  return !is_plain_aggregate(aggregated.call);
}

/// A small number that the conditions allow no rank to exceed, if the window computes nothing but ranks.
std::optional<int64_t> worst_rank_kept(const logical::window& window, const expression_list& conditions) {
  constexpr int64_t most_kept = 10'000;
  column_set ranks;
  for (const logical::window_column& function : window.functions) {
    if (function.call.function != "ROW_NUMBER" && function.call.function != "RANK")
      return std::nullopt;
    ranks.insert(function.column.id);
  }
  for (const expression& condition : conditions)
    if (const auto test = as_literal_comparison(condition);
        test && !test->accepts_greater && test->subject.is_column() && ranks.contains(test->subject.id()) &&
        test->constant.integer() <= most_kept)
      return std::max<int64_t>(test->constant.integer(), 1);
  return std::nullopt;
}

} // namespace

uint32_t stage_splitter::shuffle(pipeline rows, const positions& keys, uint8_t bucket_bits) {
  auto output = rows.output().initShuffle();
  write_all(keys, output.initKeys(keys.size()));
  output.setBucketBits(keys.empty() ? 0 : bucket_bits);
  return stages_.finish(std::move(rows), "shuffle");
}

uint8_t stage_splitter::bucket_bits_for(const plan& node, const column_set& columns) {
  const relation_statistics& rows = statistics_of(node);
  const auto bits_for = [&](double count) {
    return std::ceil(std::log2(hash_table_bytes(count, rows, columns) / bucket_bytes));
  };
  // Some buckets even for few rows, so that partitions share the work, and more if the estimate may be far
  // off.
  const double least = std::clamp(bits_for(std::max(1.0, rows.max_rows)), 3.0, 6.0);
  return static_cast<uint8_t>(std::clamp(bits_for(rows.rows), least, most_bucket_bits));
}

void stage_splitter::write_input(const expression& tree, uint32_t position, const relation_statistics& rows,
                                 schema::Aggregation::Input::Builder output) {
  output.setColumn(position);
  write(tree.type(), output.initType());
  if (!context_.settings.optimize)
    return;
  const column_statistics known = rows.of(tree);
  auto bounds = output.initBounds();
  bounds.setNullable(known.bounds.nullable);
  if (tree.type().physical_layout() != layout::integers)
    return;
  if (known.ranks_of) {
    bounds.setRanksOf(stages_.number_of(known.ranks_of));
  } else if (known.bounds.range) {
    auto range = bounds.initRange();
    range.setMin(known.bounds.range->min);
    range.setMax(known.bounds.range->max);
  }
}

void stage_splitter::write_call(const aggregate_call& call, positions::const_iterator& next,
                                const relation_statistics& rows,
                                schema::Aggregation::Aggregate::Builder output) {
  output.setFunction(as_text(call.function));
  auto arguments = output.initArguments(call.arguments.size());
  for (unsigned place = 0; place < arguments.size(); ++place) {
    write_input(call.arguments[place], *next++, rows, arguments[place]);
    // A stage waits only for the rankings of its keys.
    if (arguments[place].getBounds().isRanksOf())
      arguments[place].getBounds().setUnknown();
  }
  write_all(call.constants, output.initConstants(call.constants.size()));
  if (call.filter)
    output.setFilterColumn(static_cast<int32_t>(*next++));
  write(call.type, output.initResultType());
}

pipeline stage_splitter::lower_aggregate(const plan& node) {
  const auto& aggregate = *node.as<logical::aggregate>();
  const relation_statistics& input = statistics_of(aggregate.input);
  pipeline rows = lower(aggregate.input, columns_read_by(node));
  if (rows.source().isSorted() && std::ranges::any_of(aggregate.aggregates, heeds_order))
    rows.run_as_single_partition();
  const positions places = rows.provide(expressions_of(node));
  auto next = places.begin();

  auto output = rows.output().initAggregate();
  auto keys = output.initKeys(aggregate.keys.size());
  for (unsigned place = 0; place < keys.size(); ++place)
    write_input(aggregate.keys[place].definition, *next++, input, keys[place]);
  auto calls = output.initAggregates(aggregate.aggregates.size());
  for (unsigned place = 0; place < calls.size(); ++place) {
    const aggregate_call& call = aggregate.aggregates[place].call;
    VOLLEY_ASSERT(!call.distinct);
    write_call(call, next, input, calls[place]);
  }
  output.setEstimatedGroups(statistics_of(node).rows);
  output.setEstimatedRows(input.rows);

  const uint32_t grouping = stages_.finish(std::move(rows), "aggregate");
  pipeline groups = stages_.start(fmt::format("finish groups of stage {}", grouping), 0);
  groups.source().setGroups(grouping);
  groups.set_columns(node.columns());
  if (aggregate.keys.empty())
    groups.run_as_single_partition();
  return groups;
}

void stage_splitter::add_contenders(const logical::window& window, const expression_list& then,
                                    pipeline& rows) {
  constexpr double least_rows_for_each_kept = 16;
  const std::optional<int64_t> count = worst_rank_kept(window, then);
  if (!count || window.order_by.empty() || !context_.settings.optimize)
    return;
  const layout shape = column_of(window.input, window.order_by.front().column).type.physical_layout();
  const relation_statistics& input = statistics_of(window.input);
  expression_list keys;
  for (const column_id key : window.partition_by)
    keys.push_back(column_of(window.input, key).reference());
  const bool pays = input.groups(keys) * static_cast<double>(*count) * least_rows_for_each_kept < input.rows;
  if ((shape != layout::integers && shape != layout::reals) || !(pays || context_.settings.always_spill))
    return;

  auto step = rows.add_step("contenders").initContenders();
  auto written = step.initKeys(keys.size());
  for (unsigned place = 0; place < keys.size(); ++place)
    write_input(keys[place], rows.position_of(keys[place].id()), input, written[place]);
  write_key(window.order_by.front(), rows, step.initOrder());
  step.setCount(*count);
}

pipeline stage_splitter::lower_window(const plan& node, const column_set& needed,
                                      const expression_list& then) {
  const auto& window = *node.as<logical::window>();
  std::vector<plan_column> given = columns_in(window.input, needed);
  column_set carried = columns_read_by(node);
  carried.insert(needed.begin(), needed.end());
  pipeline rows = lower(window.input, carried);
  expression_list sent = expressions_of(node);
  for (const plan_column& column : given)
    sent.push_back(column.reference());
  for (const column_id key : window.partition_by)
    sent.push_back(column_of(node, key).reference());
  for (const logical::sort_key& key : window.order_by)
    sent.push_back(column_of(node, key.column).reference());
  const positions places = rows.keep_only(sent);
  add_contenders(window, then, rows);
  positions keys;
  for (const column_id key : window.partition_by)
    keys.push_back(rows.position_of(key));

  pipeline windows =
      stages_.start(fmt::format("window over stage {}", stages_.next_number()), statistics_of(node).rows);
  auto written = windows.source().initWindow();
  write_all(rows.types(), written.initTypes(rows.types().size()));
  write_all(keys, written.initPartitionKeys(keys.size()));
  write_order(window.order_by, rows, written.initOrder(window.order_by.size()));
  write_all(rows.positions_of(given), written.initOutput(given.size()));
  written.setTimeZone(as_text(context_.settings.time_zone));
  auto functions = written.initFunctions(window.functions.size());
  auto next = places.begin();
  for (unsigned place = 0; place < functions.size(); ++place) {
    const auto& [column, call, frame, ignore_nulls] = window.functions[place];
    write_call(call, next, statistics_of(window.input), functions[place].initCall());
    functions[place].setDistinct(call.distinct);
    functions[place].setIgnoreNulls(ignore_nulls);
    functions[place].setFrameUnit(static_cast<uint8_t>(frame.unit));
    write_frame_bound(frame.start, functions[place].initFrameStart());
    write_frame_bound(frame.end, functions[place].initFrameEnd());
    functions[place].setFrameExclusion(static_cast<uint8_t>(frame.exclusion));
    given.push_back(column);
  }
  written.setStage(shuffle(std::move(rows), keys, bucket_bits_for(window.input, carried)));
  windows.set_columns(given);
  if (keys.empty())
    windows.run_as_single_partition();
  return windows;
}

stage_splitter::join_side stage_splitter::lower_join_side(const plan& side, const expression_list& keys,
                                                          const column_set& carried, bool is_sent) {
  const std::vector<plan_column> kept = columns_in(side, carried);
  pipeline rows = lower(side, with_columns_read(carried, keys));
  if (!is_sent) {
    positions places = rows.provide(keys, kept);
    return {std::move(rows), std::move(places)};
  }
  expression_list sent = keys;
  for (const plan_column& column : kept)
    sent.push_back(column.reference());
  positions places = rows.keep_only(sent);
  places.resize(keys.size());
  return {std::move(rows), std::move(places)};
}

pipeline stage_splitter::lower_join(const plan& node, const column_set& needed) {
  const auto& join = *node.as<logical::join>();
  const join_condition condition = split_condition(join);
  expression_list probe_keys;
  expression_list build_keys;
  std::vector<uint8_t> nulls_match;
  for (const join_key& key : condition.keys) {
    probe_keys.push_back(key.left);
    build_keys.push_back(key.right);
    nulls_match.push_back(key.nulls_match ? 1 : 0);
  }
  const column_set carried = with_columns_read(needed, condition.residual);
  const column_set held = with_columns_read(carried, build_keys);
  const bool is_broadcast = should_broadcast(join, !build_keys.empty(), held, context_);
  join_side build = lower_join_side(join.right, build_keys, carried, true);
  join_side probe = lower_join_side(join.left, probe_keys, carried, !is_broadcast);

  std::vector<plan_column> given = columns_in(join.left, needed);
  const std::vector<plan_column> built = columns_in(join.right, needed);
  const auto write_join = [&](schema::Join::Builder output) {
    output.setKind(kind_in_schema(join.kind));
    write_all(probe.keys, output.initProbeKeys(probe.keys.size()));
    write_all(build.keys, output.initBuildKeys(build.keys.size()));
    if (std::ranges::count(nulls_match, 1) > 0)
      write_all(nulls_match, output.initNullsMatch(nulls_match.size()));
    write_residual(condition.residual, join, probe.rows, build.rows, output);
    write_all(probe.rows.positions_of(given), output.initProbeOutput(given.size()));
    write_all(build.rows.positions_of(built), output.initBuildOutput(built.size()));
    write_all(probe.rows.types(), output.initProbeTypes(probe.rows.types().size()));
    write_all(build.rows.types(), output.initBuildTypes(build.rows.types().size()));
    given.insert(given.end(), built.begin(), built.end());
    if (join.kind == logical::join_kind::mark)
      given.push_back(join.mark);
  };

  const uint32_t build_stage = stages_.next_number();
  if (is_broadcast) {
    auto step = probe.rows.add_step(fmt::format("probe stage {}", build_stage)).initProbe();
    write_join(step.initJoin());
    build.rows.output().setBroadcast();
    step.setBuildStage(stages_.finish(std::move(build.rows), "broadcast"));
    probe.rows.expect_rows(statistics_of(join.right).rows);
    probe.rows.set_columns(given);
    return std::move(probe.rows);
  }

  const bool is_merged = context_.settings.joins == join_algorithm::sort_merge && !build_keys.empty();
  pipeline rows = stages_.start(
      fmt::format("{} join stage {} {}", is_merged ? "merge" : "hash", build_stage + 1, build_stage),
      statistics_of(join.left).rows + statistics_of(join.right).rows);
  auto written = rows.source().initJoin();
  write_join(written.initJoin());
  written.setSortMerge(is_merged);
  uint8_t bucket_bits = bucket_bits_for(join.right, held);
  if (is_merged)
    bucket_bits = std::max(bucket_bits, bucket_bits_for(join.left, with_columns_read(carried, probe_keys)));
  written.setBuildStage(shuffle(std::move(build.rows), build.keys, bucket_bits));
  written.setProbeStage(shuffle(std::move(probe.rows), probe.keys, bucket_bits));
  rows.set_columns(given);
  if (build_keys.empty())
    rows.run_as_single_partition();
  return rows;
}

} // namespace volley
