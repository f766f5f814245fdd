import { geometricMean } from "./timing.js";

const [left, width, top, rowHeight] = [90, 560, 56, 26];
const ticks = [0.5, 1, 2, 3, 5, 10, 20, 50];

function positionOf(ratio) {
  const [least, most] = [ticks[0], ticks.at(-1)];
  const clamped = Math.min(Math.max(ratio, least), most);
  return Math.round(left + (width * Math.log(clamped / least)) / Math.log(most / least));
}

function drawFamily([family, ratios], row) {
  const y = top + (row + 0.5) * rowHeight;
  const mean = geometricMean(ratios);
  return [
    `<text x="${left - 10}" y="${y + 4}" text-anchor="end">${family}</text>`,
    ...ratios.map((ratio) => `<circle cx="${positionOf(ratio)}" cy="${y}" r="4" fill="#2a78d6" opacity="0.45"/>`),
    `<rect x="${positionOf(mean) - 1.5}" y="${y - 9}" width="3" height="18" fill="#111"/>`,
    `<text x="${left + width + 52}" y="${y + 4}" text-anchor="end" font-weight="bold">${mean.toFixed(1)}×</text>`,
  ];
}

/** A dot for each query and a bar for each family's geometric mean, on a logarithmic scale. */
export function drawChart(speedups) {
  const families = Object.entries(speedups);
  const bottom = top + families.length * rowHeight;
  const drawTick = (tick) => [
    `<path d="M${positionOf(tick)} ${top}V${bottom}" stroke="${tick === 1 ? "#666" : "#e2e2e2"}"/>`,
    `<text x="${positionOf(tick)}" y="${bottom + 16}" text-anchor="middle" fill="#555">${tick}×</text>`,
  ];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="720" height="${bottom + 28}" font-family="sans-serif" font-size="13">`,
    `<rect width="100%" height="100%" fill="#fff"/>`,
    `<text x="12" y="22" font-size="15" font-weight="bold">Speed-up over the faster of DuckDB and ClickHouse</text>`,
    `<text x="12" y="41" fill="#555">A dot is one query, and a bar is the geometric mean.</text>`,
    ...ticks.flatMap(drawTick),
    ...families.flatMap(drawFamily),
    "</svg>\n",
  ].join("\n");
}
