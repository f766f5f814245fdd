#include "app/commands/shell.hpp"

#include "app/commands/result_printer.hpp"
#include "app/terminal/console.hpp"
#include "app/terminal/display_text.hpp"
#include "app/terminal/line_editor.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace volley {
namespace {

constexpr std::string_view help = R"(A statement ends with a semicolon, and may span lines.

  SHOW TABLES;                       lists the tables
  DESCRIBE name;                     lists a table's columns
  SELECT * FROM 'file.csv' LIMIT 5;  reads a file in place
  SET sqlTimeZone = 'Asia/Tokyo';    holds for every later statement
  \format csv                        prints results as table, csv, json or jsonl
  Tab                                completes a keyword, a function, a table, a column or a file
  Ctrl-C                             cancels the statement
  Ctrl-R, Up                         searches the history, steps through it
  exit, Ctrl-D                       leaves
)";

constexpr std::array keywords{
    "BETWEEN",   "CLUSTERED",   "CROSS",   "DESCRIBE", "DISTINCT", "EXCEPT", "EXISTS", "EXPLAIN",
    "EXTEND",    "EXTERN",      "FILTER",  "FROM",     "GROUP",    "HAVING", "INSERT", "INTERSECT",
    "INTERVAL",  "INTO",        "JOIN",    "LIMIT",    "OFFSET",   "ORDER",  "OVER",   "OVERWRITE",
    "PARTITION", "PARTITIONED", "REPLACE", "SELECT",   "SHOW",     "TABLE",  "TABLES", "TIMESTAMP",
    "UNION",     "UNNEST",      "VALUES",  "WHERE",    "WITH"};

std::string history_file() {
  if (const char* chosen = std::getenv("VOLLEY_HISTORY"))
    return chosen;
  const char* home = std::getenv("HOME");
  return home == nullptr ? "" : std::string{home} + "/.volley_history";
}

/// A line as the shell's own commands are matched.
std::string as_command(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  return lower_case(line.substr(0, line.find_last_not_of(" \t\r\n;") + 1));
}

class shell {
public:
  shell(sql_session& session, bool reads_local_files)
      : session_{session}, reads_local_files_{reads_local_files} {}

  void run() {
    while (resume_after_interrupt()) {
      const std::optional<std::string> line =
          editor_.read_line(splitter_.is_inside() ? "   ...> " : "volley> ");
      if (!line) {
        write_message("\n");
        if (!is_interrupted())
          return;
        close_entry();
        continue;
      }
      const std::string command = splitter_.is_inside() ? "" : as_command(*line);
      if (command == "exit" || command == "quit" || command == "\\q")
        return;
      if (command == "help" || command.starts_with('\\'))
        obey(command);
      else
        take_sql(*line);
    }
  }

private:
  void obey(const std::string& command) {
    const std::vector<std::string>& formats = output_formats();
    const auto chosen = std::find_if(formats.begin(), formats.end(), [&](const std::string& format) {
      return command == "\\format " + format;
    });
    if (chosen != formats.end())
      session_.use_format(*chosen);
    else
      write_message(help);
  }

  void take_sql(const std::string& line) {
    entry_ += line;
    const std::vector<script_statement> statements = splitter_.feed(line);
    if (!splitter_.is_inside())
      close_entry();
    for (const script_statement& statement : statements) {
      words_.clear();
      const stopwatch timer;
      if (session_.run({&statement, 1}) != exit_code::success)
        return close_entry();
      if (statement.keyword() != "set")
        write_message(fmt::format("Time: {}\n", timer.elapsed()));
    }
  }

  completions complete_line(std::string_view line) {
    if (words_.empty()) {
      tables_ = session_.table_names();
      words_ = session_.column_and_function_names();
      words_.insert(words_.end(), tables_.begin(), tables_.end());
      words_.insert(words_.end(), keywords.begin(), keywords.end());
      std::sort(words_.begin(), words_.end());
      words_.erase(std::unique(words_.begin(), words_.end()), words_.end());
    }
    if (ends_in_table_position(entry_ + std::string{line})) {
      if (completions files = reads_local_files_ ? complete_path(line) : completions{}; !files.typed.empty())
        return files;
      if (completions tables = complete(line, tables_); !tables.choices.empty())
        return tables;
    }
    return complete(line, words_);
  }

  /// Moves what was typed to the history, and starts afresh.
  void close_entry() {
    entry_.erase(entry_.find_last_not_of(" \t\r\n") + 1);
    if (!entry_.empty())
      editor_.remember(std::exchange(entry_, {}));
    splitter_ = {};
  }

  sql_session& session_;
  bool reads_local_files_;
  line_editor editor_{history_file(), [this](std::string_view line) { return complete_line(line); }};
  std::vector<std::string> words_;  ///< For completion; fetched again after each statement.
  std::vector<std::string> tables_; ///< Those of the words that name tables.
  script_splitter splitter_;
  std::string entry_; ///< The lines since the prompt was last a fresh one.
};

} // namespace

void run_shell(sql_session& session, std::string_view place, bool reads_local_files) {
  write_message(fmt::format("Volley {}, on {}. Type help for help.\n", VOLLEY_VERSION, visible_text(place)));
  shell{session, reads_local_files}.run();
}

} // namespace volley
