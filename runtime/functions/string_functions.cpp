#include "runtime/base/error.hpp"
#include "runtime/columns/gather.hpp"
#include "runtime/functions/lift.hpp"
#include "runtime/functions/lists.hpp"
#include "runtime/json/json_text.hpp"
#include "runtime/memory/padded_bytes.hpp"
#include "runtime/text/base64.hpp"
#include "runtime/text/text_limits.hpp"
#include "runtime/text/unicode.hpp"

#include <charconv>
#include <numeric>

/// Positions and lengths count UTF-16 units, as Druid does.
namespace volley {
namespace {

using text = std::string_view;

/// The bytes of all the rows, if they lie side by side and are ASCII.
std::optional<text> ascii_bytes(const column& texts) {
  if (texts.is_coded())
    return std::nullopt;
  const text bytes{texts.shared_bytes().data() + texts.offsets().front(),
                   texts.offsets().back() - texts.offsets().front()};
  return vectors::is_ascii(bytes) ? std::optional{bytes} : std::nullopt;
}

size_t checked_count(int64_t count) {
  if (count < 0)
    throw query_error{error_category::invalid_input, "A length of text cannot be negative, but is {}.",
                      count};
  return count;
}

expression bind_concat(call_site& site) {
  site.expect_count(1, SIZE_MAX);
  site.convert_all(type_kind::text);
  return site.finish(type_kind::text);
}

expression bind_concat_operator(call_site& site) {
  site.expect_count(2, SIZE_MAX);
  if (site.size() == 2 && site.type(0).kind() == type_kind::list && site.type(1).kind() == type_kind::list)
    return site.call("ARRAY_CONCAT", site.arguments());
  // A chain is one call, so that no text is copied twice.
  std::vector<expression> parts = site[0].is_call("CONCAT") ? site[0].arguments() : std::vector{site[0]};
  parts.insert(parts.end(), site.arguments().begin() + 1, site.arguments().end());
  return site.call("CONCAT", std::move(parts));
}

column concat(operands arguments, size_t rows) {
  const std::vector<text_rows> parts(arguments.begin(), arguments.end());
  // With the sizes known, the copies need no checks.
  buffer<uint64_t> sizes{rows, 0};
  for (const text_rows part : parts)
    for (size_t row = 0; row < rows; ++row)
      sizes[row] += part[row].size();
  check_text_size(*std::ranges::max_element(sizes));
  const uint64_t total = std::reduce(sizes.begin(), sizes.end());
  if (total > UINT32_MAX)
    refuse_column_size();
  buffer<uint32_t> offsets{rows + 1};
  buffer<char> bytes{total + copy_step_bytes};
  char* const start = bytes.data();
  char* end = start;
  uint32_t* offset = offsets.data();
  *offset++ = 0;
  for (size_t row = 0; row < rows; ++row) {
    for (const text_rows& part : parts)
      end = copy_padded(end, part[row]);
    *offset++ = end - start;
  }
  bytes.resize(total);
  return column::of_texts(offsets.share(), bytes.share(), any_null(arguments, rows));
}

template <type_kind Result>
expression bind_one_text(call_site& site) {
  site.expect_count(1);
  site.convert(0, type_kind::text);
  return site.finish(Result);
}

column lengths(operands arguments, size_t rows) {
  const column& input = arguments[0].values;
  buffer<int64_t> counts{rows};
  if (ascii_bytes(input)) {
    std::transform(input.offsets().begin() + 1, input.offsets().end(), input.offsets().begin(), counts.data(),
                   std::minus{});
  } else {
    const text_rows texts{input};
    for (size_t row = 0; row < rows; ++row)
      counts[row] = static_cast<int64_t>(utf16_length(texts[row]));
  }
  return column::of_integers(counts.share(), input.nulls());
}

template <letter_case Wanted>
char* change_ascii_case(text source, char* output) {
  constexpr char first = Wanted == letter_case::lower ? 'A' : 'a';
  return std::transform(source.begin(), source.end(), output, [](char byte) {
    return static_cast<char>(static_cast<uint8_t>(byte - first) < 26 ? byte ^ 0x20 : byte);
  });
}

template <letter_case Wanted>
column change_case(operands arguments, size_t rows) {
  const column input = flatten(arguments[0].values);
  if (const auto bytes = ascii_bytes(input)) {
    buffer<char> changed{bytes->size()};
    change_ascii_case<Wanted>(*bytes, changed.data());
    return column::of_texts(offsets_from_zero(input), changed.share(), input.nulls());
  }
  text_writer output{rows};
  for (size_t row = 0; row < rows; ++row) {
    const text source = input.flat_text(row);
    if (vectors::is_ascii(source))
      output.commit(change_ascii_case<Wanted>(source, output.room(source.size())));
    else
      output.append(with_case(source, Wanted));
    output.end_row();
  }
  return output.finish().with_nulls(input.nulls());
}

text left(text source, int64_t count) {
  return source.substr(0, utf16_prefix_bytes(source, checked_count(count)));
}

text right(text source, int64_t count) {
  const size_t length = utf16_length(source);
  const size_t dropped = length - std::min(length, checked_count(count));
  return source.substr(length == source.size() ? dropped : utf16_prefix_bytes(source, dropped));
}

std::optional<text> substring(text source, int64_t from, int64_t count) {
  const size_t start = from > 1 ? utf16_prefix_bytes(source, from - 1) : 0;
  if (start >= source.size())
    return std::nullopt;
  if (count < 0)
    return source.substr(start);
  return left(source.substr(start), from >= 1 ? count : std::max<int64_t>(count + from, 1) - 1);
}

template <bool OnLeft>
void pad(text_writer& output, text source, int64_t length, text padding) {
  const size_t present = utf16_length(source);
  if (present >= checked_count(length) || padding.empty()) {
    output.append(left(source, length));
    return;
  }
  if (!OnLeft)
    output.append(source);
  const size_t missing = length - present;
  const size_t units = padding.size() == 1 ? 1 : std::max<size_t>(utf16_length(padding), 1);
  output.append_repeated(padding, missing / units);
  output.append(padding.substr(0, utf16_prefix_bytes(padding, missing % units)));
  if (OnLeft)
    output.append(source);
}

int32_t position(text part, text source, int64_t from) {
  const size_t found = source.find(part, from > 1 ? utf16_prefix_bytes(source, from - 1) : 0);
  return found == text::npos ? 0 : static_cast<int32_t>(utf16_length(source.substr(0, found))) + 1;
}

int32_t string_position(text source, text part) {
  return position(part, source, 1);
}

bool is_among(text character, text characters) {
  return characters.size() == 1 ? character[0] == characters[0] : characters.find(character) != text::npos;
}

text trim_left(text source, text characters) {
  while (!source.empty() && is_among(character_at(source, 0), characters))
    source.remove_prefix(character_at(source, 0).size());
  return source;
}

text trim_right(text source, text characters) {
  while (!source.empty() && is_among(character_before(source, source.size()), characters))
    source.remove_suffix(character_before(source, source.size()).size());
  return source;
}

text trim_both(text source, text characters) {
  return trim_right(trim_left(source, characters), characters);
}

void replace(text_writer& output, text source, text part, text replacement) {
  for (size_t found = source.find(part); found != text::npos; found = source.find(part)) {
    output.append(source.substr(0, found));
    output.append(replacement);
    if (output.row_bytes() > max_text_bytes)
      check_text_size(output.row_bytes());
    source.remove_prefix(found + part.size());
    if (part.empty() && source.empty())
      return;
    if (part.empty()) {
      output.append(character_at(source, 0));
      source.remove_prefix(character_at(source, 0).size());
    }
  }
  output.append(source);
}

void repeat(text_writer& output, text source, int64_t count) {
  if (count < 1)
    output.set_null();
  else
    output.append_repeated(source, count);
}

char* reverse_bytes(text source, char* output) {
  for (uint64_t word = 0; source.size() >= sizeof word;
       source.remove_suffix(sizeof word), output += sizeof word) {
    std::memcpy(&word, source.end() - sizeof word, sizeof word);
    word = __builtin_bswap64(word);
    std::memcpy(output, &word, sizeof word);
  }
  return std::reverse_copy(source.begin(), source.end(), output);
}

void reverse(text_writer& output, text source) {
  char* const start = output.room(source.size());
  char* const end = reverse_bytes(source, start);
  if (utf16_length(source) != source.size()) {
    for (char* character = start; character != end;) {
      char* const next = std::find_if_not(character, end - 1, is_continuation_byte) + 1;
      std::reverse(std::exchange(character, next), next);
    }
  }
  output.commit(end);
}

std::optional<int64_t> parse_long(text source, int64_t radix) {
  if (radix == 16 && (source.starts_with("0x") || source.starts_with("0X")))
    source.remove_prefix(2);
  else if (source.starts_with('+') && !source.starts_with("+-"))
    source.remove_prefix(1);
  if (radix < 2 || radix > 36)
    return std::nullopt;
  int64_t number = 0;
  const auto [end, fault] = std::from_chars(source.begin(), source.end(), number, static_cast<int>(radix));
  return fault == std::errc{} && end == source.end() ? std::optional{number} : std::nullopt;
}

void decode_base64_utf8(text_writer& output, text source) {
  const auto bytes = from_base64(source);
  if (!bytes)
    throw query_error{error_category::invalid_input, "[{}] is not base64.", quotable_part(source)};
  output.append(as_valid_utf8(*bytes));
}

} // namespace

void add_string_functions(function_registry& functions) {
  const lift_options with_space{.defaults = {" "}};
  functions.start_family("Text");
  functions.add(
      {"CONCAT(text, ...)", "Joins them. NULL if any is NULL.", "CONCAT('a', 1, 'b')", "'a1b'", "TEXTCAT"},
      {bind_concat, make_kernel<plain_kernel<concat>>});
  functions.add({.usage = "a || b",
                 .summary = "`CONCAT` of text, or `ARRAY_CONCAT` of arrays.",
                 .example = "'a' || NULL",
                 .result = "NULL",
                 .name = op::concatenate},
                {bind_concat_operator});
  functions.add({"LENGTH(text)",
                 "Its length. A character beyond U+FFFF counts twice, here and in every position.",
                 "LENGTH('héllo')", "5", "CHAR_LENGTH CHARACTER_LENGTH STRLEN"},
                {bind_one_text<type_kind::integer>, make_kernel<plain_kernel<lengths>>});
  functions.add({"LOWER(text)", "In lower case.", "LOWER('ÉCOLE')", "'école'"},
                {bind_one_text<type_kind::text>, make_kernel<plain_kernel<change_case<letter_case::lower>>>});
  functions.add({"UPPER(text)", "In upper case.", "UPPER('Straße')", "'STRASSE'"},
                {bind_one_text<type_kind::text>, make_kernel<plain_kernel<change_case<letter_case::upper>>>});
  functions.add({"LEFT(text, count)", "Its first characters.", "LEFT('volley', 3)", "'vol'"}, lift<left>());
  functions.add({"RIGHT(text, count)", "Its last characters.", "RIGHT('volley', 3)", "'ley'"}, lift<right>());
  functions.add({"SUBSTRING(text, start[, count])",
                 "The part from `start`, counted from 1. NULL past the end.", "SUBSTRING('volley', 2, 3)",
                 "'oll'", "SUBSTR"},
                lift<substring>({.defaults = {-1}}));
  functions.add({"LPAD(text, length[, padding])",
                 "Pads on the left, with spaces by default, or cuts to `length`.", "LPAD('7', 3, '0')",
                 "'007'"},
                lift<pad<true>>(with_space));
  functions.add({"RPAD(text, length[, padding])", "Pads on the right, or cuts to `length`.",
                 "RPAD('a', 4, 'xy')", "'axyx'"},
                lift<pad<false>>(with_space));
  functions.add({"POSITION(part IN text [FROM start])",
                 "Where `part` first occurs, counted from 1; 0 if it does not.",
                 "POSITION('l' IN 'volley' FROM 4)", "4"},
                lift<position>({.defaults = {1}}));
  functions.add({"STRPOS(text, part)", "`POSITION(part IN text)`.", "STRPOS('volley', 'l')", "3"},
                lift<string_position>());
  functions.add(
      {"BTRIM(text[, characters])",
       "Removes these characters, by default spaces, from both ends. Also written `TRIM([BOTH | LEADING "
       "| TRAILING] [characters FROM] text)`.",
       "BTRIM('_-a-b_', '-_')", "'a-b'", "TRIM"},
      lift<trim_both>(with_space));
  functions.add({"LTRIM(text[, characters])", "Removes them from the start.", "LTRIM('  a ')", "'a '"},
                lift<trim_left>(with_space));
  functions.add({"RTRIM(text[, characters])", "Removes them from the end.", "RTRIM('1.500', '0')", "'1.5'"},
                lift<trim_right>(with_space));
  functions.add({"REPLACE(text, part, replacement)", "Replaces every occurrence.",
                 "REPLACE('a-b-c', '-', '+')", "'a+b+c'"},
                lift<replace>());
  functions.add(
      {"REPEAT(text, count)", "`count` copies. NULL if that is below 1.", "REPEAT('ab', 2)", "'abab'"},
      lift<repeat>());
  functions.add({"REVERSE(text)", "Its characters from last to first.", "REVERSE('añb')", "'bña'"},
                lift<reverse>());
  functions.add(
      {"PARSE_LONG(text[, radix])", "The BIGINT that it spells, or NULL.", "PARSE_LONG('ff', 16)", "255"},
      lift<parse_long>({.defaults = {10}}));
  functions.add({"DECODE_BASE64_UTF8(text)", "The text that the base64 stands for.",
                 "DECODE_BASE64_UTF8('aGk=')", "'hi'"},
                lift<decode_base64_utf8>());
}

} // namespace volley
