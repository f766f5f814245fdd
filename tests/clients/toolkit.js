// The real druid-query-toolkit, the library under Druid's own console.
import assert from "node:assert/strict";
import { it } from "node:test";
import { importOrSkip } from "../support/server.js";
import { serveVisits } from "./visits.js";

const { C, F, Introspect, QueryRunner, SqlQuery, T } = (await importOrSkip("druid-query-toolkit")).default;
const server = await serveVisits();

const runner = new QueryRunner({
  inflateDateStrategy: "fromSqlTypes",
  async executor({ payload, isSql }) {
    const response = await server.post(isSql ? "/druid/v2/sql" : "/druid/v2", payload);
    const text = await response.text();
    assert.equal(response.status, 200, text);
    return {
      data: payload.resultFormat?.endsWith("Lines") ? text : JSON.parse(text),
      headers: Object.fromEntries(response.headers),
    };
  },
});

it("runs a built query, and reads its types, dates and id", async () => {
  const query = SqlQuery.from(T("visits"))
    .addSelect(F.timeFloor(C("__time"), "P1M").as("month"), {
      addToGroupBy: "end",
      addToOrderBy: "end",
      direction: "ASC",
    })
    .addSelect(F.sum(C("n")).as("n"));
  const result = await runner.runQuery({ query, extraQueryContext: { sqlQueryId: "built" } });
  assert.deepEqual(
    result.header.map(({ name, nativeType, sqlType }) => [name, nativeType, sqlType]),
    [
      ["month", "LONG", "TIMESTAMP"],
      ["n", "LONG", "BIGINT"],
    ],
  );
  assert.deepEqual(result.rows, [
    [new Date("2024-01-01"), 6],
    [new Date("2024-05-01"), 40],
  ]);
  assert.equal(result.sqlQueryId, "built");
});

it("passes parameters, and reads the line formats", async () => {
  for (const resultFormat of ["arrayLines", "objectLines"]) {
    const query = {
      query: "SELECT city FROM visits WHERE n = ?",
      resultFormat,
      header: true,
      typesHeader: true,
      sqlTypesHeader: true,
    };
    const result = await runner.runQuery({ query, queryParameters: [{ type: "BIGINT", value: 1 }] });
    assert.deepEqual(result.rows, [["Zürich"]], resultFormat);
  }
});

it("finds the tables and their columns", async () => {
  const tables = await runner.runQuery({ query: Introspect.getTableIntrospectionQuery() });
  assert.deepEqual(Introspect.decodeTableIntrospectionResult(tables), [{ name: "visits" }]);
  const empty = await runner.runQuery({
    query: Introspect.getQueryColumnIntrospectionQuery(SqlQuery.selectStarFrom(T("visits"))),
  });
  assert.deepEqual(
    Introspect.decodeQueryColumnIntrospectionResult(empty).map(({ name, sqlType }) => `${name} ${sqlType}`),
    ["__time TIMESTAMP", "city VARCHAR", "tags VARCHAR", "n BIGINT", "price DOUBLE"],
  );
});

it("reads the answer to a native query", async () => {
  const aggregations = [{ type: "longSum", name: "n", fieldName: "n" }];
  const query = {
    queryType: "groupBy",
    dataSource: "visits",
    intervals: ["2024/2025"],
    granularity: "all",
    dimensions: ["city"],
    aggregations,
  };
  const result = await runner.runQuery({ query });
  assert.deepEqual(
    result.toObjectArray().map(({ city, n }) => `${city} ${n}`),
    ["Lima 40", "Oslo 5", "Zürich 1"],
  );
});
