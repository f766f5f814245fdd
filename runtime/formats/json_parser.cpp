#include "runtime/formats/block_parser.hpp"

#include "runtime/formats/json_records.hpp"
#include "runtime/formats/sample_check.hpp"
#include "runtime/json/json_text.hpp"

#include <simdjson.h>

namespace volley {
namespace {

namespace ondemand = simdjson::ondemand;

static_assert(simdjson::SIMDJSON_PADDING <= memory::padding_bytes);

constexpr size_t unwanted = SIZE_MAX;

[[noreturn]] void refuse_value() {
  throw simdjson::simdjson_error{simdjson::TAPE_ERROR};
}

/// A scalar as it is spelled, or the bracket that opens anything else.
std::string_view token_of(ondemand::value& value) {
  std::string_view token = value.raw_json_token();
  while (!token.empty() && is_json_space(token.back()))
    token.remove_suffix(1);
  if (token.empty())
    refuse_value();
  return token;
}

bool opens_container(std::string_view token) {
  return token.front() == '{' || token.front() == '[';
}

/// Maps keys to columns. Records nearly always repeat the keys of the one before, in the same order.
class key_matcher {
public:
  void add(std::string name, size_t column) { columns_.emplace(std::move(name), column); }

  /// `place` counts the members of the record. `on_new` gives the column of a key that was never added.
  template <class NewKeyHandler>
  size_t column_of(ondemand::field& member, size_t place, const char* text_end, NewKeyHandler on_new) {
    const char* const spelled = member.key().raw();
    if (place < recent_.size() && !recent_[place].spelling.empty() &&
        std::string_view{spelled, text_end}.starts_with(recent_[place].spelling))
      return recent_[place].column;
    const std::string_view name = member.unescaped_key();
    const auto found = columns_.find(name);
    const size_t column = found != columns_.end() ? found->second : on_new(name);
    remember({spelled, name.size() + 1}, place, column);
    return column;
  }

private:
  struct recent_key {
    std::string spelling; ///< With its closing quote.
    size_t column = unwanted;
  };

  void remember(std::string_view spelling, size_t place, size_t column) {
    constexpr size_t max_places = 4096;
    if (place >= max_places || spelling.find('\\') != std::string_view::npos)
      return;
    recent_.resize(std::max(recent_.size(), place + 1));
    recent_[place].spelling = spelling;
    recent_[place].column = column;
  }

  std::map<std::string, size_t, std::less<>> columns_;
  std::vector<recent_key> recent_;
};

class json_parser final : public block_parser {
public:
  json_parser(const input_format& format, std::span<const field> columns, const conversion_options& options)
      : columns_{columns}, options_{options}, has_bare_keys_{format.has_bare_keys}, sample_{format, columns},
        targets_(columns.size()) {
    for (size_t index = 0; index < columns.size(); ++index) {
      const data_type& type = columns[index].type;
      keys_.add(columns[index].name, index);
      targets_[index].evidence = sample_.evidence_of(index);
      targets_[index].is_list = type.physical_layout() == layout::lists;
      targets_[index].is_multi_value = type.is_multi_value();
      targets_[index].scalar = targets_[index].is_list ? type.element().kind() : type.kind();
    }
  }

  void start(text_block& block) override {
    block_ = &block;
    text_ = text_of(block.text);
    in_array_ = block.preamble->is_array;
    tries_lines_ = !in_array_;
    has_escapes_ = text_.find('\\') != std::string_view::npos;
    position_ = next_json_record(text_, 0, in_array_);
  }

  std::optional<batch> next(std::vector<row_fault>& faults) override {
    if (position_ == text_.size())
      return std::nullopt;
    start_batch();
    while (position_ < text_.size() && row_positions_.size() < batch_rows)
      read_row(faults);
    sample_.check_types();

    batch rows{.rows = row_positions_.size()};
    for (size_t index = 0; index < columns_.size(); ++index) {
      std::vector<bad_value> bad_values;
      rows.columns.push_back(convert_column(targets_[index].raw, columns_[index].type, options_, bad_values));
      for (const bad_value& bad : bad_values)
        faults.push_back(fault_of(bad, columns_[index], *block_, row_positions_[bad.row]));
    }
    return rows;
  }

