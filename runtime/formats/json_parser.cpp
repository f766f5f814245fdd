#include "runtime/formats/block_parser.hpp"

#include "runtime/formats/json_members.hpp"
#include "runtime/formats/json_records.hpp"
#include "runtime/formats/sample_check.hpp"
#include "runtime/text/text_limits.hpp"

namespace volley {
namespace {

/// Stands for a member that a record lacks.
constexpr std::string_view missing_token = "null";

bool opens_container(std::string_view token) {
  return token.front() == '{' || token.front() == '[';
}

bool is_null_token(std::string_view token) {
  return token.front() == 'n' && token == missing_token;
}

std::string reason_against(std::string_view record) {
  if (!is_valid_utf8(record))
    return std::string{not_utf8_reason};
  if (record.front() != '{')
    return fmt::format("[{}] is not a JSON object.", quotable_part(record));
  if (std::cmp_greater(std::ranges::count(record, '{') + std::ranges::count(record, '['), max_json_depth))
    return fmt::format("[{}] is not valid JSON, or is nested more than {} deep.", quotable_part(record),
                       max_json_depth);
  return fmt::format("[{}] is not valid JSON.", quotable_part(record));
}

/// Splits a batch of records into tokens first, and then converts those a column at a time.
class json_parser final : public block_parser {
public:
  json_parser(const input_format& format, std::span<const field> columns, const conversion_options& options)
      : columns_{columns}, options_{options}, has_bare_keys_{format.has_bare_keys}, sample_{format, columns},
        members_{[this](std::string_view name) { return column_of(name); }, format.has_bare_keys} {
    for (const field& each : columns)
      positions_.emplace(each.name, positions_.size());
  }

  void start(text_block& block) override {
    block_ = &block;
    const std::string_view text = text_of(block.text);
    mark_json(text, marks_);
    scanner_ = {text, marks_};
    is_utf8_ = is_valid_utf8(text);
    position_ = next_json_record(text, 0, block.preamble->is_array);
  }

  std::optional<batch> next(std::vector<row_fault>& faults) override {
    if (is_finished())
      return std::nullopt;
    split_rows(faults);
    batch rows{.rows = row_positions_.size()};
    for (size_t index = 0; index < columns_.size(); ++index)
      rows.columns.push_back(convert(index, faults));
    sample_.check_types();
    return rows;
  }

  void survey(table_survey& table) override {
    table_ = &table;
    const auto note = [this](size_t column, std::string_view token) {
      note_member(token, *evidence_[column]);
    };
    while (!is_finished())
      table.add_rows(read_record(note) ? 1 : 0);
  }

private:
  bool is_finished() const { return position_ == scanner_.text().size(); }

  size_t column_of(std::string_view name) {
    if (const auto found = positions_.find(name); found != positions_.end())
      return found->second;
    if (table_ == nullptr) {
      sample_.check_name(name);
      return json_member_reader::unwanted;
    }
    evidence_.push_back(&table_->column(std::string{name}, *block_, evidence_.size()));
    return positions_[std::string{name}] = evidence_.size() - 1;
  }

  /// Visits the wanted members of the next record, and moves past it. False if it is broken.
  template <class Visitor>
  bool read_record(Visitor visit) {
    const std::string_view text = scanner_.text();
    const size_t start = position_;
    const size_t end = members_.read(scanner_, start, visit);
    const bool is_whole = end != json_scanner::broken;
    position_ =
        next_json_record(text, is_whole ? end : start + record_at(start).size(), block_->preamble->is_array);
    return is_whole && (is_utf8_ || is_valid_utf8(text.substr(start, end - start)));
  }

  /// As far as its brackets tell.
  std::string_view record_at(size_t start) const {
    const size_t end = json_record_end(scanner_.text(), start, block_->preamble->is_array, true).value();
    return scanner_.text().substr(start, end - start);
  }

  row_fault fault_of_record(size_t start, uint32_t row = no_row) const {
    return {.position = start, .row = row, .reason = reason_against(record_at(start))};
  }

  /// If a key comes twice, the later value replaces the earlier.
  void split_rows(std::vector<row_fault>& faults) {
    constexpr size_t max_tokens = size_t{1} << 20U;
    tokens_.clear();
    row_positions_.clear();
    while (!is_finished() && row_positions_.size() < batch_rows && tokens_.size() < max_tokens) {
      const size_t start = position_;
      std::string_view* const row = tokens_.extend(columns_.size());
      std::fill_n(row, columns_.size(), missing_token);
      if (read_record([row](size_t column, std::string_view token) { row[column] = token; })) {
        row_positions_.push_back(static_cast<uint32_t>(start));
      } else {
        tokens_.resize(tokens_.size() - columns_.size());
        faults.push_back(fault_of_record(start));
      }
    }
  }

