#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/realtime/append_request.hpp"
#include "runtime/storage/table.hpp"

#include <map>

namespace volley {

struct parsed_messages {
  std::vector<field> columns; ///< `__time` first.
  batch rows;
  std::map<size_t, std::string> rejections;  ///< Why, by the message's place among all.
  std::vector<std::string> unsorted_columns; ///< Their multi-value rows keep their order.
};

inline bool is_object_line(std::string_view line) {
  return line.starts_with('{') && line.ends_with('}');
}

/// Whether a column of this name can be written, and later merged.
bool can_store_field(std::string_view name);

/// Appends the lines that are not blank, without the spaces around them.
void split_lines(std::string_view text, std::vector<std::string_view>& lines);

/// Makes a row of each message, or rejects it. A field takes the type of its column in `existing`, which may
/// be null, and a new one the type of its values.
parsed_messages parse_messages(std::span<const std::string_view> messages, const table* existing,
                               const message_layout& layout, int64_t arrival_time);

} // namespace volley
