#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/storage/table.hpp"

#include <array>
#include <functional>

/// Beside a JSON column's documents, a segment stores the scalars at their commonest paths as hidden columns,
/// called leaves. A path has one leaf for each kind of scalar that occurs there, so a row has a value in at
/// most one of them, and a leaf has one type in every segment.
///
/// A path is spelled as `json_path::steps_text` gives it.
namespace volley::json_leaves {

/// A scalar goes to a leaf of numbers only if casting the number gives all that casting the scalar does.
inline constexpr std::array kinds{type_kind::bigint, type_kind::float64, type_kind::text};

std::string name_of(std::string_view column_name, std::string_view path, type_kind kind);

/// Whether a column of a segment is this file's, and no column of the table.
bool is_hidden(std::string_view stored_name);

/// Whether every scalar that a segment has at this path is in a leaf. There may be none.
bool holds_path(const segment_summary& segment, std::string_view column_name, std::string_view path);

using leaf_storer = std::function<void(const field& leaf, const column& values)>;

/// Passes the leaves of a column to `store`, one at a time, and notes in `segment` if they are all there is.
void split(const std::string& column_name, const column& documents, const leaf_storer& store,
           segment_summary& segment);

} // namespace volley::json_leaves
