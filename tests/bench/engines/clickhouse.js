import chdb from "chdb";

function typeOf({ kind, nullable, fewValues }) {
  const plain = { time: "DateTime64(3)", integer: "Int64", real: "Float64", text: "String", list: "String" }[kind];
  const type = nullable && kind !== "list" ? `Nullable(${plain})` : plain;
  return kind === "text" && fewValues ? `LowCardinality(${type})` : type;
}

/** ClickHouse inside this process, on merged MergeTree tables, without its caches of earlier answers. */
export class ClickHouse {
  name = "ClickHouse";

  constructor(folder, threads) {
    this.session = new chdb.Session(folder);
    const settings = {
      max_threads: threads,
      max_insert_threads: threads,
      join_use_nulls: 1,
      aggregate_functions_null_for_empty: 1,
      use_query_condition_cache: 0,
      session_timezone: "'UTC'",
    };
    for (const [key, value] of Object.entries(settings)) this.session.query(`SET ${key} = ${value}`);
  }

  async run(sql) {
    const text = this.session.query(sql, "JSONCompactEachRow");
    return () => JSON.parse(`[${text.trim().replaceAll("\n", ",")}]`);
  }

  dialect(query) {
    return query.clickhouse ?? query.sql;
  }

  async load({ name, file, columns }) {
    const declared = columns.map((column) => `${column.name} ${typeOf(column)}`);
    const selected = columns.map((column) =>
      column.kind === "list"
        ? `CAST(splitByChar('|', ${column.name}) AS Array(LowCardinality(String))) AS ${column.name}`
        : column.name,
    );
    const order = columns.some((column) => column.kind === "time") ? "__time" : "tuple()";
    await this.run(`CREATE OR REPLACE TABLE ${name} ENGINE MergeTree ORDER BY ${order}
      AS SELECT ${selected} FROM file('${file}', CSVWithNames, '${declared}')`);
  }

  async settle({ name }) {
    await this.run(`OPTIMIZE TABLE ${name} FINAL`);
  }

  async storedBytes() {
    const decode = await this.run("SELECT sum(bytes_on_disk) FROM system.parts WHERE active");
    return Number(decode()[0][0]);
  }

  async close() {
    this.session.close();
  }
}
