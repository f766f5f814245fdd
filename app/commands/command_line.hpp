#pragma once

#include "app/commands/exit_code.hpp"

namespace volley {

/// Reads the arguments, runs their command, and reports any failure.
exit_code run_command_line(int count, char** words);

} // namespace volley
