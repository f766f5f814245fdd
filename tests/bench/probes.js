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

async function compareSettings(titles, numerator, denominator) {
  const [above, below] = [await timeHeavyQueries("Volley", numerator), await timeHeavyQueries("Volley", denominator)];
  const print = startTable("Milliseconds", ...titles, "Ratio");
  heavyQueries.forEach((path, at) => print(path, above[at], below[at], times(above[at] / below[at])));
}

function growth(options) {
  const [large, small] = [3, 0.3].map((factor) => ({ ...options, scale: options.scale * factor }));
  return compareSettings([`Scale ${large.scale}`, `Scale ${small.scale}`], large, small);
}

function threads(options) {
  return compareSettings(["1 thread", "2 threads"], { ...options, threads: 1 }, { ...options, threads: 2 });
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

export const probes = { growth, threads, memory, sortMerge, clients, stream, cluster, shuffle };
