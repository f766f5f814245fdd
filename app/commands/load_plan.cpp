#include "app/commands/load_plan.hpp"

#include "app/http/message.hpp"
#include "runtime/base/error.hpp"
#include "runtime/base/suggestion.hpp"
#include "runtime/formats/input_description.hpp"
#include "runtime/json/json.hpp"
#include "runtime/storage/table.hpp"
#include "runtime/time/calendar.hpp"
#include "runtime/time/iso8601.hpp"
#include "sql/parser/quoting.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace volley {
namespace {

constexpr size_t sample_rows = 8192;
/// Smaller segments cost more to open than pruning them saves.
constexpr double least_rows_per_chunk = 1e6;

/// The likeliest first.
constexpr auto usual_time_names = std::to_array<std::string_view>(
    {"__time", "timestamp", "@timestamp", "time", "ts", "datetime", "event_time", "date", "created_at"});

struct epoch_unit {
  std::string_view format;
  double millis;
  std::string_view conversion; ///< The SQL that turns a count of these into milliseconds.
};

constexpr auto epoch_units = std::to_array<epoch_unit>(
    {{"posix", 1e3, " * 1000"}, {"millis", 1, ""}, {"micro", 1e-3, " / 1000"}, {"nano", 1e-6, " / 1000000"}});

/// From 1973 to 5138. The bounds are a factor of 1,000 apart, so at most one unit puts a number between them.
constexpr double earliest_likely_millis = 1e11;
constexpr double latest_likely_millis = 1e14;

/// Spreadsheets count days from the end of 1899. Such numbers are too small to be told from others.
constexpr epoch_unit spreadsheet_days{"excel", millis_per_day, " * 86400000 - 2209161600000"};

const epoch_unit* find_unit(std::string_view format) {
  if (format == spreadsheet_days.format)
    return &spreadsheet_days;
  const auto found = std::find_if(epoch_units.begin(), epoch_units.end(),
                                  [&](const epoch_unit& unit) { return unit.format == format; });
  return found == epoch_units.end() ? nullptr : &*found;
}

double number_in(const value& content) {
  return content.is_real() ? content.real() : static_cast<double>(content.integer());
}

/// The first values of a column.
value::list sample_of(const external_input& input, const field& column) {
  // Bad rows are for the load itself to report.
  const std::unique_ptr<external_scan> scan = open_scan(input, {column}, {.max_parse_exceptions = -1});
  const std::unique_ptr<external_reader> reader = scan->make_reader();
  value::list values;
  for (std::optional<batch> rows; values.size() < sample_rows && (rows = reader->next());)
    for (size_t row = 0; row < rows->rows; ++row)
      values.push_back(rows->columns.front().value_at(row));
  return values;
}

/// How every one of the values spells a time, if they all do.
std::optional<std::string> likely_time_format(const data_type& type, const value::list& values) {
  const auto all = [&](const auto& holds) {
    return !values.empty() && std::all_of(values.begin(), values.end(), [&](const value& content) {
      return !content.is_null() && holds(content);
    });
  };
  constexpr size_t date_chars = 10;
  const auto is_iso = [&](const value& content) {
    return type.is_temporal() ||
           (content.is_text() && content.text().size() >= date_chars && parse_iso_time(content.text()));
  };
  if (!type.is_numeric())
    return all(is_iso) ? std::optional{"iso"} : std::nullopt;
  for (const epoch_unit& unit : epoch_units) {
    if (all([&](const value& content) {
          const double millis = number_in(content) * unit.millis;
          return millis >= earliest_likely_millis && millis < latest_likely_millis;
        }))
      return std::string{unit.format};
  }
  return std::nullopt;
}

/// Whether the column is named like a date, and its numbers would be days from 1954 to 2064.
bool may_count_days(const external_input& input, const field& column) {
  constexpr double earliest_day = 20'000;
  constexpr double latest_day = 60'000;
  const std::string name = lower_case(column.name);
  if (!column.type.is_numeric() ||
      (name.find("date") == std::string::npos && name != "day" && name != "time"))
    return false;
  return std::ranges::all_of(sample_of(input, column), [](const value& content) {
    return content.is_null() || (number_in(content) >= earliest_day && number_in(content) < latest_day);
  });
}

/// A URL keeps its query, which may hold its signature.
std::vector<std::string> locations_of(const external_input& input) {
  std::vector<std::string> locations;
  for (const input_file& listed : listed_source::parse(input.input_source).files)
    locations.push_back(listed.url.empty() ? listed.path : listed.url);
  return locations;
}

size_t index_of(const std::vector<field>& columns, const std::string& name) {
  std::vector<std::string> names(columns.size());
  std::transform(columns.begin(), columns.end(), names.begin(),
                 [](const field& column) { return column.name; });
  if (const auto found = std::find(names.begin(), names.end(), name); found != names.end())
    return found - names.begin();
  query_error error{error_category::invalid_input, "The input has no column [{}].", name};
  if (const auto meant = closest_name(name, names))
    throw error.hint("Did you mean [{}]?", *meant);
  throw error.hint("--dry-run lists its columns.");
}

/// A column with a usual name whose values are times, or else the first that was inferred to hold times.
std::optional<size_t> find_time_column(const inferred_table& table, bool is_format_given) {
  std::vector<size_t> candidates;
  for (const std::string_view name : usual_time_names)
    for (size_t index = 0; index < table.columns.size(); ++index)
      if (lower_case(table.columns[index].name) == name)
        candidates.push_back(index);
  for (size_t index = 0; index < table.columns.size(); ++index)
    if (table.columns[index].type.is_temporal())
      candidates.push_back(index);
  for (const size_t index : candidates) {
    const field& column = table.columns[index];
    if (is_format_given || column.name == time_column ||
        likely_time_format(column.type, sample_of(table.input, column)))
      return index;
  }
  return std::nullopt;
}

std::optional<size_t> choose_time_column(const inferred_table& table, const load_options& options) {
  std::optional<size_t> chosen;
  if (!options.time_column.empty())
    chosen = index_of(table.columns, options.time_column);
  else if (!options.ignores_time)
    chosen = find_time_column(table, !options.time_format.empty());
  if (!chosen && !options.time_format.empty())
    throw query_error{error_category::invalid_input, "No column is known to hold the time."}.hint(
        "Name the one that --time-format describes with --time.");
  for (size_t index = 0; index < table.columns.size(); ++index)
    if (table.columns[index].name == time_column && chosen != index)
      throw query_error{error_category::invalid_input, "The input has a column [{}], which must be the time.",
                        time_column}
          .hint("Leave out --time and --no-time, or rename the column in an INSERT statement.");
  return chosen;
}

std::string choose_time_format(const field& column, const value::list& values, const load_options& options) {
  if (!options.time_format.empty() && options.time_format != "auto")
    return options.time_format;
  if (!column.type.is_numeric())
    return "iso";
  if (column.name == time_column)
    return "millis";
  if (const std::optional<std::string> format = likely_time_format(column.type, values))
    return *format;
  throw query_error{error_category::invalid_input, "Cannot tell how the numbers of [{}] count time.",
                    column.name}
      .hint("Give --time-format: posix, millis, micro, nano, excel, or a pattern such as yyyyMMdd.");
}

/// As a TIMESTAMP where it can be, since then the reader names the file and line of a bad time.
data_type time_type_to_read(const data_type& inferred, std::string_view format) {
  if (find_unit(format) != nullptr)
    return inferred.is_real() ? type_kind::float64 : type_kind::bigint;
  return format == "iso" ? type_kind::timestamp : type_kind::text;
}

std::vector<double> sampled_millis(const external_input& input, const field& column,
                                   std::string_view format) {
  const epoch_unit* unit = find_unit(format);
  std::vector<double> times;
  for (const value& content : sample_of(input, column))
    if (content.is_integer() || content.is_real())
      times.push_back(number_in(content) * (unit != nullptr ? unit->millis : 1));
  return times;
}

double spread_of(std::span<const double> times) {
  const auto [least, most] = std::minmax_element(times.begin(), times.end());
  return *most - *least;
}

/// The shortest chunk that is likely to hold a good many rows.
std::string choose_partitioning(std::span<const double> times, double rows) {
  if (times.size() < 2)
    return "ALL";
  // Times that keep advancing through the sample will go on doing so. Shuffled ones show their range early.
  constexpr double advancing_ratio = 1.5;
  const bool advances = spread_of(times) >= advancing_ratio * spread_of(times.first(times.size() / 2));
  const double spread = spread_of(times) * (advances ? rows / static_cast<double>(times.size()) : 1);
  if (spread == 0) // The sample has shown nothing of the range.
    return rows >= least_rows_per_chunk ? "YEAR" : "ALL";
  for (const auto& [unit, days] : {std::pair{"DAY", 1}, std::pair{"MONTH", 30}, std::pair{"YEAR", 365}})
    if (rows / std::ceil(spread / static_cast<double>(days * millis_per_day)) >= least_rows_per_chunk)
      return unit;
  return "ALL";
}

std::string time_expression(const field& column, const std::string& format) {
  std::string name = quoted_name(column.name);
  if (format == "iso")
    return name;
  const epoch_unit* unit = find_unit(format);
  if (unit == nullptr)
    return fmt::format("TIME_PARSE({}, {})", name, quoted_text(format));
  if (column.type.is_real())
    return fmt::format("MILLIS_TO_TIMESTAMP(CAST(ROUND({}{}) AS BIGINT))", name, unit->conversion);
  return fmt::format("MILLIS_TO_TIMESTAMP({}{})", name, unit->conversion);
}

} // namespace

