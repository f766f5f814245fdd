@0xa6f40e8c51b7d2c3;
# The segment file, and what the catalog keeps about it.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("volley::schema");

using C = import "column.capnp";

struct ColumnSummary {
  name @0 :Text;
  type @1 :C.Type;
  nullRows @2 :UInt64;
  min @3 :C.Value;
  max @4 :C.Value;
  values @5 :UInt64;
  dictionaryEntries @6 :UInt64;
  plainBytes @7 :UInt64;
  distinctSketch @8 :Data;
}

struct SegmentSummary {
  file @0 :Text;
  interval @1 :C.Interval;
  rows @2 :UInt64;
  fileBytes @3 :UInt64;
  columns @4 :List(ColumnSummary);
}

struct StoredNumbers {
  # Each value is its base plus `step` times a number of `bits` bits. Those follow each other from the lowest
  # bit of `data` on. If `bits` is 64, they are the values themselves.
  min @0 :Int64;
  max @1 :Int64;
  step @2 :UInt32;
  bits @3 :UInt32;
  blockBounds @4 :Data;  # Each block's least and greatest value, 64 bits each.
  data @5 :Data;
  hasBlockBases @6 :Bool;  # Whether a value's base is its block's least, and not `min`.
}

struct FrontCodedTexts {
  # See `front_coded_texts.cpp`.
  count @0 :UInt32;
  longestBytes @1 :UInt32;
  decodedBytes @2 :UInt32;
  groupStarts @3 :Data;  # 32 bits each.
  bytes @4 :Data;
  groupBits @5 :UInt32;
  symbols @6 :Data;  # If not empty, each group is compressed; see `symbol_table.hpp`. 128 bits each.
}

struct StoredValues {
  shape @0 :UInt8;  # A `layout`.
  rows @1 :UInt32;
  nulls @2 :StoredNumbers;
  numbers @3 :StoredNumbers;  # Integers, reals, the codes of text, or the offsets of lists.
  divisor @4 :Float64;        # Each real is its number divided by this. If 0, the number holds its bits.
  dictionary @5 :FrontCodedTexts;
  children @6 :List(StoredValues);  # A list's elements, or a struct's fields.
}

struct SegmentColumn {
  name @0 :Text;
  type @1 :C.Type;
  data @2 :StoredValues;
  checksum @3 :UInt64;  # XXH3 over `data`.
}

struct Segment {
  rows @0 :UInt32;
  blockRows @1 :UInt32;
  columns @2 :List(SegmentColumn);
  checksum @3 :UInt64;  # XXH3 over the two counts and the columns' names and types.
}
