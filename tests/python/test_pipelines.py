"""Pipelines written in Python, scripts and secrets. Expected values are model-labelled."""

import json
import os
import subprocess
import sys

import pytest
from harness import HEADRACE


def test_python_and_sql_make_one_graph(project):
    project.land("in/1.json", [{"n": 1}, {"n": -1}])
    project.write("lib/signs.py", "def flip(n):\n    return -n\n")
    project.write(
        "tables.py",
        """
        import dlt
        from lib.signs import flip
        from pyspark import pipelines as dp
        from pyspark.sql import SparkSession

        assert SparkSession.builder.appName("x").getOrCreate() is spark
        spark.udf.register("flip", flip, "long")

        @dp.table
        @dp.expect_or_drop("positive", "n > 0")
        def clean():
            raw = dlt.read_stream("raw")
            return raw.drop(*[name for name in raw.columns if name.startswith("_")])

        @dlt.view
        def raw():
            reader = spark.readStream.format("cloudFiles").option("cloudFiles.format", "json")
            return reader.option("cloudFiles.inferColumnTypes", True).load("in")

        def define(factor):
            @dlt.table(name=f"times_{factor}", schema="n BIGINT COMMENT 'scaled'")
            def scaled():
                spark.table("flipped").createOrReplaceTempView("scratch")
                return spark.sql("SELECT n * :factor AS n FROM scratch", {"factor": factor})

        for factor in 2, 3:
            define(factor)
        """,
    )
    project.define("CREATE MATERIALIZED VIEW flipped AS SELECT flip(n) AS n FROM clean")
    project.run()
    assert project.records("SELECT * FROM clean") == [{"n": 1}]

    project.land("in/2.json", [{"n": 5, "note": "new"}])
    project.run()
    assert project.sql("SELECT * FROM clean ORDER BY n") == [(1, None), (5, "new")]
    assert project.column("SELECT n FROM times_3 ORDER BY n") == [-15, -3]

    project.write("lib/signs.py", "def flip(n):\n    return 100 - n\n")
    project.run()
    assert project.column("SELECT n FROM times_2 ORDER BY n") == [190, 198]


def test_change_events(project):
    project.sql(
        "CREATE TABLE events AS SELECT * FROM VALUES "
        "(1, 2, 'set', 'new'), (1, 1, 'set', 'old'), (2, 1, 'set', 'x'), (2, 2, 'drop', NULL) "
        "AS t(id, at, op, v)"
    )
    project.write(
        "changes.py",
        """
        import dlt
        from pyspark.sql.functions import col

        dlt.create_streaming_table("latest")
        dlt.apply_changes("latest", "events", ["id"], col("at"), apply_as_deletes="op = 'drop'",
                          except_column_list=["op", col("at")])
        dlt.create_streaming_table("copy")
        dlt.apply_changes_from_snapshot("copy", "latest", [col("id")])
        """,
    )
    project.run()
    assert project.sql("SELECT * FROM latest") == project.sql("SELECT * FROM copy") == [(1, "new")]


def test_replace_flows_and_partial_updates(project):
    project.sql(
        "CREATE TABLE events AS SELECT * FROM VALUES "
        "(1, 1, 'a', 'b', array('x', 'y')), (1, 2, 'c', 'd', array('y')) AS t(id, at, x, y, given)"
    )
    project.write(
        "changes.py",
        """
        from pyspark import pipelines as dp

        @dp.table(replace_using=["id"], sequence_by="at")
        def own():
            return dp.read_stream("events")

        dp.create_streaming_table("fed")
        dp.replace_flow("fed", ["id"], "at", name="feed")(own)

        dp.create_streaming_table("patched")
        dp.create_auto_cdc_flow("patched", "events", ["id"], "at", columns_to_update="given")
        """,
    )
    project.run()
    assert (
        project.sql("SELECT x, y FROM own") == project.sql("SELECT x, y FROM fed") == [("c", "d")]
    )
    assert project.sql("SELECT x, y FROM patched") == [("a", "d")]


