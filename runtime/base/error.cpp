#include "runtime/base/error.hpp"

#include <cerrno>
#include <system_error>

namespace volley {

query_error& query_error::at(source_span span) {
  if (!span_ && span.line != 0)
    span_ = span;
  return *this;
}

query_error& query_error::fault(std::string name) {
  fault_ = std::move(name);
  return *this;
}

std::string query_error::describe() const {
  std::string text = message_;
  if (span_)
    text += fmt::format(" (line [{}], column [{}])", span_->line, span_->column);
  if (!hint_.empty())
    text += " " + hint_;
  return text;
}

query_error current_error() {
  try {
    throw;
  } catch (const query_error& error) {
    return error;
  } catch (const std::exception& error) {
    return query_error{error_category::runtime_failure, "{}", error.what()};
  } catch (...) {
    return query_error{error_category::defensive, "An exception of an unknown type was thrown."};
  }
}

void throw_system_error(std::string_view action, std::string_view path) {
  const std::string cause = std::generic_category().message(errno);
  throw query_error{error_category::runtime_failure, "Cannot {} [{}]: {}.", action, path, cause};
}

void fail_assertion(const char* condition, const char* file, int line) {
  throw query_error{error_category::defensive, "Internal check [{}] failed at {}:{}.", condition, file, line}
      .hint("This is a bug in Volley; please report it with the query.");
}

} // namespace volley
