#include "app/terminal/line_editor.hpp"

#include <clocale>
#include <cstdlib>
#include <histedit.h>

namespace volley {
namespace {

constexpr int history_entries = 1000;

/// libedit drops the characters that the locale cannot spell, and SQL is UTF-8 whatever the locale.
void use_utf8() {
  std::setlocale(LC_CTYPE, "C.UTF-8");
}

} // namespace

struct line_editor::library_state {
  std::string history_file;
  std::string prompt;
  std::unique_ptr<History, decltype(&history_end)> entries{history_init(), history_end};
  std::unique_ptr<EditLine, decltype(&el_end)> editor{el_init("volley", stdin, stderr, stderr), el_end};
  HistEvent event{};

  static const char* prompt_of(EditLine* editor) {
    library_state* state = nullptr;
    el_get(editor, EL_CLIENTDATA, &state);
    return state->prompt.c_str();
  }
};

line_editor::line_editor(std::string history_file) {
  use_utf8();
  state_ = std::make_unique<library_state>();
  state_->history_file = std::move(history_file);
  History* entries = state_->entries.get();
  history(entries, &state_->event, H_SETSIZE, history_entries);
  history(entries, &state_->event, H_SETUNIQUE, 1);
  history(entries, &state_->event, H_LOAD, state_->history_file.c_str());

  EditLine* editor = state_->editor.get();
  el_set(editor, EL_CLIENTDATA, state_.get());
  el_set(editor, EL_PROMPT, &library_state::prompt_of);
  el_set(editor, EL_EDITOR, "emacs");
  el_set(editor, EL_SIGNAL, 1);
  el_set(editor, EL_HIST, history, entries);
  el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(editor, EL_BIND, "^I", "ed-insert", nullptr); // Pasted SQL may be indented with tabs.
  el_set(editor, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  el_source(editor, nullptr);
}

line_editor::~line_editor() = default;

std::optional<std::string> line_editor::read_line(std::string prompt) {
  state_->prompt = std::move(prompt);
  int size = 0;
  const char* line = el_gets(state_->editor.get(), &size);
  if (line == nullptr || size <= 0)
    return std::nullopt;
  return line;
}

void line_editor::remember(const std::string& entry) {
  history(state_->entries.get(), &state_->event, H_ENTER, entry.c_str());
  history(state_->entries.get(), &state_->event, H_SAVE, state_->history_file.c_str());
}

} // namespace volley
