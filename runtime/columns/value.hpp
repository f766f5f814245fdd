#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace volley {

/// One value, for literals, statistics and tests; never for the rows of a query. It has a layout but no
/// type: a boolean or a timestamp is an integer, and a struct is the list of its fields.
class value {
public:
  using list = std::vector<value>;

  /// NULL.
  value() = default;
  // NOLINTBEGIN(google-explicit-constructor)
  value(int64_t integer) : content_{integer} {}
  value(int integer) : content_{int64_t{integer}} {}
  value(double real) : content_{real} {}
  value(std::string text) : content_{std::move(text)} {}
  value(const char* text) : content_{std::string{text}} {}
  value(list elements) : content_{std::move(elements)} {}
  // NOLINTEND(google-explicit-constructor)

  bool is_null() const { return std::holds_alternative<std::monostate>(content_); }
  bool is_integer() const { return std::holds_alternative<int64_t>(content_); }
  bool is_real() const { return std::holds_alternative<double>(content_); }
  bool is_text() const { return std::holds_alternative<std::string>(content_); }
  bool is_list() const { return std::holds_alternative<list>(content_); }

  int64_t integer() const { return std::get<int64_t>(content_); }
  double real() const { return std::get<double>(content_); }
  const std::string& text() const { return std::get<std::string>(content_); }
  const list& elements() const { return std::get<list>(content_); }

  /// For plans and messages: `NULL`, `7`, `'text'`, `[1, 2]`.
  std::string to_string() const;

  bool operator==(const value& other) const;

private:
  std::variant<std::monostate, int64_t, double, std::string, list> content_;
};

/// The order of reals everywhere: -0 equals 0, and NaN equals itself and is above every number.
int compare_reals(double left, double right);

/// Negative, zero or positive. NULL comes first, and text is ordered by code point. An integer and a real
/// compare as numbers; other layouts must match.
int compare(const value& left, const value& right);

} // namespace volley
