"""How time and memory grow with the tables, the rows and the threads."""

import statistics
from collections.abc import Callable
from pathlib import Path

from measure import Cost, median_seconds, peak_mb, report, target
from medallion_bench import landing_of
from warehouse import Programs, Warehouse

MEDALLION = Path(__file__).parent / "medallion"
MEMORY_MB = 400
ROUNDS = 3
ROWS = "SELECT id, id * 7919 % {0} AS other, md5(string(id)) AS text FROM range({0})"
# At the larger size, the rows of each take more than MEMORY_MB.
PIPELINES = {
    "a join": """CREATE MATERIALIZED VIEW result REFRESH POLICY FULL AS
        SELECT a.id, a.text, b.text AS more FROM feed a JOIN feed b ON a.other = b.id""",
    "a CDC target": """CREATE STREAMING TABLE result;
        APPLY CHANGES INTO result FROM STREAM(feed) KEYS (text) SEQUENCE BY id""",
    "state": "CREATE STREAMING TABLE result AS SELECT DISTINCT text, other FROM STREAM(feed)",
}
KEYED_ROWS = """
    CREATE TABLE feed AS SELECT pmod(hash(id), 500000) AS k, id, md5(string(id)) AS text
    FROM range(3000000);
    CREATE TABLE names AS SELECT int(id) AS k, concat('name', id) AS name FROM range(500000)"""
STATEFUL = {
    "an aggregate": "AS SELECT k, count(*) n, sum(id) s, max(text) m FROM STREAM(feed) GROUP BY k",
    "a deduplication": "AS SELECT DISTINCT k, id % 2 AS odd FROM STREAM(feed)",
    "a join": "AS SELECT k, text, name FROM STREAM(feed) JOIN STREAM(names) USING (k)",
    "type 2 CDC": """; APPLY CHANGES INTO result FROM STREAM(feed) KEYS (k) SEQUENCE BY id
        STORED AS SCD TYPE 2""",
}


def chains(count: int, landing: Path) -> str:
    """`count` tables, in threes: files, a filter and an aggregate."""
    forms = (
        f"CREATE STREAMING TABLE t{{0}} AS FROM STREAM read_files('{landing}', format => 'json')",
        "CREATE STREAMING TABLE t{0} AS SELECT * FROM STREAM(t{1}) WHERE quantity > 0",
        "CREATE MATERIALIZED VIEW t{0} AS SELECT status, sum(price) AS total FROM t{1} GROUP BY ALL",
    )
    return ";\n".join(forms[n % 3].format(n, n - 1) for n in range(count))


def many_tables(programs: Programs) -> bool:
    print("An update that finds nothing new", flush=True)
    seconds = {}
    for count in 3, 200:
        house = Warehouse(programs, "tables")
        pipeline = house.define(chains(count, landing_of(programs.data, 1000)))
        costs = [house.run(pipeline) for _ in range(programs.runs + 1)][1:]
        report(f"{count} tables", costs)
        seconds[count] = median_seconds(costs)
    times = seconds[200] / seconds[3]
    return target(f"under 5 times the three tables: {times:.1f}", times < 5)


def grows(name: str, size: int, run_at: Callable[[int], Cost]) -> bool:
    rounds = [(run_at(size), run_at(10 * size)) for _ in range(ROUNDS)]
    small, large = (
        Cost(median_seconds(costs), peak_mb(costs)) for costs in zip(*rounds, strict=True)
    )
    print(
        f"  {name:<14} {size:,} rows {small.seconds:.2f} s, {small.peak_mb:.0f} MB;"
        f" ten times that {large.seconds:.2f} s, {large.peak_mb:.0f} MB"
    )
    times = large.seconds / small.seconds
    met = target(f"at most 12 times as long: {times:.1f}", times <= 12)
    return met & target("within --memory", large.peak_mb <= MEMORY_MB)


def tenfold(programs: Programs) -> bool:
    print(f"Ten times the rows, with --memory {MEMORY_MB}MB", flush=True)
    limit = f"--memory={MEMORY_MB}MB"

    def medallion(events: int, *options: str) -> Cost:
        landing = landing_of(programs.data, events)
        return Warehouse(programs, "scale").run(MEDALLION, "--conf", f"landing={landing}", *options)

    met = grows("the medallion", 5_000_000, lambda events: medallion(events, limit))
    for name, text in PIPELINES.items():

        def run_at(rows: int, text: str = text) -> Cost:
            house = Warehouse(programs, "scale")
            house.sql(f"CREATE TABLE feed AS {ROWS.format(rows)}")
            cost = house.run(house.define(text), limit)
            if house.sql("SELECT count(*) FROM result").split()[1] != str(rows):
                raise SystemExit("rows are missing")
            return cost

        met &= grows(name, 1_000_000, run_at)
    one, two = ([medallion(5_000_000, f"--threads={n}") for _ in range(3)] for n in (1, 2))
    times = median_seconds(one) / median_seconds(two)
    return met & target(f"the medallion on two threads, 1.7 times one: {times:.2f}", times >= 1.7)


def serial_share(on_two_threads: Cost) -> float:
    """Of the work, on two idle cores. The time for which one of them waits counts as serial."""
    idle = 2 * on_two_threads.seconds - on_two_threads.processor_seconds
    return min(max(idle / on_two_threads.processor_seconds, 0), 1)


def amdahl_speedup(share: float, core_count: int) -> float:
    return 1 / (share + (1 - share) / core_count)


def cores(programs: Programs) -> bool:
    print("3,000,000 rows with 500,000 keys, on one thread and on two", flush=True)
    met = True
    for name, text in STATEFUL.items():
        costs: dict[int, list[Cost]] = {1: [], 2: []}
        digests = set()
        for threads in [1, 2] * programs.runs:
            house = Warehouse(programs, "cores")
            house.sql(KEYED_ROWS)
            pipeline = house.define(f"CREATE STREAMING TABLE result {text}")
            costs[threads].append(house.run(pipeline, f"--threads={threads}"))
            digests.add(house.digest("result"))
        if len(digests) > 1:
            raise SystemExit("the rows differ")
        one, two = median_seconds(costs[1]), median_seconds(costs[2])
        print(f"  {name:<16} {one:.2f} s and {two:.2f} s")
        met &= target(f"1.7 times one thread: {one / two:.2f}", one / two >= 1.7)
        share = statistics.median(map(serial_share, costs[2]))
        on_paper = ", ".join(f"{amdahl_speedup(share, n):.1f} times on {n} cores" for n in (16, 64))
        met &= target(f"under 5% serial: {share:.1%}; on paper {on_paper}", share < 0.05)
    return met
