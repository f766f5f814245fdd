#include "runtime/columns/gather.hpp"

#include "runtime/base/error.hpp"
#include "runtime/columns/column_builder.hpp"
#include "runtime/memory/padded_bytes.hpp"

#include <numeric>

namespace volley {
namespace {

template <class T>
shared_array<T> gather_values(std::span<const T> source, row_span rows) {
  buffer<T> picked{rows.size()};
  T* __restrict const output = picked.data();
#pragma GCC unroll 8
  for (size_t index = 0; index < rows.size(); ++index)
    output[index] = source[rows[index]];
  return picked.share();
}

/// The offsets of the picked rows once they lie side by side. `starts` gets where each began.
shared_array<uint32_t> gather_offsets(std::span<const uint32_t> offsets, row_span rows,
                                      buffer<uint32_t>& starts) {
  buffer<uint32_t> picked{rows.size() + 1};
  starts.resize(rows.size());
  uint64_t total = 0;
  picked[0] = 0;
  for (size_t index = 0; index < rows.size(); ++index) {
    starts[index] = offsets[rows[index]];
    total += offsets[rows[index] + 1] - offsets[rows[index]];
    picked[index + 1] = static_cast<uint32_t>(total);
  }
  if (total > UINT32_MAX)
    refuse_column_size();
  return picked.share();
}

column gather_texts(const column& source, row_span rows, null_flags nulls) {
  constexpr size_t prefetch_distance = 16;
  buffer<uint32_t> starts;
  shared_array<uint32_t> offsets = gather_offsets(source.offsets(), rows, starts);
  buffer<char> bytes{offsets.back() + copy_step_bytes};
  const char* const input = source.shared_bytes().data();
  char* const output = bytes.data();
  for (size_t index = 0; index < rows.size() && input != nullptr; ++index) {
    if (index + prefetch_distance < rows.size())
      __builtin_prefetch(input + starts[index + prefetch_distance]);
    copy_padded(output + offsets[index], {input + starts[index], offsets[index + 1] - offsets[index]});
  }
  bytes.resize(offsets.back());
  return column::of_texts(std::move(offsets), bytes.share(), std::move(nulls));
}

column gather_lists(const column& source, row_span rows, null_flags nulls) {
  list_selection lists = select_lists(source.offsets(), rows);
  return column::of_lists(std::move(lists.offsets), gather(source.elements(), lists.elements.span()),
                          std::move(nulls));
}

/// Counts without an early exit, which lets the compiler use vectors.
template <class Predicate>
bool has_list_length(const column& lists, const Predicate& is_wanted) {
  const auto offsets = lists.offsets();
  uint32_t found = 0;
  for (size_t row = 0; row < lists.size(); ++row)
    found += is_wanted(offsets[row + 1] - offsets[row]) ? 1 : 0;
  return found > 0;
}

null_flags concatenate_nulls(std::span<const column> parts) {
  if (std::ranges::none_of(parts, &column::may_have_nulls))
    return {};
  buffer<uint8_t> nulls;
  for (const column& part : parts) {
    if (part.may_have_nulls())
      nulls.append(part.nulls().span());
    else
      nulls.resize(nulls.size() + part.size(), 0);
  }
  return nulls.share();
}

} // namespace

column gather(const column& source, row_span rows) {
  null_flags nulls = source.may_have_nulls() ? gather_values(source.nulls().span(), rows) : null_flags{};
  if (source.is_coded())
    return column::of_codes(gather_values(source.codes(), rows), source.dictionary(), std::move(nulls));
  switch (source.physical_layout()) {
  case layout::integers:
    return column::of_integers(gather_values(source.integers(), rows), std::move(nulls));
  case layout::reals:
    return column::of_reals(gather_values(source.integers(), rows).as<double>(), std::move(nulls));
  case layout::texts:
    return gather_texts(source, rows, std::move(nulls));
  case layout::lists:
    return gather_lists(source, rows, std::move(nulls));
  default:
    return column::of_structs(gather(batch{source.fields(), source.size()}, rows).columns, std::move(nulls));
  }
}

batch gather(const batch& source, row_span rows) {
  batch picked{.rows = rows.size()};
  picked.columns.reserve(source.columns.size());
  for (const column& values : source.columns)
    picked.columns.push_back(gather(values, rows));
  return picked;
}

column gather_or_null(const column& source, row_span rows) {
  const layout shape = source.physical_layout();
  if (source.size() == 0 || shape == layout::lists || shape == layout::structs) {
    column_builder builder{source};
    for (const uint32_t row : rows) {
      if (row == no_row)
        builder.add_null();
      else
        builder.add_row(source, row);
    }
    return builder.finish();
  }
  buffer<uint32_t> existing{rows.size()};
  buffer<uint8_t> missing{rows.size()};
  for (size_t index = 0; index < rows.size(); ++index) {
    missing[index] = rows[index] == no_row ? 1 : 0;
    existing[index] = rows[index] == no_row ? 0 : rows[index];
  }
  const column picked = gather(source, existing.span());
  return picked.with_nulls(either_null(picked.nulls(), missing.share()));
}

list_selection select_lists(std::span<const uint32_t> offsets, row_span rows) {
  constexpr uint32_t short_list = 8;
  buffer<uint32_t> starts;
  list_selection lists{.offsets = gather_offsets(offsets, rows, starts)};
  lists.elements.resize(lists.offsets.back() + short_list);
  for (size_t index = 0; index < rows.size(); ++index) {
    uint32_t* const output = lists.elements.data() + lists.offsets[index];
    const uint32_t length = lists.offsets[index + 1] - lists.offsets[index];
    // A fixed count needs no branch; the next list overwrites the excess.
    std::iota(output, output + short_list, starts[index]);
    if (length > short_list)
      std::iota(output, output + length, starts[index]);
  }
  lists.elements.resize(lists.offsets.back());
  return lists;
}

column as_lists_of_one(const column& source) {
  if (!source.may_have_nulls())
    return column::of_lists(consecutive_rows(0, source.size() + 1).share(), source);
  buffer<uint32_t> offsets{source.size() + 1};
  offsets[0] = 0;
  for (size_t row = 0; row < source.size(); ++row)
    offsets[row + 1] = offsets[row] + (source.is_null(row) ? 0 : 1);
  const column present = gather(source.with_nulls({}), rows_where(source.nulls().span(), false).span());
  return column::of_lists(offsets.share(), present, source.nulls());
}

bool has_empty_list(const column& lists) {
  return has_list_length(lists, [](uint32_t length) { return length == 0; });
}

bool has_several_elements(const column& lists) {
  return has_list_length(lists, [](uint32_t length) { return length > 1; });
}

column only_elements(const column& lists) {
  if (column elements = used_elements(lists); elements.size() == lists.size())
    return elements;
  const auto offsets = lists.offsets();
  buffer<uint32_t> picked{lists.size()};
  for (size_t row = 0; row < lists.size(); ++row)
    picked[row] = offsets[row + 1] == offsets[row] ? no_row : offsets[row];
  return gather_or_null(lists.elements(), picked.span());
}

buffer<uint32_t> owners_of_elements(const column& lists) {
  constexpr uint32_t short_list = 8;
  const auto offsets = lists.offsets();
  const size_t count = offsets.back() - offsets.front();
  buffer<uint32_t> owners{count + short_list};
  uint32_t* output = owners.data();
  for (uint32_t row = 0; row < lists.size(); ++row) {
    const uint32_t length = offsets[row + 1] - offsets[row];
    std::fill_n(output, short_list, row); // As in `select_lists`.
    if (length > short_list)
      std::fill_n(output, length, row);
    output += length;
  }
  owners.resize(count);
  return owners;
}

column flatten(const column& source) {
  return source.is_coded() ? gather_texts(*source.dictionary(), source.codes(), source.nulls()) : source;
}

column used_elements(const column& lists) {
  const auto offsets = lists.offsets();
  return lists.elements().slice(offsets.front(), offsets.back() - offsets.front());
}

column concatenate(std::span<const column> parts) {
  const column& first = parts.front();
  if (parts.size() == 1)
    return first;
  const auto shares_dictionary = [&](const column& part) { return part.dictionary() == first.dictionary(); };
  if (first.is_coded() && std::ranges::all_of(parts, shares_dictionary)) {
    buffer<uint32_t> codes;
    for (const column& part : parts)
      codes.append(part.codes());
    return column::of_codes(codes.share(), first.dictionary(), concatenate_nulls(parts));
  }
  column_builder builder{first};
  builder.reserve_for(parts);
  for (const column& part : parts)
    builder.add_all(part);
  return builder.finish();
}

batch concatenate(std::span<const batch> parts) {
  batch whole;
  for (const batch& part : parts)
    whole.rows += part.rows;
  std::vector<column> pieces(parts.size());
  for (size_t position = 0; position < parts.front().columns.size(); ++position) {
    std::ranges::transform(parts, pieces.begin(), [&](const batch& part) { return part.columns[position]; });
    whole.columns.push_back(concatenate(pieces));
  }
  return whole;
}

null_flags either_null(const null_flags& left, const null_flags& right) {
  if (left.empty() || right.empty())
    return left.empty() ? right : left;
  buffer<uint8_t> combined{left.size()};
  std::ranges::transform(left, right, combined.data(), std::bit_or<uint8_t>{});
  return combined.share();
}

buffer<uint32_t> rows_where(std::span<const uint8_t> flags, bool set) {
  buffer<uint32_t> rows{flags.size()};
  uint32_t* const output = rows.data();
  size_t count = 0;
  for (uint32_t row = 0; row < flags.size(); ++row) {
    output[count] = row;
    count += (flags[row] != 0) == set ? 1 : 0;
  }
  rows.resize(count);
  return rows;
}

buffer<uint32_t> consecutive_rows(size_t first, size_t count) {
  buffer<uint32_t> rows{count};
  std::iota(rows.begin(), rows.end(), static_cast<uint32_t>(first));
  return rows;
}

void refuse_column_size() {
  throw query_error{error_category::invalid_input,
                    "One column would hold more than 4 GiB of text or 2^32 list elements at once."};
}

} // namespace volley
