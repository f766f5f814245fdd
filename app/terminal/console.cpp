#include "app/terminal/console.hpp"

#include "app/terminal/display_text.hpp"

#include <atomic>
#include <csignal>
#include <cstdio>
#include <sys/ioctl.h>
#include <unistd.h>

namespace volley {
namespace {

std::atomic<int> pending_signal{0};

void on_signal(int number) {
  if (pending_signal.exchange(number) != 0) {
    std::signal(number, SIG_DFL);
    std::raise(number);
  }
}

std::optional<size_t> terminal_width_of(int descriptor) {
  constexpr size_t usual_width = 80;
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0)
    return std::nullopt;
  return size.ws_col == 0 ? usual_width : size.ws_col;
}

} // namespace

void write_output(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(STDOUT_FILENO, text.data(), text.size());
    if (written < 0 && errno == EPIPE)
      throw output_closed{};
    if (written < 0 && errno != EINTR)
      throw_system_error("write to", "standard output");
    text.remove_prefix(std::max<ssize_t>(written, 0));
    if (!text.empty())
      throw_if_interrupted();
  }
}

void write_message(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

std::optional<size_t> output_width() {
  return terminal_width_of(STDOUT_FILENO);
}

void catch_interrupts() {
  struct sigaction action{}; // Without SA_RESTART, so that a wait for input ends.
  action.sa_handler = on_signal;
  for (const int number : {SIGINT, SIGTERM})
    sigaction(number, &action, nullptr);
}

bool is_interrupted() {
  return pending_signal != 0;
}

void throw_if_interrupted() {
  if (is_interrupted())
    throw query_error{error_category::canceled, "Cancelled."};
}

bool resume_after_interrupt() {
  int control_c = SIGINT;
  pending_signal.compare_exchange_strong(control_c, 0);
  return !is_interrupted();
}

std::string stopwatch::elapsed() const {
  const double passed = seconds();
  return passed < 1 ? fmt::format("{:.1f} ms", passed * 1000) : fmt::format("{:.2f} s", passed);
}

void progress_line::show(std::string_view text) {
  constexpr double refresh_seconds = 0.09;
  const double passed = started_.seconds();
  const std::optional<size_t> width =
      passed < next_seconds_ ? std::nullopt : terminal_width_of(STDERR_FILENO);
  if (!width)
    return;
  next_seconds_ = passed + refresh_seconds;
  is_shown_ = true;
  const std::string line = fmt::format("{}, {:.1f} s", visible_text(text), passed);
  write_message(fmt::format("\r{}\x1b[K", shortened(line, std::max<size_t>(*width, 2) - 1)));
}

void progress_line::erase() {
  if (std::exchange(is_shown_, false))
    write_message("\r\x1b[K");
}

} // namespace volley
