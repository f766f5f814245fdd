#include "runtime/functions/vectors.hpp"

#include <array>
#include <bit>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/functions/vectors.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volley::vectors::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// Lets the last, partial vector be stored whole.
template <class T>
buffer<T> with_room(size_t rows) {
  buffer<T> values{rows + HWY_MAX_BYTES};
  values.resize(rows);
  return values;
}

/// Loads whole vectors from a side. A constant, and the rows after the last whole vector, come from a copy.
template <class T>
class lanes_of {
public:
  static constexpr size_t width = hn::MaxLanes(hn::ScalableTag<T>{});

  lanes_of(side<T> source, size_t rows) : values_{source.values}, direct_rows_{rows / width * width} {
    if (rows == 0)
      return;
    for (size_t lane = 0; lane < width; ++lane)
      copy_[lane] = source[std::min(direct_rows_ + lane, rows - 1)];
    if (source.constant)
      direct_rows_ = 0;
  }

  HWY_INLINE auto at(size_t row) const {
    return hn::LoadU(hn::ScalableTag<T>{}, row < direct_rows_ ? values_ + row : copy_.data());
  }

private:
  const T* values_;
  size_t direct_rows_;
  std::array<T, width> copy_{};
};

template <class Tag>
HWY_INLINE void store_truths(Tag /*tag*/, hn::Mask<Tag> holds, truth* output) {
  const hn::RebindToUnsigned<Tag> wide;
  const hn::Rebind<uint8_t, Tag> bytes;
  const auto answers = hn::IfThenElseZero(hn::RebindMask(wide, holds), hn::Set(wide, 2));
  hn::StoreU(hn::TruncateTo(bytes, answers), bytes, reinterpret_cast<uint8_t*>(output));
}

template <bool Equal, class Vector>
HWY_INLINE auto equal_or_less(Vector left, Vector right) {
  if constexpr (!hwy::IsFloat<hn::TFromV<Vector>>())
    return Equal ? hn::Eq(left, right) : hn::Lt(left, right);
  else if constexpr (Equal)
    return hn::Or(hn::Eq(left, right), hn::And(hn::IsNaN(left), hn::IsNaN(right)));
  else
    return hn::Or(hn::Lt(left, right), hn::AndNot(hn::IsNaN(left), hn::IsNaN(right)));
}

template <bool Equal, class T>
truths compare_sides(side<T> left, side<T> right, size_t rows) {
  const lanes_of<T> lefts{left, rows};
  const lanes_of<T> rights{right, rows};
  truths answers = with_room<truth>(rows);
  truth* const output = answers.data();
  for (size_t row = 0; row < rows; row += lefts.width)
    store_truths(hn::ScalableTag<T>{}, equal_or_less<Equal>(lefts.at(row), rights.at(row)), output + row);
  return answers;
}

template <class T>
truths compare_any(relation tested, side<T> left, side<T> right, size_t rows) {
  if (tested == relation::greater || tested == relation::less_or_equal)
    std::swap(left, right);
  truths answers = tested == relation::equal || tested == relation::not_equal
                       ? compare_sides<true>(left, right, rows)
                       : compare_sides<false>(left, right, rows);
  if (tested != relation::equal && tested != relation::less && tested != relation::greater)
    negate(answers);
  return answers;
}

truths compare_integers(relation tested, side<int64_t> left, side<int64_t> right, size_t rows) {
  return compare_any(tested, left, right, rows);
}

truths compare_reals(relation tested, side<double> left, side<double> right, size_t rows) {
  return compare_any(tested, left, right, rows);
}

template <class T>
truths is_among_any(std::span<const T> values, std::span<const T> candidates) {
  const hn::ScalableTag<T> tag;
  const lanes_of<T> lanes{each(values), values.size()};
  truths answers = with_room<truth>(values.size());
  truth* const output = answers.data();
  for (size_t row = 0; row < values.size(); row += lanes.width) {
    const auto tested = lanes.at(row);
    auto found = hn::FirstN(tag, 0);
    for (const T candidate : candidates)
      found = hn::Or(found, hn::Eq(tested, hn::Set(tag, candidate)));
    store_truths(tag, found, output + row);
  }
  return answers;
}

