"""Work that waits holds up nothing else."""

import signal

import pytest
from harness import Running


def hung_pipeline(project, reader):
    """Returns the file that its function makes before it hangs."""
    started = project.folder.parent / "started"
    project.sql("CREATE TABLE big AS FROM range(3000000); INSERT INTO big FROM range(3000000)")
    project.write(
        "slow.py",
        f"""
        import threading

        import dlt
        from pyspark.sql import functions as F

        @F.udf("long")
        def hang(x):
            open({str(started)!r}, "w").close()
            threading.Event().wait()

        @dlt.table
        def slow():
            return spark.{reader}.table("big").select(hang("id").alias("x"))
        """,
    )
    return started


@pytest.mark.parametrize("reader", ["read", "readStream"])
def test_a_hung_function_holds_up_no_other_flow_and_can_be_stopped(project, reader):
    started = hung_pipeline(project, reader)
    project.sql("CREATE TABLE s AS FROM range(1)")
    project.define("CREATE STREAMING TABLE t AS SELECT count(*) AS n FROM STREAM(s)")
    with project.running("--threads", "1") as update:
        update.until(started.exists)
        project.sql("INSERT INTO s FROM range(100000)")
        update.until(lambda: project.column("FROM t"), [100_001])
    assert project.sql("FROM slow") == []


@pytest.mark.parametrize("hanging", ["hang(0)", "spark.range(1).select(udf(hang)('id')).collect()"])
def test_a_dataset_function_that_hangs_can_be_stopped(project, hanging):
    started, log = project.folder.parent / "started", project.write("../run.log", "")
    project.write(
        "slow.py",
        f"""
        import threading

        import dlt
        from pyspark.sql.functions import udf

        def hang(x):
            open({str(started)!r}, "w").close()
            threading.Event().wait()

        @dlt.table
        def slow():
            {hanging}
        """,
    )
    with project.start("run") as process:
        try:
            Running(process, log).until(started.exists)
            process.send_signal(signal.SIGTERM)
            assert process.wait(120) == 130
        finally:
            process.kill()
