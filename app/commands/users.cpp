#include "app/commands/users.hpp"

#include "app/access/user_file.hpp"
#include "app/http/url.hpp"
#include "app/terminal/console.hpp"

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <unistd.h>

namespace volley {
namespace {

constexpr size_t shortest_password = 8;

std::string variable_or_nothing(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? text : "";
}

/// From the terminal, unseen, even if standard input holds a script.
std::string ask_for_password(const std::string& prompt) {
  const char* typed = std::ifstream{"/dev/tty"}.is_open() ? getpass(prompt.c_str()) : nullptr;
  if (typed == nullptr)
    throw query_error{error_category::invalid_input, "There is no terminal to ask for the password on."}.hint(
        "Put it in VOLLEY_PASSWORD.");
  return typed;
}

std::string read_new_password() {
  std::string password;
  if (isatty(STDIN_FILENO) == 0) {
    std::getline(std::cin, password);
    if (password.ends_with('\r'))
      password.pop_back();
  } else if (password = ask_for_password("New password: "); password != ask_for_password("Once more: ")) {
    throw query_error{error_category::invalid_input, "The two passwords differ."};
  }
  if (password.size() < shortest_password)
    throw query_error{error_category::invalid_input, "A password needs at least {} characters.",
                      shortest_password};
  return password;
}

void change_user(const user_options& options, const account& wanted, accounts& users) {
  const auto user = users.find(options.name);
  if (options.action == "add") {
    if (!users.emplace(options.name, wanted).second)
      throw query_error{error_category::conflict, "User [{}] exists already.", options.name}.hint(
          "`volley user password` and `volley user role` change a user.");
  } else if (user == users.end()) {
    throw query_error{error_category::not_found, "There is no user [{}] in [{}].", options.name,
                      options.file};
  } else if (options.action == "password") {
    user->second.password_hash = wanted.password_hash;
  } else if (options.action == "role") {
    user->second.role = wanted.role;
  } else {
    users.erase(user);
  }
}

} // namespace

exit_code run_user(const user_options& options) {
  if (options.action == "list") {
    for (const auto& [name, user] : read_accounts(options.file))
      write_output(fmt::format("{}\t{}\n", name, name_of(user.role)));
    return exit_code::success;
  }
  check_user_name(options.name);
  account wanted;
  if (options.action == "role" || (options.action == "add" && !options.role.empty()))
    wanted.role = role_named(options.role);
  else if (!options.role.empty())
    throw query_error{error_category::invalid_input, "`volley user {}` takes no role.", options.action};
  if (options.action == "add" || options.action == "password")
    wanted.password_hash = hash_password(read_new_password());
  change_accounts(options.file, [&](accounts& users) { change_user(options, wanted, users); });
  return exit_code::success;
}

std::string with_login(const std::string& url) {
  if (url.empty())
    return url;
  const server_address server = checked_server_address(url);
  const std::string user = server.user.empty() ? variable_or_nothing("VOLLEY_USER") : server.user;
  if (user.empty() || !server.password.empty())
    return url;
  std::string password = variable_or_nothing("VOLLEY_PASSWORD");
  if (password.empty())
    password = ask_for_password(fmt::format("Password of {}: ", user));
  return fmt::format("{}://{}:{}@{}{}", server.scheme, percent_encoded(user), percent_encoded(password),
                     server.authority, server.path);
}

} // namespace volley
