@0xe7b2946a1d5c8f03;
# What actors on different nodes may say to each other. Actor handles, plans and frames travel beside these.
#
# `query` numbers one attempt at a query. An edge joins a stage to one of its readers, and is numbered by
# `stage_graph`. It has a channel from each of the stage's partitions to each receiver: a partition of the
# reader, a worker, or the controller. Times are epoch milliseconds, and 0 stands for none.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("volley::schema");

struct OpenQuery {
  # Controller to worker, with the plan and the query's workers: prepare for it, and queue it for a slot.
  query @0 :UInt64;
  ingestion @1 :Bool;
  priority @2 :Int32;
  lane @3 :Text;
  channelCreditBytes @4 :UInt64;
  stages @5 :List(StageSize);
  workers @6 :List(Worker);
  workerIndex @7 :UInt32;  # Of the one that gets this.
  merge @8 :Bool;

  struct StageSize {
    workers @0 :UInt32;
    partitions @1 :UInt32;  # On each worker.
  }
  struct Worker {
    name @0 :Text;
    node @1 :Text;
  }
}

struct QueryOrder {
  # Controller to worker.
  query @0 :UInt64;
  workerIndex @1 :UInt32;
  action @2 :Action;

  enum Action {
    suspend @0;  # Spill, stop working and give up the slot.
    resume @1;   # Queue for a slot again.
    close @2;    # Free everything.
    discard @3;  # Close an ingestion that failed, then answer `QueryClosed`.
    store @4;    # Close an ingestion, make its segments durable in deep storage, then answer `QueryClosed`.
  }
}

struct QueryClosed {
  query @0 :UInt64;
  workerIndex @1 :UInt32;
}

struct SlotNews {
  # Worker to controller.
  query @0 :UInt64;
  workerIndex @1 :UInt32;
  event @2 :Event;

  enum Event {
    granted @0;
    contended @1;  # Others are waiting for such a slot.
    calm @2;       # Nobody is waiting any more.
  }
}

struct StartStage {
  # Stage to worker.
  query @0 :UInt64;
  stage @1 :UInt32;
}

struct PartitionsStarted {
  # Worker to stage, with the partitions.
  workerIndex @0 :UInt32;
}

struct EdgeOrder {
  # Controller to stage to partition. It comes with the receivers once the reader has started, or with none if
  # the reader needs nothing more.
  edge @0 :UInt32;
}

struct ChannelPlace {
  # Partition to receiver: with a frame, or alone after the channel's last frame.
  query @0 :UInt64;
  edge @1 :UInt32;
  writer @2 :UInt32;
  receiver @3 :UInt32;
  earlierFrames @4 :UInt64;  # Shows up a frame that was lost or overtaken when a connection was replaced.
}

struct Credit {
  # Receiver to partition: a frame has been dealt with.
  edge @0 :UInt32;
  receiver @1 :UInt32;
  bytes @2 :UInt64;
  closed @3 :Bool;  # The receiver has finished, so other receivers should get what follows.
}

struct Progress {
  # Partition to stage, when polled and when it finishes.
  partition @0 :UInt32;
  answersPoll @1 :Bool;
  leftInputUnread @2 :Bool;
  report @3 :PartitionReport;
}

struct Failure {
  # Worker or partition to controller.
  query @0 :UInt64;
  stage @1 :Int32 = -1;
  error @2 :Error;
}

struct CancelRequest {
  # To a broker, which answers whether it ran any such query.
  id @0 :Text;
  isTaskId @1 :Bool;  # Or else a `sqlQueryId`.
  user @2 :Text;      # Other users' queries are left alone, unless this one is an admin.
  isAdmin @3 :Bool;
}

struct Greeting {
  # Node to node, with its workers and last its broker: on meeting, and whenever any of this changes.
  node @0 :NodeReport;
  storageMarks @1 :List(Text);  # Two nodes see the same deep storage if they have one in common.
  catalogId @2 :Text;  # Empty on a historical.
  readRoots @3 :List(Text);
  peers @4 :List(Peer);  # Those to which it has a connection of its own.

  struct Peer {
    name @0 :Text;
    problem @1 :Text;  # Why it will not work with that node, if so.
  }
}

# The rest mirror the structs of the same names in C++.

struct Error {
  category @0 :UInt8;
  message @1 :Text;
  hint @2 :Text;
  fault @3 :Text;
  line @4 :UInt32;  # 0 if it names no place.
  column @5 :UInt32;
  endLine @6 :UInt32;
  endColumn @7 :UInt32;
}

struct PartitionReport {
  worker @0 :Text;
  activity @1 :UInt8;
  rowsRead @2 :UInt64;
  rowsWritten @3 :UInt64;
  bytesWritten @4 :UInt64;
  bytesSpilled @5 :UInt64;
  bytesSentAway @6 :UInt64;
  unacknowledgedBytes @7 :UInt64;
  peakUnacknowledgedBytes @8 :UInt64;
  heldBytes @9 :UInt64;
  mailboxDepth @10 :UInt32;
}

struct StageReport {
  description @0 :Text;
  inputs @1 :List(UInt32);
  phase @2 :UInt8;
  workers @3 :UInt32;
  partitions @4 :UInt32;
  startTime @5 :Int64;
  endTime @6 :Int64;
  actors @7 :List(PartitionReport);
}

struct QueryReport {
  queryId @0 :Text;
  sqlQueryId @1 :Text;
  engine @2 :Text;
  sql @3 :Text;
  broker @4 :Text;
  lane @5 :Text;
  priority @6 :Int32;
  isTask @7 :Bool;
  state @8 :UInt8;
  startTime @9 :Int64;
  endTime @10 :Int64;
  sourceRows @11 :UInt64;
  resultRows @12 :UInt64;
  peakConcurrentStages @13 :UInt32;
  slotsGivenUp @14 :UInt32;
  retries @15 :UInt32;
  stages @16 :List(StageReport);
  error @17 :Error;
  isCached @18 :Bool;
  user @19 :Text;
}

struct QueryList {
  queries @0 :List(QueryReport);
}

struct NodeReport {
  name @0 :Text;
  role @1 :UInt8;
  state @2 :UInt8;
  httpPort @3 :UInt16;
  startTime @4 :Int64;
  threads @5 :UInt32;
  memoryLimitBytes @6 :UInt64;
  memoryUsedBytes @7 :UInt64;
  slots @8 :UInt32;
  runningQueries @9 :UInt32;
  waitingQueries @10 :UInt32;
  actors @11 :UInt32;
  spillUsedBytes @12 :UInt64;
  resultCacheBytes @13 :UInt64;
  resultCacheHits @14 :UInt64;
}
