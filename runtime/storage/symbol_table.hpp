#pragma once

#include "runtime/memory/buffer.hpp"

namespace volley {

/// Compresses text by giving its commonest strings of up to eight bytes a code of one byte each. Unlike a
/// general compressor it needs no history, so a run of a hundred bytes shrinks well and expands on its own.
class symbol_table {
public:
  struct symbol {
    uint64_t word = 0; ///< Its bytes from the lowest on, and zeros.
    uint64_t length = 0;

    bool operator==(const symbol&) const = default;
  };

  /// Stands before a byte that no symbol covers. Every lower code is a symbol's place in the table.
  static constexpr uint8_t escape = UINT8_MAX;
  static constexpr size_t most_symbol_bytes = sizeof(uint64_t);

  symbol_table() = default;
  explicit symbol_table(shared_array<symbol> symbols) : symbols_{std::move(symbols)} {}

  /// The table that suits a sample of `bytes`. It is empty unless it would save a third of them.
  static symbol_table suiting(std::span<const char> bytes);

  bool empty() const { return symbols_.empty(); }
  const shared_array<symbol>& symbols() const { return symbols_; }

  /// Compresses each run of `bytes` from one of `starts` to the next, and moves the starts to the result. A
  /// word may be read past the end, and a run may take in the first few bytes after it.
  buffer<char> compress(std::span<const char> bytes, std::span<uint32_t> starts) const;
  /// `output` needs room for `most_symbol_bytes` for each code.
  void expand(std::span<const char> codes, char* output) const;

private:
  shared_array<symbol> symbols_;
};

} // namespace volley
