#pragma once

#include "tests/support/scratch_folder.hpp"

#include <functional>
#include <optional>
#include <sys/types.h>
#include <vector>

namespace volley {

using arguments = std::vector<std::string>;

/// What a process takes beyond its own needs, for ASan's shadow memory and its quarantine of freed blocks.
#ifdef VOLLEY_SANITIZED
inline constexpr uint64_t sanitizer_bytes = uint64_t{512} << 20U;
#else
inline constexpr uint64_t sanitizer_bytes = 0;
#endif

struct outcome {
  int exit_code = 0; ///< As a shell reports it: 128 and the signal's number if one ended the process.
  std::string output;
  std::string errors;
};

/// A child process whose standard streams are files. It is killed if it outlives this object or the test.
class process {
public:
  explicit process(const arguments& command, std::string_view input = {});
  process(const process&) = delete;
  process& operator=(const process&) = delete;
  ~process();

  pid_t id() const { return id_; }
  void send_signal(int number) const;
  bool has_ended();
  outcome wait();

  /// What it has written to standard error so far.
  std::string errors() const;
  /// A size in `/proc/PID/status`, such as `RssAnon`.
  uint64_t status_bytes(std::string_view name) const;

private:
  void reap(int options);

  scratch_folder streams_;
  pid_t id_ = 0;
  std::optional<int> exit_code_;
};

/// Runs a command to its end. Throws unless it succeeds.
void run_or_throw(const arguments& command);

/// The command that runs the built `volley` with these arguments.
arguments volley_command(const arguments& words);
outcome run_volley(const arguments& words, std::string_view input = {});

/// Polls until `holds` does. Throws, naming `condition`, if a minute passes first.
void wait_until(std::string_view condition, const std::function<bool()>& holds);

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

} // namespace volley

/// Unlike a bare `contains`, it shows the text when it fails.
#define CHECK_CONTAINS(text, part)                                                                           \
  [](std::string_view whole, std::string_view wanted) {                                                      \
    BOOST_CHECK_MESSAGE(::volley::contains(whole, wanted), "no [" << wanted << "] in: " << whole);           \
  }(text, part)
