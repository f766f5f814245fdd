#pragma once

#include "runtime/functions/truth.hpp"

#include <optional>

/// The loops of expressions that pay for wide vectors. Each runs the best build that the processor supports.
/// None looks at NULLs, and none reads past its input.
namespace volley::vectors {

/// One side of an operation: a value for each row, or one value for all.
template <class T>
struct side {
  const T* values = nullptr;
  bool constant = false;

  T operator[](size_t row) const { return values[constant ? 0 : row]; }
};

template <class T>
side<T> each(std::span<const T> values) {
  return {values.data(), false};
}

template <class T>
side<T> always(const T& constant) {
  return {&constant, true};
}

enum class relation : uint8_t { equal, not_equal, less, less_or_equal, greater, greater_or_equal };

truths compare(relation tested, side<int64_t> left, side<int64_t> right, size_t rows);
/// In the order of `compare_reals`.
truths compare(relation tested, side<double> left, side<double> right, size_t rows);

/// Whether each value is one of a few candidates.
truths is_among(std::span<const int64_t> values, std::span<const int64_t> candidates);
truths is_among(row_span codes, row_span candidates);

size_t count(std::span<const truth> answers, truth wanted);
buffer<uint32_t> rows_with(std::span<const truth> answers, truth wanted);

/// `chosen` where the answer is yes, and `otherwise` elsewhere.
buffer<int64_t> blend(std::span<const truth> answers, side<int64_t> chosen, side<int64_t> otherwise);

enum class operation : uint8_t { add, subtract, multiply, divide, remainder };

/// Nothing if some row is not plainly safe: the caller then goes row by row.
std::optional<buffer<int64_t>> calculate(operation applied, side<int64_t> left, side<int64_t> right,
                                         size_t rows);
buffer<double> calculate(operation applied, side<double> left, side<double> right, size_t rows);

/// `(value - start) / length * scale + base`, where no value is below `start` or 2^52 above it.
buffer<int64_t> count_steps(std::span<const int64_t> values, int64_t start, int64_t length, int64_t scale,
                            int64_t base);

buffer<double> to_reals(std::span<const int64_t> integers);

bool is_ascii(std::string_view bytes);

/// Like `text.find(part)`.
size_t find(std::string_view text, std::string_view part);

} // namespace volley::vectors
