"""A full refresh asks before it takes away rows that the table's flows would not write again."""

import json

import pyarrow
import pytest
from deltalake import write_deltalake

ST = "CREATE OR REFRESH STREAMING TABLE"
A, B = "SELECT * FROM STREAM(a)", "SELECT * FROM STREAM(b)"


@pytest.fixture(autouse=True)
def sources(project):
    project.sql("CREATE TABLE a AS SELECT 1 AS k; CREATE TABLE b AS SELECT 2 AS k")


def flows(project, **bodies):
    """A body that reads no stream is that of a ONCE flow."""
    statements = (
        f"CREATE FLOW {name} AS INSERT {'' if 'STREAM' in body else 'ONCE'} INTO t BY NAME {body};"
        for name, body in bodies.items()
    )
    project.define(f"{ST} t; {''.join(statements)}")


def keys(project):
    return project.column("SELECT k FROM t ORDER BY k")


def asks(project, words, rows_after):
    """`plan` foretells it, nothing changes without an answer, and it asks only once."""
    before = keys(project)
    [table] = json.loads(project.call("plan", "--full-refresh=t", "--format=json")[0])["datasets"]
    assert table["needs_confirmation"]
    error = project.fails("run", "--full-refresh=t")
    assert "FULL_REFRESH_NOT_CONFIRMED" in error
    assert words in error
    assert keys(project) == before
    project.run("--full-refresh=t", "--yes")
    project.run("--full-refresh=t")
    assert keys(project) == rows_after


@pytest.mark.parametrize("later_updates", [0, 2])
@pytest.mark.parametrize(
    "statement",
    ["INSERT INTO t VALUES (9)", "UPDATE t SET k = 9", "DELETE FROM t WHERE k = 1", None],
)
def test_it_asks_about_statements(project, statement, later_updates):
    flows(project, f=A, g=B)
    project.run()
    if statement:
        project.sql(statement)
    else:
        rows = pyarrow.table({"k": pyarrow.array([9], "int32")})
        write_deltalake(project.table_path("t"), rows, mode="append")
    for _ in range(later_updates):
        project.sql("INSERT INTO a VALUES (3)")
        project.run()
    asks(project, "statements have changed its rows", [1, 2] + [3] * later_updates)


def test_it_remembers_a_statement_that_the_log_has_forgotten(project):
    project.define(f"{ST} t TBLPROPERTIES (delta.checkpointInterval = 1) AS {A}")
    project.run()
    project.sql("INSERT INTO t VALUES (9); INSERT INTO a VALUES (3)")
    project.run()
    for commit in sorted(project.table_path("t").glob("_delta_log/0*.json"))[:-1]:
        commit.unlink()
    asks(project, "statements have changed its rows", [1, 3])


def test_it_knows_of_a_statement_between_the_epochs_of_a_continuous_update(project):
    flows(project, f=A)
    with project.running() as update:
        update.until(lambda: keys(project), [1])
        project.sql("INSERT INTO t VALUES (9)")
        for rows in [1, 3, 9], [1, 3, 3, 9]:
            project.sql("INSERT INTO a VALUES (3)")
            update.until(lambda: keys(project), rows)
    asks(project, "statements have changed its rows", [1, 3, 3])


def test_it_does_not_ask_about_upkeep_or_renamed_flows(project):
    flows(project, f=A, once="FROM b", fixed="SELECT 7 AS k")
    project.run()
    project.sql("OPTIMIZE t; ALTER TABLE t SET TBLPROPERTIES (team = 'x')")
    flows(project, g=A, backfill="FROM b", constant="SELECT 7 AS k")
    project.run("--full-refresh=t")
    assert keys(project) == [1, 2, 7]


@pytest.mark.parametrize("runs_between", [False, True])
@pytest.mark.parametrize(
    ("earlier", "words"),
    [
        ({"f": A, "g": B}, "from main.default.b, which its flows no longer read"),
        ({"f": f"{A} UNION ALL {B}"}, "from main.default.b, which its flows no longer read"),
        ({"f": A, "g": "FROM b"}, "from main.default.b, which its flows no longer read"),
        ({"f": A, "g": "SELECT 2 AS k"}, "the flow g, which has left the code"),
        ({"f": A, "g": "SELECT k + 1 AS k FROM a"}, "the flow g, which has left"),
        ({"f": A, "g": "SELECT k + 1 AS k FROM STREAM(a)"}, "a branch over main.default.a"),
        ({"f": f"{A} UNION ALL SELECT k + 1 FROM STREAM(a)"}, "a branch over main.default.a"),
    ],
)
def test_it_asks_about_what_has_left_the_code(project, earlier, words, runs_between):
    flows(project, **earlier)
    project.run()
    flows(project, f=A)
    if runs_between:
        project.run()
    asks(project, words, [1])


def test_it_asks_about_a_source_that_was_made_again(project):
    flows(project, f=A)
    project.run()
    project.sql("DROP TABLE a; CREATE TABLE a AS SELECT 5 AS k")
    asks(project, "an earlier main.default.a, which was dropped", [5])


def test_it_asks_about_a_source_that_was_emptied(project):
    flows(project, f=A)
    project.run()
    project.sql("TRUNCATE TABLE a")
    asks(project, "version 1 of main.default.a deleted or changed rows", [])


