#include "runtime/base/error.hpp"
#include "runtime/expressions/call_building.hpp"
#include "runtime/functions/casting.hpp"
#include "runtime/functions/lift.hpp"
#include "runtime/text/java_format.hpp"
#include "runtime/text/numbers.hpp"

#include <array>
#include <cmath>

namespace volley {
namespace {

struct size_units {
  uint64_t step = 0;
  std::array<std::string_view, 7> suffixes;
};

constexpr size_units binary_bytes{1024, {" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"}};
constexpr size_units decimal_bytes{1000, {" B", " KB", " MB", " GB", " TB", " PB", " EB"}};
constexpr size_units decimal_counts{1000, {"", " K", " M", " G", " T", " P", " E"}};

template <const size_units& Units>
void format_size(text_writer& output, int64_t number, int64_t digits) {
  if (digits < 0 || digits > 3)
    throw query_error{error_category::invalid_input, "A size can have 0 to 3 digits after the point, not {}.",
                      digits};
  const uint64_t magnitude = number < 0 ? -static_cast<uint64_t>(number) : number;
  uint64_t unit = 1;
  size_t steps = 0;
  for (; magnitude / unit >= Units.step; ++steps)
    unit *= Units.step;
  const unsigned scale = steps == 0 ? 0 : digits;
  const auto rounded =
      static_cast<int64_t>(((__uint128_t{magnitude} * power_of_ten(scale)) + (unit / 2)) / unit);
  output.commit(print_decimal(output.room(max_number_chars), number < 0 ? -rounded : rounded, scale));
  output.append(Units.suffixes.at(steps));
}

expression bind_format(call_site& site) {
  site.expect_count(1, SIZE_MAX);
  site.convert(0, type_kind::text);
  for (size_t position = 1; position < site.size(); ++position) {
    const data_type type = site.type(position);
    if (type.physical_layout() > layout::texts || type.kind() == type_kind::sketch ||
        type.kind() == type_kind::binary)
      site[position] = make_cast(site[position], type_kind::text);
    else if (type.kind() == type_kind::decimal)
      site.convert(position, type_kind::float64);
  }
  if (site[0].constant().is_text())
    java_format{site[0].constant().text()}.check_argument_count(site.size() - 1);
  return site.finish(type_kind::text);
}

class format_kernel final : public kernel {
public:
  column run(operands arguments, size_t rows) override {
    formats_.open(arguments[0]);
    std::vector<java_format::argument> values(arguments.size() - 1);
    std::string formatted;
    text_writer output{rows};
    for (size_t row = 0; row < rows; ++row) {
      if (arguments[0].is_null(row)) {
        output.set_null();
      } else {
        for (size_t position = 0; position < values.size(); ++position)
          values[position] = argument_at(arguments[position + 1], row);
        formatted.clear();
        formats_[row].append(formatted, values, max_text_bytes);
        check_text_size(formatted.size());
        output.append(formatted);
      }
      output.end_row();
    }
    return output.finish();
  }

private:
  static java_format::argument argument_at(const operand& source, size_t row) {
    if (source.is_null(row))
      return {};
    if (source.values.physical_layout() == layout::texts)
      return source.text(row);
    if (source.values.physical_layout() == layout::reals)
      return source.numbers<double>()[row];
    return source.numbers<int64_t>()[row];
  }

  lifting::parsing_reader<java_format> formats_;
};

} // namespace

void add_format_functions(function_registry& functions) {
  const lift_options two_digits{.defaults = {2}};
  functions.start_family("Formatting");
  functions.add({"STRING_FORMAT(format, x, ...)",
                 "Formats as Java does, with `%s`, `%d`, `%x`, `%o`, `%f`, `%e`, `%g`, `%b`, `%c`, `%n` and "
                 "`%%`. A NULL is written `null`.",
                 "STRING_FORMAT('%-3s%,d at %.1f%%', 'n:', 12345, 0.25)", "'n: 12,345 at 0.3%'"},
                {bind_format, make_kernel<format_kernel>, function_cost::costly});
  functions.add({"HUMAN_READABLE_BINARY_BYTE_FORMAT(bytes[, digits])",
                 "In steps of 1024, with 0 to 3 digits after the point; by default 2.",
                 "HUMAN_READABLE_BINARY_BYTE_FORMAT(1536)", "'1.50 KiB'"},
                lift<format_size<binary_bytes>>(two_digits));
  functions.add({"HUMAN_READABLE_DECIMAL_BYTE_FORMAT(bytes[, digits])", "In steps of 1000.",
                 "HUMAN_READABLE_DECIMAL_BYTE_FORMAT(1536, 1)", "'1.5 KB'"},
                lift<format_size<decimal_bytes>>(two_digits));
  functions.add({"HUMAN_READABLE_DECIMAL_FORMAT(count[, digits])", "In steps of 1000, with no unit.",
                 "HUMAN_READABLE_DECIMAL_FORMAT(2500000, 0)", "'3 M'"},
                lift<format_size<decimal_counts>>(two_digits));
}

} // namespace volley
