#include "runtime/formats/block_parser.hpp"

#include "runtime/formats/delimited_text.hpp"
#include "runtime/formats/sample_check.hpp"
#include "runtime/json/json.hpp"
#include "runtime/json/json_text.hpp"
#include "runtime/text/text_limits.hpp"

namespace volley {
namespace {

constexpr size_t nowhere = std::string_view::npos;

/// Splits a column's fields into lists. They are laid end to end as lines, for the field indexer to cut.
class list_splitter {
public:
  explicit list_splitter(std::string_view delimiter) : delimiter_{delimiter} {}

  void split(raw_column& raw) {
    join(raw);
    const bool is_long = delimiter_.size() > 1;
    if (is_long)
      replace_with_byte(joined_, delimiter_, long_delimiter_mark);
    index_fields(text_of(joined_),
                 {.separator = is_long ? long_delimiter_mark : delimiter_.front(),
                  .line_end = row_end_mark,
                  .other_line_end = row_end_mark},
                 index_);

    raw.offsets.resize(raw.null_lists.size() + 1);
    raw.offsets[0] = 0;
    for (size_t row = 0, line = 0; row < raw.null_lists.size(); ++row) {
      line += 1 - raw.null_lists[row];
      raw.offsets[row + 1] = index_.lines[line];
    }
    const uint32_t* start = index_.starts.data();
    raw.values.resize(index_.starts.size() - 1);
    for (std::string_view& element : raw.values) {
      element = {joined_.data() + start[0], start[1] - start[0] - 1};
      ++start;
    }
  }

private:
  // UTF-8 never holds these bytes.
  static constexpr char long_delimiter_mark = '\xFE';
  static constexpr char row_end_mark = '\xFF';

  void join(raw_column& raw) {
    joined_.resize(total_size(raw.values.span()) + raw.values.size() + copy_step_bytes);
    raw.null_lists.resize(raw.values.size());
    char* next = joined_.data();
    uint8_t* is_null = raw.null_lists.data();
    for (const std::string_view field : raw.values) {
      next = copy_padded(next, field);
      *next = row_end_mark;
      next += is_null_field(field) ? 0 : 1;
      *is_null++ = is_null_field(field) ? 1 : 0;
    }
    joined_.resize(next - joined_.data());
  }

  std::string_view delimiter_;
  buffer<char> joined_;
  field_index index_;
};

class delimited_parser final : public block_parser {
public:
  delimited_parser(const input_format& format, std::span<const field> columns,
                   const conversion_options& options)
      : format_{format}, columns_{columns}, options_{options}, text_{format}, lists_{format.list_delimiter},
        sample_{format, columns}, sources_(columns.size()) {}

  void start(text_block& block) override {
    block_ = &block;
    if (block.preamble != preamble_)
      match_columns();
    text_.load(block.text);
    is_utf8_ = is_valid_utf8(text_of(block.text));
    may_hold_lists_ = holds_list_delimiter(text_of(block.text));
    next_line_ = 0;
    is_finished_ = false;
  }

  std::optional<batch> next(std::vector<row_fault>& faults) override {
    if (!select_rows(faults))
      return std::nullopt;
    batch rows{.rows = first_fields_.size()};
    rows.columns.reserve(columns_.size());
    for (size_t index = 0; index < columns_.size(); ++index) {
      bad_values_.clear();
      rows.columns.push_back(convert(columns_[index].type, sources_[index], sample_.evidence_of(index)));
      for (const bad_value& bad : bad_values_)
        faults.push_back(
            fault_of(bad, columns_[index], *block_, text_.index().starts[first_fields_[bad.row]]));
    }
    sample_.check_types();
    return rows;
  }

  void survey(table_survey& table) override {
    table.add_header(*block_);
    for (std::vector<row_fault> faults; select_rows(faults); faults.clear()) {
      table.add_rows(first_fields_.size());
      for (size_t position = 0; position < names().size(); ++position)
        survey_column(position, table.column(names()[position], *block_, position));
    }
  }

private:
  struct column_source {
    size_t position = nowhere; ///< Among the file's fields.
    bool has_held_lists = false;
  };

  const std::vector<std::string>& names() const { return preamble_->column_names; }

  bool holds_list_delimiter(std::string_view text) const {
    return !format_.list_delimiter.empty() && text.find(format_.list_delimiter) != nowhere;
  }