  void survey(table_survey& table) override {
    const auto add_column = [&](std::string_view name) {
      evidence_.push_back(&table.column(std::string{name}, *block_, evidence_.size()));
      keys_.add(std::string{name}, evidence_.size() - 1);
      return evidence_.size() - 1;
    };
    const auto note = [&](size_t column, ondemand::value& value) { note_member(value, *evidence_[column]); };
    for (; position_ < text_.size(); arena_.clear())
      table.add_rows(read_record(add_column, note) ? 0 : 1);
  }

private:
  struct target {
    raw_column raw;
    type_evidence* evidence = nullptr;
    type_kind scalar = type_kind::text;
    bool is_list = false;
    bool is_multi_value = false;
    bool has_list_in_row = false;
  };

  /// Visits the wanted members of the next record, and moves past it. Answers with what is wrong with it.
  template <class NewKeyHandler, class Visitor>
  std::optional<row_fault> read_record(NewKeyHandler on_new_key, Visitor visit) {
    const size_t start = position_;
    const std::optional<size_t> line_end = tries_lines_ ? json_line_end(text_, start) : std::nullopt;
    const size_t end = line_end ? *line_end : json_record_end(text_, start, in_array_, true).value();
    // A search for the end of a line that holds many records would be repeated for each.
    tries_lines_ =
        tries_lines_ && (line_end || end == text_.size() || text_[end] == '\n' || text_[end] == '\r');
    const std::string_view record = text_.substr(start, end - start);
    std::optional<row_fault> fault;
    size_t size = record.size();
    simdjson::error_code error = visit_members(record, size, on_new_key, visit);
    if (error != simdjson::SUCCESS && has_bare_keys_) {
      size = json_record_end(text_, start, in_array_, true).value() - start;
      size_t quoted_size = 0;
      error = visit_members(arena_.keep(with_quoted_keys(text_.substr(start, size))), quoted_size, on_new_key,
                            visit);
    }
    if (error != simdjson::SUCCESS)
      fault = row_fault{.position = start, .reason = describe(record, error)};
    tries_lines_ = tries_lines_ && size == record.size();
    position_ = next_json_record(text_, start + size, in_array_);
    return fault;
  }

  /// If more follows the first object in `record`, `size` is lowered to where that starts.
  template <class NewKeyHandler, class Visitor>
  simdjson::error_code visit_members(std::string_view record, size_t& size, NewKeyHandler on_new_key,
                                     Visitor visit) {
    try {
      ondemand::document document = parser_.iterate(record, record.size() + memory::padding_bytes);
      size_t place = 0;
      for (ondemand::field member : document.get_object()) {
        const size_t column = keys_.column_of(member, place++, record.data() + record.size(), on_new_key);
        if (column != unwanted)
          visit(column, member.value());
      }
      if (const char* rest = nullptr; document.current_location().get(rest) == simdjson::SUCCESS)
        size = rest - record.data();
      return simdjson::SUCCESS;
    } catch (const simdjson::simdjson_error& error) {
      return error.error();
    }
  }

  static std::string describe(std::string_view record, simdjson::error_code error) {
    if (error == simdjson::UTF8_ERROR)
      return std::string{not_utf8_reason};
    return fmt::format("[{}] is not {}.", excerpt(record),
                       record.front() == '{' ? "valid JSON" : "a JSON object");
  }

  void start_batch() {
    arena_.clear();
    row_positions_.clear();
    for (target& each : targets_) {
      if (each.is_list)
        each.raw.start_lists();
      else
        each.raw.start_singles(0);
    }
  }

  void read_row(std::vector<row_fault>& faults) {
    const auto row = static_cast<uint32_t>(row_positions_.size());
    row_positions_.push_back(static_cast<uint32_t>(position_));
    for (target& each : targets_)
      if (!each.is_list)
        each.raw.values.push_back(null_field);
    const auto pass_key = [this](std::string_view name) {
      sample_.check_name(name);
      return unwanted;
    };
    auto fault =
        read_record(pass_key, [&](size_t column, ondemand::value& value) { store(value, targets_[column]); });
    for (target& each : targets_)
      if (each.is_list)
        close_list(each);
    if (fault) {
      fault->row = row;
      faults.push_back(std::move(*fault));
    }
  }