def test_an_action_sees_what_this_update_has_written(project):
    project.write(
        "p.py",
        """
        import dlt

        @dlt.table
        def wide_copy():
            return dlt.read("wide")

        @dlt.table
        def wide():
            return dlt.read("sales").groupBy().pivot("shop").sum("n")

        @dlt.table
        def marked():
            try:
                total = dlt.read("sales").count()
            except Exception:
                total = -1
            return dlt.read_stream("sales").selectExpr("shop", f"{total} AS total")

        @dlt.table
        @dlt.expect_or_fail("positive", "n > 0")
        def sales():
            return spark.readStream.schema("shop STRING, n INT").json("in")
        """,
    )
    project.land("in/1.json", [{"shop": "a", "n": 1}])
    assert "wide is not checked" in project.call("dry-run")[1]
    project.run()
    project.land("in/2.json", [{"shop": "b", "n": 2}])
    project.run()
    assert project.records("SELECT * FROM wide_copy") == [{"a": 1, "b": 2}]
    assert project.sql("SELECT * FROM marked ORDER BY shop") == [("a", 1), ("b", 2)]
    assert "not checked" not in project.call("dry-run")[1]

    project.run("--full-refresh-all")
    assert project.sql("SELECT * FROM marked ORDER BY shop") == [("a", 2), ("b", 2)]

    project.land("in/3.json", [{"shop": "c", "n": 0}])
    assert "EXPECTATION_VIOLATION" in project.fails("run")
    last = {event["flow"]: event["status"] for event in project.events("sales", "flow_progress")}
    assert last == {"sales": "FAILED"} | dict.fromkeys(["wide", "wide_copy", "marked"], "SKIPPED")


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("1 / 0", "ZeroDivisionError"), ("os.kill(os.getpid(), 9)", "ended by a signal: Killed")],
)
def test_a_function_that_fails_commits_nothing(project, fault, cause):
    project.land("in/1.json", [{"n": n} for n in range(5000)])
    project.write(
        "p.py",
        f"""
        import dlt, os
        from pyspark.sql.functions import udf

        @dlt.table
        def t():
            checked = udf(lambda n: n if n < 4999 else {fault}, "int")
            return spark.readStream.schema("n INT").json("in").select(checked("n").alias("n"))
        """,
    )
    assert cause in project.fails("run")
    assert project.column("SELECT count(*) FROM t") == [0]


def test_a_bundles_root_path_is_importable_in_sources_and_workers(project):
    project.write(
        "databricks.yml",
        """
        bundle: {name: shop}
        targets: {dev: {default: true}}
        resources:
          pipelines:
            etl: {root_path: src, libraries: [{file: {path: src/steps/t.py}}]}
        """,
    )
    project.write("src/helpers/signs.py", "def flip(n):\n    return -n\n")
    project.write(
        "src/steps/t.py",
        """
        import dlt
        from helpers.signs import flip
        from pyspark.sql.functions import udf

        dlt.table(name="t")(lambda: spark.range(1, 2).select(udf(flip, "long")("id").alias("n")))
        """,
    )
    project.run()
    assert project.column("SELECT n FROM t") == [-1]


def test_sinks(project):
    project.sql("CREATE TABLE latest (shop STRING, n BIGINT)")
    project.write(
        "p.py",
        """
        from pyspark import pipelines as dp

        def sales():
            return spark.readStream.schema("shop STRING").json("in")

        dp.create_sink("copy", "delta", {"tableName": "copied"})
        dp.append_flow("copy", name="copying")(sales)

        @dp.foreach_sink
        def each(row):
            with open(LOG, "a") as log:
                print(row.shop, file=log)

        LOG = "shops.log"
        dp.append_flow("each", name="logging")(sales)

        @dp.foreach_batch_sink(name="merged")
        def merge(counts, batch_id):
            counts.createOrReplaceTempView("news")
            spark.sql(
                "MERGE INTO latest USING news ON latest.shop = news.shop "
                "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
            )

        @dp.update_flow(target="merged")
        def counting():
            return sales().groupBy("shop").count().withColumnRenamed("count", "n")
        """,
    )
    for number, shops in enumerate(["ab", "a"]):
        project.land(f"in/{number}.json", [{"shop": shop} for shop in shops])
        project.run()
    assert project.column("SELECT shop FROM copied ORDER BY 1") == ["a", "a", "b"]
    assert (project.folder / "shops.log").read_text().split() == ["a", "b", "a"]
    assert project.sql("SELECT * FROM latest ORDER BY 1") == [("a", 2), ("b", 1)]


