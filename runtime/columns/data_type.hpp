#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace volley {

/// The numbers are stored in segments and in the catalog: add new kinds at the end.
enum class type_kind : uint8_t {
  null,      ///< The type of a bare NULL, until its use gives it another.
  boolean,   ///< 0 or 1.
  integer,   ///< Computed in 64 bits like `bigint`; only its SQL name differs.
  bigint,    ///< 64 bits.
  float32,   ///< Held as a double that a float represents exactly.
  float64,   ///< A double.
  decimal,   ///< An integer to be divided by ten to the power of `scale`.
  text,      ///< UTF-8.
  binary,    ///< Bytes.
  date,      ///< Epoch milliseconds of a midnight.
  time,      ///< Milliseconds since midnight.
  timestamp, ///< Epoch milliseconds.
  list,      ///< SQL's ARRAY.
  structure, ///< Named fields.
  json,      ///< Compact JSON text.
  sketch,    ///< The bytes of a mergeable summary; `sketch_name` says which.
};

/// How the values of a type lie in memory. Operators are written for these, not for each type.
enum class layout : uint8_t { integers, reals, texts, lists, structs };

struct field;

/// The one recursive type system of plans, columns, frames and segments. Any value may be NULL.
class data_type {
public:
  data_type() = default;
  /// For kinds that have no parameters.
  data_type(type_kind kind) : kind_{kind} {} // NOLINT(google-explicit-constructor)

  static data_type list_of(data_type element);
  static data_type structure_of(std::vector<field> fields);
  static data_type decimal(uint8_t scale);
  static data_type sketch(std::string name);
  /// SQL sees the kind `element`, but each row holds a list of them. A row with no values is NULL, or,
  /// where a function made it, an empty list.
  static data_type multi_value(type_kind element = type_kind::text);

  type_kind kind() const { return kind_; }
  bool is_multi_value() const { return multi_value_; }
  bool is_integral() const { return kind_ == type_kind::integer || kind_ == type_kind::bigint; }
  bool is_real() const { return kind_ == type_kind::float32 || kind_ == type_kind::float64; }
  bool is_numeric() const { return is_integral() || is_real() || kind_ == type_kind::decimal; }
  bool is_temporal() const { return kind_ == type_kind::date || kind_ == type_kind::timestamp; }
  layout physical_layout() const;

  /// The type of each value in a list or a multi-value row.
  data_type element() const;
  const std::vector<field>& fields() const;
  uint8_t scale() const { return scale_; }
  const std::string& sketch_name() const;

  /// As SQL spells it: `BIGINT`, `VARCHAR ARRAY`.
  std::string sql_name() const;

  bool operator==(const data_type& other) const;

private:
  type_kind kind_ = type_kind::null;
  bool multi_value_ = false;
  uint8_t scale_ = 0;
  /// A struct's fields. A list has one for its element, and a sketch one for its name.
  std::shared_ptr<const std::vector<field>> parameters_;
};

struct field {
  std::string name;
  data_type type;

  bool operator==(const field&) const = default;
};

} // namespace volley
