#include "app/commands/text_input.hpp"

#include "app/terminal/console.hpp"

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <memory>

namespace volley {
namespace {

/// Some editors and shells of Windows write it. Every key of such a file of properties would be ignored.
void refuse_utf16(std::string_view text, std::string_view subject) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw query_error{error_category::invalid_input, "{} is in UTF-16.", subject}.hint("Save it as UTF-8.");
}

} // namespace

std::string text_of_file(const std::string& path) {
  std::ifstream input{path};
  if (!input)
    throw_system_error("read", path);
  std::string text{std::istreambuf_iterator<char>{input}, {}};
  refuse_utf16(text, fmt::format("[{}]", path));
  return text;
}

std::optional<std::string> read_input_line() {
  char* bytes = nullptr;
  size_t capacity = 0;
  const ssize_t size = getline(&bytes, &capacity, stdin);
  const std::unique_ptr<char, decltype(&std::free)> owner{bytes, std::free};
  throw_if_interrupted();
  if (std::ferror(stdin) != 0)
    throw_system_error("read", "standard input");
  if (size < 0)
    return std::nullopt;
  std::string line(bytes, size);
  refuse_utf16(line, "Standard input");
  return line;
}

} // namespace volley
