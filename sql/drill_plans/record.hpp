#pragma once

#include "sql/optimizer/predicates.hpp"

namespace volley::drill {

/// A member's name, or an index into an array.
using path_step = std::variant<std::string, int64_t>;
using field_path = std::vector<path_step>;

/// A row as a logical plan sees it, or a part of one: a value, or a map of further fields. A map's members
/// stay apart for as long as they can, so that those which nothing uses are never read.
struct record {
  std::string name;
  std::optional<expression> content; ///< Missing for a map.
  std::vector<record> members;
  std::optional<expression> presence; ///< If set, the map is NULL wherever this is.
  bool is_implicit = false;           ///< Like a file's `filename`: only its name reaches it.
  /// For the number that `segment` gives: the columns on which the rows of a segment agree.
  std::optional<expression_list> segment_keys;

  /// A map becomes a struct.
  expression as_value() const;

  /// What is missing is NULL. Case is ignored, unless only it tells two members apart.
  record read(const field_path& path) const;
  /// Adds or replaces a field, and makes the maps on the way to it.
  void write(std::span<const path_step> path, record written);
  void remove(std::span<const path_step> path);
  /// Turns a struct into a map, and NULL into an empty one. Any other value is an error.
  void open();

  /// Visits every expression that it holds.
  void for_each_expression(const std::function<void(expression&)>& visit);
};

} // namespace volley::drill
