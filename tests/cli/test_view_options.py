"""A stream's options reach the tables of a view, as on Databricks, or are refused."""

import pytest


@pytest.fixture(autouse=True)
def views(project):
    project.land("in/a.json", [{"n": 1}])
    project.sql("""
        CREATE TABLE k (n INT); INSERT INTO k VALUES (1); INSERT INTO k VALUES (2);
        CREATE VIEW v AS WITH c AS (FROM k) SELECT * FROM c WHERE n > 0;
        CREATE VIEW above AS FROM v;
        CREATE VIEW twice AS FROM k UNION ALL FROM v;
        CREATE VIEW strict AS SELECT * FROM k WITH (skipChangeCommits = false);
        CREATE VIEW files AS FROM read_files('in', format => 'json')
    """)


def stream(view, options):
    return f"CREATE STREAMING TABLE t AS SELECT * FROM STREAM({view}) WITH ({options});"


@pytest.mark.parametrize("view", ["v", "above"])
def test_starting_version(project, view):
    project.define(stream(view, "startingVersion = 2"))
    project.run()
    assert project.column("FROM t") == [2]


def test_skip_change_commits_reaches_each_table(project):
    project.define(stream("twice", "skipChangeCommits = true"))
    project.run()
    project.sql("DELETE FROM k WHERE n = 1; INSERT INTO k VALUES (3)")
    project.run()
    assert project.column("FROM t ORDER BY n") == [1, 1, 2, 2, 3, 3]


@pytest.mark.parametrize(
    ("view", "option", "value"),
    [
        ("v", "readChangeFeed", "true"),
        ("v", "nonsense", 1),
        ("twice", "startingVersion", 2),
        ("strict", "skipChangeCommits", "true"),
        ("files", "maxFilesPerTrigger", 1),
        ("own", "skipChangeCommits", "true"),
    ],
)
def test_what_a_view_does_not_take(project, view, option, value):
    own = "CREATE TEMPORARY VIEW own AS FROM STREAM(k);"
    project.define(own + stream(view, f"{option} = {value}"))
    assert f"does not take the option `{option}`" in project.fails("run")


def test_batch_reads_of_a_published_view_and_of_a_common_table(project):
    read = "SELECT * FROM c WITH (readChangeFeed = true)"
    project.define(f"CREATE VIEW c AS FROM k; CREATE MATERIALIZED VIEW m AS {read}")
    assert "OPTION_FOR_VIEW" in project.fails("run")
    assert "OPTION_FOR_VIEW" in project.fails("sql", f"WITH c AS (FROM k) {read}")
