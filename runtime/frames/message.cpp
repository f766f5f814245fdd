#include "runtime/frames/message.hpp"

#include "runtime/base/file.hpp"
#include "runtime/memory/buffer.hpp"

#include <capnp/serialize.h>

namespace volley {

size_t message_size_bytes(message_segments segments) {
  return capnp::computeSerializedSizeInWords(segments) * sizeof(capnp::word);
}

shared_array<char> flatten_message(message_segments segments) {
  buffer<capnp::byte> bytes{message_size_bytes(segments)};
  kj::ArrayOutputStream output{kj::arrayPtr(bytes.data(), bytes.size())};
  capnp::writeMessage(output, segments);
  return bytes.share().as<char>();
}

void append_message(message_segments segments, file& output) {
  // Not `writeMessageToFd`, whose errors would not name the file.
  struct file_stream final : kj::OutputStream {
    explicit file_stream(file& target) : target{target} {}
    void write(const void* bytes, size_t size) override {
      target.append({static_cast<const char*>(bytes), size});
    }
    file& target;
  } stream{output};
  capnp::writeMessage(stream, segments);
}

std::shared_ptr<capnp::MessageReader> open_message(std::span<const char> bytes) {
  const kj::ArrayPtr words{reinterpret_cast<const capnp::word*>(bytes.data()),
                           bytes.size() / sizeof(capnp::word)};
  // The default limit is charged anew on every read of a large column.
  const capnp::ReaderOptions unlimited{.traversalLimitInWords = kj::maxValue, .nestingLimit = 1 << 14};
  return std::make_shared<capnp::FlatArrayMessageReader>(words, unlimited);
}

} // namespace volley
