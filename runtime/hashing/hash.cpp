#include "runtime/hashing/hash.hpp"

#include "runtime/columns/gather.hpp"
#include "runtime/columns/key_encoding.hpp"
#include "runtime/kernels/integers.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace volley {
namespace {

/// Stands for NULL. A value that happens to equal it only shares its hash.
constexpr int64_t null_word = 0x5BD1E9955BD1E995;

column hash_texts(const column& texts) {
  if (texts.is_coded() && texts.dictionary()->size() < texts.size())
    return gather(hash_texts(*texts.dictionary()), texts.codes()).with_nulls(texts.nulls());
  buffer<int64_t> words{texts.size()};
  for (size_t row = 0; row < texts.size(); ++row) {
    const std::string_view text = texts.text(row);
    words[row] = static_cast<int64_t>(XXH3_64bits(text.data(), text.size()));
  }
  return column::of_integers(words.share(), texts.nulls());
}

column words_of(const column& values) {
  const column key = as_key(values);
  column words = key.physical_layout() == layout::texts ? hash_texts(key) : key;
  if (!words.may_have_nulls())
    return words;
  buffer<int64_t> filled{words.size()};
  kernels::replace_nulls(words.integers(), words.nulls().data(), null_word, filled.data());
  return column::of_integers(filled.share());
}

} // namespace

uint64_t hash_bytes(std::span<const char> bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

buffer<uint64_t> hash_rows(std::span<const column> keys, size_t rows) {
  if (keys.empty())
    return {rows, 0};
  buffer<uint64_t> hashes{rows};
  for (const column& key : keys)
    kernels::mix_hashes(words_of(key).integers(), &key == keys.data(), hashes.data());
  return hashes;
}

} // namespace volley
