@0xc18b5e72f09a4d67;
# A query as workers run it: stages, each a source, then steps, then an output. Columns go by position.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("volley::schema");

using C = import "column.capnp";

struct QueryPlan {
  stages @0 :List(Stage);  # Each comes after those that it reads; the last one's output goes to the controller.
  rankings @1 :List(Ranking);
  frameBytes @2 :UInt32 = 1048576;  # The size at which an output is cut into a frame.
  alwaysSpill @3 :Bool;             # Treats memory as short, so that tests reach the spilling code.
}

struct Stage {
  source @0 :Source;
  steps @1 :List(Step);
  output @2 :Output;
  singlePartition @3 :Bool;  # Must run as one partition on one worker.
  estimatedRows @4 :Float64; # The most rows at any point of the pipeline; a small stage needs few partitions.
  description @5 :Text;      # One line, for EXPLAIN and reports.
}

struct Expression {
  type @0 :C.Type;
  union {
    column @1 :UInt32;
    literal @2 :C.Value;
    call :group {
      function @3 :Text;
      arguments @4 :List(Expression);
    }
  }
}

struct Ranking {
  # Numbers the distinct texts of some stored columns 0, 1, 2... in text order. A scan can give these ranks in
  # place of the texts, so that grouping, joining and sorting work on small dense integers.
  sources @0 :List(RankedColumn);
  struct RankedColumn {
    column @0 :Text;
    files @1 :List(Text);
  }
}

struct Bounds {
  # A promise about a column's values, from statistics. A broken promise is an internal error.
  nullable @0 :Bool = true;
  union {
    unknown @1 :Void;
    range :group {  # Of any type laid out as integers. Both ends are included.
      min @2 :Int64;
      max @3 :Int64;
    }
    ranksOf @4 :UInt32;  # Index into `QueryPlan.rankings`.
  }
}

struct Source {
  union {
    table @0 :TableScan;
    external @1 :ExternalScan;
    values @2 :Values;
    stream @3 :List(UInt32);  # The rows of these stages as they arrive; each has a `spread` output.
    groups @4 :UInt32;        # Finishes that stage's `aggregate` output: the keys, then the aggregates.
    join @5 :PartitionedJoin;
    sorted @6 :SortedMerge;
    ranking @7 :UInt32;       # Builds that ranking and gives no rows. Stages that use the ranking wait for it.
    window @8 :Window;
  }
}

struct TableScan {
  segments @0 :List(ScannedSegment);
  columns @1 :List(ScannedColumn);
  filters @2 :List(Expression);  # Over `columns`; all must be true. The cheapest and most selective come first.
  outputCount @3 :UInt32;        # The first so many columns are passed on; the rest serve only the filters.

  struct ScannedSegment {
    file @0 :Text;                # Relative to deep storage.
    rows @1 :UInt64;
    visible @2 :List(C.Interval); # If not empty, rows whose __time lies outside all of these were replaced.
  }
  struct ScannedColumn {
    name @0 :Text;           # A segment without it gives NULLs. A column may be listed twice.
    type @1 :C.Type;         # The table's type, to which a segment's own is converted.
    ranking @2 :Int32 = -1;  # If set, text comes as BIGINT ranks, and multi-value text as lists of them.
  }
}

struct ExternalScan {
  inputSource @0 :Text;  # Druid's JSON, with files already listed and checked against the read roots.
  inputFormat @1 :Text;
  columns @2 :List(C.Field);
  removeNullBytes @3 :Bool;
  maxParseExceptions @4 :Int64;
  filters @5 :List(Expression);  # Over `columns`. They only skip files and row groups; a step filters the rest.
}

struct Values {
  types @0 :List(C.Type);
  rows @1 :List(List(C.Value));
}

enum JoinKind {
  inner @0;
  left @1;    # Keeps probe rows that match nothing.
  right @2;   # Keeps build rows that match nothing. Partitioned joins only.
  full @3;    # Partitioned joins only.
  semi @4;    # Each probe row that matches, once.
  anti @5;    # Each probe row that matches nothing.
  mark @6;    # Each probe row once, with a last BOOLEAN column that says whether it matches; never NULL.
  single @7;  # Like `left`, but a second match is an error.
}

struct Join {
  # Gives `probeOutput`, then `buildOutput`. With no keys, every pair of rows is a candidate.
  kind @0 :JoinKind;
  probeKeys @1 :List(UInt32);  # Each has the layout of its build key. A multi-value key must hold at most one value.
  buildKeys @2 :List(UInt32);
  nullsMatch @3 :List(Bool);   # For each key: IS NOT DISTINCT FROM in place of `=`. Empty means none.
  residual @4 :Expression;     # Optional. Over all the probe columns followed by all the build columns.
  probeOutput @5 :List(UInt32);
  buildOutput @6 :List(UInt32);
  probeTypes @7 :List(C.Type);
  buildTypes @8 :List(C.Type);
}

struct PartitionedJoin {
  # Both stages have a `shuffle` output on their keys, with the same `bucketBits`.
  probeStage @0 :UInt32;
  buildStage @1 :UInt32;
  join @2 :Join;
  sortMerge @3 :Bool;
}

