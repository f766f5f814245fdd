// What Superset's Druid engine spec sends, through pydruid.
import assert from "node:assert/strict";
import { it } from "node:test";
import { serveVisits } from "./visits.js";

const server = await serveVisits();
const ask = (query) => server.answerTo("/druid/v2/sql/", { query, context: {}, header: false });
const valuesOf = async (expression, rest = "") =>
  (await ask(`SELECT ${expression} AS "v" FROM "druid"."visits" ${rest}`)).map((row) => row.v);

it("floors to every time grain", async () => {
  const floors = {
    PT1S: "05-15T13:47:38",
    PT5S: "05-15T13:47:35",
    PT30S: "05-15T13:47:30",
    PT1M: "05-15T13:47:00",
    PT5M: "05-15T13:45:00",
    PT10M: "05-15T13:40:00",
    PT15M: "05-15T13:45:00",
    PT30M: "05-15T13:30:00",
    PT1H: "05-15T13:00:00",
    PT6H: "05-15T12:00:00",
    P1D: "05-15T00:00:00",
    P1W: "05-13T00:00:00",
    P1M: "05-01T00:00:00",
    P3M: "04-01T00:00:00",
    P1Y: "01-01T00:00:00",
  };
  for (const [period, floor] of Object.entries(floors)) {
    const grain = `TIME_FLOOR(CAST("__time" AS TIMESTAMP), '${period}')`;
    assert.deepEqual(await valuesOf(grain, `WHERE "n" = 40 GROUP BY ${grain}`), [`2024-${floor}.000Z`], period);
  }
});

it("makes weeks that end on Saturday or start on Sunday", async () => {
  const daysOf = async (grain) => (await valuesOf(grain, `ORDER BY "n"`)).map((time) => time.slice(0, 10));
  const week = (days) =>
    `TIME_SHIFT(TIME_FLOOR(TIME_SHIFT(CAST("__time" AS TIMESTAMP), 'P1D', 1), 'P1W'), 'P1D', ${days})`;
  const saturdays = ["2024-01-06", "2024-01-06", "2024-01-13", "2024-05-18"];
  assert.deepEqual(await daysOf(week(5)), saturdays);
  assert.deepEqual(await daysOf(`TIMESTAMPADD(DAY, 5, FLOOR(TIMESTAMPADD(DAY, 1, "__time") TO WEEK))`), saturdays);
  assert.deepEqual(await daysOf(week(-1)), ["2023-12-31", "2023-12-31", "2024-01-07", "2024-05-12"]);
});

it("bounds time, and reads epoch columns", async () => {
  const bounds = `WHERE "__time" >= TIME_PARSE('2024-01-01T10:15:31') AND "__time" < CAST(TIME_PARSE('2024-01-07') AS DATE)`;
  assert.deepEqual(await valuesOf(`MILLIS_TO_TIMESTAMP("n" * 1000)`, bounds), ["1970-01-01T00:00:02.000Z"]);
});

it("draws the top series of a virtual dataset", async () => {
  const rows = await ask(`
    SELECT TIME_FLOOR(CAST("__time" AS TIMESTAMP), 'P1M') AS "__timestamp", "city" AS "city", sum("price") AS "SUM(price)"
    FROM (SELECT * FROM visits) AS "virtual_table"
    JOIN (SELECT "city" AS "city__", count(*) AS "mme_inner__" FROM (SELECT * FROM visits) AS "virtual_table"
          GROUP BY "city" ORDER BY count(*) DESC LIMIT 1) AS "series_limit" ON "city" = "city__"
    GROUP BY TIME_FLOOR(CAST("__time" AS TIMESTAMP), 'P1M'), "city" ORDER BY "SUM(price)" DESC LIMIT 10000`);
  assert.deepEqual(rows, [{ __timestamp: "2024-01-01T00:00:00.000Z", city: "Oslo", "SUM(price)": 6.5 }]);
});
