#include "app/terminal/line_editor.hpp"

#include "app/terminal/console.hpp"

#include <algorithm>
#include <clocale>
#include <cstdlib>
#include <histedit.h>
#include <poll.h>
#include <unistd.h>

namespace volley {
namespace {

constexpr int history_entries = 1000;
constexpr size_t choices_shown = 60;

/// libedit drops the characters that the locale cannot spell, and SQL is UTF-8 whatever the locale.
void use_utf8() {
  std::setlocale(LC_CTYPE, "C.UTF-8");
}

/// Pasted SQL may be indented with tabs. Only then does more input follow a tab at once.
bool is_pasting() {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  return poll(&input, 1, 0) > 0;
}

void list_choices(const std::vector<std::string>& choices) {
  std::string text = "\n";
  for (size_t index = 0; index < std::min(choices.size(), choices_shown); ++index)
    text += choices[index] + "  ";
  write_message(text + (choices.size() > choices_shown ? "…\n" : "\n"));
}

} // namespace

struct line_editor::library_state {
  std::string history_file;
  std::string prompt;
  completer complete_line;
  std::unique_ptr<History, decltype(&history_end)> entries{history_init(), history_end};
  std::unique_ptr<EditLine, decltype(&el_end)> editor{el_init("volley", stdin, stderr, stderr), el_end};
  HistEvent event{};

  static library_state& of(EditLine* editor) {
    library_state* state = nullptr;
    el_get(editor, EL_CLIENTDATA, &state);
    return *state;
  }

  static const char* prompt_of(EditLine* editor) { return of(editor).prompt.c_str(); }

  static unsigned char on_tab(EditLine* editor, int /*key*/) {
    const LineInfo& line = *el_line(editor);
    const completions found =
        is_pasting() ? completions{} : of(editor).complete_line({line.buffer, line.cursor});
    if (found.typed.empty()) {
      el_insertstr(editor, "\t");
      return CC_REFRESH;
    }
    const std::string agreed = found.agreed();
    if (agreed == found.typed && found.choices.size() > 1) {
      list_choices(found.choices);
      return CC_REDISPLAY;
    }
    el_deletestr(editor, static_cast<int>(std::mbstowcs(nullptr, found.typed.c_str(), 0)));
    el_insertstr(editor, agreed.c_str());
    return CC_REFRESH;
  }
};

line_editor::line_editor(std::string history_file, completer complete_line) {
  use_utf8();
  state_ = std::make_unique<library_state>();
  state_->history_file = std::move(history_file);
  state_->complete_line = std::move(complete_line);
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
  el_set(editor, EL_ADDFN, "complete", "Completes a word", &library_state::on_tab);
  el_set(editor, EL_BIND, "^I", "complete", nullptr);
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
