import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { path, send } from "../api/http";
import { readMonitor, type NodeReport, type QueryReport } from "../api/monitor";
import { lookUpMark } from "../api/sql";
import { stopTask } from "../api/tasks";
import { LiveStageGraph } from "../stages/stage_graph";
import { bytes, duration, moment } from "../text/amounts";
import { Button, Empty, Failure, Meter, StateBadge } from "../widgets/controls";
import { Dialog } from "../widgets/dialog";
import { useAction, useFetched } from "../widgets/hooks";
import { Listing, numberColumn, type ListColumn } from "../widgets/listing";

const nodeColumns: ListColumn<NodeReport>[] = [
  { title: "Name", key: (node) => node.name, show: (node) => <strong>{node.name}</strong> },
  { title: "Role", key: (node) => node.role },
  {
    title: "State",
    key: (node) => node.state,
    show: (node) => (
      <>
        <StateBadge state={node.state} /> {node.problem}
      </>
    ),
  },
  {
    title: "Memory",
    key: (node) => node.memoryUsedBytes,
    show: (node) => (
      <span class="status">
        <Meter share={node.memoryUsedBytes / Math.max(node.memoryLimitBytes, 1)} />
        {bytes(node.memoryUsedBytes)} of {bytes(node.memoryLimitBytes)}
      </span>
    ),
  },
  numberColumn("Threads", (node) => node.threads),
  numberColumn("Slots", (node) => node.slots),
  numberColumn("Running", (node) => node.runningQueries),
  numberColumn("Waiting", (node) => node.waitingQueries),
  numberColumn("Actors", (node) => node.actors),
  {
    title: "Started (UTC)",
    key: (node) => node.startTime,
    show: (node) => (node.startTime > 0 ? moment(node.startTime) : ""),
  },
];

const queryColumns: ListColumn<QueryReport>[] = [
  { title: "State", key: (query) => query.state, show: (query) => <StateBadge state={query.state} /> },
  { title: "Statement", key: (query) => query.sql, show: (query) => <code>{query.sql}</code>, look: "long" },
  { title: "Started (UTC)", key: (query) => query.startTime, show: (query) => moment(query.startTime) },
  numberColumn("Time", (query) => query.millis, duration),
  numberColumn("Rows read", (query) => query.rowsRead),
  numberColumn("Rows out", (query) => query.rowsWritten),
];

const cancel = (query: QueryReport): Promise<unknown> =>
  query.isTask ? stopTask(query.id) : send("DELETE", path`druid/v2/sql/${query.sqlQueryId}`);

export function NodesPage(): JSX.Element {
  const { value, error, refresh } = useFetched(readMonitor, 1000);
  const [refusal, act] = useAction(refresh);
  const [opened, setOpened] = useState<QueryReport>();
  return (
    <div class="list-page">
      <Listing
        title="Nodes"
        rows={value?.nodes}
        error={error}
        columns={nodeColumns}
        identify={(node) => node.name}
        whenEmpty={null}
      />
      <Listing
        title="Queries"
        rows={value?.queries.filter((query) => !query.sql.startsWith(lookUpMark))}
        error={refusal}
        columns={queryColumns}
        identify={(query) => query.id}
        actions={(query) => (
          <>
            {!query.isOver && (
              <Button look="quiet" icon="stop" onClick={() => act(() => cancel(query))}>
                Cancel
              </Button>
            )}
            <Button look="quiet" icon="graph" onClick={() => setOpened(query)}>
              Stages
            </Button>
          </>
        )}
        whenEmpty={
          <Empty icon="prompt">
            <p>No query is running, or has just run.</p>
          </Empty>
        }
      />
      {opened && (
        <Dialog title="Query" isWide onClose={() => setOpened(undefined)}>
          <pre class="brief">{opened.sql}</pre>
          <Failure error={opened.error} />
          <LiveStageGraph sqlQueryId={opened.sqlQueryId} />
        </Dialog>
      )}
    </div>
  );
}
