#include "runtime/text/java_format.hpp"

#include "runtime/base/error.hpp"
#include "runtime/text/numbers.hpp"
#include "runtime/text/text_limits.hpp"
#include "runtime/text/unicode.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

namespace volley {
namespace {

using specifier = java_format::specifier;

constexpr size_t most_width = 1'000'000;
constexpr size_t default_precision = 6;

std::optional<size_t> take_number(std::string_view& rest) {
  const size_t digits = std::min(rest.find_first_not_of("0123456789"), rest.size());
  if (digits == 0)
    return std::nullopt;
  const auto number = parse_integer(rest.substr(0, digits));
  if (!number || static_cast<size_t>(*number) > most_width)
    throw query_error{error_category::invalid_input, "A number in a format cannot be above {}.", most_width};
  rest.remove_prefix(digits);
  return *number;
}

bool take(std::string_view& rest, char wanted) {
  const bool found = rest.starts_with(wanted);
  rest.remove_prefix(found ? 1 : 0);
  return found;
}

/// Reads what follows a `%`. The position is from 1, or 0 if none is written.
specifier take_specifier(std::string_view& rest) {
  const std::string_view written = rest;
  specifier read;
  std::string_view after_position = rest;
  if (const auto position = take_number(after_position); position && take(after_position, '$')) {
    read.position = *position;
    rest = after_position;
  }
  read.flags = rest.substr(0, rest.find_first_not_of("-#+ 0,(<"));
  rest.remove_prefix(read.flags.size());
  read.width = take_number(rest).value_or(0);
  if (take(rest, '.'))
    read.precision = take_number(rest).value_or(0);
  if (rest.empty() || std::string_view{"sSdxXofeEgGbBcCn%"}.find(rest.front()) == std::string_view::npos)
    throw query_error{error_category::invalid_input, "[%{}] does not start with a known conversion.",
                      quotable_part(written)}
        .hint("Use %s, %d, %x, %o, %f, %e, %g, %b, %c or %n, and %% for a percent sign.");
  read.conversion = static_cast<char>(rest.front() | 0x20);
  read.upper_case = read.conversion != rest.front();
  rest.remove_prefix(1);
  return read;
}

/// The shortest digits that read back as a real, which is what Java rounds: 0.25 goes up to 0.3.
class decimal_digits {
public:
  explicit decimal_digits(double magnitude) {
    std::array<char, max_number_chars> text{};
    char* const end = std::to_chars(text.begin(), text.end(), magnitude, std::chars_format::scientific).ptr;
    char* const marker = std::find(text.data(), end, 'e');
    std::remove_copy(text.data(), marker, std::back_inserter(digits_), '.');
    exponent_ = parse_integer({marker + 1, end}).value_or(0);
  }

  /// The power of ten of the first digit.
  int64_t exponent() const { return exponent_; }

  void round_to(int64_t significant) {
    if (significant >= std::ssize(digits_))
      return;
    const bool goes_up = significant >= 0 && digits_[significant] >= '5';
    digits_.resize(std::max<int64_t>(significant, 0));
    if (!goes_up)
      return;
    digits_.resize(digits_.find_last_not_of('9') + 1);
    if (digits_.empty()) {
      digits_ = "0";
      ++exponent_;
    }
    ++digits_.back();
  }

  std::string fixed(int64_t precision) {
    round_to(exponent_ + 1 + precision);
    return with_point(exponent_, precision);
  }

  std::string scientific(int64_t precision) {
    round_to(precision + 1);
    return fmt::format("{}e{:+03}", with_point(0, precision), exponent_);
  }

private:
  std::string with_point(int64_t first_power, int64_t precision) const {
    std::string text;
    for (int64_t power = std::max<int64_t>(first_power, 0); power >= -precision; --power) {
      const int64_t index = first_power - power;
      text.append(power == -1 ? "." : "")
          .push_back(index >= 0 && index < std::ssize(digits_) ? digits_[index] : '0');
    }
    return text;
  }

