#include "runtime/json/json_text.hpp"

#include "runtime/base/error.hpp"
#include "runtime/json/json.hpp"
#include "runtime/text/numbers.hpp"

#include <simdjson.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <unordered_map>

namespace volley {
namespace {

namespace ondemand = simdjson::ondemand;

/// A parser keeps several times the memory of its largest document, so only small ones share it.
constexpr size_t max_shared_bytes = size_t{64} << 10U;

void append_escape(std::string& output, char character) {
  constexpr std::string_view with_short_form = "\"\\\b\f\n\r\t";
  constexpr std::string_view short_forms = "\"\\bfnrt";
  const size_t position = with_short_form.find(character);
  output += '\\';
  if (position != std::string_view::npos)
    output += short_forms[position];
  else
    output += fmt::format("u{:04X}", static_cast<int>(character));
}

bool skip_one_of(std::string_view& text, char first, char second) {
  if (text.empty() || (text.front() != first && text.front() != second))
    return false;
  text.remove_prefix(1);
  return true;
}

bool skip_digits(std::string_view& text) {
  const auto is_digit = [](char byte) { return byte >= '0' && byte <= '9'; };
  const size_t digits = std::ranges::find_if_not(text, is_digit) - text.begin();
  text.remove_prefix(digits);
  return digits > 0;
}

bool skip_number(std::string_view& text) {
  skip_one_of(text, '-', '-');
  if (!skip_one_of(text, '0', '0') && !skip_digits(text))
    return false;
  if (skip_one_of(text, '.', '.') && !skip_digits(text))
    return false;
  if (!skip_one_of(text, 'e', 'E'))
    return true;
  skip_one_of(text, '+', '-');
  return skip_digits(text);
}

/// The length of the number, `true`, `false` or `null` that `text` starts with; 0 if there is none.
size_t literal_bytes(std::string_view text) {
  if (std::string_view rest = text; skip_number(rest))
    return text.size() - rest.size();
  for (const std::string_view word : {"true", "false", "null"})
    if (text.starts_with(word))
      return word.size();
  return 0;
}

std::string_view checked_literal(ondemand::value value) {
  std::string_view token = value.raw_json_token();
  while (!token.empty() && is_json_space(token.back()))
    token.remove_suffix(1);
  if (!is_json_literal(token))
    throw simdjson::simdjson_error{simdjson::TAPE_ERROR};
  return token;
}

void check_depth(size_t depth) {
  if (depth > max_json_depth)
    throw simdjson::simdjson_error{simdjson::DEPTH_ERROR};
}

struct parsing_room {
  ondemand::parser parser;
  std::vector<char> bytes;
};

/// Gives `visit` the one value in `text`. Throws simdjson's errors.
template <class Visitor>
void visit_root(std::string_view text, parsing_room& room, Visitor visit) {
  // Inside an array, a scalar is a value like any other.
  const size_t wrapped_bytes = text.size() + 2;
  room.bytes.resize(std::max(room.bytes.size(), wrapped_bytes + simdjson::SIMDJSON_PADDING));
  room.bytes.front() = '[';
  *std::ranges::copy(text, room.bytes.data() + 1).out = ']';
  ondemand::document document = room.parser.iterate(room.bytes.data(), wrapped_bytes, room.bytes.size());
  size_t values = 0;
  for (const ondemand::value value : document.get_array()) {
    visit(value);
    ++values;
  }
  if (values != 1 || document.current_location().error() != simdjson::OUT_OF_BOUNDS)
    throw simdjson::simdjson_error{values == 0 ? simdjson::EMPTY : simdjson::TRAILING_CONTENT};
}

void close_container(std::string& output, char bracket) {
  if (output.back() == ',')
    output.pop_back();
  output += bracket;
}

void append_compact(std::string& output, ondemand::value value, size_t depth) {
  check_depth(depth);
  switch (value.type().value()) {
  case ondemand::json_type::object:
    output += '{';
    for (ondemand::field member : value.get_object()) {
      append_json_string(output, member.unescaped_key());
      output += ':';
      append_compact(output, member.value(), depth + 1);
      output += ',';
    }
    close_container(output, '}');
    break;
  case ondemand::json_type::array:
    output += '[';
    for (const ondemand::value element : value.get_array()) {
      append_compact(output, element, depth + 1);
      output += ',';
    }
    close_container(output, ']');
    break;
  case ondemand::json_type::string:
    append_json_string(output, value.get_string());
    break;
  default:
    output += checked_literal(value);
  }
}

/// Compacts a short text that has no escape. For such a text, starting simdjson takes several times as long
/// as all of this.
class short_json_reader {
public:
  /// So few bytes cannot nest too deep.
  static constexpr size_t max_bytes = 128;

