#include "runtime/functions/lists.hpp"

#include "runtime/columns/gather.hpp"
#include "runtime/functions/text_writer.hpp"

namespace volley {
namespace {

template <class Test>
bool any_length(const column& lists, Test test) {
  const row_span offsets = lists.offsets();
  uint32_t found = 0;
  for (size_t row = 0; row + 1 < offsets.size(); ++row)
    found |= test(offsets[row + 1] - offsets[row]) ? 1 : 0;
  return found != 0;
}

} // namespace

bool has_one_each(const column& lists) {
  return lists.offsets().back() - lists.offsets().front() == lists.size() && !has_empty_list(lists);
}

bool has_at_most_one_each(const column& lists) {
  return !any_length(lists, [](uint32_t length) { return length > 1; });
}

column first_elements(const column& lists) {
  if (has_one_each(lists))
    return used_elements(lists);
  buffer<uint32_t> firsts{lists.size()};
  for (size_t row = 0; row < lists.size(); ++row)
    firsts[row] = list_length(lists, row) == 0 ? no_row : lists.offsets()[row];
  return gather_or_null(lists.elements(), firsts.span());
}

shared_array<uint32_t> offsets_from_zero(const column& lists) {
  const uint32_t first = lists.offsets().front();
  if (first == 0)
    return lists.shared_positions();
  buffer<uint32_t> offsets{lists.size() + 1};
  std::ranges::transform(lists.offsets(), offsets.data(),
                         [first](uint32_t offset) { return offset - first; });
  return offsets.share();
}

buffer<uint32_t> parents_of_elements(const column& lists) {
  const row_span offsets = lists.offsets();
  buffer<uint32_t> parents{offsets.back() - offsets.front()};
  uint32_t* next = parents.data();
  for (uint32_t row = 0; row < lists.size(); ++row)
    next = std::fill_n(next, offsets[row + 1] - offsets[row], row);
  return parents;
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
  const column& elements = lists.elements();
  const text_rows texts{elements};
  const text_rows separators{separator};
  const row_span offsets = lists.offsets();
  text_writer output{lists.size()};
  for (size_t row = 0; row < lists.size(); ++row) {
    check_text_size(separators[row].size(), offsets[row + 1] - offsets[row]);
    for (uint32_t element = offsets[row]; element < offsets[row + 1]; ++element) {
      if (element > offsets[row])
        output.append(separators[row]);
      output.append(elements.is_null(element) ? "null" : texts[element]);
    }
    output.end_row();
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
