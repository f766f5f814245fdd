#pragma once

#include "runtime/functions/json_view.hpp"
#include "runtime/functions/registry.hpp"
#include "runtime/functions/text_writer.hpp"

#include <tuple>

/// Turns a plain function of one row into a SQL function. Its C++ signature gives the SQL one:
///
/// - Parameters are `int64_t`, `double`, `string_view`, `instant`, `json_view`, or a reference to a type that
///   is parsed from text, such as a pattern. A row with a NULL argument is NULL, and is never passed.
/// - The result is `bool`, `int32_t`, `int64_t`, `double`, `instant`, `string_view` or `json_view`, or an
///   `optional` of one. A function that builds text takes a `text_writer&` first and returns nothing.
namespace volley {

class time_zone;

struct instant {
  int64_t millis = 0;
};

/// Specialize it for a parameter type that is not constructed from its text.
template <class Parsed>
Parsed parse_argument(std::string_view text) {
  return Parsed{text};
}

struct parameter {
  data_type type;
  void (*check_literal)(std::string_view) = nullptr;
  bool is_zone = false; ///< A zone may be left out or NULL, and is then the query's.
};

struct lift_options {
  /// For the last parameters before any zone, which thus become optional.
  std::vector<value> defaults;
  function_cost cost = function_cost::moderate;
  /// Where SQL's type is narrower than the C++ one.
  std::optional<data_type> result;
};

implementation lifted_implementation(std::span<const parameter> parameters, data_type result,
                                     kernel_factory prepare, const lift_options& options);

namespace lifting {

template <class T>
inline constexpr type_kind kind_of = type_kind::text;
template <>
inline constexpr type_kind kind_of<bool> = type_kind::boolean;
template <>
inline constexpr type_kind kind_of<int32_t> = type_kind::integer;
template <>
inline constexpr type_kind kind_of<int64_t> = type_kind::bigint;
template <>
inline constexpr type_kind kind_of<double> = type_kind::float64;
template <>
inline constexpr type_kind kind_of<instant> = type_kind::timestamp;
template <>
inline constexpr type_kind kind_of<json_view> = type_kind::json;
template <class T>
inline constexpr type_kind kind_of<std::optional<T>> = kind_of<T>;

template <class T>
class number_reader {
public:
  using stored = std::conditional_t<std::is_same_v<T, double>, double, int64_t>;

  static parameter describe() { return {kind_of<T>}; }
  void open(const operand& argument) {
    values_ = argument.values.numbers<stored>().data();
    row_mask_ = argument.constant ? 0 : SIZE_MAX;
  }
  T operator[](size_t row) const { return T{values_[row & row_mask_]}; }

private:
  const stored* values_ = nullptr;
  size_t row_mask_ = 0;
};

template <class T>
class text_reader {
public:
  static parameter describe() { return {kind_of<T>}; }
  void open(const operand& argument) { texts_ = text_rows{argument}; }
  T operator[](size_t row) const { return T{texts_[row]}; }

private:
  text_rows texts_;
};

/// Parses again only when the text changes, so a constant is parsed once.
template <class Parsed>
class parsing_reader {
public:
  static parameter describe() {
    return {type_kind::text, [](std::string_view text) { parse_argument<Parsed>(text); },
            std::is_same_v<Parsed, time_zone>};
  }
  void open(const operand& argument) {
    texts_.open(argument);
    constant_ = argument.constant;
  }
  const Parsed& operator[](size_t row) {
    if (!parsed_ || (!constant_ && texts_[row] != text_)) [[unlikely]]
      parse(texts_[row]);
    return *parsed_;
  }

private:
  [[gnu::noinline]] void parse(std::string_view text) {
    parsed_ = parse_argument<Parsed>(text);
    text_ = text;
  }

  text_reader<std::string_view> texts_;
  bool constant_ = false;
  std::string text_;
  std::optional<Parsed> parsed_;
};

template <class T>
using reader_of =
    std::conditional_t<std::is_reference_v<T>, parsing_reader<std::remove_cvref_t<T>>,
                       std::conditional_t<kind_of<T> == type_kind::text || kind_of<T> == type_kind::json,
                                          text_reader<T>, number_reader<T>>>;

/// Collects numbers as `text_writer` collects text.
class number_writer {
public:
  number_writer(size_t rows, layout shape) : values_{rows}, next_{values_.data()}, shape_{shape} {}

  void set(int64_t integer) { *next_ = integer; }
  void set_null() {
    if (nulls_.empty())
      nulls_.resize(values_.size(), 0);
    nulls_[next_ - values_.data()] = 1;
    *next_ = 0;
  }
  void end_row() { ++next_; }
  column finish();

private:
  buffer<int64_t> values_;
  buffer<uint8_t> nulls_;
  int64_t* next_;
  layout shape_;
};

template <class T>
void write(number_writer& output, T result) {
  if constexpr (std::is_same_v<T, double>)
    output.set(__builtin_bit_cast(int64_t, result));
  else if constexpr (std::is_same_v<T, instant>)
    output.set(result.millis);
  else
    output.set(result);
}

inline void write(text_writer& output, std::string_view result) {
  output.append(result);
}

inline void write(text_writer& output, json_view result) {
  output.append(result.text);
}

template <class Writer, class T>
void write_result(Writer& output, const T& result) {
  if constexpr (!requires { result.has_value(); })
    write(output, result);
  else if (result)
    write(output, *result);
  else
    output.set_null();
}

template <auto Function, class Result, class... Parameters>
class row_kernel final : public kernel {
public:
  static implementation describe(const lift_options& options) {
    const parameter parameters[] = {reader_of<Parameters>::describe()...};
    return lifted_implementation(parameters, kind_of<Result>, make_kernel<row_kernel>, options);
  }

  column run(operands arguments, size_t rows) override {
    return run_rows(arguments, rows, std::index_sequence_for<Parameters...>{});
  }

private:
  static auto make_writer(size_t rows) {
    if constexpr (kind_of<Result> == type_kind::text || kind_of<Result> == type_kind::json)
      return text_writer{rows};
    else
      return number_writer{rows, kind_of<Result> == type_kind::float64 ? layout::reals : layout::integers};
  }

  template <size_t... Position>
  column run_rows(operands arguments, size_t rows, std::index_sequence<Position...> /*positions*/) {
    (std::get<Position>(readers_).open(arguments[Position]), ...);
    const null_flags nulls = any_null(arguments.first(sizeof...(Position)), rows);
    const uint8_t* const is_null = nulls.empty() ? nullptr : nulls.data();
    auto output = make_writer(rows);
    for (size_t row = 0; row < rows; ++row) {
      if (is_null != nullptr && is_null[row] != 0)
        output.set_null();
      else if constexpr (std::is_void_v<Result>)
        Function(output, std::get<Position>(readers_)[row]...);
      else
        write_result(output, Function(std::get<Position>(readers_)[row]...));
      output.end_row();
    }
    return output.finish();
  }

  std::tuple<reader_of<Parameters>...> readers_;
};

template <auto Function, class Result, class... Parameters>
  requires(!std::is_void_v<Result>)
row_kernel<Function, Result, Parameters...> kernel_for(Result (*)(Parameters...));

template <auto Function, class... Parameters>
row_kernel<Function, void, Parameters...> kernel_for(void (*)(text_writer&, Parameters...));

} // namespace lifting

/// The kernel that calls `Function` for each row.
template <auto Function>
using lifted_kernel = decltype(lifting::kernel_for<Function>(Function));

template <auto Function>
implementation lift(const lift_options& options = {}) {
  return lifted_kernel<Function>::describe(options);
}

} // namespace volley
