"""No way to start an update loses rows, or repeats them, unasked."""

import re
from pathlib import Path

import pytest
from pyspark.errors import PySparkException
from pyspark.pipelines import spark_connect_graph_element_registry as registry
from pyspark.pipelines.spark_connect_pipeline import create_dataflow_graph, start_run
from pyspark.sql.connect.session import SparkSession
from serving import STREAM, bundle

TABLE = f"CREATE STREAMING TABLE t AS SELECT n {STREAM}"
NIGHTLY = """
    jobs:
      rebuild:
        schedule: {quartz_cron_expression: "* * * * * ?", timezone_id: UTC}
        tasks:
          - task_key: all
            pipeline_task: {pipeline_id: "${resources.pipelines.etl.id}", full_refresh: true}
"""


def archive_a_file(project):
    for number in 1, 2:
        project.land(f"in/{number}.json", [{"n": number}])
    project.run()
    (project.folder / "in/1.json").unlink()


def test_rest_needs_the_callers_word(project, serve):
    project.define(TABLE)
    archive_a_file(project)
    pipeline = serve(".").pipeline()
    pipeline.server.until(lambda: "RUNNING" not in pipeline.call()["state"])
    [refusal] = pipeline.run(full_refresh=True)["errors"]
    assert refusal["error_class"] == "FULL_REFRESH_NOT_CONFIRMED"
    assert "such as 1.json" in refusal["message"]
    assert project.column("SELECT n FROM t ORDER BY n") == [1, 2]
    assert pipeline.run(full_refresh=True, confirmed=True)["state"] == "COMPLETED"
    assert project.column("SELECT n FROM t") == [2]


@pytest.mark.parametrize(
    ("settings", "state", "rows"),
    [
        ("", "FAILED", [1, 2]),
        ("configuration: {headrace.fullRefresh.allowLoss: true}", "COMPLETED", [2]),
    ],
)
def test_a_schedule_needs_the_setting(project, serve, settings, state, rows):
    project.write("etl.sql", TABLE)
    project.write("databricks.yml", bundle(settings, NIGHTLY))
    archive_a_file(project)
    server = serve(".")
    [name] = server.pipelines()
    pipeline = server.pipeline(name)

    def scheduled():
        return [update["state"] for update in pipeline.updates() if update["cause"] == "JOB_TASK"]

    server.until(lambda: scheduled()[:1], [state])
    server.stop()
    project.run()
    assert project.column("SELECT n FROM t ORDER BY n") == rows


FLOW = f"CREATE STREAMING TABLE t; CREATE FLOW old AS INSERT INTO t BY NAME SELECT n {STREAM}"


def test_a_schedule_does_not_run_a_renamed_flow(project, serve):
    project.write("etl.sql", FLOW)
    project.write("databricks.yml", bundle(more=NIGHTLY.replace(", full_refresh: true", "")))
    project.land("in/1.json", [{"n": 1}])
    project.run()
    project.write("etl.sql", FLOW.replace("old", "new"))
    pipeline = serve(".").pipeline("shop/prod/etl")
    pipeline.server.until(lambda: pipeline.states()[:2], ["COMPLETED", "FAILED"])
    [refusal] = pipeline.update(pipeline.updates()[1]["update_id"])["errors"]
    assert refusal["error_class"] == "NEW_FLOW_NOT_CONFIRMED"
    assert project.column("TABLE t") == [1]


def test_spark_connect_is_refused_both(project, serve, request):
    spark = SparkSession.builder.remote(re.search(r"sc://\S+", serve().greeting)[0]).create()
    request.addfinalizer(spark.stop)

    def run(code, full_refresh=False):
        graph = create_dataflow_graph(spark, None, None, None)
        registry.SparkConnectGraphElementRegistry(spark, graph).register_sql(code, Path("p.sql"))
        list(start_run(spark, graph, None, full_refresh, None, False, "file:///pipeline"))

    for number in 1, 2:
        project.land(f"in/{number}.json", [{"n": number}])
    run(FLOW)
    with pytest.raises(PySparkException, match="NEW_FLOW_NOT_CONFIRMED"):
        run(FLOW.replace("old", "new"))
    (project.folder / "in/1.json").unlink()
    with pytest.raises(PySparkException, match="FULL_REFRESH_NOT_CONFIRMED"):
        run(FLOW, full_refresh=True)
    assert project.column("SELECT n FROM t ORDER BY n") == [1, 2]
