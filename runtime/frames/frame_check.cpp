#include "runtime/frames/frame_check.hpp"

#include "runtime/base/error.hpp"
#include "runtime/frames/packed_column.hpp"
#include "runtime/kernels/integers.hpp"

#include <capnp/any.h>
#include <capnp/serialize.h>

#include <array>

namespace volley {
namespace {

void expect_sound(bool holds) {
  if (!holds)
    throw query_error{error_category::runtime_failure, "An offset or a code leads outside its column."};
}

/// The reader charges each step against its limits. Unlike `targetSize`, this also makes it charge for a list
/// whose elements take no room, of which one word can claim half a billion.
void follow(capnp::AnyPointer::Reader pointer) {
  const auto follow_members = [](capnp::AnyStruct::Reader parent) {
    for (const auto member : parent.getPointerSection())
      follow(member);
  };
  if (pointer.isStruct())
    follow_members(pointer.getAs<capnp::AnyStruct>());
  if (!pointer.isList())
    return;
  const auto list = pointer.getAs<capnp::AnyList>();
  if (list.getElementSize() == capnp::ElementSize::POINTER ||
      list.getElementSize() == capnp::ElementSize::INLINE_COMPOSITE)
    for (const auto element : list.as<capnp::List<capnp::AnyStruct>>())
      follow_members(element);
}

/// With no early exit, so that it is vectorized.
bool never_descends(std::span<const uint32_t> offsets) {
  uint32_t descents = 0;
  for (size_t index = 1; index < offsets.size(); ++index)
    descents += offsets[index] < offsets[index - 1] ? 1 : 0;
  return descents == 0;
}

void check_codes(const packed_column& coded) {
  const size_t distinct_rows = coded.numbers.width() == 0 ? std::min<size_t>(coded.rows, 1) : coded.rows;
  std::array<int64_t, 1024> codes;
  for (size_t first = 0; first < distinct_rows; first += codes.size()) {
    const std::span part{codes.data(), std::min(codes.size(), distinct_rows - first)};
    coded.numbers.unpack(first, part);
    const auto [min, max] = kernels::find_extremes(part);
    expect_sound(min >= 0 && static_cast<size_t>(max) < coded.dictionary->size());
  }
}

void check_column(const packed_column& packed) {
  expect_sound(never_descends(packed.offsets.span()));
  if (packed.dictionary) {
    expect_sound(never_descends(packed.dictionary->offsets()));
    check_codes(packed);
  }
  for (const packed_column& child : packed.children)
    check_column(child);
}

} // namespace

void check_pointers(std::span<const char> message) {
  constexpr int most_depth = 2048;
  const kj::ArrayPtr words{reinterpret_cast<const capnp::word*>(message.data()),
                           message.size() / sizeof(capnp::word)};
  try {
    capnp::FlatArrayMessageReader reader{
        words, {.traversalLimitInWords = 2 * words.size(), .nestingLimit = most_depth}};
    follow(reader.getRoot<capnp::AnyPointer>());
  } catch (const kj::Exception& fault) {
    throw query_error{error_category::runtime_failure, "A message is damaged: {}",
                      fault.getDescription().cStr()};
  }
}

frame read_checked_frame(shared_array<char> message) {
  check_pointers(message.span());
  try {
    frame received = frame::of_message(std::move(message));
    expect_sound(never_descends(received.bucket_ends()) &&
                 (received.bucket_ends().empty() || received.bucket_ends().back() <= received.rows()));
    for (const packed_column& packed : received.columns()) {
      expect_sound(packed.rows == received.rows());
      check_column(packed);
    }
    return received;
  } catch (const kj::Exception& fault) {
    throw query_error{error_category::runtime_failure, "A frame is damaged: {}",
                      fault.getDescription().cStr()};
  }
}

} // namespace volley
