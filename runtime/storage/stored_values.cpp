#include "runtime/storage/stored_values.hpp"

#include "runtime/frames/packed_column.hpp"

#include <bit>
#include <cmath>

namespace volley {
namespace {

/// The reals times `divisor`, if each is then a small integer that gives back exactly the same real.
std::optional<buffer<int64_t>> as_scaled_integers(std::span<const double> reals, double divisor) {
  constexpr double most_exact = 0x1p51;
  buffer<int64_t> scaled{reals.size()};
  for (size_t row = 0; row < reals.size(); ++row) {
    const double real = reals[row];
    if (!(std::abs(real * divisor) < most_exact))
      return std::nullopt;
    scaled[row] = static_cast<int64_t>((real * divisor) + std::copysign(0.5, real));
    if (std::bit_cast<int64_t>(static_cast<double>(scaled[row]) / divisor) != std::bit_cast<int64_t>(real))
      return std::nullopt;
  }
  return scaled;
}

/// Prices and measurements mostly have a few decimals, and then pack as well as integers do.
void store_reals(const column& reals, stored_values& stored) {
  for (const double divisor : {1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6}) {
    if (std::optional<buffer<int64_t>> scaled = as_scaled_integers(reals.reals(), divisor)) {
      stored.numbers = stored_numbers::of(scaled->share());
      stored.divisor = divisor;
      return;
    }
  }
  stored.numbers = stored_numbers::of(reals.shared_bytes().as<int64_t>());
}

template <class Narrow, class Wide>
buffer<Narrow> narrowed(const buffer<Wide>& numbers) {
  buffer<Narrow> narrow{numbers.size()};
  std::ranges::transform(numbers, narrow.begin(), [](Wide number) { return static_cast<Narrow>(number); });
  return narrow;
}

template <class Number>
buffer<Number> read_numbers(const stored_numbers& stored, size_t first, size_t count) {
  buffer<Number> numbers{count};
  stored.read(first, std::span{numbers.data(), count});
  return numbers;
}

buffer<int64_t> gather_numbers(const stored_numbers& stored, row_span indexes) {
  buffer<int64_t> numbers{indexes.size()};
  stored.gather(indexes, numbers.data());
  return numbers;
}

/// Gives the numbers of some rows their meaning.
column column_of_numbers(const stored_values& stored, buffer<int64_t> numbers, null_flags nulls,
                         const code_numbering& numbering) {
  if (stored.shape == layout::reals) {
    if (stored.divisor != 0)
      kernels::divide_into_reals({numbers.data(), numbers.size()}, stored.divisor);
    return column::of_reals(numbers.share().as<double>(), std::move(nulls));
  }
  if (stored.shape == layout::texts && !numbering->empty()) {
    const uint32_t* const table = numbering->data();
#pragma GCC unroll 8
    for (int64_t& code : numbers)
      code = table[code];
  }
  return column::of_integers(numbers.share(), std::move(nulls));
}

template <class Reader>
column column_of_members(const stored_values& structs, null_flags nulls, const Reader& read_member) {
  std::vector<column> fields;
  fields.reserve(structs.children.size());
  for (const stored_values& member : structs.children)
    fields.push_back(read_member(member));
  return column::of_structs(std::move(fields), std::move(nulls));
}

column gather_lists(const stored_values& lists, row_span picked, null_flags nulls,
                    const code_numbering& numbering) {
  // Laid end to end, the bounds of the picked lists are the offsets of twice as many, and theirs are the
  // even.
  buffer<uint32_t> bounds{2 * picked.size()};
  buffer<uint32_t> even{picked.size()};
  for (size_t index = 0; index < picked.size(); ++index) {
    bounds[2 * index] = picked[index];
    bounds[(2 * index) + 1] = picked[index] + 1;
    even[index] = 2 * index;
  }
  list_selection found =
      select_lists(narrowed<uint32_t>(gather_numbers(lists.numbers, bounds.span())).span(), even.span());
  return column::of_lists(std::move(found.offsets),
                          lists.children.front().gather(found.elements.span(), numbering), std::move(nulls));
}

} // namespace

stored_values stored_values::of(const column& values) {
  stored_values stored{.shape = values.physical_layout(),
                       .rows = values.size(),
                       .nulls = stored_numbers::of_narrow(values.nulls().span())};
  if (stored.shape == layout::integers) {
    stored.numbers = stored_numbers::of(values.shared_bytes().as<int64_t>());
  } else if (stored.shape == layout::reals) {
    store_reals(values, stored);
  } else if (stored.shape == layout::texts) {
    stored.numbers = stored_numbers::of_narrow(values.codes());
    stored.dictionary = std::make_shared<const stored_dictionary>(front_coded_texts::of(*values.dictionary()),
                                                                  stored.numbers, stored.rows);
  } else if (stored.shape == layout::lists) {
    stored.numbers = stored_numbers::of_narrow(offsets_from_zero(values.offsets()).span());
    stored.children.push_back(of(used_elements(values)));
  } else {
    for (const column& member : values.fields())
      stored.children.push_back(of(member));
  }
  return stored;
}

buffer<uint32_t> stored_values::offsets(size_t first, size_t count) const {
  return read_numbers<uint32_t>(numbers, first, count + 1);
}

column stored_values::read(size_t first, size_t count, const code_numbering& numbering) const {
  null_flags flags =
      has_nulls() ? narrowed<uint8_t>(read_numbers<uint32_t>(nulls, first, count)).share() : null_flags{};
  if (shape == layout::structs)
    return column_of_members(*this, std::move(flags),
                             [=](const stored_values& member) { return member.read(first, count); });
  if (shape == layout::lists) {
    buffer<uint32_t> bounds = offsets(first, count);
    const uint32_t first_element = bounds[0];
    for (uint32_t& bound : bounds)
      bound -= first_element;
    column elements = children.front().read(first_element, bounds.back(), numbering);
    return column::of_lists(bounds.share(), std::move(elements), std::move(flags));
  }
  if (shape == layout::texts && !numbering)
    return dictionary->read(first, count, std::move(flags));
  if (!numbers.is_full_width())
    return column_of_numbers(*this, read_numbers<int64_t>(numbers, first, count), std::move(flags),
                             numbering);
  const auto in_place = numbers.data.as<int64_t>().slice(first, count);
  return shape == layout::integers ? column::of_integers(in_place, std::move(flags))
                                   : column::of_reals(in_place.as<double>(), std::move(flags));
}

column stored_values::read_marked(size_t first, size_t count, std::span<const uint64_t> bitmap, size_t marked,
                                  const code_numbering& numbering) const {
  constexpr size_t overrun = 8;
  buffer<int64_t> kept{marked + overrun};
  numbers.read_marked(first, count, bitmap, kept.data());
  kept.resize(marked);
  return column_of_numbers(*this, std::move(kept), {}, numbering);
}

column stored_values::gather(row_span picked, const code_numbering& numbering) const {
  null_flags flags = has_nulls() ? narrowed<uint8_t>(gather_numbers(nulls, picked)).share() : null_flags{};
  if (shape == layout::structs)
    return column_of_members(*this, std::move(flags),
                             [=](const stored_values& member) { return member.gather(picked); });
  if (shape == layout::lists)
    return gather_lists(*this, picked, std::move(flags), numbering);
  if (shape == layout::texts && !numbering)
    return dictionary->gather(picked, std::move(flags));
  return column_of_numbers(*this, gather_numbers(numbers, picked), std::move(flags), numbering);
}

} // namespace volley
