#include "sql/stages/stage_splitter.hpp"

#include "runtime/base/error.hpp"
#include "runtime/columns/serialization.hpp"
#include "runtime/expressions/serialization.hpp"
#include "sql/optimizer/rewriting.hpp"
#include "sql/optimizer/selectivity.hpp"

#include <algorithm>

namespace volley {
namespace {

constexpr uint64_t most_rows = std::numeric_limits<int64_t>::max();

/// As the schema has it: -1 for no bound.
int64_t as_bound(std::optional<uint64_t> rows) {
  return rows && *rows < most_rows ? static_cast<int64_t>(*rows) : -1;
}

/// How many rows a limit reads.
std::optional<uint64_t> rows_reached(const logical::limit& limit) {
  if (!limit.count)
    return std::nullopt;
  return std::min(limit.offset, most_rows) + std::min(*limit.count, most_rows);
}

/// Whether the rows are those of a sort, one for one.
bool is_whole_sort(const plan& node) {
  if (node.as<logical::project>() || node.as<logical::decode>())
    return is_whole_sort(node.inputs().front());
  return node.as<logical::sort>() != nullptr;
}

bool is_ordered(const plan& node) {
  if (node.as<logical::filter>() || node.as<logical::limit>() || node.as<logical::project>() ||
      node.as<logical::decode>())
    return is_ordered(node.inputs().front());
  return node.as<logical::sort>() != nullptr;
}

void add_limit(pipeline& rows, uint64_t offset, std::optional<uint64_t> count) {
  auto step = rows.add_step("limit").initLimit();
  step.setOffset(offset);
  step.setCount(as_bound(count));
}

void write_fields(const std::vector<plan_column>& columns, capnp::List<schema::Field>::Builder output) {
  for (unsigned place = 0; place < columns.size(); ++place)
    write(field{columns[place].name, columns[place].type}, output[place]);
}

/// Roughly, for a row. Text is tested once for each dictionary entry, so long dictionaries cost the most.
double cost_of(const expression& tree, const relation_statistics& rows) {
  if (tree.is_column()) {
    const column_statistics& column = rows.columns.at(tree.id());
    const bool is_text = tree.type().physical_layout() == layout::texts;
    return column.elements + (is_text ? column.bytes * std::min(1.0, column.domain / rows.rows) : 0);
  }
  double cost = tree.is_call() ? 1 : 0;
  for (const expression& argument : tree.arguments())
    cost += cost_of(argument, rows);
  return cost;
}

/// First come those that remove the most rows for their cost. Any that may fail stay last, in their order.
void order_filters(expression_list& filters, const relation_statistics& rows) {
  if (filters.size() < 2)
    return;
  std::multimap<double, expression> by_merit;
  for (const expression& filter : filters)
    by_merit.emplace(may_fail(filter) ? 1 : (selectivity(filter, rows) - 1) / (1 + cost_of(filter, rows)),
                     filter);
  filters.clear();
  for (const auto& [merit, filter] : by_merit)
    filters.push_back(filter);
}

void write_segments(const table& source, schema::TableScan::Builder output) {
  auto segments = output.initSegments(source.segments.size());
  for (unsigned place = 0; place < segments.size(); ++place) {
    const auto& [summary, visible] = source.segments[place];
    segments[place].setFile(as_text(summary->file));
    segments[place].setRows(summary->rows);
    if (!visible.empty())
      write_all(visible, segments[place].initVisible(visible.size()));
  }
}

expression timestamp_literal(int64_t time) {
  return expression::literal(time, type_kind::timestamp);
}

expression chunk_start(const expression& time, const std::string& period) {
  if (period.empty())
    return timestamp_literal(time_interval{}.start);
  return make_call("TIME_FLOOR", {time, expression::literal(period, type_kind::text)});
}

} // namespace

void write_key(const logical::sort_key& key, const pipeline& rows, schema::SortKey::Builder output) {
  output.setColumn(rows.position_of(key.column));
  output.setDescending(key.descending);
  output.setNullsLast(key.nulls_last);
}

void write_order(const std::vector<logical::sort_key>& keys, const pipeline& rows,
                 capnp::List<schema::SortKey>::Builder output) {
  for (unsigned place = 0; place < keys.size(); ++place)
    write_key(keys[place], rows, output[place]);
}

query_plan stage_splitter::for_result(const plan& root, const std::vector<plan_column>& outputs,
                                      std::string_view format) && {
  pipeline rows = lower(root, ids_of(outputs));
  rows.arrange(references_to(outputs));
  auto result = rows.output().initResult();
  result.setFormat(as_text(std::string{format}));
  write_fields(outputs, result.initColumns(outputs.size()));
  result.setTimeZone(as_text(context_.settings.time_zone));
  result.setStringifyArrays(context_.settings.stringify_arrays);
  result.setEscapeFormulas(context_.settings.escape_formulas);
  result.setOrdered(rows.source().isSorted());
  stages_.finish(std::move(rows), "result");
  return std::move(stages_).to_plan(context_.settings);
}

query_plan stage_splitter::for_ingestion(const plan& root, const std::vector<plan_column>& outputs,
                                         const ingestion_target& target, const std::string& folder) && {
  const plan_column& time = outputs.front();
  const plan_column start = context_.ids.make(type_kind::timestamp, "chunk");
  computed_columns with_chunk = passed_on(root.columns());
  with_chunk.push_back({start, chunk_start(time.reference(), target.chunk_period)});

  // The cluster keys decide which rows share a segment. Within one, rows are in the order of time.
  logical::sort clustered{.input = projected(root, std::move(with_chunk)), .keys = {{start.id}}};
  std::vector<logical::sort_key> segment_order{{time.id}};
  column_set stored = ids_of(outputs);
  for (const column_id key : target.clustered_by) {
    clustered.keys.push_back({key});
    if (stored.contains(key) && key != time.id)
      segment_order.push_back({key});
  }
  if (std::ranges::find(target.clustered_by, time.id) == target.clustered_by.end())
    clustered.keys.push_back({time.id});

  stored.insert(start.id);
  pipeline rows = lower(std::move(clustered), stored);
  rows.source().getSorted().setRowsPerSegment(context_.settings.rows_per_segment);
  expression_list written = references_to(outputs);
  written.push_back(start.reference());
  rows.arrange(written);

  auto segments = rows.output().initSegments();
  write_fields(outputs, segments.initColumns(outputs.size()));
  segments.setFolder(as_text(folder));
  segments.setChunkPeriod(as_text(target.chunk_period));
  auto unsorted = segments.initUnsorted(target.unsorted_columns.size());
  for (unsigned place = 0; place < unsorted.size(); ++place)
    unsorted.set(place, as_text(target.unsorted_columns[place]));
  write_order(segment_order, rows, segments.initOrder(segment_order.size()));
  stages_.finish(std::move(rows), "write segments");
  return std::move(stages_).to_plan(context_.settings);
}

query_plan stage_splitter::for_export(const plan& root, const std::vector<plan_column>& outputs,
                                      const export_destination& destination) && {
  pipeline rows = lower(root, ids_of(outputs));
  rows.arrange(references_to(outputs));
  if (rows.source().isSorted())
    rows.run_as_single_partition();
  auto files = rows.output().initFiles();
  write_fields(outputs, files.initColumns(outputs.size()));
  files.setFolder(as_text(destination.staging));
  files.setFormat(static_cast<uint8_t>(destination.format));
  files.setTimeZone(as_text(context_.settings.time_zone));
  files.setRowsPerFile(context_.settings.rows_per_file.value_or(UINT64_MAX));
  files.setEscapeFormulas(context_.settings.escape_formulas);
  stages_.finish(std::move(rows), "write files");
  return std::move(stages_).to_plan(context_.settings);
}

pipeline stage_splitter::lower(const plan& node, const column_set& needed) {
  pipeline rows = lower_operator(node, needed);
  rows.expect_rows(statistics_of(node).rows);
  return rows;
}

pipeline stage_splitter::lower_operator(const plan& node, const column_set& needed) {
  if (node.as<logical::scan>())
    return lower_scan(node, {}, needed);
  if (node.as<logical::external>())
    return lower_external(node, needed);
  if (const auto* values = node.as<logical::values>())
    return lower_values(*values);
  if (const auto* filter = node.as<logical::filter>())
    return lower_filter(*filter, needed);
  if (const auto* project = node.as<logical::project>())
    return lower_project(*project, needed);
  if (const auto* explode = node.as<logical::explode>())
    return lower_explode(*explode, needed);
  if (const auto* decode = node.as<logical::decode>())
    return lower_decode(*decode, needed);
  if (node.as<logical::aggregate>())
    return lower_aggregate(node);
  if (node.as<logical::window>())
    return lower_window(node, needed);
  if (node.as<logical::join>())
    return lower_join(node, needed);
  if (node.as<logical::sort>())
    return lower_sort(node, needed);
  if (node.as<logical::limit>())
    return lower_limit(node, needed);
  return lower_streams(node, needed);
}

pipeline stage_splitter::lower_scan(const plan& node, expression_list filters, const column_set& needed) {
  const auto& scan = *node.as<logical::scan>();
  const std::vector<plan_column> passed = columns_in(node, needed);
  std::vector<plan_column> scanned = passed;
  for (const plan_column& column : columns_in(node, with_columns_read({}, filters)))
    if (!needed.contains(column.id))
      scanned.push_back(column);

  pipeline rows = stages_.start("scan " + scan.source->name, statistics_of(node).rows);
  auto written = rows.source().initTable();
  write_segments(*scan.source, written);
  auto columns = written.initColumns(scanned.size());
  for (unsigned place = 0; place < scanned.size(); ++place) {
    const plan_column& column = scanned[place];
    columns[place].setName(as_text(column.name));
    const auto ranked = std::ranges::find(scan.ranked, column.id, &logical::scan::ranked_column::column);
    if (ranked == scan.ranked.end()) {
      write(column.type, columns[place].initType());
    } else {
      write(scan.source->find_column(column.name)->type, columns[place].initType());
      columns[place].setRanking(static_cast<int32_t>(stages_.number_of(ranked->ranking)));
    }
  }

  rows.set_columns(scanned);
  if (context_.settings.optimize)
    order_filters(filters, statistics_of(node));
  auto conditions = written.initFilters(filters.size());
  for (unsigned place = 0; place < filters.size(); ++place)
    write(rows.positioned(filters[place]), conditions[place]);
  written.setOutputCount(passed.size());
  rows.set_columns(passed);
  return rows;
}

pipeline stage_splitter::lower_external(const plan& node, const column_set& needed,
                                        const expression_list& then) {
  const external_input& input = node.as<logical::external>()->input;
  const std::vector<plan_column> columns = columns_in(node, needed);
  pipeline rows = stages_.start("read external", statistics_of(node).rows);
  auto written = rows.source().initExternal();
  written.setInputSource(as_text(input.input_source));
  written.setInputFormat(as_text(input.input_format));
  write_fields(columns, written.initColumns(columns.size()));
  written.setRemoveNullBytes(context_.settings.remove_null_bytes);
  written.setMaxParseExceptions(context_.settings.max_parse_exceptions);
  rows.set_columns(columns);
  auto conditions = written.initFilters(then.size());
  for (unsigned place = 0; place < then.size(); ++place)
    write(rows.positioned(then[place]), conditions[place]);
  return rows;
}

pipeline stage_splitter::lower_values(const logical::values& values) {
  pipeline rows = stages_.start("values", static_cast<double>(values.rows.size()));
  rows.set_columns(values.columns);
  rows.run_as_single_partition();
  auto written = rows.source().initValues();
  write_all(rows.types(), written.initTypes(values.columns.size()));
  auto cells = written.initRows(values.rows.size());
  for (unsigned row = 0; row < cells.size(); ++row)
    write_all(values.rows[row], cells.init(row, values.columns.size()));
  return rows;
}

pipeline stage_splitter::lower_streams(const plan& node, const column_set& needed) {
  if (const auto* use = node.as<logical::shared>()) {
    const plan_node* key = &use->input.node();
    if (!shared_stages_.contains(key))
      shared_stages_.emplace(key, spread(use->input, use->input.columns()));
    return read_streams({shared_stages_.at(key)}, use->columns);
  }
  const auto& both = std::get<logical::union_all>(node.node().operation);
  positions stages;
  for (const plan& input : both.inputs) {
    std::vector<plan_column> sent;
    for (size_t place = 0; place < both.columns.size(); ++place)
      if (needed.contains(both.columns[place].id))
        sent.push_back(input.columns()[place]);
    stages.push_back(spread(input, sent));
  }
  return read_streams(stages, columns_in(node, needed));
}

pipeline stage_splitter::lower_filter(const logical::filter& filter, const column_set& needed) {
  if (filter.input.as<logical::scan>())
    return lower_scan(filter.input, conjuncts_of(filter.condition), needed);
  const column_set read = with_columns_read(needed, {filter.condition});
  pipeline rows = filter.input.as<logical::window>()
                      ? lower_window(filter.input, read, conjuncts_of(filter.condition))
                  : filter.input.as<logical::external>()
                      ? lower_external(filter.input, read, conjuncts_of(filter.condition))
                      : lower(filter.input, read);
  write(rows.positioned(filter.condition), rows.add_step("filter").initFilter());
  return rows;
}

pipeline stage_splitter::lower_project(const logical::project& project, const column_set& needed) {
  std::vector<column_id> ids;
  expression_list definitions;
  for (const auto& [column, definition] : project.columns)
    if (needed.contains(column.id)) {
      ids.push_back(column.id);
      definitions.push_back(definition);
    }
  pipeline rows = lower(project.input, with_columns_read({}, definitions));
  const positions places = rows.provide(definitions);
  for (size_t place = 0; place < ids.size(); ++place)
    rows.name_position(places[place], ids[place]);
  return rows;
}

pipeline stage_splitter::lower_explode(const logical::explode& explode, const column_set& needed) {
  std::vector<plan_column> kept = columns_in(explode.input, needed);
  pipeline rows = lower(explode.input, with_columns_read(needed, {explode.source}));
  const uint32_t source = rows.provide({explode.source}, kept).front();
  auto step = rows.add_step("explode").initExplode();
  step.setColumn(source);
  write_all(rows.positions_of(kept), step.initOutput(kept.size()));
  step.setKeepEmpty(explode.keep_empty);
  step.setRefuseSeveral(explode.refuse_several);
  step.setName(as_text(explode.element.name));
  kept.push_back(explode.element);
  if (explode.ordinal && needed.contains(explode.ordinal->id)) {
    step.setWithOrdinal(true);
    kept.push_back(*explode.ordinal);
  }
  rows.set_columns(kept);
  return rows;
}

pipeline stage_splitter::lower_decode(const logical::decode& decode, const column_set& needed) {
  if (!needed.contains(decode.text.id))
    return lower(decode.input, needed);
  const expression ranks = decode.ranks.reference();
  pipeline rows = lower(decode.input, with_columns_read(needed, {ranks}));
  // The step overwrites the ranks, so it gets a copy if they are still needed, under any name.
  uint32_t position = rows.position_of(decode.ranks.id);
  const std::vector<plan_column> kept = columns_in(decode.input, needed);
  if (std::ranges::count(rows.positions_of(kept), position) > 0) {
    expression_list arranged = references_to(kept);
    arranged.insert(arranged.begin(), ranks);
    rows.arrange(arranged);
    position = 0;
  }
  auto step = rows.add_step("decode").initDecode();
  step.setColumn(position);
  step.setRanking(stages_.number_of(decode.ranking));
  rows.replace_column(position, decode.text);
  return rows;
}

pipeline stage_splitter::lower_sort(const plan& node, const column_set& needed) {
  const auto& sort = *node.as<logical::sort>();
  column_set carried = columns_read_by(node);
  carried.insert(needed.begin(), needed.end());
  const std::vector<plan_column> columns = columns_in(node, carried);
  pipeline rows = lower(sort.input, carried);
  rows.arrange(references_to(columns));
  write_order(sort.keys, rows, rows.output().initSort().initKeys(sort.keys.size()));

  const uint32_t sorting = stages_.finish(std::move(rows), "sort");
  pipeline merged = stages_.start(fmt::format("merge stage {}", sorting), 0);
  merged.source().initSorted().setStage(sorting);
  merged.set_columns(columns);
  return merged;
}

pipeline stage_splitter::lower_limit(const plan& node, const column_set& needed) {
  const auto& limit = *node.as<logical::limit>();
  pipeline rows = lower(limit.input, needed);
  if (is_whole_sort(limit.input)) {
    auto merge = rows.source().getSorted();
    merge.setOffset(limit.offset);
    merge.setLimit(as_bound(limit.count));
    if (context_.settings.optimize)
      stages_.stage(merge.getStage()).getOutput().getSort().setKeepRows(as_bound(rows_reached(limit)));
    rows.expect_at_most(statistics_of(node).rows + static_cast<double>(limit.offset));
    return rows;
  }
  if (is_ordered(limit.input))
    rows.run_as_single_partition();
  if (!rows.is_single_partition()) {
    const std::vector<plan_column> columns = columns_in(node, needed);
    if (limit.count)
      add_limit(rows, 0, rows_reached(limit));
    rows.arrange(references_to(columns));
    rows = read_streams({spread(std::move(rows))}, columns);
    rows.run_as_single_partition();
  }
  add_limit(rows, limit.offset, limit.count);
  return rows;
}

uint32_t stage_splitter::spread(pipeline rows) {
  rows.output().setSpread();
  return stages_.finish(std::move(rows), "spread");
}

uint32_t stage_splitter::spread(const plan& node, const std::vector<plan_column>& columns) {
  pipeline rows = lower(node, ids_of(columns));
  rows.arrange(references_to(columns));
  return spread(std::move(rows));
}

pipeline stage_splitter::read_streams(const positions& stages, const std::vector<plan_column>& columns) {
  std::string name = "read stage";
  for (const uint32_t stage : stages)
    name += fmt::format(" {}", stage);
  pipeline rows = stages_.start(std::move(name), 0);
  write_all(stages, rows.source().initStream(stages.size()));
  rows.set_columns(columns);
  return rows;
}

} // namespace volley
