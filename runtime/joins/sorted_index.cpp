#include "runtime/joins/join_index.hpp"
#include "runtime/sorting/word_sort.hpp"

namespace volley {
namespace {

void append_rows(std::span<const uint64_t> codes, size_t first_row, buffer<wide_word>& rows) {
  wide_word* const added = rows.extend(codes.size());
  for (size_t index = 0; index < codes.size(); ++index)
    added[index] = {.lo = first_row + index, .hi = codes[index]};
}

class sorted_index final : public join_index {
public:
  explicit sorted_index(size_t rows) : join_index{rows} {}

  void add_build_tasks(size_t part_count, part_coder code_part, shared_tasks& tasks) override {
    tasks.add_phase(1, [this, part_count, code_part = std::move(code_part)](size_t) {
      buffer<wide_word> rows;
      for (size_t part = 0; part < part_count; ++part) {
        const coded_rows coded = code_part(part);
        append_rows(coded.codes.span(), coded.first_row, rows);
      }
      sort_words({rows.data(), rows.size()});
      link_codes(rows.span());
    });
  }

  void find(std::span<const uint64_t> codes, uint32_t* links) const override {
    buffer<wide_word> wanted;
    append_rows(codes, 0, wanted);
    sort_words({wanted.data(), wanted.size()});
    std::fill_n(links, codes.size(), 0);
    // Each turn advances one side, by arithmetic in place of a branch.
    for (size_t probe = 0, build = 0; probe < wanted.size() && build < links_.size();) {
      const size_t is_behind = links_[build].hi < wanted[probe].hi ? 1 : 0;
      links[wanted[probe].lo] =
          links_[build].lo & (0 - static_cast<uint64_t>(links_[build].hi == wanted[probe].hi));
      build += is_behind;
      probe += 1 - is_behind;
    }
  }

private:
  void link_codes(std::span<const wide_word> rows) {
    bool follows_equal = false;
    bool has_repeats = false;
    links_.reserve(rows.size());
    for (size_t index = 0; index < rows.size(); ++index) {
      const wide_word& row = rows[index];
      if (row.hi == 0)
        continue;
      const bool precedes_equal = index + 1 < rows.size() && rows[index + 1].hi == row.hi;
      lists_[index] = row.lo | (precedes_equal ? list_flag : 0);
      if (!follows_equal)
        links_.push_back({.lo = precedes_equal ? list_flag + index : row.lo + 1, .hi = row.hi});
      follows_equal = precedes_equal;
      has_repeats = has_repeats || precedes_equal;
    }
    has_lists_ = has_repeats;
  }

  buffer<wide_word> links_; ///< Each code once, in order, with its link.
};

} // namespace

std::unique_ptr<join_index> make_sorted_index(size_t rows) {
  return std::make_unique<sorted_index>(rows);
}

} // namespace volley