  explicit short_json_reader(std::string_view text) : text_{text}, rest_{text} {}

  bool append_to(std::string& output) {
    const bool has_value = skip_value();
    skip_spaces();
    if (!has_value || !rest_.empty() || (string_bits_ >= 0x80 && !is_valid_utf8(text_)))
      return false;
    if (has_spaces_)
      append_without_spaces(output);
    else
      output += text_;
    return true;
  }

private:
  void append_without_spaces(std::string& output) const {
    bool is_in_string = false;
    for (const char byte : text_) {
      is_in_string = is_in_string != (byte == '"');
      if (is_in_string || !is_json_space(byte))
        output += byte;
    }
  }

  void skip_spaces() {
    for (; !rest_.empty() && is_json_space(rest_.front()); rest_.remove_prefix(1))
      has_spaces_ = true;
  }

  bool skip(char wanted) {
    skip_spaces();
    return skip_one_of(rest_, wanted, wanted);
  }

  bool skip_value() {
    if (skip('['))
      return skip_items(']');
    if (skip('{'))
      return skip_items('}');
    if (rest_.starts_with('"'))
      return skip_string();
    const size_t bytes = literal_bytes(rest_);
    rest_.remove_prefix(bytes);
    return bytes > 0;
  }

  bool skip_items(char closing) {
    if (skip(closing))
      return true;
    while ((closing == ']' || (skip_string() && skip(':'))) && skip_value())
      if (!skip(','))
        return skip(closing);
    return false;
  }

  bool skip_string() {
    if (!skip('"'))
      return false;
    for (; !rest_.empty() && !needs_json_escape(rest_.front()); rest_.remove_prefix(1))
      string_bits_ |= static_cast<uint8_t>(rest_.front());
    return skip_one_of(rest_, '"', '"');
  }

