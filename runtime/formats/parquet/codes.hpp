#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <stdexcept>
#include <string_view>

/// The numbers by which Parquet's metadata names things. A damaged file may hold any other.
namespace volley::parquet {

/// Starts and ends every file.
inline constexpr std::string_view file_mark = "PAR1";

/// Of a page, or of the values that it stands for.
inline constexpr size_t max_page_bytes = size_t{1} << 30U;

enum class physical_type : int32_t { boolean, int32, int64, int96, float32, float64, bytes, fixed_bytes };

enum class repetition : int32_t { required, optional, repeated };

/// The older way to say what a column's bytes mean.
enum class converted_type : int32_t {
  none = -1,
  text,
  map,
  map_entry,
  list,
  enumeration,
  decimal,
  date,
  time_millis,
  time_micros,
  timestamp_millis,
  timestamp_micros,
  uint8,
  uint16,
  uint32,
  uint64,
  json = 19,
};

enum class encoding : int32_t {
  plain = 0,
  plain_dictionary = 2,
  runs = 3,
  bit_packed = 4,
  delta_integers = 5,
  delta_lengths = 6,
  delta_prefixes = 7,
  dictionary = 8,
  byte_streams = 9,
};

enum class codec : int32_t { none, snappy, gzip, lzo, brotli, hadoop_lz4, zstd, lz4 };

enum class page_type : int32_t { data, index, dictionary, data_v2 };

template <class Code>
constexpr int32_t number_of(Code code) {
  return static_cast<int32_t>(code);
}

/// Bytes that cannot be read. Whoever knows the file and the place turns this into a `query_error`.
class damage : public std::runtime_error {
public:
  template <class... Arguments>
  explicit damage(fmt::format_string<Arguments...> reason, Arguments&&... arguments)
      : std::runtime_error{fmt::format(reason, std::forward<Arguments>(arguments)...)} {}
};

} // namespace volley::parquet
