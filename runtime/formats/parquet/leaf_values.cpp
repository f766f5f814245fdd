#include "runtime/formats/parquet/leaf_values.hpp"

#include "runtime/kernels/integers.hpp"
#include "runtime/memory/buffer.hpp"
#include "runtime/text/numbers.hpp"
#include "runtime/time/calendar.hpp"
#include "runtime/time/iso8601.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace volley::parquet {
namespace {

template <class Number>
column column_of(buffer<Number> numbers, const null_flags& nulls) {
  if constexpr (std::is_same_v<Number, double>)
    return column::of_reals(numbers.share(), nulls);
  else
    return column::of_integers(numbers.share(), nulls);
}

template <class Number, class Function>
column map_integers(const column& values, Function function) {
  buffer<Number> mapped{values.size()};
  std::ranges::transform(values.integers(), mapped.data(), function);
  return column_of(std::move(mapped), values.nulls());
}

template <class Number, class Function>
column map_bytes(const column& values, Function function) {
  buffer<Number> mapped{values.size()};
  for (size_t row = 0; row < values.size(); ++row)
    mapped[row] = function(values.text(row));
  return column_of(std::move(mapped), values.nulls());
}

/// Two's complement, with the highest byte first.
__int128_t unscaled_decimal(std::string_view bytes) {
  constexpr unsigned top_byte_shift = (8 * sizeof(__int128_t)) - 9;
  __int128_t number = !bytes.empty() && static_cast<int8_t>(bytes.front()) < 0 ? -1 : 0;
  for (const uint8_t byte : bytes) {
    if (const __int128_t top = number >> top_byte_shift; top != 0 && top != -1)
      throw damage{"A decimal has more than 38 digits, which is not supported."};
    number = (number * 256) + byte;
  }
  return number;
}

int64_t short_decimal(std::string_view bytes) {
  const __int128_t number = unscaled_decimal(bytes);
  if (number != static_cast<int64_t>(number))
    throw damage{"A decimal has more digits than its column allows."};
  return static_cast<int64_t>(number);
}

/// Nanoseconds of a day, and then its Julian number.
int64_t micros_of_int96(std::string_view bytes) {
  constexpr int64_t julian_day_of_epoch = 2'440'588;
  int64_t nanos = 0;
  int32_t day = 0;
  std::memcpy(&nanos, bytes.data(), sizeof nanos);
  std::memcpy(&day, bytes.data() + sizeof nanos, sizeof day);
  const __int128_t micros =
      (__int128_t{day - julian_day_of_epoch} * millis_per_day * 1000) + floor_divide(nanos, 1000);
  if (micros != static_cast<int64_t>(micros))
    throw damage{"A time is out of range."};
  return static_cast<int64_t>(micros);
}

double real_of_half_float(std::string_view bytes) {
  constexpr int fraction_bits = 10;
  constexpr int special_exponent = 31;
  constexpr int bias = 15;
  uint16_t bits = 0;
  std::memcpy(&bits, bytes.data(), sizeof bits);
  const int exponent = (bits >> fraction_bits) & special_exponent;
  const int fraction = bits & ((1 << fraction_bits) - 1);
  double magnitude = std::ldexp(fraction + (exponent == 0 ? 0 : 1 << fraction_bits),
                                std::max(exponent, 1) - bias - fraction_bits);
  if (exponent == special_exponent)
    magnitude = fraction == 0 ? HUGE_VAL : std::nan("");
  return bits > INT16_MAX ? -magnitude : magnitude;
}

/// A division rounds correctly if both its sides are exact.
std::optional<column> decimals_as_reals(const column& values, int32_t scale) {
  constexpr int64_t max_exact = int64_t{1} << 53U;
  const kernels::extremes ends = kernels::find_extremes(values.integers());
  if (ends.min < -max_exact || ends.max > max_exact || std::cmp_greater(scale, max_decimal_scale))
    return std::nullopt;
  const auto divisor = static_cast<double>(power_of_ten(scale));
  return map_integers<double>(
      values, [divisor](int64_t unscaled) { return static_cast<double>(unscaled) / divisor; });
}

template <int64_t Divisor>
column divided(const column& values) {
  return map_integers<int64_t>(values, [](int64_t units) { return floor_divide(units, Divisor); });
}

column as_millis(const column& times, int64_t units_per_milli) {
  if (units_per_milli == 1)
    return times;
  return units_per_milli == 1000 ? divided<1000>(times) : divided<1'000'000>(times);
}

std::optional<column> convert_integers(const column& values, const leaf& stored, const data_type& wanted) {
  const bool takes_millis = wanted.is_integral() || wanted == type_kind::timestamp;
  switch (stored.means) {
  case meaning::boolean:
    return wanted == type_kind::boolean || wanted.is_integral() ? std::optional{values} : std::nullopt;
  case meaning::date:
    return takes_millis || wanted == type_kind::date ? std::optional{values} : std::nullopt;
  case meaning::time:
    return wanted.is_integral() ? std::optional{as_millis(values, stored.units_per_milli)} : std::nullopt;
  case meaning::timestamp:
    return takes_millis ? std::optional{as_millis(values, stored.units_per_milli)} : std::nullopt;
  case meaning::unsigned_integer:
    if (kernels::find_extremes(values.integers()).min < 0)
      return std::nullopt;
    [[fallthrough]];
  default:
    if (wanted == type_kind::float64)
      return decimals_as_reals(values, stored.scale);
    return takes_millis && stored.scale == 0 ? std::optional{values} : std::nullopt;
  }
}

void append_decimal(std::string& output, __int128_t unscaled, size_t scale) {
  const __uint128_t magnitude = unscaled < 0 ? 0 - static_cast<__uint128_t>(unscaled) : unscaled;
  output += unscaled < 0 ? "-" : "";
  output += fmt::format("{:0{}}", magnitude, scale + 1);
  if (scale > 0)
    output.insert(output.size() - scale, 1, '.');
}

void append_time(std::string& output, int64_t units, const leaf& stored) {
  const int64_t millis = floor_divide(units, stored.units_per_milli);
  const bool is_timestamp = stored.means == meaning::timestamp;
  std::array<char, max_time_chars> text{};
  output.append(text.data(), is_timestamp
                                 ? print_iso_time(text.data(), millis) - 1 // Its Z comes last.
                                 : print_time_of_day(text.data(), floor_modulo(millis, millis_per_day)));
  // Adding a leading 1 and cutting it off keeps the zeros that follow it.
  if (const int64_t rest = floor_modulo(units, stored.units_per_milli); rest != 0)
    output += std::to_string(stored.units_per_milli + rest).substr(1);
  output += is_timestamp ? "Z" : "";
}

void append_uuid(std::string& output, std::string_view bytes) {
  for (size_t index = 0; index < bytes.size(); ++index) {
    const bool starts_group = index == 4 || index == 6 || index == 8 || index == 10;
    output += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<uint8_t>(bytes[index]));
  }
}

} // namespace

