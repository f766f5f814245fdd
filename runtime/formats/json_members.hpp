#pragma once

#include "runtime/formats/json_scanner.hpp"
#include "runtime/formats/padded_text.hpp"

#include <array>
#include <functional>
#include <optional>
#include <unordered_map>

namespace volley {

/// Undoes the escapes of JSON strings.
class json_unescaper {
public:
  json_unescaper();
  ~json_unescaper();

  /// The text of a padded string token, valid until the next call. Nothing if an escape is invalid.
  std::optional<std::string_view> text_of(std::string_view token);

private:
  struct state;
  std::unique_ptr<state> state_;
};

/// Splits JSON records into their members, and maps the keys to columns.
///
/// A key nearly always follows the same key as in the record before, in the same spelling. So all that lies
/// between two values is checked by one comparison with what lay there last time, and is parsed only if it
/// differs. That is several times faster than finding every token of the text.
class json_member_reader {
public:
  static constexpr size_t unwanted = SIZE_MAX;
  /// Gives the column of a key that was not met lately, or `unwanted`.
  using key_handler = std::function<size_t(std::string_view name)>;

  json_member_reader(key_handler column_of, bool has_bare_keys)
      : column_of_{std::move(column_of)}, has_bare_keys_{has_bare_keys} {}

  /// Gives `visit` the column and the token of each wanted member. Answers with the record's end, or
  /// `broken`.
  template <class Visitor>
  size_t read(json_scanner scanner, size_t position, Visitor visit) {
    const char* const text = scanner.text().data();
    for (gap* expected = &opening_;; expected = expected->next) {
      if (expected->lies_at(scanner.text(), position)) [[likely]] {
        position += expected->spelling.size();
      } else if (expected != &opening_ && scanner.at(position) == '}') {
        return position + 1;
      } else if (!learn(scanner, position, *expected)) {
        return position;
      }
      size_t end = scanner.token_end(position);
      if (end == json_scanner::broken) [[unlikely]] {
        position = scanner.skip_spaces(position);
        end = scanner.token_end(position);
        if (end == json_scanner::broken)
          return end;
      }
      if (expected->column != unwanted)
        visit(expected->column, std::string_view{text + position, end - position});
      position = end;
    }
  }

private:
  /// What lay before a value: the opening bracket or a comma, the key, a colon and any spaces.
  struct gap {
    static constexpr size_t head_bytes = 2 * sizeof(uint64_t);

    std::array<uint64_t, 2> head{1, 1}; ///< So that one that is not yet known lies nowhere.
    std::array<uint64_t, 2> head_mask{};
    gap* next = nullptr; ///< The one after this key's value.
    size_t column = unwanted;
    std::string spelling;

    bool lies_at(std::string_view text, size_t position) const {
      std::array<uint64_t, 2> found{};
      std::memcpy(found.data(), text.data() + position, head_bytes);
      return (((found[0] & head_mask[0]) ^ head[0]) | ((found[1] & head_mask[1]) ^ head[1])) == 0 &&
             (spelling.size() <= head_bytes || text.substr(position).starts_with(spelling));
    }
  };

  struct known_key {
    size_t column = unwanted;
    gap after;
  };

  /// Parses the gap at `position`, and moves to its end. False if no value follows: then `position` is the
  /// record's end, or `broken`.
  bool learn(const json_scanner& scanner, size_t& position, gap& learnt);
  std::optional<std::string_view> take_key(const json_scanner& scanner, size_t& position);
  known_key& look_up(std::string_view name);

  key_handler column_of_;
  bool has_bare_keys_;
  gap opening_;
  std::unordered_map<std::string, known_key> keys_;
  known_key other_key_; ///< Stands for each key that `keys_` has no room for.
  std::string name_;
  json_unescaper unescaper_;
};

} // namespace volley
