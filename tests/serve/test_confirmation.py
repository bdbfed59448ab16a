"""No way to start an update loses rows, or repeats them, unasked."""

import pytest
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
