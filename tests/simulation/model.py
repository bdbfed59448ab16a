"""A pipeline as its author means it, and the rows that it should have. No engine computes them.

Every table has the columns id, k and v. A thing keeps its identity here however the code spells it.
"""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

TABLES = ["a", "b"]
SPELLINGS = {
    "files": ["landing", "landing/", "./landing", "landing/*.json", "{project}/landing", "link"],
    "a": ["a", "main.default.a", "delta.`{warehouse}/tables/main/default/a`"],
    "b": ["b", "default.b", "delta.`{warehouse}/tables/main/default/b/`"],
    "topic": ["subscribe => '{topic}'", "subscribePattern => '{topic}'"],
}


class Row(NamedTuple):
    id: int
    k: int
    v: int


class Version(NamedTuple):
    id: int
    k: int
    v: int
    start: int
    end: int | None


@dataclass
class Read:
    """A stream of the rows of `source` whose k leaves `remainder`, with v times `factor`."""

    source: str
    remainder: int | None = None
    factor: int = 1
    spelling: int = 0

    @property
    def identity(self):
        return self.source, self.remainder

    def of(self, rows):
        kept = (row for row in rows if self.remainder in (None, row.k % 2))
        return [Row(row.id, row.k, row.v * self.factor) for row in kept]

    def sql(self, names):
        spelled = SPELLINGS.get(self.source, ["{" + self.source + "}"])
        text = spelled[self.spelling % len(spelled)].format(**names)
        schema = "'id INT, k INT, v INT'"
        if self.source == "files":
            stream = f"STREAM read_files('{text}', format => 'json', schema => {schema})"
        elif self.source == "topic":
            options = f"bootstrapServers => '{names['servers']}', startingOffsets => 'earliest'"
            records = f"STREAM read_kafka({options}, {text})"
            stream = (
                f"(SELECT r.* FROM (SELECT from_json(string(value), {schema}) r FROM {records}))"
            )
        else:
            stream = f"STREAM({text})"
        where = "" if self.remainder is None else f" WHERE k % 2 = {self.remainder}"
        return f"SELECT id, k, v * {self.factor} AS v FROM {stream}{where}"


@dataclass
class State:
    """What a table holds, and for each of its streams what that has given so far, by id."""

    rows: list = field(default_factory=list)
    seen: dict = field(default_factory=dict)

    def take(self, read, rows_of):
        seen = self.seen.setdefault(read.identity, {})
        fresh = [row for row in read.of(rows_of(read.source)) if row.id not in seen]
        seen.update((row.id, row) for row in fresh)
        return sorted(fresh)


@dataclass
class Table:
    name: str
    reads: list[Read]
    flow: str = ""
    is_partitioned: bool = False

    def head(self, kind):
        partitions = " PARTITIONED BY (k)" if self.is_partitioned else ""
        return f"CREATE OR REFRESH {kind} {self.name}{partitions}"

    def sql(self, names):
        return f"{self.head('STREAMING TABLE')};\nCREATE FLOW {self.flow} AS {self.body(names)};"


class Union(Table):
    def body(self, names):
        branches = " UNION ALL ".join(read.sql(names) for read in self.reads)
        return f"INSERT INTO {self.name} BY NAME {branches}"

    def update(self, state, rows_of):
        for read in self.reads:
            state.rows += state.take(read, rows_of)


class Copy(Union):
    """Of another table of the pipeline, whose ids may repeat."""

    def update(self, state, rows_of):
        [read] = self.reads
        rows = Counter(rows_of(read.source))
        state.rows += read.of((rows - Counter(state.seen)).elements())
        state.seen = rows


class Distinct(Table):
    """Each branch has a stateful operator of its own, and they look alike."""

    def body(self, names):
        branches = (
            f"SELECT 0 AS id, k, 0 AS v FROM (SELECT DISTINCT k FROM ({read.sql(names)}))"
            for read in self.reads
        )
        return f"INSERT INTO {self.name} BY NAME {' UNION ALL '.join(branches)}"

    def update(self, state, rows_of):
        for read in self.reads:
            known = {row.k for row in state.seen.get(read.identity, {}).values()}
            state.rows += [Row(0, k, 0) for k in {r.k for r in state.take(read, rows_of)} - known]


class Join(Table):
    """Has the id of the read that sorts first, and the v of the other, whichever is written first."""

    def sides(self):
        return sorted(self.reads, key=lambda read: str(read.identity))

    def body(self, names):
        first = self.sides()[0]
        left, right = (f"({r.sql(names)}) {'x' if r is first else 'y'}" for r in self.reads)
        select = f"SELECT x.id + 0 * x.v AS id, x.k, y.v + 0 * y.id AS v FROM {left} JOIN {right}"
        return f"INSERT INTO {self.name} BY NAME {select} ON x.k = y.k"

    def update(self, state, rows_of):
        fresh = [{row.id for row in state.take(read, rows_of)} for read in self.sides()]
        xs, ys = (state.seen[read.identity].values() for read in self.sides())
        state.rows += [
            Row(x.id, x.k, y.v)
            for x in xs
            for y in ys
            if x.k == y.k and (x.id in fresh[0] or y.id in fresh[1])
        ]


@dataclass
class Changes(Table):
    """AUTO CDC, with the id as its sequence. An event whose v is 0 deletes."""

    key: str = "k"
    sequence: str = "id"
    has_history: bool = False

    def body(self, names):
        storage = "2 TRACK HISTORY ON v" if self.has_history else "1"
        return (
            f"AUTO CDC INTO {self.name} FROM STREAM(feed) KEYS ({self.key}) "
            f"APPLY AS DELETE WHEN v = 0 SEQUENCE BY {self.sequence} STORED AS SCD TYPE {storage}"
        )

    def sql(self, names):
        return f"CREATE TEMPORARY VIEW feed AS {self.reads[0].sql(names)};\n{super().sql(names)}"

    def update(self, state, rows_of):
        for event in state.take(self.reads[0], rows_of):
            at = event.id * (2 if self.sequence != "id" else 1)
            current = [
                row
                for row in state.rows
                if getattr(row, self.key) == getattr(event, self.key)
                and getattr(row, "end", None) is None
            ]
            state.rows = [row for row in state.rows if row not in current]
            if not self.has_history:
                state.rows += [event] * (event.v != 0)
            elif current and event.v != 0 and current[0].v == event.v:
                state.rows.append(Version(*event, current[0].start, None))
            else:
                state.rows += [row._replace(end=at) for row in current]
                state.rows += [Version(*event, at, None)] * (event.v != 0)


class Totals(Table):
    def sql(self, names):
        read = self.reads[0]
        return (
            f"{self.head('MATERIALIZED VIEW')} AS SELECT int(count(*)) AS id, k, "
            f"int(sum(v * {read.factor})) AS v FROM {names.get(read.source, read.source)} GROUP BY k;"
        )

    def update(self, state, rows_of):
        rows = self.reads[0].of(rows_of(self.reads[0].source))
        groups = {k: [row.v for row in rows if row.k == k] for k in {row.k for row in rows}}
        state.rows = [Row(len(values), k, sum(values)) for k, values in groups.items()]
