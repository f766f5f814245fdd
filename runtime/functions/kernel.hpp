#pragma once

#include "runtime/expressions/expression.hpp"
#include "runtime/functions/vectors.hpp"

namespace volley {

/// An argument of a kernel. A constant has one row, which stands for all.
struct operand {
  column values;
  bool constant = false;

  size_t position(size_t row) const { return constant ? 0 : row; }
  bool is_null(size_t row) const { return values.is_null(position(row)); }
  std::string_view text(size_t row) const { return values.text(position(row)); }
  template <class Number>
  vectors::side<Number> numbers() const {
    return {values.numbers<Number>().data(), constant};
  }

  /// With a flag, or a value, for each of `rows` rows.
  null_flags nulls(size_t rows) const;
  column expanded(size_t rows) const;
};

/// Reads the texts of an operand, which must outlive it, with less work for each row than `operand::text`.
class text_rows {
public:
  text_rows() = default;
  explicit text_rows(const column& texts);
  explicit text_rows(const operand& argument) : text_rows{argument.values} {
    row_mask_ = argument.constant ? 0 : SIZE_MAX;
  }

  std::string_view operator[](size_t row) const {
    const size_t entry = codes_ != nullptr ? codes_[row & row_mask_] : row & row_mask_;
    return {bytes_ + offsets_[entry], offsets_[entry + 1] - offsets_[entry]};
  }

private:
  const uint32_t* codes_ = nullptr;
  const uint32_t* offsets_ = nullptr;
  const char* bytes_ = nullptr;
  size_t row_mask_ = SIZE_MAX;
};

using operands = std::span<const operand>;

operand constant_operand(const expression& literal);

/// NULL wherever any of them is.
null_flags any_null(operands arguments, size_t rows);

/// `values`, and NULL where a flag is set.
column with_more_nulls(const column& values, const null_flags& nulls);

/// `chosen` where the answer is yes, and `otherwise` elsewhere.
column blend(const truths& answers, const operand& chosen, const operand& otherwise);

/// Computes one call, a batch at a time. It may keep state between batches, so each evaluator has its own.
/// It gets at least one row and never a multi-value argument, unless its function asks for those. If all
/// its operands are constants, it gets one row.
class kernel {
public:
  virtual ~kernel() = default;

  virtual column run(operands arguments, size_t rows) = 0;
  /// `run` for a BOOLEAN call.
  virtual truths test(operands arguments, size_t rows) { return truths_of(run(arguments, rows)); }

  /// How many of the arguments it needs as operands. It took the rest, all literals, when it was made.
  virtual size_t operands_needed() const { return SIZE_MAX; }
};

class predicate_kernel : public kernel {
public:
  column run(operands arguments, size_t rows) final { return booleans_of(test(arguments, rows)); }
  truths test(operands arguments, size_t rows) override = 0;
};

using kernel_factory = std::unique_ptr<kernel> (*)(const expression& call);

template <class Kernel>
std::unique_ptr<kernel> make_kernel(const expression& call) {
  if constexpr (std::is_constructible_v<Kernel, const expression&>)
    return std::make_unique<Kernel>(call);
  else
    return std::make_unique<Kernel>();
}

/// A kernel with no state.
template <column (*Run)(operands, size_t)>
class plain_kernel final : public kernel {
public:
  column run(operands arguments, size_t rows) override { return Run(arguments, rows); }
};

/// For a function that only changes the type.
inline column first_operand(operands arguments, size_t /*rows*/) {
  return arguments[0].values;
}

/// Orders two rows of columns that have one layout, as `compare` orders values.
int compare_cells(const column& left, size_t left_row, const column& right, size_t right_row);

[[noreturn]] void refuse_overflow(std::string_view action);

} // namespace volley