struct SortedMerge {
  # Merges a stage's `sort` output. The order is cut into runs, which go to this stage's partitions in turn;
  # `filter`, `project`, `explode`, `decode` and `probe` steps keep it for a `result` output.
  stage @0 :UInt32;
  offset @1 :UInt64;
  limit @2 :Int64 = -1;
  rowsPerSegment @3 :UInt64;
  # If not 0, each run is one batch of at most this many rows that agree on the first sort key.
}

struct Window {
  # Computes window functions over a stage whose `shuffle` output is on `partitionKeys`. Gives `output`, then the
  # functions.
  stage @0 :UInt32;
  types @1 :List(C.Type);
  partitionKeys @2 :List(UInt32);
  order @3 :List(SortKey);
  functions @4 :List(Function);
  output @5 :List(UInt32);
  timeZone @6 :Text;  # For distances in months.

  struct Function {
    call @0 :Aggregation.Aggregate;
    distinct @1 :Bool;
    ignoreNulls @2 :Bool;
    frameUnit @3 :UInt8;  # A `frame_unit`.
    frameStart @4 :Bound;
    frameEnd @5 :Bound;
    frameExclusion @6 :UInt8;  # A `frame_exclusion`.
  }

  struct Bound {
    distance @0 :C.Value;  # From the current row; NULL is unbounded.
    countsMonths @1 :Bool;
  }
}

struct Step {
  union {
    filter @0 :Expression;
    project @1 :List(Expression);
    explode @2 :Explode;
    probe :group {  # A hash join with the whole of a stage that has a `broadcast` output.
      buildStage @3 :UInt32;
      join @4 :Join;
    }
    limit :group {  # Within each partition.
      offset @5 :UInt64;
      count @6 :Int64 = -1;
    }
    decode :group {  # Turns a column of ranks, or of lists of them, back into text, in its place.
      column @7 :UInt32;
      ranking @8 :UInt32;
    }
    contenders @9 :Contenders;
  }
}

struct Contenders {
  # May drop each row that `count` rows with the same keys come strictly before.
  keys @0 :List(Aggregation.Input);
  order @1 :SortKey;  # A number or a time.
  count @2 :UInt32;
}

struct Explode {
  # Repeats each row for each element of a list or multi-value column. Gives `output`, then the element.
  column @0 :UInt32;
  output @1 :List(UInt32);
  keepEmpty @2 :Bool;      # A NULL or empty list gives one row with NULL, in place of none.
  refuseSeveral @3 :Bool;  # A row with several elements is an error.
  name @4 :Text;           # For that error.
  withOrdinal @5 :Bool;    # One more column gives the element's place in its list, from 1.
}

struct Output {
  union {
    spread @0 :Void;     # Each frame goes to any one partition of each reading stage. May have several readers.
    broadcast @1 :Void;  # Every frame goes to each worker of each reading stage. May have several readers.
    shuffle :group {
      keys @2 :List(UInt32);
      bucketBits @3 :UInt8;  # 0 to 10; a bucket's build side should fit in the processor's cache.
    }
    aggregate @4 :Aggregation;
    sort @5 :Sort;
    result @6 :Result;
    segments @7 :SegmentOutput;
    none @8 :Void;
    files @9 :FileOutput;
  }
}

struct Aggregation {
  # With no keys there is exactly one group. With no aggregates it finds the distinct keys.
  keys @0 :List(Input);  # A list is one key; explode a multi-value column first.
  aggregates @1 :List(Aggregate);
  estimatedGroups @2 :Float64;
  estimatedRows @3 :Float64;

  struct Input {
    column @0 :UInt32;
    type @1 :C.Type;
    bounds @2 :Bounds;
  }
  struct Aggregate {
    function @0 :Text;
    arguments @1 :List(Input);
    constants @2 :List(C.Value);
    filterColumn @3 :Int32 = -1;  # If set, only rows where this BOOLEAN column is true count.
    resultType @4 :C.Type;
  }
}

struct SortKey {
  column @0 :UInt32;
  descending @1 :Bool;
  nullsLast @2 :Bool;
}

struct Sort {
  keys @0 :List(SortKey);
  keepRows @1 :Int64 = -1;  # If set, only the first so many rows of the whole order are needed.
}

struct Result {
  format @0 :Text;  # One of Druid's result formats.
  columns @1 :List(C.Field);
  timeZone @2 :Text;
  stringifyArrays @3 :Bool = true;
  ordered @4 :Bool;  # The source is `sorted`: read the partitions' frames run by run, in turn.
  escapeFormulas @5 :Bool;
}

struct SegmentOutput {
  # Writes each batch as one segment. A batch holds `columns`, the first of which is __time, and then the start
  # of its rows' time chunk.
  columns @0 :List(C.Field);
  folder @1 :Text;             # Relative to deep storage; no other ingestion writes there.
  order @2 :List(SortKey);     # Within a segment.
  unsorted @3 :List(Text);     # The multi-value columns whose rows keep the order of their values.
  chunkPeriod @4 :Text;        # Empty if one chunk holds all of time.
}

struct FileOutput {
  # Each partition writes its rows to files of its own.
  columns @0 :List(C.Field);
  folder @1 :Text;  # Absolute, and shared by all workers.
  format @2 :UInt8; # An `export_format`.
  timeZone @3 :Text;
  rowsPerFile @4 :UInt64;
  escapeFormulas @5 :Bool;
}
