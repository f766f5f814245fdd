#include "runtime/joins/join_table.hpp"

#include "runtime/base/error.hpp"
#include "runtime/hashing/hash.hpp"

namespace volley {
namespace {

/// This wraps to 0 if the range spans all 64 bits, which leaves no code to stand for "none".
uint64_t size_of(kernels::extremes range) {
  return static_cast<uint64_t>(range.max) - static_cast<uint64_t>(range.min) + 1;
}

/// From 1 on, and 0 for NULL and outside the range.
buffer<uint64_t> positions_in(kernels::extremes range, const column& key) {
  buffer<uint64_t> positions{key.size()};
  kernels::code_in_range(key.integers(), key.may_have_nulls() ? key.nulls().data() : nullptr,
                         static_cast<int64_t>(static_cast<uint64_t>(range.min) - 1), size_of(range),
                         positions.data());
  return positions;
}

} // namespace

join_table::join_table(const join_plan& plan, std::vector<build_part> parts, bool sorts,
                       std::shared_ptr<key_filter> filter)
    : plan_{plan}, parts_{std::move(parts)}, sorts_{sorts}, filter_{std::move(filter)}, first_rows_{0},
      stored_positions_{plan.stored_build_columns()}, columns_(plan.build.types.size()),
      flat_texts_(plan.build.types.size()) {
  for (const build_part& part : parts_)
    first_rows_.push_back(first_rows_.back() + part.rows);
  if (rows() > join_index::most_rows)
    throw query_error{error_category::invalid_input,
                      "One table of a join would hold [{}] rows, and the limit is [{}].", rows(),
                      join_index::most_rows}
        .hint("Leave sqlJoinAlgorithm unset, so that the join is partitioned.");
  choose_index();
}

column join_table::key_of(const build_part& part, size_t number, size_t first, size_t count) const {
  return plan_.build.key_from(number, part.columns[plan_.build.keys[number]].unpack(first, count));
}

kernels::extremes join_table::find_key_extremes(size_t number) const {
  kernels::extremes all;
  for (const build_part& part : parts_) {
    const packed_column& keys = part.columns[plan_.build.keys[number]];
    const auto [min, max] = keys.shape == layout::integers
                                ? kernels::extremes{keys.numbers.min, keys.numbers.max}
                                : kernels::find_extremes(key_of(part, number, 0, part.rows).integers());
    all = {std::min(all.min, min), std::max(all.max, max)};
  }
  return rows() == 0 ? kernels::extremes{0, 0} : all;
}

void join_table::measure_number_keys() {
  greatest_code_ = 1;
  for (size_t number = 0; number < plan_.build.keys.size(); ++number) {
    // NULL can only match NULL if this side has one.
    const auto holds_plain_numbers = [&](const build_part& part) {
      const packed_column& keys = part.columns[plan_.build.keys[number]];
      return keys.holds_numbers() && keys.nulls.empty();
    };
    const bool fits = (plan_.is_number_key(number) ||
                       (!parts_.empty() && std::ranges::all_of(parts_, holds_plain_numbers))) &&
                      !__builtin_mul_overflow(greatest_code_,
                                              size_of(key_extremes_.emplace_back(find_key_extremes(number))),
                                              &greatest_code_);
    if (!fits)
      greatest_code_ = 0;
  }
}

void join_table::choose_index() {
  constexpr uint64_t most_slots_per_row = 16;
  constexpr uint64_t free_slots = 131'072;
  measure_number_keys();
  if (filter_)
    filter_->prepare(key_extremes_.front(), rows());
  if (!codes_are_keys())
    for (const uint32_t key : plan_.build.keys)
      if (std::ranges::find(stored_positions_, key) == stored_positions_.end())
        stored_positions_.push_back(key);

  const index_needs needs{rows(), !plan_.tests_existence() || plan_.residual || !codes_are_keys()};
  if (sorts_)
    index_ = make_sorted_index(rows());
  else if (codes_are_keys() && greatest_code_ <= (rows() * most_slots_per_row) + free_slots)
    index_ = make_direct_index(needs, greatest_code_);
  else
    index_ = make_hashed_index(needs);
}

void join_table::add_build_tasks(shared_tasks& tasks) {
  const bool fills_filter = filter_ && filter_->is_filled();
  tasks.add_phase(stored_positions_.size() + (fills_filter ? 1 : 0), [this](size_t number) {
    if (number < stored_positions_.size())
      store_column(stored_positions_[number]);
    else
      fill_filter();
  });
  index_->add_build_tasks(parts_.size(), [this](size_t number) { return code_part(number); }, tasks);
  tasks.add_phase(1, [this](size_t) { parts_.clear(); });
}

void join_table::store_column(size_t position) {
  std::vector<packed_column> pieces;
  for (const build_part& part : parts_)
    pieces.push_back(part.columns[position]);
  packed_column& stored = columns_[position];
  stored = pieces.empty() ? pack(make_column(plan_.build.types[position], {})) : concatenate(pieces);
  if (stored.shape == layout::texts && !stored.dictionary && stored.nulls.empty())
    flat_texts_[position] = std::make_shared<const column>(stored.unpack());
}

void join_table::fill_filter() {
  for (const build_part& part : parts_)
    for (size_t first = 0; first < part.rows; first += batch_rows)
      filter_->add(key_of(part, 0, first, std::min(batch_rows, part.rows - first)).integers());
}

coded_rows join_table::code_part(size_t number) const {
  const build_part& part = parts_[number];
  coded_rows coded{.first_row = static_cast<uint32_t>(first_rows_[number])};
  coded.codes.reserve(part.rows);
  for (size_t first = 0; first < part.rows; first += batch_rows) {
    const size_t count = std::min(batch_rows, part.rows - first);
    std::vector<column> keys;
    while (keys.size() < plan_.build.keys.size())
      keys.push_back(key_of(part, keys.size(), first, count));
    coded.codes.append(codes_of(keys, count).span());
  }
  return coded;
}

buffer<uint64_t> join_table::codes_of(std::span<const column> keys, size_t rows) const {
  if (keys.empty())
    return {rows, 1};
  if (codes_are_keys()) {
    buffer<uint64_t> codes = positions_in(key_extremes_.front(), keys.front());
    for (size_t number = 1; number < keys.size(); ++number)
      kernels::combine_codes({codes.data(), rows}, positions_in(key_extremes_[number], keys[number]).data(),
                             size_of(key_extremes_[number]));
    return codes;
  }
  buffer<uint64_t> codes = hash_rows(keys, rows);
  for (uint64_t& code : codes)
    code |= 1U;
  for (size_t number = 0; number < keys.size(); ++number)
    if (keys[number].may_have_nulls() && !plan_.nulls_match[number])
      for (size_t row = 0; row < rows; ++row)
        codes[row] &= uint64_t{keys[number].nulls()[row]} - 1;
  return codes;
}

buffer<uint32_t> join_table::find(std::span<const column> keys, size_t rows) const {
  if (this->rows() == 0)
    return {rows, 0};
  buffer<uint32_t> heads{rows};
  index_->find(codes_of(keys, rows).span(), heads.data());
  return heads;
}

column join_table::gather_column(size_t position, row_span rows, bool may_miss) const {
  if (may_miss)
    return columns_[position].gather_or_null(rows);
  // With the rows' numbers as codes, text is copied only if and when a later step needs it.
  if (flat_texts_[position])
    return column::of_codes(buffer<uint32_t>{rows}.share(), flat_texts_[position]);
  return columns_[position].gather(rows);
}

column join_table::gather_key(size_t number, row_span rows) const {
  return plan_.build.key_from(number, gather_column(plan_.build.keys[number], rows, false));
}

} // namespace volley
