#pragma once

#include "actors/engine.hpp"

namespace volley {

/// `sys.segments`, `sys.servers`, `sys.tasks`, `sys.supervisors` and `sys.queries`, with Druid's columns.
/// Their rows are those of the moment at which a statement is compiled.
std::vector<system_table> make_system_tables(engine& node);

/// The same tables, without the queries that `asker` may not see.
std::vector<system_table> as_seen_by(const requester& asker, std::span<const system_table> tables);

/// The same tables, but listing their rows throws.
std::vector<system_table> without_rows(std::vector<system_table> tables);

} // namespace volley
