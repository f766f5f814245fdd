#pragma once

#include <memory>
#include <optional>
#include <string>

namespace volley {

/// Reads lines from a terminal, with editing and a history.
class line_editor {
public:
  /// The history is kept in `history_file`, unless that is empty.
  explicit line_editor(std::string history_file);
  ~line_editor();

  /// A line with its newline. Nothing after Ctrl-D, or when a signal interrupted the wait.
  std::optional<std::string> read_line(std::string prompt);
  void remember(const std::string& entry);

private:
  struct library_state;
  std::unique_ptr<library_state> state_;
};

} // namespace volley
