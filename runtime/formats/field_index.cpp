#include "runtime/formats/field_index.hpp"

#include <array>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/formats/field_index.cpp"
#include <hwy/foreach_target.h> // Must come before highway.h.

#include "runtime/formats/byte_masks.hpp"

HWY_BEFORE_NAMESPACE();
namespace volley::HWY_NAMESPACE {
namespace {

struct word_marks {
  uint64_t field_ends; ///< Separators and line ends, outside quotes.
  uint64_t line_ends;
};

/// Classifies the words of a text in order, and carries the state of quoting between them.
class word_classifier {
public:
  word_classifier(std::string_view text, const field_syntax& syntax, std::vector<uint32_t>& malformed)
      : text_{text}, syntax_{syntax}, malformed_{malformed} {}

  bool saw_quotes() const { return saw_quotes_; }
  bool saw_doubled_quotes() const { return doubled_quotes_ != 0; }

  HWY_INLINE word_marks classify(size_t offset) {
    const char* const word = text_.data() + offset;
    const uint64_t valid = bits_within(text_.size(), offset);
    const uint64_t line_ends =
        (bytes_equal(word, syntax_.line_end) | bytes_equal(word, syntax_.other_line_end)) & valid;
    const uint64_t field_ends = (bytes_equal(word, syntax_.separator) & valid) | line_ends;
    const uint64_t quotes = syntax_.has_quotes ? bytes_equal(word, '"') & valid : 0;
    uint64_t quoted = 0;
    if ((quotes | is_inside_ | just_closed_) != 0)
      quoted = find_quoted(offset, quotes, field_ends);
    just_ended_ = top_bit(field_ends);
    return {.field_ends = field_ends & ~quoted, .line_ends = line_ends & ~quoted};
  }

private:
  /// Assumes that every quote counts, then takes back those that would open a field in its middle.
  HWY_INLINE uint64_t find_quoted(size_t offset, uint64_t quotes, uint64_t field_ends) {
    saw_quotes_ = true;
    uint64_t accepted = (field_ends << 1U) | just_ended_;
    while (true) {
      const uint64_t quoted = running_parity(quotes) ^ (0 - is_inside_);
      const uint64_t closing = quotes & ~quoted;
      const uint64_t after_closing = (closing << 1U) | just_closed_;
      const uint64_t strays = quotes & quoted & ~(accepted | after_closing);
      if (strays == 0) {
        for (uint64_t odd = after_closing & ~(field_ends | quotes); odd != 0; odd &= odd - 1)
          check_after_closing(offset + std::countr_zero(odd));
        doubled_quotes_ |= after_closing & quotes;
        is_inside_ = top_bit(quoted);
        just_closed_ = top_bit(closing);
        return quoted;
      }
      const uint64_t first = strays & (0 - strays);
      if (syntax_.spaces_may_precede_quotes && follows_only_spaces(offset + std::countr_zero(strays)))
        accepted |= first;
      else
        quotes ^= first;
    }
  }

  bool ends_field(size_t position) const {
    return position == std::string_view::npos || text_[position] == syntax_.separator ||
           text_[position] == syntax_.line_end || text_[position] == syntax_.other_line_end;
  }

  bool follows_only_spaces(size_t position) const {
    return ends_field(text_.substr(0, position).find_last_not_of(' '));
  }

  void check_after_closing(size_t position) {
    if (!ends_field(text_.find_first_not_of(' ', position)))
      malformed_.push_back(static_cast<uint32_t>(position));
  }

  std::string_view text_;
  field_syntax syntax_;
  std::vector<uint32_t>& malformed_;
  bool saw_quotes_ = false;
  uint64_t doubled_quotes_ = 0;
  // Of the byte before the next word; each is 0 or 1.
  uint64_t is_inside_ = 0;
  uint64_t just_closed_ = 0;
  uint64_t just_ended_ = 1;
};

/// Writes in groups and may overshoot, since a loop that stops at the exact count is mispredicted.
HWY_INLINE uint32_t* write_starts(uint32_t* output, uint32_t offset, uint64_t field_ends) {
  constexpr size_t group = 10;
  uint32_t* const end = output + std::popcount(field_ends);
  do {
#pragma GCC unroll 10
    for (size_t index = 0; index < group; ++index) {
      output[index] = offset + 1 + std::countr_zero(field_ends);
      field_ends &= field_ends - 1;
    }
    output += group;
  } while (field_ends != 0);
  return end;
}

HWY_INLINE uint32_t* write_lines(uint32_t* output, uint32_t fields_before, word_marks marks) {
  uint32_t* const end = output + std::popcount(marks.line_ends);
  do {
    for (size_t index = 0; index < 2; ++index) {
      const uint64_t up_to_line_end = marks.line_ends ^ (marks.line_ends - 1);
      *output++ = fields_before + std::popcount(marks.field_ends & up_to_line_end);
      marks.line_ends &= marks.line_ends - 1;
    }
  } while (marks.line_ends != 0);
  return end;
}

} // namespace

void index_words(std::string_view text, const field_syntax& syntax, field_index& index) {
  constexpr size_t stride_bytes = 64 * word_bytes; // Room is made for this much text at a time.
  word_classifier words{text, syntax, index.malformed};
  for (size_t stride = 0; stride < text.size(); stride += stride_bytes) {
    uint32_t* starts = index.starts.extend(stride_bytes + word_bytes);
    uint32_t* lines = index.lines.extend(stride_bytes + word_bytes);
    const uint32_t* const first_end = index.starts.data() + 1;
    const size_t stop = std::min(stride + stride_bytes, text.size());
    for (size_t offset = stride; offset < stop; offset += word_bytes) {
      const word_marks marks = words.classify(offset);
      lines = write_lines(lines, static_cast<uint32_t>(starts - first_end), marks);
      starts = write_starts(starts, static_cast<uint32_t>(offset), marks.field_ends);
    }
    index.starts.resize(starts - index.starts.data());
    index.lines.resize(lines - index.lines.data());
  }
  index.saw_quotes = words.saw_quotes();
  index.saw_doubled_quotes = words.saw_doubled_quotes();
}

size_t measure_lines(std::string_view text, const field_syntax& syntax) {
  std::vector<uint32_t> malformed;
  word_classifier words{text, syntax, malformed};
  size_t size = 0;
  for (size_t offset = 0; offset < text.size(); offset += word_bytes) {
    const uint64_t line_ends = words.classify(offset).line_ends;
    size = line_ends != 0 ? offset + std::bit_width(line_ends) : size;
  }
  return size;
}

} // namespace volley::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volley {

HWY_EXPORT(index_words);
HWY_EXPORT(measure_lines);

void index_fields(std::string_view text, const field_syntax& syntax, field_index& index) {
  index.starts.resize(1);
  index.lines.resize(1);
  index.starts[0] = index.lines[0] = 0;
  index.malformed.clear();
  HWY_DYNAMIC_DISPATCH(index_words)(text, syntax, index);
}

size_t whole_lines_size(std::string_view text, const field_syntax& syntax) {
  if (syntax.has_quotes && text.find('"') != std::string_view::npos)
    return HWY_DYNAMIC_DISPATCH(measure_lines)(text, syntax);
  const std::array line_ends{syntax.line_end, syntax.other_line_end};
  const size_t last = text.find_last_of({line_ends.data(), line_ends.size()});
  return last == std::string_view::npos ? 0 : last + 1;
}

} // namespace volley
#endif
