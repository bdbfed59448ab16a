"""What ALTER TABLE sets on a streaming table outlasts its pipeline's updates."""

import pytest

TABLE = "CREATE STREAMING TABLE t {} AS FROM STREAM(s)"


@pytest.fixture(autouse=True)
def table(project):
    project.sql("CREATE TABLE s (n INT, v STRING); INSERT INTO s VALUES (1, 'a')")
    project.define(TABLE.format("TBLPROPERTIES (owner_team = 'code')"))
    project.run()


def properties(project):
    return dict(project.sql("SHOW TBLPROPERTIES t"))


@pytest.mark.parametrize("options", [[], ["--full-refresh-all"]])
def test_properties_comments_and_clustering_stay(project, options):
    project.sql("""
        ALTER TABLE t SET TBLPROPERTIES (delta.enableChangeDataFeed = true, tier = 'gold');
        ALTER TABLE t ALTER COLUMN v COMMENT 'a letter'; ALTER TABLE t CLUSTER BY (n)
    """)
    for _ in range(2):
        assert "warning" not in project.run(*options)
        assert properties(project).items() >= {
            ("tier", "gold"),
            ("delta.enableChangeDataFeed", "true"),
        }
        assert ("v", "string", "a letter") in project.sql("DESCRIBE t")
        assert project.records("DESCRIBE DETAIL t")[0]["clusteringColumns"] == ["n"]
    project.sql("ALTER TABLE t UNSET TBLPROPERTIES (tier)")
    project.run()
    assert "tier" not in properties(project)


@pytest.mark.parametrize(
    ("change", "undo", "row"),
    [
        ("ADD CONSTRAINT positive CHECK (n > 0)", "DROP CONSTRAINT positive", "-1"),
        ("ALTER COLUMN n SET NOT NULL", "ALTER COLUMN n DROP NOT NULL", "NULL"),
    ],
)
def test_a_constraint_holds_for_the_flow(project, change, undo, row):
    project.sql(f"ALTER TABLE t {change}; INSERT INTO s VALUES ({row}, 'b')")
    assert "CONSTRAINT" in project.fails("run")
    project.sql(f"ALTER TABLE t {undo}")
    project.run()
    assert project.column("SELECT v FROM t ORDER BY v") == ["a", "b"]


def test_it_can_forbid_a_full_refresh(project):
    project.sql("ALTER TABLE t SET TBLPROPERTIES (pipelines.reset.allowed = false); DELETE FROM s")
    assert "TABLE_NOT_RESETTABLE" in project.fails("run", "--full-refresh=t", "--yes")
    assert project.sql("FROM t") == [(1, "a")]


def test_the_definition_wins_with_one_warning_and_can_remove_its_own(project):
    project.sql("ALTER TABLE t SET TBLPROPERTIES (owner_team = 'statement')")
    assert "sets owner_team again, which ALTER TABLE had changed" in project.run()
    assert "warning" not in project.run()
    assert properties(project)["owner_team"] == "code"
    project.define(TABLE.format(""))
    project.run()
    assert "owner_team" not in properties(project)
