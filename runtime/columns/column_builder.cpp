#include "runtime/columns/column_builder.hpp"

#include "runtime/base/error.hpp"

namespace volley {

column_builder::column_builder(const data_type& type) : layout_{type.physical_layout()} {
  if (layout_ == layout::lists)
    children_.emplace_back(type.element());
  if (layout_ == layout::structs)
    for (const field& member : type.fields())
      children_.emplace_back(member.type);
  start();
}

column_builder::column_builder(const column& example) : layout_{example.physical_layout()} {
  if (layout_ == layout::lists || layout_ == layout::structs)
    for (const column& child : example.fields())
      children_.emplace_back(child);
  start();
}

void column_builder::start() {
  size_ = 0;
  if (layout_ == layout::texts || layout_ == layout::lists)
    offsets_.push_back(0);
}

size_t column_builder::size_bytes() const {
  size_t total = nulls_.size() + numbers_.span().size_bytes() + offsets_.span().size_bytes() + bytes_.size();
  for (const column_builder& child : children_)
    total += child.size_bytes();
  return total;
}

void column_builder::add_null() {
  nulls_.resize(size_, 0);
  nulls_.push_back(1);
  if (layout_ == layout::structs) {
    for (column_builder& member : children_)
      member.add_null();
    ++size_;
  } else if (offsets_.empty()) {
    add_integer(0);
  } else {
    close_row(offsets_.back());
  }
}

void column_builder::add_value(const value& added) {
  if (added.is_null()) {
    add_null();
    return;
  }
  switch (layout_) {
  case layout::integers:
    add_integer(added.integer());
    break;
  case layout::reals:
    add_real(added.is_real() ? added.real() : static_cast<double>(added.integer()));
    break;
  case layout::texts:
    add_text(added.text());
    break;
  case layout::lists:
    for (const value& element : added.elements())
      elements().add_value(element);
    close_list();
    break;
  case layout::structs:
    for (size_t member = 0; member < children_.size(); ++member)
      children_[member].add_value(added.elements().at(member));
    ++size_;
    break;
  }
}

void column_builder::add_row(const column& source, size_t row) {
  if (source.is_null(row))
    add_null();
  else if (layout_ == layout::integers || layout_ == layout::reals)
    add_integer(source.integers()[row]);
  else if (layout_ == layout::texts)
    add_text(source.text(row));
  else
    add_all(source.slice(row, 1));
}

void column_builder::add_all(const column& source) {
  VOLLEY_ASSERT(source.physical_layout() == layout_);
  if (source.is_coded()) {
    add_all(flatten(source));
    return;
  }
  if (source.may_have_nulls()) {
    nulls_.resize(size_, 0);
    nulls_.append(source.nulls().span());
  }
  const auto offsets = source.offsets();
  switch (layout_) {
  case layout::integers:
  case layout::reals:
    numbers_.append(source.integers());
    break;
  case layout::texts:
    add_offsets(offsets);
    bytes_.append(source.shared_bytes().span().subspan(offsets.front(), offsets.back() - offsets.front()));
    break;
  case layout::lists:
    add_offsets(offsets);
    elements().add_all(used_elements(source));
    break;
  case layout::structs:
    for (size_t member = 0; member < children_.size(); ++member)
      children_[member].add_all(source.fields()[member]);
    break;
  }
  size_ += source.size();
}

void column_builder::reserve_for(std::span<const column> parts) {
  size_t rows = size_;
  size_t bytes = bytes_.size();
  for (const column& part : parts) {
    rows += part.size();
    if (layout_ == layout::texts && !part.is_coded())
      bytes += part.offsets().back() - part.offsets().front();
  }
  bytes_.reserve(bytes);
  reserve(rows);
}

void column_builder::reserve(size_t rows) {
  if (layout_ == layout::integers || layout_ == layout::reals)
    numbers_.reserve(rows);
  else if (layout_ != layout::structs)
    offsets_.reserve(rows + 1);
}

void column_builder::add_offsets(std::span<const uint32_t> offsets) {
  if (size_t{offsets_.back()} + (offsets.back() - offsets.front()) > UINT32_MAX)
    refuse_column_size();
  const uint32_t shift = offsets_.back() - offsets.front();
  std::ranges::transform(offsets.subspan(1), offsets_.extend(offsets.size() - 1),
                         [shift](uint32_t offset) { return offset + shift; });
}

column column_builder::finish() {
  if (!nulls_.empty())
    nulls_.resize(size_, 0);
  std::vector<column> children;
  children.reserve(children_.size());
  for (column_builder& child : children_)
    children.push_back(child.finish());

  column made;
  switch (layout_) {
  case layout::integers:
    made = column::of_integers(numbers_.share(), nulls_.share());
    break;
  case layout::reals:
    made = column::of_reals(numbers_.share().as<double>(), nulls_.share());
    break;
  case layout::texts:
    made = column::of_texts(offsets_.share(), bytes_.share(), nulls_.share());
    break;
  case layout::lists:
    made = column::of_lists(offsets_.share(), std::move(children.front()), nulls_.share());
    break;
  case layout::structs:
    made = column::of_structs(std::move(children), nulls_.share());
    break;
  }
  start();
  return made;
}

column make_column(const data_type& type, std::span<const value> values) {
  column_builder builder{type};
  for (const value& each : values)
    builder.add_value(each);
  return builder.finish();
}

column repeat_value(const data_type& type, const value& repeated, size_t count) {
  const column single = make_column(type, {&repeated, 1});
  buffer<uint32_t> zeros{count, 0};
  if (type.physical_layout() != layout::texts)
    return gather(single, zeros.span());
  return column::of_codes(zeros.share(), std::make_shared<const column>(single.with_nulls({})),
                          repeated.is_null() ? buffer<uint8_t>{count, 1}.share() : null_flags{});
}

} // namespace volley
