"""Every later version opens the warehouses that earlier ones wrote, and goes on with them.

The archives beside this file never change. When a stored format does, add one with
`PYTHONPATH=tests python tests/released/test_released.py NUMBER`.
"""

import json
import os
import random
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import pytest
from harness import Project, in_any_order

HERE = Path(__file__).parent
ARCHIVES = sorted(HERE.glob("warehouse-*.tar.xz"))
KEY = "the key of the released warehouses"
# An archive keeps times to the second, and a stream knows a file by its time.
LANDED_AT = 1_700_000_000
CATALOG = """
    CREATE USER ana; CREATE GROUP staff; ALTER GROUP staff ADD USER ana;
    CREATE FUNCTION hide(s STRING) RETURN '*';
    CREATE TABLE cards (id INT, card STRING MASK hide); INSERT INTO cards VALUES (1, '4111');
    CREATE VIEW card_ids AS SELECT id FROM cards; GRANT SELECT ON cards TO staff;
    CREATE CONNECTION db TYPE POSTGRESQL OPTIONS (host 'db', user 'u', password secret('ops', 'db'))
"""
QUERIES = [
    *(
        f"FROM {name}"
        for name in ["events", "windows", "sessions", "totals", "distinct_pairs", "first_rows"]
    ),
    *(
        f"FROM {name}"
        for name in ["followers", "latest", "history", "summary", "copy", "cards", "card_ids"]
    ),
    "SELECT id, _broken_rules FROM quarantine(TABLE(events))",
    "SELECT sum(details:flow_progress.data_quality.dropped_records::INT) FROM event_log(TABLE(events))",
    "SHOW GRANTS ON cards",
    "SHOW USERS",
    "DESCRIBE CONNECTION db",
]


def update(project, number):
    rng = random.Random(number)
    ids = range(30 * number, 30 * number + 30)
    rows = ({"id": n, "k": rng.randrange(4), "v": rng.randrange(10)} for n in ids)
    path = project.warehouse / f"volumes/main/raw/events/{number}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    os.utime(path, (LANDED_AT + number,) * 2)
    project.run()


def opened(root, archive=None):
    root.mkdir()
    project = Project(root)
    shutil.copy(HERE / "project/pipeline.sql", project.folder)
    if archive:
        with tarfile.open(archive) as files:
            files.extractall(root, filter="data")
        return project
    with project.write("../value", "opensesame").open() as value:
        project.call("secret", "put", "ops", "db", stdin=value)
    project.sql(CATALOG)
    for number in range(2):
        update(project, number)
    return project


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_it_opens_and_goes_on(tmp_path, monkeypatch, archive):
    monkeypatch.setenv("HEADRACE_SECRET_KEY", KEY)
    old, new = opened(tmp_path / "old", archive), opened(tmp_path / "new")
    for number in 2, 3:
        update(old, number)
        update(new, number)
    for query in QUERIES:
        assert in_any_order(old.sql(query)) == in_any_order(new.sql(query)) != [], query
    script = old.write("../secret.py", "print(dbutils.secrets.get('ops', 'db'))")
    assert old.call("python", script)[0] == "opensesame\n"


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_it_goes_on_after_edits_and_statements(tmp_path, monkeypatch, archive):
    monkeypatch.setenv("HEADRACE_SECRET_KEY", KEY)
    old, new = opened(tmp_path / "old", archive), opened(tmp_path / "new")
    code = (old.folder / "pipeline.sql").read_text()
    swapped = code.replace("a LEFT JOIN STREAM(timed) b", "b RIGHT JOIN STREAM(timed) a")
    old.define(swapped.replace("raw/events'", "raw/events/*.json'"))
    for project in old, new:
        project.sql("DELETE FROM history WHERE k = 1; UPDATE history SET v = -1 WHERE k = 2")
        update(project, 2)
    for query in "FROM events", "FROM followers", "FROM history":
        assert in_any_order(old.sql(query)) == in_any_order(new.sql(query)) != [], query
    assert (
        old.sql(
            "SELECT * FROM history WHERE __START_AT < 60 AND (k = 1 OR k = 2 AND v <> -1 AND id < 60)"
        )
        == []
    )


@pytest.mark.parametrize(
    ("files", "now", "later"),
    [
        ("catalog/*.json", b'"format": 1', b'"format": 99'),
        ("tables/main/default/totals/_headrace/*/*/*.json", b'"format": 1', b'"format": 99'),
        ("tables/main/default/summary/_headrace/*/.helpers/*.list", b"tables 1", b"tables 99"),
    ],
)
def test_a_later_format_is_refused(tmp_path, files, now, later):
    project = opened(tmp_path / "old", ARCHIVES[0])
    paths = list(project.warehouse.glob(files))
    assert any(now in path.read_bytes() for path in paths)
    for path in paths:
        path.write_bytes(path.read_bytes().replace(now, later))
    with pytest.raises(AssertionError, match=r"(later|newer) (version|Headrace)"):
        update(project, 2)


if __name__ == "__main__":
    os.environ["HEADRACE_SECRET_KEY"] = KEY
    with (
        tempfile.TemporaryDirectory() as scratch,
        tarfile.open(HERE / f"warehouse-{sys.argv[1]}.tar.xz", "x:xz") as written,
    ):
        written.add(opened(Path(scratch, "new")).warehouse, "warehouse")
