import { get, path } from "./http";

interface Counters {
  rowsRead: number;
  rowsWritten: number;
  bytesWritten: number;
  bytesSpilled: number;
  bytesSentAway: number;
}

export interface Partition extends Counters {
  worker: string;
  state: "working" | "awaiting input" | "awaiting credit" | "suspended" | "finished";
  creditBytes: number;
  heldBytes: number;
}

export interface Stage extends Counters {
  description: string;
  inputs: number[];
  state: "waiting" | "running" | "finished" | "stopped" | "failed";
  workers: number;
  millis: number;
  partitions: Partition[];
}

export interface QueryReport {
  id: string;
  sqlQueryId: string;
  sql: string;
  isTask: boolean;
  state: string;
  isOver: boolean;
  startTime: number;
  millis: number;
  rowsRead: number;
  rowsWritten: number;
  error: string | null;
  stages: Stage[];
}

export interface NodeReport {
  name: string;
  role: string;
  state: string;
  problem: string;
  startTime: number;
  threads: number;
  memoryLimitBytes: number;
  memoryUsedBytes: number;
  slots: number;
  runningQueries: number;
  waitingQueries: number;
  actors: number;
}

export interface Monitor {
  time: number;
  nodes: NodeReport[];
  queries: QueryReport[];
}

export function readMonitor(): Promise<Monitor> {
  return get<Monitor>("volley/v1/monitor");
}

/** Null if the query has not begun, or its report is no longer kept. */
export async function readReport(sqlQueryId: string): Promise<QueryReport | null> {
  return (await get<Monitor>(path`volley/v1/monitor?sqlQueryId=${sqlQueryId}`)).queries[0] ?? null;
}