  std::string digits_;
  int64_t exponent_ = 0;
};

/// Adds the sign, the commas and the zeros that the flags ask for.
std::string decorated(const specifier& wanted, std::string digits, bool is_negative) {
  const bool is_finite = digits.front() != 'I';
  if (wanted.has(',') && is_finite)
    for (size_t end = std::min(digits.find_first_of(".e"), digits.size()); end > 3; end -= 3)
      digits.insert(end - 3, ",");
  std::string sign = wanted.has('+') ? "+" : "";
  if (is_negative)
    sign = wanted.has('(') ? "(" : "-";
  else if (sign.empty() && wanted.has(' '))
    sign = " ";
  if (sign == "(")
    digits += ')';
  if (wanted.has('#') && (wanted.conversion == 'x' || wanted.conversion == 'o'))
    sign += wanted.conversion == 'x' ? "0x" : "0";
  if (wanted.has('0') && is_finite)
    sign.append(wanted.width - std::min(wanted.width, sign.size() + digits.size()), '0');
  return sign + digits;
}

std::string format_real(const specifier& wanted, double real) {
  if (!std::isfinite(real))
    return std::isnan(real) ? "NaN" : decorated(wanted, "Infinity", real < 0);
  decimal_digits digits{std::abs(real)};
  auto precision = static_cast<int64_t>(wanted.precision.value_or(default_precision));
  bool is_fixed = wanted.conversion == 'f';
  if (wanted.conversion == 'g') {
    const int64_t significant = std::max<int64_t>(precision, 1);
    digits.round_to(significant);
    is_fixed = digits.exponent() >= -4 && digits.exponent() < significant;
    precision = significant - 1 - (is_fixed ? digits.exponent() : 0);
  }
  return decorated(wanted, is_fixed ? digits.fixed(precision) : digits.scientific(precision),
                   std::signbit(real));
}

std::string format_integer(const specifier& wanted, int64_t integer) {
  const auto bits = static_cast<uint64_t>(integer);
  if (wanted.conversion == 'd')
    return decorated(wanted, std::to_string(integer < 0 ? -bits : bits), integer < 0);
  if (wanted.conversion != 'c')
    return decorated(wanted, wanted.conversion == 'x' ? fmt::format("{:x}", bits) : fmt::format("{:o}", bits),
                     false);
  constexpr uint64_t last_code_point = 0x10FFFF;
  if (bits > last_code_point)
    throw query_error{error_category::invalid_input, "{} is not a code point.", integer};
  std::string character;
  append_code_point(character, bits);
  return character;
}

std::string as_text(const java_format::argument& given) {
  if (const auto* const text = std::get_if<std::string_view>(&given))
    return std::string{*text};
  if (const auto* const real = std::get_if<double>(&given))
    return double_to_string(*real);
  return given.index() == 0 ? "null" : std::to_string(std::get<int64_t>(given));
}

std::string format_argument(const specifier& wanted, const java_format::argument& given) {
  const bool is_null = given.index() == 0;
  if (is_null || wanted.conversion == 's' || wanted.conversion == 'b') {
    std::string text = wanted.conversion == 'b' ? fmt::format("{}", !is_null) : as_text(given);
    text.resize(utf16_prefix_bytes(text, wanted.precision.value_or(SIZE_MAX)));
    return text;
  }
  const bool wants_real = wanted.conversion >= 'e' && wanted.conversion <= 'g';
  if (const auto* const integer = std::get_if<int64_t>(&given))
    return wants_real ? format_real(wanted, static_cast<double>(*integer)) : format_integer(wanted, *integer);
  if (const auto* const real = std::get_if<double>(&given); real != nullptr && wants_real)
    return format_real(wanted, *real);
  throw query_error{error_category::invalid_input, "[%{}] cannot format [{}].", wanted.conversion,
                    quotable_part(as_text(given))}
      .hint("Use %s, or CAST it to {}.", wants_real ? "DOUBLE" : "BIGINT");
}

} // namespace

java_format::java_format(std::string_view format) {
  check_pattern_size(format);
  size_t in_order = 0;
  for (size_t percent = format.find('%'); percent != std::string_view::npos; percent = format.find('%')) {
    text_after_ += format.substr(0, percent);
    format.remove_prefix(percent + 1);
    specifier next = take_specifier(format);
    if (next.conversion == '%' || next.conversion == 'n') {
      text_after_ += next.conversion == '%' ? '%' : '\n';
      continue;
    }
    if (next.has('<') && !specifiers_.empty())
      next.position = specifiers_.back().position;
    else
      next.position = next.position == 0 ? in_order++ : next.position - 1;
    argument_count_ = std::max(argument_count_, next.position + 1);
    next.text_before = std::exchange(text_after_, {});
    specifiers_.push_back(std::move(next));
  }
  text_after_ += format;
}

void java_format::check_argument_count(size_t count) const {
  if (count < argument_count_)
    throw query_error{error_category::invalid_input, "The format needs {} values, but was given {}.",
                      argument_count_, count};
}

void java_format::append(std::string& output, std::span<const argument> arguments, size_t most_bytes) const {
  check_argument_count(arguments.size());
  for (const specifier& next : specifiers_) {
    if (output.size() > most_bytes)
      return;
    output += next.text_before;
    const auto* const plain = std::get_if<std::string_view>(&arguments[next.position]);
    if (plain != nullptr && next.conversion == 's' && next.width == 0 && !next.precision &&
        !next.upper_case) {
      output += *plain;
      continue;
    }
    std::string text = format_argument(next, arguments[next.position]);
    if (next.upper_case)
      text = with_case(text, letter_case::upper);
    const size_t padding = next.width == 0 ? 0 : next.width - std::min(next.width, utf16_length(text));
    output.append(next.has('-') ? 0 : padding, ' ').append(text).append(next.has('-') ? padding : 0, ' ');
  }
  output += text_after_;
}

} // namespace volley
