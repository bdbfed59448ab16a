"""`headrace job`."""

import re
import shutil
import signal
import time
from pathlib import Path

import pytest
from bundles import exported, write_bundle
from harness import PATIENCE_SECONDS, ROOT


def task(key, *after, **settings):
    named = [each.partition("=") for each in after]
    depends_on = [{"task_key": name} | ({"outcome": to} if to else {}) for name, _, to in named]
    return {"task_key": key, "depends_on": depends_on} | settings


def sql(project, key, text, *after, parameters=None, **settings):
    project.write(f"{key}.sql", text)
    work = {"file": {"path": f"{key}.sql"}, "parameters": parameters or {}}
    return task(key, *after, sql_task=work, **settings)


def notebook(project, key, text, *after, parameters=None, **settings):
    project.write(f"{key}.py", exported(text))
    work = {"notebook_path": key, "base_parameters": parameters or {}}
    return task(key, *after, notebook_task=work, **settings)


def define(project, *tasks, **settings):
    write_bundle(project, jobs={"j": {"tasks": tasks} | settings})


def states(project, *args):
    table = project.call("job", "show", "j", *args)[0].rpartition("--\n")[2]
    rows = [re.split(r"\s*\|\s*|\s{2,}", line.strip()) for line in table.splitlines()[:-1]]
    return {row[0]: row[1] for row in rows}


def until(holds):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_the_example(project):
    shutil.copytree(ROOT / "examples/nightly-orders", project.folder, dirs_exist_ok=True)
    for day in "2026-03-01", "2026-03-02", "2026-03-01":
        out = project.call("job", "run", "nightly", "--param", f"day={day}")[0]
        assert f"land | landed 3 orders of {day}" in out
    report = project.sql("SELECT day(day), item, quantity FROM report ORDER BY ALL")
    assert report == [(1, "rope", 4), (1, "tea", 6), (2, "rope", 4), (2, "tea", 6)]
    assert re.search(r"nightly\W+3\W+3\W+succeeded", project.call("job", "list")[0])


def test_run_if_and_outcomes(project):
    def step(key, *after, **settings):
        return sql(project, key, "SELECT 1", *after, **settings)

    condition = {"left": "12.0", "op": "GREATER_THAN_OR_EQUAL", "right": 12}
    rules = "ALL_SUCCESS AT_LEAST_ONE_SUCCESS NONE_FAILED ALL_DONE AT_LEAST_ONE_FAILED ALL_FAILED"
    define(
        project,
        step("good"),
        sql(project, "bad", "SELECT 1 / 0"),
        *(step(rule, "good", "bad", run_if=rule) for rule in rules.split()),
        task("test", condition_task=condition),
        step("yes", "test=true"),
        step("no", "test=false", "good"),
        step("after_no", "no", run_if="ALL_DONE"),
        step("either", "yes", "no"),
        task("off", disabled=True, dbt_task={}),
        step("after_off", "off", "good"),
    )
    project.fails("job", "run", "j")
    found = states(project)
    assert [found[rule] for rule in rules.split()] == [
        *("upstream failed", "succeeded", "upstream failed", "succeeded", "succeeded", "excluded")
    ]
    assert [found[key] for key in ("yes", "no", "after_no", "either", "off", "after_off")] == [
        *("succeeded", "excluded", "excluded", "succeeded", "disabled", "excluded")
    ]


def test_values_and_parameters_stay_text(project):
    hostile = "x'; DROP TABLE t; -- {{job.id}} ${a} $(id)\n\"é"
    project.sql("CREATE TABLE t (s STRING, n STRING)")
    first = "dbutils.jobs.taskValues.set('items', [{'s': dbutils.widgets.get('s')}, {'s': 'b'}])"
    insert = "INSERT INTO t VALUES (:item, :n)"
    inner = sql(project, "each", insert, parameters={"item": "{{input.s}}", "n": "{{job.run_id}}"})
    del inner["depends_on"]
    loop = {"inputs": "{{tasks.first.values.items}}", "concurrency": 2, "task": inner}
    last = "print(len(dbutils.jobs.taskValues.get('first', 'items')), dbutils.widgets.get('was'))"
    define(
        project,
        notebook(project, "first", first, parameters={"s": "the job's wins"}),
        task("loop", "first", for_each_task=loop),
        notebook(project, "last", last, "loop", parameters={"was": "{{tasks.loop.result_state}}"}),
        parameters=[{"name": "s", "default": "none"}],
    )
    assert "last | 2 success" in project.call("job", "run", "j", "--param", f"s={hostile}")[0]
    assert project.sql("FROM t ORDER BY s") == [("b", "1"), (hostile, "1")]


