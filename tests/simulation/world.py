"""A project, its sources and its warehouse, beside the model of what they should hold."""

import copy
import json
import re
from collections import Counter
from urllib.parse import unquote

import pyarrow.parquet
from harness import Project
from model import TABLES, Changes, Copy, Distinct, Join, Read, Row, State, Totals, Union


def stored(folder):
    """The version and the rows of a Delta table, read without Headrace; None if there is none."""
    commits, files = sorted((folder / "_delta_log").glob("?" * 20 + ".json")), {}
    for commit in commits:
        actions = [json.loads(line) for line in commit.read_text().splitlines()]
        for gone in (action["remove"] for action in actions if "remove" in action):
            del files[gone["path"]]
        files |= {action["add"]["path"]: action["add"] for action in actions if "add" in action}
    rows = Counter()
    for path, file in files.items():
        assert "deletionVector" not in file
        partition = {name: int(value) for name, value in file["partitionValues"].items()}
        content = pyarrow.parquet.ParquetFile(folder / unquote(path)).read(use_threads=False)
        for row in (partition | row for row in content.to_pylist()):
            rows[tuple(row[c] for c in ("id", "k", "v", "__START_AT", "__END_AT") if c in row)] += 1
    return (len(commits) - 1, rows) if commits else None


def values(rows):
    return ", ".join("(" + ", ".join(json.dumps(value) for value in row) + ")" for row in rows)


class World:
    def __init__(self, root, rng, kafka=None):
        self.rng, self.kafka, self.project = rng, kafka, Project(root)
        self.root = root
        self.topic = kafka.topic() if kafka else None
        self.sources = {name: [] for name in [*TABLES, "files", *(["topic"] if kafka else [])]}
        self.count = 0
        (self.project.folder / "landing").mkdir()
        (self.project.folder / "link").symlink_to("landing")
        # By role, each after those that it reads. States and pasts are by name.
        self.tables = self.first_pipeline()
        self.states, self.pasts = {}, {}
        self.statements = [f"CREATE TABLE {name} (id INT, k INT, v INT)" for name in TABLES]
        self.story = []

    def next_number(self):
        self.count += 1
        return self.count

    def all_reads(self):
        return [Read(source, remainder) for source in self.sources for remainder in (0, 1)]

    def first_pipeline(self):
        rng = self.rng
        kind = rng.choice([Union, Union, Distinct, Join, Changes, Changes])
        reads = rng.sample(self.all_reads(), rng.randint(1, 3) if kind is Union else 2)
        if self.kafka and all(read.source != "topic" for read in reads):
            reads[0].source = "topic"
        tables = {"first": kind("t0", reads, "f0")}
        if kind is Changes:
            whole = [Read("topic" if self.kafka else reads[0].source)]
            tables["first"] = Changes("t0", whole, "f0", has_history=rng.random() < 0.5)
        elif rng.random() < 0.5:
            tables["copy"] = Copy("c0", [Read("first")], "g0")
        if rng.random() < 0.6:
            tables["totals"] = Totals("m0", [Read(rng.choice(["first", "first", "a"]))])
            if rng.random() < 0.4:
                tables["top"] = Totals("n0", [Read("totals")])
        return tables

    def rows_of(self, source):
        if source in self.sources:
            return self.sources[source]
        return self.states.setdefault(self.tables[source].name, State()).rows

    def used_sources(self):
        used = {read.source for table in self.tables.values() for read in table.reads}
        return [source for source in self.sources if source in used]

    def flush(self):
        if self.statements:
            self.story += self.statements
            self.project.call("sql", "; ".join(self.statements))
        self.statements = []

    def feed(self, source):
        rng = self.rng
        rows = [Row(self.next_number(), rng.randrange(4), rng.randrange(5)) for _ in range(3)]
        self.sources[source] += rows
        if source == "files":
            self.project.land(f"landing/{self.count:04}.json", [row._asdict() for row in rows])
        elif source == "topic":
            self.kafka.send(self.topic, [json.dumps(row._asdict()) for row in rows])
        else:
            self.statements.append(f"INSERT INTO {source} VALUES {values(rows)}")

    def define(self):
        names = {role: table.name for role, table in self.tables.items()} | {
            "project": self.project.folder,
            "warehouse": self.project.warehouse,
            "topic": self.topic,
            "servers": self.kafka and self.kafka.servers,
        }
        code = "\n".join(table.sql(names) for table in self.tables.values())
        self.story.append(code)
        self.project.define(code)

    def stored(self):
        return {t.name: stored(self.project.table_path(t.name)) for t in self.tables.values()}

    def refreshing(self, names):
        """The options for a full refresh of these tables, and an update of the others."""
        others = ",".join(t.name for t in self.tables.values() if t.name not in names)
        options = [
            "--yes",
            "--full-refresh",
            ",".join(names),
            *["--refresh", others] * bool(others),
        ]
        return options if names else []

    def refusals(self, refreshed=()):
        """The tables that `plan` says cannot go on."""
        plan = self.project.call("plan", "--format=json", *self.refreshing(refreshed))[0]
        return [
            dataset["name"]
            for dataset in json.loads(plan)["datasets"]
            if dataset["action"] == "needs_full_refresh"
            or (dataset["needs_confirmation"] and not refreshed)
        ]

    def run(self, refused=(), refreshed=()):
        """Holds an update to the model. Returns whether it has left every table alone."""
        before, options = self.stored(), self.refreshing(refreshed)
        report = self.project.call("run", *options, status=int(bool(refused)))[1]
        self.story.append(f"-- run {' '.join(options)}\n{report}")
        completed = re.findall(r"(?m)^(\w+): completed", report)
        after = self.stored()
        for table in self.tables.values():
            name = table.name
            if (table.flow or name) not in completed:
                assert refused, f"{name} was not updated"
                assert after[name] == before[name] or not after[name][1], f"{name} was written"
                continue
            assert name not in refused or not self.is_first_refused(name, refused), name
            if name in refreshed:
                self.states[name] = State()
            state = self.states.setdefault(name, State())
            table.update(state, self.rows_of)
            assert after[name][1] == Counter(map(tuple, state.rows)), name
            self.pasts.setdefault(name, []).append((after[name][0], copy.copy(state.rows)))
            if name in refreshed:
                del self.pasts[name][:-1]
        return after == before

    def is_first_refused(self, name, refused):
        """A reader of a refused table is listed for what a full refresh of that would do to it."""
        [table] = (table for table in self.tables.values() if table.name == name)
        inputs = [self.tables[read.source] for read in table.reads if read.source in self.tables]
        return not any(each.name in refused for each in inputs)
