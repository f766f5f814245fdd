#pragma once

#include "tests/integration/support/process.hpp"

namespace volley {

/// Gives this process new namespaces of these `CLONE_` kinds, and one of users too if it is not root.
bool unshare_as_root(int kinds);

/// Moves this process, for good, into a network namespace that has only loopback. False if it may not have
/// one.
bool enter_private_network();

/// A namespace of its own, on a bridge in the private network. There the test has the address `gateway`.
class virtual_host {
public:
  static constexpr const char* gateway = "10.99.0.1";

  /// `number` is from 2 to 254, and ends its address.
  explicit virtual_host(int number);

  const std::string& address() const { return address_; }
  /// A command that runs another on this host.
  arguments command(const arguments& inner) const;
  /// While it is unplugged its packets vanish, and neither side is told.
  void set_plugged(bool is_plugged) const;

private:
  process holder_;
  std::string link_;
  std::string address_;
};

} // namespace volley