def test_a_repair_runs_only_what_did_not_succeed(project):
    project.sql("CREATE TABLE log (step STRING)")
    define(
        project,
        sql(project, "a", "INSERT INTO log VALUES ('a')"),
        sql(project, "b", "INSERT INTO log SELECT 'b' || 1 / int(:n)", "a", max_retries=1),
        sql(
            project,
            "c",
            "INSERT INTO log VALUES ('c' || :r)",
            "b",
            parameters={"r": "{{job.repair_count}}"},
        ),
        parameters=[{"name": "n", "default": 0}],
    )
    assert "b: running, attempt 2" in project.fails("job", "run", "j")
    assert states(project) == {"a": "succeeded", "b": "failed", "c": "upstream failed"}
    project.call("job", "run", "j", "--repair", 1, "--param", "n=1")
    assert project.column("FROM log ORDER BY step") == ["a", "b1.0", "c1"]
    assert project.call("job", "show", "j")[0].count("DIVIDE_BY_ZERO") == 2
    assert "needs no repair" in project.fails("job", "run", "j", "--repair", 1)
    project.call("job", "run", "j", "--only", "c")
    assert states(project) == {"a": "skipped", "b": "skipped", "c": "succeeded"}
    assert "failed" in project.fails("job", "run", "j", "--only", "b")


def test_scripts_wheels_and_other_jobs(project):
    project.write("pyproject.toml", "[project.scripts]\nstart = 'kit.main:go'")
    project.write("src/kit/main.py", "import sys\ndef go(): print(sys.argv[1:])")
    project.write(
        "s.py",
        "import os, sys\nprint(sys.argv[1:], os.environ['A'], spark.conf.get('spark.app.name'))",
    )
    wheel = {"package_name": "kit", "entry_point": "start", "named_parameters": {"own": 1}}
    cluster = {
        "spark_env_vars": {"A": "a"},
        "spark_conf": {"spark.app.name": "b"},
        "node_type_id": "${var.x}",
    }
    call = {"job_id": "${resources.jobs.inner.id}", "job_parameters": {"p": "{{task.name}}"}}
    script = {"python_file": "s.py", "parameters": ["--day", "{{job.name}}"]}
    inner = task("w", python_wheel_task=wheel, libraries=[{"whl": "dist/*.whl"}])
    outer = [
        task("s", spark_python_task=script, new_cluster=cluster),
        task("call", "s", run_job_task=call),
    ]
    write_bundle(project, jobs={"j": {"tasks": outer}, "inner": {"tasks": [inner]}})
    said = project.call("job", "run", "j")[0].splitlines()
    assert said == ["s | ['--day', 'j'] a b", "call/w | ['--own=1', '--p=call']"]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"depends_on": [{"task_key": "b"}]}, "tasks form a cycle: b -> b"),
        ({"depends_on": [{"task_key": "z"}]}, "the job has no task `z`"),
        ({"depends_on": [{"task_key": "a", "outcome": "true"}]}, "takes an `outcome`"),
        ({"sql_task": None, "dbt_task": {"commands": []}}, "dbt_task"),
        ({"sql_task": None, "run_job_task": {"job_id": "${resources.jobs.j.id}"}}, "j -> j"),
        ({"sql_task": {"file": {"path": "absent.sql"}}}, "there is no file absent.sql"),
        (
            {"sql_task": {"file": {"path": "b.sql"}, "parameters": {"p": "{{job.parameters.p}}"}}},
            "has no value",
        ),
        ({"max_retries": "many"}, "expected a whole number"),
    ],
)
def test_a_job_that_cannot_run_does_not_start(project, change, said):
    second = sql(project, "b", "SELECT 1", "a") | change
    second = {key: value for key, value in second.items() if value}
    define(project, sql(project, "a", "CREATE TABLE started (n INT)"), second)
    err = project.fails("job", "run", "j")
    assert said in err
    assert "databricks.yml:1:" in err
    assert not project.warehouse.exists()


