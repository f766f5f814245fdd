#!/usr/bin/env python3
"""Compares Volley's answers to random queries with another engine's, by default and under random settings.

Query N is the same on every run, so `--first N --count 1` with the same other options repeats a difference."""

import argparse
import math
import sys
import tempfile
from collections import Counter
from contextlib import closing
from functools import partial
from http.client import HTTPException
from pathlib import Path
from random import Random
from typing import Any, Callable

from engines import Context, Duckdb, Reference, Refusal, Sqlite, Volley
from queries import Queries, Query
from tables import Row, Table, make_tables

QUERIES_FOR_EACH_SET_OF_TABLES = 200
REFERENCES: dict[str, Callable[[], Reference]] = {"sqlite": Sqlite, "duckdb": Duckdb}
SETTINGS: list[Context] = [
    {"optimize": False}, {"alwaysSpill": True}, {"alwaysSpill": True, "sqlJoinAlgorithm": "broadcast"},
    {"frameBytes": 256, "channelCreditBytes": 1}, {"maxConcurrentStages": 1}, {"targetPartitionsPerWorker": 5},
    {"sqlJoinAlgorithm": "sortMerge"}, {"sqlJoinAlgorithm": "partitionedHash"},
]


def same_value(expected: Any, actual: Any) -> bool:
    if isinstance(expected, float) and isinstance(actual, (int, float)):
        return math.isclose(expected, actual, rel_tol=1e-12)
    return bool(expected == actual)


def sort_key(row: Row) -> list[tuple[str, Any]]:
    return [("null", 0) if value is None else ("text" if isinstance(value, str) else "number", value) for value in row]


def describe_difference(query: Query, expected: list[Row], actual: list[Row]) -> str | None:
    if expected == actual or (not query.is_ordered and Counter(expected) == Counter(actual)):
        return None
    if not query.is_ordered:
        expected, actual = sorted(expected, key=sort_key), sorted(actual, key=sort_key)
    for place, (wanted, got) in enumerate(zip(expected, actual)):
        if len(wanted) != len(got) or not all(map(same_value, wanted, got)):
            return f"expected {len(expected)} rows, got {len(actual)}; row {place} should be {wanted}, not {got}"
    return None if len(expected) == len(actual) else f"expected {len(expected)} rows, got {len(actual)}"


class Comparison:
    def __init__(self, volley: Volley, reference_name: str, most_rows: int) -> None:
        self.volley = volley
        self.reference_name = reference_name
        self.reference: Reference = REFERENCES[reference_name]()
        self.most_rows = most_rows
        self.tables: list[Table] = []
        self.tally: Counter[str] = Counter()

    def load(self, seed: int) -> None:
        self.tables = make_tables(seed, self.most_rows)
        for table in self.tables:
            self.volley.load(table)
            self.reference.load(table)

    def against_reference(self, query: Query, expected: list[Row], context: Context) -> str | None:
        return describe_difference(query, expected, self.volley.run(query.text, context))

    def against_own_plan(self, query: Query) -> str | None:
        """Drill's SQL orders NULLs otherwise, so its own answer is the one to match."""
        drill = {"sqlDialect": "drill"}
        if "tags" in query.text:  # There it is an array.
            return None
        plan = self.volley.run("EXPLAIN PLAN WITHOUT IMPLEMENTATION FOR " + query.text, drill)[0][1]
        return self.against_reference(Query(plan, query.is_ordered), self.volley.run(query.text, drill),
                                      {"sqlDialect": "drillPlan"})

    def check(self, number: int) -> None:
        # Most random conditions leave no row, and such a query shows little.
        for attempt in range(3):
            query, restated = (Queries(f"{number} {attempt}", self.tables, dialect, self.reference_name).query()
                               for dialect in ("volley", self.reference_name))
            expected = self.reference.run(restated.text)
            if expected:
                break
        if expected is None:
            self.tally["skipped"] += 1
            return
        hostile = {key: value for setting in Random(number).sample(SETTINGS, 2) for key, value in setting.items()}
        contexts: list[Context] = [{}, hostile]
        checks = {f"context {context}": partial(self.against_reference, query, expected, context)
                  for context in contexts}
        if number % 10 == 0:
            checks["through its logical plan"] = partial(self.against_own_plan, query)
        for name, find_difference in checks.items():
            try:
                difference = find_difference()
            except Refusal as refusal:
                difference = f"refused: {refusal}"
            except (HTTPException, OSError) as error:
                self.volley.connection.close()
                difference = f"no whole answer: {error!r}"
            if difference:
                print(f"Query {number}, {name}: {difference}\n{query.text}\n", flush=True)
                self.tally["different"] += 1
                return
        self.tally["with rows" if expected else "empty"] += 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("volley", type=Path, help="the program to test")
    parser.add_argument("--reference", choices=REFERENCES, default="sqlite")
    parser.add_argument("--first", type=int, default=0, help="the number of the first query")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--most-rows", type=int, default=9000, help="in a table; fewer make a run quicker")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, closing(Volley(options.volley.resolve(), Path(folder))) as volley:
        comparison = Comparison(volley, options.reference, options.most_rows)
        for number in range(options.first, options.first + options.count):
            if number == options.first or number % QUERIES_FOR_EACH_SET_OF_TABLES == 0:
                comparison.load(number // QUERIES_FOR_EACH_SET_OF_TABLES)
            comparison.check(number)
            if volley.server.poll() is not None:
                print(f"The server ended:\n{volley.log.read_text()}")
                return 1
    tally = comparison.tally
    agreed = tally["with rows"] + tally["empty"]
    print(f"{agreed} queries agree ({tally['empty']} of them on no rows), {tally['different']} differ, "
          f"and {options.reference} gave up on {tally['skipped']}.")
    return 0 if agreed and not tally["different"] else 1


if __name__ == "__main__":
    sys.exit(main())
