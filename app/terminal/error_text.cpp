#include "app/terminal/error_text.hpp"

#include "app/terminal/display_text.hpp"
#include "runtime/text/unicode.hpp"

#include <algorithm>

namespace volley {
namespace {

/// How many characters of a long line are shown on each side of the fault, and of the fault itself.
constexpr size_t reach = 60;

std::optional<std::string> line_of(std::string_view text, uint32_t number) {
  for (; number > 1; --number) {
    const size_t end = text.find('\n');
    if (end == std::string_view::npos)
      return std::nullopt;
    text.remove_prefix(end + 1);
  }
  std::string line{text.substr(0, text.find('\n'))};
  if (line.ends_with('\r'))
    line.pop_back();
  std::replace(line.begin(), line.end(), '\t', ' ');
  return line;
}

/// Takes up to `count` characters from the front of `text`, and makes them visible.
std::string take(std::string_view& text, size_t count) {
  size_t end = 0;
  while (end < text.size() && (is_continuation_byte(text[end]) || count-- > 0))
    ++end;
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(end);
  return visible_text(taken);
}

std::string excerpt(std::string_view line, const source_span& span, int64_t line_number) {
  const size_t lead = std::max<size_t>(span.column, 1) - 1;
  const size_t skipped = lead > reach ? lead - reach : 0;
  take(line, skipped);
  const std::string before = (skipped > 0 ? "…" : "") + take(line, lead - skipped);
  const bool ends_here = span.end_line == span.line && span.end_column >= span.column;
  const std::string fault = take(line, ends_here ? std::min<size_t>(span.end_column - lead, reach) : reach);
  const std::string after = take(line, reach);
  const std::string number = std::to_string(line_number);
  return fmt::format("  {} | {}{}{}{}\n  {} | {}{}\n", number, before, fault, after, line.empty() ? "" : "…",
                     std::string(number.size(), ' '), std::string(display_width(before), ' '),
                     std::string(std::max<size_t>(display_width(fault), 1), '^'));
}

} // namespace

std::string error_text(const query_error& error, std::string_view sql, int64_t first_line) {
  std::string text = fmt::format("Error: {}\n", visible_text(error.message()));
  if (const auto& span = error.span(); span && !sql.empty())
    if (const std::optional<std::string> line = line_of(sql, span->line))
      text += excerpt(*line, *span, std::max<int64_t>(first_line + span->line - 1, 1));
  if (!error.hint_text().empty())
    text += fmt::format("Hint: {}\n", visible_text(error.hint_text()));
  return text;
}

} // namespace volley
