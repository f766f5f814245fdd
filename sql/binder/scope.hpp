#pragma once

#include "sql/binder/grouping.hpp"
#include "sql/binder/prerequisites.hpp"

namespace volley::binding {

/// The columns that names can mean at one level of nested queries.
struct scope {
  const std::vector<named_column>& columns;
  const scope* outer = nullptr;
  /// If set, the rows are grouped: a column is visible only as a key, or inside an aggregate.
  grouping* groups = nullptr;
  prerequisites* beneath_groups = nullptr;
  std::span<const syntax::select_item> items; ///< Only to explain why an alias is out of sight.
};

struct resolved_name {
  const named_column* column = nullptr; ///< Null if there is none.
  const scope* level = nullptr;
};

/// Looks from the innermost query outwards.
resolved_name resolve(const syntax::expression& name, const scope& names);
[[noreturn]] void refuse_unknown_column(const syntax::expression& name, const scope& names);

/// Whether a name could belong to a table in sight that does not list all its columns.
bool has_table_for(const syntax::expression& name, const scope& names);

bool is_name(const syntax::expression& written);

/// Whether both say the same, though one may qualify a column that the other does not.
bool are_alike(const syntax::expression& left, const syntax::expression& right, const scope& names);

/// The position of the key of `names.groups` that `written` repeats.
std::optional<uint32_t> find_key(const syntax::expression& written, const scope& names);

} // namespace volley::binding
