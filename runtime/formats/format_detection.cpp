#include "runtime/formats/format_detection.hpp"

#include "runtime/formats/delimited_text.hpp"
#include "runtime/formats/label_rows.hpp"
#include "runtime/formats/text_stream.hpp"
#include "runtime/formats/type_evidence.hpp"
#include "runtime/text/numbers.hpp"
#include "runtime/text/unicode.hpp"

#include <map>

namespace volley {
namespace {

constexpr std::string_view spaces = " \t\r\n";

/// In lower case, and from before any extension of a compressor.
std::string extension_of(std::string_view path) {
  std::string name = with_case(path.substr(path.rfind('/') + 1), letter_case::lower);
  for (const std::string_view packed : {".gz", ".bz2", ".xz", ".zst", ".lz4", ".zip"})
    if (name.ends_with(packed))
      name.resize(name.size() - packed.size());
  return name.find('.') == std::string_view::npos ? "" : name.substr(name.rfind('.') + 1);
}

std::optional<format_kind> kind_by_extension(std::string_view path) {
  const std::string extension = extension_of(path);
  if (extension == "json" || extension == "jsonl" || extension == "ndjson")
    return format_kind::json;
  if (extension == "csv" || extension == "tsv")
    return format_kind::delimited;
  if (extension == "parquet")
    return format_kind::parquet;
  if (extension == "xlsx" || extension == "xls" || extension == "ods")
    throw unreadable_input(path, "", "It is a spreadsheet.").hint("Save it as CSV.");
  return std::nullopt;
}

format_kind kind_by_content(std::string_view text) {
  constexpr std::string_view parquet_start = "PAR1\x15"; // The mark, and the first field of a page header.
  if (text.starts_with(parquet_start))
    return format_kind::parquet;
  const size_t first = text.find_first_not_of(spaces);
  const size_t inner = text[first] == '[' ? text.find_first_not_of(spaces, first + 1) : first;
  const bool is_json =
      inner != std::string_view::npos && (text[inner] == '{' || (inner != first && text[inner] == ']'));
  return is_json ? format_kind::json : format_kind::delimited;
}

struct sample_row {
  std::vector<std::string> values;
  size_t offset = 0;
  bool follows_gap = false; ///< An empty row lies between it and the row before.
  bool is_all_quoted = true;
  bool is_remark = false; ///< It starts with `#`.

  size_t filled() const {
    return std::ranges::count_if(values,
                                 [](const std::string& value) { return !without_spaces(value).empty(); });
  }
};

size_t count_lines(std::string_view text) {
  size_t lines = 0;
  for (size_t index = 0; index < text.size(); ++index)
    lines += text[index] == '\n' || (text[index] == '\r' && text.substr(index, 2) != "\r\n") ? 1 : 0;
  return lines;
}

/// Of text that is not padded.
value_kinds kind_of_value(std::string_view text) {
  text_arena arena;
  return type_evidence::kind_of(arena.keep(text));
}

bool is_typed(std::string_view text) {
  return (kind_of_value(text) &
          (type_evidence::boolean | type_evidence::number | type_evidence::timestamp)) != 0;
}

bool holds_typed(const sample_row& row) {
  return std::ranges::any_of(row.values, is_typed);
}

/// As in `country,2019,2020`.
bool names_years(const sample_row& row) {
  constexpr int64_t earliest_year = 1800;
  constexpr int64_t latest_year = 2200;
  std::vector<int64_t> years;
  for (const std::string& value : row.values) {
    if (!is_typed(value))
      continue;
    const int64_t year = parse_integer(without_spaces(value)).value_or(0);
    if (year < earliest_year || year > latest_year || (!years.empty() && year != years.back() + 1))
      return false;
    years.push_back(year);
  }
  return years.size() > 1;
}

/// The first rows of a sample, as they read under one guess at the format.
class trial_reading {
public:
  trial_reading(input_format format, std::string_view text, bool seeks_titles)
      : format_{std::move(format)}, text_{text} {
    read_rows();
    std::map<size_t, size_t> rows_by_width;
    for (const sample_row& row : rows_) {
      const size_t width = row.values.size();
      if (const size_t count = ++rows_by_width[width];
          std::pair{count, width} > std::pair{usual_rows_, width_}) {
        usual_rows_ = count;
        width_ = width;
      }
    }
    first_row_ = seeks_titles ? std::max(find_row_after_remarks(), find_row_after_titles()) : 0;
  }

