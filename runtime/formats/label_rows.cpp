#include "runtime/formats/label_rows.hpp"

#include "runtime/formats/delimited_text.hpp"
#include "runtime/text/numbers.hpp"

#include <re2/re2.h>

#include <cmath>

namespace volley {
namespace {

bool is_totals_label(std::string_view text) {
  static constexpr auto labels = std::to_array<std::string_view>({"Total", "Totals", "Grand Total", "Sum"});
  text = without_spaces(text.substr(0, text.find(':')));
  return std::ranges::any_of(labels,
                             [text](std::string_view label) { return equals_in_any_case(text, label); });
}

/// Whether the last of some lines holds, in some column, the sum of two or more numbers above it.
bool ends_with_sum(const delimited_text& lines, size_t last, decimal_mark mark) {
  constexpr double tolerance = 1e-9;
  const std::vector<std::string> totals = lines.values_of_line(last);
  const auto number_in = [mark](std::string_view field) {
    return parse_real(as_plain_number(without_spaces(field), mark).value_or(""));
  };
  std::vector<std::pair<double, size_t>> sums(totals.size());
  for (size_t line = 0; line < last; ++line) {
    const std::vector<std::string> values = lines.values_of_line(line);
    for (size_t position = 0; position < std::min(values.size(), sums.size()); ++position)
      if (const std::optional<double> number = number_in(values[position]); number && *number != 0)
        sums[position] = {sums[position].first + *number, sums[position].second + 1};
  }
  for (size_t position = 0; position < totals.size(); ++position) {
    const auto [sum, terms] = sums[position];
    if (terms > 1 &&
        std::abs(sum - number_in(totals[position]).value_or(HUGE_VAL)) <= tolerance * std::abs(sum))
      return true;
  }
  return false;
}

} // namespace

std::string start_of_totals_row(std::string_view text, const input_format& format) {
  buffer<char> copy{text.substr(0, text.find_last_not_of(" \t\r\n" + format.delimiter) + 1)};
  copy.push_back('\n');
  delimited_text lines{format};
  lines.load(copy);
  const size_t count = lines.index().line_count();
  if (count == 0 || !is_totals_label(lines.values_of_line(count - 1).front()))
    return {};
  const std::string start = std::string{lines.spelling(lines.index().lines[count - 1])} + format.delimiter;
  const bool adds_up = ends_with_sum(lines, count - 1, decimal_mark::point) ||
                       ends_with_sum(lines, count - 1, decimal_mark::comma);
  return adds_up && text.find(start) == lines.index().line_start(count - 1) ? start : "";
}

bool is_unit(std::string_view cell) {
  constexpr std::string_view metric = "[GMkhcmµμn]?(?:m|g|s|l|L|W|Wh|V|A|Hz|Pa|J|N|B|bar|mol)";
  constexpr std::string_view other = "°[CF]?|K|h|min|ft|lbs?|mph|ppm|[%$€£¥]|USD|EUR|GBP";
  constexpr std::string_view bracketed = R"(\([^\d()][^()]*\)|\[[^\d\[\]][^\[\]]*\])";
  static const RE2 pattern{
      fmt::format("(?:{0}|{1})[²³]?(?:/(?:{0}|{1})[²³]?)?|{2}", metric, other, bracketed)};
  cell = without_spaces(cell);
  return RE2::FullMatch({cell.data(), cell.size()}, pattern);
}

bool is_units_row(std::span<const std::string> cells) {
  const auto fits = [](std::string_view cell) {
    return without_spaces(cell).empty() || without_spaces(cell) == "-" || is_unit(cell);
  };
  return cells.size() > 1 && std::ranges::any_of(cells, is_unit) && std::ranges::all_of(cells, fits);
}

} // namespace volley
