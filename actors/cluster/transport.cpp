#include "actors/cluster/transport.hpp"

#include "runtime/base/error.hpp"

#include <boost/asio/ip/address.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/io/middleman.hpp>
#include <caf/openssl/manager.hpp>
#include <caf/openssl/publish.hpp>
#include <caf/openssl/remote_actor.hpp>
#include <dlfcn.h>
#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <charconv>

// OpenSSL wants the thread's queue of errors emptied before each read and write, and CAF never does that. One
// thread serves all its connections, so the error of a dead peer or a stranger would close every healthy one.
// The loader gives CAF these two in place of OpenSSL's own.
// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" int SSL_read(SSL* session, void* bytes, int size) {
  static const auto original = reinterpret_cast<decltype(&SSL_read)>(dlsym(RTLD_NEXT, "SSL_read"));
  ERR_clear_error();
  return original(session, bytes, size);
}

extern "C" int SSL_write(SSL* session, const void* bytes, int size) {
  static const auto original = reinterpret_cast<decltype(&SSL_write)>(dlsym(RTLD_NEXT, "SSL_write"));
  ERR_clear_error();
  return original(session, bytes, size);
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

namespace volley {
namespace {

/// Nodes that differ in this refuse each other. Raise it when a message or a plan changes its meaning.
constexpr const char* protocol_name = "volley-1";
/// Few, because CAF gives up a dial that is still unanswered at the next heartbeat.
constexpr int heartbeats_per_timeout = 3;
constexpr timeval connect_limit{.tv_sec = 2, .tv_usec = 0};

struct endpoint {
  std::string host;
  uint16_t port = 0;
};

endpoint parse_endpoint(const std::string& address) {
  const size_t colon = std::min(address.rfind(':'), address.size());
  endpoint parsed{.host = address.substr(0, colon)};
  if (parsed.host.starts_with('[') && parsed.host.ends_with(']'))
    parsed.host = parsed.host.substr(1, parsed.host.size() - 2);
  const char* const end = address.data() + address.size();
  if (colon == address.size() || parsed.host.empty() ||
      std::from_chars(address.data() + colon + 1, end, parsed.port).ptr != end || parsed.port == 0)
    throw query_error{error_category::invalid_input, "Cannot join [{}].", address}.hint(
        "Write HOST:PORT, with the other node's cluster port.");
  return parsed;
}

boost::asio::ip::address parse_listen_address(const std::string& text) {
  boost::system::error_code failure;
  auto address = boost::asio::ip::make_address(text == "localhost" ? "127.0.0.1" : text, failure);
  if (failure)
    throw query_error{error_category::invalid_input, "Cannot listen on [{}], which is not an IP address.",
                      text};
  return address;
}

/// CAF reads the files at its first connection, and ends the process if it cannot.
void check_certificates(const tls_files& files) {
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context{SSL_CTX_new(TLS_method()), SSL_CTX_free};
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  const auto require = [](int outcome, std::string_view what, const std::string& path) {
    if (outcome == 1)
      return;
    const unsigned long code = ERR_get_error();
    ERR_clear_error();
    const char* const reason =
        ERR_SYSTEM_ERROR(code) ? strerrordesc_np(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    throw query_error{error_category::invalid_input, "Cannot use [{}] as the cluster's {}: {}.", path, what,
                      reason == nullptr ? "it is not in PEM form" : reason};
  };
  require(SSL_CTX_use_certificate_chain_file(context.get(), files.certificate.c_str()), "certificate",
          files.certificate);
  require(SSL_CTX_use_PrivateKey_file(context.get(), files.key.c_str(), SSL_FILETYPE_PEM), "key", files.key);
  require(SSL_CTX_check_private_key(context.get()), "key", files.key);
  require(SSL_CTX_load_verify_file(context.get(), files.authority.c_str()), "authority", files.authority);
}

[[noreturn]] void refuse_plain_text(std::string_view action, std::string_view address) {
  throw query_error{error_category::invalid_input, "A node cannot {} [{}] without TLS.", action, address}
      .hint("Off loopback, give every node a certificate; docs/deployment.md shows how to make them.");
}

/// The IP address at which something listens. CAF dials on one thread and with no time limit, so a host that
/// drops packets would hold up every other dial, and shutdown, for minutes.
std::string find_listener(const endpoint& target, bool may_leave_loopback) {
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int failure =
          getaddrinfo(target.host.c_str(), std::to_string(target.port).c_str(), &wanted, &found))
    throw query_error{error_category::service_unavailable, "{}.", gai_strerror(failure)};
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner{found, freeaddrinfo};
  for (; found != nullptr; found = found->ai_next) {
    std::array<char, NI_MAXHOST> numeric{};
    getnameinfo(found->ai_addr, found->ai_addrlen, numeric.data(), numeric.size(), nullptr, 0,
                NI_NUMERICHOST);
    if (!may_leave_loopback && !parse_listen_address(numeric.data()).is_loopback())
      refuse_plain_text("join", target.host);
    const int probe = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(probe, SOL_SOCKET, SO_SNDTIMEO, &connect_limit, sizeof connect_limit);
    const bool is_listening = connect(probe, found->ai_addr, found->ai_addrlen) == 0;
    close(probe);
    if (is_listening)
      return numeric.data();
  }
  throw query_error{error_category::service_unavailable, "Nothing answers there."};
}

} // namespace

void configure_transport(caf::actor_system_config& config, const cluster_options& options) {
  for (const std::string& address : options.join)
    parse_endpoint(address);
  if (!parse_listen_address(options.listen_address).is_loopback() && !options.tls)
    refuse_plain_text("listen on", options.listen_address);

  config.load<caf::io::middleman>();
  config.set("middleman.app-identifiers", std::vector<std::string>{protocol_name});
  config.set("middleman.connection-timeout", caf::timespan{options.peer_timeout});
  config.set("middleman.heartbeat-interval", caf::timespan{options.peer_timeout} / heartbeats_per_timeout);
  config.set("middleman.workers", 0); // They would copy each frame once more.
  if (!options.tls)
    return;
  check_certificates(*options.tls);
  config.load<caf::openssl::manager>();
  config.openssl_certificate = options.tls->certificate;
  config.openssl_key = options.tls->key;
  config.openssl_cafile = options.tls->authority;
}

uint16_t publish(caf::actor_system& system, const caf::strong_actor_ptr& actor,
                 const cluster_options& options) {
  const auto handle = caf::actor_cast<caf::actor>(actor);
  const std::string address = parse_listen_address(options.listen_address).to_string();
  const uint16_t wanted = options.port.value_or(0);
  const caf::expected<uint16_t> port =
      options.tls ? caf::openssl::publish(handle, wanted, address.c_str(), true)
                  : system.middleman().publish(handle, wanted, address.c_str(), true);
  if (!port)
    throw query_error{error_category::runtime_failure, "Cannot listen for other nodes on [{}:{}].", address,
                      wanted}
        .hint("Is another program using that port?");
  return *port;
}

caf::strong_actor_ptr dial(caf::actor_system& system, const std::string& address,
                           const cluster_options& options) {
  const endpoint target = parse_endpoint(address);
  const std::string host = find_listener(target, options.tls.has_value());
  const caf::expected<caf::actor> published = options.tls
                                                  ? caf::openssl::remote_actor(system, host, target.port)
                                                  : system.middleman().remote_actor(host, target.port);
  if (!published)
    throw query_error{error_category::service_unavailable, "It broke off the handshake."}.hint(
        "Check that it is a cluster port, and that both nodes have the same version and authority.");
  return caf::actor_cast<caf::strong_actor_ptr>(*published);
}

std::string advertised_address(const cluster_options& options, uint16_t port) {
  std::string host = options.advertised_host;
  if (host.empty()) {
    const boost::asio::ip::address listened = parse_listen_address(options.listen_address);
    std::array<char, HOST_NAME_MAX + 1> own_name{};
    gethostname(own_name.data(), own_name.size());
    host = listened.is_unspecified() ? own_name.data() : listened.to_string();
  }
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

} // namespace volley