def test_parameters_are_checked_first(project):
    define(project, sql(project, "a", "SELECT :day"), parameters=[{"name": "day"}])
    assert "--param day=VALUE" in project.fails("job", "run", "j")
    assert "did you mean `day`" in project.fails("job", "run", "j", "--param", "dya=1")
    assert not project.warehouse.exists()


HANGS = """
    import os, pathlib, subprocess, time
    child = subprocess.Popen(["sleep", "600"])
    pathlib.Path("draft").write_text(f"{os.getpid()} {child.pid}")
    os.rename("draft", "pids")
    while not os.path.exists("go"):
        time.sleep(0.05)
    """


@pytest.mark.parametrize(
    ("how", "state"), [(signal.SIGKILL, "interrupted"), (signal.SIGTERM, "canceled")]
)
def test_a_killed_job_leaves_no_process(project, how, state):
    define(project, notebook(project, "a", HANGS), queue={"enabled": False})
    pids = project.folder / "pids"
    with project.start("job", "run", "j") as process:
        until(pids.exists)
        assert states(project) == {"a": "running"}
        assert "max_concurrent_runs" in project.fails("job", "run", "j")
        process.send_signal(how)
        process.communicate()
    until(lambda: not any(map(is_alive, pids.read_text().split())))
    assert states(project) == {"a": state}
    project.write("go", "")
    project.call("job", "run", "j", "--repair", 1)
    until(lambda: not any(map(is_alive, pids.read_text().split())))


def test_time_limits(project):
    define(project, notebook(project, "a", HANGS, timeout_seconds=1, max_retries=3))
    assert "attempt 2" not in project.fails("job", "run", "j")
    assert states(project) == {"a": "timed out"}
    define(
        project,
        notebook(project, "a", HANGS),
        sql(project, "b", "SELECT 1", "a"),
        timeout_seconds=1,
    )
    assert "UTC: timed out" in project.fails("job", "run", "j")
    assert states(project) == {"a": "canceled", "b": "canceled"}


def test_independent_tasks_run_together(project):
    meet = "import os, time\nopen('{}', 'w')\nwhile not os.path.exists('{}'): time.sleep(0.05)"
    define(
        project,
        notebook(project, "a", meet.format("x", "y")),
        notebook(project, "b", meet.format("y", "x")),
    )
    project.call("job", "run", "j")
    assert states(project) == {"a": "succeeded", "b": "succeeded"}


def test_a_sql_file_takes_parameters_in_braces(project):
    project.sql("CREATE SCHEMA shop.sales")
    text = """USE CATALOG {{catalog}}; USE IDENTIFIER({{ schema }});
        CREATE TABLE t AS SELECT {{name}} AS given, '{{name}}' AS plain"""
    given = {"catalog": "shop", "schema": "sales", "name": "O'Hara"}
    define(project, sql(project, "a", text, parameters=given))
    project.call("job", "run", "j")
    assert project.sql("FROM shop.sales.t") == [("O'Hara", "{{name}}")]


@pytest.mark.parametrize("pair", ["'v', {'a': s}", "s, 1"])
def test_a_secret_is_neither_printed_nor_stored(project, pair):
    with project.write("../secret", "hunter2-ä\"'\\key").open() as secret:
        project.call("secret", "put", "s", "k", stdin=secret)
    code = f"""
        s = dbutils.secrets.get('s', 'k')
        print(s, [s], __import__('json').dumps(s))
        dbutils.jobs.taskValues.set({pair})
        """
    define(project, notebook(project, "a", code))
    out, err = project.call("job", "run", "j", status=1)
    assert out == "a | [REDACTED] ['[REDACTED]'] \"[REDACTED]\"\n"
    assert "holds a secret" in err
    assert project.places_of("hunter2") == []
