#include "actors/protocol/control.hpp"

#include "runtime/frames/message.hpp"

namespace volley {

sealed_message::sealed_message(std::shared_ptr<capnp::MessageBuilder> built)
    : root_{built->getRoot<capnp::AnyPointer>().asReader()}, segments_{built->getSegmentsForOutput()} {
  owner_ = std::move(built);
}

sealed_message::sealed_message(const shared_array<char>& bytes) : bytes_{bytes} {
  auto reader = open_message(bytes.span());
  root_ = reader->getRoot<capnp::AnyPointer>();
  owner_ = std::move(reader);
}

shared_array<char> sealed_message::flatten() const {
  return bytes_.empty() ? flatten_message(segments_) : bytes_;
}

std::shared_ptr<capnp::MessageBuilder> make_small_message() {
  constexpr unsigned first_segment_words = 32;
  return std::make_shared<capnp::MallocMessageBuilder>(first_segment_words);
}

} // namespace volley