  void match_columns() {
    preamble_ = block_->preamble;
    for (const std::string& name : names())
      sample_.check_name(name);
    bool any_found = false;
    for (size_t index = 0; index < columns_.size(); ++index) {
      const std::string_view name = without_spaces(columns_[index].name);
      const auto found = std::ranges::find(names(), name, without_spaces);
      sources_[index].position = found == names().end() ? nowhere : found - names().begin();
      any_found |= found != names().end();
    }
    // Every column would silently be NULL.
    if (!any_found && !columns_.empty() && names().size() == 1 &&
        names()[0].find_first_of(",;\t|") != nowhere)
      throw unreadable_input(block_->file->path, "line [1]",
                             fmt::format("The header [{}] does not hold the delimiter {}.",
                                         quotable_part(names()[0]), json_quoted(format_.delimiter)))
          .hint("Give the file's [delimiter] in the input format.");
  }

  /// Picks the good lines of the next batch. False at the block's end.
  bool select_rows(std::vector<row_fault>& faults) {
    if (is_finished_)
      return false;
    const field_index& index = text_.index();
    const size_t width = names().size();
    const bool is_sound = is_utf8_ && index.malformed.empty();
    first_fields_.clear();
    for (; next_line_ < index.line_count() && first_fields_.size() < batch_rows; ++next_line_) {
      if (is_sound && format_.comment.empty() && !select_plain_rows(width))
        break;
      const size_t count = text_.field_count(next_line_);
      const bool is_empty = index.line_start(next_line_ + 1) - index.line_start(next_line_) == count;
      if ((is_empty && (count == 1 || format_.skips_empty_rows)) || is_comment(next_line_))
        continue;
      if ((is_sound && count == width) || accepts_odd_line(next_line_, faults))
        first_fields_.push_back(index.lines[next_line_]);
    }
    is_finished_ = next_line_ == index.line_count();
    if (is_finished_ && index.line_start(next_line_) < block_->text.size())
      faults.push_back(open_quote_fault());
    return true;
  }

  /// Takes full lines and passes blank ones. True if it stops at a line that is neither.
  bool select_plain_rows(size_t width) {
    const uint32_t* const lines = text_.index().lines.data();
    const uint32_t* const starts = text_.index().starts.data();
    const size_t line_count = text_.index().line_count();
    size_t rows = first_fields_.size();
    first_fields_.resize(batch_rows);
    uint32_t* const output = first_fields_.data();
    size_t line = next_line_;
    for (; line < line_count && rows < batch_rows; ++line) {
      const size_t bytes = starts[lines[line + 1]] - starts[lines[line]];
      if (lines[line + 1] - lines[line] == width && bytes > width)
        output[rows++] = lines[line];
      else if (bytes > 1)
        break;
    }
    first_fields_.resize(rows);
    next_line_ = line;
    return line < line_count && rows < batch_rows;
  }

  bool is_comment(size_t line) const {
    return !format_.comment.empty() &&
           text_of(block_->text).substr(text_.index().line_start(line)).starts_with(format_.comment);
  }

  bool accepts_odd_line(size_t line, std::vector<row_fault>& faults) const {
    if (text_.field_count(line) == 1 && names().size() > 1 && text_.is_blank(text_.index().lines[line]))
      return false;
    std::optional<row_fault> fault = find_damage(line);
    if (!fault && format_.fields_column.empty())
      fault = find_wrong_width(line);
    if (fault)
      faults.push_back(std::move(*fault));
    return !fault;
  }

  std::optional<row_fault> find_damage(size_t line) const {
    const field_index& index = text_.index();
    const auto malformed = std::ranges::lower_bound(index.malformed, index.line_start(line));
    for (size_t field = index.lines[line]; field < index.lines[line + 1]; ++field) {
      if (malformed != index.malformed.end() && *malformed < index.starts[field + 1])
        return fault_in(line, field,
                        "Text follows the closing quote. Inside quotes, a quote must be doubled.");
      if (!is_utf8_ && !is_valid_utf8(text_.spelling(field)))
        return fault_in(line, field, not_utf8_reason);
    }
    return std::nullopt;
  }

  /// Extra fields are harmless if they are blank, as after a trailing separator.
  std::optional<row_fault> find_wrong_width(size_t line) const {
    const size_t first = text_.index().lines[line];
    const size_t count = text_.field_count(line);
    size_t used = count;
    while (used > names().size() && text_.is_blank(first + used - 1))
      --used;
    if (used == names().size())
      return std::nullopt;
    return row_fault{.position = text_.index().line_start(line),
                     .column = name_at(std::min(count, names().size())),
                     .reason =
                         fmt::format("The row has {} field{}, but {} expected.", count, count == 1 ? "" : "s",
                                     names().size() == 1 ? "1 is" : fmt::format("{} are", names().size()))};
  }

  /// Skipping it would drop every later row of the file too.
  row_fault open_quote_fault() const {
    const field_index& index = text_.index();
    row_fault fault = fault_in(index.line_count(), index.starts.size() - 1, "The quote is never closed.");
    const std::string_view rest = text_of(block_->text).substr(fault.position);
    fault.can_be_skipped = rest.find_first_not_of("\r\n", rest.find_first_of("\r\n")) == nowhere;
    return fault;
  }

