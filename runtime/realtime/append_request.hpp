#pragma once

#include "runtime/columns/data_type.hpp"

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace volley {

/// How far some messages take one partition of a stream.
struct offset_step {
  std::string topic;
  int64_t partition = 0;
  std::optional<int64_t> stored_offset; ///< What the catalog must hold now.
  int64_t next_offset = 0;
};

/// Which fields of a message become columns.
struct message_layout {
  /// The field that holds each message's time. If it is empty, `__time` does, or else the time of arrival.
  std::string time_field;
  std::map<std::string, std::optional<data_type>> listed_fields; ///< With their types, if those are given.
  bool takes_other_fields = true;
  std::vector<std::string> excluded_fields;

  bool takes(const std::string& name) const;
};

/// Messages for a table, which is created if need be.
struct append_request {
  std::string table;
  message_layout layout;
  /// If not empty, a later request to the table with the same key changes nothing.
  std::string key;
  std::string lines; ///< One JSON object on each.
  std::vector<offset_step> offsets;
};

struct append_receipt {
  uint64_t added_rows = 0;
  uint64_t rejected_rows = 0; ///< They are in the table that `rejected_table_of` names.
  bool is_duplicate = false;  ///< An earlier request with its key did this.
};

/// The table that keeps another's bad messages, as `__time`, `message` and `reason`.
inline std::string rejected_table_of(const std::string& table) {
  return table + "_rejected";
}

} // namespace volley
