/** A place in a statement. Lines and columns count from 1, columns in code points, and the end is included. */
export interface Place {
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

export class ServerError extends Error {
  constructor(
    message: string,
    readonly hint = "",
    readonly place?: Place,
  ) {
    super(message);
  }
}

interface ErrorBody {
  error?: string;
  errorMessage?: string;
  context?: Partial<Record<keyof Place | "message" | "hint", string>>;
}

export function errorIn(status: number, text: string): ServerError {
  let body: ErrorBody;
  try {
    body = JSON.parse(text) as ErrorBody;
  } catch {
    return new ServerError(`The server answered with status ${status}.`);
  }
  const { message, hint, line, column, endLine = line, endColumn = column } = body.context ?? {};
  const place = line
    ? { line: Number(line), column: Number(column), endLine: Number(endLine), endColumn: Number(endColumn) }
    : undefined;
  return new ServerError(message ?? body.errorMessage ?? body.error ?? `Status ${status}.`, hint, place);
}

export function asError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}

export const unreachable = "The server cannot be reached.";

/** Paths are relative, so that the console works under a proxy's prefix. A login in the page's address is dropped. */
export function addressOf(path: string): URL {
  return new URL(path, location.origin + location.pathname);
}

/** A path whose variable parts are escaped. */
export function path(fixed: TemplateStringsArray, ...parts: string[]): string {
  return String.raw(fixed, ...parts.map(encodeURIComponent));
}

/** Throws unless the answer is a success. */
export async function send(method: string, to: string, body?: string, signal?: AbortSignal): Promise<Response> {
  let response: Response;
  try {
    response = await fetch(addressOf(to), { method, body, signal, headers: { "Content-Type": "application/json" } });
  } catch (thrown) {
    throw signal?.aborted ? thrown : new ServerError(unreachable);
  }
  if (!response.ok) throw errorIn(response.status, await response.text());
  return response;
}

export async function get<Answer>(from: string): Promise<Answer> {
  return (await (await send("GET", from)).json()) as Answer;
}

export async function post<Answer>(to: string, body: object, signal?: AbortSignal): Promise<Answer> {
  return (await (await send("POST", to, JSON.stringify(body), signal)).json()) as Answer;
}
