#pragma once

#include "runtime/formats/parquet/codes.hpp"
#include "runtime/memory/buffer.hpp"

namespace volley::parquet {

/// The `size` bytes that `packed` stands for: in `storage`, unless they were not compressed.
std::string_view decompress(codec used, std::string_view packed, size_t size, buffer<char>& storage);

/// The codec of the files that Volley writes: every reader has it, and it is the quickest of those.
inline constexpr codec written_codec = codec::snappy;

void compress(std::string_view bytes, buffer<char>& packed);

/// Of a page as it is stored.
int32_t checksum_of(std::string_view packed);

} // namespace volley::parquet
