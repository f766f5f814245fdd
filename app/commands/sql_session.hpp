#pragma once

#include "app/client/client.hpp"
#include "app/client/script.hpp"
#include "app/commands/exit_code.hpp"

#include <span>

namespace volley {

/// Runs statements for a person or a script, and prints their results and errors. A `SET` holds for every
/// later statement.
class sql_session {
public:
  sql_session(client& database, std::string output_format, query_context context = {})
      : database_{database}, output_format_{std::move(output_format)}, context_{std::move(context)} {}

  void use_format(std::string output_format) { output_format_ = std::move(output_format); }

  /// Stops at the first that fails.
  exit_code run(std::span<const script_statement> statements);

  /// Both give nothing if the database does not answer.
  std::vector<std::string> table_names();
  std::vector<std::string> column_and_function_names();

private:
  std::vector<std::string> names_from(std::string sql);
  void run_one(const std::string& sql, bool is_setting);

  client& database_;
  std::string output_format_;
  query_context context_;
  std::string settings_; ///< The `SET` statements so far, which go before each request.
};

} // namespace volley
