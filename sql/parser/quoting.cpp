#include "sql/parser/quoting.hpp"

namespace volley {
namespace {

std::string quoted(std::string_view text, char quote) {
  std::string spelled(1, quote);
  for (const char letter : text)
    spelled.append(letter == quote ? 2 : 1, letter);
  return spelled + quote;
}

} // namespace

std::string quoted_name(std::string_view name) {
  return quoted(name, '"');
}

std::string quoted_text(std::string_view text) {
  return quoted(text, '\'');
}

std::string column_declaration(const field& column) {
  return quoted_name(column.name) + " " +
         (column.type.kind() == type_kind::json ? "TYPE('COMPLEX<json>')" : column.type.sql_name());
}

} // namespace volley
