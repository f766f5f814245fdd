#include "app/monitor/screen.hpp"

#include "app/terminal/display_text.hpp"
#include "runtime/base/error.hpp"

#include <clocale>
#define NCURSES_NOMACROS
#include <curses.h>

namespace volley {
namespace {

attr_t attributes_of(line_style style) {
  switch (style) {
  case line_style::heading:
    return A_BOLD;
  case line_style::working:
    return COLOR_PAIR(COLOR_GREEN);
  case line_style::held_up:
    return COLOR_PAIR(COLOR_YELLOW);
  case line_style::failed:
    return COLOR_PAIR(COLOR_RED);
  case line_style::over:
    return A_DIM;
  default:
    return A_NORMAL;
  }
}

void put_line(int row, std::string_view text, attr_t attributes) {
  attrset(static_cast<int>(attributes));
  mvaddstr(row, 0, shortened(text, std::max(COLS, 1)).c_str());
}

} // namespace

screen::screen() {
  std::setlocale(LC_CTYPE, "C.UTF-8");
  if (newterm(nullptr, stdout, stdin) == nullptr)
    throw query_error{error_category::runtime_failure, "This terminal's type is unknown."}.hint(
        "Set TERM, or use --once.");
  cbreak();
  noecho();
  curs_set(0);
  keypad(stdscr, true);
  start_color();
  use_default_colors();
  for (const short color : {COLOR_GREEN, COLOR_YELLOW, COLOR_RED})
    init_pair(color, color, -1);
}

screen::~screen() {
  endwin();
}

size_t screen::height() const {
  return std::max(LINES - 1, 1);
}

void screen::draw(std::span<const monitor_line> lines, const json* chosen_query, std::string_view footer) {
  erase();
  for (size_t row = 0; row < std::min(lines.size(), height()); ++row) {
    const bool is_chosen = chosen_query != nullptr && lines[row].query == chosen_query;
    put_line(static_cast<int>(row), lines[row].text,
             attributes_of(lines[row].style) | (is_chosen ? A_REVERSE : A_NORMAL));
  }
  put_line(LINES - 1, visible_text(footer), A_BOLD);
  refresh();
}

std::optional<monitor_key> screen::read_key(std::chrono::milliseconds limit) {
  timeout(static_cast<int>(limit.count()));
  switch (getch()) {
  case ERR:
    return std::nullopt;
  case KEY_UP:
  case 'k':
    return monitor_key::up;
  case KEY_DOWN:
  case 'j':
    return monitor_key::down;
  case KEY_PPAGE:
    return monitor_key::page_up;
  case KEY_NPAGE:
    return monitor_key::page_down;
  case '\n':
  case ' ':
    return monitor_key::fold;
  case 'c':
    return monitor_key::cancel;
  case 'y':
    return monitor_key::yes;
  case 'q':
    return monitor_key::quit;
  default:
    return monitor_key::other;
  }
}

} // namespace volley
