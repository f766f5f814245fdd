#include "runtime/joins/join_table.hpp"

#include "runtime/base/error.hpp"
#include "runtime/hashing/hash.hpp"

namespace volley {

join_table::join_table(const join_plan& plan, std::vector<build_part> parts, bool sorts,
                       std::shared_ptr<key_filter> filter)
    : plan_{plan}, parts_{std::move(parts)}, sorts_{sorts}, filter_{std::move(filter)}, first_rows_{0},
      stored_positions_{plan.stored_build_columns()}, columns_(plan.build.types.size()),
      flat_texts_(plan.build.types.size()) {
  for (const build_part& part : parts_)
    first_rows_.push_back(first_rows_.back() + part.rows);
  if (rows() >= no_row)
    throw query_error{error_category::invalid_input,
                      "One table of a join would hold [{}] rows, and the limit is [{}].", rows(), no_row - 1}
        .hint("Leave sqlJoinAlgorithm unset, so that the join is partitioned.");
  choose_index();
}

kernels::extremes join_table::find_key_extremes() const {
  const uint32_t position = plan_.build.keys.front();
  kernels::extremes all;
  for (const build_part& part : parts_) {
    const packed_column& keys = part.columns[position];
    const auto [min, max] = keys.shape == layout::integers
                                ? kernels::extremes{keys.numbers.min, keys.numbers.max}
                                : kernels::find_extremes(plan_.build.key_from(0, keys.unpack()).integers());
    all = {std::min(all.min, min), std::max(all.max, max)};
  }
  return rows() == 0 ? kernels::extremes{0, 0} : all;
}

void join_table::choose_index() {
  constexpr uint64_t most_slots_per_row = 16;
  constexpr uint64_t free_slots = 16'384;
  if (plan_.has_number_key) {
    key_extremes_ = find_key_extremes();
    // This wraps to 0 if the keys span all 64 bits, which leaves no code to stand for "none".
    greatest_code_ = static_cast<uint64_t>(key_extremes_.max) - static_cast<uint64_t>(key_extremes_.min) + 1;
    if (filter_)
      filter_->prepare(key_extremes_, rows());
  }
  codes_are_keys_ = greatest_code_ != 0 || plan_.build.keys.empty();
  if (!codes_are_keys_)
    for (const uint32_t key : plan_.build.keys)
      if (std::ranges::find(stored_positions_, key) == stored_positions_.end())
        stored_positions_.push_back(key);

  if (sorts_)
    index_ = make_sorted_index();
  else if (plan_.build.keys.empty())
    index_ = make_direct_index(1);
  else if (greatest_code_ != 0 && greatest_code_ <= (rows() * most_slots_per_row) + free_slots)
    index_ = make_direct_index(greatest_code_);
  else
    index_ = make_hashed_index(rows());
  next_.resize(rows());
}

void join_table::add_build_tasks(shared_tasks& tasks) {
  tasks.add_phase(index_->piece_count(), [this](size_t number) { index_->clear_piece(number); });
  // The columns take longest, so they go first. The parts go backwards, like the rows within each.
  const size_t count = stored_positions_.size() + parts_.size();
  tasks.add_phase(count, [this, count](size_t number) {
    if (number < stored_positions_.size())
      store_column(stored_positions_[number]);
    else
      index_part(count - 1 - number);
  });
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

void join_table::index_part(size_t number) {
  const build_part& part = parts_[number];
  const size_t piece_rows = sorts_ ? part.rows : batch_rows;
  for (size_t end = part.rows; end > 0;) {
    const size_t count = std::min(piece_rows, end);
    end -= count;
    std::vector<column> keys;
    for (const uint32_t position : plan_.build.keys)
      keys.push_back(plan_.build.key_from(keys.size(), part.columns[position].unpack(end, count)));
    const size_t first_row = first_rows_[number] + end;
    index_->add(codes_of(keys, count).span(), first_row, next_.data());
    if (!has_repeated_codes_ &&
        std::ranges::count(next_.span().subspan(first_row, count), 0) < static_cast<ptrdiff_t>(count))
      has_repeated_codes_ = true;
    if (filter_ && filter_->is_filled())
      filter_->add(keys.front().integers());
  }
}

buffer<uint64_t> join_table::codes_of(std::span<const column> keys, size_t rows) const {
  if (greatest_code_ != 0) {
    const column& key = keys.front();
    buffer<uint64_t> codes{rows};
    kernels::code_in_range(key.integers(), key.may_have_nulls() ? key.nulls().data() : nullptr,
                           static_cast<int64_t>(static_cast<uint64_t>(key_extremes_.min) - 1), greatest_code_,
                           codes.data());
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
