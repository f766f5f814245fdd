#include "runtime/catalog/stamps.hpp"

#include <boost/uuid/random_generator.hpp>
#include <boost/uuid/uuid_io.hpp>

#include <chrono>

namespace volley {

std::string make_unique_id() {
  return to_string(boost::uuids::random_generator{}());
}

int64_t current_millis() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(since_epoch).count();
}

} // namespace volley
