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

struct SegmentColumn {
  name @0 :Text;
  type @1 :C.Type;
  data @2 :C.Column;
  blockBounds @3 :Data;  # Of integers: each block's least and greatest value, 64 bits each.
  checksum @4 :UInt64;   # XXH3 over `data` and `blockBounds`.
}

struct Segment {
  rows @0 :UInt32;
  blockRows @1 :UInt32;
  columns @2 :List(SegmentColumn);
  checksum @3 :UInt64;  # XXH3 over the two counts and the columns' names and types.
}
