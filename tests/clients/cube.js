// Cube's real Druid driver, with SQL in the forms that its dialect writes.
import assert from "node:assert/strict";
import { it } from "node:test";
import { importOrSkip, skip } from "../support/server.js";
import { serveVisits } from "./visits.js";

if (parseInt(process.versions.node) < 20) skip("Cube's driver needs Node.js 20.");
const { DruidDriver } = (await importOrSkip("@cubejs-backend/druid-driver")).default;
const server = await serveVisits();
const driver = new DruidDriver({ url: server.url });

it("reads the schema", async () => {
  const { druid } = await driver.tablesSchema();
  assert.deepEqual(druid.visits.map(({ name }) => name).sort(), ["__time", "city", "n", "price", "tags"]);
  assert.deepEqual(await driver.getTablesQuery("druid"), [{ TABLE_NAME: "visits" }]);
});

it("compares numbers and times with parameters that are all declared VARCHAR", async () => {
  const day = "DATE_TRUNC('day', CAST(TIME_FORMAT(v.__time, 'yyyy-MM-dd HH:mm:ss', 'Asia/Tokyo') AS TIMESTAMP))";
  const rows = await driver.query(
    `SELECT ${day} "day", sum(v.price) "total" FROM visits AS v
     WHERE v.n > ? AND v.__time <= (TIME_PARSE(?) + INTERVAL '1' DAY) AND LOWER(v.city) LIKE CONCAT('%', LOWER(?), '%') ESCAPE '\\'
     GROUP BY 1 ORDER BY 1 ASC LIMIT 10000`,
    ["1", "2024-01-06T00:00:00.000Z", "SL"],
  );
  assert.deepEqual(rows, [{ day: "2024-01-07T00:00:00.000Z", total: 6.5 }]);
});

it("downloads rows with their types", async () => {
  const { rows, types } = await driver.downloadQueryResults("SELECT city, n FROM visits WHERE n = ?", [40], {});
  assert.deepEqual(rows, [{ city: "Lima", n: 40 }]);
  assert.deepEqual(types, [
    { name: "city", type: "text" },
    { name: "n", type: "bigint" },
  ]);
});

it("reports the cause of an error", async () => {
  await assert.rejects(driver.query("SELECT town FROM visits", []), /\[town\]/);
});
