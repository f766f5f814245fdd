"""Loads the tables into each engine, and runs queries there."""

import importlib
import json
import socket
import sqlite3
import subprocess
import threading
import time
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Protocol

from tables import COLUMNS, Kind, Row, Table

SQL_TYPES = {Kind.REAL: "DOUBLE", Kind.TEXT: "VARCHAR"}
MOST_ROWS = 20_000

Context = dict[str, Any]


class Refusal(Exception):
    pass


def declared_columns(names: list[str]) -> str:
    return ", ".join(f"{name} {SQL_TYPES.get(kind, 'BIGINT')}" for name, kind in zip(names, COLUMNS.values()))


class Volley:
    """A server of its own, with its data under `folder`."""

    def __init__(self, program: Path, folder: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as unused:
            port = unused.getsockname()[1]
        self.folder = folder
        self.log = folder / "server.log"
        with self.log.open("w") as log:
            self.server = subprocess.Popen(
                [program, "serve", "--port", str(port), "--data-dir", folder / "data", "--read-root", folder],
                stdout=log, stderr=log)
        self.connection = HTTPConnection("127.0.0.1", port, timeout=90)
        while True:
            try:
                self.connection.connect()
                return
            except ConnectionRefusedError:
                if self.server.poll() is not None:
                    raise RuntimeError(f"The server did not start: {self.log.read_text()}") from None
                time.sleep(0.02)

    def close(self) -> None:
        self.connection.close()
        self.server.terminate()
        self.server.wait()

    def call(self, path: str, request: Context | None = None) -> Any:
        self.connection.request("POST" if request else "GET", path, json.dumps(request) if request else None,
                                {"Content-Type": "application/json"})
        response = self.connection.getresponse()
        body = response.read().decode()
        if response.status >= 400:
            raise Refusal(body)
        return json.loads(body)

    def ingest(self, statement: str) -> None:
        task = self.call("/druid/v2/sql/task", {"query": statement})["taskId"]
        while (status := self.call(f"/druid/indexer/v1/task/{task}/status")["status"])["status"] == "RUNNING":
            time.sleep(0.003)
        if status["status"] != "SUCCESS":
            raise Refusal(json.dumps(status))

    def load(self, table: Table) -> None:
        names = ["millis", *list(COLUMNS)[1:]]
        records = [dict(zip(names, row), tags=tags) for row, tags in zip(table.rows, table.tags)]
        for part in range(table.loads):
            path = self.folder / f"{table.name}-{part}.json"
            path.write_text("".join(json.dumps(record) + "\n" for record in records[part::table.loads]))
            source = json.dumps({"type": "local", "files": [str(path)]})
            target = f"INSERT INTO {table.name}" if part else f"REPLACE INTO {table.name} OVERWRITE ALL"
            self.ingest(f"""{target} SELECT MILLIS_TO_TIMESTAMP(millis) AS __time, {", ".join(names[1:])}, tags
                FROM TABLE(EXTERN('{source}', '{{"type": "json"}}')) EXTEND ({declared_columns(names)}, tags VARCHAR)
                PARTITIONED BY {table.partitioned_by}""")

    def run(self, query: str, context: Context) -> list[Row]:
        request = {"query": query, "resultFormat": "array", "context": {"timeout": 60_000, **context}}
        return [tuple(row) for row in self.call("/druid/v2/sql", request)]


class Reference(Protocol):
    def load(self, table: Table) -> None:
        ...

    def run(self, query: str) -> list[Row] | None:
        """Nothing if the query is too much work, or if this engine cannot answer it."""


def create_tables(database: Any, table: Table) -> None:
    """The multi-value column becomes a table of its own, whose `owner` is a row's `number`."""
    def literal(value: Any) -> str:
        if isinstance(value, str):
            return "'" + value.replace("'", "''") + "'"
        return "NULL" if value is None else str(value)

    rows: list[Row] = [(*row, number) for number, row in enumerate(table.rows)]
    tags: list[Row] = [(number, tag) for number, row_tags in enumerate(table.tags) for tag in row_tags]
    for name, columns, content in [(table.name, declared_columns(list(COLUMNS)) + ", number BIGINT", rows),
                                   (table.name + "_tags", "owner BIGINT, tags VARCHAR", tags)]:
        database.execute(f"DROP TABLE IF EXISTS {name}")
        database.execute(f"CREATE TABLE {name} ({columns})")
        if content:
            values = ", ".join("(" + ", ".join(map(literal, row)) + ")" for row in content)
            database.execute(f"INSERT INTO {name} VALUES {values}")


class Sqlite:
    MOST_INSTRUCTIONS = 3_000_000

    def __init__(self) -> None:
        self.database = sqlite3.connect(":memory:", isolation_level=None, cached_statements=0)
        self.database.execute("PRAGMA case_sensitive_like = ON")

    def load(self, table: Table) -> None:
        self.database.set_progress_handler(None, 0)
        create_tables(self.database, table)

    def run(self, query: str) -> list[Row] | None:
        self.database.set_progress_handler(lambda: 1, self.MOST_INSTRUCTIONS)
        try:
            rows = self.database.execute(query).fetchmany(MOST_ROWS)
        except sqlite3.OperationalError:
            return None
        return rows if len(rows) < MOST_ROWS else None


class Duckdb:
    MOST_SECONDS = 0.1

    def __init__(self) -> None:
        self.module = importlib.import_module("duckdb")
        self.database = self.module.connect(config={"threads": 1, "memory_limit": "1GB"})
        self.database.execute("SET integer_division = true")
        self.database.execute("SET default_null_order = 'nulls_first_on_asc_last_on_desc'")

    def load(self, table: Table) -> None:
        create_tables(self.database, table)

    def run(self, query: str) -> list[Row] | None:
        timer = threading.Timer(self.MOST_SECONDS, self.database.interrupt)
        timer.start()
        try:
            rows: list[Row] = self.database.execute(query).fetchmany(MOST_ROWS)
        except self.module.Error:
            return None
        finally:
            timer.cancel()
            timer.join()
        return rows if len(rows) < MOST_ROWS else None