def test_it_asks_about_an_empty_table_whose_place_another_takes(project):
    flows(project, f=A)
    project.run()
    project.sql("TRUNCATE TABLE a")
    flows(project, f=B)
    asks(project, "from main.default.a, which its flows no longer read", [2])


def test_it_asks_about_a_new_starting_version(project):
    flows(project, f=A)
    project.sql("INSERT INTO a VALUES (5)")
    project.run()
    flows(project, f=f"{A} WITH (startingVersion = 1)")
    asks(project, "leave out the rows of main.default.a before version 1", [5])


@pytest.mark.parametrize("is_forgotten", [False, True])
def test_it_asks_once_about_deletes_that_were_passed_over(project, is_forgotten):
    flows(project, f=f"{A} WITH (skipChangeCommits = true)")
    project.sql("ALTER TABLE a SET TBLPROPERTIES (delta.checkpointInterval = 1)")
    project.run()
    project.sql("DELETE FROM a; INSERT INTO a VALUES (5)")
    project.run()
    for commit in sorted(project.table_path("a").glob("_delta_log/0*.json"))[: -is_forgotten or 0]:
        commit.unlink()
    asks(project, "only its present rows are read again", [5])


def test_it_asks_about_other_inputs_of_a_once_flow(project):
    project.land("in/1.json", [{"k": 3}])
    flows(project, f="FROM a", g="FROM read_files('in', format => 'json', schema => 'k INT')")
    project.run()
    project.sql("DROP TABLE a; CREATE TABLE a AS FROM VALUES (4), (5) AS v(k)")
    asks(project, "that the flow f read is gone or replaced", [3, 4, 5])
    (project.folder / "in/1.json").unlink()
    project.land("in/2.json", [{"k": 66}])
    asks(project, "that the flow g read is gone or replaced", [4, 5, 66])
    project.land("in/2.json", [{"k": 77}])
    asks(project, "that the flow g read is gone or replaced", [4, 5, 77])
    project.land("in/2.json", [{"k": 77}])
    project.run("--full-refresh=t")


def test_it_asks_about_rows_outside_replace_where(project):
    code = f"{ST} t FLOW REPLACE WHERE k >= {{}} BY NAME FROM a UNION ALL FROM b".format
    project.define(code(1))
    project.run()
    project.run("--full-refresh=t")
    project.define(code(2))
    project.run()
    assert keys(project) == [1, 2]
    asks(project, "REPLACE WHERE does not cover", [2])


@pytest.mark.parametrize(
    "statement",
    ["DELETE FROM t", "UPDATE t SET n = 0", "INSERT INTO t VALUES (9, 9)", "TRUNCATE TABLE t"],
)
def test_no_statement_changes_rows_that_the_next_epoch_replaces(project, statement):
    project.define(f"{ST} t AS SELECT k, count(*) AS n FROM STREAM(a) GROUP BY k")
    project.run()
    project.sql("OPTIMIZE t; ALTER TABLE t SET TBLPROPERTIES (team = 'x')")
    by_path = statement.replace(" t", f" delta.`{project.table_path('t')}`")
    for spelling in statement, by_path:
        assert "next epoch replaces all rows" in project.fails("sql", spelling)
    assert project.sql("FROM t") == [(1, 1)]


@pytest.mark.parametrize(
    "statement",
    [
        "TRUNCATE TABLE a; INSERT INTO a VALUES (9)",
        "DELETE FROM a; INSERT INTO a VALUES (9)",
        "INSERT OVERWRITE a VALUES (9)",
        "CREATE OR REPLACE TABLE a AS SELECT 9 AS k",
    ],
)
def test_it_asks_about_a_source_with_all_new_content(project, statement):
    flows(project, f=A)
    project.run()
    project.sql(statement)
    asks(project, "only its present rows are read again", [9])


def chain(project, options=""):
    project.define(f"""
        {ST} bronze AS FROM STREAM read_files('in', format => 'json', schema => 'k INT');
        {ST} t AS FROM STREAM(bronze) {options}
    """)


def test_it_asks_about_what_a_full_refresh_upstream_has_lost(project):
    chain(project)
    for k in 1, 2:
        project.land(f"in/{k}.json", [{"k": k}])
    project.run()
    project.run("--full-refresh=bronze")
    project.run("--full-refresh=t")
    (project.folder / "in/1.json").unlink()
    project.run("--full-refresh=bronze", "--yes")
    error = project.fails("run", "--full-refresh=t")
    assert "FULL_REFRESH_NOT_CONFIRMED" in error
    assert keys(project) == [1, 2]


@pytest.mark.parametrize("option", ["skipChangeCommits", "ignoreDeletes"])
def test_a_stream_that_skips_changes_stops_at_a_full_refresh_upstream(project, option):
    chain(project, f"WITH ({option} = true)")
    project.land("in/1.json", [{"k": 1}])
    project.run()
    assert "needs a full refresh" in project.call("plan", "--full-refresh=bronze", "--refresh=t")[0]
    project.run("--full-refresh=bronze")
    assert "needs a full refresh" in project.call("plan")[0]
    assert "after which its rows come again" in project.fails("run")
    assert keys(project) == [1]
    chain(project, "WITH (ignoreChanges = true)")
    project.run()
    assert keys(project) == [1, 1]
