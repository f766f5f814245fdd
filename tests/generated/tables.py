"""Random tables, with the skew, NULLs and gaps that make an engine choose different algorithms."""

from dataclasses import dataclass
from enum import Enum, auto
from random import Random
from typing import Any, Callable

DAY_MILLIS = 86_400_000
FIRST_TIME = 19_000 * DAY_MILLIS
WORDS = ["", "a", "ab", "abc", "b", "B", "ba", "c%", "d_e", " pad ", "it's", "日本", "zz", "long " * 6]
TAGS = ["x", "y", "z", "xy", "w"]

Row = tuple[Any, ...]


class Kind(Enum):
    INTEGER = auto()
    WIDE = auto()  # An integer that is too large for arithmetic.
    REAL = auto()  # A multiple of a quarter, so that sums are exact in any order.
    TEXT = auto()
    TIME = auto()
    BOOLEAN = auto()


COLUMNS = {"__time": Kind.TIME, "i": Kind.INTEGER, "j": Kind.INTEGER, "k": Kind.INTEGER, "w": Kind.WIDE,
           "r": Kind.REAL, "s": Kind.TEXT, "t": Kind.TEXT}


@dataclass(frozen=True)
class Table:
    name: str
    rows: list[Row]  # The values of COLUMNS.
    tags: list[list[str]]  # A multi-value column.
    loads: int  # How many INSERTs share the rows.
    partitioned_by: str


def value_of(kind: Kind, number: int) -> int | float | str:
    """Small numbers give the same values in every column of a kind, so that joins and literals match."""
    if kind == Kind.WIDE:
        return (number * 0x9E3779B97F4A7C15) % 2**64 - 2**63 + 1
    if kind == Kind.REAL:
        return (number - 4) / 4
    if kind == Kind.TEXT:
        return WORDS[number % len(WORDS)] + ("" if number < len(WORDS) else str(number))
    if kind == Kind.TIME:
        return FIRST_TIME + number * DAY_MILLIS // 4
    return number - 2


def make_column(random: Random, kind: Kind, rows: int) -> list[Any]:
    values = 20 if kind == Kind.TIME else random.choice([1, 3, 8, 20, rows // 3 + 1, rows, 4 * rows])
    shapes: list[Callable[[int], int]] = [
        lambda row: random.randrange(values),
        lambda row: int(values * random.random() ** 4),
        lambda row: row * values // rows,
    ]
    number_for = random.choice(shapes)
    null_share = 0 if kind == Kind.TIME else random.choice([0, 0, 0, 0.05, 0.05, 0.3, 0.3, 0.9])
    return [None if random.random() < null_share else value_of(kind, number_for(row)) for row in range(rows)]


def make_tables(seed: int, most_rows: int) -> list[Table]:
    random = Random(seed)
    # A few of the largest span several batches.
    sizes = [random.choice([1, 4, 12]), random.choice([12, 30]), 60, random.choice([150, 150, 400, 9000])]
    return [
        Table(name=f"t{number}",
              rows=list(zip(*(make_column(random, kind, rows) for kind in COLUMNS.values()))),
              tags=[random.choices(TAGS, k=random.randrange(4)) for _ in range(rows)],
              loads=min(rows, random.choice([1, 1, 3])),
              partitioned_by=random.choice(["ALL", "DAY"]))
        for number, rows in enumerate(min(size, most_rows) for size in sizes)
    ]
