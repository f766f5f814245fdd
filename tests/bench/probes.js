import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { allEngines, withEngines } from "./bench.js";
import { cluster, shuffle } from "./cluster.js";
import { stream } from "./stream.js";
import { startTable, times } from "./table.js";
import { bestOf, geometricMean, race, speedup, timed } from "./timing.js";

const heavyQueries = ["group.unique", "distinct.skewed", "join.uniform", "join.self", "sort.deep"];
const largeJoins = ["join.uniform", "join.composite", "join.text", "join.self"];

function find(queries, path) {
  const [family, name] = path.split(".");
  return queries[family][name];
}

const onTelemetry = (names, options, use) => withEngines(names, "telemetry", { ...options, reuse: true }, use);

/** The best time of each heavy query on one engine. */
function timeHeavyQueries(name, options, prepare) {
  return onTelemetry([name], options, async ({ engines: [engine], queries }) => {
    await prepare?.(engine);
    const found = [];
    for (const path of heavyQueries)
      found.push(await bestOf(options.runs, () => engine.run(engine.dialect(find(queries, path)))));
    return found;
  });
}

/** Copies of the tables with `tenths` of their rows. Each further copy of a row has keys of its own. */
async function resize(engine, tenths) {
  const copies = Array.from({ length: Math.ceil(tenths / 10) }, (_, copy) => `(${copy})`);
  const from = `CROSS JOIN (VALUES ${copies}) AS copies (nth) WHERE MOD(slot, 10) < ${tenths}`;
  await engine.ingest(`REPLACE INTO readings${tenths} OVERWRITE ALL SELECT __time, trace + nth AS trace,
    device + nth AS device, account + nth AS account, site, slot, metric, reading + nth / 1e6 AS reading
    FROM readings ${from} PARTITIONED BY MONTH`);
  await engine.ingest(`REPLACE INTO devices${tenths} OVERWRITE ALL SELECT device + nth AS device, model, gain
    FROM devices ${from} PARTITIONED BY ALL`);
}

function growth(options) {
  return onTelemetry(["Volley"], options, async ({ engines: [engine], queries }) => {
    const sizes = [3, 30];
    for (const tenths of sizes) await resize(engine, tenths);
    const print = startTable("Milliseconds", "0.3× the rows", "3× the rows", "Ratio");
    for (const path of heavyQueries) {
      const found = [];
      for (const tenths of sizes) {
        const resized = find(queries, path).sql.replace(/\b(readings|devices)\b/g, `$1${tenths}`);
        found.push(await bestOf(options.runs, () => engine.run(resized)));
      }
      print(path, ...found, times(found[1] / found[0]));
    }
  });
}

async function threads(options) {
  const one = await timeHeavyQueries("Volley", { ...options, threads: 1 });
  const two = await timeHeavyQueries("Volley", { ...options, threads: 2 });
  const print = startTable("Milliseconds", "1 thread", "2 threads", "Ratio");
  heavyQueries.forEach((path, at) => print(path, one[at], two[at], times(one[at] / two[at])));
}

function interfaces(options) {
  mkdirSync(options.cache, { recursive: true });
  const config = join(options.cache, "no-result-cache.properties");
  writeFileSync(config, "volley.resultCacheSize=0\n");
  const uncached = { ...options, otherFlags: { "--config": config } };
  return onTelemetry(["Volley"], uncached, async ({ engines: [engine], queries }) => {
    const askDrill = (queryType, query) => engine.call("/query.json", { queryType, query });
    const print = startTable("Milliseconds", "Druid's API", "volley sql", "/query.json", "Plan");
    for (const path of heavyQueries) {
      const { sql } = find(queries, path);
      const plan = JSON.parse(await askDrill("SQL", `EXPLAIN PLAN WITHOUT IMPLEMENTATION FOR ${sql}`)).rows[0].json;
      const ways = [
        () => engine.run(sql),
        () => promisify(execFile)(options.volley, ["sql", "--url", `127.0.0.1:${engine.port}`, sql]),
        () => askDrill("SQL", sql),
        () => askDrill("LOGICAL", plan),
      ];
      const found = [];
      for (const ask of ways) found.push(await bestOf(options.runs, ask));
      print(path, ...found);
    }
  });
}

async function memory(options) {
  const megabytes = 128;
  const ample = await timeHeavyQueries("Volley", options);
  const tight = await timeHeavyQueries("Volley", { ...options, memory: `${megabytes}M` });
  const limit = (engine) => engine.run(`SET memory_limit = '${megabytes}MiB'`);
  const peer = await timeHeavyQueries("DuckDB", options, limit).catch(() => heavyQueries.map(() => "fails"));
  const print = startTable("Milliseconds", "Ample", `${megabytes} MiB`, "Ratio", `DuckDB, ${megabytes} MiB`);
  heavyQueries.forEach((path, at) => print(path, ample[at], tight[at], times(tight[at] / ample[at]), peer[at]));
}

function sortMerge(options) {
  return onTelemetry(allEngines, options, async ({ engines, queries }) => {
    engines.at(-1).context.sqlJoinAlgorithm = "sortMerge";
    const print = startTable("Milliseconds", ...allEngines, "Speed-up");
    const ratios = [];
    for (const path of largeJoins) {
      const { best } = await race(engines, find(queries, path), options.runs);
      ratios.push(speedup(best));
      print(path, ...Object.values(best), times(ratios.at(-1)));
    }
    print("Geometric mean", "", "", "", times(geometricMean(ratios)));
  });
}

/** Runs the statements in turn for three seconds, and returns how long each took. */
async function keepAsking(engine, statements) {
  const end = performance.now() + 3000;
  const waits = [];
  while (performance.now() < end)
    for (const statement of statements) waits.push((await timed(() => engine.run(statement))).ms);
  return waits;
}

function clients(options) {
  return onTelemetry(["Volley"], options, async ({ engines: [engine], queries }) => {
    const print = startTable("Load", "Queries/s", "Median ms", "99th pct. ms");
    const measure = async (title, count, statements) => {
      const { ms, result } = await timed(() =>
        Promise.all(Array.from({ length: count }, () => keepAsking(engine, statements))),
      );
      const waits = result.flat().sort((left, right) => left - right);
      print(title, (waits.length * 1000) / ms, ...[0.5, 0.99].map((share) => waits[Math.floor(waits.length * share)]));
    };
    const dashboard = Object.values(queries.dashboard).map(({ sql }) => sql);
    for (const statement of dashboard) await engine.run(statement);
    await measure("SELECT 1", 1, ["SELECT 1"]);
    await measure("Dashboard, 1 client", 1, dashboard);
    await measure("Dashboard, 16 clients", 16, dashboard);
    const point = () => measure("Point query beside a join", 1, [queries.dashboard.point.sql]);
    await Promise.all([point(), keepAsking(engine, [queries.join.self.sql])]);
  });
}

export const probes = { growth, threads, memory, sortMerge, clients, interfaces, stream, cluster, shuffle };
