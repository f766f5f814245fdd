#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace volley {

struct json_member;

/// A JSON document, for requests, specs and replies; never for the rows of a query. Objects keep their order.
///
///     json reply = json::object{{"id", id}, {"sizes", json::array{1, 2}}};
///     std::string format = json::parse(body).text_or("resultFormat", "object");
///
/// Asking for the wrong kind, or for a required member that is missing, throws an `invalid_input` error.
class json {
public:
  using array = std::vector<json>;
  using object = std::vector<json_member>;

  /// `null`.
  json();
  // NOLINTBEGIN(google-explicit-constructor)
  json(std::nullptr_t);
  template <std::integral Integer>
  json(Integer integer) : json{static_cast<int64_t>(integer), std::same_as<Integer, bool>} {}
  json(double real);
  json(std::string text);
  json(std::string_view text);
  json(const char* text);
  json(array elements);
  json(object members);
  // NOLINTEND(google-explicit-constructor)
  json(const json& other);
  json(json&& other) noexcept;
  json& operator=(const json& other);
  json& operator=(json&& other) noexcept;
  ~json();

  /// `subject` starts the message if the text is not JSON. Integers past 64 bits become reals, and of members
  /// with one name the last counts. A value takes up to 20 times the memory of its text, hence `most_values`.
  static json parse(std::string_view text, std::string_view subject = "The text",
                    size_t most_values = SIZE_MAX);

  bool is_null() const { return std::holds_alternative<std::monostate>(content_); }
  bool is_boolean() const { return std::holds_alternative<bool>(content_); }
  bool is_integer() const { return std::holds_alternative<int64_t>(content_); }
  bool is_real() const { return std::holds_alternative<double>(content_); }
  bool is_number() const { return is_integer() || is_real(); }
  bool is_text() const { return std::holds_alternative<std::string>(content_); }
  bool is_array() const { return std::holds_alternative<array>(content_); }
  bool is_object() const { return std::holds_alternative<object>(content_); }

  bool boolean() const;
  int64_t integer() const;
  /// Of any number.
  double real() const;
  const std::string& text() const;
  const array& elements() const;
  const object& members() const;

  /// The member of an object, or nothing if it is missing or `null`.
  const json* find(std::string_view name) const;
  /// A member that must be there.
  const json& at(std::string_view name) const;

  /// Optional members. As in Druid, `"true"` and `"12"` pass for a boolean and a number.
  bool boolean_or(std::string_view name, bool fallback) const;
  int64_t integer_or(std::string_view name, int64_t fallback) const;
  std::string text_or(std::string_view name, std::string_view fallback) const;
  /// An array of strings; empty if the member is missing.
  std::vector<std::string> texts_of(std::string_view name) const;

  /// Adds or replaces a member. `null` turns into an object first.
  json& set(std::string_view name, json member);
  /// Adds an element. `null` turns into an array first.
  json& push_back(json element);

  /// Compact, with reals in Java's spelling.
  std::string to_string() const;
  /// Indented, for people.
  std::string to_pretty_string() const;

  bool operator==(const json& other) const;

private:
  json(int64_t integer, bool as_boolean);

  std::variant<std::monostate, bool, int64_t, double, std::string, array, object> content_;
};

struct json_member {
  std::string name;
  json value;

  bool operator==(const json_member&) const = default;
};

/// `text` as a JSON string, with its quotes.
std::string json_quoted(std::string_view text);

} // namespace volley
