#include "runtime/columns/column.hpp"

#include "runtime/base/error.hpp"

namespace volley {

column column::of_integers(shared_array<int64_t> values, null_flags nulls) {
  column made;
  made.size_ = values.size();
  made.values_ = values.as<char>();
  made.nulls_ = std::move(nulls);
  return made;
}

column column::of_reals(shared_array<double> values, null_flags nulls) {
  column made = of_integers(values.as<int64_t>(), std::move(nulls));
  made.layout_ = layout::reals;
  return made;
}

column column::of_texts(shared_array<uint32_t> offsets, shared_array<char> bytes, null_flags nulls) {
  VOLLEY_ASSERT(!offsets.empty());
  column made;
  made.layout_ = layout::texts;
  made.size_ = offsets.size() - 1;
  made.positions_ = std::move(offsets);
  made.values_ = std::move(bytes);
  made.nulls_ = std::move(nulls);
  return made;
}

column column::of_codes(shared_array<uint32_t> codes, std::shared_ptr<const column> dictionary,
                        null_flags nulls) {
  VOLLEY_ASSERT(!dictionary->is_coded() && (codes.empty() || dictionary->size() > 0));
  column made;
  made.layout_ = layout::texts;
  made.size_ = codes.size();
  made.positions_ = std::move(codes);
  made.dictionary_ = std::move(dictionary);
  made.nulls_ = std::move(nulls);
  return made;
}

column column::of_lists(shared_array<uint32_t> offsets, column elements, null_flags nulls) {
  column made = of_texts(std::move(offsets), {}, std::move(nulls));
  made.layout_ = layout::lists;
  made.children_ = std::make_shared<const std::vector<column>>(1, std::move(elements));
  return made;
}

column column::of_structs(std::vector<column> fields, null_flags nulls) {
  VOLLEY_ASSERT(!fields.empty());
  column made;
  made.layout_ = layout::structs;
  made.size_ = fields.front().size();
  made.children_ = std::make_shared<const std::vector<column>>(std::move(fields));
  made.nulls_ = std::move(nulls);
  return made;
}

column column::slice(size_t first, size_t count) const {
  VOLLEY_ASSERT(first + count <= size_);
  column part = *this;
  part.size_ = count;
  if (may_have_nulls())
    part.nulls_ = nulls_.slice(first, count);
  switch (layout_) {
  case layout::integers:
  case layout::reals:
    part.values_ = values_.slice(first * sizeof(int64_t), count * sizeof(int64_t));
    break;
  case layout::texts:
  case layout::lists:
    part.positions_ = positions_.slice(first, is_coded() ? count : count + 1);
    break;
  case layout::structs:
    return of_structs(batch{fields(), size_}.slice(first, count).columns, part.nulls_);
  }
  return part;
}

column column::with_nulls(null_flags nulls) const {
  VOLLEY_ASSERT(nulls.empty() || nulls.size() == size_);
  column changed = *this;
  changed.nulls_ = std::move(nulls);
  return changed;
}

value column::value_at(size_t row) const {
  if (is_null(row))
    return {};
  value::list parts;
  switch (layout_) {
  case layout::integers:
    return integers()[row];
  case layout::reals:
    return reals()[row];
  case layout::texts:
    return std::string{text(row)};
  case layout::lists:
    for (size_t element = positions_[row]; element < positions_[row + 1]; ++element)
      parts.push_back(elements().value_at(element));
    break;
  case layout::structs:
    for (const column& member : fields())
      parts.push_back(member.value_at(row));
    break;
  }
  return parts;
}

size_t column::size_bytes() const {
  const size_t own_bytes = nulls_.size_bytes() + positions_.size_bytes();
  if (size_ == 0)
    return own_bytes;
  if (is_coded())
    return own_bytes + (dictionary_->size_bytes() / dictionary_->size() * size_);
  switch (layout_) {
  case layout::texts:
    return own_bytes + positions_.back() - positions_.front();
  case layout::lists:
    return own_bytes +
           elements().slice(positions_.front(), positions_.back() - positions_.front()).size_bytes();
  case layout::structs:
    return own_bytes + batch{fields(), size_}.size_bytes();
  default:
    return own_bytes + values_.size_bytes();
  }
}

batch batch::slice(size_t first, size_t count) const {
  batch part{.rows = count};
  part.columns.reserve(columns.size());
  for (const column& whole : columns)
    part.columns.push_back(whole.slice(first, count));
  return part;
}

size_t batch::size_bytes() const {
  size_t total = 0;
  for (const column& values : columns)
    total += values.size_bytes();
  return total;
}

} // namespace volley
