import { post, send, ServerError } from "./http";

/** A DECIMAL that a double would round. It is shown by its digits, and compared and drawn as a number. */
export class LongDecimal {
  constructor(private readonly digits: string) {}

  toString(): string {
    return this.digits;
  }

  valueOf(): number {
    return Number(this.digits);
  }
}

/** Whole numbers that a double cannot hold are `bigint`s. Arrays and JSON arrive as text. */
export type Cell = string | number | bigint | LongDecimal | boolean | null;

export interface Column {
  name: string;
  type: string;
}

export interface Result {
  columns: Column[];
  rows: Cell[][];
}

export const isNumeric = (column: Column): boolean =>
  ["BIGINT", "INTEGER", "SMALLINT", "TINYINT", "DOUBLE", "FLOAT", "REAL", "DECIMAL"].includes(column.type);

export const isTemporal = (column: Column): boolean => column.type === "TIMESTAMP" || column.type === "DATE";

function keepEveryDigit(_key: string, value: unknown, token?: { source?: string }): unknown {
  if (typeof value !== "number") return value;
  const source = token?.source ?? "";
  if (/^-?\d+$/.test(source)) return Number.isSafeInteger(value) ? value : BigInt(source);
  return /^-?[\d.]{17,}$/.test(source) && source !== String(value) ? new LongDecimal(source) : value;
}

function parseRow(line: string): Cell[] {
  return JSON.parse(line, /[\d.]{16}/.test(line) ? keepEveryDigit : undefined) as Cell[];
}

async function readRows(response: Response): Promise<Cell[][]> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  const rows: Cell[][] = [];
  let unfinished = "";
  for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) {
    const lines = piece.value.split("\n");
    lines[0] = unfinished + (lines[0] ?? "");
    unfinished = lines.pop() ?? "";
    for (const line of lines) if (line !== "") rows.push(parseRow(line));
  }
  return rows;
}

/** The server breaks the connection off when a query fails after its first rows; its report has the reason. */
export class BrokenResult extends ServerError {
  constructor() {
    super("The result was broken off.");
  }
}

export async function runQuery(query: string, context: object = {}, signal?: AbortSignal): Promise<Result> {
  const request = { query, context, resultFormat: "arrayLines", header: true, sqlTypesHeader: true };
  const response = await send("POST", "druid/v2/sql", JSON.stringify(request), signal);
  const rows = await readRows(response).catch((thrown: unknown) => {
    throw signal?.aborted ? thrown : new BrokenResult();
  });
  const [names = [], types = []] = rows.splice(0, 2);
  return { columns: names.map((name, index) => ({ name: String(name), type: String(types[index]) })), rows };
}

/** Marks the console's own look-ups, which lists of queries leave out. */
export const lookUpMark = "/* console */ ";

export function lookUp<Row>(query: string): Promise<Row[]> {
  return post<Row[]>("druid/v2/sql", { query: lookUpMark + query });
}
