import { isNumeric, isTemporal, type Cell, type Result } from "../api/sql";

export type ChartKind = "bar" | "line" | "scatter";

/** Columns are named by position. */
export interface ChartChoice {
  kind: ChartKind;
  x: number;
  y: number;
  split?: number;
}

export interface Series {
  name: string;
  points: { x: number; y: number }[];
}

export interface ChartData {
  axis: "time" | "linear" | "category";
  /** On a category axis, a point's `x` is a position among these. */
  labels: string[];
  series: Series[];
  /** What was summed or left out. */
  notes: string[];
}

const mostSeries = 10;
const mostCategories = 200;

/** The last number against the first time or text, split by a further text. Nothing if there is no number. */
export function likelyChart({ columns }: Result): ChartChoice | undefined {
  const y = columns.findLastIndex(isNumeric);
  if (y < 0) return undefined;
  const time = columns.findIndex(isTemporal);
  const [text, furtherText] = columns.flatMap((column, index) =>
    isNumeric(column) || isTemporal(column) ? [] : [index],
  );
  if (time >= 0) return { kind: "line", x: time, y, split: text };
  if (text !== undefined) return { kind: "bar", x: text, y, split: furtherText };
  return { kind: y === 0 ? "bar" : "line", x: 0, y };
}

function axisFor({ columns }: Result, { kind, x }: ChartChoice): ChartData["axis"] {
  const column = columns[x];
  if (column && isTemporal(column)) return "time";
  return column && isNumeric(column) && kind !== "bar" ? "linear" : "category";
}

const asNumber = (cell: Cell): number => (cell === null ? NaN : Number(cell));

function summedByX(points: Series["points"]): Series["points"] {
  const sums = new Map<number, number>();
  for (const { x, y } of points) sums.set(x, (sums.get(x) ?? 0) + y);
  return [...sums].map(([x, y]) => ({ x, y })).sort((left, right) => left.x - right.x);
}

const weightOf = (series: Series): number => series.points.reduce((sum, point) => sum + Math.abs(point.y), 0);

export function chartData(result: Result, choice: ChartChoice): ChartData {
  const axis = axisFor(result, choice);
  const notes = new Set<string>();
  const categories = new Map<Cell, number>();
  const positionOf = (cell: Cell): number => {
    if (axis === "time") return Date.parse(String(cell));
    if (axis === "linear") return asNumber(cell);
    if (!categories.has(cell) && categories.size < mostCategories) categories.set(cell, categories.size);
    if (!categories.has(cell)) notes.add(`Only the first ${mostCategories} categories are drawn.`);
    return categories.get(cell) ?? NaN;
  };

  const groups = new Map<Cell, Series>();
  for (const row of result.rows) {
    const point = { x: positionOf(row[choice.x] ?? null), y: asNumber(row[choice.y] ?? null) };
    if (!Number.isFinite(point.x) || !Number.isFinite(point.y)) continue;
    const key = choice.split === undefined ? (result.columns[choice.y]?.name ?? "") : (row[choice.split] ?? null);
    const group = groups.get(key) ?? { name: String(key), points: [] };
    groups.set(key, group);
    group.points.push(point);
  }

  let series = [...groups.values()];
  if (series.length > mostSeries) {
    notes.add(`Only the ${mostSeries} largest of ${series.length} series are drawn.`);
    const weighed = series.map((each) => ({ each, weight: weightOf(each) }));
    series = weighed
      .sort((left, right) => right.weight - left.weight)
      .slice(0, mostSeries)
      .map(({ each }) => each);
  }
  if (choice.kind !== "scatter") {
    for (const each of series) {
      const summed = summedByX(each.points);
      if (summed.length < each.points.length) notes.add("Rows with the same X are summed.");
      each.points = summed;
    }
  }
  return { axis, labels: [...categories.keys()].map(String), series, notes: [...notes] };
}
