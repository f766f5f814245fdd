#include "app/access/user_file.hpp"

#include "runtime/base/error.hpp"
#include "runtime/base/file.hpp"

#include <sodium/core.h>
#include <sodium/crypto_pwhash.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

namespace volley {
namespace {

/// Argon2id, at a cost that fits beside the smallest `--memory`. Each hash names its own, so it can change.
constexpr uint64_t hashing_passes = 3;
constexpr size_t hashing_bytes = size_t{16} << 20U;
constexpr size_t longest_user_name = 128;

void start_sodium() {
  if (sodium_init() < 0)
    throw query_error{error_category::runtime_failure, "Cannot start libsodium."};
}

void add_account(std::string_view line, accounts& users) {
  const size_t name_end = line.find(':');
  const size_t role_end = line.rfind(':');
  const std::string hash{line.substr(role_end + 1)};
  if (name_end == role_end || crypto_pwhash_str_needs_rehash(hash.c_str(), hashing_passes, hashing_bytes) < 0)
    throw query_error{error_category::invalid_input, "It is not of the form name:role:hash."};
  const std::string_view name = line.substr(0, name_end);
  check_user_name(name);
  const access_role role = role_named(line.substr(name_end + 1, role_end - name_end - 1));
  if (!users.emplace(name, account{role, hash}).second)
    throw query_error{error_category::invalid_input, "User [{}] is listed twice.", name};
}

/// A new file is private. One that is replaced keeps its owner and its mode, so that the server still reads
/// it.
void set_permissions(const file& draft, const std::string& replaced_path) {
  struct stat replaced{};
  const bool exists = stat(replaced_path.c_str(), &replaced) == 0;
  if (fchmod(draft.descriptor(), exists ? replaced.st_mode : S_IRUSR | S_IWUSR) != 0 ||
      (exists && fchown(draft.descriptor(), replaced.st_uid, replaced.st_gid) != 0))
    throw_system_error("set the permissions of", draft.path());
}

} // namespace

accounts read_accounts(const std::string& path) {
  start_sodium();
  std::ifstream input{path};
  if (!input)
    throw_system_error("read", path);
  accounts users;
  std::string line;
  for (size_t number = 1; std::getline(input, line); ++number) {
    line.erase(line.find_last_not_of(" \t\r") + 1);
    try {
      if (!line.empty())
        add_account(line, users);
    } catch (const query_error& error) {
      throw query_error{error_category::invalid_input, "{}, line {}: {}", path, number, error.message()}.hint(
          "`volley user add` writes this file.");
    }
  }
  return users;
}

void change_accounts(const std::string& path, const std::function<void(accounts&)>& change) {
  const std::filesystem::path target = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
  const file folder = file::open_for_reading(target.parent_path());
  if (flock(folder.descriptor(), LOCK_EX) != 0)
    throw_system_error("lock", folder.path());
  accounts users = std::filesystem::exists(target) ? read_accounts(path) : accounts{};
  change(users);

  const std::string draft_path = target.string() + ".new";
  std::filesystem::remove(draft_path);
  file draft = file::create(draft_path);
  set_permissions(draft, target);
  for (const auto& [name, user] : users)
    draft.append(fmt::format("{}:{}:{}\n", name, name_of(user.role), user.password_hash));
  draft.sync();
  std::filesystem::rename(draft_path, target);
  folder.sync();
}

access_role role_named(std::string_view name) {
  for (const access_role role : {access_role::reader, access_role::writer, access_role::admin})
    if (name == name_of(role))
      return role;
  throw query_error{error_category::invalid_input, "The role must be reader, writer or admin."};
}

void check_user_name(std::string_view name) {
  if (name.empty() || name.size() > longest_user_name ||
      std::any_of(name.begin(), name.end(), [](uint8_t byte) { return byte <= ' ' || byte == ':'; }))
    throw query_error{error_category::invalid_input,
                      "A user's name has 1 to {} bytes, and no colon, space or control character.",
                      longest_user_name};
}

std::string hash_password(std::string_view password) {
  start_sodium();
  std::array<char, crypto_pwhash_STRBYTES> hash{};
  if (crypto_pwhash_str(hash.data(), password.data(), password.size(), hashing_passes, hashing_bytes) != 0)
    throw query_error{error_category::runtime_failure, "There is too little memory to hash the password."};
  return hash.data();
}

bool matches_hash(std::string_view password, const std::string& hash) {
  return crypto_pwhash_str_verify(hash.c_str(), password.data(), password.size()) == 0;
}

} // namespace volley
