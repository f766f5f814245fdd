#include "runtime/formats/external_input.hpp"

#include "runtime/formats/block_parser.hpp"
#include "runtime/formats/delimited_text.hpp"
#include "runtime/formats/file_listing.hpp"
#include "runtime/formats/format_detection.hpp"
#include "runtime/formats/nested_types.hpp"
#include "runtime/formats/parquet/table_schema.hpp"
#include "runtime/formats/path_columns.hpp"
#include "runtime/formats/sample_check.hpp"
#include "runtime/functions/json_shape.hpp"
#include "runtime/json/json.hpp"

#include <sys/stat.h>

#include <ctime>
#include <future>
#include <set>
#include <thread>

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

/// The answers of as many calls of `work` at once as the size of the input is worth.
template <class Work>
auto run_on_threads(uint64_t total_bytes, Work work) {
  constexpr uint64_t bytes_worth_a_thread = uint64_t{4} << 20U;
  constexpr uint64_t max_threads = 8;
  const auto threads = std::min<uint64_t>(
      {total_bytes / bytes_worth_a_thread, std::thread::hardware_concurrency(), max_threads});
  std::vector<std::future<decltype(work())>> others;
  for (uint64_t thread = 1; thread < threads; ++thread)
    others.push_back(std::async(std::launch::async, work));
  std::vector<decltype(work())> answers;
  answers.push_back(work());
  for (auto& other : others)
    answers.push_back(other.get());
  return answers;
}

/// Reads every row, since the last one can change a column's type.
table_survey survey_all(block_dealer& blocks, uint64_t total_bytes) {
  table_survey survey;
  for (const table_survey& part : run_on_threads(total_bytes, [&] { return survey_blocks(blocks); }))
    survey.merge(part);
  return survey;
}

bool scan_fits_sample(const external_input& input, const std::vector<field>& columns, uint64_t total_bytes) {
  // Bad rows are for the query itself to report.
  const auto scan = open_scan(input, columns, {.max_parse_exceptions = -1});
  std::atomic<bool> fits = true;
  run_on_threads(total_bytes, [&] {
    try {
      for (const auto reader = scan->make_reader(); fits && reader->next();) {
      }
    } catch (const query_error&) {
      fits = false;
    }
    return 0;
  });
  return fits;
}

std::vector<json_shape> survey_shapes(external_reader& reader, size_t column_count,
                                      size_t least_rows = SIZE_MAX) {
  std::vector<json_shape> shapes(column_count);
  std::optional<batch> rows;
  for (size_t seen = 0; seen < least_rows && (rows = reader.next()); seen += rows->rows)
    for (size_t position = 0; position < column_count; ++position)
      for (size_t row = 0; row < rows->rows; ++row)
        if (const column& documents = rows->columns[position]; !documents.is_null(row))
          shapes[position].add({documents.text(row)});
  return shapes;
}

/// The first rows give the order of their members. Others follow by name, whichever thread met them.
std::vector<data_type> scan_nested_types(const external_input& input, const std::vector<field>& columns,
                                         uint64_t total_bytes) {
  const auto scan = open_scan(input, columns, {.max_parse_exceptions = -1});
  const auto first_reader = scan->make_reader();
  std::vector<json_shape> shapes = survey_shapes(*first_reader, columns.size(), 1);
  std::atomic_flag is_first_taken;
  const auto parts = run_on_threads(total_bytes, [&] {
    const auto own_reader = is_first_taken.test_and_set() ? scan->make_reader() : nullptr;
    return survey_shapes(own_reader ? *own_reader : *first_reader, columns.size());
  });
  std::vector<data_type> types;
  for (size_t position = 0; position < columns.size(); ++position) {
    json_shape later;
    for (const std::vector<json_shape>& part : parts)
      later.merge(part[position]);
    shapes[position].merge(later);
    types.push_back(shapes[position].type());
  }
  return types;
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

void settle_notation(input_format& format, const surveyed_columns& columns) {
  std::set<decimal_mark> marks;
  std::set<date_order> orders;
  for (const auto& [name, evidence] : columns) {
    marks.insert(evidence.needed_notation().decimals);
    orders.insert(evidence.needed_notation().dates);
  }
  marks.erase(decimal_mark::unknown);
  orders.erase(date_order::unknown);
  if (format.delimiter == ",") // There a quoted `1,5` is as likely a list.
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
    if (evidence.depends_on_notation() || has_neither_name_nor_value(columns, position))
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

/// Changes whenever one of the files does. Empty for a file so new that a change might not move its clock.
std::string fingerprint_of(const listed_source& source, const input_format& format) {
  constexpr std::time_t settling_seconds = 2;
  if (source.files.front().inline_data)
    return {};
  std::string fingerprint = source.to_json() + format.to_json();
  for (const input_file& file : source.files) {
    struct stat status = {};
    if (::stat(file.path.c_str(), &status) != 0 ||
        status.st_ctim.tv_sec + settling_seconds > std::time(nullptr))
      return {};
    fingerprint += fmt::format("\n{} {} {}", status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  return fingerprint;
}

std::string fingerprint_of(const external_input& input, const std::vector<field>& columns) {
  std::string fingerprint =
      fingerprint_of(listed_source::parse(input.input_source), input_format::parse(input.input_format));
  for (const field& each : columns)
    fingerprint += fingerprint.empty() ? "" : json_quoted(each.name);
  return fingerprint;
}

/// The latest answers, so that only the first query on some files reads them twice.
template <class Answer>
class inference_cache {
public:
  std::optional<Answer> find(const std::string& fingerprint) {
    const std::scoped_lock lock{mutex_};
    const auto found = std::ranges::find(entries_, fingerprint, &entry::fingerprint);
    return found == entries_.end() ? std::nullopt : std::optional{found->answer};
  }

  void add(std::string fingerprint, const Answer& answer) {
    constexpr size_t max_entries = 64;
    if (fingerprint.empty())
      return;
    const std::scoped_lock lock{mutex_};
    if (entries_.size() == max_entries)
      entries_.erase(entries_.begin());
    entries_.push_back({std::move(fingerprint), answer});
  }

private:
  struct entry {
    std::string fingerprint;
    Answer answer;
  };

  std::mutex mutex_;
  std::vector<entry> entries_;
};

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
  if (!format.comment.empty())
    table.notes.emplace_back("The last row is left out, since it holds the totals of the others.");
  return table;
}

inferred_table infer_table_as(std::span<const std::string> paths, const file_access& access,
                              const std::function<std::string(std::string_view path)>& format_for) {
  const listed_source source{.files = list_paths(paths, access)};
  return infer_with_paths(source, input_format::parse(format_for(source.files.front().path)), access);
}

bool sample_holds(const external_input& input, const std::vector<field>& columns) {
  static inference_cache<bool> cache;
  std::string fingerprint = fingerprint_of(input, columns);
  if (const std::optional<bool> known = cache.find(fingerprint))
    return *known;
  const bool holds = scan_fits_sample(input, columns, listed_source::parse(input.input_source).total_bytes());
  cache.add(std::move(fingerprint), holds);
  return holds;
}

std::vector<data_type> infer_nested_types(const external_input& input, const std::vector<field>& columns) {
  static inference_cache<std::vector<data_type>> cache;
  if (columns.empty())
    return {};
  std::string fingerprint = fingerprint_of(input, columns);
  if (std::optional<std::vector<data_type>> known = cache.find(fingerprint))
    return std::move(*known);
  std::vector<data_type> types = scan_nested_types(input, columns, input.total_bytes);
  cache.add(std::move(fingerprint), types);
  return types;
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
