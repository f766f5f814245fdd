import type { JSX } from "preact";

/** Strokes on a square of 16 units. */
const strokes = {
  prompt: "M3 4l4 4-4 4M9 12.5h4",
  upload: "M8 10V2.5M5 5.5l3-3 3 3M2.5 10v3.5h11V10",
  download: "M8 2.5V10M5 7l3 3 3-3M2.5 10v3.5h11V10",
  table: "M2 3h12v10H2zM2 6.5h12M6 6.5V13",
  layers: "M8 2l6 3-6 3-6-3zM2 8l6 3 6-3M2 11l6 3 6-3",
  check: "M3 8.5l3.5 3.5L13 4.5",
  stream: "M2 5.5c4-4 8 4 12 0M2 10.5c4-4 8 4 12 0",
  server: "M2 2.5h12V7H2zM2 9h12v4.5H2zM4.5 4.75h.5M4.5 11.25h.5",
  play: "M4.5 3l8 5-8 5z",
  stop: "M4 4h8v8H4z",
  chart: "M3.5 13V8M8 13V3M12.5 13V6",
  graph: "M1.5 2.5h4v4h-4zM1.5 9.5h4v4h-4zM10.5 6h4v4h-4zM5.5 4.5l5 3.5-5 3.5",
  clock: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 5v3l2 1.5",
  close: "M4 4l8 8M12 4l-8 8",
  chevron: "M6 4l4 4-4 4",
  folder: "M2 3.5h4.5L8 5.5h6v7H2z",
  file: "M4 2h5l3.5 3.5V14H4zM9 2v3.5h3.5",
  paste: "M5.5 3.5h-2V14h9V3.5h-2M5.5 2h5v3h-5z",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5L14 14",
};

export type IconName = keyof typeof strokes;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={strokes[name]} />
    </svg>
  );
}
