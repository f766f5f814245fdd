import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DuckDb } from "./engines/duckdb.js";

/** DuckDB macros for the workloads' generators. Each gives the same value for the same row and stream. */
const macros = (scale) => `
  CREATE TEMP MACRO rows_of(count) AS greatest(CAST(count * ${scale} AS BIGINT), 10);
  CREATE TEMP MACRO noise(id, stream) AS hash(hash(CAST(id AS BIGINT)) + stream) >> 1;
  CREATE TEMP MACRO pick(id, stream, count) AS CAST(noise(id, stream) % count AS BIGINT);
  CREATE TEMP MACRO fraction(id, stream) AS (noise(id, stream) >> 10) / 9007199254740992;
  CREATE TEMP MACRO zipf(id, stream, count) AS CAST(floor(exp(fraction(id, stream) * ln(count + 1))) AS BIGINT) - 1;
  CREATE TEMP MACRO one_of(id, stream, choices) AS choices[1 + pick(id, stream, len(choices))];
  CREATE TEMP MACRO token(id, stream, letters) AS left(lower(hex(noise(id, stream))), letters);`;

const kinds = { TIMESTAMP: "time", DOUBLE: "real", VARCHAR: "text" };

async function describe(generator, name, { lists = [], documents = [] }) {
  const columns = [];
  for (const [column, type] of await generator.rows(`DESCRIBE ${name}`)) {
    const [[nullable, fewValues]] = await generator.rows(
      `SELECT count(${column}) < count(*), approx_count_distinct(${column}) < 10000 FROM ${name}`,
    );
    let kind = kinds[type] ?? "integer";
    if (lists.includes(column)) kind = "list";
    if (documents.includes(column)) kind = "json";
    columns.push({ name: column, kind, nullable, fewValues });
  }
  return columns;
}

async function generate(workload, scale, folder) {
  const generator = await DuckDb.open(folder, 2);
  await generator.run(macros(scale));
  const tables = [];
  for (const [name, { select, partitionedBy = "ALL", ...special }] of Object.entries(workload.tables)) {
    console.error(`Generating ${name}`);
    const file = join(folder, `${name}.csv`);
    await generator.run(`CREATE TEMP TABLE ${name} AS ${select}; COPY ${name} TO '${file}'`);
    tables.push({ name, file, partitionedBy, columns: await describe(generator, name, special) });
  }
  await generator.close();
  return tables;
}

/** A workload's tables as CSV files, which are made once for each recipe. */
export async function prepareDataset(name, workload, scale, cache) {
  const recipe = createHash("sha256").update(macros(scale) + JSON.stringify(workload.tables));
  const home = join(cache, `${name}-${recipe.digest("hex").slice(0, 8)}`);
  const folderOf = (part) => {
    mkdirSync(join(home, part), { recursive: true });
    return join(home, part);
  };
  const index = join(folderOf("files"), "tables.json");
  if (!existsSync(index)) writeFileSync(index, JSON.stringify(await generate(workload, scale, folderOf("files"))));
  return { folderOf, tables: JSON.parse(readFileSync(index, "utf8")) };
}
