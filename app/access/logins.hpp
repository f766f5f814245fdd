#pragma once

#include "app/access/user_file.hpp"

#include <mutex>
#include <optional>
#include <tuple>

namespace volley {

struct credentials {
  std::string name;
  std::string password;

  /// Of an `Authorization` header, if it is HTTP Basic.
  static std::optional<credentials> of_header(std::string_view authorization);
  std::string header() const;
};

/// Checks passwords against a file of users, which it reads again whenever that changes. Thread-safe.
///
/// HTTP Basic sends the password with every request, and hashing it takes far longer than most queries. So a
/// password that has passed once is remembered, as a digest under a key that only this process has.
class logins {
public:
  /// Throws a `query_error` if the file is unreadable. If it becomes so later, nobody can log in.
  explicit logins(std::string path);

  /// Quick, and empty unless `verify` has accepted the same before.
  std::optional<http_user> recall(const credentials& offered);
  /// Slow, and just as slow for a name that is unknown.
  std::optional<http_user> verify(const credentials& offered);

private:
  using digest = std::array<unsigned char, 32>;
  using file_stamp = std::tuple<uint64_t, int64_t, int64_t, int64_t>;

  file_stamp stamp_of_file() const;
  void follow_file();
  digest digest_of(std::string_view password) const;

  std::string path_;
  digest key_{};
  std::mutex mutex_;
  file_stamp stamp_;
  accounts users_;
  std::map<std::string, digest> accepted_; ///< By the hash that the password matched.
};

} // namespace volley
