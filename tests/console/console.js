// Drives the console in headless Chromium. VOLLEY_SCREENSHOTS names a folder for a picture of each view.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { delimiter, join } from "node:path";
import { after, describe, it } from "node:test";
import { gzipSync } from "node:zlib";
import { importOrSkip, skip, startServer } from "../support/server.js";

const { chromium } = await importOrSkip("playwright-core");
const executablePath =
  process.env.CHROMIUM ??
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);
if (!executablePath) skip("chromium is not on the PATH, and CHROMIUM is not set.");

// A supervisor can be listed and steered though its broker never answers.
const silentBroker = createServer((socket) => socket.destroy()).unref();
await once(silentBroker.listen(0, "127.0.0.1"), "listening");
const kafkaServer = `127.0.0.1:${silentBroker.address().port}`;

const server = await startServer(readFileSync("deploy/sample/bakery.sql"), "--kafka-server", kafkaServer);
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
const page = await browser.newPage({ viewport: { width: 1360, height: 800 }, reducedMotion: "reduce" });
page.setDefaultTimeout(60_000);

const complaints = [];
page.on("pageerror", (error) => complaints.push(error.message));
page.on("console", (message) => {
  if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
    complaints.push(message.text());
});
page.on("request", (request) => {
  if (!request.url().startsWith(server.url)) complaints.push(`Asked for ${request.url()}`);
});

const shown = (selector) => page.locator(`${selector}:visible`);
const click = (name, within = page) => within.getByRole("button", { name, exact: true }).click();
const openTab = (name) => page.getByRole("tab", { name }).click();
const goTo = (name) => page.getByRole("navigation").getByRole("link", { name }).click();
const sees = (text, selector = "main") => shown(selector).filter({ hasText: text }).first().waitFor();
const field = (name) => page.getByLabel(name, { exact: true });
const editor = page.locator(".cm-content");

async function photograph(name) {
  const folder = process.env.VOLLEY_SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
}

async function write(sql) {
  await editor.press("Control+a");
  // To type over highlighted text, Chromium itself would try an inline style, and log that the policy forbids it.
  await editor.press("Backspace");
  await page.keyboard.insertText(sql);
}

async function run(sql, outcome) {
  await write(sql);
  await editor.press("Control+Enter");
  await sees(outcome, "[role=status]:not(:has(.meter))");
}

async function gridRow(number) {
  const row = shown(`[aria-rowindex="${number + 1}"]`);
  await row.getByRole("cell").first().waitFor();
  return row.getByRole("cell").allTextContents();
}

async function download(title) {
  await click("Download");
  const [file] = await Promise.all([page.waitForEvent("download"), page.getByText(title, { exact: true }).click()]);
  return readFileSync(await file.path(), "utf8");
}

async function load(table, outcome) {
  await field("Table").fill(table);
  await click("Load");
  await sees(outcome, "[role=status]");
}

