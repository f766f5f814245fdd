#include "runtime/functions/text_writer.hpp"

#include "runtime/base/error.hpp"
#include "runtime/columns/gather.hpp"

namespace volley {

void check_text_size(size_t piece_bytes, size_t count) {
  if (size_t bytes = 0; __builtin_mul_overflow(piece_bytes, count, &bytes) || bytes > max_text_bytes)
    throw query_error{error_category::invalid_input, "A function would make a text of more than {} MiB.",
                      max_text_bytes >> 20};
}

text_writer::text_writer(size_t expected_rows) {
  constexpr size_t usual_row_bytes = 16;
  offsets_.reserve(expected_rows + 1);
  offsets_.push_back(0);
  bytes_.reserve(expected_rows * usual_row_bytes);
}

void text_writer::append_repeated(std::string_view piece, size_t count) {
  check_text_size(piece.size(), count);
  if (piece.size() == 1)
    bytes_.resize(bytes_.size() + count, piece.front());
  for (size_t copy = 0; piece.size() > 1 && copy < count; ++copy)
    append(piece);
}

void text_writer::set_null() {
  bytes_.resize(offsets_.back());
  nulls_.resize(offsets_.size() - 1, 0);
  nulls_.push_back(1);
}

column text_writer::finish() {
  if (!nulls_.empty())
    nulls_.resize(offsets_.size() - 1, 0);
  return column::of_texts(offsets_.share(), bytes_.share(), nulls_.share());
}

void text_writer::refuse_size() const {
  check_text_size(row_bytes());
  refuse_column_size();
}

} // namespace volley
