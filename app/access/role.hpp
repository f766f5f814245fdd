#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace volley {

/// Each may do all that those before it may.
enum class access_role : uint8_t {
  anybody, ///< With no login. No user has this role.
  reader,
  writer,
  admin,
};

inline std::string_view name_of(access_role role) {
  constexpr std::array names{"anybody", "reader", "writer", "admin"};
  return names.at(static_cast<size_t>(role));
}

/// Who sent a request. A server without logins takes everybody for an admin without a name.
struct http_user {
  std::string name;
  access_role role = access_role::anybody;
};

} // namespace volley
