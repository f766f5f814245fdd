#include "tests/integration/support/process.hpp"

#include "runtime/base/error.hpp"

#include <csignal>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace volley {
namespace {

constexpr int signal_exit_base = 128;
constexpr int cannot_run = 127;

void redirect(int descriptor, const std::string& path, int flags) {
  if (dup2(open(path.c_str(), flags | O_CLOEXEC), descriptor) < 0)
    _exit(cannot_run);
}

} // namespace

process::process(const arguments& command, std::string_view input) {
  const std::string input_path = streams_.write("input", input);
  const std::string output_path = streams_.write("output", "");
  const std::string errors_path = streams_.write("errors", "");
  std::vector<char*> words;
  for (const std::string& word : command)
    words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);

  id_ = fork();
  if (id_ < 0)
    throw_system_error("start", command.front());
  if (id_ > 0)
    return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  redirect(STDIN_FILENO, input_path, O_RDONLY);
  redirect(STDOUT_FILENO, output_path, O_WRONLY);
  redirect(STDERR_FILENO, errors_path, O_WRONLY);
  execvp(words.front(), words.data());
  _exit(cannot_run);
}

process::~process() {
  send_signal(SIGKILL);
  reap(0);
}

void process::send_signal(int number) const {
  if (!exit_code_)
    kill(id_, number);
}

void process::reap(int options) {
  int status = 0;
  if (!exit_code_ && waitpid(id_, &status, options) == id_)
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : signal_exit_base + WTERMSIG(status);
}

bool process::has_ended() {
  reap(WNOHANG);
  return exit_code_.has_value();
}

outcome process::wait() {
  reap(0);
  return {exit_code_.value(), read_whole_file(streams_.path_of("output")), errors()};
}

std::string process::errors() const {
  return read_whole_file(streams_.path_of("errors"));
}

uint64_t process::status_bytes(std::string_view name) const {
  const std::string status = read_whole_file(fmt::format("/proc/{}/status", id_));
  const std::string label = fmt::format("\n{}:", name);
  return std::stoull(status.substr(status.find(label) + label.size())) << 10U;
}

void run_or_throw(const arguments& command) {
  if (const outcome ended = process{command}.wait(); ended.exit_code != 0)
    throw query_error{error_category::runtime_failure, "[{}] failed: {}{}", command.front(), ended.output,
                      ended.errors};
}

arguments volley_command(const arguments& words) {
  arguments command{VOLLEY_BINARY};
  command.insert(command.end(), words.begin(), words.end());
  return command;
}

outcome run_volley(const arguments& words, std::string_view input) {
  return process{volley_command(words), input}.wait();
}

void wait_until(std::string_view condition, const std::function<bool()>& holds) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 1min;
  while (!holds()) {
    if (std::chrono::steady_clock::now() > deadline)
      throw query_error{error_category::timeout, "Waited in vain until {}.", condition};
    std::this_thread::sleep_for(5ms);
  }
}

} // namespace volley
