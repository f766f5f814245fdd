#pragma once

#include "runtime/formats/parquet/metadata.hpp"
#include "runtime/formats/parquet/nesting.hpp"

namespace volley::parquet {

/// Appends the pages of one leaf of one row group, and describes them. `output` will lie at `file_offset`.
/// The entries are what `chunk_reader` would give for those pages.
thrift::ChunkMetadata write_chunk(const leaf_entries& entries, const leaf& stored, uint64_t file_offset,
                                  buffer<char>& output);

} // namespace volley::parquet
