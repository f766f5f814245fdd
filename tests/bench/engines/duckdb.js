import { statSync } from "node:fs";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";

/** DuckDB inside this process, on its own storage. */
export class DuckDb {
  name = "DuckDB";

  static async open(folder, threads) {
    const engine = new DuckDb();
    engine.file = join(folder, "tables.duckdb");
    engine.instance = await DuckDBInstance.create(engine.file, { threads: String(threads) });
    engine.connection = await engine.instance.connect();
    return engine;
  }

  /** Runs a statement. The function that it returns decodes the rows, which is not timed. */
  async run(sql) {
    const result = await this.connection.run(sql);
    return () => result.getRowsJson();
  }

  async rows(sql) {
    return (await this.run(sql))();
  }

  dialect(query) {
    return query.duckdb ?? query.sql;
  }

  async load({ name, file, columns }) {
    const types = {
      time: "TIMESTAMP",
      integer: "BIGINT",
      real: "DOUBLE",
      text: "VARCHAR",
      list: "VARCHAR",
      json: "JSON",
    };
    const declared = columns.map((column) => `'${column.name}': '${types[column.kind]}'`);
    const selected = columns.map((column) =>
      column.kind === "list" ? `string_split(${column.name}, '|') AS ${column.name}` : column.name,
    );
    await this.run(`CREATE OR REPLACE TABLE ${name} AS SELECT ${selected}
      FROM read_csv('${file}', header = true, columns = {${declared}}); CHECKPOINT`);
  }

  async storedBytes() {
    return statSync(this.file).size;
  }

  async close() {
    this.connection.closeSync();
    this.instance.closeSync();
  }
}
