#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace volley {

/// One value in compact JSON text, read in place. Text that is not JSON gives nonsense, but is safe to read.
struct json_view {
  std::string_view text;

  bool is_null() const { return text.empty() || text.front() == 'n'; }
  bool is_object() const { return text.starts_with('{'); }
  bool is_array() const { return text.starts_with('['); }
  bool is_string() const { return text.starts_with('"'); }
  bool is_container() const { return is_object() || is_array(); }

  /// True of a scalar, and of an array with no container in it.
  bool holds_only_scalars() const;

  /// A member's value and whatever follows it; empty if there is none. The key is spelled as JSON.
  json_view member(std::string_view quoted_key) const;

  /// A string's characters, or the spelling of another scalar. The answer may point into `scratch`.
  std::string_view scalar_text(std::string& scratch) const;
};

/// Walks the members of an object or the elements of an array. Any other value has none.
class json_cursor {
public:
  explicit json_cursor(json_view container)
      : rest_{container.is_container() ? container.text.substr(1) : std::string_view{}},
        has_keys_{container.is_object()} {}

  /// Moves to the first, or to the next. False at the end.
  bool next();

  json_view key() const { return key_; }
  json_view value() const;
  /// The value and whatever follows it: enough to enter it, without looking for its end.
  json_view value_onward() const { return {rest_}; }

private:
  std::string_view rest_;
  json_view key_;
  bool has_keys_;
  bool started_ = false;
  mutable size_t value_bytes_ = 0; ///< 0 until it is known.
};

/// The value that `text` starts with.
json_view first_json_value(std::string_view text);

} // namespace volley