  bool is_malformed() const { return is_malformed_; }

  /// Higher is likelier; nothing if the separator does not split the first row of the table.
  std::optional<std::pair<double, size_t>> score() const {
    if (rows_.empty() || rows_[first_row_].values.size() < 2)
      return std::nullopt;
    const auto is_like_first = [&](const sample_row& row) {
      return row.values.size() == rows_[first_row_].values.size();
    };
    const auto alike = static_cast<double>(std::ranges::count_if(rows_, is_like_first));
    return std::pair{(alike / static_cast<double>(rows_.size())) - (is_malformed_ ? 1 : 0), width_};
  }

  /// Whether the first row has a space after each separator.
  bool is_spaced_out() const { return is_spaced_out_; }

  input_format finish(std::optional<bool> has_header) const {
    input_format format = format_;
    if (rows_.empty())
      return format;
    format.skipped_lines += count_lines(text_.substr(0, rows_[first_row_].offset));
    format.quotes_nulls =
        format.has_quotes && width_ > 1 &&
        std::ranges::all_of(std::span{rows_}.subspan(first_row_), &sample_row::is_all_quoted);
    if (!has_header.value_or(is_header(first_row_)))
      for (size_t position = 0; position < rows_[first_row_].values.size(); ++position)
        format.columns.push_back(default_column_name(position));
    format.skips_units = format.columns.empty() && gives_units(first_row_ + 1);
    return format;
  }

private:
  void read_rows() {
    constexpr size_t max_rows = 200;
    buffer<char> copy{text_};
    delimited_text lines{format_};
    lines.load(copy);
    const field_index& index = lines.index();
    is_malformed_ = !index.malformed.empty();
    bool follows_gap = false;
    for (size_t line = 0; line < index.line_count() && rows_.size() < max_rows; ++line) {
      sample_row row{lines.values_of_line(line), index.line_start(line), follows_gap};
      for (size_t field = index.lines[line]; field < index.lines[line + 1]; ++field)
        row.is_all_quoted = row.is_all_quoted && without_spaces(lines.spelling(field)).starts_with('"');
      row.is_remark = text_[row.offset] == '#';
      const bool completes_crlf = row.offset > 0 && text_.substr(row.offset - 1, 2) == "\r\n";
      if (row.filled() == 0) {
        follows_gap = follows_gap || !completes_crlf;
        continue;
      }
      if (!is_spaced_out_ && (rows_.empty() || rows_.back().values.size() == 1))
        is_spaced_out_ = row.values.size() > 1 &&
                         std::all_of(row.values.begin() + 1, row.values.end(),
                                     [](const std::string& value) { return value.starts_with(' '); });
      rows_.push_back(std::move(row));
      follows_gap = false;
    }
  }

  type_evidence evidence_below(size_t row, size_t position) const {
    type_evidence below;
    for (const sample_row& other : std::span{rows_}.subspan(row + 1))
      if (position < other.values.size())
        below.add(kind_of_value(other.values[position]));
    return below;
  }

  /// Whether some column holds text in this row, but only numbers, times or booleans below it.
  bool labels_typed_column(size_t row) const {
    const std::vector<std::string>& labels = rows_[row].values;
    for (size_t position = 0; position < labels.size(); ++position) {
      const type_evidence below = evidence_below(row, position);
      if (kind_of_value(labels[position]) == type_evidence::text && below.has(~type_evidence::missing_mark) &&
          !below.has(type_evidence::text))
        return true;
    }
    return false;
  }

  /// Above text, `m` or `(none)` may well be a value.
  bool gives_units(size_t row) const {
    if (row >= rows_.size() || !is_units_row(rows_[row].values) || !labels_typed_column(row))
      return false;
    for (size_t position = 0; position < rows_[row].values.size(); ++position)
      if (is_unit(rows_[row].values[position]) && evidence_below(row, position).has(type_evidence::text))
        return false;
    return true;
  }

  bool is_header(size_t row) const {
    return !holds_typed(rows_[row]) || names_years(rows_[row]) || labels_typed_column(row);
  }

