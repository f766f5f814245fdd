#include "runtime/formats/external_input.hpp"

#include "runtime/formats/block_parser.hpp"
#include "runtime/formats/delimited_text.hpp"
#include "runtime/formats/file_listing.hpp"
#include "runtime/formats/format_detection.hpp"
#include "runtime/formats/parquet/table_schema.hpp"
#include "runtime/formats/path_columns.hpp"

#include <sys/stat.h>

#include <ctime>
#include <future>
#include <thread>

namespace volley {
namespace {

table_survey survey_blocks(block_dealer& blocks) {
  const auto parser = make_block_parser(blocks.format(), {}, false);
  table_survey survey;
  block_dealer::hand hand;
  for (text_block block; blocks.deal(hand, block);) {
    if (!block.preamble)
      continue;
    parser->start(block);
    parser->survey(survey);
  }
  return survey;
}

/// Reads every row, since the last one can change a column's type.
table_survey survey_all(block_dealer& blocks, uint64_t total_bytes) {
  constexpr uint64_t bytes_worth_a_thread = uint64_t{4} << 20U;
  constexpr uint64_t max_threads = 8;
  const auto threads = std::min<uint64_t>(
      {total_bytes / bytes_worth_a_thread, std::thread::hardware_concurrency(), max_threads});
  std::vector<std::future<table_survey>> others;
  for (uint64_t thread = 1; thread < threads; ++thread)
    others.push_back(std::async(std::launch::async, [&] { return survey_blocks(blocks); }));
  table_survey survey = survey_blocks(blocks);
  for (auto& other : others)
    survey.merge(other.get());
  return survey;
}

inferred_table infer_text(const listed_source& source, input_format format) {
  const std::vector<input_file>& files = source.files;
  block_dealer blocks{files, format, {}};
  const table_survey survey = survey_all(blocks, source.total_bytes());
  const auto columns = survey.columns();
  const bool is_delimited = format.kind == format_kind::delimited;
  format.has_decimal_commas |=
      is_delimited && format.delimiter != "," &&
      std::ranges::any_of(columns, [](const auto& column) { return column.second.needs_decimal_commas(); });

  inferred_table table{
      .input = {.input_format = format.to_json(), .estimated_rows = static_cast<double>(survey.rows())}};
  for (size_t position = 0; position < columns.size(); ++position) {
    const auto& [name, evidence] = columns[position];
    // A column with neither a name nor a value is left by a spreadsheet or a trailing separator.
    if (!is_delimited || !evidence.is_empty() || name != default_column_name(position))
      table.columns.push_back({name, evidence.type(format.has_decimal_commas)});
  }
  if (table.columns.empty())
    throw unreadable_input(files.front().path, "",
                           is_delimited
                               ? "It is empty, so it has no columns."
                               : "It holds no valid JSON object with a field, so it has no columns.");
  return table;
}

inferred_table infer_parquet(const listed_source& source, input_format format) {
  parquet::table_schema schema = parquet::read_table_schema(source.files);
  format.list_columns = schema.list_columns;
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

/// The latest answers, so that only the first query on some files reads them twice.
class inference_cache {
public:
  std::optional<inferred_table> find(const std::string& fingerprint) {
    const std::scoped_lock lock{mutex_};
    const auto found = std::ranges::find(entries_, fingerprint, &entry::fingerprint);
    return found == entries_.end() ? std::nullopt : std::optional{found->table};
  }

  void add(std::string fingerprint, const inferred_table& table) {
    constexpr size_t max_entries = 64;
    const std::scoped_lock lock{mutex_};
    if (entries_.size() == max_entries)
      entries_.erase(entries_.begin());
    entries_.push_back({std::move(fingerprint), table});
  }

private:
  struct entry {
    std::string fingerprint;
    inferred_table table;
  };

  std::mutex mutex_;
  std::vector<entry> entries_;
};

inferred_table infer(const listed_source& source, const input_format& format) {
  static inference_cache cache;
  std::string fingerprint = fingerprint_of(source, format);
  if (auto known = cache.find(fingerprint))
    return std::move(*known);
  inferred_table table =
      format.kind == format_kind::parquet ? infer_parquet(source, format) : infer_text(source, format);
  table.input.total_bytes = source.total_bytes();
  if (!fingerprint.empty())
    cache.add(std::move(fingerprint), table);
  return table;
}

} // namespace

inferred_table infer_table(std::span<const std::string> paths, const file_access& access,
                           std::string_view list_delimiter, const format_hints& hints) {
  listed_source source{.files = list_paths(paths, access)};
  inferred_table table = infer(source, detect_format(source.files, list_delimiter, hints));
  add_path_columns(table, source);
  table.input.input_source = source.to_json();
  return table;
}

inferred_table infer_columns(const external_input& input) {
  const auto source = listed_source::parse(input.input_source);
  inferred_table table = infer(source, input_format::parse(input.input_format));
  for (const std::string& name : source.path_columns)
    if (std::ranges::find(table.columns, name, &field::name) == table.columns.end())
      table.columns.push_back({name, type_kind::text});
  table.input.input_source = input.input_source;
  return table;
}

} // namespace volley
