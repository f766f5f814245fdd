#include "runtime/results/result_writer.hpp"

#include "runtime/base/error.hpp"
#include "runtime/formats/padded_text.hpp"
#include "runtime/json/json.hpp"
#include "runtime/results/cell_formatter.hpp"
#include "runtime/results/result_format.hpp"
#include "runtime/results/result_frames.hpp"

namespace volley {
namespace {

/// Few enough that the cells of all columns are still in the cache when they are woven into rows.
constexpr size_t rows_at_once = 512;

/// Spells one column at a time, then weaves the cells and the fixed text between them into rows.
class weaving_writer final : public result_writer {
public:
  explicit weaving_writer(const result_options& options) {
    const result_format format = result_format::named(options.format);
    const cell_style style{.is_csv = format.is_csv,
                           .is_drill = format.is_drill,
                           .is_jdbc = format.is_jdbc,
                           .stringify_arrays = options.stringify_arrays,
                           .quotes_empty_text = options.quotes_empty_text,
                           .escapes_formulas = options.escapes_formulas,
                           .zone = time_zone::named(options.time_zone)};
    for (const field& each : options.columns) {
      const std::string separator = strands_.empty() ? format.row_opening() : ",";
      const std::string key = format.has_keys ? json_quoted(each.name) + ":" : "";
      strands_.push_back({.prefix = fragments_.keep(separator + key)});
      formatters_.push_back(make_cell_formatter(each.type, style));
    }
    row_closing_ = fragments_.keep((strands_.empty() ? format.row_opening() : "") + format.row_closing());
    may_be_blank_ = format.is_csv && strands_.size() <= 1;
  }

  void append(const batch& rows, buffer<char>& output) override {
    VOLLEY_ASSERT(rows.columns.size() == strands_.size());
    for (size_t first = 0; first < rows.rows; first += rows_at_once) {
      const size_t count = std::min(rows_at_once, rows.rows - first);
      size_t bytes = count * (row_closing_.size() + empty_field.size());
      for (size_t index = 0; index < strands_.size(); ++index) {
        const auto cells = formatters_[index]->format(rows.columns[index].slice(first, count));
        strands_[index].cells = cells.data();
        bytes += (count * strands_[index].prefix.size()) + total_size(cells);
      }
      const char* const end = weave(count, output.extend(bytes + copy_step_bytes));
      output.resize(end - output.data());
    }
  }

private:
  struct strand {
    std::string_view prefix;
    const std::string_view* cells = nullptr;
  };

  /// Stands for a CSV row with nothing in it, because a blank line ends the result.
  static constexpr std::string_view empty_field = "\"\"";

  char* weave(size_t rows, char* next) const {
    // Local copies: a store through `next` could otherwise change any member.
    const std::span<const strand> strands = strands_;
    const std::string_view row_closing = row_closing_;
    const bool may_be_blank = may_be_blank_;
    for (size_t row = 0; row < rows; ++row) {
      const char* const row_start = next;
      for (const strand each : strands)
        next = copy_padded(copy_padded(next, each.prefix), each.cells[row]);
      if (may_be_blank && next == row_start)
        next = std::ranges::copy(empty_field, next).out;
      next = copy_padded(next, row_closing);
    }
    return next;
  }

  text_arena fragments_;
  std::vector<strand> strands_;
  std::vector<std::unique_ptr<cell_formatter>> formatters_;
  std::string_view row_closing_;
  bool may_be_blank_ = false;
};

} // namespace

std::unique_ptr<result_writer> make_result_writer(const result_options& options) {
  if (options.format == frames_format)
    return make_frames_writer();
  return std::make_unique<weaving_writer>(options);
}

} // namespace volley
