import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { prepareDataset } from "./dataset.js";
import { ClickHouse } from "./engines/clickhouse.js";
import { DuckDb } from "./engines/duckdb.js";
import { Volley } from "./engines/volley.js";
import { timed } from "./timing.js";

const openers = {
  DuckDB: (folder, { threads }) => DuckDb.open(folder, threads),
  ClickHouse: (folder, { threads }) => new ClickHouse(folder, threads),
  Volley: (folder, { volley, readRoot, threads, memory, otherFlags }) =>
    Volley.start({ binary: volley, folder, readRoot, threads, memory, otherFlags }),
};

export const allEngines = Object.keys(openers);

async function loadTables(engine, dataset, loads) {
  for (const table of dataset.tables) {
    loads[table.name] ??= {};
    loads[table.name][engine.name] = (await timed(() => engine.load(table))).ms;
    await engine.settle?.(table);
  }
}

/** Calls `use` with the named engines, once they hold a workload's tables, and then stops them. */
export async function withEngines(names, workloadName, options, use) {
  const workload = await import(`./workloads/${workloadName}.js`);
  const dataset = await prepareDataset(workloadName, workload, options.scale, options.cache);
  const engines = [];
  const loads = {};
  try {
    for (const name of names) {
      const marker = join(dataset.folderOf("."), `${name}.loaded`);
      const isLoaded = options.reuse && existsSync(marker);
      if (!isLoaded)
        for (const path of [marker, dataset.folderOf(name)]) rmSync(path, { recursive: true, force: true });
      engines.push(await openers[name](dataset.folderOf(name), { ...options, readRoot: dataset.folderOf("files") }));
      if (!isLoaded) await loadTables(engines.at(-1), dataset, loads);
      writeFileSync(marker, "");
    }
    return await use({ engines, queries: workload.queries, loads });
  } finally {
    for (const engine of engines) await engine.close();
  }
}
