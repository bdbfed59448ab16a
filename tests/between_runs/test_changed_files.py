"""Files, and the options that read them, change between updates."""

import ctypes
import os

import pytest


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


@pytest.mark.parametrize("rows", [1, 1_000_000], ids=["with a digest", "too large for one"])
def test_a_full_refresh_asks_about_a_file_overwritten_at_the_same_size(project, rows):
    stream(project)
    os.utime(project.write("in/today.csv", b"a\n" + b"100000001\n" * rows), (1_700_000_000,) * 2)
    project.run()
    project.write("in/today.csv", b"a\n" + b"100000002\n" * rows)
    assert "today.csv" in project.fails("run", "--full-refresh-all")
    project.write("in/other.csv", "a\n3\n")
    assert "not read again" in project.run()
    assert "FULL_REFRESH_NOT_CONFIRMED" in project.fails("run", "--full-refresh-all")
    assert project.column("SELECT DISTINCT a FROM t ORDER BY a") == [3, 100000001]


def test_a_new_time_alone_is_no_change(project):
    stream(project)
    path = project.write("in/1.csv", "a\n1\n")
    project.run()
    for n in 2, 3:
        os.utime(path, (1_700_000_000 + n,) * 2)
        project.write(f"in/{n}.csv", f"a\n{n}\n")
        assert "1.csv" not in project.run()
    project.run("--full-refresh-all")
    assert project.column("SELECT a FROM t ORDER BY a") == [1, 2, 3]


def drop_lease_capability():
    """With it, root learns of any account's file whether it is open."""
    pr_capbset_drop, cap_lease = 24, 28
    ctypes.CDLL(None).prctl(pr_capbset_drop, cap_lease, 0, 0, 0)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file to another account")
@pytest.mark.parametrize(
    ("kind", "head", "line"),
    [("csv", "value\n", "{}\n"), ("json", "", '{{"value": {}}}\n'), ("text", "", "{}\n")],
)
def test_another_accounts_open_file_is_read_as_it_grows(project, kind, head, line):
    project.define(f"CREATE STREAMING TABLE t AS FROM STREAM read_files('in', format => '{kind}')")
    path = project.write("in/log", head)
    os.chown(path, 65534, 65534)
    ends = [1, 1_300_000, 1_300_002]
    with path.open("a") as file:
        for start, end in zip([0, *ends], ends, strict=False):
            file.writelines(map(line.format, range(start, end)))
            file.flush()
            assert "unchanged" not in project.call("plan", preexec_fn=drop_lease_capability)[0]
            assert "warning" not in project.call("run", preexec_fn=drop_lease_capability)[1]
            assert project.sql("SELECT count(*), count(DISTINCT value) FROM t") == [(end, end)]
    project.run("--full-refresh-all")


def test_a_line_that_goes_on_after_it_was_read_stops_the_flow(project):
    stream(project)
    path = project.write("in/1.csv", "a,b\n1,x\n2")
    project.run()
    project.run()
    with path.open("a") as file:
        file.write("3,y\n4,z\n")
    assert "needs a full refresh" in project.call("plan")[0]
    assert "1.csv has grown" in project.fails("run")
    project.run("--full-refresh", "t")
    assert project.column("SELECT a FROM t ORDER BY a") == [1, 4, 23]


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
    assert "CF_STORED_SCHEMA_DIFFERS" in project.fails("run")
    assert "needs a full refresh" in project.call("plan")[0]
    project.run("--full-refresh", "t")
    project.run()
    assert project.column("SELECT a FROM t ORDER BY a") == ["007", "1"]


def test_types_are_inferred_anew_only_by_a_full_refresh(project):
    stream(project, ", inferColumnTypes => false")
    project.write("in/1.csv", "a\n1\n")
    project.run()
    stream(project)
    assert "needs a full refresh" in project.call("plan")[0]
    assert "the change of inferColumnTypes" in project.fails("run")
    project.run("--full-refresh", "t")
    project.run()
    assert project.column("FROM t") == [1]


def test_two_streams_of_one_path_keep_their_own_options(project):
    files = "STREAM read_files('in', format => 'xml', rowTag => '{}')"
    project.define(f"""CREATE STREAMING TABLE t AS SELECT to_json(struct(*)) AS j FROM {files.format("x")}
        UNION ALL SELECT to_json(struct(*)) FROM {files.format("y")}""")
    for n in 1, 2:
        project.write(f"in/{n}.xml", f"<r><x><a>{n}</a></x><y><b>{n}</b></y></r>")
        project.run()
    assert sorted(project.column("FROM t")) == ['{"a":1}', '{"a":2}', '{"b":1}', '{"b":2}']


def test_from_json_stops_when_it_would_infer_other_types(project):
    query = """CREATE STREAMING TABLE t AS SELECT from_json(value, NULL, map('schemaLocationKey', 'k'{})) AS j
        FROM STREAM read_files('in', format => 'text')"""
    project.land("in/1.json", [{"a": 1}])
    project.define(query.format(", 'primitivesAsString', 'true'"))
    project.run()
    project.define(query.format(""))
    assert "needs a full refresh" in project.call("plan")[0]
    assert "the change of primitivesAsString" in project.fails("run")
    project.run("--full-refresh", "t")
    assert project.column("SELECT j.a FROM t") == [1]


def test_a_name_with_a_semicolon_points_to_the_separator(project):
    project.write("in/1.csv", "name;amount,eur\na;1,5\n")
    project.define("CREATE STREAMING TABLE t AS FROM STREAM read_files('in')")
    assert "set `sep`" in project.fails("run")