  /// If a key comes twice, the later value replaces the earlier.
  void store(ondemand::value& value, target& into) {
    const std::string_view token = token_of(value);
    if (into.evidence != nullptr)
      note_outline(token, *into.evidence);
    if (!into.is_list) {
      into.raw.values.back() = raw_field(value, token, into.scalar);
      return;
    }
    into.raw.values.resize(into.raw.offsets.back());
    into.has_list_in_row = token != "null";
    if (token.front() == '[') {
      for (ondemand::value element : value.get_array()) {
        if (into.evidence != nullptr)
          note_token(token_of(element), *into.evidence, type_evidence::list);
        into.raw.values.push_back(raw_field(element, token_of(element), into.scalar));
      }
    } else if (into.has_list_in_row) {
      into.raw.values.push_back(raw_field(value, token, into.scalar));
    }
  }

  /// In a multi-value column, `[]` and `[null]` are NULL.
  static void close_list(target& into) {
    raw_column& raw = into.raw;
    const size_t count = raw.values.size() - raw.offsets.back();
    const bool is_void = count == 0 || (count == 1 && is_null_field(raw.values.back()));
    const bool is_null = !std::exchange(into.has_list_in_row, false) || (into.is_multi_value && is_void);
    if (is_null)
      raw.values.resize(raw.offsets.back());
    raw.close_list(is_null);
  }

  std::string_view raw_field(ondemand::value& value, std::string_view token, type_kind kind) {
    if (token.front() == '"' && kind != type_kind::json)
      return string_of(value, token);
    if (token == "null")
      return null_field;
    if (token.front() == '{')
      return compacted(value.get_object().value().raw_json());
    if (token.front() == '[')
      return compacted(value.get_array().value().raw_json());
    if (kind == type_kind::json)
      return compacted(token);
    if (kind == type_kind::text && !is_json_literal(token) && !read_special_real(token))
      refuse_value();
    return token;
  }

  std::string_view string_of(ondemand::value& value, std::string_view token) {
    if (has_escapes_ && token.find('\\') != std::string_view::npos)
      return arena_.keep(value.get_string());
    return token.substr(1, token.size() - 2);
  }

  std::string_view compacted(std::string_view spelling) {
    compact_.clear();
    if (!append_compact_json(compact_, spelling))
      refuse_value();
    return arena_.keep(compact_);
  }

  static void note_member(ondemand::value& value, type_evidence& evidence) {
    const std::string_view token = token_of(value);
    note_outline(token, evidence);
    if (token.front() == '[')
      for (ondemand::value element : value.get_array())
        note_token(token_of(element), evidence, type_evidence::list);
  }

  /// All but the elements of an array.
  static void note_outline(std::string_view token, type_evidence& evidence) {
    if (token.front() == '[')
      evidence.add(type_evidence::list);
    else
      note_token(token, evidence, type_evidence::single);
  }

  static void note_token(std::string_view token, type_evidence& evidence, value_kinds placement) {
    if (token == "null")
      return;
    evidence.add(placement);
    if (opens_container(token))
      evidence.add(type_evidence::nested);
    else if (evidence.has(type_evidence::text))
      return;
    else if (token.front() == '"')
      evidence.add_json_string(token.substr(1, token.size() - 2));
    else
      evidence.add(type_evidence::kind_of(token));
  }

  std::span<const field> columns_;
  conversion_options options_;
  bool has_bare_keys_;
  sample_check sample_;
  std::vector<target> targets_;
  std::vector<type_evidence*> evidence_; ///< In a survey, in place of `targets_`.
  key_matcher keys_;
  ondemand::parser parser_;

  text_block* block_ = nullptr;
  std::string_view text_;
  size_t position_ = 0;
  bool in_array_ = false;
  bool tries_lines_ = true;
  bool has_escapes_ = false;

  buffer<uint32_t> row_positions_;
  text_arena arena_;
  std::string compact_;
};

} // namespace

std::unique_ptr<block_parser> make_json_parser(const input_format& format, std::span<const field> columns,
                                               const conversion_options& options) {
  return std::make_unique<json_parser>(format, columns, options);
}

} // namespace volley
