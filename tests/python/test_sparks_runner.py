"""What `pyspark.pipelines.cli` may do while it loads a pipeline's files, and what it is told."""

import os
import subprocess
import sys

import pytest

SPEC = "name: p\nstorage: file:///unused\nlibraries: [{glob: {include: code/**}}]\n"
PYTHON = """
from concurrent.futures import ThreadPoolExecutor
from pyspark import pipelines as dp
{top}
@dp.materialized_view
def m():
    {inside}
    return spark.table("k")
"""


@pytest.fixture(scope="module", autouse=True)
def table(server):
    server.sql("CREATE TABLE k AS SELECT 1 AS n")


def launch(server, command, top="", inside="", sql="", spec=""):
    server.write("spark-pipeline.yml", SPEC + spec)
    server.write("code/a.py", PYTHON.format(top=top, inside=inside))
    server.write("code/b.sql", sql)
    return subprocess.run(
        [sys.executable, "-m", "pyspark.pipelines.cli", command],
        cwd=server.folder,
        env=os.environ | {"SPARK_REMOTE": server.url},
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize(
    "code",
    [
        {"top": "spark.sql('DELETE FROM k')"},
        {"inside": "spark.sql('DELETE FROM k')"},
        {"top": "ThreadPoolExecutor().submit(spark.sql, 'DELETE FROM k').result()"},
        {"top": "spark.sql('SELECT 2 AS n').write.mode('overwrite').saveAsTable('k')"},
        {"top": "spark.sql('SET TIME ZONE \"Asia/Tokyo\"')"},
    ],
)
def test_a_dry_run_changes_nothing(server, code):
    done = launch(server, "dry-run", **code)
    assert done.returncode != 0
    assert "UNSUPPORTED_PIPELINE_SPARK_SQL_COMMAND" in done.stderr
    assert server.column("FROM k") == [1]


def test_reads_go_on_and_warnings_are_shown(server):
    done = launch(
        server,
        "run",
        top="assert spark.sql('SHOW TABLES').count() and spark.sql('FROM k').first().n == 1",
        inside="return spark.read.option('colour', 'red').table('k')",
        sql="SET spark.in.a.file = 1",
        spec="configuration: {spark.in.the.spec: '1'}",
    )
    assert done.returncode == 0, done.stderr
    assert server.column("FROM m") == [1]
    for key in ("colour", "spark.in.a.file", "spark.in.the.spec"):
        assert done.stdout.count(f"`{key}` is unknown") == 1, done.stdout