load_plan plan_load(const load_options& options, const file_access& access) {
  const inferred_table table = infer_table(options.files, access, options.list_delimiter, options.hints);
  if (table.columns.empty())
    throw query_error{error_category::invalid_input, "Found no columns in [{}].", options.files.front()};
  load_plan plan{.files = locations_of(table.input),
                 .input_format = table.input.input_format,
                 .total_bytes = table.input.total_bytes,
                 .estimated_rows = table.input.estimated_rows,
                 .columns = table.columns,
                 .time_column = choose_time_column(table, options),
                 .partition_by = "ALL",
                 .notes = table.notes};
  for (size_t index = 0; index < table.columns.size(); ++index)
    if (plan.time_column != index && may_count_days(table.input, table.columns[index]))
      plan.notes.push_back(
          fmt::format("Column [{0}] is read as numbers. If they are a spreadsheet's dates, give "
                      "--time {0} --time-format excel.",
                      table.columns[index].name));
  if (plan.time_column) {
    field& column = plan.columns[*plan.time_column];
    plan.time_format = choose_time_format(column, sample_of(table.input, column), options);
    column.type = time_type_to_read(column.type, plan.time_format);
    plan.partition_by =
        options.partition_by.empty()
            ? choose_partitioning(sampled_millis(table.input, column, plan.time_format), plan.estimated_rows)
            : options.partition_by;
  } else if (!options.partition_by.empty() && options.partition_by != "ALL") {
    throw query_error{error_category::invalid_input, "Partitioning by [{}] needs a time column.",
                      options.partition_by}
        .hint("Name one with --time.");
  }
  return plan;
}

std::string load_query(const load_plan& plan, std::span<const std::string> paths) {
  std::string selected;
  std::string declared;
  for (size_t index = 0; index < plan.columns.size(); ++index) {
    const field& column = plan.columns[index];
    const std::string_view separator = index == 0 ? "" : ", ";
    selected += separator;
    selected += index == plan.time_column ? time_expression(column, plan.time_format) + " AS __time"
                                          : quoted_name(column.name);
    declared.append(separator).append(column_declaration(column));
  }
  const json source = json::object{{"type", "local"}, {"files", json::array(paths.begin(), paths.end())}};
  return fmt::format("SELECT {}\nFROM TABLE(EXTERN(\n  {},\n  {}\n)) EXTEND ({})", selected,
                     quoted_text(source.to_string()), quoted_text(plan.input_format), declared);
}

std::string load_statement(const load_plan& plan, const load_options& options,
                           std::span<const std::string> paths) {
  return fmt::format("{} INTO {}{}\n{}\nPARTITIONED BY {}", options.replaces ? "REPLACE" : "INSERT",
                     quoted_name(options.table), options.replaces ? " OVERWRITE ALL" : "",
                     load_query(plan, paths), plan.partition_by);
}

} // namespace volley
