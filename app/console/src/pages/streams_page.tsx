import type { JSX } from "preact";
import { useCallback, useState } from "preact/hooks";
import { get, path, send } from "../api/http";
import { Button, Empty, Failure, StateBadge } from "../widgets/controls";
import { Confirmation, Dialog, SpecDialog, type Question } from "../widgets/dialog";
import { useAction, useFetched } from "../widgets/hooks";
import { Listing, numberColumn, type ListColumn } from "../widgets/listing";

interface Stream {
  id: string;
  dataSource: string;
  stream: string;
  state: string;
  suspended: boolean;
  partitions: number;
  aggregateLag: number;
  recentErrors: { message: string }[];
}

const supervisors = "druid/indexer/v1/supervisor";
const pathOf = (id: string): string => supervisors + path`/${id}`;

async function listStreams(): Promise<Stream[]> {
  const ids = await get<string[]>(supervisors);
  return Promise.all(
    ids.map(async (id) => ({ ...(await get<{ payload: Stream }>(`${pathOf(id)}/status`)).payload, id })),
  );
}

const columns: ListColumn<Stream>[] = [
  { title: "State", key: (stream) => stream.state, show: (stream) => <StateBadge state={stream.state} /> },
  { title: "Supervisor", key: (stream) => stream.id },
  { title: "Topic", key: (stream) => stream.stream },
  { title: "Table", key: (stream) => stream.dataSource },
  numberColumn("Partitions", (stream) => stream.partitions),
  numberColumn("Lag", (stream) => stream.aggregateLag),
  { title: "Last error", key: (stream) => stream.recentErrors.at(-1)?.message ?? "", look: "long" },
];

const exampleSpec = {
  type: "kafka",
  spec: {
    dataSchema: {
      dataSource: "events",
      timestampSpec: { column: "timestamp" },
      dimensionsSpec: { useSchemaDiscovery: true },
    },
    ioConfig: {
      topic: "events",
      inputFormat: { type: "json" },
      consumerProperties: { "bootstrap.servers": "HOST:9092" },
      useEarliestOffset: true,
    },
  },
};

const terminating = ({ id }: Stream): Question => ({
  title: `Terminate ${id}?`,
  consequence: "It stops reading, and its spec is forgotten. The table and the stored offsets stay.",
  verb: "Terminate",
  action: () => send("POST", `${pathOf(id)}/terminate`),
});

function Spec({ id }: { id: string }): JSX.Element {
  const { value, error } = useFetched(useCallback(() => get<object>(pathOf(id)), [id]));
  return error ? <Failure error={error} /> : <pre>{JSON.stringify(value, null, 2)}</pre>;
}

export function StreamsPage(): JSX.Element {
  const { value, error, refresh } = useFetched(listStreams, 3000);
  const [refusal, act] = useAction(refresh);
  const [dialog, setDialog] = useState<JSX.Element>();
  const close = (): void => {
    setDialog(undefined);
    refresh();
  };
  const showSpec = (id: string): void =>
    setDialog(
      <Dialog title={id} isWide onClose={close}>
        <Spec id={id} />
      </Dialog>,
    );
  const askForSpec = (): void =>
    setDialog(<SpecDialog title="Start a Kafka supervisor" path={supervisors} example={exampleSpec} onClose={close} />);
  return (
    <div class="list-page">
      <Listing
        title="Streams"
        rows={value}
        error={refusal ?? error}
        columns={columns}
        identify={(stream) => stream.id}
        tools={<Button onClick={askForSpec}>New stream</Button>}
        actions={(stream) => (
          <>
            <Button look="quiet" onClick={() => showSpec(stream.id)}>
              Spec
            </Button>
            <Button
              look="quiet"
              onClick={() => act(() => send("POST", `${pathOf(stream.id)}/${stream.suspended ? "resume" : "suspend"}`))}
            >
              {stream.suspended ? "Resume" : "Suspend"}
            </Button>
            <Button
              look="quiet"
              onClick={() => setDialog(<Confirmation question={terminating(stream)} onClose={close} />)}
            >
              Terminate
            </Button>
          </>
        )}
        whenEmpty={
          <Empty icon="stream">
            <p>No streams. A supervisor reads a Kafka topic into a table.</p>
          </Empty>
        }
      />
      {dialog}
    </div>
  );
}
