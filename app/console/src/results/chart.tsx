import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  Decimation,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  ScatterController,
  TimeScale,
  Tooltip,
  type ChartConfiguration,
} from "chart.js";
import "chartjs-adapter-luxon";
import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { isNumeric, isTemporal, type Result } from "../api/sql";
import { Empty, Select, type Choices } from "../widgets/controls";
import { chartData, likelyChart, type ChartChoice, type ChartData, type ChartKind } from "./chart_series";

Chart.register(BarController, LineController, ScatterController, BarElement, LineElement, PointElement);
Chart.register(CategoryScale, LinearScale, TimeScale, Decimation, Legend, Tooltip);

const palette = [
  "#5561f0",
  "#f08c3a",
  "#1fae8f",
  "#e0527f",
  "#3aa7e0",
  "#a468e0",
  "#c9a81c",
  "#7f8aa3",
  "#6cb33f",
  "#b5653d",
];

const kinds: Choices = [
  ["bar", "Bars"],
  ["line", "Lines"],
  ["scatter", "Points"],
];

/** The offset in which the server wrote the result's times, so that the axis agrees with the grid. */
function zoneOf({ columns, rows }: Result, x: number): string {
  const column = columns[x];
  const time = column && isTemporal(column) ? rows.find((row) => row[x] !== null)?.[x] : "";
  return `UTC${/[+-]\d\d:\d\d$/.exec(String(time))?.[0] ?? ""}`;
}

function configure(
  result: Result,
  choice: ChartChoice,
  data: ChartData,
  style: CSSStyleDeclaration,
): ChartConfiguration {
  const { kind } = choice;
  const color = style.getPropertyValue("--muted");
  const titled = (column: number): object => ({ display: true, color, text: result.columns[column]?.name });
  const dotRadius = kind === "scatter" || data.series.every((series) => series.points.length <= 60) ? 2.5 : 0;
  const time = {
    adapters: { date: { zone: zoneOf(result, choice.x), locale: "en" } },
    time: { tooltipFormat: "yyyy-MM-dd HH:mm:ss" },
  };
  return {
    type: kind,
    data: {
      labels: data.axis === "category" ? data.labels : undefined,
      datasets: data.series.map(({ name, points }, index) => ({
        label: name,
        data: points,
        borderColor: palette[index],
        backgroundColor: palette[index],
        borderWidth: kind === "line" ? 2 : 0,
        borderRadius: 2,
        maxBarThickness: 72,
        pointRadius: dotRadius,
      })),
    },
    options: {
      animation: false,
      maintainAspectRatio: false,
      parsing: false,
      locale: "en",
      interaction: { mode: "nearest", intersect: false },
      scales: {
        x: {
          type: data.axis,
          ...(data.axis === "time" ? time : {}),
          stacked: kind === "bar",
          title: titled(choice.x),
          grid: { display: false },
          ticks: {
            color,
            autoSkipPadding: data.axis === "category" ? 3 : 28,
            maxRotation: data.axis === "category" ? 50 : 0,
          },
        },
        y: {
          stacked: kind === "bar",
          title: titled(choice.y),
          ticks: { color },
          grid: { color: style.getPropertyValue("--line") },
        },
      },
      plugins: {
        decimation: { enabled: true },
        legend: {
          display: choice.split !== undefined,
          align: "end",
          labels: { color, usePointStyle: true, boxHeight: 7 },
        },
      },
    },
  };
}

function Drawing({ result, choice }: { result: Result; choice: ChartChoice }): JSX.Element {
  const canvas = useRef<HTMLCanvasElement>(null);
  const data = useMemo(() => chartData(result, choice), [result, choice]);
  useEffect(() => {
    if (!canvas.current) return undefined;
    const style = getComputedStyle(canvas.current);
    Chart.defaults.font.family = style.fontFamily;
    const chart = new Chart(canvas.current, configure(result, choice, data, style));
    return () => chart.destroy();
  }, [result, choice, data]);
  const summary = data.series.map(({ name, points }) => `${name} (${points.length})`).join(", ");
  return (
    <>
      <div class="drawing">
        <canvas ref={canvas} role="img" aria-label={`A ${choice.kind} chart of ${summary}`} />
      </div>
      {data.notes.length > 0 && <p class="caption">{data.notes.join(" ")}</p>}
    </>
  );
}

export function ResultChart({ result }: { result: Result }): JSX.Element {
  const [choice, setChoice] = useState(() => likelyChart(result));
  if (!choice) {
    return (
      <Empty icon="chart">
        <p>A chart needs a column of numbers, such as COUNT(*).</p>
      </Empty>
    );
  }
  const all: Choices = result.columns.map((column, index) => [String(index), column.name]);
  const numbers = all.filter((_choice, index) => result.columns[index] && isNumeric(result.columns[index]));
  const change = (changes: Partial<ChartChoice>): void => setChoice({ ...choice, ...changes });
  return (
    <div class="chart">
      <div class="chart-settings">
        <Select
          label="Draw"
          value={choice.kind}
          choices={kinds}
          onChange={(kind) => change({ kind: kind as ChartKind })}
        />
        <Select label="X" value={String(choice.x)} choices={all} onChange={(x) => change({ x: Number(x) })} />
        <Select label="Y" value={String(choice.y)} choices={numbers} onChange={(y) => change({ y: Number(y) })} />
        <Select
          label="Split by"
          value={String(choice.split ?? "")}
          choices={[["", "Nothing"], ...all]}
          onChange={(split) => change({ split: split === "" ? undefined : Number(split) })}
        />
      </div>
      <div class="chart-figure">
        <Drawing result={result} choice={choice} />
      </div>
    </div>
  );
}
