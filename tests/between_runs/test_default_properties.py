"""A property that a default gave a pipeline's table stays, as on any Delta table."""

import pytest

KEY = "delta.enableChangeDataFeed"
DEFAULT = "--conf=spark.databricks.delta.properties.defaults.enableChangeDataFeed="
STREAM = "CREATE STREAMING TABLE t {} AS FROM STREAM(s)"
VIEW = "CREATE MATERIALIZED VIEW t {} AS FROM s"


@pytest.fixture(autouse=True)
def source(project):
    project.sql("CREATE TABLE s AS SELECT 1 AS n")


def after_update(project, *options):
    project.sql("INSERT INTO s VALUES (2)")
    assert "warning" not in project.run(*options)
    return dict(project.sql("SHOW TBLPROPERTIES t")).get(KEY)


@pytest.mark.parametrize("table", [STREAM, VIEW])
def test_it_outlasts_its_setting_but_not_the_definition(project, table):
    project.define(table.format(""))
    assert after_update(project, DEFAULT + "true") == "true"
    for options in ([], [DEFAULT + "false"], ["--full-refresh-all"], []):
        assert after_update(project, *options) == "true"
    project.define(table.format(f"TBLPROPERTIES ({KEY} = false)"))
    assert after_update(project) == "false"
    project.define(table.format(""))
    assert after_update(project) is None
    assert after_update(project, DEFAULT + "true") is None


@pytest.mark.parametrize(
    ("change", "wanted"),
    [(f"SET TBLPROPERTIES ({KEY} = false)", "false"), (f"UNSET TBLPROPERTIES ({KEY})", None)],
)
def test_alter_table_wins(project, change, wanted):
    project.define(STREAM.format(""))
    project.run(DEFAULT + "true")
    assert "warning" not in project.call("sql", f"ALTER TABLE t {change}")[1]
    assert after_update(project, DEFAULT + "true") == wanted
    assert after_update(project) == wanted
