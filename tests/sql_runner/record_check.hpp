#pragma once

#include "app/client/client.hpp"
#include "tests/sql_runner/test_file.hpp"

namespace volley {

/// Runs a record's statement. Says what was expected and what happened, if they differ.
std::optional<std::string> check_record(const test_record& record, client& database,
                                        const query_context& context);

} // namespace volley
