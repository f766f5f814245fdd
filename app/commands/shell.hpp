#pragma once

#include "app/commands/sql_session.hpp"

namespace volley {

/// Reads statements from the terminal until the user leaves. `place` says where the tables are.
void run_shell(sql_session& session, std::string_view place, bool reads_local_files);

} // namespace volley
