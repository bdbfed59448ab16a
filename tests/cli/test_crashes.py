"""Whatever stops an update, the next one gives every row exactly once."""

import random
import resource
import signal
import subprocess

import pytest
from killing import kill_at_a_write

PIPELINE = """
    CREATE OR REFRESH STREAMING TABLE bronze AS
    SELECT * FROM STREAM read_files('landing', format => 'json', schema => 'n INT, text STRING',
                                    maxFilesPerTrigger => 2);
    CREATE OR REFRESH STREAMING TABLE silver (
      CONSTRAINT not_tenth EXPECT (n % 10 <> 0) ON VIOLATION DROP ROW
    ) AS SELECT n FROM STREAM(bronze) WITH (maxFilesPerTrigger = 2);
    CREATE OR REFRESH MATERIALIZED VIEW gold AS SELECT count(*) AS n, sum(n) AS total FROM silver;
"""
SLOW = (
    "CREATE OR REFRESH MATERIALIZED VIEW slow AS SELECT max(id % 7) AS n FROM range(1000000000000);"
)
FILE_ROWS = 500


def land(project, first_file, files):
    rng = random.Random(first_file)
    for file in range(first_file, first_file + files):
        numbers = range(file * FILE_ROWS, (file + 1) * FILE_ROWS)
        project.land(
            f"landing/{file:04}.json", ({"n": n, "text": rng.randbytes(40).hex()} for n in numbers)
        )


def assert_whole(project, files):
    kept = [n for n in range(files * FILE_ROWS) if n % 10]
    assert project.column("SELECT n FROM bronze ORDER BY n") == list(range(files * FILE_ROWS))
    assert sorted(row["n"] for row in project.delta_rs_rows("silver")) == kept
    assert project.sql("SELECT * FROM gold") == [(len(kept), sum(kept))]
    events = project.events("silver", "flow_progress")
    dropped = sum(e["data_quality"]["dropped_records"] for e in events if "metrics" in e)
    assert dropped == files * FILE_ROWS - len(kept)


def wait_for_line(process, wanted):
    assert any(wanted in line for line in process.stderr), f"no line had {wanted!r}"


@pytest.mark.parametrize("seed", range(3))
def test_kill_at_any_moment(project, seed):
    rng = random.Random(seed)
    project.define(PIPELINE)
    killed = 0
    for round_ in range(20):
        land(project, round_ * 4, 4)
        killed += kill_at_a_write(project, rng, "run")
    assert killed > 0
    project.run()
    assert_whole(project, 80)


def test_second_update_is_refused_and_ctrl_c_stops_the_first(project):
    project.define(PIPELINE + SLOW)
    land(project, 0, 2)
    with project.start("run") as first:
        try:
            wait_for_line(first, "gold: completed")
            assert "PIPELINE_ALREADY_RUNNING" in project.fails("run")
            first.send_signal(signal.SIGINT)
            wait_for_line(first, "slow: stopped")
            assert first.wait(60) == 130
        finally:
            first.kill()
    assert project.events("gold", "update_progress")[-1]["state"] == "CANCELED"
    assert project.sql("SELECT * FROM slow") == []
    assert_whole(project, 2)


def test_file_size_limit_leaves_no_partial_commit(project):
    project.define(PIPELINE)
    land(project, 0, 4)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    error = project.fails("run", preexec_fn=limit)
    assert "STORAGE_ERROR: flow bronze: cannot write" in error
    assert project.sql("SELECT * FROM bronze") == []
    assert list(project.table_path("bronze").glob("*.parquet")) == []
    project.run()
    assert_whole(project, 4)


def test_full_disk(project):
    project.warehouse.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=300k", "tmpfs", project.warehouse]
    if subprocess.run(mount, capture_output=True, check=False).returncode:
        pytest.skip("needs the right to mount a small disk")
    try:
        project.define(PIPELINE)
        land(project, 0, 12)
        assert "the disk is full" in project.fails("run")
        assert project.column("SELECT count(*) FROM bronze")[0] % (2 * FILE_ROWS) == 0
        subprocess.run(["mount", "-o", "remount,size=20m", project.warehouse], check=True)
        project.run()
        assert_whole(project, 12)
    finally:
        subprocess.run(["umount", project.warehouse], check=True)


def test_writers_in_other_processes_lose_no_update(project):
    project.sql(
        "CREATE TABLE counter (n INT); INSERT INTO counter VALUES (0); CREATE TABLE log (n INT)"
    )
    script = "UPDATE counter SET n = n + 1; INSERT INTO log VALUES ({0}); CREATE TABLE IF NOT EXISTS t{0} (a INT);"
    writers = [project.start("sql", script.format(n) * 5) for n in range(4)]
    for writer in writers:
        error = writer.communicate()[1]
        assert writer.returncode == 0, error
    assert project.column("SELECT n FROM counter") == [20]
    assert project.sql("SELECT n, count(*) FROM log GROUP BY n ORDER BY n") == [
        (n, 5) for n in range(4)
    ]
    assert len(project.sql("SHOW TABLES LIKE 't*'")) == 4
