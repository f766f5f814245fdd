#include "app/commands/sql_session.hpp"

#include "app/commands/result_printer.hpp"
#include "app/terminal/console.hpp"
#include "app/terminal/display_text.hpp"
#include "app/terminal/error_text.hpp"

#include <algorithm>

namespace volley {
namespace {

class printing_observer final : public statement_observer {
public:
  /// Without a printer, the result is dropped.
  explicit printing_observer(result_printer* printer) : printer_{printer} {}

  void on_text(std::string_view text) override {
    throw_if_interrupted();
    progress_.erase();
    if (printer_ != nullptr)
      printer_->print(text);
    ++pieces_;
  }

  void on_wait(uint64_t rows_read) override {
    throw_if_interrupted();
    if (pieces_ <= 1) // Past the opening, the line would overwrite a row.
      progress_.show(rows_read == 0 ? "Running" : counted(rows_read, "row") + " read");
  }

private:
  result_printer* printer_;
  progress_line progress_;
  size_t pieces_ = 0;
};

} // namespace

exit_code sql_session::run(std::span<const script_statement> statements) {
  for (const script_statement& statement : statements) {
    const bool is_setting = statement.keyword() == "set";
    const int64_t lines_before = std::count(settings_.begin(), settings_.end(), '\n');
    const std::string sql = settings_ + statement.text;
    try {
      throw_if_interrupted();
      run_one(sql, is_setting);
    } catch (const query_error& error) {
      write_message(error_text(error, sql, static_cast<int64_t>(statement.first_line) - lines_before));
      return exit_code_for(error);
    }
  }
  return exit_code::success;
}

std::vector<std::string> sql_session::table_names() {
  return names_from("SELECT TABLE_NAME FROM INFORMATION_SCHEMA.TABLES WHERE TABLE_SCHEMA = 'druid'");
}

std::vector<std::string> sql_session::column_and_function_names() {
  return names_from("SELECT COLUMN_NAME FROM INFORMATION_SCHEMA.COLUMNS WHERE TABLE_SCHEMA = 'druid' UNION "
                    "SELECT ROUTINE_NAME FROM INFORMATION_SCHEMA.ROUTINES");
}

std::vector<std::string> sql_session::names_from(std::string sql) {
  try {
    return first_column_of(database_, std::move(sql));
  } catch (const query_error&) {
    return {};
  }
}

void sql_session::run_one(const std::string& sql, bool is_setting) {
  if (is_setting) { // A trial query reports a bad setting now, before it can spoil every later statement.
    printing_observer silent{nullptr};
    database_.execute({.request = {.text = sql + "\n;SELECT 1"}}, silent);
    settings_ = sql + "\n;\n";
    return;
  }
  const std::unique_ptr<result_printer> printer = make_result_printer(output_format_);
  const std::optional<ingestion_outcome> outcome = [&] {
    printing_observer observer{printer.get()};
    sql_call call = printer->call_for(sql);
    call.request.context.insert(context_.begin(), context_.end());
    return database_.execute(call, observer);
  }();
  if (outcome)
    write_message(
        fmt::format("Wrote {} to {}.\n", counted(outcome->rows, "row"), visible_text(outcome->table)));
  else
    printer->finish();
}

} // namespace volley
