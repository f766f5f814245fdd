import { get, path, post, send } from "./http";

export interface Task {
  id: string;
  type: string;
  dataSource: string;
  createdTime: string;
  statusCode: "RUNNING" | "SUCCESS" | "FAILED";
  duration: number;
  errorMsg: string | null;
  rowsRead: number;
  rowsWritten: number;
}

export const listTasks = (): Promise<Task[]> => get("druid/indexer/v1/tasks?max=1000");

export async function readTask(id: string): Promise<Task> {
  return (await get<{ status: Task }>(path`druid/indexer/v1/task/${id}/status`)).status;
}

export async function readPayload(id: string): Promise<{ sqlQuery?: string }> {
  return (await get<{ payload: { sqlQuery?: string } }>(path`druid/indexer/v1/task/${id}`)).payload;
}

export async function startTask(query: string, context: object = {}): Promise<string> {
  return (await post<{ taskId: string }>("druid/v2/sql/task", { query, context })).taskId;
}

export async function stopTask(id: string): Promise<void> {
  await send("POST", path`druid/indexer/v1/task/${id}/shutdown`);
}

export async function awaitTask(id: string): Promise<Task> {
  for (let pauseMillis = 25; ; pauseMillis = Math.min(2 * pauseMillis, 500)) {
    const task = await readTask(id);
    if (task.statusCode !== "RUNNING") return task;
    await new Promise((resume) => setTimeout(resume, pauseMillis));
  }
}
