#include "sql/optimizer/outcomes.hpp"
#include "sql/optimizer/rewriting.hpp"
#include "sql/optimizer/rules.hpp"

#include <algorithm>

namespace volley {
namespace {

value_span span_in(const segment_summary& segment, const plan_column& column) {
  const column_summary* stored = segment.find_column(column.name);
  if (stored == nullptr || stored->null_rows == segment.rows)
    return {.always_null = true};
  if (stored->type.kind() != column.type.kind())
    return {};
  value_span span{.nullable = stored->null_rows > 0 || stored->type.is_multi_value()};
  if (compare_as_values(stored->type, column.type)) {
    span.min = stored->min;
    span.max = stored->max;
  }
  return span;
}

/// Cheaper than `describe_table`, which merges sketches.
table_column narrowed_to(table_column column, const table& part, double share) {
  const bool has_ends = !column.min.is_null();
  column.min = column.max = {};
  column.null_rows = column.dictionary_entries = 0;
  for (const table_segment& segment : part.segments) {
    const column_summary* stored = segment.summary->find_column(column.name);
    column.null_rows += stored ? stored->null_rows : segment.summary->rows;
    column.dictionary_entries += stored ? stored->dictionary_entries : 0;
    if (!has_ends || !stored || stored->min.is_null())
      continue;
    if (column.min.is_null() || compare(stored->min, column.min) < 0)
      column.min = stored->min;
    if (compare(stored->max, column.max) > 0)
      column.max = stored->max;
  }
  column.values = static_cast<uint64_t>(static_cast<double>(column.values) * share);
  column.plain_bytes = static_cast<uint64_t>(static_cast<double>(column.plain_bytes) * share);
  return column;
}

plan scan_of_part(const logical::scan& scan, std::vector<table_segment> segments) {
  auto part = std::make_shared<table>(table{.name = scan.source->name, .segments = std::move(segments)});
  for (const table_segment& segment : part->segments)
    part->rows += segment.summary->rows;
  const double share = static_cast<double>(part->rows) / static_cast<double>(scan.source->rows);
  for (const plan_column& column : scan.columns)
    if (const table_column* whole = scan.source->find_column(column.name))
      part->columns.push_back(narrowed_to(*whole, *part, share));
  return logical::scan{.source = std::move(part), .columns = scan.columns, .unpruned = scan.source};
}

plan prune_scan(const plan& node, const logical::filter& filter, const logical::scan& scan) {
  const expression_list conditions = conjuncts_of(filter.condition);
  std::vector<outcomes> found(conditions.size());
  std::vector<bool> is_needed(conditions.size());
  std::vector<table_segment> kept;
  for (const table_segment& segment : scan.source->segments) {
    const span_lookup span_of = [&](column_id id) { return span_in(*segment.summary, column_of(node, id)); };
    bool may_pass = true;
    for (size_t place = 0; may_pass && place < conditions.size(); ++place) {
      found[place] = possible_outcomes(conditions[place], span_of);
      may_pass = found[place].may_be_true;
    }
    if (!may_pass)
      continue;
    kept.push_back(segment);
    for (size_t place = 0; place < conditions.size(); ++place)
      is_needed[place] = is_needed[place] || !found[place].is_always_true();
  }
  if (kept.empty())
    return no_rows(node.columns());

  expression_list needed;
  for (size_t place = 0; place < conditions.size(); ++place)
    if (is_needed[place])
      needed.push_back(conditions[place]);
  const bool keeps_all = kept.size() == scan.source->segments.size();
  return filtered(keeps_all ? filter.input : scan_of_part(scan, std::move(kept)), needed);
}

} // namespace

plan prune_segments(const plan& root, planning_context& /*context*/) {
  return rewrite_upwards(root, [](const plan& node) {
    const auto* filter = node.as<logical::filter>();
    const auto* scan = filter ? filter->input.as<logical::scan>() : nullptr;
    return scan ? prune_scan(node, *filter, *scan) : node;
  });
}

} // namespace volley
