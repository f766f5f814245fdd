#include "runtime/json/json.hpp"

#include "runtime/base/error.hpp"
#include "runtime/json/json_text.hpp"
#include "runtime/text/numbers.hpp"
#include "runtime/text/text_limits.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace volley {
namespace {

template <class Wanted>
Wanted& expect(Wanted* content, const json& found, std::string_view kind) {
  if (content == nullptr)
    throw query_error{error_category::invalid_input, "Expected {}, but found [{}].", kind,
                      quotable_part(found.to_string())};
  return *content;
}

[[noreturn]] void refuse_member(std::string_view name, const json& found, std::string_view kind) {
  throw query_error{error_category::invalid_input, "Field [{}] must be {}, but is [{}].", name, kind,
                    quotable_part(found.to_string())};
}

class json_printer {
public:
  explicit json_printer(bool indents) : indents_{indents} {}

  std::string text_of(const json& document) && {
    print(document);
    return std::move(output_);
  }

private:
  void print(const json& document) {
    if (document.is_object())
      print_all('{', document.members(), '}');
    else if (document.is_array())
      print_all('[', document.elements(), ']');
    else if (document.is_text())
      output_ += json_quoted(document.text());
    else if (document.is_integer())
      output_ += std::to_string(document.integer());
    else if (document.is_real())
      print_real(document.real());
    else if (document.is_boolean())
      output_ += document.boolean() ? "true" : "false";
    else
      output_ += "null";
  }

  void print(const json_member& member) {
    output_ += json_quoted(member.name);
    output_ += indents_ ? ": " : ":";
    print(member.value);
  }

  void print_real(double real) {
    output_ += std::isfinite(real) ? double_to_string(real) : json_quoted(double_to_string(real));
  }

  template <class Item>
  void print_all(char opening, const std::vector<Item>& items, char closing) {
    output_ += opening;
    ++depth_;
    for (const Item& item : items) {
      if (&item != items.data())
        output_ += ',';
      start_line();
      print(item);
    }
    --depth_;
    if (!items.empty())
      start_line();
    output_ += closing;
  }

  void start_line() {
    if (indents_)
      output_.append("\n").append(2 * depth_, ' ');
  }

  bool indents_;
  size_t depth_ = 0;
  std::string output_;
};

} // namespace

json::json() = default;
json::json(std::nullptr_t) {}
json::json(double real) : content_{real} {}
json::json(std::string text) : content_{std::move(text)} {}
json::json(std::string_view text) : content_{std::string{text}} {}
json::json(const char* text) : content_{std::string{text}} {}
json::json(array elements) : content_{std::move(elements)} {}
json::json(object members) : content_{std::move(members)} {}
json::json(const json& other) = default;
json::json(json&& other) noexcept = default;
json& json::operator=(const json& other) = default;
json& json::operator=(json&& other) noexcept = default;
json::~json() = default;

json::json(int64_t integer, bool as_boolean) : content_{integer} {
  if (as_boolean)
    content_ = integer != 0;
}

bool json::boolean() const {
  return expect(std::get_if<bool>(&content_), *this, "true or false");
}

int64_t json::integer() const {
  return expect(std::get_if<int64_t>(&content_), *this, "an integer");
}

double json::real() const {
  if (is_integer())
    return static_cast<double>(integer());
  return expect(std::get_if<double>(&content_), *this, "a number");
}

const std::string& json::text() const {
  return expect(std::get_if<std::string>(&content_), *this, "a string");
}

const json::array& json::elements() const {
  return expect(std::get_if<array>(&content_), *this, "a JSON array");
}

const json::object& json::members() const {
  return expect(std::get_if<object>(&content_), *this, "a JSON object");
}

const json* json::find(std::string_view name) const {
  if (is_null())
    return nullptr;
  const auto found = std::ranges::find(members(), name, &json_member::name);
  return found == members().end() || found->value.is_null() ? nullptr : &found->value;
}

const json& json::at(std::string_view name) const {
  if (const json* const member = find(name))
    return *member;
  throw query_error{error_category::invalid_input, "Field [{}] is required.", name};
}

bool json::boolean_or(std::string_view name, bool fallback) const {
  const json* const member = find(name);
  if (member == nullptr)
    return fallback;
  if (member->is_boolean())
    return member->boolean();
  if (*member != "true" && *member != "false")
    refuse_member(name, *member, "true or false");
  return *member == "true";
}

int64_t json::integer_or(std::string_view name, int64_t fallback) const {
  const json* const member = find(name);
  if (member == nullptr)
    return fallback;
  if (member->is_integer())
    return member->integer();
  const auto parsed = member->is_text() ? parse_integer(member->text()) : std::nullopt;
  if (!parsed)
    refuse_member(name, *member, "an integer");
  return *parsed;
}

std::string json::text_or(std::string_view name, std::string_view fallback) const {
  const json* const member = find(name);
  if (member == nullptr)
    return std::string{fallback};
  if (!member->is_text())
    refuse_member(name, *member, "a string");
  return member->text();
}

std::vector<std::string> json::texts_of(std::string_view name) const {
  const json* const member = find(name);
  if (member == nullptr)
    return {};
  if (!member->is_array() || !std::ranges::all_of(member->elements(), &json::is_text))
    refuse_member(name, *member, "an array of strings");
  std::vector<std::string> texts;
  for (const json& element : member->elements())
    texts.push_back(element.text());
  return texts;
}

json& json::set(std::string_view name, json member) {
  if (is_null())
    content_ = object{};
  object& all = expect(std::get_if<object>(&content_), *this, "a JSON object");
  const auto found = std::ranges::find(all, name, &json_member::name);
  if (found == all.end())
    all.push_back({std::string{name}, std::move(member)});
  else
    found->value = std::move(member);
  return *this;
}

json& json::push_back(json element) {
  if (is_null())
    content_ = array{};
  expect(std::get_if<array>(&content_), *this, "a JSON array").push_back(std::move(element));
  return *this;
}

std::string json::to_string() const {
  return json_printer{false}.text_of(*this);
}

std::string json::to_pretty_string() const {
  return json_printer{true}.text_of(*this);
}

bool json::operator==(const json& other) const {
  return content_ == other.content_;
}

std::string json_quoted(std::string_view text) {
  std::string quoted;
  append_json_string(quoted, as_valid_utf8(text));
  return quoted;
}

} // namespace volley
