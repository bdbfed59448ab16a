"""CHAR and VARCHAR in a pipeline's tables. Expected values are model-labelled.

0.1.0 stored both as plain STRING, so an edit from STRING also stands for an upgrade.
"""

import pytest
from harness import mark_as_char

FILES = "AS SELECT c, n FROM STREAM read_files('in', format => 'json');"
LATEST = """CREATE STREAMING TABLE latest;
    CREATE FLOW f AS AUTO CDC INTO latest FROM STREAM(t) KEYS (c) SEQUENCE BY n;"""
COUNTS = "CREATE MATERIALIZED VIEW counts AS SELECT c, count(*) AS n FROM t GROUP BY c;"


def declare(project, kind, readers=""):
    project.define(f"CREATE STREAMING TABLE t (c {kind}, n BIGINT) {FILES} {readers}")


def test_keys_stay_whole_when_a_column_with_rows_becomes_char(project):
    readers = f"""{LATEST} {COUNTS}
        CREATE STREAMING TABLE seen AS SELECT DISTINCT c FROM STREAM(t);"""
    for n, kind in enumerate(["STRING", "CHAR(3)", "CHAR(3)"]):
        declare(project, kind, readers)
        project.land(f"in/{n}.json", [{"c": "a", "n": n}])
        assert ("is not padded" in project.run()) == (n > 0)
    assert project.sql("FROM latest; FROM counts; FROM seen") == [("a", 2), ("a", 3), ("a",)]
    assert "is not padded" not in project.run("--full-refresh-all")
    assert project.sql("SELECT * FROM latest WHERE c = 'a'") == [("a  ", 2)]
    declare(project, "CHAR(4)", readers)
    assert "--full-refresh t" in project.fails("run")


def test_a_key_that_its_source_begins_to_pad_stops_the_flow(project):
    project.sql("CREATE TABLE t (c STRING, n INT); INSERT INTO t VALUES ('a', 1)")
    project.define(LATEST)
    project.run()
    mark_as_char(project)
    project.sql("INSERT INTO t VALUES ('a', 2)")
    assert "--full-refresh latest" in project.fails("run")
    assert project.sql("FROM latest") == [("a", 1)]
    project.run("--full-refresh", "latest")
    assert project.sql("FROM latest") == [("a  ", 2)]


def test_a_view_is_recomputed_when_its_input_becomes_char(project):
    project.sql("CREATE TABLE t (c STRING); INSERT INTO t VALUES ('a')")
    project.define("CREATE MATERIALIZED VIEW m AS SELECT sum(length(c)) AS n FROM t")
    project.run()
    mark_as_char(project)
    project.sql("INSERT INTO t VALUES ('a')")
    project.run()
    assert project.column("FROM m") == [6]


def test_char_stays_char_through_a_pipeline(project):
    project.sql("CREATE TABLE t (c CHAR(3), n INT)")
    project.define(f"""{LATEST} {COUNTS}
        CREATE STREAMING TABLE copy AS FROM STREAM(t);
        CREATE MATERIALIZED VIEW declared (c CHAR(3), n INT) AS SELECT trim(c) AS c, max(n) AS n FROM t GROUP BY 1;
        CREATE MATERIALIZED VIEW mixed AS SELECT c FROM t UNION SELECT 'longer'""")
    for n in 1, 2:
        project.sql(f"INSERT INTO t VALUES ('a', {n})")
        project.run()
    for table in "latest", "counts", "declared":
        assert project.sql(f"SELECT * FROM {table} WHERE c = 'a'") == [("a  ", 2)], table
    assert project.column("SELECT n FROM copy WHERE c = 'a' ORDER BY n") == [1, 2]
    assert project.column("SELECT c FROM mixed ORDER BY c") == ["a  ", "longer"]


def test_a_new_length_must_hold_the_stored_values(project):
    project.land("in/1.json", [{"c": "abcdef", "n": 1}])
    declare(project, "STRING")
    project.run()
    for kind in "VARCHAR(2)", "CHAR(2)":
        declare(project, kind)
        error = project.fails("run")
        assert "DELTA_EXCEED_CHAR_VARCHAR_LIMIT" in error
        assert "--full-refresh t" in error
    assert "needs a full refresh" in project.call("plan")[0]
    for kind in "VARCHAR(7)", "CHAR(6)":
        declare(project, kind)
        project.run()
        assert project.sql("DESCRIBE t")[0][1] == kind.lower()


STATEFUL = {
    "DISTINCT": "SELECT DISTINCT n, c FROM STREAM(t)",
    "aggregation": "SELECT n, c FROM STREAM(t) GROUP BY n, c HAVING count(*) = 2",
    "inner join": """SELECT a.n, a.c FROM STREAM(t) a JOIN STREAM(t) b
        ON a.n = b.n AND a.c = b.c AND a.turn < b.turn""",
}


@pytest.mark.parametrize("operator", STATEFUL)
@pytest.mark.parametrize("key", ["é", "abc"])
def test_state_with_keys_from_before_their_padding_stops_the_flow(project, operator, key):
    project.sql(f"CREATE TABLE t (c STRING, n INT, turn INT); INSERT INTO t VALUES ('{key}', 7, 1)")
    project.define(f"CREATE STREAMING TABLE s AS {STATEFUL[operator]}")
    project.run()
    mark_as_char(project)
    project.sql(f"INSERT INTO t VALUES ('{key}', 7, 2)")
    if len(key) < 3:
        assert f"its {operator} has keys that were stored without" in project.fails("run")
        assert "needs a full refresh" in project.call("plan")[0]
        project.run("--full-refresh", "s")
    project.run()
    assert project.sql("FROM s") == [(7, key.ljust(3))]


def test_what_another_writer_left_unpadded_is_padded_at_any_depth(project):
    project.sql("""CREATE TABLE t (c STRUCT<a: ARRAY<STRING>, m: MAP<STRING, STRING>>);
        INSERT INTO t VALUES (named_struct('a', array('x', NULL), 'm', map('k', 'v'))), (NULL)""")
    mark_as_char(project, "struct<a:array<char(2)>,m:map<char(3),varchar(3)>>")
    project.sql("INSERT INTO t VALUES (named_struct('a', array('x', NULL), 'm', map('k', 'v')))")
    project.define("CREATE STREAMING TABLE s AS SELECT DISTINCT c.a FROM STREAM(t)")
    project.run()
    assert project.column("FROM s ORDER BY a") == [None, ["x ", None]]
    assert project.column("SELECT c.m['k  '] FROM t WHERE c IS NOT NULL") == ["v", "v"]