column normalize(column decoded, const leaf& stored) {
  const bool is_bytes = decoded.physical_layout() == layout::texts;
  if (stored.physical == physical_type::int96)
    return map_bytes<int64_t>(decoded, micros_of_int96);
  if (is_bytes && stored.means == meaning::real)
    return map_bytes<double>(decoded, real_of_half_float);
  if (is_bytes && stored.means == meaning::decimal &&
      std::cmp_less_equal(stored.precision, max_decimal_scale))
    return map_bytes<int64_t>(decoded, short_decimal);
  if (stored.means == meaning::date)
    return map_integers<int64_t>(decoded, [](int64_t days) { return days * millis_per_day; });
  if (stored.means == meaning::unsigned_integer && stored.physical == physical_type::int32)
    return map_integers<int64_t>(decoded, [](int64_t number) { return static_cast<uint32_t>(number); });
  return decoded;
}

std::optional<column> convert_directly(const column& values, const leaf& stored, type_kind wanted) {
  if (values.physical_layout() == layout::integers)
    return convert_integers(values, stored, wanted);
  const bool is_same = values.physical_layout() == layout::reals
                           ? wanted == type_kind::float64 ||
                                 (wanted == type_kind::float32 && stored.physical != physical_type::float64)
                           : (wanted == type_kind::text || wanted == type_kind::binary) &&
                                 stored.means != meaning::decimal && stored.means != meaning::uuid;
  return is_same ? std::optional{values} : std::nullopt;
}

void append_spelling(std::string& output, const column& values, size_t row, const leaf& stored) {
  std::array<char, max_time_chars> text{};
  switch (stored.means) {
  case meaning::boolean:
    output += values.integers()[row] != 0 ? "true" : "false";
    break;
  case meaning::always_null:
  case meaning::integer:
    output += fmt::format_int{values.integers()[row]}.c_str();
    break;
  case meaning::unsigned_integer:
    output += fmt::format_int{static_cast<uint64_t>(values.integers()[row])}.c_str();
    break;
  case meaning::real:
    output.append(text.data(), stored.physical == physical_type::float64
                                   ? print_double(text.data(), values.reals()[row])
                                   : print_float(text.data(), static_cast<float>(values.reals()[row])));
    break;
  case meaning::decimal:
    append_decimal(output,
                   values.physical_layout() == layout::texts ? unscaled_decimal(values.text(row))
                                                             : values.integers()[row],
                   stored.scale);
    break;
  case meaning::date:
    output.append(text.data(), print_date(text.data(), values.integers()[row]));
    break;
  case meaning::time:
  case meaning::timestamp:
    append_time(output, values.integers()[row], stored);
    break;
  case meaning::uuid:
    append_uuid(output, values.text(row));
    break;
  default:
    output += values.text(row);
  }
}

} // namespace volley::parquet
