import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { Agent, request } from "node:http";
import { createServer } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

export async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** A Volley server of its own, timed through HTTP. */
export class Volley {
  name = "Volley";
  context = { useCache: false, useResultLevelCache: false };
  agent = new Agent({ keepAlive: true });

  static async start({ binary, folder, readRoot, threads, memory, otherFlags }) {
    const engine = new Volley();
    engine.folder = folder;
    engine.port = await freePort();
    const flags = { "--data-dir": folder, "--read-root": readRoot, "--port": engine.port, "--threads": threads };
    if (memory) flags["--memory"] = memory;
    const words = Object.entries({ ...flags, ...otherFlags }).flat();
    engine.process = spawn(binary, ["serve", ...words.map(String)], { stdio: "ignore" });
    while (engine.process.exitCode === null) {
      if (await engine.call("/status/health").catch(() => false)) return engine;
      await setTimeout(2);
    }
    throw new Error(`${binary} ended with code ${engine.process.exitCode}`);
  }

  async call(path, body) {
    const headers = { "Content-Type": "application/json" };
    const target = { host: "127.0.0.1", port: this.port, agent: this.agent, path, headers };
    const sent = request({ ...target, method: body ? "POST" : "GET" }).end(body && JSON.stringify(body));
    const [response] = await once(sent, "response");
    const content = await text(response);
    if (response.statusCode >= 300) throw new Error(`${response.statusCode} ${content}`);
    return content;
  }

  async run(query, context = {}) {
    const body = { query, resultFormat: "array", context: { ...this.context, ...context } };
    const content = await this.call("/druid/v2/sql", body);
    return () => JSON.parse(content);
  }

  dialect(query) {
    return query.sql;
  }

  async load({ name, file, columns, partitionedBy }) {
    const types = { integer: "BIGINT", real: "DOUBLE" };
    const declared = columns.map((column) => `"${column.name}" ${types[column.kind] ?? "VARCHAR"}`);
    const parsers = { time: "TIME_PARSE", json: "PARSE_JSON" };
    const selected = columns.map((column) => `${parsers[column.kind] ?? ""}("${column.name}") AS "${column.name}"`);
    const source = JSON.stringify({ type: "local", files: [file] });
    const format = JSON.stringify({ type: "csv", findColumnsFromHeader: true, listDelimiter: "|" });
    const query = `REPLACE INTO ${name} OVERWRITE ALL SELECT ${selected}
      FROM TABLE(EXTERN('${source}', '${format}')) EXTEND (${declared}) PARTITIONED BY ${partitionedBy}`;
    await this.ingest(query);
  }

  async ingest(query) {
    const start = performance.now();
    const { taskId } = JSON.parse(await this.call("/druid/v2/sql/task", { query }));
    for (;;) {
      const { status } = JSON.parse(await this.call(`/druid/indexer/v1/task/${taskId}/status`));
      if (status.status === "SUCCESS") return;
      if (status.status !== "RUNNING") throw new Error(`An ingestion failed: ${status.errorMsg}`);
      await setTimeout(Math.min(10, (performance.now() - start) / 20));
    }
  }

  async storedBytes() {
    const files = readdirSync(this.folder, { recursive: true }).map((path) => statSync(join(this.folder, path)));
    return files.reduce((total, file) => total + (file.isFile() ? file.size : 0), 0);
  }

  async close() {
    this.agent.destroy();
    this.process.kill();
    await once(this.process, "exit");
  }
}
