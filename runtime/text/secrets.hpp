#pragma once

#include <string>
#include <string_view>

namespace volley {

/// A statement, a spec or a message as others may see it: the values of JSON members such as `password` and
/// `sasl.jaas.config`, and the passwords and signatures in URLs, become `[hidden]`. JSON stays valid.
std::string without_secrets(std::string_view text);

} // namespace volley
