import type { Table } from "../api/catalog";
import { lookUp } from "../api/sql";
import { typedName, typedTable } from "./completion";

export const sampleQuery = (table: Table): string => `SELECT *\nFROM ${typedTable(table)}\nLIMIT 1000`;

const day = 86_400_000;
const grains: [period: string, millis: number][] = [
  ["PT1S", 1000],
  ["PT1M", 60_000],
  ["PT10M", 600_000],
  ["PT1H", 3_600_000],
  ["P1D", day],
  ["P1W", 7 * day],
  ["P1M", 30 * day],
];

/** A first chart: rows over time, or else the commonest values of a text column. */
export async function chartQuery(table: Table): Promise<string> {
  const from = `FROM ${typedTable(table)}`;
  const [times] = await lookUp<{ spread: number | null }>(
    `SELECT TIMESTAMP_TO_MILLIS(MAX(__time)) - TIMESTAMP_TO_MILLIS(MIN(__time)) AS spread FROM ${typedTable(table)}`,
  );
  const spread = times?.spread ?? 0;
  if (spread > 0) {
    const mostPoints = 400;
    const period = grains.find(([, millis]) => spread / millis <= mostPoints)?.[0] ?? "P1Y";
    return `SELECT TIME_FLOOR(__time, '${period}') AS "time", COUNT(*) AS "rows"\n${from}\nGROUP BY 1\nORDER BY 1`;
  }
  const column = table.columns.find(({ type }) => type === "VARCHAR") ?? table.columns.at(-1);
  return `SELECT ${typedName(column?.name ?? "__time")}, COUNT(*) AS "rows"\n${from}\nGROUP BY 1\nORDER BY 2 DESC\nLIMIT 30`;
}
