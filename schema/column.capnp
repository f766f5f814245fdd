@0xd3a1c07be4f25a91;
# Types and values, and columns as they are sent in frames.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("volley::schema");

struct Type {
  kind @0 :UInt8;          # A `type_kind`.
  multiValue @1 :Bool;
  scale @2 :UInt8;
  fields @3 :List(Field);  # A struct's fields, a list's element or a sketch's name.
}

struct Field {
  name @0 :Text;
  type @1 :Type;
}

struct Value {
  union {
    null @0 :Void;
    integer @1 :Int64;
    real @2 :Float64;
    text @3 :Data;
    list @4 :List(Value);
  }
}

struct Interval {
  # Epoch milliseconds; the end is not included.
  start @0 :Int64;
  end @1 :Int64;
}

struct PackedIntegers {
  # Each value is stored as its distance from `min`, in the fewest of 0, 1, 2 or 4 bytes that reach `max`.
  # If 4 are too few, it is stored whole in 8.
  min @0 :Int64;
  max @1 :Int64;
  data @2 :Data;
}

struct Column {
  rows @0 :UInt32;
  nulls @1 :Data;  # A byte for each row; empty if none is NULL.
  union {
    integers @2 :PackedIntegers;
    reals @3 :PackedIntegers;  # Their bits.
    texts :group {
      offsets @4 :Data;  # 32 bits each, one more than there are rows.
      bytes @5 :Data;
    }
    codedTexts :group {
      codes @6 :PackedIntegers;
      dictionary @7 :Column;
    }
    lists :group {
      offsets @8 :Data;
      elements @9 :Column;
    }
    structs @10 :List(Column);
  }
}

struct Frame {
  # A piece of a stage's output.
  rows @0 :UInt32;
  columns @1 :List(Column);
  firstBucket @2 :UInt32;
  bucketEnds @3 :Data;  # After a shuffle, rows are ordered by bucket. 32 bits each: where each bucket ends.
  text @4 :Data;        # Rows in a result format, or a SegmentSummary, in place of columns.
  endsRun @5 :Bool;     # In ordered output: the next rows come from the next partition.
}
