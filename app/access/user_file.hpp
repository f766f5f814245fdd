#pragma once

#include "app/access/role.hpp"

#include <functional>
#include <map>

/// The file of users: a line `name:role:hash` for each. Every failure is a `query_error`.
namespace volley {

struct account {
  access_role role = access_role::reader;
  std::string password_hash;
};

using accounts = std::map<std::string, account, std::less<>>;

accounts read_accounts(const std::string& path);
/// Changes the file in one step, and creates it if need be. Changes from several processes take turns.
void change_accounts(const std::string& path, const std::function<void(accounts&)>& change);

access_role role_named(std::string_view name);
void check_user_name(std::string_view name);

/// Both are slow on purpose.
std::string hash_password(std::string_view password);
bool matches_hash(std::string_view password, const std::string& hash);

} // namespace volley
