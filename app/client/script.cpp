#include "app/client/script.hpp"

#include "app/http/message.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace volley {
namespace {

struct enclosure {
  std::string_view opener;
  std::string_view closer;
};

/// A doubled quote needs no rule: it closes the quote, and opens another.
constexpr auto enclosures = std::to_array<enclosure>(
    {{"'", "'"}, {"\"", "\""}, {"`", "`"}, {"/*", "*/"}, {"--", "\n"}, {"//", "\n"}});

constexpr std::string_view blanks = " \t\r\n\f\v";
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

bool closes_comment(std::string_view closer) {
  return closer == "*/" || closer == "\n";
}

} // namespace

std::string script_statement::keyword() const {
  const auto is_letter = [](char letter) { return std::isalpha(static_cast<unsigned char>(letter)) != 0; };
  return lower_case({text.begin(), std::find_if_not(text.begin(), text.end(), is_letter)});
}

std::string_view script_splitter::take(std::string_view& rest) {
  size_t size = 1;
  if (!closer_.empty()) {
    const size_t end = rest.find(closer_);
    size = end == std::string_view::npos ? rest.size() : end + std::exchange(closer_, {}).size();
  } else {
    for (const enclosure& candidate : enclosures) {
      if (rest.starts_with(candidate.opener)) {
        closer_ = candidate.closer;
        size = candidate.opener.size();
      }
    }
  }
  const std::string_view taken = rest.substr(0, size);
  rest.remove_prefix(size);
  return taken;
}

std::vector<script_statement> script_splitter::feed(std::string_view lines) {
  if (line_ == 1 && lines.starts_with(byte_order_mark))
    lines.remove_prefix(byte_order_mark.size());
  std::vector<script_statement> complete;
  while (!lines.empty()) {
    const bool was_enclosed = !closer_.empty();
    const std::string_view piece = take(lines);
    if (!was_enclosed && piece == ";") {
      if (!pending_.text.empty())
        complete.push_back(std::exchange(pending_, {}));
    } else if (!pending_.text.empty()) {
      pending_.text += piece;
    } else if (!was_enclosed && !closes_comment(closer_) && blanks.find(piece) == std::string_view::npos) {
      pending_ = {.text = std::string{piece}, .first_line = line_};
    }
    line_ += std::count(piece.begin(), piece.end(), '\n');
  }
  return complete;
}

std::optional<script_statement> script_splitter::finish() {
  // A comment that never ends has swallowed whatever followed it. The parser will say so.
  if (std::exchange(closer_, {}) == "*/" && pending_.text.empty())
    pending_ = {.text = "/*", .first_line = line_};
  if (pending_.text.empty())
    return std::nullopt;
  pending_.text.erase(pending_.text.find_last_not_of(blanks) + 1);
  return std::exchange(pending_, {});
}

std::vector<script_statement> split_script(std::string_view script) {
  script_splitter splitter;
  std::vector<script_statement> statements = splitter.feed(script);
  if (std::optional<script_statement> last = splitter.finish())
    statements.push_back(std::move(*last));
  return statements;
}

} // namespace volley
