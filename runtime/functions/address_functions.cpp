#include "runtime/base/error.hpp"
#include "runtime/functions/lift.hpp"
#include "runtime/text/numbers.hpp"
#include "runtime/text/text_limits.hpp"

#include <arpa/inet.h>

#include <array>
#include <charconv>

namespace volley {
namespace {

constexpr int64_t last_ipv4_address = UINT32_MAX;
constexpr int ipv4_bits = 32;
constexpr int ipv6_bits = 128;

std::optional<int64_t> parse_ipv4(std::string_view text) {
  int64_t address = 0;
  size_t at = 0;
  for (int part = 0; part < 4; ++part) {
    if (part > 0 && (at == text.size() || text[at++] != '.'))
      return std::nullopt;
    const size_t start = at;
    int number = 0;
    for (; at < text.size() && at < start + 3 && text[at] >= '0' && text[at] <= '9'; ++at)
      number = (number * 10) + (text[at] - '0');
    if (at == start || number > UINT8_MAX)
      return std::nullopt;
    address = (address << 8) | number;
  }
  return at == text.size() ? std::optional{address} : std::nullopt;
}

std::optional<__uint128_t> parse_ipv6(std::string_view text) {
  std::array<char, INET6_ADDRSTRLEN> terminated{};
  std::array<uint8_t, ipv6_bits / 8> bytes{};
  if (text.size() >= terminated.size() || text.find('\0') != std::string_view::npos)
    return std::nullopt;
  text.copy(terminated.data(), text.size());
  if (inet_pton(AF_INET6, terminated.data(), bytes.data()) != 1)
    return std::nullopt;
  __uint128_t address = 0;
  for (const uint8_t byte : bytes)
    address = (address << 8) | byte;
  return address;
}

/// The addresses that share their first bits, written `address/bits`.
template <int Bits, auto Parse>
class subnet {
public:
  explicit subnet(std::string_view text) {
    const size_t slash = text.find('/');
    const auto address = Parse(text.substr(0, slash));
    const auto bits = slash == std::string_view::npos ? Bits : parse_integer(text.substr(slash + 1));
    if (!address || !bits || *bits < 0 || *bits > Bits)
      throw query_error{error_category::invalid_input, "[{}] is not a subnet.", quotable_part(text)}.hint(
          "Write it like {}.", Bits == ipv4_bits ? "192.168.0.0/16" : "2001:db8::/32");
    mask_ = *bits == 0 ? 0 : ~__uint128_t{0} << (Bits - *bits);
    first_ = *address & mask_;
  }

  bool contains(__uint128_t address) const { return (address & mask_) == first_; }

private:
  __uint128_t mask_ = 0;
  __uint128_t first_ = 0;
};

bool is_ipv4_number(int64_t address) {
  return address >= 0 && address <= last_ipv4_address;
}

bool matches_ipv4(int64_t address, const subnet<ipv4_bits, parse_ipv4>& wanted) {
  return wanted.contains(address);
}

bool matches_ipv6(std::string_view text, const subnet<ipv6_bits, parse_ipv6>& wanted) {
  const auto address = parse_ipv6(text);
  return address && wanted.contains(*address);
}

void print_ipv4(text_writer& output, int64_t address) {
  if (!is_ipv4_number(address)) {
    output.set_null();
    return;
  }
  char* end = output.room(INET_ADDRSTRLEN);
  for (int shift = ipv4_bits - 8; shift >= 0; shift -= 8) {
    end = std::to_chars(end, end + 3, static_cast<uint8_t>(address >> shift)).ptr;
    *end++ = '.';
  }
  output.commit(end - 1);
}

/// A number stays, if it is an address.
implementation parsing() {
  implementation lifted = lift<parse_ipv4>();
  lifted.bind = [bind = lifted.bind](call_site& site) {
    if (site.size() != 1 || !site.type(0).is_integral())
      return bind(site);
    const expression is_address =
        site.call(op::all_of, {site.call(op::greater_or_equal, {site[0], integer_literal(0)}),
                               site.call(op::less_or_equal, {site[0], integer_literal(last_ipv4_address)})});
    return site.call(op::choose, {is_address, site[0]});
  };
  return lifted;
}

implementation on_parsed_address(implementation lifted) {
  lifted.bind = [bind = lifted.bind](call_site& site) {
    if (site.size() > 0)
      site[0] = site.call("IPV4_PARSE", {site[0]});
    return bind(site);
  };
  return lifted;
}

implementation false_for_null(implementation lifted) {
  lifted.bind = [bind = lifted.bind](call_site& site) { return site.call(op::is_true, {bind(site)}); };
  return lifted;
}

} // namespace

void add_address_functions(function_registry& functions) {
  functions.start_family("IP addresses");
  functions.add({"IPV4_PARSE(address)", "Dotted text, or a number, as a number. NULL if it is no address.",
                 "IPV4_PARSE('10.0.1.2')", "167772418"},
                parsing());
  functions.add(
      {"IPV4_STRINGIFY(address)", "The same as dotted text.", "IPV4_STRINGIFY(167772418)", "'10.0.1.2'"},
      on_parsed_address(lift<print_ipv4>()));
  functions.add({"IPV4_MATCH(address, subnet)", "Whether it is an address in the subnet. Never NULL.",
                 "IPV4_MATCH('10.0.1.2', '10.0.0.0/16')", "true"},
                false_for_null(on_parsed_address(lift<matches_ipv4>())));
  functions.add({"IPV6_MATCH(address, subnet)", "The same for IPv6 text.",
                 "IPV6_MATCH('2001:db8::1', '2001:db9::/32')", "false"},
                false_for_null(lift<matches_ipv6>({.cost = function_cost::costly})));
}

} // namespace volley
