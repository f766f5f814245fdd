// What Grafana's Druid plugin sends, through the go-druid library.
import assert from "node:assert/strict";
import { it } from "node:test";
import { serveVisits } from "./visits.js";

const server = await serveVisits();
const sqlPanel = (query, context) => ({
  queryType: "sql",
  query,
  resultFormat: "array",
  header: true,
  context,
  intervals: null,
});
const nativePanel = (query) =>
  server.answerTo("/druid/v2", {
    dataSource: { type: "table", name: "visits" },
    intervals: { type: "intervals", intervals: ["2024-01-01T00:00:00.000Z/2024-02-01T00:00:00.000Z"] },
    context: { timeout: "60000" },
    ...query,
  });
const sum = [{ type: "longSum", name: "n", fieldName: "n" }];
const city = { type: "default", dimension: "city", outputName: "city" };

it("passes Save and test", async () => {
  const { version, memory } = await (await fetch(`${server.url}/status`)).json();
  assert.match(version, /^\d+\.\d+/);
  assert.ok(Object.values(memory).every(Number.isInteger));
});

it("answers a SQL panel whose context is all strings", async () => {
  const query = `SELECT __time, n FROM visits WHERE __time >= MILLIS_TO_TIMESTAMP(1715000000000)`;
  const rows = await server.answerTo(
    "/druid/v2/sql",
    sqlPanel(query, { timeout: "60000", priority: "1", useCache: "false" }),
  );
  assert.deepEqual(rows, [
    ["__time", "n"],
    ["2024-05-15T13:47:38.000Z", 40],
  ]);
});

it("gives errors as JSON", async () => {
  const response = await server.post("/druid/v2/sql", sqlPanel("SELECT town FROM visits", {}));
  assert.equal(response.status, 400);
  assert.match((await response.json()).errorMessage, /\[town\]/);
});

it("answers timeseries, topN and groupBy panels", async () => {
  const weeks = await nativePanel({
    queryType: "timeseries",
    granularity: { type: "period", period: "P1W" },
    aggregations: sum,
  });
  assert.deepEqual(weeks[0], { timestamp: "2024-01-01T00:00:00.000Z", result: { n: 6 } });
  const metric = { type: "numeric", metric: "n" };
  const [top] = await nativePanel({
    queryType: "topN",
    granularity: "all",
    dimension: city,
    metric,
    threshold: 1,
    aggregations: sum,
  });
  assert.deepEqual(top.result, [{ city: "Oslo", n: 5 }]);
  const groups = await nativePanel({ queryType: "groupBy", granularity: "all", dimensions: [city], aggregations: sum });
  assert.deepEqual(
    groups.map((row) => row.event),
    [
      { city: "Oslo", n: 5 },
      { city: "Zürich", n: 1 },
    ],
  );
});

it("answers scan and search panels", async () => {
  const [batch] = await nativePanel({
    queryType: "scan",
    resultFormat: "compactedList",
    columns: ["__time", "n"],
    order: "ascending",
    limit: 1,
  });
  assert.deepEqual([batch.columns, batch.events], [["__time", "n"], [[Date.parse("2024-01-01T10:15:30Z"), 1]]]);
  const query = { type: "insensitive_contains", value: "OS" };
  const [found] = await nativePanel({ queryType: "search", granularity: "all", searchDimensions: [city], query });
  assert.deepEqual(found.result, [{ dimension: "city", value: "Oslo", count: 2 }]);
});

it("answers metadata panels", async () => {
  const [bounds] = await nativePanel({ queryType: "timeBoundary", bound: "minTime" });
  assert.deepEqual(bounds.result, { minTime: "2024-01-01T10:15:30.000Z" });
  const [latest] = await nativePanel({ queryType: "dataSourceMetadata", intervals: undefined });
  assert.deepEqual(latest.result, { maxIngestedEventTime: "2024-05-15T13:47:38.000Z" });
  const [segment] = await nativePanel({ queryType: "segmentMetadata" });
  assert.deepEqual([segment.numRows, segment.columns.price.type], [3, "DOUBLE"]);
});