  std::string_view text_;
  std::string_view rest_;
  uint32_t string_bits_ = 0; ///< Those that any byte of a string has.
  bool has_spaces_ = false;
};

/// A valid container with no escape only loses its spaces, which needs no walk. False for any other text.
bool append_minified(std::string& output, std::string_view text) {
  thread_local simdjson::dom::parser validator;
  if ((!text.starts_with('{') && !text.starts_with('[')) ||
      (validator.capacity() == 0 &&
       validator.allocate(max_shared_bytes, max_json_depth) != simdjson::SUCCESS) ||
      validator.parse(text.data(), text.size()).error() != simdjson::SUCCESS)
    return false;
  const size_t start = output.size();
  size_t length = 0;
  output.resize(start + text.size() + simdjson::SIMDJSON_PADDING);
  const bool is_done =
      simdjson::minify(text.data(), text.size(), output.data() + start, length) == simdjson::SUCCESS;
  output.resize(start + (is_done ? length : 0));
  return is_done;
}

json literal_to_document(std::string_view token) {
  if (token == "null")
    return {};
  if (token == "true" || token == "false")
    return token == "true";
  if (const auto integer = parse_integer(token))
    return *integer;
  return parse_real(token).value();
}

json to_document(ondemand::value value, size_t depth, size_t& values_left);

json::object members_of(ondemand::object object, size_t depth, size_t& values_left) {
  json::object members;
  std::unordered_map<std::string_view, size_t> positions;
  for (ondemand::field member : object) {
    const std::string_view name = member.unescaped_key();
    const auto [position, is_new] = positions.try_emplace(name, members.size());
    if (is_new)
      members.push_back({.name = std::string{name}});
    members[position->second].value = to_document(member.value(), depth + 1, values_left);
  }
  return members;
}

json to_document(ondemand::value value, size_t depth, size_t& values_left) {
  check_depth(depth);
  if (values_left-- == 0)
    throw simdjson::simdjson_error{simdjson::CAPACITY};
  json::array elements;
  switch (value.type().value()) {
  case ondemand::json_type::object:
    return members_of(value.get_object(), depth, values_left);
  case ondemand::json_type::array:
    for (const ondemand::value element : value.get_array())
      elements.push_back(to_document(element, depth + 1, values_left));
    return elements;
  case ondemand::json_type::string:
    return value.get_string().value();
  default:
    return literal_to_document(checked_literal(value));
  }
}

} // namespace

void append_json_string(std::string& output, std::string_view text) {
  output += '"';
  while (true) {
    const size_t plain_bytes = std::ranges::find_if(text, needs_json_escape) - text.begin();
    output += text.substr(0, plain_bytes);
    if (plain_bytes == text.size())
      break;
    append_escape(output, text[plain_bytes]);
    text.remove_prefix(plain_bytes + 1);
  }
  output += '"';
}

bool append_compact_json(std::string& output, std::string_view text) {
  const bool has_escape = text.find('\\') != std::string_view::npos;
  if (!has_escape && text.size() <= short_json_reader::max_bytes)
    return short_json_reader{text}.append_to(output);
  if (!has_escape && text.size() <= max_shared_bytes && append_minified(output, text))
    return true;
  thread_local parsing_room shared_room;
  std::optional<parsing_room> own_room;
  try {
    visit_root(text, text.size() <= max_shared_bytes ? shared_room : own_room.emplace(),
               [&](ondemand::value root) { append_compact(output, root, 0); });
    return true;
  } catch (const simdjson::simdjson_error&) {
    return false;
  }
}

std::vector<std::string> compact_json_elements(std::string_view array) {
  std::vector<std::string> elements;
  try {
    parsing_room room;
    visit_root(array, room, [&](ondemand::value root) {
      for (const ondemand::value element : root.get_array())
        append_compact(elements.emplace_back(), element, 1);
    });
  } catch (const simdjson::simdjson_error& error) {
    throw query_error{error_category::invalid_input, "The text is not a JSON array: {}", error.what()};
  }
  return elements;
}

bool is_json_literal(std::string_view token) {
  return !token.empty() && literal_bytes(token) == token.size();
}

bool is_valid_utf8(std::string_view text) {
  return simdjson::validate_utf8(text);
}

std::string as_valid_utf8(std::string_view text) {
  if (is_valid_utf8(text))
    return std::string{text};
  std::string mended;
  return icu::UnicodeString::fromUTF8(text).toUTF8String(mended);
}

json json::parse(std::string_view text, std::string_view subject, size_t most_values) {
  if (constexpr std::string_view mark = "\xEF\xBB\xBF"; text.starts_with(mark)) // Some editors write one.
    text.remove_prefix(mark.size());
  try {
    parsing_room room;
    json document;
    size_t values_left = most_values;
    visit_root(text, room, [&](ondemand::value root) { document = to_document(root, 0, values_left); });
    return document;
  } catch (const simdjson::simdjson_error& error) {
    if (error.error() == simdjson::DEPTH_ERROR)
      throw query_error{error_category::invalid_input, "{} is nested more than {} deep.", subject,
                        max_json_depth};
    if (error.error() == simdjson::CAPACITY)
      throw query_error{error_category::invalid_input, "{} passes the limit of {} JSON values.", subject,
                        most_values};
    throw query_error{error_category::invalid_input, "{} is not valid JSON: {}", subject, error.what()};
  }
}

} // namespace volley
