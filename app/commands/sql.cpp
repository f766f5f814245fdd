#include "app/commands/commands.hpp"
#include "app/commands/shell.hpp"
#include "app/terminal/console.hpp"
#include "sql/drill_plans/logical_plan.hpp"

#include <cstdio>
#include <cstdlib>
#include <unistd.h>

namespace volley {
namespace {

/// With its newline, if it has one. Nothing at the end of the input.
std::optional<std::string> read_input_line() {
  char* bytes = nullptr;
  size_t capacity = 0;
  const ssize_t size = getline(&bytes, &capacity, stdin);
  const std::unique_ptr<char, decltype(&std::free)> owner{bytes, std::free};
  throw_if_interrupted();
  if (std::ferror(stdin) != 0)
    throw_system_error("read", "standard input");
  if (size < 0)
    return std::nullopt;
  return std::string(bytes, size);
}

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
  run_shell(session, location.url.empty() ? location.embedded.data_folder : location.url,
            location.url.empty());
  return exit_code::success;
}

exit_code run_plan(const database_location& location, std::string plan, const std::string& output_format) {
  catch_interrupts();
  const std::unique_ptr<client> database = location.open();
  const script_statement whole{.text = std::move(plan)};
  return sql_session{*database, output_format, {{"sqlDialect", drill::plan_dialect}}}.run({&whole, 1});
}

} // namespace volley
