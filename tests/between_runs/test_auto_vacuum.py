"""Pipelines remove the files that have left their tables."""

import os

import pytest

SHORT = "TBLPROPERTIES (delta.deletedFileRetentionDuration = '1 second')"


def data_files(folder):
    return sorted(folder.glob("part-*.parquet"))


def run_until(project, holds):
    for _ in range(10_000):
        project.run()
        if holds():
            return
    pytest.fail("no update did it")


def run_until_vacuumed(project, folder):
    """Twice, so that one vacuum came a whole retention after all that went before."""
    for _ in range(2):
        (folder / "_headrace/vacuumed").unlink(missing_ok=True)
        run_until(project, (folder / "_headrace/vacuumed").exists)
        last = (folder / "_headrace/vacuumed").stat().st_mtime_ns
        run_until(project, lambda: (folder / "_headrace/vacuumed").stat().st_mtime_ns > last)  # noqa: B023


@pytest.mark.parametrize(
    ("kind", "folder"), [("", "tables"), ("PRIVATE", "pipelines/project/tables")]
)
def test_files_go_once_they_are_past_the_retention(project, kind, folder):
    project.sql("CREATE TABLE s AS SELECT 0 AS n")
    project.define(f"CREATE {kind} MATERIALIZED VIEW v REFRESH POLICY FULL {SHORT} AS FROM s")
    project.run()
    table = project.warehouse / folder / "main/default/v"
    [first] = data_files(table)
    foreign = table / "notes.parquet"
    foreign.write_text("not the table's")
    os.utime(foreign, (0, 0))
    project.sql("UPDATE s SET n = 1")
    run_until(project, lambda: not first.exists())
    assert len(data_files(table)) == 1
    assert foreign.exists()


def test_files_stay_until_another_pipelines_stream_has_read_them(project):
    project.sql("CREATE TABLE s AS SELECT 0 AS n")
    project.define(f"CREATE STREAMING TABLE t {SHORT} AS FROM STREAM(s)")
    project.write(
        "../reader/p.sql",
        "CREATE PRIVATE STREAMING TABLE p AS FROM STREAM(t); CREATE MATERIALIZED VIEW v AS FROM p",
    )
    project.run()
    project.run("../reader")
    project.sql("INSERT INTO s VALUES (1)")
    project.run()
    project.sql("OPTIMIZE t")
    run_until_vacuumed(project, project.table_path("t"))
    project.run("../reader")
    assert project.column("SELECT n FROM v ORDER BY n") == [0, 1]
    run_until(project, lambda: len(data_files(project.table_path("t"))) == 1)


def test_a_continuous_update_vacuums_a_table_at_rest(project):
    project.sql("CREATE TABLE s AS SELECT * FROM VALUES ('gone'), ('kept') v(word)")
    project.define(f"CREATE STREAMING TABLE t {SHORT} AS FROM STREAM(s)")
    project.run()
    [first] = data_files(project.table_path("t"))
    project.sql("DELETE FROM t WHERE word = 'gone'")
    with project.running() as update:
        update.until(first.exists, False)
    assert project.column("FROM t") == ["kept"]