truths integer_is_among(std::span<const int64_t> values, std::span<const int64_t> candidates) {
  return is_among_any(values, candidates);
}

truths code_is_among(row_span codes, row_span candidates) {
  return is_among_any(codes, candidates);
}

size_t count_truths(std::span<const truth> answers, truth wanted) {
  const hn::ScalableTag<uint8_t> tag;
  const auto* const bytes = reinterpret_cast<const uint8_t*>(answers.data());
  size_t total = 0;
  size_t row = 0;
  for (; row + hn::Lanes(tag) <= answers.size(); row += hn::Lanes(tag))
    total +=
        hn::CountTrue(tag, hn::Eq(hn::LoadU(tag, bytes + row), hn::Set(tag, static_cast<uint8_t>(wanted))));
  return total + std::count(answers.begin() + static_cast<ptrdiff_t>(row), answers.end(), wanted);
}

buffer<uint32_t> find_truths(std::span<const truth> answers, truth wanted) {
  const hn::ScalableTag<uint32_t> tag;
  const hn::Rebind<uint8_t, decltype(tag)> narrow;
  const auto* const bytes = reinterpret_cast<const uint8_t*>(answers.data());
  buffer<uint32_t> rows = with_room<uint32_t>(answers.size());
  uint32_t* output = rows.data();
  auto positions = hn::Iota(tag, 0);
  size_t row = 0;
  for (; row + hn::Lanes(tag) <= answers.size(); row += hn::Lanes(tag)) {
    const auto found = hn::Eq(hn::PromoteTo(tag, hn::LoadU(narrow, bytes + row)),
                              hn::Set(tag, static_cast<uint32_t>(wanted)));
    hn::StoreU(hn::Compress(positions, found), tag, output);
    output += hn::CountTrue(tag, found);
    positions = hn::Add(positions, hn::Set(tag, hn::Lanes(tag)));
  }
  for (; row < answers.size(); ++row)
    if (answers[row] == wanted)
      *output++ = row;
  rows.resize(output - rows.data());
  return rows;
}

/// `results[row] = combine(left[row], right[row], row)`, in loops simple enough for the compiler to
/// vectorize.
template <class T, class Combine>
HWY_INLINE buffer<T> combine_sides(side<T> left, side<T> right, size_t rows, Combine combine) {
  buffer<T> results{rows};
  if (rows == 0)
    return results;
  T* const HWY_RESTRICT output = results.data();
  const T first_left = left[0];
  const T first_right = right[0];
  if (left.constant && right.constant)
    for (size_t row = 0; row < rows; ++row)
      output[row] = combine(first_left, first_right, row);
  else if (left.constant)
    for (size_t row = 0; row < rows; ++row)
      output[row] = combine(first_left, right.values[row], row);
  else if (right.constant)
    for (size_t row = 0; row < rows; ++row)
      output[row] = combine(left.values[row], first_right, row);
  else
    for (size_t row = 0; row < rows; ++row)
      output[row] = combine(left.values[row], right.values[row], row);
  return results;
}

buffer<int64_t> blend_sides(std::span<const truth> answers, side<int64_t> chosen, side<int64_t> otherwise) {
  return combine_sides(chosen, otherwise, answers.size(),
                       [answers](int64_t first, int64_t second, size_t row) {
                         const int64_t mask = answers[row] == truth::yes ? -1 : 0;
                         return (first & mask) | (second & ~mask);
                       });
}

/// No value is further from zero than two to this power.
unsigned magnitude_bits(side<int64_t> source, size_t rows) {
  uint64_t bits = 0;
  for (const int64_t number : std::span{source.values, source.constant ? 1 : rows})
    bits |= number ^ (number >> 63);
  return std::bit_width(bits);
}

