"""Drives the headrace command as a user does."""

import contextlib
import json
import os
import signal
import subprocess
import textwrap
import time
from pathlib import Path

import pyarrow.parquet
from deltalake import DeltaTable, QueryBuilder

ROOT = Path(__file__).resolve().parents[1]
CASES = ROOT / "tests/cases"
CHECK_PIPELINES = ROOT / "tools/conformance/check_pipelines.py"
HEADRACE = Path(os.environ.get("HEADRACE", ROOT / "build/bin/headrace"))
# A sanitizer reserves terabytes, uses several times the memory, and is slow.
SANITIZED = os.environ.get("HEADRACE_SANITIZED")
PATIENCE_SECONDS = int(os.environ.get("HEADRACE_PATIENCE_SECONDS", "240"))


def in_any_order(rows):
    return sorted(rows, key=lambda row: json.dumps(row, default=str, sort_keys=True))


class Running:
    """A continuous update."""

    def __init__(self, process, log):
        self.process, self.log = process, log

    def until(self, look, wanted=True):
        """Waits until `look()` gives `wanted`. A table that it reads may not be there yet."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                found = look()
            except AssertionError as error:
                found = error
            if found == wanted:
                return
            assert self.process.poll() is None, self.log.read_text()
            assert time.monotonic() < deadline, f"{found} is not {wanted}\n{self.log.read_text()}"
            time.sleep(0.05)


class Project:
    """A project folder, and a warehouse beside it."""

    def __init__(self, root: Path):
        self.folder = root / "project"
        self.warehouse = root / "warehouse"
        self.folder.mkdir()

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        path.write_bytes(content)
        return path

    def define(self, text):
        self.write("pipeline.sql", text)

    def land(self, name, rows):
        """Writes JSON lines, which a running stream sees whole or not at all."""
        draft = self.write("../draft", "".join(json.dumps(row) + "\n" for row in rows))
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        draft.rename(self.folder / name)

    def start(self, *args, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [HEADRACE, *map(str, args)],
            cwd=self.folder,
            env=os.environ | {"HEADRACE_WAREHOUSE": str(self.warehouse), "TERM": "xterm"},
            encoding="utf-8",
            **pipes | options,
        )

    def call(self, *args, status=0, **options):
        """Standard output and standard error."""
        with self.start(*args, **options) as process:
            try:
                out, err = process.communicate(timeout=300)
            finally:
                process.kill()
        assert process.returncode == status, err
        return out, err

    def run(self, *args):
        return self.call("run", *args)[1]

    @contextlib.contextmanager
    def running(self, *args):
        """Runs continuously within the block. Unless it was killed, a stop must then end it well."""
        log = self.folder.parent / "run.log"
        with (
            log.open("w") as file,
            self.start("run", "--continuous", *args, stderr=file) as process,
        ):
            try:
                yield Running(process, log)
                process.send_signal(signal.SIGTERM)
                assert process.wait(120) in (0, -signal.SIGKILL), log.read_text()
            finally:
                process.kill()

    def fails(self, *args, **options):
        return self.call(*args, status=1, **options)[1]

    def records(self, statements):
        out = self.call("sql", statements, "--format", "jsonl")[0]
        return [json.loads(line) for line in out.split("\n") if line]

    def sql(self, statements):
        """The rows of the result, as tuples, in the order given."""
        return [tuple(record.values()) for record in self.records(statements)]

    def column(self, query):
        return [row[0] for row in self.sql(query)]

    def places_of(self, secret):
        """The files of the warehouse and the logs beside it that hold a text, Parquet's too."""

        def content(path):
            if path.suffix != ".parquet":
                return path.read_bytes()
            return str(pyarrow.parquet.read_table(path).to_pylist()).encode()

        files = [*self.warehouse.rglob("*"), *self.warehouse.parent.glob("*.log")]
        return [path for path in files if path.is_file() and secret.encode() in content(path)]

    def table_path(self, name):
        return self.warehouse / "tables/main/default" / name

    def delta(self, name):
        return DeltaTable(self.table_path(name))

    def delta_rs_rows(self, name):
        result = QueryBuilder().register("t", self.delta(name)).execute("SELECT * FROM t")
        return pyarrow.table(result.read_all()).to_pylist()

    def events(self, table, kind):
        """The details of each event of a kind, oldest first, with its flow's short name."""
        rows = self.sql(
            f"SELECT details, origin.flow_name FROM event_log(TABLE({table})) "
            f"WHERE event_type = '{kind}' ORDER BY timestamp"
        )
        return [
            json.loads(details)[kind] | {"flow": flow and flow.split(".")[-1]}
            for details, flow in rows
        ]


def mark_as_char(project, kind="char(3)"):
    """As a writer leaves a table `t` that records CHAR for its first column, and does not pad."""
    log = project.table_path("t") / "_delta_log"
    commits = sorted(log.glob("*.json"))
    action = next(
        json.loads(line) for line in commits[0].read_text().splitlines() if '"metaData"' in line
    )
    schema = json.loads(action["metaData"]["schemaString"])
    schema["fields"][0]["metadata"] = {"__CHAR_VARCHAR_TYPE_STRING": kind}
    action["metaData"]["schemaString"] = json.dumps(schema)
    (log / f"{len(commits):020}.json").write_text(json.dumps(action) + "\n")
