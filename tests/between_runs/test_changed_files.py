"""Files, and the options that read them, change between updates."""

import os


def stream(project, options=""):
    project.define(
        f"CREATE STREAMING TABLE t AS SELECT a FROM STREAM read_files('in', format => 'csv'{options})"
    )


def test_a_full_refresh_asks_about_a_file_of_another_size(project):
    stream(project)
    path = project.write("in/today.csv", "a\n1\n2\n")
    project.run()
    os.utime(path, (1_700_000_000,) * 2)
    project.run("--full-refresh-all")
    project.write("in/today.csv", "a\n3\n")
    assert "FULL_REFRESH_NOT_CONFIRMED" in project.fails("run", "--full-refresh-all")
    assert project.column("SELECT a FROM t ORDER BY a") == [1, 2]


def test_a_full_refresh_asks_about_a_file_that_was_read_again(project):
    stream(project, ", allowOverwrites => true")
    for a, name in enumerate(["today", "today", "other"]):
        os.utime(project.write(f"in/{name}.csv", f"a\n{a}\n"), (1_700_000_000 + a,) * 2)
        project.run()
    assert "FULL_REFRESH_NOT_CONFIRMED" in project.fails("run", "--full-refresh-all")
    project.run("--full-refresh-all", "--yes")
    project.run("--full-refresh-all")
    assert project.column("SELECT a FROM t ORDER BY a") == [1, 2]


def test_recursion_can_be_turned_off(project):
    stream(project, ", recursiveFileLookup => false")
    for a, folder in enumerate(["in", "in/archive"]):
        project.write(f"{folder}/1.csv", f"a\n{a}\n")
    assert "archive is a folder and is not read" in project.run()
    assert project.column("FROM t") == [0]
    assert project.column("SELECT a FROM read_files('in', recursiveFileLookup => false)") == [0]


def test_a_flow_that_runs_once_takes_no_open_file(project):
    project.define("""CREATE STREAMING TABLE t;
        CREATE FLOW f AS INSERT ONCE INTO t BY NAME SELECT a FROM read_files('in')""")
    with project.write("in/1.csv", "a\n1\n4").open("a") as file:
        assert "1.csv open for writing" in project.fails("run")
        file.write("56\n")
    project.run()
    assert project.column("SELECT a FROM t ORDER BY a") == [1, 456]


def test_inferred_types_go_only_with_a_full_refresh(project):
    stream(project)
    project.write("in/1.csv", "a\n1\n")
    project.run()
    stream(project, ", inferColumnTypes => false, schemaHints => 'a INT'")
    project.run()
    stream(project, ", inferColumnTypes => false")
    project.write("in/2.csv", "a\n007\n")
    assert "CF_STORED_SCHEMA_HAS_TYPES" in project.fails("run")
    assert "needs a full refresh" in project.call("plan")[0]
    project.run("--full-refresh", "t")
    project.run()
    assert project.column("SELECT a FROM t ORDER BY a") == ["007", "1"]


def test_a_name_with_a_semicolon_points_to_the_separator(project):
    project.write("in/1.csv", "name;amount,eur\na;1,5\n")
    project.define("CREATE STREAMING TABLE t AS FROM STREAM read_files('in')")
    assert "set `sep`" in project.fails("run")