  column convert(size_t index, std::vector<row_fault>& faults) {
    const data_type& type = columns_[index].type;
    const type_kind scalar = scalar_type_of(type).kind();
    const bool is_list = type.physical_layout() == layout::lists;
    type_evidence* const evidence = sample_.evidence_of(index);
    arena_.clear();
    if (is_list)
      raw_.start_lists();
    else
      raw_.start_singles(row_positions_.size());
    for (uint32_t row = 0; row < row_positions_.size(); ++row) {
      const std::string_view token = tokens_[(row * columns_.size()) + index];
      if (evidence != nullptr)
        note_member(token, *evidence);
      if (is_list)
        add_list(token, scalar, type.is_multi_value());
      else
        raw_.values[row] = raw_field(token, scalar);
      if (std::exchange(met_invalid_token_, false)) [[unlikely]]
        faults.push_back(fault_of_record(row_positions_[row], row));
    }
    std::vector<bad_value> bad_values;
    column converted = convert_column(raw_, type, options_, bad_values);
    for (const bad_value& bad : bad_values)
      faults.push_back(fault_of(bad, columns_[index], *block_, row_positions_[bad.row]));
    return converted;
  }

  /// In a multi-value column, `[]` and `[null]` are NULL.
  void add_list(std::string_view token, type_kind scalar, bool is_multi_value) {
    const auto add = [&](std::string_view element) { raw_.values.push_back(raw_field(element, scalar)); };
    if (token.front() != '[')
      add(token);
    else if (!scanner_.visit_elements(token, add))
      met_invalid_token_ = true;
    const size_t count = raw_.values.size() - raw_.offsets.back();
    const bool is_void = count == 0 || (count == 1 && is_null_field(raw_.values.back()));
    const bool is_null = is_void && (is_multi_value || token.front() != '[');
    if (is_null)
      raw_.values.resize(raw_.offsets.back());
    raw_.close_list(is_null);
  }

  std::string_view raw_field(std::string_view token, type_kind kind) {
    if (token.front() == '"' && kind != type_kind::json)
      return scanner_.has_escapes(token) ? unescaped(token)
                                         : std::string_view{token.data() + 1, token.size() - 2};
    if (is_null_token(token))
      return null_field;
    if (opens_container(token) || kind == type_kind::json)
      return compacted(token);
    if (kind == type_kind::text && !is_json_literal(token) && !read_special_real(token))
      return invalid_field();
    return token;
  }

  std::string_view unescaped(std::string_view token) {
    const std::optional<std::string_view> text = unescaper_.text_of(token);
    return text ? arena_.keep(*text) : invalid_field();
  }

  std::string_view compacted(std::string_view token) {
    compact_.clear();
    if (!met_bare_keys_ && append_compact_json(compact_, token))
      return arena_.keep(compact_);
    compact_.clear();
    met_bare_keys_ = has_bare_keys_;
    const bool is_valid = has_bare_keys_ && append_compact_json(compact_, with_quoted_keys(token));
    return is_valid ? arena_.keep(compact_) : invalid_field();
  }

  std::string_view invalid_field() {
    met_invalid_token_ = true;
    return null_field;
  }

  /// Some writers escape the slashes of a date. An invalid escape is left for the conversion to report.
  std::string_view text_or_spelling(std::string_view token) {
    const std::string_view spelling = token.substr(1, token.size() - 2);
    return scanner_.has_escapes(token) ? unescaper_.text_of(token).value_or(spelling) : spelling;
  }

  void note_token(std::string_view token, type_evidence& evidence, value_kinds placement) {
    if (is_null_token(token))
      return;
    evidence.add(placement);
    if (opens_container(token))
      evidence.add(type_evidence::nested);
    else if (evidence.has(type_evidence::text))
      return;
    else if (token.front() == '"')
      evidence.add_json_string(text_or_spelling(token));
    else
      evidence.add(type_evidence::kind_of(token));
  }

  void note_member(std::string_view token, type_evidence& evidence) {
    if (token.front() != '[') {
      note_token(token, evidence, type_evidence::single);
      return;
    }
    evidence.add(type_evidence::list);
    scanner_.visit_elements(
        token, [&](std::string_view element) { note_token(element, evidence, type_evidence::list); });
  }

  std::span<const field> columns_;
  conversion_options options_;
  bool has_bare_keys_;
  bool met_bare_keys_ = false; ///< Quoting keys costs as much as parsing, so it waits until it is needed.
  sample_check sample_;
  std::map<std::string, size_t, std::less<>> positions_; ///< In `columns_`, or in a survey in `evidence_`.
  table_survey* table_ = nullptr;
  std::vector<type_evidence*> evidence_;
  json_member_reader members_;
  json_unescaper unescaper_;

  text_block* block_ = nullptr;
  json_marks marks_;
  json_scanner scanner_{{}, marks_};
  size_t position_ = 0;
  bool is_utf8_ = true;

  buffer<uint32_t> row_positions_;
  buffer<std::string_view> tokens_; ///< Row after row.
  raw_column raw_;
  text_arena arena_;
  std::string compact_;
  bool met_invalid_token_ = false;
};

} // namespace

std::unique_ptr<block_parser> make_json_parser(const input_format& format, std::span<const field> columns,
                                               const conversion_options& options) {
  return std::make_unique<json_parser>(format, columns, options);
}

} // namespace volley
