"""Random queries whose answers SQL fixes: wherever order matters, rows that tie are identical."""

from dataclasses import dataclass, field
from random import Random
from typing import Callable

from expressions import Expressions, Scope, Term
from tables import COLUMNS, TAGS, Kind, Table

JOINS = ["JOIN"] * 5 + ["LEFT JOIN"] * 3 + ["RIGHT JOIN", "FULL JOIN"]
NUMBERS = (Kind.INTEGER, Kind.REAL)


@dataclass(frozen=True)
class Relation:
    """A query whose columns are named c0, c1 and so on."""

    text: str
    kinds: list[Kind]


@dataclass(frozen=True)
class Query:
    text: str
    is_ordered: bool


@dataclass
class Source:
    text: str
    scope: Scope
    conditions: list[str] = field(default_factory=list)


def select_list(terms: Scope) -> str:
    return ", ".join(f"{term.text} AS c{place}" for place, term in enumerate(terms))


class Queries(Expressions):
    """`reference` names the engine that checks the answers; DuckDB knows more of SQL than SQLite does."""

    def __init__(self, seed: str, tables: list[Table], dialect: str, reference: str) -> None:
        super().__init__(Random(seed), dialect)
        self.tables = tables
        self.has_all_of_sql = reference == "duckdb"
        self.aliases = 0
        self.common: list[Relation] = []

    def query(self) -> Query:
        definitions = []
        while len(self.common) < 2 and self.chance(0.15):
            relation = self.relation(1)
            definitions.append(f"w{len(self.common)} AS ({relation.text})")
            self.common.append(relation)
        body = self.relation(self.random.choice([0, 0, 1, 1, 2]), is_outermost=True)
        prefix = "WITH " + ", ".join(definitions) + " " if definitions else ""
        as_number = "TIMESTAMP_TO_MILLIS(c{})" if self.dialect == "volley" else "c{}"
        outputs = ", ".join((as_number if kind == Kind.TIME else "c{}").format(place) + f" AS o{place}"
                            for place, kind in enumerate(body.kinds))
        is_ordered = self.chance(0.25)
        order = self.ordering(len(body.kinds)) if is_ordered else ""
        return Query(f"{prefix}SELECT {outputs} FROM ({body.text}) AS q{order}", is_ordered)

    def relation(self, depth: int, is_outermost: bool = False) -> Relation:
        shapes: list[Callable[[], Relation]] = [
            *[lambda: self.projection(depth)] * 7, *[lambda: self.grouping(depth, is_outermost)] * 7,
            *[lambda: self.windows(depth, is_outermost)] * 3, *[lambda: self.set_operation(depth)] * 2,
            self.top_of_each_group, self.grouping_by_tags,
        ]
        made = self.random.choice(shapes)()
        if is_outermost or not self.chance(0.15):
            # The offset keeps SQLite 3.40 from merging a subquery into its reader, which spoils right joins.
            return Relation(made.text + " LIMIT -1 OFFSET 0" * (self.dialect == "sqlite"), made.kinds)
        return Relation(made.text + self.ordering(len(made.kinds), must_limit=True), made.kinds)

    def direction(self) -> str:
        return self.random.choice(["", "", "", " DESC", " DESC", " NULLS LAST", " DESC NULLS FIRST"])

    def ordering(self, columns: int, must_limit: bool = False) -> str:
        keys = [f"{place}{self.direction()}" for place in self.random.sample(range(1, columns + 1), columns)]
        limit = f" LIMIT {self.random.choice([0, 1, 3, 10, 100])}" + self.random.choice(["", "", " OFFSET 2"])
        return " ORDER BY " + ", ".join(keys) + (limit if must_limit or self.chance(0.6) else "")

    def table_name(self) -> str:
        """A large table comes only once, as it could take minutes to join with itself."""
        chosen = self.random.choice(self.tables)
        if len(chosen.rows) > 1000:
            self.tables = [table for table in self.tables if table is not chosen]
        return chosen.name

    def table(self, depth: int) -> Source:
        self.aliases += 1
        alias = f"a{self.aliases}"
        if self.common and self.chance(0.4):
            number = self.random.randrange(len(self.common))
            text, kinds = f"w{number}", self.common[number].kinds
        elif depth > 0 and self.chance(0.6):
            relation = self.relation(depth - 1)
            text, kinds = f"({relation.text})", relation.kinds
        else:
            scope = [Term(f"{alias}.{name}", kind) for name, kind in COLUMNS.items()]
            return Source(f"{self.table_name()} AS {alias}", scope)
        return Source(f"{text} AS {alias}", [Term(f"{alias}.c{place}", kind) for place, kind in enumerate(kinds)])

    def join_test(self, scope: Scope, column: Term) -> str:
        """SQLite 3.40 moves a constant from ON to WHERE, even across a right join, unless it mentions a column."""
        test = self.of(Kind.BOOLEAN, scope)
        return f"({test} OR {column.text} <> {column.text})" if self.dialect == "sqlite" else test

    def link(self, left: Scope, right: Scope) -> str:
        """A condition between two sides, which most often has a key."""
        pairs = [(one, other) for one in left for other in right if one.kind == other.kind]
        if not pairs or self.chance(0.08):
            return self.join_test(left + right, right[0])
        conditions = []
        for one, other in self.random.choices(pairs, k=self.random.choice([1, 1, 1, 2])):
            comparison = self.random.choice(["="] * 14 + ["IS NOT DISTINCT FROM", "IS NOT DISTINCT FROM", "<", "<>"])
            key = self.of(one.kind, left) if self.chance(0.15) else one.text
            conditions.append(f"({key} {comparison} {other.text})")
        if self.chance(0.3):
            conditions.append(self.join_test(self.random.choice([left, right, left + right]), right[0]))
        return " AND ".join(conditions)

    def source(self, depth: int) -> Source:
        source = self.table(depth)
        for _ in range(self.random.choice([0, 0, 0, 0, 1, 1, 1, 2, 3])):
            other = self.table(depth)
            link = self.link(source.scope, other.scope)
            if self.chance(0.1):
                source.text += f" CROSS JOIN {other.text}"
                source.conditions.append(link)
            else:
                source.text += f" {self.random.choice(JOINS)} {other.text} ON {link}"
            source.scope += other.scope
            if self.chance(0.08):
                source.conditions.append(f"{self.random.choice(other.scope).text} IS NULL")
        if self.chance(0.5):
            source.conditions.append(self.of(Kind.BOOLEAN, source.scope, 2))
        if self.chance(0.2):
            source.conditions.append(self.subquery_test(source.scope, depth))
        return source

    @staticmethod
    def rows_of(source: Source) -> str:
        return f"FROM {source.text}" + (" WHERE " + " AND ".join(source.conditions) if source.conditions else "")

    def inner_source(self, outer: Scope, depth: int) -> Source:
        inner = self.source(depth - 1) if depth > 0 and self.chance(0.4) else self.table(depth)
        if self.chance(0.65):
            inner.conditions.append(self.link(outer, inner.scope))
        return inner

    def scalar_subquery(self, outer: Scope, depth: int) -> Term:
        inner = self.inner_source(outer, depth)
        result = self.aggregate(inner.scope)
        return Term(f"(SELECT {result.text} {self.rows_of(inner)})", result.kind)

    def subquery_test(self, outer: Scope, depth: int) -> str:
        negation = self.random.choice(["", "NOT "])
        choice = self.random.random()
        if choice < 0.3:
            scalar = self.scalar_subquery(outer, depth)
            test = f"{self.of(scalar.kind, outer)} {self.random.choice(['=', '<', '>='])} {scalar.text}"
        elif choice < 0.6:
            test = f"{negation}EXISTS (SELECT 1 {self.rows_of(self.inner_source(outer, depth))})"
        else:
            inner = self.inner_source(outer, depth)
            kind = self.any_kind(inner.scope)
            operator = f"{negation}IN"
            if self.has_all_of_sql and self.chance(0.3):
                operator = self.random.choice(["= ANY", "< ANY", ">= ALL", "<> ALL"])
            test = f"{self.of(kind, outer)} {operator} (SELECT {self.of(kind, inner.scope)} {self.rows_of(inner)})"
        return f"({test} OR {self.of(Kind.BOOLEAN, outer)})" if self.chance(0.2) else f"({test})"

    def terms(self, scope: Scope, least: int, most: int) -> Scope:
        return [self.term(scope) for _ in range(self.random.randint(least, most))]

    def projection(self, depth: int, kinds: list[Kind] | None = None) -> Relation:
        source = self.source(depth)
        terms = [Term(self.of(kind, source.scope), kind) for kind in kinds] if kinds else self.terms(source.scope, 1, 4)
        if not kinds and self.chance(0.12):
            terms.append(self.scalar_subquery(source.scope, depth) if self.chance(0.5)
                         else Term(self.subquery_test(source.scope, depth), Kind.BOOLEAN))
        distinct = "DISTINCT " if self.chance(0.15) else ""
        return Relation(f"SELECT {distinct}{select_list(terms)} {self.rows_of(source)}", [term.kind for term in terms])

    def aggregate(self, scope: Scope, may_round: bool = False, is_windowed: bool = False) -> Term:
        """A quotient may differ in its last bit, so only the outermost query has one."""
        kind = self.any_kind(scope)
        argument = self.of(kind, scope) if self.chance(0.3) else self.of(kind, scope, 0)
        distinct = "DISTINCT " if self.chance(0.3) and (self.has_all_of_sql or not is_windowed) else ""
        calls = [Term("COUNT(*)", Kind.INTEGER), *[Term(f"COUNT({distinct}{argument})", Kind.INTEGER)] * 2,
                 Term(f"MIN({argument})", kind), Term(f"MAX({argument})", kind)]
        if kind in NUMBERS:
            calls += [Term(f"SUM({distinct}{argument})", kind)] * 4
            calls += [Term(f"AVG({distinct}{argument})", Kind.REAL)] * (2 * may_round)
        call = self.random.choice(calls)
        # In a window, SQLite 3.40 ignores the filter of a MIN or a MAX.
        if self.chance(0.15) and (self.has_all_of_sql or not is_windowed or not call.text.startswith("M")):
            return Term(f"{call.text} FILTER (WHERE {self.of(Kind.BOOLEAN, scope)})", call.kind)
        return call

    def grouping(self, depth: int, is_outermost: bool) -> Relation:
        source = self.source(depth)
        keys = self.terms(source.scope, 0, 3)
        aggregates = [self.aggregate(source.scope, is_outermost) for _ in range(self.random.randint(not keys, 3))]
        clause = " GROUP BY " + ", ".join(str(place + 1) for place in range(len(keys))) if keys else ""
        if self.has_all_of_sql and self.chance(0.15):
            keys = self.random.sample(source.scope, min(2, len(source.scope)))
            clause = f" GROUP BY {self.random.choice(['ROLLUP', 'CUBE'])}({', '.join(key.text for key in keys)})"
        if self.chance(0.2):
            tested = self.aggregate(source.scope)
            clause += f" HAVING {tested.text} {self.random.choice(['<', '>', '<>'])} {self.literal(tested.kind)}"
        terms = keys + aggregates
        return Relation(f"SELECT {select_list(terms)} {self.rows_of(source)}{clause}", [term.kind for term in terms])

    def grouping_by_tags(self) -> Relation:
        """The other engines hold the multi-value column as a table of its own."""
        name = self.table_name()
        scope = [Term(f"m.{column}", kind) for column, kind in COLUMNS.items()]
        wanted = ", ".join(f"'{tag}'" for tag in self.random.sample(TAGS, self.random.randint(1, 2)))
        rows, test = f"{name} AS m", f"tags IN ({wanted})"
        if self.dialect != "volley":
            rows += f" LEFT JOIN {name}_tags ON owner = m.number"
            test = f"m.number IN (SELECT owner FROM {name}_tags WHERE {test})"
        conditions = [test] * self.chance(0.5) + [self.of(Kind.BOOLEAN, scope)] * self.chance(0.4)
        terms = [Term("tags", Kind.TEXT), self.term(scope), self.aggregate(scope)]
        text = f"SELECT {select_list(terms)} {self.rows_of(Source(rows, scope, conditions))} GROUP BY 1, 2"
        return Relation(text, [term.kind for term in terms])

    def frame(self, unit: str, has_distances: bool) -> str:
        distances = [-40, -3, -1, 0, 0, 1, 2, 25] if has_distances else [0]
        first, last = sorted(self.random.choices(distances, k=2))
        start, end = (f"{abs(rows)} {'PRECEDING' if rows < 0 else 'FOLLOWING'}" if rows else "CURRENT ROW"
                      for rows in (first, last))
        start = "UNBOUNDED PRECEDING" if self.chance(0.3) else start
        end = "UNBOUNDED FOLLOWING" if self.chance(0.2) else end
        excluded = self.random.choice(["CURRENT ROW", "GROUP", "TIES", "NO OTHERS"])
        return f" {unit} BETWEEN {start} AND {end}" + f" EXCLUDE {excluded}" * self.chance(0.3)

    def over_peers(self, scope: Scope, is_outermost: bool) -> Term:
        """A window function that gives all the rows that tie the same answer."""
        partition = ", ".join(key.text for key in self.random.choices(scope, k=self.random.randint(0, 2)))
        order = self.random.choices(scope, k=self.random.choice([0, 1, 1, 1, 2]))
        window = f"PARTITION BY {partition}" if partition else ""
        if order:
            window += " ORDER BY " + ", ".join(key.text + self.direction() for key in order)
        if order and self.chance(0.3):
            name = self.random.choice(["RANK", "DENSE_RANK"] + ["PERCENT_RANK", "CUME_DIST"] * is_outermost)
            return Term(f"{name}() OVER ({window})", Kind.INTEGER)
        if order and self.chance(0.7):
            is_measurable = len(order) == 1 and order[0].kind in NUMBERS
            window += self.frame("GROUPS", True) if self.chance(0.3) else self.frame("RANGE", is_measurable)
        call = self.aggregate(scope, is_outermost, is_windowed=True)
        return Term(f"{call.text} OVER ({window})", call.kind)

    def total_order(self, scope: Scope) -> str:
        partition = self.random.choices(scope, k=self.random.choice([0, 1, 1, 2]))
        order = ", ".join(key.text + self.direction() for key in self.random.sample(scope, len(scope)))
        return ("PARTITION BY " + ", ".join(key.text for key in partition) if partition else "") + f" ORDER BY {order}"

    def over_rows(self, scope: Scope, window: str, is_outermost: bool) -> Term:
        picked = self.random.choice(scope)
        count = self.random.randint(1, 4)
        nulls = " IGNORE NULLS" if self.has_all_of_sql and self.chance(0.3) else ""
        closing = f"){nulls}" if self.dialect == "volley" else f"{nulls})"
        shift = self.random.choice(["", f", {count}", f", {count - 1}, {self.of(picked.kind, scope, 0)}"])
        unframed = [Term("ROW_NUMBER()", Kind.INTEGER), Term(f"NTILE({count})", Kind.INTEGER),
                    *(Term(f"{name}({picked.text}{shift}{closing}", picked.kind) for name in ("LAG", "LEAD"))]
        framed = [Term(f"FIRST_VALUE({picked.text}{closing}", picked.kind),
                  Term(f"LAST_VALUE({picked.text}{closing}", picked.kind),
                  Term(f"NTH_VALUE({picked.text}, {count}{closing}", picked.kind),
                  *[self.aggregate(scope, is_outermost, is_windowed=True)] * 4]
        call = self.random.choice(unframed + framed)
        return Term(f"{call.text} OVER ({window}{self.frame('ROWS', True) if call in framed else ''})", call.kind)

    def windows(self, depth: int, is_outermost: bool) -> Relation:
        source = self.source(depth)
        scope = self.random.sample(source.scope, min(len(source.scope), self.random.randint(1, 4)))
        window = self.total_order(scope)
        # Functions that count rows could pair up identical rows differently, so there is only one.
        functions = [self.over_rows(scope, window, is_outermost)] * self.chance(0.6)
        functions += [self.over_peers(scope, is_outermost) for _ in range(self.random.randint(not functions, 2))]
        terms = scope + functions
        return Relation(f"SELECT {select_list(terms)} {self.rows_of(source)}", [term.kind for term in terms])

    def top_of_each_group(self) -> Relation:
        source = self.source(0)
        scope = self.random.sample(source.scope, min(3, len(source.scope)))
        rank = Term(f"{self.random.choice(['ROW_NUMBER', 'RANK'])}() OVER ({self.total_order(scope)})", Kind.INTEGER)
        test = f"c{len(scope)} {self.random.choice(['<=', '<', '='])} {self.random.randint(1, 4)}"
        ranked = f"SELECT {select_list(scope + [rank])} {self.rows_of(source)}"
        return Relation(f"SELECT * FROM ({ranked}) AS ranked WHERE {test}", [term.kind for term in scope + [rank]])

    def set_operation(self, depth: int) -> Relation:
        left = self.projection(depth)
        operators = ["UNION ALL"] * 3 + ["UNION", "INTERSECT", "EXCEPT"]
        operator = self.random.choice(operators + ["INTERSECT ALL", "EXCEPT ALL"] * self.has_all_of_sql)
        return Relation(f"{left.text} {operator} {self.projection(depth, left.kinds).text}", left.kinds)
