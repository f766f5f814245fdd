"""The real pydruid, by its three interfaces, on the table of visits.sql at $VOLLEY_URL."""

import os
import unittest
from urllib.parse import urlparse

import sqlalchemy
from pydruid.client import PyDruid
from pydruid.db import connect
from pydruid.db.exceptions import ProgrammingError
from pydruid.utils.aggregators import count, doublesum, filtered, longsum
from pydruid.utils.filters import Bound, Dimension
from pydruid.utils.having import Aggregation
from pydruid.utils.postaggregator import Field

URL = urlparse(os.environ["VOLLEY_URL"])


class DbApi(unittest.TestCase):
    def execute(self, sql, parameters=None, **options):
        return connect(host=URL.hostname, port=URL.port, **options).execute(sql, parameters)

    def test_rows_and_parameters(self):
        rows = self.execute("SELECT __time, city, tags, price FROM visits WHERE city = %(city)s", {"city": "Zürich"})
        self.assertEqual([tuple(row) for row in rows], [("2024-01-01T10:15:30.000Z", "Zürich", '["a","b"]', 1.5)])

    def test_an_empty_result_has_names(self):
        cursor = self.execute("SELECT city, n FROM visits WHERE n < 0", header=True)
        self.assertEqual(cursor.fetchall(), [])
        self.assertEqual([column[0] for column in cursor.description], ["city", "n"])

    def test_context(self):
        cursor = self.execute("SELECT MIN(__time) AS t FROM visits", context={"sqlTimeZone": "Asia/Tokyo"})
        self.assertEqual(cursor.fetchone().t, "2024-01-01T19:15:30.000+09:00")

    def test_text_that_could_mislead_its_scan_for_braces(self):
        texts = ["C:\\", "}", '"{', '\\"', "\\\\", "end"]
        values = ", ".join(f"({index}, '{text}')" for index, text in enumerate(texts))
        cursor = self.execute(f"SELECT t FROM (VALUES {values}) AS v (i, t) ORDER BY i")
        self.assertEqual([row.t for row in cursor], texts)

    def test_a_result_of_many_chunks(self):
        tables = ", ".join(f"visits t{index}" for index in range(7))
        rows = self.execute(f"SELECT t0.city, t6.n FROM {tables}").fetchall()
        self.assertEqual((len(rows), sum(row.n for row in rows)), (4**7, 46 * 4**6))

    def test_an_error_names_its_cause(self):
        with self.assertRaisesRegex(ProgrammingError, r"INVALID_INPUT.*\[town\]"):
            self.execute("SELECT town FROM visits")


class SqlAlchemy(unittest.TestCase):
    def setUp(self):
        self.engine = sqlalchemy.create_engine(f"druid://{URL.netloc}/druid/v2/sql/?header=true")
        self.connection = self.enterContext(self.engine.connect())

    def test_metadata(self):
        dialect = self.engine.dialect
        self.assertIn("druid", dialect.get_schema_names(self.connection))
        self.assertEqual(dialect.get_table_names(self.connection, schema="druid"), ["visits"])
        self.assertTrue(dialect.has_table(self.connection, "visits"))
        self.assertFalse(dialect.has_table(self.connection, "absent"))
        columns = dialect.get_columns(self.connection, "visits", schema="druid")
        self.assertEqual([column["name"] for column in columns], ["__time", "city", "tags", "n", "price"])
        self.assertEqual([column["default"] for column in columns], [None] * 5)
        kinds = [sqlalchemy.TIMESTAMP, sqlalchemy.String, sqlalchemy.String, sqlalchemy.BigInteger, sqlalchemy.Float]
        self.assertEqual([column["type"] for column in columns], kinds)

    def test_a_built_query(self):
        visits = sqlalchemy.table("visits", sqlalchemy.column("city"), sqlalchemy.column("n"))
        query = (
            sqlalchemy.select(visits.c.city, sqlalchemy.func.count(), sqlalchemy.func.sum(visits.c.n))
            .where(visits.c.city != "Lima")
            .group_by(visits.c.city)
            .order_by(visits.c.city)
            .limit(5)
        )
        self.assertEqual(self.connection.execute(query).all(), [("Oslo", 2, 5), ("Zürich", 1, 1)])


class Native(unittest.TestCase):
    client = PyDruid(URL.geturl(), "druid/v2")
    year = {"datasource": "visits", "intervals": "2024-01-01/2025-01-01"}

    def test_timeseries(self):
        query = self.client.timeseries(
            **self.year,
            granularity="month",
            aggregations={"rows": count("rows"), "total": doublesum("price")},
            post_aggregations={"mean": Field("total") / Field("rows")},
            filter=~(Dimension("city") == "Zürich"),
            context={"skipEmptyBuckets": "true"},
        )
        self.assertEqual(
            query.result,
            [
                {"timestamp": "2024-01-01T00:00:00.000Z", "result": {"rows": 2, "total": 6.5, "mean": 3.25}},
                {"timestamp": "2024-05-01T00:00:00.000Z", "result": {"rows": 1, "total": 8.0, "mean": 8.0}},
            ],
        )

    def test_topn(self):
        query = self.client.topn(
            **self.year, granularity="all", dimension="city", metric="n", threshold=2, aggregations={"n": longsum("n")}
        )
        self.assertEqual(query.result[0]["result"], [{"city": "Lima", "n": 40}, {"city": "Oslo", "n": 5}])

    def test_groupby_on_a_multi_value_dimension(self):
        query = self.client.groupby(
            **self.year,
            granularity="all",
            dimensions=["tags"],
            aggregations={"rows": count("rows"), "in_oslo": filtered(Dimension("city") == "Oslo", longsum("n"))},
            having=Aggregation("rows") > 1,
        )
        self.assertEqual([row["event"] for row in query.result], [{"tags": "b", "rows": 2, "in_oslo": 2}])

    def test_scan(self):
        query = self.client.scan(**self.year, columns=["city", "n"], filter=Bound("n", "10", None, ordering="numeric"))
        self.assertEqual([event for batch in query.result for event in batch["events"]], [{"city": "Lima", "n": 40}])

    def test_time_boundary(self):
        bounds = self.client.time_boundary(datasource="visits").result[0]["result"]
        self.assertEqual(bounds, {"minTime": "2024-01-01T10:15:30.000Z", "maxTime": "2024-05-15T13:47:38.000Z"})

    def test_segment_metadata(self):
        (merged,) = self.client.segment_metadata(**self.year, merge=True).result
        self.assertEqual(merged["numRows"], 4)
        self.assertEqual((merged["columns"]["n"]["type"], merged["columns"]["tags"]["type"]), ("LONG", "STRING"))
        self.assertTrue(merged["columns"]["tags"]["hasMultipleValues"])


if __name__ == "__main__":
    unittest.main()