bool has_zero(side<int64_t> source, size_t rows) {
  uint64_t zeros = 0;
  for (const int64_t number : std::span{source.values, source.constant ? 1 : rows})
    zeros += number == 0 ? 1 : 0;
  return zeros != 0;
}

/// Integers that a double holds exactly divide exactly as doubles, which have vector instructions.
HWY_INLINE int64_t small_quotient(int64_t dividend, int64_t divisor) {
  return static_cast<int64_t>(static_cast<double>(dividend) / static_cast<double>(divisor));
}

std::optional<buffer<int64_t>> calculate_integers(operation applied, side<int64_t> left, side<int64_t> right,
                                                  size_t rows) {
  constexpr unsigned safe_bits = 62;
  constexpr unsigned exact_bits = 52;
  const unsigned left_bits = magnitude_bits(left, rows);
  const unsigned right_bits = magnitude_bits(right, rows);
  const unsigned most_bits = std::max(left_bits, right_bits);
  if (applied == operation::add && most_bits < safe_bits)
    return combine_sides(left, right, rows, [](int64_t a, int64_t b, size_t) { return a + b; });
  if (applied == operation::subtract && most_bits < safe_bits)
    return combine_sides(left, right, rows, [](int64_t a, int64_t b, size_t) { return a - b; });
  if (applied == operation::multiply && left_bits + right_bits <= safe_bits)
    return combine_sides(left, right, rows, [](int64_t a, int64_t b, size_t) { return a * b; });
  if (applied < operation::divide || most_bits > exact_bits || has_zero(right, rows))
    return std::nullopt;
  if (applied == operation::divide)
    return combine_sides(left, right, rows,
                         [](int64_t a, int64_t b, size_t) { return small_quotient(a, b); });
  return combine_sides(left, right, rows,
                       [](int64_t a, int64_t b, size_t) { return a - (small_quotient(a, b) * b); });
}

buffer<double> calculate_reals(operation applied, side<double> left, side<double> right, size_t rows) {
  switch (applied) {
  case operation::add:
    return combine_sides(left, right, rows, [](double a, double b, size_t) { return a + b; });
  case operation::subtract:
    return combine_sides(left, right, rows, [](double a, double b, size_t) { return a - b; });
  case operation::multiply:
    return combine_sides(left, right, rows, [](double a, double b, size_t) { return a * b; });
  case operation::divide:
    return combine_sides(left, right, rows, [](double a, double b, size_t) { return a / b; });
  default:
    return combine_sides(left, right, rows, [](double a, double b, size_t) { return std::fmod(a, b); });
  }
}

buffer<int64_t> count_small_steps(std::span<const int64_t> values, int64_t start, int64_t length,
                                  int64_t scale, int64_t base) {
  buffer<int64_t> steps{values.size()};
  int64_t* const output = steps.data();
  for (size_t row = 0; row < values.size(); ++row)
    output[row] = (small_quotient(values[row] - start, length) * scale) + base;
  return steps;
}

buffer<double> convert_to_reals(std::span<const int64_t> integers) {
  buffer<double> reals{integers.size()};
  double* const output = reals.data();
  for (size_t row = 0; row < integers.size(); ++row)
    output[row] = static_cast<double>(integers[row]);
  return reals;
}

bool has_only_ascii(std::string_view bytes) {
  uint8_t seen = 0;
  for (const char byte : bytes)
    seen |= static_cast<uint8_t>(byte);
  return seen < 0x80;
}

