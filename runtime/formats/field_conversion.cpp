#include "runtime/formats/field_conversion.hpp"

#include "runtime/columns/gather.hpp"
#include "runtime/formats/input_description.hpp"
#include "runtime/formats/type_evidence.hpp"
#include "runtime/text/numbers.hpp"
#include "runtime/text/text_limits.hpp"
#include "runtime/time/calendar.hpp"
#include "runtime/time/iso8601.hpp"

#include <cmath>
#include <limits>

namespace volley {
namespace {

using field_span = std::span<const std::string_view>;

std::optional<double> read_plain_real(std::string_view text) {
  if (const auto real = parse_real(text); real && std::isfinite(*real))
    return real;
  if (const auto truth = read_boolean(text))
    return *truth ? 1 : 0;
  return read_special_real(text);
}

/// Also `12.0` and `1.2e3`, but never a rounded value.
std::optional<int64_t> read_plain_integer(std::string_view text) {
  constexpr double surely_exact = 1e15;
  if (const auto integer = parse_integer(text))
    return integer;
  const size_t point = text.find_last_not_of('0');
  if (point != std::string_view::npos && text[point] == '.')
    return parse_integer(text.substr(0, point));
  if (const auto truth = read_boolean(text))
    return *truth ? 1 : 0;
  if (text.find_first_of("eE") == std::string_view::npos)
    return std::nullopt;
  const auto real = read_plain_real(text);
  if (!real || std::abs(*real) > surely_exact || std::trunc(*real) != *real)
    return std::nullopt;
  return static_cast<int64_t>(*real);
}

template <class Number, std::optional<Number> (*read_plain)(std::string_view)>
std::optional<Number> read_number(std::string_view text, const conversion_options& options) {
  const notation& spelling = options.spelling;
  if (spelling.decimals != decimal_mark::comma)
    if (const std::optional<Number> number = read_plain(text); number || !spelling.is_local)
      return number;
  const std::optional<std::string> plain = as_plain_number(text, spelling.decimals);
  return plain ? read_plain(*plain) : std::nullopt;
}

constexpr auto read_integer = read_number<int64_t, read_plain_integer>;
constexpr auto read_real = read_number<double, read_plain_real>;

std::optional<int64_t> read_truth(std::string_view text, const conversion_options& options) {
  const auto number = read_integer(text, options);
  return number == 0 || number == 1 ? number : std::nullopt;
}

/// As in Druid's `auto` format, a number is epoch milliseconds.
std::optional<int64_t> read_timestamp(std::string_view text, const conversion_options& options) {
  if (const auto time = read_dated_time(text))
    return time;
  if (const auto respelled = as_iso_time(text, options.spelling.dates))
    return parse_iso_time(respelled->text());
  if (const auto millis = parse_integer(text))
    return millis;
  return parse_iso_time(text);
}

std::optional<int64_t> read_date(std::string_view text, const conversion_options& options) {
  const auto time = read_timestamp(text, options);
  return time && *time % millis_per_day == 0 ? time : std::nullopt;
}

std::optional<double> narrowed_to_float(std::optional<double> real) {
  if (!real)
    return std::nullopt;
  const double narrowed = static_cast<float>(*real);
  return std::isinf(narrowed) == std::isinf(*real) ? std::optional{narrowed} : std::nullopt;
}

std::optional<double> read_float(std::string_view text, const conversion_options& options) {
  return narrowed_to_float(read_real(text, options));
}

template <class Number, std::optional<Number> (*read_unsigned)(std::string_view)>
[[gnu::always_inline]] inline std::optional<Number> read_signed(std::string_view field) {
  const size_t sign_bytes = field.starts_with('-') ? 1 : 0;
  const std::string_view digits{field.data() + sign_bytes, field.size() - sign_bytes};
  const auto magnitude = read_unsigned(digits);
  if (!magnitude || has_leading_zero(digits))
    return std::nullopt;
  return *magnitude * (1 - (2 * static_cast<int>(sign_bytes)));
}

template <char Point>
constexpr auto read_short_real = read_signed<double, short_number::decimal<Point>>;

template <char Point>
std::optional<double> read_short_float(std::string_view field) {
  return narrowed_to_float(read_short_real<Point>(field));
}

std::optional<int64_t> read_nothing(std::string_view /*field*/) {
  return std::nullopt;
}

/// Tries each field with `read_short`, and the few that are left with `read_any`. Blank fields are NULL.
template <class Number, auto read_short, auto read_any>
column convert_numbers(field_span fields, const conversion_options& options,
                       std::vector<bad_value>& bad_values) {
  buffer<Number> numbers{fields.size()};
  buffer<uint8_t> nulls;
  Number* const output = numbers.data();
  for (size_t row = 0; row < fields.size(); ++row) {
    if (const std::optional<Number> number = read_short(fields[row])) [[likely]] {
      output[row] = *number;
      continue;
    }
    const std::string_view text = without_spaces(fields[row]);
    if (options.unusual_numbers != nullptr && !text.empty())
      options.unusual_numbers->add(type_evidence::kind_of(text));
    std::optional<Number> number = text.empty() ? std::nullopt : read_any(text, options);
    if (const auto narrow = number || text.empty() ? std::nullopt : without_full_width(text))
      number = read_any(*narrow, options);
    output[row] = number.value_or(0);
    if (number)
      continue;
    if (nulls.empty())
      nulls.resize(fields.size(), 0);
    nulls[row] = 1;
    if (!text.empty() && !(options.spelling.is_local && is_missing_mark(text)))
      bad_values.push_back({static_cast<uint32_t>(row), text});
  }
  if constexpr (std::is_same_v<Number, double>)
    return column::of_reals(numbers.share(), nulls.share());
  else
    return column::of_integers(numbers.share(), nulls.share());
}

null_flags nulls_of(field_span fields) {
  buffer<uint8_t> nulls{fields.size()};
  std::ranges::transform(fields, nulls.data(), is_null_field);
  return nulls.share();
}

void remove_null_bytes(buffer<uint32_t>& offsets, buffer<char>& bytes) {
  uint32_t kept = 0;
  uint32_t position = 0;
  for (uint32_t& end : offsets) {
    for (; position < end; ++position)
      if (bytes[position] != '\0')
        bytes[kept++] = bytes[position];
    end = kept;
  }
  bytes.resize(kept);
}

column convert_texts(field_span fields, const conversion_options& options) {
  buffer<uint32_t> offsets{fields.size() + 1};
  buffer<char> bytes{total_size(fields) + copy_step_bytes};
  char* const start = bytes.data();
  char* next = start;
  uint32_t* offset = offsets.data();
  bool has_nulls = false;
  *offset++ = 0;
  for (const std::string_view field : fields) {
    next = copy_padded(next, field);
    *offset++ = static_cast<uint32_t>(next - start);
    has_nulls |= is_null_field(field);
  }
  bytes.resize(next - start);
  if (options.removes_null_bytes && text_of(bytes).find('\0') != std::string_view::npos)
    remove_null_bytes(offsets, bytes);
  return column::of_texts(offsets.share(), bytes.share(), has_nulls ? nulls_of(fields) : null_flags{});
}

template <char Point>
column convert_reals(field_span fields, type_kind kind, const conversion_options& options,
                     std::vector<bad_value>& bad_values) {
  if (kind == type_kind::float32)
    return convert_numbers<double, read_short_float<Point>, read_float>(fields, options, bad_values);
  return convert_numbers<double, read_short_real<Point>, read_real>(fields, options, bad_values);
}

column convert_scalars(field_span fields, type_kind kind, const conversion_options& options,
                       std::vector<bad_value>& bad_values) {
  switch (kind) {
  case type_kind::boolean:
    return convert_numbers<int64_t, read_nothing, read_truth>(fields, options, bad_values);
  case type_kind::integer:
  case type_kind::bigint:
    return convert_numbers<int64_t, read_signed<int64_t, short_number::digits>, read_integer>(fields, options,
                                                                                              bad_values);
  case type_kind::float32:
  case type_kind::float64:
    return options.spelling.decimals == decimal_mark::comma
               ? convert_reals<','>(fields, kind, options, bad_values)
               : convert_reals<'.'>(fields, kind, options, bad_values);
  case type_kind::date:
    return convert_numbers<int64_t, read_nothing, read_date>(fields, options, bad_values);
  case type_kind::timestamp:
    return convert_numbers<int64_t, read_dated_time, read_timestamp>(fields, options, bad_values);
  default:
    return convert_texts(fields, options);
  }
}

/// Turns each value into a list of one, and each NULL into a NULL list.
void make_lists_of_singles(raw_column& raw) {
  const size_t rows = raw.values.size();
  raw.offsets.resize(rows + 1);
  raw.null_lists.resize(rows);
  std::string_view* const values = raw.values.data();
  uint32_t* const offsets = raw.offsets.data();
  uint8_t* const nulls = raw.null_lists.data();
  uint32_t kept = 0;
  offsets[0] = 0;
  for (size_t row = 0; row < rows; ++row) {
    const std::string_view field = values[row];
    values[kept] = field;
    nulls[row] = is_null_field(field) ? 1 : 0;
    kept += is_null_field(field) ? 0 : 1;
    offsets[row + 1] = kept;
  }
  raw.values.resize(kept);
}

} // namespace

void raw_column::start_singles(size_t rows) {
  values.resize(rows);
  offsets.clear();
  null_lists.clear();
}

void raw_column::start_lists() {
  start_singles(0);
  offsets.push_back(0);
}

std::string bad_value::reason_for(const data_type& column_type) const {
  return fmt::format("[{}] is not a {}.", quotable_part(text), scalar_type_of(column_type).sql_name());
}

data_type scalar_type_of(const data_type& type) {
  return type.physical_layout() == layout::lists ? type.element() : type;
}

shared_array<uint32_t> single_offsets(size_t rows) {
  // Batches share them, so such lists cost nothing.
  static const shared_array<uint32_t> shared = consecutive_rows(0, batch_rows + 1).share();
  return rows <= batch_rows ? shared.slice(0, rows + 1) : consecutive_rows(0, rows + 1).share();
}

bool is_readable_from_text(const data_type& type) {
  const data_type scalar = scalar_type_of(type);
  return scalar.is_integral() || scalar.is_real() || scalar.is_temporal() || scalar == type_kind::boolean ||
         scalar == type_kind::text || scalar == type_kind::binary || scalar == type_kind::json;
}

column convert_column(raw_column& raw, const data_type& type, const conversion_options& options,
                      std::vector<bad_value>& bad_values) {
  if (type.physical_layout() != layout::lists)
    return convert_scalars(raw.values.span(), type.kind(), options, bad_values);
  const bool has_singles = raw.offsets.empty();
  if (has_singles && std::ranges::any_of(raw.values, is_null_field))
    make_lists_of_singles(raw);
  const size_t bad_before = bad_values.size();
  column elements = convert_scalars(raw.values.span(), type.element().kind(), options, bad_values);
  if (raw.offsets.empty())
    return column::of_lists(single_offsets(raw.values.size()), std::move(elements));

  for (bad_value& bad : std::span{bad_values}.subspan(bad_before))
    bad.row = static_cast<uint32_t>(std::ranges::upper_bound(raw.offsets, bad.row) - raw.offsets.begin() - 1);
  const bool has_nulls =
      !raw.null_lists.empty() && std::memchr(raw.null_lists.data(), 1, raw.null_lists.size()) != nullptr;
  return column::of_lists(raw.offsets.share(), std::move(elements),
                          has_nulls ? raw.null_lists.share() : null_flags{});
}

std::optional<bool> read_boolean(std::string_view text) {
  if (equals_in_any_case(text, "true"))
    return true;
  return equals_in_any_case(text, "false") ? std::optional{false} : std::nullopt;
}

std::optional<double> read_special_real(std::string_view text) {
  if (equals_in_any_case(text, "nan"))
    return std::numeric_limits<double>::quiet_NaN();
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative || text.starts_with('+') ? 1 : 0);
  if (!equals_in_any_case(text, "inf") && !equals_in_any_case(text, "infinity"))
    return std::nullopt;
  return (negative ? -1 : 1) * std::numeric_limits<double>::infinity();
}

std::optional<int64_t> read_dated_time(std::string_view text) {
  constexpr std::string_view date_shape = "yyyy-mm-dd";
  constexpr size_t after_year = date_shape.find('-');
  constexpr size_t after_month = date_shape.rfind('-');
  if (text.size() < date_shape.size() || text[after_year] != '-' || text[after_month] != '-')
    return std::nullopt;
  return parse_iso_time(text);
}

} // namespace volley
