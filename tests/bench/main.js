import { writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { drawChart } from "./chart.js";
import { compareEngines } from "./comparison.js";
import { probes } from "./probes.js";

const workloads = ["telemetry", "trade", "functions"];

const usage = `Usage: tests/bench/run [OPTION]... [PART]...
Prints the figures of docs/performance.md as Markdown tables. Without a PART it measures all of them.

Parts:
  ${workloads.join(", ")}   a workload beside DuckDB and ClickHouse, with every answer checked
  ${Object.keys(probes).join(", ")}   one property of Volley

Options:
  --only PATTERN   only the queries whose family.name matches this regular expression
  --scale N        1 is ten million rows [1]
  --runs N         timed runs after the first [3]
  --threads N      for every engine [all cores]
  --reuse          keep the tables that were loaded last time
  --rate N         rows a second, for stream [250000]
  --seconds N      how long the stream lasts [300]
  --messages FILE  JSON lines to stream, with the fields of those in stream.js [generated]
  --chart FILE     also draw the speed-ups as SVG
  --volley FILE    [build/volley]
  --cache FOLDER   for generated files and tables, about 15 GB at scale 1 [a temporary folder]`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    only: { type: "string", default: "" },
    scale: { type: "string", default: "1" },
    runs: { type: "string", default: "3" },
    threads: { type: "string", default: String(availableParallelism()) },
    reuse: { type: "boolean", default: false },
    rate: { type: "string", default: "250000" },
    seconds: { type: "string", default: "300" },
    messages: { type: "string" },
    chart: { type: "string" },
    volley: { type: "string", default: join(import.meta.dirname, "../../build/volley") },
    cache: { type: "string", default: join(tmpdir(), "volley-bench") },
    help: { type: "boolean", default: false },
  },
});
const parts = positionals.length > 0 ? positionals : [...workloads, ...Object.keys(probes)];
if (values.help || parts.some((part) => !workloads.includes(part) && !(part in probes))) {
  console.log(usage);
  process.exit(values.help ? 0 : 2);
}

const options = {
  ...values,
  only: new RegExp(values.only),
  scale: Number(values.scale),
  runs: Number(values.runs),
  rate: Number(values.rate),
  seconds: Number(values.seconds),
  threads: Number(values.threads),
};
const speedups = {};
for (const part of parts) {
  console.log(`\n### ${part}\n`);
  if (part in probes) await probes[part](options);
  else
    for (const [family, ratios] of Object.entries(await compareEngines(part, options)))
      (speedups[family] ??= []).push(...ratios);
}
if (options.chart) writeFileSync(options.chart, drawChart(speedups));
