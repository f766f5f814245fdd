import type { JSX } from "preact";
import { useCallback } from "preact/hooks";
import { lookUp } from "../api/sql";
import { bytes, chunkRange, count, moment } from "../text/amounts";
import { quotedText } from "../text/quoting";
import { Empty, StateBadge } from "../widgets/controls";
import { useFetched } from "../widgets/hooks";
import { Listing, numberColumn, type ListColumn } from "../widgets/listing";

interface Segment {
  segment_id: string;
  datasource: string;
  start: string;
  end: string;
  version: string;
  partition_num: number;
  num_rows: number;
  size: number;
  is_realtime: number;
}

const mostSegments = 10_000;

const listSegments = (table: string): Promise<Segment[]> =>
  lookUp(
    `SELECT segment_id, datasource, "start", "end", version, partition_num, num_rows, "size", is_realtime
     FROM sys.segments WHERE is_active = 1 ${table === "" ? "" : `AND datasource = ${quotedText(table)}`}
     ORDER BY "start" DESC, datasource, partition_num LIMIT ${mostSegments}`,
  );

const stateOf = (segment: Segment): string => (segment.is_realtime ? "realtime" : "published");

const columns: ListColumn<Segment>[] = [
  { title: "Table", key: (segment) => segment.datasource, look: "long" },
  { title: "Time chunk", key: (segment) => segment.start, show: (segment) => chunkRange(segment.start, segment.end) },
  numberColumn("Partition", (segment) => segment.partition_num),
  numberColumn("Rows", (segment) => segment.num_rows),
  numberColumn("Size", (segment) => segment.size, bytes),
  { title: "State", key: stateOf, show: (segment) => <StateBadge state={stateOf(segment)} /> },
  { title: "Version (UTC)", key: (segment) => segment.version, show: (segment) => moment(segment.version) },
];

/** An empty `table` stands for all. */
export function SegmentsPage({ table }: { table: string }): JSX.Element {
  const { value, error } = useFetched(
    useCallback(() => listSegments(table), [table]),
    10_000,
  );
  return (
    <div class="list-page">
      <Listing
        title={table === "" ? "Segments" : `Segments of ${table}`}
        rows={value}
        error={error}
        columns={columns}
        identify={(segment) => segment.segment_id}
        whenEmpty={
          <Empty icon="layers">
            <p>No segments.</p>
          </Empty>
        }
      />
      {value?.length === mostSegments && (
        <p class="caption">These are the latest {count(mostSegments)}; sys.segments has them all.</p>
      )}
    </div>
  );
}