  /// The header itself may start with `#`, and so may rows, such as those of colours.
  size_t find_row_after_remarks() const {
    const auto after =
        static_cast<size_t>(std::ranges::find(rows_, false, &sample_row::is_remark) - rows_.begin());
    if (after == 0 || after == rows_.size())
      return 0;
    const sample_row& last = rows_[after - 1];
    if (last.values.size() != rows_[after].values.size() ||
        (!holds_typed(rows_[after]) && labels_typed_column(after)))
      return after;
    return after > 1 && rows_[after - 2].values.size() != last.values.size() ? after - 1 : 0;
  }

  /// Titles and notes are passed only if a row follows them that is clearly the header.
  size_t find_row_after_titles() const {
    constexpr size_t max_title_rows = 20;
    constexpr size_t max_title_cells = 2;
    size_t widest_title = 0;
    for (size_t row = 1; row + 1 < std::min(rows_.size(), max_title_rows); ++row) {
      widest_title = std::max(widest_title, rows_[row - 1].filled());
      if (widest_title > max_title_cells)
        break;
      const sample_row& candidate = rows_[row];
      const bool stands_out =
          candidate.filled() > widest_title || (candidate.follows_gap && row > 1 && !is_header(0));
      if (candidate.values.size() == width_ && stands_out && !holds_typed(candidate) &&
          (labels_typed_column(row) || (candidate.follows_gap && candidate.filled() == width_)))
        return row;
    }
    return 0;
  }

