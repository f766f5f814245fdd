#include "runtime/formats/external_input.hpp"

#include "runtime/formats/block_parser.hpp"
#include "runtime/formats/delimited_text.hpp"
#include "runtime/formats/file_listing.hpp"
#include "runtime/formats/format_detection.hpp"
#include "runtime/formats/inference_cache.hpp"
#include "runtime/formats/parallel_pass.hpp"
#include "runtime/formats/parquet/table_schema.hpp"
#include "runtime/formats/path_columns.hpp"
#include "runtime/json/json.hpp"

#include <set>

namespace volley {
namespace {

table_survey survey_blocks(block_dealer& blocks, size_t most_blocks = SIZE_MAX) {
  const auto parser = make_block_parser(blocks.format(), {}, false);
  table_survey survey;
  block_dealer::hand hand;
  for (text_block block; most_blocks > 0 && blocks.deal(hand, block); block.preamble.reset()) {
    if (!block.preamble)
      continue;
    --most_blocks;
    parser->start(block);
    parser->survey(survey);
  }
  return survey;
}

/// Reads every row, since the last one can change a column's type.
table_survey survey_all(block_dealer& blocks, uint64_t total_bytes) {
  table_survey survey;
  for (const table_survey& part : run_on_threads(total_bytes, [&] { return survey_blocks(blocks); }))
    survey.merge(part);
  return survey;
}

/// Throws for the first row, if it is bad.
void read_first_rows(const listed_source& source, const input_format& format) {
  open_scan({source.to_json(), format.to_json()}, {}, {})->make_reader()->next();
}

/// Unless the user chose, a choice is made where some column needs it and none needs the other.
template <class Choice>
void settle(Choice& chosen, const std::set<Choice>& needed) {
  if (chosen == Choice::unknown && needed.size() == 1)
    chosen = *needed.begin();
}

/// Between commas, a quoted `1,5` is as likely a list.
bool may_have_decimal_comma(const input_format& format) {
  return format.kind == format_kind::delimited && format.delimiter != ",";
}

void settle_notation(input_format& format, const surveyed_columns& columns) {
  std::set<decimal_mark> marks;
  std::set<date_order> orders;
  for (const auto& [name, evidence] : columns) {
    marks.insert(evidence.needed_notation().decimals);
    orders.insert(evidence.needed_notation().dates);
  }
  marks.erase(decimal_mark::unknown);
  orders.erase(date_order::unknown);
  if (!may_have_decimal_comma(format))
    marks.erase(decimal_mark::comma);
  if (format.kind == format_kind::delimited)
    settle(format.spelling.decimals, marks);
  settle(format.spelling.dates, orders);
}

data_type allowed_type(const data_type& inferred, const input_format& format) {
  const data_type scalar = scalar_type_of(inferred);
  if (inferred.is_multi_value() || scalar == type_kind::json ||
      (format.infers_types && (format.infers_times || !scalar.is_temporal())))
    return inferred;
  return inferred.kind() == type_kind::list ? data_type::list_of(type_kind::text) : type_kind::text;
}

/// Such a column is left by a spreadsheet or a trailing separator.
bool has_neither_name_nor_value(const surveyed_columns& columns, size_t position) {
  return columns[position].second.is_empty() && columns[position].first == default_column_name(position);
}

inferred_table table_of(const surveyed_columns& columns, const input_format& format, double rows) {
  inferred_table table{.input = {.estimated_rows = rows}};
  json unclear;
  for (size_t position = 0; position < columns.size(); ++position) {
    const auto& [name, evidence] = columns[position];
    if (format.kind == format_kind::delimited && has_neither_name_nor_value(columns, position))
      continue;
    table.columns.push_back({name, allowed_type(evidence.type(format.spelling), format)});
    if (table.columns.back().type.is_numeric() && evidence.may_count_days() && format.infers_times)
      unclear.set(
          name, fmt::format("Column [{}] is read as numbers, which look like a spreadsheet's count of days.",
                            name));
    const std::string reason = evidence.explain(format.spelling);
    if (reason.empty())
      continue;
    table.notes.push_back(fmt::format("Column [{}] is read as text, since {}.", name, reason));
    if (evidence.is_unclear() && format.infers_types && format.infers_times)
      unclear.set(name, table.notes.back());
  }
  table.input.input_format = format.to_json();
  if (!unclear.is_null()) // For the planner; readers pass it over.
    table.input.input_format =
        json::parse(table.input.input_format).set("unclearColumns", unclear).to_string();
  return table;
}

/// Nothing if the files are small, or if a scan could not tell that the sample misled.
std::optional<inferred_table> infer_from_sample(const listed_source& source, input_format format) {
  constexpr uint64_t least_sampled_bytes = uint64_t{1} << 20U;
  constexpr size_t sample_bytes = size_t{64} << 10U;
  if (source.total_bytes() < least_sampled_bytes || format.kind == format_kind::parquet ||
      !format.fields_column.empty() ||
      (format.kind == format_kind::delimited && !format.list_delimiter.empty()))
    return std::nullopt;
  block_dealer blocks{source.files, format, {.block_bytes = sample_bytes}};
  const surveyed_columns columns = survey_blocks(blocks, 1).columns();
  for (size_t position = 0; position < columns.size(); ++position) {
    const auto& [name, evidence] = columns[position];
    // A later `1,5` in a column that the scan does not read would make this one's `1.234` a thousand.
    const bool may_be_grouped = may_have_decimal_comma(format) &&
                                evidence.has(type_evidence::point_fraction) &&
                                !evidence.has(type_evidence::needs_point | type_evidence::text);
    if (may_be_grouped || evidence.depends_on_notation() || has_neither_name_nor_value(columns, position))
      return std::nullopt;
    format.sampled_kinds.emplace(name, evidence.kinds());
  }
  return columns.empty() ? std::nullopt
                         : std::optional{table_of(columns, format, estimate_rows(source, format))};
}

inferred_table infer_text(const listed_source& source, input_format format) {
  if (!format.fields_column.empty())
    return {.input = {.input_format = format.to_json(), .estimated_rows = estimate_rows(source, format)},
            .columns = {{format.fields_column, data_type::list_of(type_kind::text)}}};
  block_dealer blocks{source.files, format, {}};
  const table_survey survey = survey_all(blocks, source.total_bytes());
  survey.check_headers();
  const surveyed_columns columns = survey.columns();
  const bool is_delimited = format.kind == format_kind::delimited;
  settle_notation(format, columns);
  inferred_table table = table_of(columns, format, static_cast<double>(survey.rows()));
  if (table.columns.empty() && !is_delimited)
    read_first_rows(source, format);
  if (table.columns.empty())
    throw unreadable_input(source.files.front().path, "",
                           is_delimited
                               ? "It is empty, so it has no columns."
                               : "It holds no valid JSON object with a field, so it has no columns.");
  return table;
}

inferred_table infer_parquet(const listed_source& source, input_format format) {
  parquet::table_schema schema = parquet::read_table_schema(source.files);
  format.list_columns = schema.list_columns;
  format.facts = schema.facts;
  return {.input = {.input_format = format.to_json(), .estimated_rows = static_cast<double>(schema.rows)},
          .columns = parquet::settle_types(schema, source.files)};
}

inferred_table infer(const listed_source& source, const input_format& format, bool* took_sample) {
  static inference_cache<inferred_table> cache;
  std::string fingerprint = fingerprint_of(source, format);
  std::optional<inferred_table> table = cache.find(fingerprint);
  if (!table && took_sample != nullptr) {
    table = infer_from_sample(source, format);
    *took_sample |= table.has_value();
  }
  if (!table) {
    table = format.kind == format_kind::parquet ? infer_parquet(source, format) : infer_text(source, format);
    cache.add(std::move(fingerprint), *table);
  }
  table->input.total_bytes = source.total_bytes();
  return std::move(*table);
}

inferred_table infer_with_paths(listed_source source, const input_format& format, const file_access& access) {
  inferred_table table = infer(source, format, access.took_sample);
  add_path_columns(table, source);
  table.input.input_source = source.to_json();
  return table;
}

} // namespace

inferred_table infer_table(std::span<const std::string> paths, const file_access& access,
                           std::string_view list_delimiter, const format_hints& hints) {
  const listed_source source{.files = list_paths(paths, access)};
  const input_format format = detect_format(source.files, list_delimiter, hints);
  inferred_table table = infer_with_paths(source, format, access);
  if (format.skips_units)
    table.notes.emplace_back("The row under the header is left out, since it holds units.");
  if (!format.comment.empty())
    table.notes.emplace_back("The last row is left out, since it holds the totals of the others.");
  return table;
}

inferred_table infer_table_as(std::span<const std::string> paths, const file_access& access,
                              const std::function<std::string(std::string_view path)>& format_for) {
  const listed_source source{.files = list_paths(paths, access)};
  return infer_with_paths(source, input_format::parse(format_for(source.files.front().path)), access);
}

inferred_table infer_columns(const external_input& input) {
  const auto source = listed_source::parse(input.input_source);
  inferred_table table = infer(source, input_format::parse(input.input_format), nullptr);
  for (const std::string& name : source.path_columns)
    if (std::ranges::find(table.columns, name, &field::name) == table.columns.end())
      table.columns.push_back({name, type_kind::text});
  table.input.input_source = input.input_source;
  return table;
}

} // namespace volley
