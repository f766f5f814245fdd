#include "app/commands/commands.hpp"
#include "app/commands/shell.hpp"
#include "app/commands/text_input.hpp"
#include "app/http/url.hpp"
#include "app/terminal/console.hpp"
#include "sql/drill_plans/logical_plan.hpp"

#include <unistd.h>

namespace volley {
namespace {

/// Runs each statement as soon as it is complete, so that another program can converse through a pipe.
exit_code run_standard_input(sql_session& session) {
  script_splitter splitter;
  while (const std::optional<std::string> line = read_input_line())
    if (const exit_code code = session.run(splitter.feed(*line)); code != exit_code::success)
      return code;
  const std::optional<script_statement> last = splitter.finish();
  return last ? session.run({&*last, 1}) : exit_code::success;
}

} // namespace

exit_code run_sql(const database_location& location, const std::optional<std::string>& script,
                  const std::string& output_format) {
  catch_interrupts();
  const std::unique_ptr<client> database = location.open();
  sql_session session{*database, output_format};
  if (script)
    return session.run(split_script(*script));
  if (isatty(STDIN_FILENO) == 0)
    return run_standard_input(session);
  const bool is_embedded = location.url.empty();
  // The URL may hold a password.
  run_shell(session,
            is_embedded ? location.embedded.data_folder : checked_server_address(location.url).authority,
            is_embedded);
  return exit_code::success;
}

exit_code run_plan(const database_location& location, std::string plan, const std::string& output_format) {
  catch_interrupts();
  const std::unique_ptr<client> database = location.open();
  const script_statement whole{.text = std::move(plan)};
  return sql_session{*database, output_format, {{"sqlDialect", drill::plan_dialect}}}.run({&whole, 1});
}

} // namespace volley
