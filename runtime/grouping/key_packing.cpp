#include "runtime/grouping/key_packing.hpp"

#include "runtime/base/error.hpp"
#include "runtime/columns/key_encoding.hpp"
#include "runtime/hashing/hash.hpp"
#include "runtime/kernels/integers.hpp"

#include <bit>
#include <numeric>

namespace volley {
namespace {

constexpr unsigned word_bits = 64;
constexpr unsigned most_domain_bits = 32;

column null_flags_as_integers(const column& values) {
  buffer<int64_t> flags{values.size()};
  kernels::widen(reinterpret_cast<const char*>(values.nulls().data()), values.may_have_nulls() ? 1 : 0, 0,
                 {flags.data(), flags.size()});
  return column::of_integers(flags.share());
}

null_flags flags_where_equal(std::span<const int64_t> values, int64_t wanted) {
  buffer<uint8_t> flags{values.size()};
  return kernels::flag_equal(values, wanted, flags.data()) ? flags.share() : null_flags{};
}

} // namespace

unsigned key_packing::bit_field::bits() const {
  return std::max<unsigned>(std::bit_width(greatest), 1);
}

key_packing::key_packing(std::span<const grouping_key> keys) {
  for (const grouping_key& key : keys)
    add_key(key);
  place_fields();
  if (text_count_ > 0)
    ++word_count_;
  if (fields_.empty())
    return;
  const bit_field& top = fields_[placement_order_.back()];
  if (word_count_ == 1 && top.shift + top.bits() <= most_domain_bits)
    domain_ = (top.greatest + 1) << top.shift;
  // A number that shares its word with nothing and indexes nothing is its own word.
  for (const packed_key& key : keys_) {
    const auto shares_word = [&](const bit_field& other) { return other.word == fields_[*key.number].word; };
    if (key.number && !key.nullable && !domain_ && std::ranges::count_if(fields_, shares_word) == 1) {
      fields_[*key.number].greatest = UINT64_MAX;
      field_bases_[*key.number] = 0;
    }
  }
}

void key_packing::add_key(const grouping_key& key) {
  packed_key& packed = keys_.emplace_back(packed_key{.type = key.type, .nullable = key.bounds.nullable});
  const layout shape = key.type.physical_layout();
  const std::optional<integer_range> range = shape == layout::integers ? key.bounds.range : std::nullopt;
  const uint64_t distance =
      range ? static_cast<uint64_t>(range->max) - static_cast<uint64_t>(range->min) : UINT64_MAX;
  if (distance < uint64_t{INT64_MAX}) {
    const uint64_t null_codes = packed.nullable ? 1 : 0;
    packed.base = static_cast<int64_t>(range->min - null_codes);
    packed.number = add_field(distance + null_codes);
    field_bases_.back() = packed.base;
    return;
  }
  if (shape == layout::integers || shape == layout::reals)
    packed.number = add_field(UINT64_MAX);
  else
    ++text_count_;
  if (packed.nullable)
    packed.null_flag = add_field(1);
}

size_t key_packing::add_field(uint64_t greatest) {
  fields_.push_back({.greatest = greatest});
  field_bases_.push_back(0);
  return fields_.size() - 1;
}

void key_packing::place_fields() {
  // Narrow fields go first, which leaves the widest on top of a single word, where it wastes none of the
  // domain.
  placement_order_.resize(fields_.size());
  std::iota(placement_order_.begin(), placement_order_.end(), 0);
  std::ranges::sort(placement_order_, {},
                    [&](size_t number) { return std::pair{fields_[number].bits(), number}; });
  unsigned used_bits = word_bits;
  for (const size_t number : placement_order_) {
    bit_field& placed = fields_[number];
    if (used_bits + placed.bits() > word_bits) {
      ++word_count_;
      used_bits = 0;
    }
    placed.word = word_count_ - 1;
    placed.shift = used_bits;
    used_bits += placed.bits();
  }
}

std::vector<column> key_packing::pack(std::span<const column> keys) const {
  std::vector<column> values_of_fields(fields_.size());
  std::vector<column> texts;
  for (size_t position = 0; position < keys_.size(); ++position) {
    const packed_key& key = keys_[position];
    column values = as_key(keys[position]);
    if (!key.nullable && values.may_have_nulls()) {
      VOLLEY_ASSERT(std::memchr(values.nulls().data(), 1, values.size()) == nullptr);
      values = values.with_nulls({});
    }
    if (key.null_flag)
      values_of_fields[*key.null_flag] = null_flags_as_integers(values);
    (key.number ? values_of_fields[*key.number] : texts.emplace_back()) = std::move(values);
  }

  std::vector<column> packed;
  packed.reserve(column_count());
  for (size_t word = 0; word < word_count_ - (texts.empty() ? 0 : 1); ++word)
    packed.push_back(pack_word(word, values_of_fields));
  if (!texts.empty())
    packed.push_back(column::of_integers(hash_rows(texts, texts.front().size()).share().as<int64_t>()));
  packed.insert(packed.end(), texts.begin(), texts.end());
  return packed;
}

column key_packing::pack_word(size_t word, std::span<const column> values_of_fields) const {
  buffer<int64_t> words;
  for (const size_t number : placement_order_) {
    const bit_field& placed = fields_[number];
    const column& values = values_of_fields[number];
    if (placed.word != word)
      continue;
    if (placed.greatest == UINT64_MAX && !values.may_have_nulls())
      return values;
    words.resize(values.size());
    const uint64_t greatest =
        kernels::deposit_bits(values.integers(), values.may_have_nulls() ? values.nulls().data() : nullptr,
                              field_bases_[number], placed.shift, words.data());
    VOLLEY_ASSERT(greatest <= placed.greatest);
  }
  return column::of_integers(words.share());
}

column key_packing::extract(size_t number, int64_t base, std::span<const column> packed) const {
  const bit_field& placed = fields_[number];
  const column& words = packed[placed.word];
  if (placed.greatest == UINT64_MAX || (fields_.size() == 1 && base == 0))
    return words;
  buffer<int64_t> values{words.size()};
  kernels::extract_bits(words.integers(), placed.shift, UINT64_MAX >> (word_bits - placed.bits()), base,
                        values.data());
  return column::of_integers(values.share());
}

std::vector<column> key_packing::unpack(std::span<const column> packed) const {
  std::vector<column> keys;
  size_t next_text = word_count_;
  for (const packed_key& key : keys_) {
    column values = key.number ? extract(*key.number, key.base, packed) : packed[next_text++];
    if (key.null_flag)
      values = values.with_nulls(flags_where_equal(extract(*key.null_flag, 0, packed).integers(), 1));
    else if (key.nullable)
      values = values.with_nulls(flags_where_equal(values.integers(), key.base));
    keys.push_back(from_key(values, key.type));
  }
  return keys;
}

} // namespace volley
