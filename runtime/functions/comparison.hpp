#pragma once

#include "runtime/functions/kernel.hpp"
#include "runtime/hashing/hash.hpp"

namespace volley {

/// Compares operands of one layout. The answer is unknown where either is NULL.
truths compare_operands(vectors::relation tested, const operand& left, const operand& right, size_t rows);

struct text_hash {
  size_t operator()(std::string_view text) const { return hash_bytes(text); }
};

/// Constants of one type, to test whole columns against.
class value_set {
public:
  value_set(const data_type& type, std::span<const value> members);
  value_set(value_set&& other) noexcept;
  ~value_set();

  bool has_null() const { return has_null_; }

  /// Yes or no for each row. The answer for a NULL row is arbitrary.
  truths contains(const column& tested) const;

private:
  struct index;

  std::unique_ptr<index> index_;
  bool has_null_ = false;
};

} // namespace volley
