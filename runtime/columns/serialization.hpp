#pragma once

#include "runtime/base/time_interval.hpp"
#include "runtime/columns/data_type.hpp"
#include "runtime/columns/value.hpp"
#include "schema/column.capnp.h"

#include <span>
#include <string_view>

/// Types and values to and from Cap'n Proto.
namespace volley {

void write(const data_type& type, schema::Type::Builder output);
void write(const field& named, schema::Field::Builder output);
void write(const value& written, schema::Value::Builder output);
void write(const time_interval& interval, schema::Interval::Builder output);

data_type read(schema::Type::Reader input);
field read(schema::Field::Reader input);
value read(schema::Value::Reader input);
time_interval read(schema::Interval::Reader input);

inline std::string_view view_of(capnp::Text::Reader text) {
  return {text.begin(), text.size()};
}
inline std::string_view view_of(capnp::Data::Reader data) {
  return {reinterpret_cast<const char*>(data.begin()), data.size()};
}
inline capnp::Text::Reader as_text(const std::string& text) {
  return {text.c_str(), text.size()};
}
inline capnp::Data::Reader as_data(std::string_view bytes) {
  return {reinterpret_cast<const capnp::byte*>(bytes.data()), bytes.size()};
}

/// Fills a list that was made with `items.size()` elements.
template <class Items, class ListBuilder>
void write_all(const Items& items, ListBuilder output) {
  unsigned index = 0;
  for (const auto& item : items) {
    if constexpr (std::is_arithmetic_v<std::decay_t<decltype(item)>>)
      output.set(index++, item);
    else
      write(item, output[index++]);
  }
}

/// A list of numbers, or of anything that the `read` functions above take, as a vector.
template <class ListReader>
auto read_all(ListReader input) {
  const auto convert = [](auto item) {
    if constexpr (std::is_arithmetic_v<decltype(item)>)
      return item;
    else
      return read(item);
  };
  std::vector<decltype(convert(input[0]))> items;
  items.reserve(input.size());
  for (const auto item : input)
    items.push_back(convert(item));
  return items;
}

} // namespace volley
