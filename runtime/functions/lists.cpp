#include "runtime/functions/lists.hpp"

#include "runtime/columns/gather.hpp"
#include "runtime/frames/packed_column.hpp"
#include "runtime/functions/text_writer.hpp"
#include "runtime/memory/padded_bytes.hpp"

namespace volley {

bool has_one_each(const column& lists) {
  return lists.offsets().back() - lists.offsets().front() == lists.size() && !has_empty_list(lists);
}

shared_array<uint32_t> offsets_from_zero(const column& lists) {
  return lists.offsets().front() == 0 ? lists.shared_positions() : offsets_from_zero(lists.offsets());
}

truths any_in_each(truths answers, row_span offsets, truth for_empty) {
  constexpr uint64_t yes_bits = 0x0202020202020202;
  constexpr uint32_t word_bytes = sizeof(uint64_t);
  answers.resize(answers.size() + word_bytes, truth::no);
  truths found{offsets.size() - 1};
  truth* const output = found.data();
  const truth* const first = answers.data();
  const uint32_t base = offsets.front();
  for (size_t row = 0; row + 1 < offsets.size(); ++row) {
    // Eight answers at once, with no branch on a length that the processor could not predict.
    const truth* next = first + (offsets[row] - base);
    const uint32_t length = offsets[row + 1] - offsets[row];
    uint32_t left = length;
    uint64_t seen = 0;
    uint64_t word = 0;
    for (; left >= word_bytes; left -= word_bytes, next += word_bytes) {
      std::memcpy(&word, next, word_bytes);
      seen |= word;
    }
    std::memcpy(&word, next, word_bytes);
    seen |= word & ((uint64_t{1} << (8 * left)) - 1);
    const unsigned answer = (seen != 0 ? 1U : 0U) + ((seen & yes_bits) != 0 ? 1U : 0U);
    output[row] = static_cast<truth>(answer | (static_cast<unsigned>(for_empty) * (length == 0 ? 1U : 0U)));
  }
  return found;
}

column join_texts(const column& lists, const operand& separator) {
  static constexpr char padded_null[copy_step_bytes] = "null";
  const column elements = used_elements(lists);
  const text_rows texts{elements};
  const text_rows separators{separator};
  const uint8_t* const nulls = elements.may_have_nulls() ? elements.nulls().data() : nullptr;
  const auto text_of = [=](uint32_t element) {
    return nulls != nullptr && nulls[element] != 0 ? padded_null : texts[element];
  };
  text_writer output{lists.size()};
  uint32_t first = 0;
  for (size_t row = 0; row < lists.size(); ++row) {
    const uint32_t end = first + list_length(lists, row);
    const std::string_view between = separators[row];
    size_t bytes = first == end ? 0 : between.size() * (end - first - 1);
    for (uint32_t element = first; element < end; ++element)
      bytes += text_of(element).size();
    check_text_size(bytes);
    char* next = output.room(bytes + copy_step_bytes);
    for (uint32_t element = first; element < end; ++element)
      next = copy_padded(element == first ? next : copy_padded(next, between), text_of(element));
    output.commit(next);
    output.end_row();
    first = end;
  }
  return output.finish();
}

column as_multi_value(shared_array<uint32_t> offsets, const column& elements, null_flags nulls) {
  if (!elements.may_have_nulls())
    return column::of_lists(std::move(offsets), elements, std::move(nulls));
  const size_t rows = offsets.size() - 1;
  buffer<uint32_t> kept_offsets{rows + 1, 0};
  buffer<uint32_t> kept{offsets.back() - offsets.front()};
  buffer<uint8_t> lone_nulls{rows};
  uint32_t count = 0;
  for (size_t row = 0; row < rows; ++row) {
    lone_nulls[row] = offsets[row + 1] - offsets[row] == 1 && elements.is_null(offsets[row]) ? 1 : 0;
    for (uint32_t element = offsets[row] + lone_nulls[row]; element < offsets[row + 1]; ++element)
      kept[count++] = element;
    kept_offsets[row + 1] = count;
  }
  if (count == kept.size())
    return column::of_lists(std::move(offsets), elements, std::move(nulls));
  return column::of_lists(kept_offsets.share(), gather(elements, kept.span().first(count)),
                          either_null(nulls, lone_nulls.share()));
}

} // namespace volley
