#include "app/terminal/completion.hpp"

#include "sql/parser/quoting.hpp"
#include "app/http/message.hpp"
#include "app/terminal/display_text.hpp"

#include <algorithm>
#include <cctype>

namespace volley {
namespace {

bool is_word_part(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return std::isalnum(byte) != 0 || byte == '_' || byte >= 0x80;
}

bool needs_quotes(std::string_view name) {
  return std::isdigit(static_cast<unsigned char>(name.front())) != 0 ||
         !std::all_of(name.begin(), name.end(), is_word_part);
}

/// Where the quote that is still open at the end of the line began, if one is.
size_t open_quote_in(std::string_view line) {
  size_t start = line.find_first_of("'\"");
  while (start != std::string_view::npos) {
    const size_t end = line.find(line[start], start + 1);
    if (end == std::string_view::npos)
      break;
    start = line.find_first_of("'\"", end + 1);
  }
  return start;
}

} // namespace

std::string completions::agreed() const {
  if (choices.empty())
    return typed;
  const std::string& first = choices.front();
  size_t size = first.size();
  for (const std::string& choice : choices)
    size = std::min<size_t>(
        size, std::mismatch(first.begin(), first.end(), choice.begin(), choice.end()).first - first.begin());
  const std::string_view shared = whole_characters(first, size);
  return choices.size() == 1 || shared.size() > typed.size() ? std::string{shared} : typed;
}

completions complete(std::string_view line, std::span<const std::string> words) {
  const size_t quote = open_quote_in(line);
  const bool is_quoted = quote != std::string_view::npos;
  const size_t start =
      is_quoted ? quote : line.rend() - std::find_if_not(line.rbegin(), line.rend(), is_word_part);
  completions found{.typed = std::string{line.substr(start)}};
  if (found.typed.empty() || found.typed.front() == '\'')
    return {};
  const std::string beginning = lower_case(found.typed.substr(is_quoted ? 1 : 0));
  for (const std::string& word : words)
    if (!word.empty() && lower_case(word).starts_with(beginning) && visible_text(word) == word)
      found.choices.push_back(is_quoted || needs_quotes(word) ? quoted_name(word) : word);
  return found;
}

} // namespace volley
