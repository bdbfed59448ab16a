"""Views and change feeds stay right when the layout of an input changes."""

import pytest

MAPPED = "TBLPROPERTIES ('delta.columnMapping.mode' = 'name', delta.enableChangeDataFeed = true)"
TOTALS = "SELECT day, sum(n) AS n FROM s GROUP BY day"
CHANGES = {
    "partitioned": f"CREATE OR REPLACE TABLE s PARTITIONED BY (day) {MAPPED} AS FROM s",
    "added again": "ALTER TABLE s DROP COLUMN n; ALTER TABLE s ADD COLUMN n INT",
    "swapped": """
        ALTER TABLE s RENAME COLUMN n TO x; ALTER TABLE s RENAME COLUMN m TO n;
        ALTER TABLE s RENAME COLUMN x TO m
    """,
}


@pytest.fixture(autouse=True)
def source(project):
    project.sql(f"""
        CREATE TABLE s (day STRING, m INT, n INT) {MAPPED};
        INSERT INTO s VALUES ('d1', 10, 1), ('d2', 20, 2)
    """)


@pytest.mark.parametrize("change", CHANGES)
def test_a_view_equals_its_query(project, change):
    project.define(f"CREATE MATERIALIZED VIEW v AS {TOTALS}")
    project.run()
    project.sql(f"{CHANGES[change]}; INSERT INTO s (day, m, n) VALUES ('d1', 3, 4)")
    project.run()
    assert project.sql("FROM v ORDER BY day") == project.sql(f"{TOTALS} ORDER BY day")


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_feed_does_not_misread_earlier_files(project, change):
    project.sql(CHANGES[change])
    error = project.fails("sql", "FROM table_changes('s', 1)")
    assert "DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_SCHEMA_CHANGE" in error


@pytest.mark.parametrize(
    ("before", "after"), [("", "PARTITIONED BY (day)"), ("PARTITIONED BY (day)", "")]
)
def test_a_view_of_a_view_that_is_partitioned_anew(project, before, after):
    for layout in before, after:
        project.define(f"""
            CREATE MATERIALIZED VIEW b {layout} AS FROM s;
            CREATE MATERIALIZED VIEW v AS SELECT day, sum(n) AS n FROM b GROUP BY day
        """)
        project.run()
        assert project.sql("FROM v ORDER BY day") == [("d1", 1), ("d2", 2)]


def test_a_view_that_another_writer_has_changed_is_computed_again(project):
    project.define(f"CREATE MATERIALIZED VIEW v AS {TOTALS}")
    project.run()
    project.delta("v").delete("day = 'd1'")
    project.run()
    assert project.sql("FROM v ORDER BY day") == [("d1", 1), ("d2", 2)]


def test_an_empty_string_in_a_partition_column_is_found_again(project):
    project.define("""
        CREATE MATERIALIZED VIEW v PARTITIONED BY (day) REFRESH POLICY INCREMENTAL STRICT AS FROM s;
        CREATE STREAMING TABLE t PARTITIONED BY (day) FLOW REPLACE USING (day) SEQUENCE BY n BY NAME
        SELECT * FROM STREAM(s) WITH (skipChangeCommits = true)
    """)
    for statement in (
        "INSERT INTO s VALUES ('', 0, 3)",
        "DELETE FROM s WHERE n = 3; INSERT INTO s VALUES ('', 0, 4)",
    ):
        project.sql(statement)
        project.run()
    assert project.column("SELECT n FROM v WHERE day IS NULL") == [4]
    assert project.column("SELECT n FROM t WHERE day IS NULL") == [4]


def test_a_fault_of_headraces_own_is_not_hidden_by_a_recompute(project):
    project.define(f"CREATE MATERIALIZED VIEW v AS {TOTALS}")
    project.run()
    [helpers] = project.table_path("v").glob("_headrace/0/.helpers/*.list")
    helpers.write_text(helpers.read_text().splitlines(keepends=True)[0])
    project.sql("INSERT INTO s VALUES ('d1', 3, 4)")
    assert "INTERNAL_ERROR" in project.fails("run")
