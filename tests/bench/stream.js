import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { Volley } from "./engines/volley.js";
import { startTable, times } from "./table.js";
import { bestOf, geometricMean } from "./timing.js";

const requestIntervalMs = 20;
const settlingMs = 10_000;

const topTen = (key, measure) => `SELECT ${key}, ${measure} AS m FROM # GROUP BY 1 ORDER BY m DESC, 1 LIMIT 10`;
const queries = {
  totals: "SELECT COUNT(*), SUM(bytes), MAX(latency_ms) FROM # WHERE status = 200",
  hourly: topTen("FLOOR(__time TO HOUR)", "SUM(bytes)"),
  point: "SELECT COUNT(*), SUM(bytes) FROM # WHERE campaign_id = 4242",
  country: topTen("country", "MAX(revenue)"),
  user: topTen("user_id", "COUNT(*)"),
  url: topTen("url", "COUNT(*)"),
};

/** A million page views over three days, of about 300 bytes each. */
function makeMessages() {
  let state = 1;
  const fraction = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const skewed = (count) => Math.floor(count * fraction() ** 3);
  const token = (number) => ((number + 1) * 2654435761).toString(36);
  const lines = Array.from({ length: 1e6 }, (_, id) => {
    const [user, page] = [skewed(5e5), skewed(1e6)];
    return JSON.stringify({
      ts: new Date(Date.UTC(2025, 2) + id * 259),
      event_id: id * 2654435761,
      user_id: user * 40503001,
      visit: token(id >> 2) + token(user),
      url: `https://${token(page % 3000)}.example/${token(page % 8000)}/${token(page)}?item=${page}`,
      phrase: fraction() < 0.2 ? `${token(skewed(8000))} ${token(skewed(8000))}` : null,
      country: `C${skewed(200)}`,
      device: ["phone", "desktop", "tablet"][skewed(3)],
      campaign_id: skewed(1e4),
      status: [200, 304, 404, 500][skewed(4)],
      latency_ms: skewed(4000),
      bytes: skewed(9e5),
      revenue: skewed(5e4) / 100,
      tags: Array.from({ length: 1 + skewed(5) }, () => token(skewed(600))),
    });
  });
  return Buffer.from(`${lines.join("\n")}\n`);
}

/** Bodies of so many lines each, without end. Each lap through the messages is a year later than the last. */
function* bodiesOf(messages, linesEach) {
  const timeField = Buffer.from('"ts":"');
  const bodies = [];
  let [start, years] = [0, []];
  for (let next = 0, end; (end = messages.indexOf("\n", next)) >= 0; next = end + 1) {
    years.push(messages.indexOf(timeField, next) + timeField.length - start);
    if (years.length < linesEach) continue;
    bodies.push({ bytes: messages.subarray(start, end + 1), years });
    [start, years] = [end + 1, []];
  }
  yield null; // The caller's clock starts only now.
  for (let year = 2025; ; ++year) {
    const digits = Buffer.from(String(year)).readUInt32LE();
    for (const { bytes, years: places } of bodies) {
      for (const place of places) bytes.writeUInt32LE(digits, place);
      yield bytes;
    }
  }
}

async function append(engine, body) {
  const path = "/volley/v1/tables/streamed/rows?timeColumn=ts";
  const sent = request({ host: "127.0.0.1", port: engine.port, agent: engine.agent, path, method: "POST" }).end(body);
  const [response] = await once(sent, "response");
  const answer = await text(response);
  if (response.statusCode === 429) return setTimeout(requestIntervalMs).then(() => append(engine, body));
  if (response.statusCode !== 200 || JSON.parse(answer).rejectedRows > 0) throw new Error(answer);
}

const firstRow = async (engine, sql) => (await engine.run(sql))()[0];

/**
 * Sends on a fixed schedule, whatever the server does. A request's delay runs from when its first row was due
 * to its answer, and once a second a query checks that all rows that were answered for are visible.
 */
