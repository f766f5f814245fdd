#include "runtime/formats/parquet/compression.hpp"

#include "runtime/formats/padded_text.hpp"

#include <brotli/decode.h>
#include <endian.h>
#include <isa-l/crc.h>
#include <lz4.h>
#include <snappy-c.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <array>

namespace volley::parquet {
namespace {

// Each of these says whether `packed` fills `output` exactly.

bool unpack_snappy(std::string_view packed, std::span<char> output) {
  size_t size = output.size();
  return ::snappy_uncompress(packed.data(), packed.size(), output.data(), &size) == SNAPPY_OK &&
         size == output.size();
}

bool unpack_gzip(std::string_view packed, std::span<char> output) {
  constexpr int either_header = 32;
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size()),
                  .next_out = reinterpret_cast<Bytef*>(output.data()),
                  .avail_out = static_cast<uInt>(output.size())};
  if (inflateInit2(&stream, MAX_WBITS + either_header) != Z_OK)
    throw std::bad_alloc{};
  int status = ::inflate(&stream, Z_FINISH);
  while (status == Z_STREAM_END && stream.avail_out > 0 && ::inflateReset(&stream) == Z_OK)
    status = ::inflate(&stream, Z_FINISH); // A page may hold several members.
  ::inflateEnd(&stream);
  return status == Z_STREAM_END && stream.avail_out == 0;
}

bool unpack_brotli(std::string_view packed, std::span<char> output) {
  size_t size = output.size();
  return ::BrotliDecoderDecompress(packed.size(), reinterpret_cast<const uint8_t*>(packed.data()), &size,
                                   reinterpret_cast<uint8_t*>(output.data())) ==
             BROTLI_DECODER_RESULT_SUCCESS &&
         size == output.size();
}

bool unpack_zstd(std::string_view packed, std::span<char> output) {
  return ::ZSTD_decompress(output.data(), output.size(), packed.data(), packed.size()) == output.size();
}

bool unpack_lz4(std::string_view packed, std::span<char> output) {
  const auto size = static_cast<int>(output.size());
  return ::LZ4_decompress_safe(packed.data(), output.data(), static_cast<int>(packed.size()), size) == size;
}

/// Blocks that each follow their unpacked and their packed size.
bool unpack_hadoop_lz4(std::string_view packed, std::span<char> output) {
  std::array<uint32_t, 2> sizes{};
  while (packed.size() >= sizeof sizes) {
    std::memcpy(sizes.data(), packed.data(), sizeof sizes);
    packed.remove_prefix(sizeof sizes);
    const size_t unpacked_bytes = be32toh(sizes[0]);
    const size_t packed_bytes = be32toh(sizes[1]);
    if (unpacked_bytes > output.size() || packed_bytes > packed.size() ||
        !unpack_lz4(packed.substr(0, packed_bytes), output.first(unpacked_bytes)))
      return false;
    packed.remove_prefix(packed_bytes);
    output = output.subspan(unpacked_bytes);
  }
  return output.empty();
}

bool unpack(codec used, std::string_view packed, std::span<char> output) {
  switch (used) {
  case codec::snappy:
    return unpack_snappy(packed, output);
  case codec::gzip:
    return unpack_gzip(packed, output);
  case codec::brotli:
    return unpack_brotli(packed, output);
  case codec::hadoop_lz4: // Some writers gave this number to bare blocks.
    return unpack_hadoop_lz4(packed, output) || unpack_lz4(packed, output);
  case codec::zstd:
    return unpack_zstd(packed, output);
  case codec::lz4:
    return unpack_lz4(packed, output);
  case codec::lzo:
    throw damage{"LZO compression is not supported."};
  default:
    throw damage{"Compression codec {} is unknown.", number_of(used)};
  }
}

} // namespace

std::string_view decompress(codec used, std::string_view packed, size_t size, buffer<char>& storage) {
  if (used == codec::none)
    return packed;
  storage.clear();
  storage.resize(size);
  if (size > 0 && !unpack(used, packed, storage))
    throw damage{"The compressed data is damaged."};
  return text_of(storage);
}

void compress(std::string_view bytes, buffer<char>& packed) {
  size_t size = ::snappy_max_compressed_length(bytes.size());
  packed.clear();
  packed.resize(size);
  ::snappy_compress(bytes.data(), bytes.size(), packed.data(), &size);
  packed.resize(size);
}

int32_t checksum_of(std::string_view packed) {
  return static_cast<int32_t>(
      ::crc32_gzip_refl(0, reinterpret_cast<const unsigned char*>(packed.data()), packed.size()));
}

} // namespace volley::parquet
