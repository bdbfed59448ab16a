"""A faulty pipeline is told what is wrong and where, and nothing is written."""

import pytest

ST = "CREATE OR REFRESH STREAMING TABLE"
MV = "CREATE OR REFRESH MATERIALIZED VIEW"
IN = "STREAM read_files('in', format => 'json')"

FAULTS = [
    (f"{MV} a AS\n  SELECT 1 AS n FORM b", ["pipeline.sql:2:", "PARSE_SYNTAX_ERROR", "FROM"]),
    (f"{ST} a AS\nSELECT amout FROM {IN}", ["pipeline.sql:2:8", "did you mean `amount`?"]),
    (f"{MV} sales AS SELECT 1 n;\n{MV} b AS SELECT * FROM sale", [":2:", "did you mean `sales`?"]),
    (f"{MV} a AS SELECT * FROM b; {MV} b AS SELECT * FROM a", ["a reads b reads a"]),
    ("CREATE TEMPORARY VIEW v AS SELECT * FROM v; CREATE VIEW w AS SELECT 1", ["v reads v"]),
    (f"{MV} a AS SELECT x; {MV} b AS SELECT y", ["no column x", "no column y"]),
    (f"{ST} a", ["PIPELINE_DATASET_WITHOUT_FLOW"]),
    ("-- nothing", ["RUN_EMPTY_PIPELINE"]),
    (f"CREATE FLOW f AS INSERT INTO a BY NAME SELECT * FROM {IN}", ["no table or sink of"]),
    (f"{MV} a AS SELECT * FROM {IN}", ["STREAMING_RELATION_FOR_MATERIALIZED_VIEW"]),
    (f"CREATE VIEW a AS SELECT * FROM {IN}", ["STREAMING_RELATION_FOR_PERSISTED_VIEW"]),
    (f"{ST} a; CREATE FLOW f AS INSERT ONCE INTO a BY NAME SELECT * FROM {IN}", ["FOR_ONCE_FLOW"]),
    (
        f"CREATE TEMPORARY VIEW v AS SELECT * FROM {IN}; {MV} a AS SELECT * FROM v",
        ["STREAMING_VIEW_READ"],
    ),
    (
        f"CREATE TEMPORARY VIEW v AS SELECT 1 n; {ST} a AS SELECT * FROM STREAM v",
        ["BATCH_VIEW_READ"],
    ),
    ("CREATE TEMPORARY VIEW v AS SELECT 1 n; CREATE VIEW a AS SELECT * FROM v", ["not published"]),
    (f"{MV} a AS SELECT count(*)", ["`count(1)`", "rename it with AS"]),
    (f"{MV} a AS SELECT 1 n, 2 N", ["COLUMN_ALREADY_EXISTS"]),
    (f"{MV} a PARTITIONED BY (m) AS SELECT 1 n", ["no column `m`"]),
    (f"{MV} a (n INT) AS SELECT 1 n, 2 m", ["the table has no column `m`"]),
    (f"{MV} a (CONSTRAINT c EXPECT (n), CONSTRAINT d EXPECT (true)) AS SELECT 1 n", ["BOOLEAN"]),
    (
        f"{MV} a (CONSTRAINT c EXPECT (true), CONSTRAINT c EXPECT (true)) AS SELECT 1 n",
        ["two expect"],
    ),
    (f"{ST} a AS SELECT * FROM STREAM read_files('nowhere', format => 'json')", ["nowhere"]),
    (f"{ST} a AS SELECT * FROM {IN} ORDER BY 1", ["ORDER BY cannot run on a stream"]),
    (f"{ST} a AS SELECT id FROM range(2) LEFT JOIN {IN} ON id = amount", ["static side"]),
    ("INSERT INTO a VALUES (1)", ["a pipeline takes only definitions"]),
]
REFUSALS = [
    (f"{ST} a AS SELECT * FROM STREAM read_pulsar(topic => 't')", "read_pulsar"),
    (f"{ST} a AS SELECT * FROM STREAM read_files('in', format => 'excel')", "excel"),
    (
        f"CREATE SINK s USING pulsar; CREATE FLOW f AS INSERT INTO s BY NAME SELECT * FROM {IN}",
        "pulsar",
    ),
    (
        f"{ST} a; APPLY CHANGES INTO a FROM {IN} KEYS (amount) SEQUENCE BY amount STORED AS BITEMPORAL",
        "bitemporal",
    ),
]


@pytest.fixture(autouse=True)
def landing(project):
    project.land("in/1.json", [{"amount": 1}])


@pytest.mark.parametrize(("text", "words"), FAULTS)
def test_fault(project, text, words):
    project.define(text)
    error = project.fails("dry-run")
    assert [word for word in words if word not in error] == [], error
    assert not project.warehouse.exists()


@pytest.mark.parametrize(("text", "name"), REFUSALS)
def test_refused_by_name(project, text, name):
    project.define(text)
    error = project.fails("run")
    assert "UNSUPPORTED_FEATURE" in error
    assert name in error.lower()
    assert not (project.warehouse / "tables").exists()


def test_stored_tables_keep_their_kind_owner_types_and_partitions(project):
    project.define(f"{ST} a AS SELECT amount, 1 AS p FROM {IN}")
    project.run()
    project.write("../other/a.sql", f"{ST} a AS SELECT amount FROM STREAM a2")
    project.sql("CREATE TABLE a2 (amount BIGINT)")
    assert "the pipeline 'project' keeps" in project.fails("run", "../other")
    for text, error_class in [
        (f"{MV} a AS SELECT 1 n", "CANNOT_CHANGE_DATASET_TYPE"),
        (f"{MV} a2 AS SELECT 1 n", "TABLE_OR_VIEW_ALREADY_EXISTS"),
        (f"{ST} a AS SELECT 'x' AS amount FROM {IN}", "DELTA_FAILED_TO_MERGE_FIELDS"),
        (
            f"{ST} a PARTITIONED BY (p) AS SELECT amount, 1 AS p FROM {IN}",
            "UPDATE_PARTITION_COLUMNS",
        ),
    ]:
        project.define(text)
        assert error_class in project.fails("run")
    project.run("--full-refresh", "a")
    assert project.delta("a").metadata().partition_columns == ["p"]
    assert project.sql("SELECT * FROM a") == [(1, 1)]


def test_damaged_checkpoint_is_named(project):
    project.define(f"{ST} a AS SELECT amount FROM {IN}")
    project.run()
    manifest = next(project.table_path("a").glob("_headrace/*/*/*.json"))
    manifest.write_text("{")
    assert f"{manifest} is damaged" in project.fails("run")
    manifest.unlink()
    assert f"{manifest} is missing" in project.fails("run")
    assert project.column("SELECT * FROM a") == [1]


def test_an_expectation_may_qualify_a_column_as_its_query_does(project):
    project.sql("CREATE TABLE boats AS SELECT * FROM VALUES (1, 12), (2, 0) AS t(id, metres)")
    view = """
        CREATE MATERIALIZED VIEW measured (
          CONSTRAINT has_length EXPECT ({}.metres > 0) ON VIOLATION DROP ROW
        ) AS SELECT b.id, b.metres, 1 AS one FROM boats b
    """
    project.define(view.format("other"))
    assert "there is no column other.metres" in project.fails("run")
    project.define(view.format("b"))
    project.run()
    assert project.column("SELECT id FROM measured") == [1]
