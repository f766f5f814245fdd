#pragma once

#include "runtime/catalog/catalog.hpp"

/// Hiding, restoring and killing segments. Each call is one transaction, and returns how many it changed.
namespace volley {

using segment_choice = std::function<bool(const segment_record&)>;

/// Those whose time chunks lie wholly in an interval.
segment_choice segments_inside(const time_interval& times);

/// Makes used segments unused. Their files stay.
size_t hide_segments(catalog& tables, const std::string& table_name, const segment_choice& is_chosen);
/// Makes unused segments used again, less the times that a REPLACE has overwritten since.
size_t restore_segments(catalog& tables, const std::string& table_name, const segment_choice& is_chosen);
/// Gives up unused segments. Their files are erased after the grace period.
size_t kill_segments(catalog& tables, const std::string& table_name, const segment_choice& is_chosen);

segment_records unused_segments(catalog& tables, const std::string& table_name);
/// The tables that have any segment, used or not, by name.
std::vector<std::string> stored_tables(catalog& tables);

} // namespace volley
