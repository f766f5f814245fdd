import type { ComponentChildren, JSX } from "preact";
import { useCallback, useState } from "preact/hooks";
import { readReport, type QueryReport } from "../api/monitor";
import { readPayload, readTask, stopTask, type Task } from "../api/tasks";
import { StageGraph } from "../stages/stage_graph";
import { counted, duration } from "../text/amounts";
import { Button, Failure, Meter, StateBadge, Tabs } from "../widgets/controls";
import { useAction, useFetched } from "../widgets/hooks";

const views = [
  { name: "Stages", icon: "graph" },
  { name: "Payload", icon: "file" },
] as const;

function Payload({ id }: { id: string }): JSX.Element {
  const { value, error } = useFetched(useCallback(() => readPayload(id), [id]));
  return (
    <div class="payload">
      <Failure error={error} />
      {value?.sqlQuery && <pre>{value.sqlQuery}</pre>}
      {value && <pre>{JSON.stringify({ ...value, sqlQuery: undefined }, null, 2)}</pre>}
    </div>
  );
}

interface Progress {
  task: Task;
  report: QueryReport | null;
}

const whileTaskRuns = ({ task, report }: Progress): number | undefined =>
  task.statusCode === "RUNNING" || report?.isOver === false ? 250 : undefined;

function summaryOf({ task, report }: Progress): string {
  if (task.statusCode === "RUNNING")
    return `${counted(report?.rowsRead ?? task.rowsRead, "row")} read for ${task.dataSource}`;
  if (task.statusCode === "FAILED") return `${task.dataSource} is unchanged`;
  return `Loaded ${counted(task.rowsWritten, "row")} into ${task.dataSource} in ${duration(task.duration)}`;
}

/** Follows a task to its end. */
export function TaskView({ id, whenOver }: { id: string; whenOver?: (task: Task) => ComponentChildren }): JSX.Element {
  const read = useCallback(async () => ({ task: await readTask(id), report: await readReport(id) }), [id]);
  const { value: progress, error } = useFetched(read, whileTaskRuns);
  const [view, setView] = useState<(typeof views)[number]["name"]>("Stages");
  const [refusal, act] = useAction();
  if (!progress) return <Failure error={error} />;
  const { task, report } = progress;
  return (
    <div class="task">
      <div class="task-summary">
        <StateBadge state={task.statusCode} />
        <strong role="status">{summaryOf(progress)}</strong>
        {task.statusCode === "RUNNING" && <Meter />}
        <span class="spring" />
        {task.statusCode === "RUNNING" ? (
          <Button icon="stop" onClick={() => act(() => stopTask(id))}>
            Stop
          </Button>
        ) : (
          whenOver?.(task)
        )}
      </div>
      <Failure error={task.errorMsg ?? refusal ?? error} />
      <header class="bar">
        <Tabs tabs={views} current={view} onChange={setView} />
        <span class="spring" />
        <span class="status">{id}</span>
      </header>
      {view === "Stages" ? <StageGraph report={report} /> : <Payload id={id} />}
    </div>
  );
}
