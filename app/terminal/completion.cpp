#include "app/terminal/completion.hpp"

#include "app/http/message.hpp"
#include "app/terminal/display_text.hpp"
#include "sql/parser/quoting.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>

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

/// Where the word or the quotation that ends the line begins.
size_t start_of_last_word(std::string_view line) {
  const size_t quote = open_quote_in(line);
  return quote != std::string_view::npos
             ? quote
             : line.rend() - std::find_if_not(line.rbegin(), line.rend(), is_word_part);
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
  completions found{.typed = std::string{line.substr(start_of_last_word(line))}};
  if (found.typed.empty() || found.typed.front() == '\'')
    return {};
  const bool is_quoted = found.typed.front() == '"';
  const std::string beginning = lower_case(found.typed.substr(is_quoted ? 1 : 0));
  for (const std::string& word : words)
    if (!word.empty() && lower_case(word).starts_with(beginning) && visible_text(word) == word)
      found.choices.push_back(is_quoted || needs_quotes(word) ? quoted_name(word) : word);
  return found;
}

bool ends_in_table_position(std::string_view sql) {
  constexpr auto leading_words =
      std::to_array<std::string_view>({"from", "join", "into", "describe", "table"});
  std::string_view before = sql.substr(0, start_of_last_word(sql));
  before = before.substr(0, before.find_last_not_of(" \t\r\n") + 1);
  const std::string word = lower_case(before.substr(start_of_last_word(before)));
  return std::ranges::find(leading_words, word) != leading_words.end();
}

completions complete_path(std::string_view line) {
  completions found{.typed = std::string{line.substr(start_of_last_word(line))}};
  if (!found.typed.starts_with('\''))
    return {};
  const std::string typed_path = found.typed.substr(1);
  const std::string folder = typed_path.substr(0, typed_path.rfind('/') + 1);
  std::error_code failure;
  for (std::filesystem::directory_iterator entry{folder.empty() ? "." : folder, failure}, end;
       !failure && entry != end; entry.increment(failure)) {
    const std::string name = entry->path().filename();
    const std::string path = folder + name;
    const bool is_hidden = name.starts_with('.') && typed_path == folder;
    if (is_hidden || !path.starts_with(typed_path) || visible_text(name) != name)
      continue;
    std::error_code unknown;
    std::string& choice = found.choices.emplace_back(quoted_text(path));
    if (entry->is_directory(unknown))
      choice.back() = '/';
  }
  std::ranges::sort(found.choices);
  return found;
}

} // namespace volley
