#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <utility>

namespace volley {

/// Druid's categories; each has its own HTTP status.
enum class error_category : uint8_t {
  invalid_input,
  unauthorized,
  forbidden,
  not_found,
  conflict,
  capacity_exceeded,
  runtime_failure,
  canceled,
  defensive, ///< A bug in Volley.
  unsupported,
  service_unavailable,
  timeout,
};

/// A place in a query's text. Lines and columns count from 1, and the end is included.
struct source_span {
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t end_line = 0;
  uint32_t end_column = 0;
};

/// Ends a query or a command. It says what went wrong, where, and what to do about it.
class query_error : public std::exception {
public:
  template <class... Arguments>
  query_error(error_category category, fmt::format_string<Arguments...> message, Arguments&&... arguments)
      : category_{category}, message_{fmt::format(message, std::forward<Arguments>(arguments)...)} {}

  /// Names the place, unless an inner caller already named a closer one.
  query_error& at(source_span span);

  template <class... Arguments>
  query_error& hint(fmt::format_string<Arguments...> advice, Arguments&&... arguments) {
    hint_ = fmt::format(advice, std::forward<Arguments>(arguments)...);
    return *this;
  }

  /// Gives the error the name of one of Druid's faults, such as `CannotParseExternalData`.
  query_error& fault(std::string name);

  const char* what() const noexcept override { return message_.c_str(); }
  error_category category() const { return category_; }
  const std::string& message() const { return message_; }
  const std::optional<source_span>& span() const { return span_; }
  const std::string& hint_text() const { return hint_; }
  const std::string& fault_name() const { return fault_; }

  /// The message, the place and the hint as one text.
  std::string describe() const;

private:
  error_category category_;
  std::string message_;
  std::optional<source_span> span_;
  std::string hint_;
  std::string fault_;
};

/// The exception in flight as a `query_error`. Call it only inside a `catch`.
query_error current_error();

/// Throws for the system call that just failed, with the text of `errno`.
[[noreturn]] void throw_system_error(std::string_view action, std::string_view path);

[[noreturn]] void fail_assertion(const char* condition, const char* file, int line);

} // namespace volley

/// Only a bug can fail this: never a query, a file or a peer. It ends the query, not the process.
#define VOLLEY_ASSERT(condition)                                                                             \
  (static_cast<bool>(condition) ? void() : ::volley::fail_assertion(#condition, __FILE_NAME__, __LINE__))
