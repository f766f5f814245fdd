#pragma once

#include "app/commands/exit_code.hpp"

/// Logins on the command line. Each may throw a `query_error`.
namespace volley {

struct user_options {
  std::string action; ///< `add`, `remove`, `password`, `role` or `list`.
  std::string name;
  std::string role;
  std::string file;
};

exit_code run_user(const user_options& options);

/// `url` with a login in it, if it or `VOLLEY_USER` names a user. Unless the URL has the password too, that
/// comes from `VOLLEY_PASSWORD`, or else from the terminal.
std::string with_login(const std::string& url);

} // namespace volley