  input_format format_;
  std::string_view text_;
  std::vector<sample_row> rows_; ///< Without the empty ones.
  size_t width_ = 0;             ///< Of most rows.
  size_t usual_rows_ = 0;
  size_t first_row_ = 0;
  bool is_malformed_ = false;
  bool is_spaced_out_ = false;
};

trial_reading try_separator(input_format format, char separator, std::string_view text, bool seeks_titles) {
  format.delimiter = std::string{separator};
  trial_reading reading{format, text, seeks_titles};
  format.trims_spaces = reading.is_spaced_out();
  if (format.trims_spaces)
    reading = {format, text, seeks_titles};
  // Quotes in tab-separated files are often plain text.
  format.has_quotes = separator != '\t' || !reading.is_malformed();
  return format.has_quotes ? reading : trial_reading{format, text, seeks_titles};
}

input_format detect_delimited(std::string_view path, std::string_view text, std::string_view list_delimiter,
                              const format_hints& hints) {
  constexpr std::string_view excel_hint = "sep=";
  const input_format format{
      .list_delimiter = std::string{list_delimiter},
      .skipped_lines = hints.skipped_lines.value_or(0),
      .skips_empty_rows = true,
      .spelling = {.is_local = true, .decimals = decimal_mark_named(hints.decimal_mark)}};
  text.remove_prefix(size_of_lines(text, format.skipped_lines).value_or(text.size()));
  std::string separators = ",\t;|"; // The first stands if none splits the header.
  if (extension_of(path) == "tsv")
    separators = text.find('\t') != std::string_view::npos ? "\t" : "\t,;|";
  if (text.starts_with(excel_hint) && text.find_first_of("\r\n") == excel_hint.size() + 1) {
    separators = text[excel_hint.size()];
    text.remove_prefix(text.find_first_of("\r\n"));
  }
  if (hints.delimiter.size() > 1)
    throw query_error{error_category::invalid_input, "The delimiter must be one ASCII character."};
  if (!hints.delimiter.empty())
    separators = hints.delimiter;
  const bool seeks_titles = !hints.skipped_lines && hints.has_header.value_or(true);
  std::optional<trial_reading> best;
  for (const char separator : separators) {
    if (separators.size() > 1 && list_delimiter == std::string_view{&separator, 1})
      continue;
    trial_reading reading = try_separator(format, separator, text, seeks_titles);
    if (!best || reading.score() > best->score())
      best = std::move(reading);
  }
  return best->finish(hints.has_header);
}

void refuse_binary(std::string_view path, std::string_view text) {
  constexpr size_t tar_mark_offset = 257;
  if (text.size() > tar_mark_offset && text[tar_mark_offset - 1] == '\0' &&
      text.substr(tar_mark_offset).starts_with("ustar"))
    throw unreadable_input(path, "", "It is a tar archive.").hint("Unpack it, and read its files.");
  if (text.substr(0, text.find_first_of("\r\n")).find('\0') != std::string_view::npos)
    throw unreadable_input(path, "line [1]", "It is not Parquet, nor CSV, TSV or JSON in UTF-8.")
        .hint("UTF-16 needs a byte order mark, or an [encoding] in EXTERN's input format.");
}

/// Its last line is ended, if it is the file's last too.
text_sample sample_lines(const input_file& file, const std::string& encoding) {
  text_sample sample = sample_text(file, encoding);
  if (sample.is_whole)
    sample.text.push_back('\n');
  return sample;
}

bool is_blank_text(std::string_view text) {
  return text.find_first_not_of(spaces) == std::string_view::npos;
}

std::string_view line_at(std::string_view text, size_t lines_before) {
  text.remove_prefix(size_of_lines(text, lines_before).value_or(text.size()));
  return text.substr(0, text.find_first_of("\r\n"));
}

/// The lines that were found above the first file's table are skipped in all, where they might be rows.
void check_titles(std::span<const input_file> others, std::string_view first_text, const input_format& format,
                  const format_hints& hints) {
  const std::string_view first_line = line_at(first_text, format.skipped_lines);
  for (const input_file& file : others) {
    const text_sample sample = sample_lines(file, format.encoding);
    const std::string_view text = text_of(sample.text);
    if (!is_blank_text(text) && line_at(text, format.skipped_lines) != first_line &&
        detect_delimited(file.path, text, format.list_delimiter, hints).skipped_lines != format.skipped_lines)
      throw unreadable_input(
          file.path, "",
          fmt::format("Its table does not start on line [{}], as that of the first file does.",
                      format.skipped_lines + 1))
          .hint("Read such files apart.");
  }
}

} // namespace

text_sample sample_text(const input_file& file, const std::string& encoding) {
  constexpr size_t sample_bytes = size_t{256} << 10U;
  const auto stream = open_text(file, encoding);
  text_sample sample{.is_plain = stream->is_plain()};
  try {
    sample.is_whole = !stream->append_to(sample.text, sample_bytes);
  } catch (const damaged_stream&) {
    sample.is_whole = false;
  }
  return sample;
}

double estimate_rows(const listed_source& source, const input_format& format) {
  constexpr double usual_compression = 6;
  constexpr double longest_usual_row_bytes = 1000;
  const input_file& largest = *std::ranges::max_element(source.files, {}, &input_file::size_bytes);
  const text_sample sample = sample_text(largest, format.encoding);
  if (sample.text.empty())
    return 0;
  const auto sample_bytes = static_cast<double>(sample.text.size());
  const double sample_rows = std::max(1.0 + static_cast<double>(std::ranges::count(sample.text, '\n')),
                                      sample_bytes / longest_usual_row_bytes);
  if (largest.size_bytes == 0) // A web server need not tell it.
    return sample_rows;
  const double sampled_file_bytes = sample.is_whole
                                        ? static_cast<double>(largest.size_bytes)
                                        : sample_bytes / (sample.is_plain ? 1 : usual_compression);
  return sample_rows * static_cast<double>(source.total_bytes()) / sampled_file_bytes;
}

input_format detect_format(const std::vector<input_file>& files, std::string_view list_delimiter,
                           const format_hints& hints) {
  std::optional<input_format> format;
  for (const input_file& file : files) {
    const std::optional<format_kind> named_kind = kind_by_extension(file.path);
    if (format && named_kind.value_or(format->kind) != format->kind)
      throw unreadable_input(file.path, "", "Its format is not that of the files before it.")
          .hint("Name the files of one format, as in folder/*.csv.");
    if (format)
      continue;
    if (named_kind == format_kind::parquet) {
      format = input_format{.kind = format_kind::parquet};
      continue;
    }
    const text_sample sample = sample_lines(file, hints.encoding);
    const std::string_view text = text_of(sample.text);
    if (is_blank_text(text))
      continue;
    const format_kind kind = named_kind.value_or(kind_by_content(text));
    if (kind != format_kind::parquet)
      refuse_binary(file.path, text);
    format = kind == format_kind::delimited ? detect_delimited(file.path, text, list_delimiter, hints)
                                            : input_format{.kind = kind};
    format->encoding = hints.encoding;
    format->spelling.dates = date_order_named(hints.date_order);
    if (kind == format_kind::delimited && sample.is_whole && files.size() == 1)
      format->comment = start_of_totals_row(text, *format);
    if (format->skipped_lines > hints.skipped_lines.value_or(0))
      check_titles({&file + 1, files.data() + files.size()}, text, *format, hints);
  }
  return format.value_or(input_format{});
}

} // namespace volley
