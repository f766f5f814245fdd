#include "app/terminal/table_layout.hpp"

#include "app/terminal/display_text.hpp"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace volley {
namespace {

constexpr size_t page_rows = 1000;
constexpr size_t max_page_bytes = size_t{1} << 20U;
/// A timestamp is never cut. If the table is still too wide, its lines wrap.
constexpr size_t narrowest_cut = 24;
constexpr std::string_view divider = " │ ";
constexpr size_t divider_width = 3;

} // namespace

table_layout::table_layout(const std::vector<heading>& headings, std::optional<size_t> line_width)
    : line_width_{line_width} {
  for (const heading& given : headings) {
    const std::string name = visible_text(given.name);
    columns_.push_back({name, given.is_right_aligned, display_width(name)});
  }
}

std::string table_layout::add(std::vector<std::string> cells) {
  cells.resize(columns_.size());
  for (size_t index = 0; index < cells.size(); ++index) {
    cells[index] = visible_text(cells[index]);
    columns_[index].full_width = std::max(columns_[index].full_width, display_width(cells[index]));
    page_bytes_ += cells[index].size();
  }
  page_.push_back(std::move(cells));
  return page_.size() >= page_rows || page_bytes_ >= max_page_bytes ? take_page() : "";
}

std::string table_layout::finish() {
  const bool is_too_wide = line_width_ && total_width(SIZE_MAX) > *line_width_;
  return !has_started_ && page_.size() == 1 && is_too_wide ? lone_row_downwards() : take_page();
}

std::string table_layout::take_page() {
  choose_widths();
  std::string text = std::exchange(has_started_, true) ? "" : heading_lines();
  for (const std::vector<std::string>& row : std::exchange(page_, {}))
    text += line_of(row);
  page_bytes_ = 0;
  return text;
}

size_t table_layout::total_width(size_t widest_cell) const {
  size_t total = 0;
  for (const column& each : columns_)
    total += (total == 0 ? 0 : divider_width) + std::min(each.full_width, widest_cell);
  return total;
}

void table_layout::choose_widths() {
  size_t widest_cell = SIZE_MAX;
  if (line_width_ && columns_.size() > 1)
    for (widest_cell = std::max(*line_width_, narrowest_cut);
         widest_cell > narrowest_cut && total_width(widest_cell) > *line_width_;)
      --widest_cell;
  for (column& each : columns_)
    each.width = each.is_right_aligned ? each.full_width : std::min(each.full_width, widest_cell);
}

std::string table_layout::line_of(const std::vector<std::string>& cells) const {
  std::string line;
  for (size_t index = 0; index < cells.size(); ++index) {
    const column& each = columns_[index];
    const std::string cell =
        each.width < each.full_width ? shortened(cells[index], each.width) : cells[index];
    const size_t padding = each.width - display_width(cell);
    line.append(index == 0 ? "" : divider).append(each.is_right_aligned ? padding : 0, ' ').append(cell);
    if (!each.is_right_aligned && index + 1 < cells.size())
      line.append(padding, ' ');
  }
  return line + "\n";
}

std::string table_layout::heading_lines() const {
  std::vector<std::string> names;
  std::string rule;
  for (const column& each : columns_) {
    rule += names.empty() ? "" : "─┼─";
    names.push_back(each.name);
    for (size_t cell = 0; cell < std::min(each.width, line_width_.value_or(SIZE_MAX)); ++cell)
      rule += "─";
  }
  return line_of(names) + rule + "\n";
}

std::string table_layout::lone_row_downwards() const {
  size_t name_width = 0;
  for (const column& each : columns_)
    name_width = std::max(name_width, display_width(each.name));
  std::string text;
  for (size_t index = 0; index < columns_.size(); ++index) {
    const std::string& name = columns_[index].name;
    text.append(name).append(name_width - display_width(name), ' ').append(divider);
    text.append(page_.front()[index]).append("\n");
  }
  return text;
}

} // namespace volley
