"""Random scalar expressions that mean the same in Volley, SQLite and DuckDB."""

from dataclasses import dataclass
from random import Random
from string import Formatter
from typing import Callable

from tables import DAY_MILLIS, Kind, value_of


@dataclass(frozen=True)
class Term:
    text: str
    kind: Kind


Scope = list[Term]

# In a form, {integer} and its like stand for an operand of that kind, and each {same} for one of the result's.
FORMS: dict[Kind, list[str]] = {
    Kind.INTEGER: [
        "({integer} + {integer})", "({integer} - {integer})", "({integer} * {small})", "(- {integer})",
        "({integer} / NULLIF({integer}, 0))", "({integer} / {small})", "ABS({integer})", "LENGTH({text})",
        "modulo", "truncate", "find",
    ],
    Kind.WIDE: [],
    Kind.REAL: ["({real} + {real})", "({real} - {integer})", "({real} * {small})", "ABS({real})",
                "CAST({integer} AS DOUBLE)", "FLOOR({real})"],
    Kind.TEXT: ["({text} || {text})", "UPPER({text})", "LOWER({text})", "TRIM({text})", "prefix",
                "REPLACE({text}, 'a', 'bb')", "CAST({integer} AS VARCHAR)"],
    Kind.TIME: ["floor_to_day", "next_day"],
    Kind.BOOLEAN: ["({boolean} AND {boolean})", "({boolean} AND {boolean})", "({boolean} OR {boolean})",
                   "({boolean} OR {boolean})", "(NOT {boolean})", "({boolean} IS TRUE)", "({boolean} IS NOT FALSE)"],
}
FORMS_OF_ANY_KIND = ["COALESCE({same}, {same})", "NULLIF({same}, {same})", "CASE WHEN {boolean} THEN {same} END",
                     "CASE WHEN {boolean} THEN {same} ELSE {same} END"]

# The spellings of Volley, SQLite and DuckDB. Each has the same operands in the same order.
SPELLINGS = {
    "modulo": ("MOD({integer}, {small})", "({integer} % {small})", "({integer} % {small})"),
    "truncate": ("CAST({real} AS BIGINT)", "CAST({real} AS BIGINT)", "CAST(TRUNC({real}) AS BIGINT)"),
    "find": ("STRPOS({text}, 'b')", "INSTR({text}, 'b')", "STRPOS({text}, 'b')"),
    "prefix": ("LEFT({text}, {small})", "SUBSTR({text}, 1, {small})", "LEFT({text}, {small})"),
    "floor_to_day": ("TIME_FLOOR({time}, 'P1D')", *[f"({{time}} / {DAY_MILLIS} * {DAY_MILLIS})"] * 2),
    "next_day": ("({time} + INTERVAL '1' DAY)", *[f"({{time}} + {DAY_MILLIS})"] * 2),
}
DIALECTS = ["volley", "sqlite", "duckdb"]
STORED_KINDS = [Kind.INTEGER] * 4 + [Kind.TEXT] * 3 + [Kind.REAL, Kind.WIDE, Kind.TIME]
COMPARISONS = ["=", "=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"]


class Expressions:
    """No choice depends on the dialect, so one seed gives the same expression in each."""

    def __init__(self, random: Random, dialect: str) -> None:
        self.random = random
        self.dialect = dialect

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def any_kind(self, scope: Scope) -> Kind:
        kinds = [term.kind for term in scope if term.kind != Kind.BOOLEAN]
        return self.random.choice(kinds if kinds and self.chance(0.9) else STORED_KINDS)

    def literal(self, kind: Kind) -> str:
        if kind == Kind.BOOLEAN:
            return self.random.choice(["(1 = 1)", "(1 = 0)"])
        value = value_of(kind, int(24 * self.random.random() ** 2))
        if isinstance(value, str):
            return "'" + value.replace("'", "''") + "'"
        if kind == Kind.TIME and self.dialect == "volley":
            return f"MILLIS_TO_TIMESTAMP({value})"
        if kind == Kind.REAL:
            return f"({value}e0)"
        return f"CAST({value} AS BIGINT)" if self.dialect == "duckdb" else f"({value})"

    def term(self, scope: Scope, depth: int = 2) -> Term:
        kind = Kind.BOOLEAN if self.chance(0.06) else self.any_kind(scope)
        return Term(self.of(kind, scope, depth if self.chance(0.4) else 0), kind)

    def of(self, kind: Kind, scope: Scope, depth: int = 1) -> str:
        if depth > 0 and self.chance(0.6):
            uses_own = FORMS[kind] and self.chance(0.9 if kind == Kind.BOOLEAN else 0.7)
            return self.fill(self.random.choice(FORMS[kind] if uses_own else FORMS_OF_ANY_KIND), kind, scope, depth)
        columns = [term.text for term in scope if term.kind == kind]
        if kind == Kind.BOOLEAN and not (columns and self.chance(0.4)):
            return self.test(scope, depth)
        return self.random.choice(columns) if columns and self.chance(0.92) else self.literal(kind)

    def fill(self, form: str, kind: Kind, scope: Scope, depth: int) -> str:
        if form in SPELLINGS:
            form = SPELLINGS[form][DIALECTS.index(self.dialect)]
        text = ""
        for before, operand, _, _ in Formatter().parse(form):
            text += before
            if operand == "small":
                text += str(self.random.randint(1, 5))
            elif operand:
                text += self.of(kind if operand == "same" else Kind[operand.upper()], scope, depth - 1)
        return text

    def test(self, scope: Scope, depth: int) -> str:
        kind = self.any_kind(scope)
        subject = self.of(kind, scope, depth if self.chance(0.3) else 0)
        negation = self.random.choice(["", "", "NOT "])
        comparison = self.random.choice(COMPARISONS)
        tests: list[Callable[[], str]] = [
            lambda: f"{subject} {comparison} {self.literal(kind)}",
            lambda: f"{self.literal(kind)} {comparison} {subject}",
            lambda: f"{subject} {comparison} {self.of(kind, scope, depth)}",
            lambda: f"{subject} IS {negation}NULL",
            lambda: f"{subject} {negation}BETWEEN {self.literal(kind)} AND {self.literal(kind)}",
            lambda: f"{subject} {negation}IN ({self.candidates(kind)})",
        ]
        if kind == Kind.TEXT:
            pattern = self.random.choice(["a%", "%b", "%b%", "_", "a_%", "%", "", "%1_", "%a%b%", "ab"])
            tests.append(lambda: f"{subject} {negation}LIKE '{pattern}'")
        if kind == Kind.INTEGER:
            tests.append(lambda: f"{subject} {comparison} {self.of(Kind.REAL, scope, 0)}")
        return f"({self.random.choice(tests)()})"

    def candidates(self, kind: Kind) -> str:
        literals = [self.literal(kind) for _ in range(self.random.choice([1, 2, 3, 12]))]
        return ", ".join(literals + ["NULL"] * self.chance(0.1))