describe("the console", () => {
  after(() => browser.close());

  it("is served under a strict policy", async () => {
    const response = await page.goto(server.url);
    const policy = response.headers()["content-security-policy"];
    assert.match(policy, /^default-src 'none'/);
    assert.doesNotMatch(policy, /unsafe|\*/);
    await sees("quantity", ".leaf");
    await photograph("welcome");
  });

  it("completes tables and their columns", async () => {
    await write("SELECT  FROM ");
    await editor.pressSequentially("prod");
    const offer = ".cm-tooltip-autocomplete:not(.cm-tooltip-autocomplete-disabled) li";
    await sees("products", `${offer}[aria-selected]`);
    await photograph("completion");
    await page.locator(`${offer}[aria-selected]`).click();
    await editor.press("Home");
    await editor.press("Control+ArrowRight");
    await editor.pressSequentially(" pri");
    await page.locator(offer).filter({ hasText: "priceDOUBLE" }).click();
    assert.equal(await editor.textContent(), "SELECT price  FROM products");
  });

  it("runs the statement at the cursor after the SETs above it, and marks an error in place", async () => {
    const before = "SET sqlTimeZone = 'Asia/Tokyo';\nSELECT 'a;b' FROM nowhere; ";
    await run(`${before}SELECT '😀', MIN(__time), SUM(quantiti) FROM sales`, "Failed");
    assert.equal(await page.locator(".cm-lintRange-error").textContent(), "quantiti");
    await sees("Did you mean [quantity]?", "[role=alert]");
    await photograph("error");
    await run(`${before}SELECT MIN(__time) FROM sales`, "1 row ·");
    assert.deepEqual(await gridRow(1), ["2024-01-01T09:00:00.000+09:00"]);
    assert.equal(await page.locator(".cm-lintRange-error").count(), 0);
  });

  it("draws only the visible part of 100,000 rows, and says that there are more", async () => {
    await run("SELECT * FROM sales ORDER BY __time", "The first 100,000 rows");
    await gridRow(1);
    await photograph("results");
    await shown(".grid").evaluate((grid) => grid.scrollTo(0, grid.scrollHeight));
    const [last] = await server.rowsOf("SELECT * FROM sales ORDER BY __time LIMIT 1 OFFSET 99999");
    assert.deepEqual(await gridRow(100_000), last.map(String));
    assert.ok((await shown(".grid [role=row]").count()) < 100);
  });

  it("runs statements that are not a SELECT", async () => {
    await run("DESCRIBE products", "5 rows");
    await run("EXPLAIN PLAN FOR SELECT COUNT(*) FROM sales", "1 row ·");
    await run("REPLACE INTO passing OVERWRITE ALL SELECT 1 AS a PARTITIONED BY ALL", "Wrote 1 row");
    await sees("passing", ".branch");
    await run("DROP TABLE passing", "Dropped passing");
    await shown(".branch").filter({ hasText: "passing" }).waitFor({ state: "detached" });
  });

  it("sorts by a column", async () => {
    await run("SELECT name, id FROM products", "12 rows");
    await click("id", shown(".grid"));
    await shown(".grid [aria-sort=ascending] button").click();
    await shown(".grid [aria-sort=descending]").waitFor();
    assert.deepEqual(await gridRow(1), ["almond brioche", "11"]);
  });

  it("keeps text as text and every digit, on the page and in downloads", async () => {
    const markup = "<img src=x onerror=alert(1)>";
    await run(
      `SELECT '${markup}' AS "=a", '=1+1' AS b, -5 AS c, 9007199254740993 AS d, 'é,"' AS e, '' AS f, NULL AS g`,
      "1 row ·",
    );
    assert.deepEqual(await gridRow(1), [markup, "=1+1", "-5", "9007199254740993", 'é,"', "empty", "null"]);
    assert.equal(await download("CSV"), `=a,b,c,d,e,f,g\n${markup},=1+1,-5,9007199254740993,"é,""","",\n`);
    assert.equal(
      await download("CSV for spreadsheets"),
      `\uFEFF"'=a","b","c","d","e","f","g"\r\n"${markup}","'=1+1",-5,9007199254740993,"é,""","",\r\n`,
    );
    assert.equal(
      await download("JSON lines"),
      `{"=a":"${markup}","b":"=1+1","c":-5,"d":9007199254740993,"e":"é,\\"","f":"","g":null}\n`,
    );
  });

  it("keeps every digit of a decimal, and a row that is only NULL", async () => {
    const decimals = "SELECT CAST(d AS DECIMAL(18, 2)) AS d FROM (VALUES ('1234567890123456.78'), (NULL)) AS t (d)";
    await run(`SET sqlDialect = 'drill'; ${decimals} ORDER BY 1 NULLS LAST`, "2 rows");
    assert.deepEqual(await gridRow(1), ["1234567890123456.78"]);
    assert.equal(await download("CSV"), 'd\n1234567890123456.78\n""\n');
    assert.equal(await download("JSON lines"), '{"d":1234567890123456.78}\n{"d":null}\n');
  });

  it("charts a result on the chosen engine, and shows its stages", async () => {
    await field("Engine").selectOption("msq-dart");
    const sql = `SELECT FLOOR(s.__time TO MONTH) AS "month", s.shop,
  ROUND(SUM(s.quantity * p.price)) AS revenue
FROM sales s JOIN products p ON s.product = p.id
GROUP BY 1, 2
ORDER BY 1`;
    await run(sql, "48 rows");
    const { queries } = await (await fetch(`${server.url}/druid/v2/sql/queries?includeComplete`)).json();
    assert.equal(queries.find((query) => query.sql === sql).engine, "msq-dart");
    await openTab("Chart");
    await page.getByRole("img", { name: /^A line chart of .*Harbour \(12\)/ }).waitFor();
    await field("Draw").selectOption("bar");
    await page.getByRole("img", { name: /^A bar chart/ }).waitFor();
    await photograph("chart");
    await openTab("Stages");
    await sees(/Rows in1M/, ".stage.finished");
    await photograph("stages");
    await openTab("Results");
  });

  it("follows a running query, and cancels it", async () => {
    const endless =
      "SELECT MAX(a.customer * b.customer + a.product) FROM sales a JOIN sales b ON a.customer <> b.customer";
    await write(endless);
    await click("Run");
    await shown(".stage.running").first().waitFor();
    await photograph("running");
    await click("Cancel");
    await sees("Cancelled", "[role=status]");
    await goTo("Nodes");
    await sees(/^canceledSELECT MAX/, "tr");
    await sees("live", "tr");
    await photograph("nodes");
  });

  it("remembers the text and the history, and runs an INSERT as a task", async () => {
    await goTo("Query");
    await page.reload();
    await sees("a.customer <> b.customer", ".cm-content");
    await run(`INSERT INTO "<b>it's" SELECT id FROM products PARTITIONED BY ALL`, "Wrote 12 rows");
    await sees("<b>it's", ".branch");
    await openTab("History");
    await shown(".history button").filter({ hasText: "SELECT name, id" }).click();
    await click("Run");
    await sees(/^12 rows/, "[role=status]");
    await photograph("history");
  });

  it("loads pasted data with a list delimiter, by day, and shows the payload", async () => {
    await goTo("Load data");
    await photograph("source");
    await openTab("Paste");
    await field("Data").fill(
      "timestamp,movie,tags\n2020-01-01 00:00:00,Up,kids|comedy|kids\n2020-01-02 00:01:00,Alien,sci-fi|kids\n",
    );
    await click("Preview");
    await field("List delimiter").fill("|");
    await sees("MULTI-VALUE", "[role=columnheader]");
    await field("Partition by").selectOption("DAY");
    await photograph("preview");
    await load("films", "Loaded 2 rows into films");
    await photograph("task");
    await openTab("Payload");
    await sees(/"listDelimiter":"\|"[^]*PARTITIONED BY DAY/, "pre");
    assert.deepEqual(await server.rowsOf("SELECT tags, COUNT(*) FROM films GROUP BY 1 ORDER BY 1"), [
      ["comedy", 1],
      ["kids", 3],
      ["sci-fi", 1],
    ]);
    await click("Chart");
    await page.getByRole("img", { name: "A line chart of rows (2)" }).waitFor();
  });

  it("uploads a packed file, and asks how its dates are written", async () => {
    await goTo("Load data");
    await click("Load other data");
    await openTab("Upload");
    await field("Files").setInputFiles({
      name: "März [1].csv.gz",
      mimeType: "application/gzip",
      buffer: gzipSync("day;amount\n01/02/2024;1,5\n03/04/2024;2,25\n"),
    });
    await sees("“Date order”", ".notice");
    await page.getByText("More", { exact: true }).click();
    await field("Date order").selectOption("dmy");
    await sees("__time", "[role=columnheader]");
    await load("spending", "Loaded 2 rows");
    assert.deepEqual(await server.rowsOf("SELECT MIN(__time), SUM(amount) FROM spending"), [
      ["2024-02-01T00:00:00.000Z", 3.75],
    ]);
  });

  it("picks a file under a read root, and sees nothing outside", async () => {
    mkdirSync(join(server.readRoot, "logs"));
    writeFileSync(join(server.readRoot, "logs/hits.json"), '{"seen": 1700000000, "page": "/"}\n');
    writeFileSync(join(server.folder, "outside.csv"), "a\n1\n");
    symlinkSync(server.folder, join(server.readRoot, "link"));
    for (const path of [
      server.folder,
      join(server.readRoot, "link"),
      `${server.readRoot}/..`,
      join(server.folder, "data/uploads"),
    ]) {
      assert.equal((await fetch(`${server.url}/volley/v1/files?path=${encodeURIComponent(path)}`)).status, 403);
    }
    const plan = await server.post("/volley/v1/load-plan", { table: "t", files: [join(server.folder, "outside.csv")] });
    assert.equal(plan.status, 403);

    await click("Load other data");
    await openTab("Pick on the server");
    await shown(".files button").click();
    await sees("logs", ".files button");
    assert.equal(await shown(".files button").count(), 1);
    await click("logs");
    await sees("hits.json", ".files button");
    await photograph("files");
    await shown(".files button").click();
    await field("Time column").selectOption("=seen");
    await sees("2023-11-14T22:13:20.000Z", "[role=cell]");
    await load("hits", "Loaded 1 row into hits");
  });

  it("lists tasks, tables and segments, and drops a table", async () => {
    await goTo("Tasks");
    await click("Submit a spec");
    await click("Submit");
    await sees(/^successexampleindex_parallel/, "tr");
    await photograph("tasks");
    await click("Details", shown("tr").filter({ hasText: "index_parallel" }));
    await openTab("Payload");
    await sees("multiValueHandling", "pre");
    await click("Close");

    await goTo("Tables");
    await sees(/^sales1,000,000/, "tr");
    await photograph("tables");
    await shown("tr").filter({ hasText: "films" }).getByRole("link").click();
    await sees("2020-01-02 to 2020-01-03", "td");
    assert.equal(await shown("tbody tr").count(), 2);
    await photograph("segments");

    await goTo("Tables");
    const row = shown("tr").filter({ hasText: "<b>it's" });
    await click("Drop", row);
    await click("Drop", page.getByRole("dialog"));
    await row.waitFor({ state: "detached" });
  });

  it("shows why a stream is refused, and starts, suspends and terminates one", async () => {
    await goTo("Streams");
    await sees("No streams");
    await click("New stream");
    const { host } = new URL(server.url);
    await field("Spec").fill((await field("Spec").inputValue()).replace("HOST:9092", host));
    await click("Submit");
    await sees(`may not connect to Kafka at [${host}]`, "[role=alert]");
    await field("Spec").fill((await field("Spec").inputValue()).replace(host, kafkaServer));
    await click("Submit");
    await click("Suspend");
    await sees(/^suspendedeventsevents/, "tr");
    await page.emulateMedia({ colorScheme: "dark" });
    await photograph("streams");
    await click("Terminate");
    await click("Terminate", page.getByRole("dialog"));
    await sees("No streams");
  });

  it("has logged no error, broken no policy and asked no other server", () => {
    assert.deepEqual(complaints, []);
  });
});
