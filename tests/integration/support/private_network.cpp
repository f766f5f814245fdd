#include "tests/integration/support/private_network.hpp"

#include "runtime/base/error.hpp"

#include <filesystem>
#include <fstream>
#include <sched.h>
#include <unistd.h>

namespace volley {
namespace {

constexpr const char* ip = "/sbin/ip";

bool set_up_network() {
  const std::string script =
      fmt::format("link set lo up\nlink add name hub type bridge\naddress add {}/24 dev hub\n"
                  "link set hub up\n",
                  virtual_host::gateway);
  return std::filesystem::exists(ip) && unshare_as_root(CLONE_NEWNET) &&
         process{{ip, "-batch", "-"}, script}.wait().exit_code == 0;
}

} // namespace

bool unshare_as_root(int kinds) {
  if (unshare(kinds) == 0)
    return true;
  const uid_t user = geteuid();
  const gid_t group = getegid();
  return unshare(CLONE_NEWUSER | kinds) == 0 &&
         std::ofstream{"/proc/self/setgroups"} << "deny" << std::flush &&
         std::ofstream{"/proc/self/uid_map"} << fmt::format("0 {} 1", user) << std::flush &&
         std::ofstream{"/proc/self/gid_map"} << fmt::format("0 {} 1", group) << std::flush;
}

bool enter_private_network() {
  static const bool has_entered = set_up_network();
  return has_entered;
}

virtual_host::virtual_host(int number)
    : holder_{{"unshare", "--net", "sh", "-c", "echo ready >&2; exec sleep infinity"}},
      link_{fmt::format("host{}", number)}, address_{fmt::format("10.99.0.{}", number)} {
  wait_until("the namespace exists", [this] { return holder_.errors() == "ready\n"; });
  run_or_throw({ip, "link", "add", "name", link_, "up", "type", "veth", "peer", "name", "wire", "netns",
                std::to_string(holder_.id())});
  run_or_throw(command({ip, "address", "add", address_ + "/24", "dev", "wire"}));
  for (const char* link : {"lo", "wire"})
    run_or_throw(command({ip, "link", "set", link, "up"}));
  set_plugged(true);
}

arguments virtual_host::command(const arguments& inner) const {
  arguments whole{"nsenter", "--net", "--target", std::to_string(holder_.id())};
  whole.insert(whole.end(), inner.begin(), inner.end());
  return whole;
}

void virtual_host::set_plugged(bool is_plugged) const {
  run_or_throw(is_plugged ? arguments{ip, "link", "set", link_, "master", "hub"}
                          : arguments{ip, "link", "set", link_, "nomaster"});
}

} // namespace volley
