#pragma once

#include "runtime/columns/data_type.hpp"
#include "runtime/json/json.hpp"

#include <functional>
#include <optional>

/// Druid's specs are translated into SQL text. These are its pieces.
namespace volley::native {

/// A SQL expression that needs no parentheses around it.
struct sql_term {
  std::string text = "NULL";
  data_type type;
};

/// Gives a field of the row in the wanted type, or else in its own.
using field_reader = std::function<sql_term(const std::string& name, const std::optional<data_type>& wanted)>;

sql_term text_term(std::string_view text);
/// A JSON scalar.
sql_term literal_term(const json& constant);

/// By Druid's rules: a condition is 0 or 1, a number above 0 is true, and a list read as text is multi-value.
sql_term converted(const sql_term& term, const data_type& wanted);

/// SQL for the time that some text spells, as epoch milliseconds or in ISO 8601.
std::string time_from_text(const std::string& text);

/// Terms repeat the text of those that they name, so a chain of them can double with each link.
sql_term within_size_limit(sql_term term);

std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");

} // namespace volley::native
