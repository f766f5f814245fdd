#pragma once

#include "runtime/formats/json_marks.hpp"
#include "runtime/json/json_text.hpp"

#include <bit>

namespace volley {

/// Finds where the values of JSON text end, by jumping from mark to mark. A token is a whole value as it is
/// spelled. Whoever uses one checks what lies inside it.
class json_scanner {
public:
  /// In place of a position, where the text is not JSON.
  static constexpr size_t broken = std::string_view::npos;

  /// `text` and `marks` must stay in place.
  json_scanner(std::string_view text, const json_marks& marks)
      : text_{text}, string_stops_{marks.string_stops.data()}, token_stops_{marks.token_stops.data()} {}

  std::string_view text() const { return text_; }

  /// NUL past the end.
  char at(size_t position) const { return position < text_.size() ? text_[position] : '\0'; }

  size_t skip_spaces(size_t position) const {
    while (is_json_space(at(position)))
      ++position;
    return position;
  }

  /// `start` may lie in the text's padding.
  size_t token_end(size_t start) const {
    const char first = text_.data()[start];
    if (first == '"')
      return string_end(start);
    if (first == '{' || first == '[')
      return container_end(start);
    const size_t end = next_stop(token_stops_, start);
    return end > start && end < text_.size() ? end : broken;
  }

  /// Of a string token of this text.
  bool has_escapes(std::string_view token) const {
    const size_t start = token.data() - text_.data();
    return next_stop(string_stops_, start + 1) + 1 != start + token.size();
  }

  /// Gives `visit` each element of an array token of this text. False if they are not set apart properly.
  template <class Visitor>
  bool visit_elements(std::string_view array, Visitor visit) const {
    size_t position = skip_spaces(array.data() - text_.data() + 1);
    if (at(position) == ']')
      return true;
    while (true) {
      const size_t end = token_end(position);
      if (end == broken)
        return false;
      visit(text_.substr(position, end - position));
      position = skip_spaces(end);
      if (at(position) != ',')
        return at(position) == ']';
      position = skip_spaces(position + 1);
    }
  }

private:
  static size_t next_stop(const uint64_t* stops, size_t position) {
    constexpr size_t least_bits_loaded = 56;
    for (;; position += least_bits_loaded) {
      uint64_t ahead = 0;
      std::memcpy(&ahead, reinterpret_cast<const char*>(stops) + (position / 8), sizeof ahead);
      ahead >>= position % 8;
      if (ahead != 0) [[likely]]
        return position + std::countr_zero(ahead);
    }
  }

  size_t string_end(size_t start) const {
    for (size_t position = start + 1;; position += 2) {
      position = next_stop(string_stops_, position);
      if (at(position) == '"') [[likely]]
        return position + 1;
      if (at(position) != '\\' || static_cast<unsigned char>(at(position + 1)) < ' ')
        return broken;
    }
  }

  size_t container_end(size_t start) const {
    size_t depth = 1;
    for (size_t position = start + 1; position < text_.size();) {
      position = next_stop(token_stops_, position);
      const char stop = at(position++);
      if (stop == '"') {
        position = string_end(position - 1);
      } else if (stop == '{' || stop == '[') {
        if (text_[position - 2] == '\n' && starts_next_record(position - 1))
          return broken;
        ++depth;
      } else if ((stop == '}' || stop == ']') && --depth == 0) {
        return position;
      }
    }
    return broken;
  }

  /// A record that was cut short would otherwise swallow all those after it.
  bool starts_next_record(size_t bracket) const {
    const char before = text_[text_.find_last_not_of(" \t\r\n", bracket - 1)];
    return before != ':' && before != ',' && before != '[';
  }

  std::string_view text_;
  const uint64_t* string_stops_;
  const uint64_t* token_stops_;
};

} // namespace volley