  row_fault fault_in(size_t line, size_t field, std::string_view reason) const {
    return {.position = text_.index().starts[field],
            .column = name_at(field - text_.index().lines[line]),
            .reason = std::string{reason}};
  }

  std::string name_at(size_t position) const {
    return position < names().size() ? names()[position] : std::to_string(position + 1);
  }

  void gather(size_t position) {
    arena_.clear();
    raw_.start_singles(first_fields_.size());
    if (position == nowhere)
      std::ranges::fill(raw_.values, null_field);
    else
      text_.gather(first_fields_.span(), position, raw_.values.data(), arena_);
    fill_empty();
  }

  void gather_all_fields() {
    arena_.clear();
    raw_.start_lists();
    const uint32_t* line = text_.index().lines.data();
    for (const uint32_t first : first_fields_) {
      line = *line == first ? line : std::lower_bound(line, text_.index().lines.end(), first);
      ++line;
      for (uint32_t field = first; field < *line; ++field)
        raw_.values.push_back(text_.value(field, arena_));
      raw_.close_list(false);
    }
    fill_empty();
  }

  void fill_empty() {
    if (format_.fills_empty)
      std::ranges::replace_if(raw_.values, is_null_field, text_of(block_->text).substr(0, 0));
  }

  column convert(const data_type& type, column_source& source, type_evidence* evidence) {
    if (!format_.fields_column.empty() && source.position != nowhere && type.kind() == type_kind::list) {
      gather_all_fields();
      return convert_column(raw_, type, options_, bad_values_);
    }
    const bool may_split = may_hold_lists_ && type.physical_layout() == layout::lists;
    gather(source.position);
    if (type == type_kind::bigint || type == type_kind::float64) {
      conversion_options checking = options_;
      checking.unusual_numbers = evidence;
      return convert_column(raw_, type, checking, bad_values_);
    }
    if (evidence != nullptr)
      evidence->add_fields(raw_.values.span());
    if (may_split && type.is_multi_value() && !source.has_held_lists) {
      // Most text columns never hold a list, and one search of the converted bytes shows that.
      column singles = convert_column(raw_, type, options_, bad_values_);
      const shared_array<char>& bytes = singles.elements().shared_bytes();
      if (!holds_list_delimiter({bytes.data(), bytes.size()}))
        return singles;
      source.has_held_lists = true;
      gather(source.position);
    }
    if (may_split)
      lists_.split(raw_);
    if (scalar_type_of(type) == type_kind::json)
      respell_as_json();
    return convert_column(raw_, type, options_, bad_values_);
  }

  /// A field that is not JSON becomes a JSON string.
  void respell_as_json() {
    std::string compact;
    for (std::string_view& field : raw_.values) {
      if (is_null_field(field))
        continue;
      compact.clear();
      if (!append_compact_json(compact, field))
        compact = json_quoted(field);
      field = compact == "null" ? null_field : arena_.keep(compact);
    }
  }

  void survey_column(size_t position, type_evidence& evidence) {
    const bool seeks_lists = may_hold_lists_ && !evidence.has(type_evidence::list);
    if (evidence.is_settled() && !seeks_lists)
      return;
    gather(position);
    evidence.add_fields(raw_.values.span());
    if (!seeks_lists)
      return;
    const column texts = convert_column(raw_, type_kind::text, options_, bad_values_);
    if (holds_list_delimiter({texts.shared_bytes().data(), texts.shared_bytes().size()}) &&
        std::ranges::any_of(raw_.values, [&](std::string_view field) { return holds_list_delimiter(field); }))
      evidence.add(type_evidence::list | type_evidence::text);
  }

  const input_format& format_;
  std::span<const field> columns_;
  conversion_options options_;
  delimited_text text_;
  list_splitter lists_;
  sample_check sample_;

  std::shared_ptr<const file_preamble> preamble_;
  std::vector<column_source> sources_;

  text_block* block_ = nullptr;
  bool is_utf8_ = true;
  bool may_hold_lists_ = false;
  size_t next_line_ = 0;
  bool is_finished_ = true;

  buffer<uint32_t> first_fields_; ///< Of each row of the batch.
  raw_column raw_;
  text_arena arena_;
  std::vector<bad_value> bad_values_;
};

} // namespace

std::unique_ptr<block_parser> make_delimited_parser(const input_format& format,
                                                    std::span<const field> columns,
                                                    const conversion_options& options) {
  return std::make_unique<delimited_parser>(format, columns, options);
}

} // namespace volley
