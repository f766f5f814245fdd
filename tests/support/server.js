// A real `volley serve` for the tests that Node.js runs. The program's path is the test's first argument.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const volley = process.argv[2] ?? "build/volley";

/** Ends the test with the status that CTest reports as skipped. */
export function skip(reason) {
  console.log(`Skipped: ${reason}`);
  process.exit(77);
}

export async function importOrSkip(name) {
  try {
    return await import(name);
  } catch (error) {
    if (error.code !== "ERR_MODULE_NOT_FOUND") throw error;
    return skip(`${name} is not installed; tests/install-clients installs it.`);
  }
}

/** Runs `script` on a fresh data folder, then serves that until the test ends. */
export async function startServer(script, ...serveOptions) {
  const folder = mkdtempSync(join(tmpdir(), "volley-test-"));
  const readRoot = join(folder, "files");
  mkdirSync(readRoot);
  const place = ["--data-dir", join(folder, "data"), "--threads", "2"];
  execFileSync(volley, ["sql", ...place], { input: script, stdio: "pipe" });

  const server = spawn(volley, ["serve", ...place, "--port", "0", "--read-root", readRoot, ...serveOptions], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  process.on("exit", () => {
    server.kill("SIGKILL");
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  });
  let log = "";
  const url = await new Promise((resolve, reject) => {
    server.on("exit", () => reject(new Error(`The server ended: ${log}`)));
    server.stderr.on("data", (text) => {
      const found = /listening on (http\S+) /.exec((log += text));
      if (found) resolve(found[1]);
    });
  });
  server.unref();
  server.stderr.unref();

  const post = (path, body) =>
    fetch(url + path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
  const answerTo = async (path, body) => {
    const response = await post(path, body);
    const text = await response.text();
    assert.equal(response.status, 200, text);
    return JSON.parse(text);
  };
  const rowsOf = (query) => answerTo("/druid/v2/sql", { query, resultFormat: "array" });
  return { url, folder, readRoot, post, answerTo, rowsOf };
}
