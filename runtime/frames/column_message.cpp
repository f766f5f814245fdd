#include "runtime/frames/column_message.hpp"

#include "runtime/base/error.hpp"

#include <capnp/orphan.h>

namespace volley {
namespace {

constexpr size_t most_data_bytes = (size_t{1} << 29U) - 1;

class column_writer {
public:
  column_writer(capnp::Orphanage orphanage, buffer_owners& owners) : orphanage_{orphanage}, owners_{owners} {}

  void write(const packed_column& packed, schema::Column::Builder output) {
    output.setRows(packed.rows);
    output.adoptNulls(refer(packed.nulls));
    switch (packed.shape) {
    case layout::integers:
      write(packed.numbers, output.initIntegers());
      break;
    case layout::reals:
      write(packed.numbers, output.initReals());
      break;
    case layout::texts:
      write_texts(packed, output);
      break;
    case layout::lists:
      output.initLists().adoptOffsets(refer(packed.offsets));
      write(packed.children.front(), output.getLists().initElements());
      break;
    case layout::structs:
      output.initStructs(packed.children.size());
      for (unsigned member = 0; member < packed.children.size(); ++member)
        write(packed.children[member], output.getStructs()[member]);
      break;
    }
  }

private:
  template <class T>
  capnp::Orphan<capnp::Data> refer(const shared_array<T>& values) {
    return refer_to(values.template as<char>(), orphanage_, owners_);
  }

  void write(const packed_integers& numbers, schema::PackedIntegers::Builder output) {
    output.setMin(numbers.min);
    output.setMax(numbers.max);
    output.adoptData(refer(numbers.data));
  }

  void write_texts(const packed_column& packed, schema::Column::Builder output) {
    if (!packed.dictionary) {
      output.initTexts().adoptOffsets(refer(packed.offsets));
      output.getTexts().adoptBytes(refer(packed.bytes));
      return;
    }
    const packed_column entries{.shape = layout::texts,
                                .rows = packed.dictionary->size(),
                                .offsets = packed.dictionary->shared_positions(),
                                .bytes = packed.dictionary->shared_bytes()};
    write(packed.numbers, output.initCodedTexts().initCodes());
    write(entries, output.getCodedTexts().initDictionary());
  }

  capnp::Orphanage orphanage_;
  buffer_owners& owners_;
};

void require(bool holds) {
  if (!holds)
    throw query_error{error_category::runtime_failure, "A column's buffers do not fit its number of rows."};
}

packed_integers read_integers(schema::PackedIntegers::Reader input, size_t rows,
                              const std::shared_ptr<const void>& message) {
  packed_integers numbers{input.getMin(), input.getMax(), share_data(input.getData(), message)};
  require(numbers.data.size() == rows * numbers.width());
  return numbers;
}

} // namespace

capnp::Orphan<capnp::Data> refer_to(const shared_array<char>& bytes, capnp::Orphanage orphanage,
                                    buffer_owners& owners) {
  if (bytes.empty())
    return {};
  if (bytes.size() > most_data_bytes)
    throw query_error{error_category::invalid_input, "A few rows hold more than 512 MiB in one column."}
        .fault("RowTooLarge");
  owners.push_back(bytes.owner());
  return orphanage.referenceExternalData({reinterpret_cast<const capnp::byte*>(bytes.data()), bytes.size()});
}

shared_array<char> share_data(capnp::Data::Reader data, const std::shared_ptr<const void>& message) {
  if (data.size() == 0)
    return {};
  return {message, reinterpret_cast<const char*>(data.begin()), data.size()};
}

void write_column(const packed_column& packed, schema::Column::Builder output, buffer_owners& owners) {
  column_writer{capnp::Orphanage::getForMessageContaining(output), owners}.write(packed, output);
}

packed_column read_column(schema::Column::Reader input, const std::shared_ptr<const void>& message) {
  packed_column packed{.rows = input.getRows(), .nulls = share_data(input.getNulls(), message).as<uint8_t>()};
  require(packed.nulls.empty() || packed.nulls.size() == packed.rows);
  switch (input.which()) {
  case schema::Column::INTEGERS:
    packed.numbers = read_integers(input.getIntegers(), packed.rows, message);
    break;
  case schema::Column::REALS:
    packed.shape = layout::reals;
    packed.numbers = read_integers(input.getReals(), packed.rows, message);
    break;
  case schema::Column::TEXTS:
    packed.shape = layout::texts;
    packed.offsets = share_data(input.getTexts().getOffsets(), message).as<uint32_t>();
    packed.bytes = share_data(input.getTexts().getBytes(), message);
    require(packed.offsets.size() == packed.rows + 1 && packed.offsets.back() == packed.bytes.size());
    break;
  case schema::Column::CODED_TEXTS:
    packed.shape = layout::texts;
    packed.numbers = read_integers(input.getCodedTexts().getCodes(), packed.rows, message);
    require(input.getCodedTexts().getDictionary().isTexts());
    packed.dictionary =
        std::make_shared<const column>(read_column(input.getCodedTexts().getDictionary(), message).unpack());
    break;
  case schema::Column::LISTS:
    packed.shape = layout::lists;
    packed.offsets = share_data(input.getLists().getOffsets(), message).as<uint32_t>();
    packed.children.push_back(read_column(input.getLists().getElements(), message));
    require(packed.offsets.size() == packed.rows + 1 &&
            packed.offsets.back() == packed.children.front().rows);
    break;
  case schema::Column::STRUCTS:
    packed.shape = layout::structs;
    require(input.getStructs().size() > 0);
    for (const auto member : input.getStructs()) {
      packed.children.push_back(read_column(member, message));
      require(packed.children.back().rows == packed.rows);
    }
    break;
  default:
    throw query_error{error_category::unsupported,
                      "A column's encoding is unknown to this version of Volley."};
  }
  return packed;
}

} // namespace volley
