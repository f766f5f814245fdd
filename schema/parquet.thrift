// The fields of Parquet's metadata that Volley reads or writes. The numbers are those of the format.
// Codes are plain integers here, since a damaged file may hold any; runtime/formats/parquet names them.

namespace cpp volley.parquet.thrift

struct Mark {}

struct Decimal {
  1: required i32 scale
  2: required i32 precision
}

struct TimeUnit {
  1: optional Mark millis
  2: optional Mark micros
  3: optional Mark nanos
}

struct Time {
  1: required bool is_in_utc
  2: required TimeUnit unit
}

struct Integer {
  1: required i8 bit_width
  2: required bool is_signed
}

// At most one field is set.
struct LogicalType {
  1: optional Mark text
  2: optional Mark map_of
  3: optional Mark list_of
  4: optional Mark enumeration
  5: optional Decimal decimal
  6: optional Mark date
  7: optional Time time
  8: optional Time timestamp
  10: optional Integer integer
  11: optional Mark always_null
  12: optional Mark json
  14: optional Mark uuid
  15: optional Mark float16
}

// A node of the schema's tree, which is listed depth first.
struct SchemaElement {
  1: optional i32 physical_type
  2: optional i32 fixed_bytes
  3: optional i32 repetition
  4: required string name
  5: optional i32 child_count
  6: optional i32 converted_type
  7: optional i32 scale
  8: optional i32 precision
  10: optional LogicalType logical_type
}

struct Statistics {
  1: optional binary signed_max
  2: optional binary signed_min
  3: optional i64 null_count
  5: optional binary max
  6: optional binary min
}

struct DataPageHeader {
  1: required i32 value_count
  2: required i32 encoding
  3: required i32 definition_encoding
  4: required i32 repetition_encoding
}

struct DictionaryPageHeader {
  1: required i32 value_count
  2: required i32 encoding
}

struct DataPageHeaderV2 {
  1: required i32 value_count
  4: required i32 encoding
  5: required i32 definition_bytes
  6: required i32 repetition_bytes
  7: optional bool is_compressed
}

struct PageHeader {
  1: required i32 page_type
  2: required i32 uncompressed_bytes
  3: required i32 compressed_bytes
  4: optional i32 crc
  5: optional DataPageHeader data
  7: optional DictionaryPageHeader dictionary
  8: optional DataPageHeaderV2 data_v2
}

struct ChunkMetadata {
  1: required i32 physical_type
  2: required list<i32> encodings
  3: required list<string> path
  4: required i32 codec
  5: required i64 value_count
  6: required i64 uncompressed_bytes
  7: required i64 compressed_bytes
  9: required i64 data_page_offset
  11: optional i64 dictionary_page_offset
  12: optional Statistics statistics
}

struct ColumnChunk {
  1: optional string other_file
  2: i64 file_offset
  3: optional ChunkMetadata metadata
}

struct RowGroup {
  1: required list<ColumnChunk> chunks
  2: required i64 uncompressed_bytes
  3: required i64 row_count
}

struct ColumnOrder {
  1: optional Mark by_type
}

struct FileMetadata {
  1: required i32 version
  2: required list<SchemaElement> schema
  3: required i64 row_count
  4: required list<RowGroup> row_groups
  6: optional string created_by
  7: optional list<ColumnOrder> column_orders
}
