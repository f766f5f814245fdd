import { setTimeout } from "node:timers/promises";
import { withEngines } from "./bench.js";
import { freePort, Volley } from "./engines/volley.js";
import { startTable, times } from "./table.js";
import { geometricMean, race } from "./timing.js";

/** Calls `use` with the broker of some one-thread historicals, on the tables that a single server has loaded. */
async function withCluster({ folder }, { volley }, historicals, use) {
  const nodes = [];
  // The memory is the same at every size, since it decides which joins are broadcast.
  const start = async (otherFlags) =>
    nodes.push(await Volley.start({ binary: volley, folder, readRoot: folder, threads: 1, memory: "4G", otherFlags }));
  try {
    const port = await freePort();
    await start({ "--role": "broker", "--cluster-port": port });
    while (nodes.length <= historicals) await start({ "--role": "historical", "--join": `127.0.0.1:${port}` });
    await setTimeout(1500); // Nodes that have heard of each other meet within a second.
    nodes[0].name = "Cluster";
    return await use(nodes[0]);
  } finally {
    for (const node of nodes) await node.close();
  }
}

/** Calls `use` with a single server of two threads, and the queries that shuffle. */
function withShufflingQueries(options, use) {
  return withEngines(["Volley"], "telemetry", { ...options, threads: 2, reuse: true }, ({ engines, queries }) => {
    const named = ["group", "distinct", "join"].flatMap((family) =>
      Object.entries(queries[family]).map(([name, query]) => [`${family}.${name}`, query]),
    );
    return use(
      engines[0],
      named.filter(([path]) => options.only.test(path)),
    );
  });
}

/** Prints the time that two threads lose by being two historicals. */
export async function compareWithCluster(single, queries, options) {
  const print = startTable("Milliseconds", "One process", "Cluster", "Ratio");
  const ratios = [];
  await withCluster(single, options, 2, async (engine) => {
    for (const [path, query] of queries) {
      const { best } = await race([single, engine], query, options.runs);
      ratios.push(best.Cluster / best.Volley);
      print(path, best.Volley, best.Cluster, times(ratios.at(-1)));
    }
  });
  print("Geometric mean", "", "", times(geometricMean(ratios)));
}

async function bytesSentPerRow(engine, { sql }) {
  const answer = await engine.run(sql, { fullReport: true });
  const { status, counters } = answer()[0][0].multiStageQuery.payload;
  const sent = Object.values(counters)
    .flatMap(Object.values)
    .flatMap(({ output }) => output.networkBytes);
  return sent.reduce((sum, bytes) => sum + bytes, 0) / status.rowsRead;
}

export function cluster(options) {
  return withShufflingQueries(options, (single, queries) => compareWithCluster(single, queries, options));
}

/** Prints the bytes that cross between nodes, for each row that is read from a table. */
export function shuffle(options) {
  const sizes = [1, 2, 4, 8];
  return withShufflingQueries(options, async (single, queries) => {
    const rows = queries.map(([path]) => [path]);
    for (const historicals of sizes)
      await withCluster(single, options, historicals, async (engine) => {
        for (const [at, [, query]] of queries.entries()) rows[at].push(await bytesSentPerRow(engine, query));
      });
    const print = startTable("Bytes for each row", ...sizes.map((size) => `${size} workers`));
    for (const row of rows) print(...row);
  });
}
