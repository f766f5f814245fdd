#include "runtime/functions/kernel.hpp"

#include "runtime/base/error.hpp"
#include "runtime/columns/column_builder.hpp"

namespace volley {
namespace {

template <class T>
int order_of(T left, T right) {
  return static_cast<int>(right < left) - static_cast<int>(left < right);
}

int compare_lists(const column& left, size_t left_row, const column& right, size_t right_row) {
  size_t left_at = left.offsets()[left_row];
  size_t right_at = right.offsets()[right_row];
  const size_t left_end = left.offsets()[left_row + 1];
  const size_t right_end = right.offsets()[right_row + 1];
  for (; left_at < left_end && right_at < right_end; ++left_at, ++right_at)
    if (const int order = compare_cells(left.elements(), left_at, right.elements(), right_at); order != 0)
      return order;
  return order_of(left_end - left_at, right_end - right_at);
}

null_flags blend_nulls(const truths& answers, const operand& chosen, const operand& otherwise) {
  if (!chosen.values.may_have_nulls() && !otherwise.values.may_have_nulls())
    return {};
  const size_t rows = answers.size();
  const null_flags chosen_nulls = chosen.nulls(rows);
  buffer<uint8_t> nulls{otherwise.nulls(rows).span()};
  nulls.resize(rows, 0);
  uint8_t* const flags = nulls.data();
  const truth* const taken = answers.data();
  for (size_t row = 0; row < rows; ++row)
    flags[row] &= taken[row] == truth::yes ? 0 : 1;
  const std::span<const uint8_t> chosen_flags = chosen_nulls.span();
  for (size_t row = 0; row < chosen_flags.size(); ++row)
    flags[row] |= chosen_flags[row] & (taken[row] == truth::yes ? 1 : 0);
  return nulls.share();
}

shared_array<uint32_t> blend_codes(const truths& answers, const operand& chosen, const operand& otherwise) {
  const auto codes_of = [&](const operand& texts) {
    return texts.constant ? buffer<uint32_t>{answers.size(), texts.values.codes().front()}.share()
                          : texts.values.shared_positions();
  };
  const shared_array<uint32_t> chosen_codes = codes_of(chosen);
  const shared_array<uint32_t> other_codes = codes_of(otherwise);
  const std::span<const truth> taken = answers.span();
  buffer<uint32_t> codes{taken.size()};
  uint32_t* __restrict const output = codes.data();
  for (size_t row = 0; row < taken.size(); ++row) {
    const uint32_t mask = taken[row] == truth::yes ? UINT32_MAX : 0;
    output[row] = (chosen_codes[row] & mask) | (other_codes[row] & ~mask);
  }
  return codes.share();
}

} // namespace

text_rows::text_rows(const column& texts) {
  const column& flat = texts.is_coded() ? *texts.dictionary() : texts;
  codes_ = texts.is_coded() ? texts.codes().data() : nullptr;
  offsets_ = flat.offsets().data();
  static constexpr std::array<char, memory::padding_bytes> only_padding{};
  bytes_ = flat.shared_bytes().empty() ? only_padding.data() : flat.shared_bytes().data();
}

column with_more_nulls(const column& values, const null_flags& nulls) {
  if (nulls.empty() || values.physical_layout() != layout::lists)
    return values.with_nulls(either_null(values.nulls(), nulls));
  buffer<uint32_t> kept{values.size()};
  for (uint32_t row = 0; row < kept.size(); ++row)
    kept[row] = nulls[row] != 0 ? no_row : row;
  return gather_or_null(values, kept.span());
}

column blend(const truths& answers, const operand& chosen, const operand& otherwise) {
  const layout shape = chosen.values.physical_layout();
  if (shape <= layout::reals) {
    const auto bits =
        vectors::blend(answers.span(), chosen.numbers<int64_t>(), otherwise.numbers<int64_t>()).share();
    const null_flags nulls = blend_nulls(answers, chosen, otherwise);
    return shape == layout::reals ? column::of_reals(bits.as<double>(), nulls)
                                  : column::of_integers(bits, nulls);
  }
  if (chosen.values.is_coded() && chosen.values.dictionary() == otherwise.values.dictionary())
    return column::of_codes(blend_codes(answers, chosen, otherwise), chosen.values.dictionary(),
                            blend_nulls(answers, chosen, otherwise));
  buffer<uint32_t> sources{answers.size()};
  for (size_t row = 0; row < answers.size(); ++row)
    sources[row] =
        answers[row] == truth::yes ? chosen.position(row) : chosen.values.size() + otherwise.position(row);
  return gather(concatenate(std::vector{chosen.values, otherwise.values}), sources.span());
}

null_flags operand::nulls(size_t rows) const {
  if (!constant)
    return values.nulls();
  return values.is_null(0) ? buffer<uint8_t>{rows, 1}.share() : null_flags{};
}

column operand::expanded(size_t rows) const {
  if (!constant)
    return values;
  buffer<uint32_t> zeros{rows, 0};
  if (values.physical_layout() != layout::texts || values.is_coded())
    return gather(values, zeros.span());
  return column::of_codes(zeros.share(), std::make_shared<const column>(values.with_nulls({})), nulls(rows));
}

operand constant_operand(const expression& literal) {
  return {make_column(literal.type(), {&literal.constant(), 1}), true};
}

null_flags any_null(operands arguments, size_t rows) {
  null_flags combined;
  for (const operand& argument : arguments)
    combined = either_null(combined, argument.nulls(rows));
  return combined;
}

int compare_cells(const column& left, size_t left_row, const column& right, size_t right_row) {
  if (left.is_null(left_row) || right.is_null(right_row))
    return order_of(!left.is_null(left_row), !right.is_null(right_row));
  switch (left.physical_layout()) {
  case layout::integers:
    return order_of(left.integers()[left_row], right.integers()[right_row]);
  case layout::reals:
    return compare_reals(left.reals()[left_row], right.reals()[right_row]);
  case layout::texts:
    return left.text(left_row).compare(right.text(right_row));
  case layout::lists:
    return compare_lists(left, left_row, right, right_row);
  case layout::structs:
    break;
  }
  for (size_t member = 0; member < left.fields().size(); ++member)
    if (const int order = compare_cells(left.fields()[member], left_row, right.fields()[member], right_row))
      return order;
  return 0;
}

void refuse_overflow(std::string_view action) {
  throw query_error{error_category::invalid_input, "{} overflows a 64-bit integer.", action}.hint(
      "Cast to DOUBLE for a larger range.");
}

} // namespace volley
