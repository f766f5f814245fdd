#pragma once

#include "runtime/columns/column.hpp"
#include "runtime/expressions/expression.hpp"
#include "runtime/memory/buffer.hpp"

namespace volley {

/// Computes one expression over batches of any size; its column ids are positions in the batch. It reads only
/// those columns, so the others may be left unset. It keeps what it computed for a dictionary's entries, so
/// each partition has its own.
class evaluator {
public:
  explicit evaluator(const expression& tree);
  evaluator(evaluator&& other) noexcept;
  evaluator& operator=(evaluator&& other) noexcept;
  ~evaluator();

  column evaluate(const batch& rows);

  /// The rows for which a BOOLEAN expression is true, in order.
  buffer<uint32_t> select(const batch& rows);

private:
  struct state;
  std::unique_ptr<state> state_;
};

} // namespace volley