def test_hooks_hear_every_event_until_they_fail_too_often(project):
    cells = [
        "%pip install nothing",
        "import dlt, json\ndlt.table(name='t')(lambda: spark.range(1))",
        "@dlt.on_event_hook\ndef keep(event):\n  print(json.dumps(event))",
        "@dlt.on_event_hook(max_allowable_consecutive_failures=1)\ndef broken(event):\n  1 / 0",
    ]
    notebook = {"nbformat": 4, "cells": [{"cell_type": "code", "source": [c]} for c in cells]}
    project.write("hooks.ipynb", json.dumps(notebook))
    out, err = project.call("run")
    events = [json.loads(line) for line in out.splitlines()]
    logged = project.column("SELECT id FROM event_log(TABLE(t)) ORDER BY timestamp")
    assert [event["id"] for event in events] == logged
    assert events[-1]["details"]["update_progress"]["state"] == "COMPLETED"
    assert err.count("ZeroDivisionError") == 2


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("raise ValueError('no tariff')", ["p.py:5:", "in t", "ValueError: no tariff"]),
        ("import not_installed", ["p.py:5:", "install the package that has `not_installed`"]),
        ("return None", ["p.py:3:", "must return a DataFrame"]),
        ("return spark.range(1).select('di')", ["p.py:3:", "UNRESOLVED_COLUMN"]),
        ("return spark.table('t').columns", ["PIPELINE_GRAPH_HAS_CYCLE"]),
        ("dlt.create_streaming_table('s')", ["p.py:5:", "s cannot be defined while"]),
        (
            "return spark.range(1)\ndlt.table(t, name='s', row_filter='f')",
            ["PARSE_SYNTAX_ERROR", "row_filter"],
        ),
        ("spark.conf.set('spark.sql.session.timeZone', 'CET')", ["p.py:5:", "spark_conf"]),
        ("import os; os._exit(3)", ["Python exited with status 3"]),
    ],
)
def test_a_fault_is_shown_where_the_user_made_it(project, body, expected):
    project.write("p.py", f"import dlt\n\n@dlt.table\ndef t():\n    {body}\n")
    message = project.fails("dry-run")
    assert [part for part in expected if part not in message] == [], message
    assert "_host.py" not in message


def test_sparks_own_runner(server):
    server.write(
        "spark-pipeline.yml",
        """
        name: shop
        storage: file:///unused
        libraries: [{glob: {include: code/**}}]
        """,
    )
    server.write("code/b.sql", "CREATE MATERIALIZED VIEW base AS SELECT id FROM range(4)")
    server.write(
        "code/a.py",
        """
        from pyspark import pipelines as dp
        from pyspark.sql import SparkSession

        spark = SparkSession.active()

        @dp.materialized_view
        def total():
            return spark.sql("SELECT sum(id) AS n FROM large")

        @dp.temporary_view
        def large():
            return spark.read.table("base").where("id > 1")

        dp.create_streaming_table("latest")
        dp.create_auto_cdc_flow("latest", "changes", ["id"], "at", except_column_list=["at"])
        """,
    )
    server.sql("CREATE TABLE changes AS VALUES (1, 2, 'new'), (1, 1, 'old') AS t(id, at, v)")
    command = [sys.executable, "-m", "pyspark.pipelines.cli", "run"]
    env = os.environ | {"SPARK_REMOTE": server.url}
    out = subprocess.check_output(command, cwd=server.folder, env=env, text=True)
    assert "Run is COMPLETED" in out
    assert server.column("SELECT n FROM total") == [5]
    assert server.sql("SELECT * FROM latest") == [(1, "new")]


