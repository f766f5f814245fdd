#include "app/access/logins.hpp"

#include "app/http/message.hpp"
#include "app/log/log.hpp"
#include "runtime/base/error.hpp"
#include "runtime/text/base64.hpp"

#include <sodium/crypto_generichash.h>
#include <sodium/randombytes.h>
#include <sodium/utils.h>

#include <algorithm>
#include <sys/stat.h>

namespace volley {

std::optional<credentials> credentials::of_header(std::string_view authorization) {
  constexpr std::string_view scheme = "basic ";
  if (lower_case(authorization.substr(0, scheme.size())) != scheme)
    return std::nullopt;
  const std::string text = from_base64(authorization.substr(authorization.rfind(' ') + 1)).value_or("");
  const size_t colon = text.find(':');
  if (colon == std::string::npos)
    return std::nullopt;
  return credentials{text.substr(0, colon), text.substr(colon + 1)};
}

std::string credentials::header() const {
  return "Basic " + to_base64(name + ":" + password);
}

logins::logins(std::string path)
    : path_{std::move(path)}, stamp_{stamp_of_file()}, users_{read_accounts(path_)} {
  randombytes_buf(key_.data(), key_.size());
}

std::optional<http_user> logins::recall(const credentials& offered) {
  const digest presented = digest_of(offered.password);
  const std::lock_guard lock{mutex_};
  follow_file();
  const auto user = users_.find(offered.name);
  if (user == users_.end())
    return std::nullopt;
  const auto known = accepted_.find(user->second.password_hash);
  if (known == accepted_.end() ||
      sodium_memcmp(known->second.data(), presented.data(), presented.size()) != 0)
    return std::nullopt;
  return http_user{offered.name, user->second.role};
}

std::optional<http_user> logins::verify(const credentials& offered) {
  if (auto user = recall(offered)) // Another request with the same login may have been just ahead.
    return user;
  std::unique_lock lock{mutex_};
  if (users_.empty())
    return std::nullopt;
  const auto user = users_.find(offered.name);
  const bool is_known = user != users_.end();
  // A stranger's password is tried on somebody else's hash, only so that it takes as long.
  const std::string hash = (is_known ? user : users_.begin())->second.password_hash;
  lock.unlock();
  if (!matches_hash(offered.password, hash) || !is_known) {
    if (is_known) // An unknown name may be a password that was typed in the wrong field.
      log_warning(fmt::format("A wrong password was given for user [{}].", offered.name));
    return std::nullopt;
  }
  lock.lock();
  accepted_[hash] = digest_of(offered.password);
  lock.unlock();
  return recall(offered);
}

logins::file_stamp logins::stamp_of_file() const {
  struct stat status{};
  if (stat(path_.c_str(), &status) != 0)
    return {};
  return {status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

void logins::follow_file() {
  const file_stamp stamp = stamp_of_file();
  if (std::exchange(stamp_, stamp) == stamp)
    return;
  try {
    users_ = read_accounts(path_);
  } catch (const query_error& error) {
    users_.clear();
    log_warning("Nobody can log in until the file of users is mended: " + error.message());
  }
  std::erase_if(accepted_, [&](const auto& known) {
    return std::none_of(users_.begin(), users_.end(),
                        [&](const auto& user) { return user.second.password_hash == known.first; });
  });
}

logins::digest logins::digest_of(std::string_view password) const {
  digest result{};
  crypto_generichash(result.data(), result.size(), reinterpret_cast<const unsigned char*>(password.data()),
                     password.size(), key_.data(), key_.size());
  return result;
}

} // namespace volley
