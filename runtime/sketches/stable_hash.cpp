#include "runtime/sketches/stable_hash.hpp"

#include "runtime/columns/key_encoding.hpp"
#include "runtime/functions/kernel.hpp"

#include <xxhash.h>

namespace volley {

column stable_hashes(const column& values) {
  const column keys = as_key(values);
  buffer<uint64_t> hashes{keys.size()};
  if (keys.physical_layout() == layout::texts) {
    const text_rows texts{keys};
    for (size_t row = 0; row < keys.size(); ++row)
      hashes[row] = std::max<uint64_t>(XXH3_64bits(texts[row].data(), texts[row].size()), 1);
  } else {
    std::ranges::transform(keys.numbers<uint64_t>(), hashes.data(), stable_hash);
  }
  return column::of_integers(hashes.share().as<int64_t>(), values.nulls());
}

} // namespace volley