def test_a_script_has_spark_and_dbutils(project):
    with project.write("token", "hunter2\n").open() as value:
        project.call("secret", "put", "shop", "token", stdin=value)
    assert project.call("secret", "list", "shop")[0] == "token\n"
    assert "INVALID_SECRET_NAME" in project.fails("secret", "delete", "..", "catalog")
    project.write("helper.py", "def twice(n):\n    return 2 * n\n")
    project.write(
        "job.py",
        """
        import sys
        from helper import twice
        from pyspark.sql.functions import udf
        from pyspark.sql.streaming import StreamingQueryListener

        spark.range(3).select(udf(twice, "long")("id").alias("n")).write.saveAsTable("t")
        methods = dict.fromkeys(StreamingQueryListener.__abstractmethods__, print)
        spark.streams.addListener(type("Listener", (StreamingQueryListener,), methods)())
        dbutils.fs.put("/Volumes/a/b/c/note.txt", "hello")
        dbutils.widgets.text("day", "monday")
        print(sys.argv[1:], dbutils.secrets.get("shop", "token"), dbutils.widgets.get("day"))
        print([(file.name, file.size) for file in dbutils.fs.ls("/Volumes/a/b/c")])
        raise KeyError("the end")
        """,
    )
    out, err = project.call("python", "job.py", "--threads", "x", status=1)
    assert out == "['--threads', 'x'] hunter2 monday\n[('note.txt', 5)]\n"
    assert err.count('File "') == 1
    assert project.column("SELECT n FROM t ORDER BY n") == [0, 2, 4]
    project.call("secret", "delete", "shop", "token")
    assert "SECRET_NOT_FOUND" in project.fails("secret", "delete", "shop", "token")


def test_the_main_program_loads_nothing_of_connect():
    libraries = subprocess.check_output(["ldd", HEADRACE], text=True)
    assert [name for name in ("libgrpc", "libprotobuf", "libarrow") if name in libraries] == []


@pytest.mark.parametrize(
    "write",
    [
        'dbutils.fs.rm("/Volumes/main/default/inbox", True)',
        'dbutils.fs.put("/Volumes/main/default/inbox/only.json", "", True)',
        'spark.sql("DROP TABLE ledger")',
        'import headrace; headrace.session().sql("TRUNCATE TABLE ledger")',
        'spark.range(1).write.mode("overwrite").json("/Volumes/main/default/inbox")',
        'dlt.table(name="t")(lambda: spark.sql("DELETE FROM ledger"))',
    ],
)
def test_dry_run_and_plan_refuse_every_write(project, write):
    project.sql("CREATE TABLE ledger AS SELECT 1 AS n")
    project.write("../warehouse/volumes/main/default/inbox/only.json", "{}")
    reads = 'spark.sql("SHOW TABLES").collect(); dbutils.fs.ls("/Volumes/main")'
    project.write("reset.py", f"import dlt\n{reads}\n{write}\n")

    def files():
        return {path: path.read_bytes() for path in project.warehouse.rglob("*") if path.is_file()}

    before = files()
    for command in ("dry-run", "plan"):
        assert "reset.py:3:1: WRITE_IN_DRY_RUN" in project.fails(command)
    assert files() == before
    assert "is not checked past the write at" in project.call("deploy")[1]
    assert all(path.read_bytes() == content for path, content in before.items())


def test_a_script_waits_for_its_available_now_queries(project):
    project.sql("CREATE TABLE source AS SELECT id FROM range(3)")
    script = """
        rows = spark.readStream.table("source").selectExpr("{} AS n")
        rows.writeStream.trigger(availableNow=True).toTable("{name}", checkpointLocation="{name}")
        """
    project.write("job.py", script.format("id", name="good"))
    project.call("python", "job.py")
    assert project.column("FROM good ORDER BY n") == [0, 1, 2]
    project.write("job.py", script.format("1 / id", name="bad"))
    assert "DIVIDE_BY_ZERO" in project.fails("python", "job.py")


def test_a_listener_hears_a_pipelines_streaming_flows(project):
    project.sql("CREATE TABLE source AS SELECT id FROM range(3)")
    project.write(
        "p.py",
        """
        import dlt
        from pyspark.sql.streaming import StreamingQueryListener

        class Ear(StreamingQueryListener):
            def onQueryStarted(self, event):
                print("started", event.name)
            def onQueryProgress(self, event):
                print(event.progress.name, event.progress.numInputRows)
            def onQueryTerminated(self, event):
                print("ended", event.exception)

        spark.streams.addListener(Ear())
        dlt.table(name="t")(lambda: spark.readStream.table("source"))
        """,
    )
    heard = project.call("run")[0].splitlines()
    assert heard == ["started main.default.t", "main.default.t 3", "ended None"]
