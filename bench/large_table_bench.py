"""What a commit costs as a table's files grow."""

import dataclasses
import json
import statistics
import tempfile
from pathlib import Path

from measure import Cost, median_seconds, peak_mb, target
from warehouse import Programs, Warehouse

COMMITS = 200
FLOW = """CREATE STREAMING TABLE t AS
    SELECT n FROM STREAM read_files('in', format => 'json', maxFilesPerTrigger => 1)"""


def commits_of(table: Path) -> list[Path]:
    return sorted(table.glob("_delta_log/*.json"))


def add_files(table: Path, count: int) -> None:
    """Commits files that only the log has. They are too large to be compacted, so none is read."""
    stats = {"numRecords": 1, "minValues": {"n": 0}, "maxValues": {"n": 0}, "nullCount": {"n": 0}}
    file = {
        "partitionValues": {},
        "size": 100 << 20,
        "modificationTime": 1,
        "dataChange": True,
        "stats": json.dumps(stats),
    }
    lines = (json.dumps({"add": file | {"path": f"part-{n:036}.parquet"}}) for n in range(count))
    (table / f"_delta_log/{len(commits_of(table)):020}.json").write_text("\n".join(lines))


def land(house: Warehouse, numbers: range) -> None:
    (house.folder / "in").mkdir(exist_ok=True)
    for n in numbers:
        (house.folder / f"in/{n:04}.json").write_text(f'{{"n": {n}}}\n')


def run_with(programs: Programs, files: int) -> tuple[float, Cost]:
    """The mean milliseconds from one of a flow's commits to the next, and the whole process."""
    house = Warehouse(programs, "large-table")
    pipeline, table = house.define(FLOW), house.table("t")
    land(house, range(1))
    house.run(pipeline)
    add_files(table, files)
    land(house, range(1, 11))
    house.run(pipeline)  # It leaves a checkpoint.
    first = len(commits_of(table))
    land(house, range(11, 11 + COMMITS))
    cost = house.run(pipeline)
    times = [path.stat().st_mtime for path in commits_of(table)[first : first + COMMITS]]
    if len(times) < COMMITS:
        raise SystemExit("commits are missing")
    return (times[-1] - times[0]) / (COMMITS - 1) * 1000, cost


def compare(programs: Programs, place: str) -> bool:
    millis = {}
    for files in 100, 100_000:
        each, costs = zip(*(run_with(programs, files) for _ in range(programs.runs)), strict=True)
        millis[files] = statistics.median(each)
        print(
            f"  {place:<10} {files:>7,} files {millis[files]:6.2f} ms a commit;"
            f" the process {median_seconds(costs):.2f} s, {peak_mb(costs):.0f} MB",
            flush=True,
        )
    times = millis[100_000] / millis[100]
    return target(f"at most 5 times as long: {times:.1f}", times <= 5)


def run(programs: Programs) -> bool:
    print(f"A flow's {COMMITS} commits of one row to a small and a large table", flush=True)
    met = compare(programs, "on disk")
    # There no flush hides the cost of the files.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        return met & compare(dataclasses.replace(programs, data=Path(folder)), "in memory")
