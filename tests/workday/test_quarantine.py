"""Rows that expectations drop, and their replay. Expected values are model-labelled."""

import random
import shutil

import pytest
from killing import kill_at_a_write

SOURCE = "STREAM read_files('in', format => 'json', schema => 'id INT, n INT'{})"
PROPERTY = "TBLPROPERTIES ('pipelines.quarantine' = 'true')"


def table(least=1, columns="id, n", options=""):
    return f"""CREATE STREAMING TABLE t (
        CONSTRAINT enough EXPECT (n >= {least}) ON VIOLATION DROP ROW,
        CONSTRAINT has_id EXPECT (id IS NOT NULL) ON VIOLATION DROP ROW,
        CONSTRAINT even EXPECT (id % 2 = 0)
    ) {PROPERTY} AS SELECT {columns} FROM {SOURCE.format(options)};"""


def held(project, columns="*", name="t"):
    return project.sql(f"SELECT {columns} FROM quarantine(TABLE({name})) ORDER BY 1, 2")


def land(project, name, *pairs):
    project.land(f"in/{name}.json", [{"id": id, "n": n} for id, n in pairs])


def test_dropped_rows_are_kept_with_the_rules_that_they_broke(project):
    project.define(table())
    land(project, "a", (2, 5), (1, 5))
    project.run()
    assert (
        project.call("sql", "FROM quarantine(TABLE(t))", "--format=csv")[0]
        == "id,n,_broken_rules\n"
    )
    assert held(project) == []
    land(project, "b", (4, 0), (3, None), (None, 7))
    project.run()
    project.run()
    assert project.column("SELECT id FROM t ORDER BY id") == [1, 2]
    assert held(project) == [
        (None, 7, ["has_id", "even"]),
        (3, None, ["enough", "even"]),
        (4, 0, ["enough"]),
    ]
    assert project.delta_rs_rows("t")[0].keys() == {"id", "n"}
    dropped = [e.get("data_quality", {}) for e in project.events("t", "flow_progress")]
    assert sum(quality.get("dropped_records", 0) for quality in dropped) == 3


def test_a_replay_takes_each_row_once_and_leaves_the_source_alone(project):
    downstream = "CREATE STREAMING TABLE copy AS SELECT * FROM STREAM(t);"
    project.define(table(least=5) + downstream)
    land(project, "a", (2, 9), (4, 3), (6, 0))
    project.run()
    land(project, "b", (8, 8))
    project.define(table(least=2) + downstream)
    assert "t: 1 row written, 1 still in quarantine" in project.call("replay", "t")[1]
    assert "t: 0 rows written, 1 still" in project.call("replay", "t")[1]
    assert project.column("SELECT id FROM t ORDER BY id") == [2, 4]
    assert held(project) == [(6, 0, ["enough"])]
    project.run()
    assert project.column("SELECT id FROM copy ORDER BY id") == [2, 4, 8]

    project.define(f"CREATE STREAMING TABLE t {PROPERTY} AS FROM {SOURCE.format('')}")
    project.call("replay", "t")
    assert held(project) == []
    assert project.column("SELECT id FROM t ORDER BY id") == [2, 4, 6, 8]


def test_a_rule_of_chance_sends_each_row_one_way(project):
    project.sql("CREATE TABLE numbers AS SELECT id FROM range(30000)")
    project.define(
        "CREATE STREAMING TABLE t (CONSTRAINT luck EXPECT (rand() < 0.5) ON VIOLATION DROP ROW) "
        f"{PROPERTY} AS FROM STREAM(numbers)"
    )
    project.run()
    project.call("replay", "t")
    both = "SELECT id FROM t UNION ALL SELECT id FROM quarantine(TABLE(t))"
    assert project.sql(f"SELECT count(*), count(DISTINCT id) FROM ({both})") == [(30000, 30000)]
    assert 5000 < project.column("SELECT count(*) FROM quarantine(TABLE(t))")[0] < 10000


def test_kill_at_any_moment_of_runs_and_replays(project):
    rng, rows, killed = random.Random(9), [], 0
    for number in range(36):
        batch = [(len(rows) + i, rng.randrange(40)) for i in range(30)]
        land(project, f"{number:03}", *batch)
        rows += batch
        project.define(table(least=40 - number, options=", maxFilesPerTrigger => 1"))
        command = ["replay", "t"] if number % 3 == 2 else ["run"]
        killed += kill_at_a_write(project, rng, *command)
    project.run()
    project.call("replay", "t")
    assert killed > 0
    assert project.sql("SELECT * FROM t ORDER BY id") == [row for row in rows if row[1] >= 5]
    assert held(project, "id, n") == [row for row in rows if row[1] < 5]


@pytest.mark.parametrize("command", [["run"], ["replay", "t"]])
def test_what_the_table_has_not_committed_does_not_count(project, command):
    project.define(table(least=5))
    land(project, "a", (2, 3), (4, 0))
    project.run()
    land(project, "b", (6, 1))
    project.define(table(least=2))
    [manifest] = (project.table_path("t") / "_headrace/0/t").glob("*.json")
    shutil.copytree(manifest.parent, project.folder.parent / "earlier")
    project.call(*command)
    # As after a crash between the quarantine's commit and the table's.
    max((project.table_path("t") / "_delta_log").glob("*.json")).unlink()
    shutil.copytree(project.folder.parent / "earlier", manifest.parent, dirs_exist_ok=True)
    assert held(project, "id, n") == [(2, 3), (4, 0)]
    project.run()
    assert held(project, "id, n") == [(2, 3), (4, 0), (6, 1)]
    project.call("replay", "t")
    assert project.sql("FROM t") == [(2, 3)]
    assert held(project, "id, n") == [(4, 0), (6, 1)]


