import type { Cell } from "../api/sql";

export interface Order {
  column: number;
  isDescending: boolean;
}

/** A click on a heading sorts up, then down, then not at all. */
export function nextOrder(order: Order | undefined, column: number): Order | undefined {
  if (order?.column !== column) return { column, isDescending: false };
  return order.isDescending ? undefined : { column, isDescending: true };
}

export function sortLabel(order: Order | undefined, column: number): "ascending" | "descending" | undefined {
  if (order?.column !== column) return undefined;
  return order.isDescending ? "descending" : "ascending";
}

/** NULL comes first, as in SQL. */
function compare(left: Cell, right: Cell): number {
  if (left === null || right === null) return Number(right === null) - Number(left === null);
  return Number(left > right) - Number(left < right);
}

export function sorted<Row>(rows: Row[], order: Order | undefined, keyOf: (row: Row, column: number) => Cell): Row[] {
  if (!order) return rows;
  const sign = order.isDescending ? -1 : 1;
  return [...rows].sort((left, right) => sign * compare(keyOf(left, order.column), keyOf(right, order.column)));
}
