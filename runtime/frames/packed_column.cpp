#include "runtime/frames/packed_column.hpp"

#include "runtime/kernels/integers.hpp"

#include <array>

namespace volley {
namespace {

/// Room for `bytes`, followed by zeros up to a multiple of 8.
buffer<char> padded_buffer(size_t bytes) {
  if (bytes == 0)
    return {};
  const size_t padded_bytes = (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
  buffer<char> room{padded_bytes};
  std::fill(room.begin() + bytes, room.end(), 0);
  room.resize(bytes);
  return room;
}

/// Calls `visit` with a pointer to the stored numbers, unless they have no width.
template <class Visitor>
void visit_stored(const packed_integers& numbers, const Visitor& visit) {
  const size_t width = numbers.width();
  if (width == 1)
    visit(reinterpret_cast<const uint8_t*>(numbers.data.data()));
  else if (width == 2)
    visit(reinterpret_cast<const uint16_t*>(numbers.data.data()));
  else if (width == 4)
    visit(reinterpret_cast<const uint32_t*>(numbers.data.data()));
  else if (width == 8)
    visit(reinterpret_cast<const uint64_t*>(numbers.data.data()));
}

template <class Stored, class Output>
void gather_stored(const Stored* stored, row_span rows, uint64_t base, Output* __restrict output) {
#pragma GCC unroll 8
  for (size_t index = 0; index < rows.size(); ++index)
    output[index] = static_cast<Output>(stored[rows[index]] + base);
}

template <class Output>
void gather_numbers(const packed_integers& numbers, row_span rows, Output* output) {
  if (numbers.width() == 0)
    std::fill_n(output, rows.size(), static_cast<Output>(numbers.min));
  visit_stored(numbers, [&](const auto* stored) { gather_stored(stored, rows, numbers.base(), output); });
}

packed_integers pack_integers(const shared_array<int64_t>& values) {
  if (values.empty())
    return {};
  const auto [min, max] = kernels::find_extremes(values.span());
  packed_integers packed{min, max, values.as<char>()};
  if (packed.width() == sizeof(int64_t))
    return packed;
  buffer<char> narrowed = padded_buffer(values.size() * packed.width());
  kernels::narrow(values.span(), min, packed.width(), narrowed.data());
  packed.data = narrowed.share();
  return packed;
}

packed_integers pack_codes(row_span codes) {
  buffer<int64_t> wide{codes.size()};
  kernels::widen(reinterpret_cast<const char*>(codes.data()), sizeof(uint32_t), 0,
                 {wide.data(), wide.size()});
  return pack_integers(wide.share());
}

null_flags pack_nulls(const null_flags& nulls) {
  if (nulls.empty() || std::memchr(nulls.data(), 1, nulls.size()) == nullptr)
    return {};
  return padded_copy(nulls.as<char>().span()).as<uint8_t>();
}

null_flags gather_nulls(const null_flags& nulls, row_span rows) {
  if (nulls.empty())
    return {};
  buffer<char> picked = padded_buffer(rows.size());
  gather_stored(nulls.data(), rows, 0, picked.data());
  return picked.share().as<uint8_t>();
}

void pack_texts(const column& source, packed_column& packed) {
  constexpr size_t least_rows_per_entry = 4;
  if (source.is_coded() && source.dictionary()->size() * least_rows_per_entry <= source.size()) {
    packed.numbers = pack_codes(source.codes());
    packed.dictionary = std::make_shared<const column>(pack(*source.dictionary()).unpack());
    return;
  }
  const column flat = flatten(source);
  const auto offsets = flat.offsets();
  packed.offsets = offsets_from_zero(offsets);
  packed.bytes = padded_copy(flat.shared_bytes().span().subspan(offsets.front(), packed.offsets.back()));
}

column numbers_as_column(const packed_column& packed, buffer<int64_t> numbers, null_flags nulls) {
  if (packed.shape == layout::integers)
    return column::of_integers(numbers.share(), std::move(nulls));
  return column::of_reals(numbers.share().as<double>(), std::move(nulls));
}

column unpack_numbers(const packed_column& packed, size_t first, size_t count, null_flags nulls) {
  if (packed.numbers.width() == sizeof(int64_t)) {
    const auto whole = packed.numbers.data.as<int64_t>().slice(first, count);
    return packed.shape == layout::integers ? column::of_integers(whole, std::move(nulls))
                                            : column::of_reals(whole.as<double>(), std::move(nulls));
  }
  buffer<int64_t> numbers{count};
  packed.numbers.unpack(first, {numbers.data(), count});
  return numbers_as_column(packed, std::move(numbers), std::move(nulls));
}

column unpack_lists(const packed_column& packed, size_t first, size_t count, null_flags nulls) {
  const auto offsets = packed.offsets.slice(first, count + 1);
  column elements = packed.children.front().unpack(offsets.front(), offsets.back() - offsets.front());
  return column::of_lists(offsets.front() == 0 ? offsets : offsets_from_zero(offsets.span()),
                          std::move(elements), std::move(nulls));
}

packed_column concatenate_numbers(std::span<const packed_column> parts) {
  packed_column whole{.shape = parts.front().shape, .numbers = {INT64_MAX, INT64_MIN}};
  bool has_nulls = false;
  for (const packed_column& part : parts) {
    whole.rows += part.rows;
    whole.numbers.min = std::min(whole.numbers.min, part.numbers.min);
    whole.numbers.max = std::max(whole.numbers.max, part.numbers.max);
    has_nulls = has_nulls || !part.nulls.empty();
  }
  const size_t width = whole.numbers.width();
  buffer<char> data = padded_buffer(whole.rows * width);
  buffer<char> nulls = padded_buffer(has_nulls ? whole.rows : 0);
  std::ranges::fill(nulls, 0);
  std::array<int64_t, batch_rows> wide; // NOLINT(cppcoreguidelines-pro-type-member-init)
  size_t done = 0;
  for (const packed_column& part : parts) {
    const bool is_alike = part.numbers.width() == width && part.numbers.base() == whole.numbers.base();
    if (is_alike)
      std::copy_n(part.numbers.data.data(), part.rows * width, data.data() + (done * width));
    for (size_t first = 0; first < part.rows && !is_alike; first += wide.size()) {
      const std::span<int64_t> piece{wide.data(), std::min(wide.size(), part.rows - first)};
      part.numbers.unpack(first, piece);
      kernels::narrow(piece, whole.numbers.base(), width, data.data() + ((done + first) * width));
    }
    if (!part.nulls.empty())
      std::ranges::copy(part.nulls, nulls.begin() + done);
    done += part.rows;
  }
  whole.numbers.data = data.share();
  whole.nulls = nulls.share().as<uint8_t>();
  return whole;
}

} // namespace

size_t packed_integers::width() const {
  const uint64_t distance = static_cast<uint64_t>(max) - static_cast<uint64_t>(min);
  if (distance <= UINT8_MAX)
    return distance == 0 ? 0 : 1;
  if (distance <= UINT16_MAX)
    return 2;
  return distance <= UINT32_MAX ? 4 : 8;
}

int64_t packed_integers::at(size_t index) const {
  uint64_t stored = 0;
  visit_stored(*this, [&](const auto* all) { stored = all[index]; });
  return static_cast<int64_t>(stored + base());
}

void packed_integers::unpack(size_t first, std::span<int64_t> output) const {
  kernels::widen(data.data() + (first * width()), width(), base(), output);
}

void packed_integers::gather(row_span rows, int64_t* output) const {
  gather_numbers(*this, rows, output);
}

column packed_column::unpack(size_t first, size_t count) const {
  null_flags flags = nulls.empty() ? null_flags{} : nulls.slice(first, count);
  if (holds_numbers())
    return unpack_numbers(*this, first, count, std::move(flags));
  if (shape == layout::lists)
    return unpack_lists(*this, first, count, std::move(flags));
  if (shape == layout::structs)
    return column::of_structs(volley::unpack(children, first, count).columns, std::move(flags));
  if (!dictionary)
    return column::of_texts(offsets.slice(first, count + 1), bytes, std::move(flags));
  buffer<uint32_t> codes{count};
  kernels::widen(numbers.data.data() + (first * numbers.width()), numbers.width(),
                 static_cast<uint32_t>(numbers.min), {codes.data(), count});
  return column::of_codes(codes.share(), dictionary, std::move(flags));
}

void packed_column::unpack_into(size_t first, size_t count, column_builder& output) const {
  if (holds_numbers() && nulls.empty())
    numbers.unpack(first, {output.add_numbers(count), count});
  else
    output.add_all(unpack(first, count));
}

column packed_column::gather(row_span picked) const {
  null_flags flags = gather_nulls(nulls, picked);
  if (holds_numbers()) {
    buffer<int64_t> values{picked.size()};
    numbers.gather(picked, values.data());
    return numbers_as_column(*this, std::move(values), std::move(flags));
  }
  if (shape == layout::lists) {
    list_selection lists = select_lists(offsets.span(), picked);
    return column::of_lists(std::move(lists.offsets), children.front().gather(lists.elements.span()),
                            std::move(flags));
  }
  if (shape == layout::structs) {
    std::vector<column> fields;
    fields.reserve(children.size());
    for (const packed_column& member : children)
      fields.push_back(member.gather(picked));
    return column::of_structs(std::move(fields), std::move(flags));
  }
  if (!dictionary)
    return volley::gather(column::of_texts(offsets, bytes), picked).with_nulls(std::move(flags));
  buffer<uint32_t> codes{picked.size()};
  gather_numbers(numbers, picked, codes.data());
  return column::of_codes(codes.share(), dictionary, std::move(flags));
}

column packed_column::gather_or_null(row_span picked) const {
  buffer<uint32_t> existing{picked.size()};
  buffer<uint32_t> positions{picked.size()};
  uint32_t count = 0;
  for (size_t index = 0; index < picked.size(); ++index) {
    const bool exists = picked[index] != no_row;
    existing[count] = picked[index];
    positions[index] = exists ? count : no_row;
    count += exists ? 1 : 0;
  }
  const column found = gather(existing.span().first(count));
  return count == picked.size() ? found : volley::gather_or_null(found, positions.span());
}

value packed_column::value_at(size_t row) const {
  if (shape == layout::integers && nulls.empty())
    return numbers.at(row);
  return unpack(row, 1).value_at(0);
}

void packed_column::prefetch(size_t first, size_t count) const {
  constexpr size_t line_bytes = 64;
  const size_t width = numbers.width();
  const char* const start = numbers.data.data() + (first * width);
  for (size_t offset = 0; offset < count * width; offset += line_bytes)
    __builtin_prefetch(start + offset, 0, 2);
}

packed_column pack(const column& source) {
  packed_column packed{.shape = source.physical_layout(), .rows = source.size()};
  packed.nulls = pack_nulls(source.nulls());
  if (packed.holds_numbers()) {
    packed.numbers = pack_integers(source.shared_bytes().as<int64_t>());
  } else if (packed.shape == layout::texts) {
    pack_texts(source, packed);
  } else if (packed.shape == layout::lists) {
    packed.offsets = offsets_from_zero(source.offsets());
    packed.children.push_back(pack(used_elements(source)));
  } else {
    for (const column& member : source.fields())
      packed.children.push_back(pack(member));
  }
  return packed;
}

std::vector<packed_column> pack(const batch& source) {
  std::vector<packed_column> packed;
  packed.reserve(source.columns.size());
  for (const column& values : source.columns)
    packed.push_back(pack(values));
  return packed;
}

packed_column pack_rows(const packed_column& source, row_span picked) {
  if (!source.holds_numbers())
    return pack(source.gather(picked));
  packed_column packed = source;
  packed.rows = picked.size();
  packed.nulls = gather_nulls(source.nulls, picked);
  buffer<char> data = padded_buffer(picked.size() * source.numbers.width());
  visit_stored(source.numbers, [&]<class Stored>(const Stored* stored) {
    gather_stored(stored, picked, 0, reinterpret_cast<Stored*>(data.data()));
  });
  packed.numbers.data = data.share();
  return packed;
}

packed_column concatenate(std::span<const packed_column> parts) {
  if (parts.size() == 1)
    return parts.front();
  if (parts.front().holds_numbers())
    return concatenate_numbers(parts);
  column_builder whole{parts.front().unpack(0, 0)};
  for (const packed_column& part : parts)
    part.unpack_into(0, part.rows, whole);
  return pack(whole.finish());
}

batch unpack(std::span<const packed_column> columns, size_t first, size_t count) {
  batch rows{.rows = count};
  rows.columns.reserve(columns.size());
  for (const packed_column& packed : columns)
    rows.columns.push_back(packed.unpack(first, count));
  return rows;
}

shared_array<uint32_t> offsets_from_zero(std::span<const uint32_t> offsets) {
  buffer<char> shifted = padded_buffer(offsets.size_bytes());
  kernels::widen(reinterpret_cast<const char*>(offsets.data()), sizeof(uint32_t), 0 - offsets.front(),
                 {reinterpret_cast<uint32_t*>(shifted.data()), offsets.size()});
  return shifted.share().as<uint32_t>();
}

shared_array<char> padded_copy(std::span<const char> bytes) {
  buffer<char> copy = padded_buffer(bytes.size());
  std::ranges::copy(bytes, copy.begin());
  return copy.share();
}

} // namespace volley