def test_a_failing_rule_leaves_the_quarantine_as_it_was(project):
    project.define(table())
    land(project, "a", (2, 0))
    project.run()
    project.define(table().replace("DROP ROW", "FAIL UPDATE", 1))
    assert "EXPECTATION_VIOLATION" in project.fails("replay", "t")
    assert held(project) == [(2, 0, ["enough"])]


def test_columns_come_widen_and_change(project):
    def define(columns, least=1):
        declared = table(least, columns).replace(
            "t (", "t (id INT, n BIGINT, `a b` STRING, other INT,", 1
        )
        project.define(declared.replace(PROPERTY, PROPERTY[:-1] + mapping))

    mapping = ", 'delta.columnMapping.mode' = 'name')"
    define("id, n")
    land(project, "a", (2, 0))
    project.run()
    define("id, bigint(n) AS n, 'x' AS `a b`")
    land(project, "b", (4, -1))
    project.run()
    assert held(project, "id, n, `a b`") == [(2, 0, None), (4, -1, "x")]
    define("id, double(n) AS n, int(NULL) AS other", least=0)
    assert "`headrace replay t`" in project.fails("run")
    project.call("replay", "t")
    project.run()
    assert project.sql("SELECT id, n FROM t") == [(2, 0)]
    assert held(project, "id, n") == [(4, -1.0)]


def test_flows_into_one_table_and_a_view_of_their_quarantine(project):
    def define(least):
        project.define(f"""
            CREATE MATERIALIZED VIEW bad AS SELECT count(*) AS n FROM quarantine(TABLE(t));
            CREATE STREAMING TABLE t (CONSTRAINT enough EXPECT (n >= {least}) ON VIOLATION DROP ROW) {PROPERTY};
            CREATE FLOW `a/b` AS INSERT INTO t BY NAME SELECT * FROM {SOURCE.format("")};
            CREATE FLOW old AS INSERT ONCE INTO t BY NAME SELECT 0 AS n, 'history' AS origin;""")

    land(project, "a", (1, 1), (2, -1))
    define(1)
    project.run()
    assert held(project, "n, id, origin") == [(-1, 2, None), (0, None, "history")]
    assert project.column("FROM bad") == [2]
    define(0)
    project.call("replay", "t")
    project.run()
    assert project.sql("SELECT n, origin FROM t ORDER BY n") == [(0, "history"), (1, None)]
    assert project.column("FROM bad") == [1]
    project.run("--full-refresh-all")
    assert held(project, "n, id") == [(-1, 2)]


def test_replayed_changes_take_their_place_in_the_sequence(project):
    def define(rule):
        project.define(f"""
            CREATE STREAMING TABLE t (CONSTRAINT ok EXPECT ({rule}) ON VIOLATION DROP ROW) {PROPERTY};
            CREATE FLOW f AS AUTO CDC INTO t FROM STREAM(changes) KEYS (k)
            APPLY AS DELETE WHEN op = 'D' SEQUENCE BY at COLUMNS * EXCEPT (op)""")

    project.sql(
        "CREATE TABLE changes AS FROM VALUES (1, 1, 5, 'U'), (1, 2, -5, 'U'), (2, 1, -6, 'U'), "
        "(2, 2, 6, 'U'), (3, 1, -7, 'U'), (3, 2, NULL, 'D') AS c(k, at, v, op)"
    )
    define("v > 0")
    project.run()
    assert held(project, "k, v") == [(1, -5), (2, -6), (3, -7)]
    define("v IS NOT NULL")
    project.call("replay", "t")
    assert project.sql("SELECT k, v FROM t ORDER BY k") == [(1, -5), (2, 6)]
    assert held(project) == []


def test_a_materialized_view_holds_what_its_last_refresh_dropped(project):
    project.sql("CREATE TABLE s AS FROM VALUES (1, 1), (2, -1) AS s(id, n)")
    project.define(
        "CREATE MATERIALIZED VIEW t (CONSTRAINT enough EXPECT (n > 0) ON VIOLATION DROP ROW) "
        f"{PROPERTY} AS FROM s"
    )
    project.run()
    project.sql("UPDATE s SET n = -n")
    project.run()
    assert held(project) == [(1, -1, ["enough"])]
    assert "QUARANTINE_NOT_REPLAYABLE" in project.fails("replay", "t")


def test_a_continuous_flow_quarantines_too(project):
    project.define(table())
    land(project, "a", (2, 0))
    with project.running() as run:
        run.until(lambda: held(project, "id, n"), [(2, 0)])
        land(project, "b", (4, -1), (6, 1))
        run.until(lambda: held(project, "id, n"), [(2, 0), (4, -1)])
        assert "PIPELINE_ALREADY_RUNNING" in project.fails("replay", "t")


@pytest.mark.parametrize(
    ("code", "command", "words"),
    [
        (table().replace(PROPERTY, ""), ["replay", "t"], "QUARANTINE_NOT_ENABLED"),
        (table().replace(PROPERTY, ""), ["sql", "FROM quarantine(TABLE(t))"], "NOT_ENABLED"),
        (table(), ["replay", "u"], "no table u"),
        (table(), ["sql", "FROM quarantine('t')"], "quarantine(TABLE(name))"),
        (table(columns="id, n, 1 AS _broken_rules"), ["run"], "rename"),
        (table().replace("'true'", "'perhaps'"), ["run"], "pipelines.quarantine"),
        (f"CREATE TEMPORARY VIEW v {PROPERTY} AS SELECT 1;" + table(), ["run"], "on a view"),
    ],
)
def test_refusals(project, code, command, words):
    project.define(code)
    land(project, "a", (2, 0))
    if command != ["run"]:
        project.run()
    assert words in project.fails(*command)
