#include "runtime/functions/json_conversions.hpp"

#include "runtime/columns/column_builder.hpp"
#include "runtime/functions/casting.hpp"
#include "runtime/functions/json_shape.hpp"
#include "runtime/functions/text_writer.hpp"
#include "runtime/json/json.hpp"
#include "runtime/json/json_text.hpp"
#include "runtime/text/base64.hpp"
#include "runtime/text/numbers.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace volley {
namespace {

void append_number(std::string& output, const column& values, size_t row, const data_type& type) {
  std::array<char, max_number_chars> digits;
  const char* end = nullptr;
  if (type.kind() == type_kind::float32)
    end = print_float(digits.data(), static_cast<float>(values.reals()[row]));
  else if (type.is_real())
    end = print_double(digits.data(), values.reals()[row]);
  else
    end = print_decimal(digits.data(), values.integers()[row], type.scale());
  const std::string_view spelling{digits.data(), end};
  if (type.is_real() && !std::isfinite(values.reals()[row]))
    append_json_string(output, spelling);
  else
    output += spelling;
}

void append_array(std::string& output, const column& lists, size_t row, const data_type& element_type) {
  output += '[';
  for (uint32_t element = lists.offsets()[row]; element < lists.offsets()[row + 1]; ++element) {
    if (element > lists.offsets()[row])
      output += ',';
    append_as_json(output, lists.elements(), element, element_type);
  }
  output += ']';
}

void append_object(std::string& output, const column& structs, size_t row, const std::vector<field>& fields) {
  output += '{';
  for (size_t member = 0; member < fields.size(); ++member) {
    if (member > 0)
      output += ',';
    append_json_string(output, fields[member].name);
    output += ':';
    append_as_json(output, structs.fields()[member], row, fields[member].type);
  }
  output += '}';
}

/// Whether it is flat text in which nothing needs an escape.
bool is_plain_text(const column& values, const data_type& type) {
  if (type != type_kind::text || values.is_coded())
    return false;
  uint8_t found = 0;
  for (const char byte :
       values.shared_bytes().span().first(values.offsets().back()).subspan(values.offsets().front()))
    found |= needs_json_escape(byte) ? 1 : 0;
  return found == 0;
}

column in_quotes(const column& texts) {
  text_writer output{texts.size()};
  for (size_t row = 0; row < texts.size(); ++row) {
    output.append('"');
    output.append(texts.flat_text(row));
    output.append('"');
    output.end_row();
  }
  return output.finish().with_nulls(texts.nulls());
}

column scalars_from_json(const column& documents, const data_type& target, const time_zone& zone) {
  column_builder texts{type_kind::text};
  std::string scratch;
  for (size_t row = 0; row < documents.size(); ++row) {
    json_view document{documents.text(row)};
    if (const auto wrapped =
            document.is_object() && target.kind() != type_kind::text ? unwrap_scalar(document) : std::nullopt)
      document = wrapped->content;
    if (documents.is_null(row) || document.is_null())
      texts.add_null();
    else if (document.is_container() || (target.is_numeric() && !document.is_string()))
      texts.add_text(document.text);
    else
      texts.add_text(document.scalar_text(scratch));
  }
  if (target.kind() == type_kind::boolean)
    return cast_column(cast_column(texts.finish(), type_kind::text, type_kind::float64), type_kind::float64,
                       target);
  return cast_column(texts.finish(), type_kind::text, target, zone);
}

bool holds_wrapped_scalars(json_view array) {
  for (json_cursor element{array}; array.is_array() && element.next();)
    if (element.value().is_container() && !unwrap_scalar(element.value()))
      return false;
  return array.is_array();
}

column arrays_from_json(const column& documents, const data_type& element_type, const time_zone& zone) {
  const bool takes_containers =
      element_type.kind() == type_kind::json || element_type.physical_layout() > layout::texts;
  column_builder arrays{data_type::list_of(type_kind::json)};
  for (size_t row = 0; row < documents.size(); ++row) {
    const json_view document{documents.text(row)};
    if (documents.is_null(row) || document.is_null() ||
        !(takes_containers || document.holds_only_scalars() || holds_wrapped_scalars(document))) {
      arrays.add_null();
      continue;
    }
    if (!document.is_array())
      arrays.elements().add_text(document.text);
    for (json_cursor element{document}; document.is_array() && element.next();) {
      if (element.value().is_null())
        arrays.elements().add_null();
      else
        arrays.elements().add_text(element.value().text);
    }
    arrays.close_list();
  }
  return cast_column(arrays.finish(), data_type::list_of(type_kind::json), data_type::list_of(element_type),
                     zone);
}

/// What is no object is NULL.
column structs_from_json(const column& documents, const std::vector<field>& fields, const time_zone& zone) {
  std::vector<std::string> keys;
  std::vector<column_builder> members;
  for (const field& member : fields) {
    keys.push_back(json_quoted(member.name));
    members.emplace_back(type_kind::json);
  }
  buffer<uint8_t> nulls;
  for (size_t row = 0; row < documents.size(); ++row) {
    const json_view document{documents.is_null(row) ? "null" : documents.text(row)};
    nulls.push_back(document.is_object() ? 0 : 1);
    size_t place = 0;
    for (json_cursor member{document}; document.is_object() && member.next(); ++place) {
      if (place >= keys.size() || keys[place] != member.key().text) // Most objects keep one order.
        place = std::ranges::find(keys, member.key().text) - keys.begin();
      if (place < keys.size() && members[place].size() == row && !member.value().is_null())
        members[place].add_text(member.value().text);
    }
    for (column_builder& member : members)
      if (member.size() == row)
        member.add_null();
  }
  std::vector<column> converted;
  for (size_t place = 0; place < fields.size(); ++place)
    converted.push_back(cast_column(members[place].finish(), type_kind::json, fields[place].type, zone));
  return column::of_structs(std::move(converted), nulls.share());
}

} // namespace

void append_as_json(std::string& output, const column& values, size_t row, const data_type& type) {
  if (values.is_null(row))
    output += "null";
  else if (values.physical_layout() == layout::lists)
    append_array(output, values, row, type.element());
  else if (values.physical_layout() == layout::structs)
    append_object(output, values, row, type.fields());
  else if (values.physical_layout() != layout::texts)
    append_number(output, values, row, type);
  else if (type.kind() == type_kind::json)
    output += values.text(row);
  else if (type.kind() == type_kind::text)
    append_json_string(output, values.text(row));
  else
    append_json_string(output, to_base64(values.text(row)));
}

column to_json(const column& values, const data_type& type) {
  if (type.is_integral() && !type.is_multi_value())
    return cast_column(values, type, type_kind::text);
  if (is_plain_text(values, type))
    return in_quotes(values);
  column_builder documents{type_kind::json};
  std::string document;
  for (size_t row = 0; row < values.size(); ++row) {
    document.clear();
    append_as_json(document, values, row, type);
    documents.add_text(document);
  }
  return documents.finish().with_nulls(values.nulls());
}

column from_json(const column& documents, const data_type& target, const time_zone& zone) {
  if (target.kind() == type_kind::list)
    return arrays_from_json(documents, target.element(), zone);
  if (target.kind() == type_kind::structure)
    return structs_from_json(documents, target.fields(), zone);
  return scalars_from_json(documents, target, zone);
}

} // namespace volley