/// Looks for the part's first, middle and last bytes at once, and compares the rest only where all three fit.
size_t find_part(std::string_view text, std::string_view part) {
  const hn::CappedTag<uint8_t, 64> tag;
  const auto* const bytes = reinterpret_cast<const uint8_t*>(text.data());
  const size_t last = part.size() - 1;
  const size_t middle = last / 2;
  const auto first_byte = hn::Set(tag, static_cast<uint8_t>(part.front()));
  const auto middle_byte = hn::Set(tag, static_cast<uint8_t>(part[middle]));
  const auto last_byte = hn::Set(tag, static_cast<uint8_t>(part.back()));
  size_t start = 0;
  for (; start + last + hn::Lanes(tag) <= text.size(); start += hn::Lanes(tag)) {
    const auto fits = hn::And(hn::And(hn::Eq(hn::LoadU(tag, bytes + start), first_byte),
                                      hn::Eq(hn::LoadU(tag, bytes + start + middle), middle_byte)),
                              hn::Eq(hn::LoadU(tag, bytes + start + last), last_byte));
    uint64_t candidates = 0;
    hn::StoreMaskBits(tag, fits, reinterpret_cast<uint8_t*>(&candidates));
    for (; candidates != 0; candidates &= candidates - 1) {
      const size_t position = start + std::countr_zero(candidates);
      if (std::memcmp(bytes + position, part.data(), part.size()) == 0)
        return position;
    }
  }
  return text.find(part, start);
}

} // namespace volley::vectors::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volley::vectors {

HWY_EXPORT(compare_integers);
HWY_EXPORT(compare_reals);
HWY_EXPORT(integer_is_among);
HWY_EXPORT(code_is_among);
HWY_EXPORT(count_truths);
HWY_EXPORT(find_truths);
HWY_EXPORT(blend_sides);
HWY_EXPORT(calculate_integers);
HWY_EXPORT(calculate_reals);
HWY_EXPORT(count_small_steps);
HWY_EXPORT(convert_to_reals);
HWY_EXPORT(has_only_ascii);
HWY_EXPORT(find_part);

truths compare(relation tested, side<int64_t> left, side<int64_t> right, size_t rows) {
  return HWY_DYNAMIC_DISPATCH(compare_integers)(tested, left, right, rows);
}

truths compare(relation tested, side<double> left, side<double> right, size_t rows) {
  return HWY_DYNAMIC_DISPATCH(compare_reals)(tested, left, right, rows);
}

truths is_among(std::span<const int64_t> values, std::span<const int64_t> candidates) {
  return HWY_DYNAMIC_DISPATCH(integer_is_among)(values, candidates);
}

truths is_among(row_span codes, row_span candidates) {
  return HWY_DYNAMIC_DISPATCH(code_is_among)(codes, candidates);
}

size_t count(std::span<const truth> answers, truth wanted) {
  return HWY_DYNAMIC_DISPATCH(count_truths)(answers, wanted);
}

buffer<uint32_t> rows_with(std::span<const truth> answers, truth wanted) {
  return HWY_DYNAMIC_DISPATCH(find_truths)(answers, wanted);
}

buffer<int64_t> blend(std::span<const truth> answers, side<int64_t> chosen, side<int64_t> otherwise) {
  return HWY_DYNAMIC_DISPATCH(blend_sides)(answers, chosen, otherwise);
}

std::optional<buffer<int64_t>> calculate(operation applied, side<int64_t> left, side<int64_t> right,
                                         size_t rows) {
  return HWY_DYNAMIC_DISPATCH(calculate_integers)(applied, left, right, rows);
}

buffer<double> calculate(operation applied, side<double> left, side<double> right, size_t rows) {
  return HWY_DYNAMIC_DISPATCH(calculate_reals)(applied, left, right, rows);
}

buffer<int64_t> count_steps(std::span<const int64_t> values, int64_t start, int64_t length, int64_t scale,
                            int64_t base) {
  return HWY_DYNAMIC_DISPATCH(count_small_steps)(values, start, length, scale, base);
}

buffer<double> to_reals(std::span<const int64_t> integers) {
  return HWY_DYNAMIC_DISPATCH(convert_to_reals)(integers);
}

bool is_ascii(std::string_view bytes) {
  return HWY_DYNAMIC_DISPATCH(has_only_ascii)(bytes);
}

size_t find(std::string_view text, std::string_view part) {
  return part.empty() ? 0 : HWY_DYNAMIC_DISPATCH(find_part)(text, part);
}

} // namespace volley::vectors
#endif
