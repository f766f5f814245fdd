#include "runtime/frames/frame.hpp"

#include "runtime/base/file.hpp"
#include "runtime/frames/column_message.hpp"
#include "runtime/frames/message.hpp"

#include <capnp/serialize.h>

namespace volley {

struct frame::parts {
  std::unique_ptr<capnp::MallocMessageBuilder> builder; ///< Of a frame made here.
  buffer_owners owners;
  shared_array<char> flat; ///< Of a frame that was read.
  std::shared_ptr<capnp::MessageReader> reader;
  schema::Frame::Reader root;
  size_t size_bytes = 0;
};

namespace {

template <class Filler>
std::shared_ptr<const frame::parts> build_frame(size_t rows, size_t columns, const Filler& fill) {
  constexpr size_t words_per_column = 24;
  auto made = std::make_shared<frame::parts>();
  made->builder = std::make_unique<capnp::MallocMessageBuilder>((columns + 1) * words_per_column);
  auto root = made->builder->initRoot<schema::Frame>();
  root.setRows(rows);
  fill(root, made->builder->getOrphanage(), made->owners);

  const message_segments segments = made->builder->getSegmentsForOutput();
  made->size_bytes = message_size_bytes(segments);
  made->root = root.asReader();
  return made;
}

shared_array<char> padded(shared_array<char> text) {
  const size_t gap_bytes = (0 - text.size()) % sizeof(uint64_t);
  const bool is_padded = reinterpret_cast<uintptr_t>(text.data()) % sizeof(uint64_t) == 0 &&
                         std::all_of(text.end(), text.end() + gap_bytes, [](char byte) { return byte == 0; });
  return is_padded ? std::move(text) : padded_copy(text.span());
}

} // namespace

frame frame::of_columns(size_t rows, std::span<const packed_column> columns, uint32_t first_bucket,
                        std::span<const uint32_t> bucket_ends) {
  const auto fill = [&](schema::Frame::Builder root, capnp::Orphanage orphanage, buffer_owners& owners) {
    auto output = root.initColumns(columns.size());
    for (unsigned position = 0; position < columns.size(); ++position)
      write_column(columns[position], output[position], owners);
    root.setFirstBucket(first_bucket);
    const std::span ends{reinterpret_cast<const char*>(bucket_ends.data()), bucket_ends.size_bytes()};
    root.adoptBucketEnds(refer_to(padded_copy(ends), orphanage, owners));
  };
  return frame{build_frame(rows, columns.size(), fill)};
}

frame frame::of_text(size_t rows, shared_array<char> text, bool ends_run) {
  const auto fill = [&](schema::Frame::Builder root, capnp::Orphanage orphanage, buffer_owners& owners) {
    root.adoptText(refer_to(padded(std::move(text)), orphanage, owners));
    root.setEndsRun(ends_run);
  };
  return frame{build_frame(rows, 0, fill)};
}

frame frame::of_message(shared_array<char> message) {
  auto made = std::make_shared<parts>();
  made->size_bytes = message.size();
  made->reader = open_message(message.span());
  made->root = made->reader->getRoot<schema::Frame>();
  made->flat = std::move(message);
  return frame{std::move(made)};
}

size_t frame::rows() const {
  return parts_ ? parts_->root.getRows() : 0;
}

size_t frame::size_bytes() const {
  return parts_ ? parts_->size_bytes : 0;
}

shared_array<char> frame::text() const {
  return share_data(parts_->root.getText(), parts_);
}

bool frame::ends_run() const {
  return parts_->root.getEndsRun();
}

std::vector<packed_column> frame::columns() const {
  std::vector<packed_column> packed;
  packed.reserve(parts_->root.getColumns().size());
  for (const auto stored : parts_->root.getColumns())
    packed.push_back(read_column(stored, parts_));
  return packed;
}

uint32_t frame::first_bucket() const {
  return parts_->root.getFirstBucket();
}

std::span<const uint32_t> frame::bucket_ends() const {
  return share_data(parts_->root.getBucketEnds(), nullptr).as<uint32_t>().span();
}

shared_array<char> frame::flatten() const {
  return parts_->builder ? flatten_message(parts_->builder->getSegmentsForOutput()) : parts_->flat;
}

void frame::append_to(file& output) const {
  if (parts_->builder)
    append_message(parts_->builder->getSegmentsForOutput(), output);
  else
    output.append(parts_->flat.span());
}

} // namespace volley
