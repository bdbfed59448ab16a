"""Random changes give the same tables on Spark as on Headrace."""

import random

import pytest
from harness import mark_as_char

pytestmark = pytest.mark.slow

EVENTS = """STREAM read_files('in', format => 'json', schema =>
    'k INT, seq INT, op STRING, a INT, s STRUCT<x INT, y INT>, cols ARRAY<STRING>, sec INT')"""
CHANGES = {
    "plain": "APPLY AS TRUNCATE WHEN op = 'T' SEQUENCE BY seq",
    "nulls": "IGNORE NULL UPDATES {} SEQUENCE BY seq",
    "listed": "SEQUENCE BY seq COLUMNS * EXCEPT (cols) COLUMNS TO UPDATE cols",
    "history": "IGNORE NULL UPDATES {} SEQUENCE BY seq STORED AS SCD TYPE 2 TRACK HISTORY ON a",
}


def events(rng, round):
    def some():
        return rng.choice([None, 1, 2])

    return [
        {
            "k": rng.randrange(5),
            "seq": rng.randrange(6) + 3 * round,
            "op": rng.choices("UDT", [20, 4, round % 2])[0],
            "a": some(),
            "s": rng.choice([None, {"x": some(), "y": some()}]),
            "cols": rng.choice([None, ["a"], ["S"], []]),
            "sec": 100 + 20 * round + rng.randrange(-25, 15),
        }
        for _ in range(20)
    ]


@pytest.mark.parametrize("kind", CHANGES)
def test_auto_cdc_on_either_engine(twins, kind):
    deletes, clauses = "APPLY AS DELETE WHEN op = 'D'", CHANGES[kind]
    twins.define(f"""
        CREATE STREAMING TABLE t (CONSTRAINT known EXPECT (a IS NOT NULL))
          TBLPROPERTIES (delta.enableChangeDataFeed = {kind == "plain"});
        CREATE TEMPORARY VIEW events AS SELECT * FROM {EVENTS};
        CREATE FLOW f AS AUTO CDC INTO t FROM STREAM(events) KEYS (k)
        {clauses.format(deletes) if "{}" in clauses else f"{deletes} {clauses}"}""")
    rng = random.Random(kind)
    for round, on_spark in enumerate([True, True, False, True, False]):
        twins.land(f"in/{round}.json", events(rng, round))
        twins.run(on_spark=on_spark)
        twins.same("t")
    twins.same_counts("t", flows={"f"})
    if kind == "plain":
        twins.same("SELECT k, seq, _change_type FROM table_changes('t', 1)")


def test_state_is_kept_from_epoch_to_epoch(twins):
    marked = "STREAM(timed) WATERMARK ts DELAY OF INTERVAL 10 SECONDS"
    near = "l.k = r.k AND l.op = 'U' AND r.ts BETWEEN l.ts + INTERVAL 1 SECOND AND l.ts + INTERVAL 4 SECONDS"
    queries = {
        "windows": f"""SELECT window(ts, '20 seconds', '10 seconds') AS w, avg(a) AS mean,
            sort_array(collect_set(k)) AS ks FROM {marked} GROUP BY w""",
        "totals": "SELECT count(*) AS n, sum(a) FILTER (WHERE k > 1) AS a FROM STREAM(timed)",
        "seen": "SELECT DISTINCT k, a FROM STREAM(timed)",
        "outer": f"SELECT l.k, l.sec, r.sec AS other FROM {marked} l FULL JOIN {marked} r ON {near}",
        "semi": f"SELECT l.k, l.sec FROM {marked} l LEFT SEMI JOIN {marked} r ON {near}",
    }
    twins.define(
        f"CREATE STREAMING TABLE timed AS SELECT *, timestamp_seconds(sec) AS ts FROM {EVENTS};"
        + "".join(f"CREATE STREAMING TABLE t_{name} AS {sql};" for name, sql in queries.items())
    )
    rng = random.Random(1)
    for round in range(3):
        twins.land(f"in/{round}.json", events(rng, round))
        twins.run()
    twins.same(*(f"t_{name}" for name in queries))


def test_replace_flows_and_the_expectations_of_views(twins):
    twins.define(f"""
        CREATE TEMPORARY VIEW known (CONSTRAINT has_a EXPECT (a IS NOT NULL) ON VIOLATION DROP ROW)
          AS SELECT k, seq, a FROM {EVENTS};
        CREATE STREAMING TABLE newest;
        CREATE FLOW by_key AS INSERT INTO newest BY NAME REPLACE USING (k) SEQUENCE BY seq
          SELECT * FROM STREAM(known);
        CREATE STREAMING TABLE low;
        CREATE FLOW by_rule AS INSERT INTO low BY NAME REPLACE WHERE k < 3 SELECT * FROM newest;
        CREATE MATERIALIZED VIEW means (CONSTRAINT big EXPECT (mean > 1) ON VIOLATION DROP ROW)
          REFRESH POLICY INCREMENTAL STRICT AS SELECT k, avg(a) AS mean FROM newest GROUP BY k""")
    rng = random.Random(2)
    for round in range(3):
        twins.land(f"in/{round}.json", events(rng, round))
        twins.run()
        twins.same("newest", "low", "means")
    twins.same_counts("newest", flows={"by_key", "by_rule"})


@pytest.mark.parametrize(
    ("value", "kind", "padded"),
    [("'a'", "char(3)", "a  "), ("array('a')", "array<char(3)>", ["a  "])],
)
def test_a_char_that_was_stored_unpadded_is_one_key(twins, value, kind, padded):
    twins.sql(f"CREATE TABLE t AS SELECT {value} AS c")
    for project in (twins.local, twins.spark):
        mark_as_char(project, kind)
    twins.sql(f"INSERT INTO t VALUES ({value})")
    twins.define("CREATE STREAMING TABLE s AS SELECT DISTINCT c FROM STREAM(t)")
    twins.run()
    assert twins.same("s") == [{"c": padded}]
