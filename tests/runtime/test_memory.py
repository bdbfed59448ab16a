"""Views within a memory budget."""

import os

MV = "CREATE OR REFRESH MATERIALIZED VIEW"


def last_technique(project, view):
    plan = project.events(view, "planning_information")[-1]["technique_information"][0]
    return plan["maintenance_type"].removeprefix("MAINTENANCE_TYPE_")


def test_views_that_each_fit_also_fit_together(project):
    project.sql("CREATE TABLE s AS SELECT md5(string(id)) AS v FROM range(400000)")
    project.define(
        "".join(f"{MV} m{i} AS SELECT v, count(*) AS n FROM s GROUP BY v;" for i in range(12))
    )
    project.run("--memory", "300MB", "--threads", "2")
    assert project.sql("SELECT count(*), max(n) FROM m11") == [(400_000, 1)]


def test_a_change_that_fans_out_is_recomputed(project):
    project.sql("""
        CREATE TABLE f AS SELECT id, int(id > 0) AS k FROM range(200000);
        CREATE TABLE d AS SELECT int(id) AS k, 'old' AS name FROM range(2)
    """)
    project.define(f"{MV} m AS SELECT id, name FROM f JOIN d USING (k)")
    project.run()
    for key, technique in (0, "ROW_BASED"), (1, "COMPLETE_RECOMPUTE"):
        project.sql(f"UPDATE d SET name = 'new' WHERE k = {key}")
        project.run()
        assert last_technique(project, "m") == technique
    assert project.sql("SELECT name, count(*) FROM m GROUP BY name") == [("new", 200_000)]


def test_a_long_chain_of_full_joins_is_refreshed(project):
    tables = range(12)
    project.sql(";".join(f"CREATE TABLE d{i} AS SELECT id, id AS v FROM range(5)" for i in tables))
    columns = ", ".join(f"d{i}.v AS v{i}" for i in tables)
    joins = " ".join(f"FULL JOIN d{i} ON d0.id = d{i}.id" for i in tables[1:])
    query = f"SELECT {columns} FROM d0 {joins}"
    project.define(f"{MV} m REFRESH POLICY INCREMENTAL STRICT AS {query}")
    project.run()
    project.sql(";".join(f"UPDATE d{i} SET id = id + {i}, v = 9 WHERE id = 1" for i in tables))
    project.run()
    assert sorted(project.sql("FROM m"), key=str) == sorted(project.sql(query), key=str)


def test_a_temporary_folder_that_takes_no_rows_is_named(project, monkeypatch):
    project.sql("CREATE TABLE s AS SELECT md5(string(id)) AS v FROM range(400000)")
    project.define("CREATE STREAMING TABLE t AS SELECT DISTINCT v FROM STREAM(s)")
    # Not even root can make a file there.
    monkeypatch.setenv("TMPDIR", f"/proc/{os.getpid()}")
    error = project.fails("run", "--memory", "64MB")
    assert "STORAGE_ERROR.TEMPORARY_SPACE" in error
    assert "TMPDIR" in error
    monkeypatch.delenv("TMPDIR")
    project.run("--memory", "64MB")
    assert project.column("SELECT count(*) FROM t") == [400_000]
