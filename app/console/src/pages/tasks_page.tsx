import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { listTasks, type Task } from "../api/tasks";
import { duration, moment } from "../text/amounts";
import { Button, Empty, StateBadge } from "../widgets/controls";
import { Dialog, SpecDialog } from "../widgets/dialog";
import { useFetched } from "../widgets/hooks";
import { Listing, numberColumn, type ListColumn } from "../widgets/listing";
import { TaskView } from "./task_view";

const columns: ListColumn<Task>[] = [
  { title: "State", key: (task) => task.statusCode, show: (task) => <StateBadge state={task.statusCode} /> },
  { title: "Table", key: (task) => task.dataSource, look: "long" },
  { title: "Type", key: (task) => task.type },
  { title: "Started (UTC)", key: (task) => task.createdTime, show: (task) => moment(task.createdTime) },
  numberColumn(
    "Duration",
    (task) => task.duration,
    (millis) => (millis < 0 ? "" : duration(millis)),
  ),
  numberColumn("Rows", (task) => task.rowsWritten),
  { title: "Id", key: (task) => task.id, look: "long" },
];

const exampleSpec = {
  type: "index_parallel",
  spec: {
    ioConfig: {
      inputSource: { type: "inline", data: "timestamp,movie,tags\n2024-05-01,Metropolis,silent|sci-fi" },
      inputFormat: { type: "csv", findColumnsFromHeader: true, listDelimiter: "|" },
      appendToExisting: true,
    },
    dataSchema: {
      dataSource: "example",
      timestampSpec: { column: "timestamp" },
      dimensionsSpec: { dimensions: ["movie", "tags"] },
    },
  },
};

export function TasksPage(): JSX.Element {
  const { value, error, refresh } = useFetched(listTasks, 2000);
  const [openedId, setOpenedId] = useState<string>();
  const [isSubmitting, setSubmitting] = useState(false);
  const close = (): void => {
    setOpenedId(undefined);
    setSubmitting(false);
    refresh();
  };
  return (
    <div class="list-page">
      <Listing
        title="Tasks"
        rows={value}
        error={error}
        columns={columns}
        identify={(task) => task.id}
        tools={<Button onClick={() => setSubmitting(true)}>Submit a spec</Button>}
        actions={(task) => (
          <Button look="quiet" icon="search" onClick={() => setOpenedId(task.id)}>
            Details
          </Button>
        )}
        whenEmpty={
          <Empty icon="check">
            <p>
              Every load is a task. <a href="#load">Load data</a>
            </p>
          </Empty>
        }
      />
      {openedId && (
        <Dialog title="Task" isWide onClose={close}>
          <TaskView id={openedId} />
        </Dialog>
      )}
      {isSubmitting && (
        <SpecDialog
          title="Submit an ingestion spec"
          path="druid/indexer/v1/task"
          example={exampleSpec}
          onClose={close}
        />
      )}
    </div>
  );
}
