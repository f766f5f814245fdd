import { useRef, useState } from "preact/hooks";
import { asError, ServerError } from "../api/http";
import { readReport, type QueryReport } from "../api/monitor";
import { BrokenResult, runQuery, type Result } from "../api/sql";
import { awaitTask, startTask, stopTask } from "../api/tasks";
import { counted } from "../text/amounts";
import { changesTables, type Submission } from "./statements";

export interface RunSettings {
  engine: string;
  rowLimit: number;
}

export interface Outcome {
  state: "success" | "failed" | "canceled";
  summary: string;
  result?: Result;
  /** Whether the query has more rows than the limit let through. */
  isCut?: boolean;
  error?: Error;
}

export interface Run {
  id: string;
  millis: number;
  report?: QueryReport | null;
  /** Missing while it runs. */
  outcome?: Outcome;
}

function newQueryId(): string {
  return Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(16).padStart(8, "0")).join("-");
}

async function fetchRows(sql: string, context: object, rowLimit: number, signal: AbortSignal): Promise<Outcome> {
  const result = await runQuery(sql, { ...context, sqlOuterLimit: rowLimit + 1 }, signal);
  const isCut = result.rows.splice(rowLimit).length > 0;
  return {
    state: "success",
    summary: `${isCut ? "The first " : ""}${counted(result.rows.length, "row")}`,
    result,
    isCut,
  };
}

async function runTask({ sql, verb }: Submission, context: object, signal: AbortSignal): Promise<Outcome> {
  const id = await startTask(sql, context);
  // A stop that comes too late changes nothing, and the task's status then tells the truth.
  const stop = (): void => void stopTask(id).catch(() => undefined);
  if (signal.aborted) stop();
  else signal.addEventListener("abort", stop);
  const task = await awaitTask(id).finally(() => signal.removeEventListener("abort", stop));
  if (task.statusCode === "FAILED") throw new ServerError(task.errorMsg ?? "The task failed.");
  const deed = verb === "drop" ? "Dropped" : `Wrote ${counted(task.rowsWritten, "row")} to`;
  return { state: "success", summary: `${deed} ${task.dataSource}` };
}

async function execute(
  submission: Submission,
  id: string,
  settings: RunSettings,
  signal: AbortSignal,
): Promise<Outcome> {
  const context = { sqlQueryId: id, engine: settings.engine };
  try {
    if (changesTables(submission)) return await runTask(submission, context, signal);
    return await fetchRows(submission.sql, context, settings.rowLimit, signal);
  } catch (thrown) {
    if (signal.aborted) return { state: "canceled", summary: "Cancelled" };
    const reason = thrown instanceof BrokenResult && (await readReport(id).catch(() => null))?.error;
    return { state: "failed", summary: "Failed", error: reason ? new ServerError(reason) : asError(thrown) };
  }
}

export interface Runner {
  run?: Run;
  /** Gives the finished run. Only one runs at a time: while it does, this gives nothing. */
  start: (
    submission: Submission,
    settings: RunSettings,
  ) => Promise<Required<Pick<Run, "millis" | "outcome">> | undefined>;
  /** Closing the connection is what cancels a query. */
  cancel: () => void;
}

export function useRunner(): Runner {
  const [run, setRun] = useState<Run>();
  const running = useRef<AbortController>();

  const start: Runner["start"] = async (submission, settings) => {
    if (running.current) return undefined;
    const controller = (running.current = new AbortController());
    const id = newQueryId();
    const startMillis = performance.now();
    const update = (changes: Partial<Run>): void =>
      setRun((last) => (last?.id === id ? { ...last, ...changes } : last));
    const follow = async (): Promise<void> => {
      for (let isOver = false; !isOver;) {
        await Promise.race([
          new Promise((resume) => setTimeout(resume, 200)),
          ...(running.current === controller ? [ending] : []),
        ]);
        const hasEnded = running.current !== controller;
        if (!hasEnded) update({ millis: performance.now() - startMillis });
        const report = await readReport(id).catch(() => null);
        update({ report });
        isOver = hasEnded && report?.isOver !== false;
      }
    };

    setRun({ id, millis: 0 });
    const ending = execute(submission, id, settings, controller.signal).then((outcome) => {
      running.current = undefined;
      const ended = { millis: performance.now() - startMillis, outcome };
      update(ended);
      return ended;
    });
    void follow();
    return ending;
  };

  return { run, start, cancel: () => running.current?.abort() };
}
