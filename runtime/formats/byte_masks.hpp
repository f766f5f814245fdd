// Highway compiles its includer once for each kind of processor, so this guard lets each pass in.
#if defined(VOLLEY_BYTE_MASKS) == defined(HWY_TARGET_TOGGLE)
#ifdef VOLLEY_BYTE_MASKS
#undef VOLLEY_BYTE_MASKS
#else
#define VOLLEY_BYTE_MASKS
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volley::HWY_NAMESPACE {

/// A word is this much text, with one bit of a mask for each byte.
inline constexpr size_t word_bytes = 64;

/// The bytes of a word whose `compared` bits are those of `wanted`.
HWY_INLINE uint64_t bytes_equal(const char* word, char wanted, uint8_t compared = 0xFF) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::CappedTag<uint8_t, word_bytes> tag;
  uint64_t mask = 0;
  for (size_t lane = 0; lane < word_bytes; lane += hn::Lanes(tag)) {
    const auto bytes =
        hn::And(hn::LoadU(tag, reinterpret_cast<const uint8_t*>(word) + lane), hn::Set(tag, compared));
    uint64_t bits = 0;
    hn::StoreMaskBits(tag, hn::Eq(bytes, hn::Set(tag, static_cast<uint8_t>(wanted))),
                      reinterpret_cast<uint8_t*>(&bits));
    mask |= bits << lane;
  }
  return mask;
}

/// Each bit says whether an odd number of bits is set at or below it.
HWY_INLINE uint64_t running_parity(uint64_t bits) {
  for (unsigned shift = 1; shift < word_bytes; shift *= 2)
    bits ^= bits << shift;
  return bits;
}

HWY_INLINE uint64_t top_bit(uint64_t bits) {
  return bits >> (word_bytes - 1);
}

/// The bits of the word at `offset` that lie within a text of `size` bytes.
HWY_INLINE uint64_t bits_within(size_t size, size_t offset) {
  return size - offset < word_bytes ? (uint64_t{1} << (size - offset)) - 1 : ~uint64_t{0};
}

} // namespace volley::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
