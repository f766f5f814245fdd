#pragma once

// Cap'n Proto 0.9's blob.h is ambiguous under clang's C++20 rules for reversed comparisons. The build puts
// this header before every source file.
#if defined(__clang__)
#include <kj/string.h>

namespace capnp {
inline bool operator==(const char* left, const kj::StringPtr& right) {
  return right.operator==(kj::StringPtr(left));
}
inline bool operator!=(const char* left, const kj::StringPtr& right) {
  return !right.operator==(kj::StringPtr(left));
}
} // namespace capnp
#endif
