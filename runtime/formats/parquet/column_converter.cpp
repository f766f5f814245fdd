#include "runtime/formats/parquet/column_converter.hpp"

#include "runtime/columns/gather.hpp"
#include "runtime/formats/field_conversion.hpp"
#include "runtime/formats/parquet/leaf_values.hpp"
#include "runtime/json/json_text.hpp"
#include "runtime/text/base64.hpp"
#include "runtime/text/unicode.hpp"

namespace volley::parquet {
namespace {

std::string_view used_bytes(const column& texts) {
  const auto offsets = texts.offsets();
  return {texts.shared_bytes().data() + offsets.front(), offsets.back() - offsets.front()};
}

class json_speller {
public:
  std::string_view spell(const column& values, size_t row, const shape& stored) {
    output_.clear();
    append(values, row, stored);
    return output_;
  }

private:
  void append(const column& values, size_t row, const shape& stored) {
    if (values.is_null(row))
      output_ += "null";
    else if (stored.kind == shape::form::single)
      append_single(values, row, stored.values);
    else if (stored.kind == shape::form::structure)
      append_structure(values, row, stored);
    else
      append_elements(values, row, stored);
  }

  void append_single(const column& values, size_t row, const leaf& stored) {
    spelling_.clear();
    append_spelling(spelling_, values, row, stored);
    const size_t size_before = output_.size();
    if (stored.means == meaning::json && append_compact_json(output_, spelling_))
      return;
    output_.resize(size_before);
    if (stored.means <= meaning::decimal && is_json_literal(spelling_))
      output_ += spelling_;
    else
      append_json_string(output_, is_valid_utf8(spelling_) ? spelling_ : to_base64(spelling_));
  }

  void append_structure(const column& values, size_t row, const shape& stored) {
    for (size_t index = 0; index < stored.children.size(); ++index) {
      output_ += index == 0 ? '{' : ',';
      append_json_string(output_, stored.children[index].name);
      output_ += ':';
      append(values.fields()[index], row, stored.children[index]);
    }
    output_ += '}';
  }

  void append_elements(const column& values, size_t row, const shape& stored) {
    const bool is_map = stored.kind == shape::form::map;
    output_ += is_map ? '{' : '[';
    for (size_t element = values.offsets()[row]; element < values.offsets()[row + 1]; ++element) {
      if (element > values.offsets()[row])
        output_ += ',';
      if (is_map)
        append_member(values.elements(), element, stored.children.front());
      else
        append(values.elements(), element, stored.children.front());
    }
    output_ += is_map ? '}' : ']';
  }

  /// A key that is not text becomes the text of its JSON.
  void append_member(const column& entries, size_t entry, const shape& stored) {
    const size_t key_start = output_.size();
    append(entries.fields()[0], entry, stored.children[0]);
    if (output_[key_start] != '"') {
      spelling_ = output_.substr(key_start);
      output_.resize(key_start);
      append_json_string(output_, spelling_);
    }
    output_ += ':';
    append(entries.fields()[1], entry, stored.children[1]);
  }

  std::string output_;
  std::string spelling_;
};

/// In a multi-value column, `[]` and `[null]` are NULL.
column as_multi_value(const column& lists) {
  const auto offsets = lists.offsets();
  buffer<uint32_t> kept = consecutive_rows(0, lists.size());
  bool has_void_rows = false;
  for (size_t row = 0; row < lists.size(); ++row) {
    const size_t count = offsets[row + 1] - offsets[row];
    if (!lists.is_null(row) && (count == 0 || (count == 1 && lists.elements().is_null(offsets[row])))) {
      kept[row] = no_row;
      has_void_rows = true;
    }
  }
  return has_void_rows ? gather_or_null(lists, kept.span()) : lists;
}

} // namespace

column column_converter::convert(const column& values, const shape& stored, std::vector<bad_row>& bad_rows) {
  if (wanted_.physical_layout() != layout::lists)
    return convert_singles(values, stored, bad_rows);
  if (stored.kind != shape::form::list)
    return as_lists_of_one(convert_singles(values, stored, bad_rows));
  const size_t bad_before = bad_rows.size();
  const column lists =
      column::of_lists(values.shared_positions(),
                       convert_singles(values.elements(), stored.children.front(), bad_rows), values.nulls());
  const auto offsets = values.offsets();
  for (bad_row& bad : std::span{bad_rows}.subspan(bad_before))
    bad.row = static_cast<uint32_t>(std::ranges::upper_bound(offsets, bad.row) - offsets.begin() - 1);
  return wanted_.is_multi_value() ? as_multi_value(lists) : lists;
}

column column_converter::convert_singles(const column& values, const shape& stored,
                                         std::vector<bad_row>& bad_rows) {
  const type_kind kind = scalar_type_of(wanted_).kind();
  if (stored.kind == shape::form::single) {
    std::optional<column> direct = convert_directly(values, stored.values, kind);
    if (direct && (kind != type_kind::text || is_clean_text(*direct)))
      return std::move(*direct);
  }
  return convert_through_text(values, stored, bad_rows);
}

column column_converter::convert_through_text(const column& values, const shape& stored,
                                              std::vector<bad_row>& bad_rows) const {
  const data_type scalar = scalar_type_of(wanted_);
  const bool is_json = scalar == type_kind::json || stored.kind != shape::form::single;
  text_arena arena;
  json_speller speller;
  std::string spelling;
  raw_column raw;
  raw.start_singles(values.size());
  for (size_t row = 0; row < values.size(); ++row) {
    raw.values[row] = null_field;
    if (values.is_null(row))
      continue;
    spelling = is_json ? speller.spell(values, row, stored) : "";
    if (!is_json)
      append_spelling(spelling, values, row, stored.values);
    if (scalar == type_kind::text && !is_valid_utf8(spelling))
      bad_rows.push_back(
          {static_cast<uint32_t>(row), "The text is not UTF-8. Read the column as VARBINARY."});
    else if (!is_json || spelling != "null")
      raw.values[row] = arena.keep(spelling);
  }
  std::vector<bad_value> bad_values;
  column converted = convert_column(
      raw, scalar, {.removes_null_bytes = removes_null_bytes_ && scalar == type_kind::text}, bad_values);
  for (const bad_value& bad : bad_values)
    bad_rows.push_back({bad.row, bad.reason_for(scalar)});
  return converted;
}

bool column_converter::is_clean_text(const column& texts) {
  if (!texts.is_coded())
    return is_all_utf8(texts) &&
           !(removes_null_bytes_ && used_bytes(texts).find('\0') != std::string_view::npos);
  if (texts.dictionary() != checked_dictionary_) {
    checked_dictionary_ = texts.dictionary();
    dictionary_is_clean_ = is_clean_text(*checked_dictionary_);
  }
  return dictionary_is_clean_;
}

bool is_all_utf8(const column& bytes) {
  const column flat = flatten(bytes);
  const auto offsets = flat.offsets();
  const auto splits_character = [&](uint32_t offset) {
    return offset < offsets.back() && is_continuation_byte(flat.shared_bytes()[offset]);
  };
  return is_valid_utf8(used_bytes(flat)) && std::ranges::none_of(offsets, splits_character);
}

} // namespace volley::parquet