async function feed(engine, messages, { rate, seconds }) {
  const linesEach = Math.ceil((rate * requestIntervalMs) / 1000);
  const bodies = bodiesOf(messages, linesEach);
  bodies.next();
  const [delays, pending] = [[], new Set()];
  let mostSegments = 0;
  const track = (work) => pending.add(work) && work.then(() => pending.delete(work));
  const probe = async () => {
    const answered = delays.length * linesEach;
    const [rows] = await firstRow(engine, "SELECT COUNT(*) FROM streamed");
    if (rows < answered) throw new Error(`Only ${rows} of ${answered} rows are visible`);
    mostSegments = Math.max(
      mostSegments,
      ...(await firstRow(engine, "SELECT COUNT(*) FROM sys.segments WHERE is_realtime = 1")),
    );
  };

  const start = performance.now();
  for (let elapsed = 0; elapsed < seconds * 1000; elapsed += requestIntervalMs) {
    await setTimeout(start + elapsed + requestIntervalMs - performance.now());
    while (pending.size >= 1000 / requestIntervalMs) await Promise.race(pending);
    track(append(engine, bodies.next().value).then(() => delays.push(performance.now() - start - elapsed)));
    if (elapsed % 1000 === 0 && delays.length > 0) track(probe());
  }
  await Promise.all(pending);
  const rows = delays.length * linesEach;
  return { rows, perSecond: (rows * 1000) / (performance.now() - start), delays, mostSegments };
}

async function timeQueries(engine, table, runs) {
  const found = [];
  for (const sql of Object.values(queries)) {
    const run = () => engine.run(sql.replace("#", table));
    found.push({ answer: JSON.stringify((await run())()), ms: await bestOf(runs, run) });
  }
  return found;
}

async function compareWithLoaded(engine, runs) {
  const streamed = await timeQueries(engine, "streamed", runs);
  for (const [year] of (await engine.run("SELECT DISTINCT EXTRACT(YEAR FROM __time) FROM streamed"))()) {
    const rows = `SELECT * FROM streamed WHERE TIME_IN_INTERVAL(__time, '${year}-01-01/P1Y')`;
    await engine.ingest(`INSERT INTO loaded ${rows} PARTITIONED BY DAY`);
  }
  const loaded = await timeQueries(engine, "loaded", runs);
  const ratios = streamed.map(({ ms }, at) => ms / loaded[at].ms);
  console.log();
  const print = startTable("Milliseconds", "Streamed", "Loaded", "Ratio");
  Object.keys(queries).forEach((name, at) => {
    if (streamed[at].answer !== loaded[at].answer) throw new Error(`The tables differ on [${name}]`);
    print(name, streamed[at].ms, loaded[at].ms, times(ratios[at]));
  });
  print("Geometric mean", "", "", times(geometricMean(ratios)));
}

/** Appends JSON lines at a fixed rate, and then compares queries on that table with those on a loaded copy. */
export async function stream(options) {
  const messages = options.messages ? readFileSync(options.messages) : makeMessages();
  const folder = mkdtempSync(`${options.cache}-stream-`);
  const engine = await Volley.start({
    memory: "4G",
    ...options,
    binary: options.volley,
    folder: join(folder, "data"),
    readRoot: folder,
  });
  try {
    const { rows, perSecond, delays, mostSegments } = await feed(engine, messages, options);
    await setTimeout(settlingMs);
    const [stored] = await firstRow(engine, "SELECT COUNT(*) FROM streamed");
    if (stored !== rows) throw new Error(`The table has ${stored} rows, but ${rows} were sent`);
    delays.sort((left, right) => left - right);
    const print = startTable("Stream", "");
    print("Rows", rows);
    print("Rows a second", perSecond);
    for (const percent of [50, 99, 100])
      print(`${percent}% visible within, ms`, delays[Math.ceil((delays.length * percent) / 100) - 1]);
    print("Most realtime segments", mostSegments);
    print("Segments 10 s later", ...(await firstRow(engine, "SELECT COUNT(*) FROM sys.segments")));
    await compareWithLoaded(engine, options.runs);
  } finally {
    await engine.close();
    rmSync(folder, { recursive: true });
  }
}
