#pragma once

#include "app/terminal/completion.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace volley {

/// Reads lines from a terminal, with editing, completion and a history.
class line_editor {
public:
  /// Is given the line up to the cursor when Tab is pressed. It must not throw.
  using completer = std::function<completions(std::string_view line)>;

  /// The history is kept in `history_file`, unless that is empty.
  line_editor(std::string history_file, completer complete_line);
  ~line_editor();

  /// A line with its newline. Nothing after Ctrl-D, or when a signal interrupted the wait.
  std::optional<std::string> read_line(std::string prompt);
  void remember(const std::string& entry);

private:
  struct library_state;
  std::unique_ptr<library_state> state_;
};

} // namespace volley
