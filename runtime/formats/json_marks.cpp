#include "runtime/formats/json_marks.hpp"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/formats/json_marks.cpp"
#include <hwy/foreach_target.h> // Must come before highway.h.

#include "runtime/formats/byte_masks.hpp"

HWY_BEFORE_NAMESPACE();
namespace volley::HWY_NAMESPACE {
namespace {

HWY_INLINE uint64_t control_bytes(const char* word) {
  return bytes_equal(word, 0, 0xE0);
}

// One bit tells `[` from `{`, and `]` from `}`.
HWY_INLINE uint64_t opening_brackets(const char* word) {
  return bytes_equal(word, '[', 0xDF);
}

HWY_INLINE uint64_t closing_brackets(const char* word) {
  return bytes_equal(word, ']', 0xDF);
}

/// The bytes that a backslash escapes. `carry` says whether the first is one, and is set for the next word.
HWY_INLINE uint64_t escaped_bytes(uint64_t backslashes, uint64_t& carry) {
  uint64_t escaped = std::exchange(carry, 0);
  for (backslashes &= ~escaped; backslashes != 0;) {
    const uint64_t first = backslashes & (0 - backslashes);
    escaped |= first << 1U;
    carry = top_bit(first);
    backslashes &= ~(first | escaped);
  }
  return escaped;
}

} // namespace

void mark_json_words(std::string_view text, uint64_t* string_stops, uint64_t* token_stops) {
  for (size_t offset = 0; offset < text.size(); offset += word_bytes) {
    const char* const word = text.data() + offset;
    const uint64_t both = bytes_equal(word, '"') | control_bytes(word) | ~bits_within(text.size(), offset);
    *string_stops++ = both | bytes_equal(word, '\\');
    *token_stops++ = both | bytes_equal(word, ',') | bytes_equal(word, ' ') | opening_brackets(word) |
                     closing_brackets(word);
  }
}

size_t follow_json_brackets(std::string_view text) {
  size_t end = 0;
  int64_t depth = 0;
  uint64_t is_in_string = 0;
  uint64_t is_escaped = 0;
  for (size_t offset = 0; offset < text.size(); offset += word_bytes) {
    const char* const word = text.data() + offset;
    const uint64_t valid = bits_within(text.size(), offset);
    const uint64_t quotes = bytes_equal(word, '"') & ~escaped_bytes(bytes_equal(word, '\\'), is_escaped);
    const uint64_t in_string = running_parity(quotes) ^ (0 - is_in_string);
    is_in_string = top_bit(in_string);
    if ((control_bytes(word) & in_string & valid) != 0)
      break;
    const uint64_t opening = opening_brackets(word);
    for (uint64_t brackets = (opening | closing_brackets(word)) & ~in_string & valid; brackets != 0;
         brackets &= brackets - 1) {
      const int place = std::countr_zero(brackets);
      depth += static_cast<int64_t>(2 * ((opening >> place) & 1U)) - 1;
      if (depth < 0)
        return end;
      end = depth == 0 ? offset + place + 1 : end;
    }
  }
  return end;
}

} // namespace volley::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volley {

HWY_EXPORT(mark_json_words);
HWY_EXPORT(follow_json_brackets);

void mark_json(std::string_view text, json_marks& marks) {
  const size_t words = (text.size() + 63) / 64;
  for (buffer<uint64_t>* const bits : {&marks.string_stops, &marks.token_stops}) {
    bits->resize(words);
    bits->resize(words + 2, ~uint64_t{0});
  }
  HWY_DYNAMIC_DISPATCH(mark_json_words)(text, marks.string_stops.data(), marks.token_stops.data());
}

size_t last_closed_container_end(std::string_view text) {
  return HWY_DYNAMIC_DISPATCH(follow_json_brackets)(text);
}

} // namespace volley
#endif
