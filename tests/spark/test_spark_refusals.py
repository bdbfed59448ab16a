"""What `--on spark` says without a cluster."""

import pytest
from devkit.broker import free_ports

NOWHERE = ["--on", "spark", "--remote", f"sc://127.0.0.1:{free_ports(1)[0]}"]
FILES = "STREAM read_files('in', format => '{}', schema => 'id INT, body STRING'{})"
JSON = FILES.format("json", "")
VIEW, TABLE = "CREATE MATERIALIZED VIEW t", "CREATE STREAMING TABLE t"
REFUSED = {
    "reading xml files": f"{TABLE} AS FROM " + FILES.format("xml", ", rowTag => 'r'"),
    "the option skipRows of csv files": f"{TABLE} AS FROM "
    + FILES.format("csv", ", skipRows => 1"),
    "reading rate": f"{TABLE} AS SELECT * FROM STREAM read_rate()",
    "LIMIT over a stream": f"{TABLE} AS SELECT * FROM {JSON} LIMIT 3",
    "the function `product`": f"{VIEW} AS SELECT product(id) AS p FROM range(3)",
    "from_json with schemaLocationKey": f"""{TABLE} AS
        SELECT from_json(body, NULL, map('schemaLocationKey', 'k')) AS doc FROM {JSON}""",
    "an identity column": f"""{TABLE} (n BIGINT GENERATED ALWAYS AS IDENTITY, id INT)
        AS SELECT id FROM {JSON}""",
    "delta.enableRowTracking": f"""{TABLE} TBLPROPERTIES ('delta.enableRowTracking' = 'true');
        CREATE FLOW f AS AUTO CDC INTO t FROM {JSON} KEYS (id) SEQUENCE BY body""",
    "WITH RECURSIVE": f"""{VIEW} AS
        WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 3) FROM r""",
    "from two levels out": f"""{VIEW} AS SELECT * FROM range(3) a WHERE EXISTS (
        SELECT 1 FROM range(3) b WHERE EXISTS (SELECT 1 FROM range(3) c WHERE c.id = a.id))""",
    "a sink that is no Delta table": f"""
        CREATE SINK s USING kafka OPTIONS (`kafka.bootstrap.servers` = '127.0.0.1:1', topic = 't');
        CREATE FLOW f AS INSERT INTO s BY NAME SELECT body AS value FROM {JSON}""",
    "another ANSI mode or time zone": """
        CREATE TEMPORARY VIEW v AS SELECT 1 / id AS x FROM range(3);
        SET spark.sql.ansi.enabled = false;
        CREATE MATERIALIZED VIEW t AS SELECT * FROM v""",
}


@pytest.mark.parametrize("named", REFUSED)
def test_what_cannot_be_lowered_is_refused_before_anything_is_written(project, named):
    project.land("in/1.json", [{"id": 1}])
    project.define(REFUSED[named])
    project.call("dry-run")
    for command in ("dry-run", "run"):
        error = project.fails(command, *NOWHERE)
        assert "UNSUPPORTED_FEATURE" in error
        assert named in error
        assert "pipeline.sql:" in error
    assert not project.table_path("t").exists()


@pytest.mark.parametrize(
    ("named", "body"),
    [
        ("a Python UDF", "spark.range(3).select(udf(str)('id').alias('text'))"),
        ("an action such as collect()", "spark.range(spark.range(3).count())"),
    ],
)
def test_python_that_would_run_here_is_refused(project, named, body):
    project.write(
        "pipeline.py",
        f"""
        import dlt
        from pyspark.sql.functions import udf

        @dlt.table
        def t():
            return {body}
        """,
    )
    assert named in project.fails("dry-run", *NOWHERE)


def test_only_the_chosen_tables_must_suit_spark(project):
    project.define(f"""
        {VIEW} AS SELECT id FROM range(3);
        CREATE STREAMING TABLE ticks AS SELECT * FROM STREAM read_rate()""")
    assert "is valid" in project.call("dry-run", *NOWHERE, "--refresh", "t")[1]


@pytest.mark.parametrize(
    "arguments",
    [NOWHERE[:2], NOWHERE[2:], ["--on", "flink", *NOWHERE[2:]], [*NOWHERE[:3], "localhost:15002"]],
)
def test_the_two_options_go_together(project, arguments):
    project.call("run", *arguments, status=2)


def test_a_server_that_is_not_there_is_named_without_its_token(project):
    project.define(f"{VIEW} AS SELECT id FROM range(3)")
    error = project.fails("run", *NOWHERE[:3], NOWHERE[3] + "/;token=opensesame")
    assert "SPARK_UNAVAILABLE" in error
    assert NOWHERE[3].removeprefix("sc://") in error
    assert "opensesame" not in error + str(project.sql("SELECT * FROM event_log(TABLE(t))"))
    assert project.sql("SELECT * FROM t") == []


def test_state_kept_on_headrace_needs_a_full_refresh(project):
    project.land("in/1.json", [{"id": 1}])
    project.define(f"{TABLE} AS SELECT id, count(*) AS n FROM {JSON} GROUP BY id")
    project.run()
    error = project.fails("dry-run", *NOWHERE)
    assert "STREAMING_STATE_INCOMPATIBLE.OTHER_ENGINE" in error
    assert "--full-refresh t" in error
    plan = project.call("plan", *NOWHERE)[0]
    assert "needs a full refresh" in plan
    assert "its state was kept on Headrace, and this update is on Spark" in plan
    project.call("dry-run", *NOWHERE, "--full-refresh", "t")
