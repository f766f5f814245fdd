#pragma once

#include "runtime/formats/parquet/codes.hpp"

#include <span>
#include <string>
#include <vector>

namespace volley::parquet {

namespace thrift {
class SchemaElement; // NOLINT(readability-identifier-naming): Thrift generates it.
} // namespace thrift

/// What a leaf's values stand for.
enum class meaning : uint8_t {
  always_null,
  boolean,
  integer,
  unsigned_integer,
  real,
  decimal,
  date,
  time,
  timestamp,
  text,
  json,
  uuid,
  bytes,
};

/// How deep in the schema a node lies: the optional or repeated nodes down to it, and the repeated ones.
struct levels {
  uint8_t definition = 0;
  uint8_t repetition = 0;

  levels inside_list() const {
    return {static_cast<uint8_t>(definition + 1), static_cast<uint8_t>(repetition + 1)};
  }
};

/// A stream of plain values. Each row group has a chunk for it.
struct leaf {
  physical_type physical = physical_type::int64;
  meaning means = meaning::integer;
  uint32_t fixed_bytes = 0;
  int32_t scale = 0;
  int32_t precision = 0;
  int64_t units_per_milli = 1;
  levels depth;
};

/// A column or a part of one, without the wrapper nodes that Parquet spells lists and maps with.
struct shape {
  enum class form : uint8_t { single, structure, list, map };

  form kind = form::single;
  std::string name;
  levels depth;                ///< It is not NULL where the definition level reaches this.
  std::vector<shape> children; ///< A list has its element, and a map a structure of key and value.
  size_t first_leaf = 0;
  size_t leaf_count = 1;
  leaf values; ///< Of a single value.
};

/// The top-level columns.
std::vector<shape> read_schema(std::span<const thrift::SchemaElement> elements);

} // namespace volley::parquet
