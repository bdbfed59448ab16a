"""A masked column leaves the definition of a pipeline's table."""

import pytest

VIEW = "CREATE MATERIALIZED VIEW t {} AS SELECT {} FROM s"
MASKED = "(n INT MASK hide, z INT)"


@pytest.fixture(autouse=True)
def source(project):
    project.sql("""
        CREATE FUNCTION hide(n INT) RETURN -1; CREATE FUNCTION keep(n INT) RETURN n > 0;
        CREATE TABLE s AS SELECT 1 AS n, 2 AS z
    """)


def update(project, text):
    project.define(text)
    project.run()
    return project.sql("FROM t")


def test_the_view_stays_readable_and_the_mask_waits_for_its_column(project):
    update(project, VIEW.format("", "n, z"))
    project.sql("ALTER TABLE t ALTER COLUMN n SET MASK hide")
    reader = "; CREATE MATERIALIZED VIEW reader AS FROM t"
    assert update(project, VIEW.format("", "z") + reader) == [(2,)]
    assert project.sql("FROM reader") == [(2,)]
    assert "reading the past" in project.fails("sql", "SELECT * FROM t VERSION AS OF 1")
    assert update(project, VIEW.format("", "n, z")) == [(-1, 2)]


def test_a_declared_mask_holds_until_the_view_is_computed_again(project):
    update(project, VIEW.format(MASKED, "n, z"))
    project.define(VIEW.format("", "z DIV (n - 1) AS z"))
    assert "DIVIDE_BY_ZERO" in project.fails("run")
    assert project.sql("FROM t") == [(-1, 2)]
    assert update(project, VIEW.format("", "z")) == [(2,)]
    assert update(project, VIEW.format("", "n, z")) == [(1, 2)]


def test_a_streaming_table_keeps_the_column_and_so_its_mask(project):
    table = "CREATE STREAMING TABLE t {} AS SELECT {} FROM STREAM(s)"
    update(project, table.format(MASKED, "n, z"))
    reader = "; CREATE MATERIALIZED VIEW reader AS FROM t"
    for _ in range(2):
        assert update(project, table.format("", "z") + reader) == [(-1, 2)]
        assert project.sql("FROM reader") == [(-1, 2)]
    project.run("--full-refresh-all")
    assert project.sql("ALTER TABLE t SET TBLPROPERTIES (tier = 'gold'); FROM t") == [(2,)]


def test_a_column_that_a_row_filter_uses_cannot_leave(project):
    update(project, VIEW.format("", "n, z"))
    project.sql("ALTER TABLE t SET ROW FILTER keep ON (n)")
    project.define(VIEW.format("", "z"))
    assert "the row filter or a mask of t" in project.fails("run")
    assert project.sql("FROM t") == [(1, 2)]
