#include "runtime/storage/symbol_table.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <vector>

namespace volley {
namespace {

using symbol = symbol_table::symbol;

uint64_t mask_of_bytes(uint64_t length) {
  return UINT64_MAX >> (8 * (sizeof(uint64_t) - length));
}

uint64_t word_at(const char* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// Finds the longest symbol at the start of a word, without a branch.
class symbol_finder {
public:
  struct match {
    uint8_t code = symbol_table::escape;
    uint8_t length = 1;
  };

  explicit symbol_finder(std::span<const symbol> symbols) {
    std::array<match, 256> singles;
    for (size_t code = 0; code < symbols.size(); ++code)
      if (symbols[code].length == 1)
        singles.at(symbols[code].word) = {static_cast<uint8_t>(code), 1};
    for (size_t second_byte = 0; second_byte < 256; ++second_byte)
      by_two_bytes_.append(singles);
    for (size_t code = 0; code < symbols.size(); ++code) {
      const auto [word, length] = symbols[code];
      const match found{static_cast<uint8_t>(code), static_cast<uint8_t>(length)};
      if (length == 2)
        by_two_bytes_[word] = found;
      else if (length > 2)
        longer_[slot_of(word)] = {word, mask_of_bytes(length), found};
    }
  }

  static constexpr size_t slots = 1024;
  /// Of the symbols of three bytes or more, only one can have each slot.
  static size_t slot_of(uint64_t word) { return ((word << 40U) * 0x9E3779B1) >> 54U; }

  match find(uint64_t word) const {
    const long_symbol& longer = longer_[slot_of(word)];
    const auto shorter = std::bit_cast<uint16_t>(by_two_bytes_[word & UINT16_MAX]);
    const unsigned if_longer = 0U - static_cast<unsigned>((word & longer.mask) == longer.word);
    const unsigned difference = shorter ^ std::bit_cast<uint16_t>(longer.found);
    return std::bit_cast<match>(static_cast<uint16_t>(shorter ^ (difference & if_longer)));
  }

private:
  struct long_symbol {
    uint64_t word = 1; ///< With no mask, it matches nothing.
    uint64_t mask = 0;
    match found;
  };

  buffer<match> by_two_bytes_;
  buffer<long_symbol> longer_{slots, long_symbol{}};
};

struct symbol_hash {
  size_t operator()(const symbol& each) const { return each.word + each.length; }
};

/// How many bytes of a sample each candidate would cover.
using symbol_gains = boost::unordered_flat_map<symbol, uint32_t, symbol_hash>;

/// The candidates are the symbols in use, and each joined to the next. Returns the size that they gave.
size_t weigh_symbols(std::span<const char> sample, const symbol_finder& finder, symbol_gains& gains) {
  constexpr uint32_t single_byte_weight = 4; // Without a symbol it takes two bytes.
  size_t compressed_bytes = 0;
  symbol previous;
  for (size_t done = 0; done < sample.size(); done += previous.length) {
    const uint64_t word = word_at(sample.data() + done);
    const auto [code, length] = finder.find(word);
    compressed_bytes += code == symbol_table::escape ? 2 : 1;
    const symbol current{word & mask_of_bytes(length), length};
    gains[current] += length == 1 ? single_byte_weight : length;
    if (previous.length > 0 && previous.length < symbol_table::most_symbol_bytes) {
      const uint64_t joined = std::min(previous.length + length, symbol_table::most_symbol_bytes);
      gains[{previous.word | (current.word << (8 * previous.length)), joined}] += joined;
    }
    previous = current;
  }
  return compressed_bytes;
}

buffer<symbol> best_symbols(const symbol_gains& gains) {
  std::vector<std::pair<symbol, uint32_t>> ranked;
  for (const auto& [candidate, gain] : gains)
    if (gain > 2 * candidate.length)
      ranked.emplace_back(candidate, gain);
  std::ranges::sort(ranked, std::greater{}, [](const auto& each) {
    return std::tuple{each.second, each.first.word, each.first.length};
  });
  buffer<symbol> best;
  std::array<bool, symbol_finder::slots> is_taken{};
  for (const auto& [candidate, gain] : ranked)
    if (best.size() < symbol_table::escape &&
        (candidate.length <= 2 || !std::exchange(is_taken.at(symbol_finder::slot_of(candidate.word)), true)))
      best.push_back(candidate);
  return best;
}

/// Short pieces from all over, and a word of zeros.
buffer<char> sample_of(std::span<const char> bytes) {
  constexpr size_t pieces = 96;
  constexpr size_t piece_bytes = 128;
  buffer<char> sample;
  for (size_t piece = 0; piece < pieces; ++piece) {
    const std::span<const char> rest = bytes.subspan(piece * bytes.size() / pieces);
    sample.append(rest.first(std::min(piece_bytes, rest.size())));
  }
  sample.resize(sample.size() + sizeof(uint64_t), 0);
  return sample;
}

/// One run on its way through compression.
struct compression_lane {
  const char* input = nullptr;
  const char* end = nullptr;
  char* output = nullptr;

  bool has_input() const { return input < end; }

  void take_symbol(const symbol_finder& finder) {
    const uint64_t word = word_at(input);
    const auto [code, length] = finder.find(word);
    const auto code_and_byte = static_cast<uint16_t>(code | (word << 8U));
    std::memcpy(output, &code_and_byte, sizeof code_and_byte);
    output += code == symbol_table::escape ? 2 : 1;
    input += length;
  }
};

} // namespace

symbol_table symbol_table::suiting(std::span<const char> bytes) {
  constexpr size_t rounds = 4; // Each can double a symbol's length.
  const buffer<char> padded = sample_of(bytes);
  const std::span<const char> sample = padded.span().first(padded.size() - sizeof(uint64_t));
  buffer<symbol> symbols;
  symbol_gains gains;
  for (size_t round = 0;; ++round) {
    gains.clear();
    const size_t compressed_bytes = weigh_symbols(sample, symbol_finder{symbols.span()}, gains);
    if (round == rounds)
      return compressed_bytes * 3 <= sample.size() * 2 ? symbol_table{symbols.share()} : symbol_table{};
    symbols = best_symbols(gains);
  }
}

buffer<char> symbol_table::compress(std::span<const char> bytes, std::span<uint32_t> starts) const {
  // Each symbol waits for the length of the one before, so three runs advance side by side.
  constexpr size_t lane_count = 3;
  const symbol_finder finder{symbols_.span()};
  buffer<char> compressed;
  compressed.reserve(bytes.size());
  std::array<buffer<char>, lane_count> rooms;
  const auto open_lane = [&](size_t run) {
    const size_t start = run < starts.size() ? starts[run] : bytes.size();
    const size_t end = run + 1 < starts.size() ? starts[run + 1] : bytes.size();
    buffer<char>& room = rooms[run % lane_count];
    room.reserve(2 * (end - start));
    return compression_lane{bytes.data() + start, bytes.data() + end, room.data()};
  };
  const auto close_lane = [&](size_t run, compression_lane lane) {
    while (lane.has_input())
      lane.take_symbol(finder);
    if (run < starts.size())
      starts[run] = compressed.size();
    compressed.append({rooms[run % lane_count].data(), lane.output});
  };
  for (size_t run = 0; run < starts.size(); run += lane_count) {
    compression_lane first = open_lane(run);
    compression_lane second = open_lane(run + 1);
    compression_lane third = open_lane(run + 2);
    while (first.has_input() && second.has_input() && third.has_input()) {
      first.take_symbol(finder);
      second.take_symbol(finder);
      third.take_symbol(finder);
    }
    close_lane(run, first);
    close_lane(run + 1, second);
    close_lane(run + 2, third);
  }
  return compressed;
}

void symbol_table::expand(std::span<const char> codes, char* output) const {
  const symbol* const symbols = symbols_.data();
  for (size_t done = 0; done < codes.size(); ++done) {
    const auto code = static_cast<uint8_t>(codes[done]);
    if (code == escape) [[unlikely]] {
      *output++ = codes[++done];
      continue;
    }
    const auto [word, length] = symbols[code];
    std::memcpy(output, &word, sizeof word);
    output += length;
  }
}

} // namespace volley
