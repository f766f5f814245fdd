#include "app/commands/commands.hpp"
#include "app/terminal/console.hpp"
#include "app/terminal/display_text.hpp"
#include "app/terminal/table_layout.hpp"
#include "runtime/formats/file_listing.hpp"
#include "runtime/storage/table.hpp"

#include <algorithm>

namespace volley {
namespace {

/// Totals may be estimates, so it stops short of the end.
int percent_of(double part, double whole) {
  return static_cast<int>(std::min(100 * part / std::max(whole, 1.0), 99.0));
}

class load_progress final : public statement_observer {
public:
  explicit load_progress(double estimated_rows) : estimated_rows_{estimated_rows} {}

  void on_text(std::string_view /*text*/) override {}

  void on_wait(uint64_t rows_read) override {
    throw_if_interrupted();
    line_.show(fmt::format("Loading: {} read, about {}%", counted(rows_read, "row"),
                           percent_of(static_cast<double>(rows_read), estimated_rows_)));
  }

private:
  double estimated_rows_;
  progress_line line_;
};

std::string describe_columns(const load_plan& plan) {
  table_layout layout{{{"column"}, {"type"}}};
  std::string text;
  if (plan.time_column)
    text += layout.add({time_column, fmt::format("TIMESTAMP, from {} ({})",
                                                 plan.columns[*plan.time_column].name, plan.time_format)});
  for (size_t index = 0; index < plan.columns.size(); ++index) {
    const field& column = plan.columns[index];
    if (index != plan.time_column)
      text += layout.add(
          {column.name, column.type.sql_name() + (column.type.is_multi_value() ? ", multi-value" : "")});
  }
  return text + layout.finish();
}

std::vector<std::string> share_files(client& database, const load_plan& plan) {
  progress_line line;
  std::vector<std::string> paths;
  uint64_t earlier_bytes = 0;
  for (const std::string& path : plan.files) {
    if (is_url(path)) { // A server fetches it for itself.
      paths.push_back(path);
      continue;
    }
    uint64_t sent_bytes = 0;
    paths.push_back(database.share_file(path, [&](uint64_t bytes) {
      throw_if_interrupted();
      sent_bytes = bytes;
      line.show(fmt::format("Sending: {}%", percent_of(static_cast<double>(earlier_bytes + bytes),
                                                       static_cast<double>(plan.total_bytes))));
    }));
    earlier_bytes += sent_bytes;
  }
  return paths;
}

/// An error in the user's terms: their own paths rather than the server's copies, and this command's options.
query_error reworded(const query_error& error, const load_plan& plan,
                     std::span<const std::string> shared_paths) {
  std::string message = error.message();
  for (size_t index = 0; index < shared_paths.size(); ++index)
    if (const size_t at = message.find(shared_paths[index]); at != std::string::npos)
      message.replace(at, shared_paths[index].size(), plan.files[index]);
  query_error plain{error.category(), "{}", message};
  if (error.fault_name() == "InsertTimeNull" && plan.time_column)
    return plain.hint("Every row needs a time in [{}]. See --time, --time-format and --no-time.",
                      plan.columns[*plan.time_column].name);
  if (error.fault_name() == "CannotParseExternalData")
    return plain.hint(
        "See --delimiter, --skip-lines and --encoding, or edit the statement that --dry-run prints.");
  return plain.hint("{}", error.hint_text());
}

} // namespace

exit_code run_load(const database_location& location, const load_options& options, bool is_dry_run) {
  const stopwatch timer;
  const load_plan plan = plan_load(options, {.unrestricted = true});
  for (const std::string& note : plan.notes)
    write_message(visible_text(note) + "\n");
  if (is_dry_run) {
    write_output(load_statement(plan, options, plan.files) + ";\n");
    return exit_code::success;
  }
  catch_interrupts();
  const std::unique_ptr<client> database = location.open();
  write_output(describe_columns(plan));
  const std::vector<std::string> paths = share_files(*database, plan);
  uint64_t rows = 0;
  try {
    load_progress progress{plan.estimated_rows};
    rows =
        database->execute({.request = {.text = load_statement(plan, options, paths)}}, progress).value().rows;
  } catch (const query_error& error) {
    throw reworded(error, plan, paths);
  }
  write_output(fmt::format("Loaded {} into {} in {}.\n", counted(rows, "row"), visible_text(options.table),
                           timer.elapsed()));
  return exit_code::success;
}

} // namespace volley
