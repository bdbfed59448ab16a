"""State from one update to the next. Expected values are model-labelled."""

import random
from collections import Counter

import pytest
from killing import kill_at_a_write

EVENTS = "STREAM read_files('in', format => 'json', schema => 'k INT, v INT, t TIMESTAMP')"
WINDOWS = """CREATE STREAMING TABLE w AS SELECT bigint(window.end) AS e, {aggregate} AS n
    FROM {events} WATERMARK t DELAY OF INTERVAL {delay} SECONDS {where}
    GROUP BY window(t, '{size} seconds')"""


def windows(**changes):
    parts = {"events": EVENTS, "aggregate": "sum(v)", "delay": 5, "size": 10, "where": ""}
    return WINDOWS.format(**parts | changes)


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (windows(delay=6), "watermark delay"),
        (windows(size=20), "keys"),
        (windows(aggregate="sum(k)"), "aggregates"),
        (f"CREATE STREAMING TABLE w AS SELECT 1L AS e, 1L AS n FROM {EVENTS}", "operators"),
    ],
)
def test_a_change_that_the_state_does_not_fit(project, code, words):
    project.land("in/1.json", [{"k": 1, "v": 1, "t": 101}, {"k": 1, "v": 2, "t": 150}])
    project.define(windows())
    project.run()
    version = project.delta("w").version()
    project.define(code)
    for command in "run", "dry-run":
        error = project.fails(command)
        assert all(part in error for part in (words, "--full-refresh w", "pipeline.sql:1")), error
    assert project.delta("w").version() == version
    project.run("--full-refresh", "w")


def test_a_new_filter_keeps_the_state(project):
    project.land("in/1.json", [{"v": 1, "t": 101}])
    project.define(windows())
    project.run()
    project.land("in/2.json", [{"v": 2, "t": 102}, {"v": 40, "t": 103}, {"v": 0, "t": 200}])
    project.define(windows(where="WHERE v < 10"))
    project.run()
    assert project.sql("SELECT * FROM w") == [(110, 3)]
    reports = project.sql(
        "SELECT details:stream_progress.progress_json FROM event_log(TABLE(w)) "
        "WHERE event_type = 'stream_progress' ORDER BY timestamp DESC LIMIT 1"
    )
    assert '"numRowsTotal":1' in reports[0][0]


def test_a_failure_behind_an_operator_is_its_own_and_commits_nothing(project):
    project.sql("CREATE TABLE s AS SELECT id FROM range(300000)")
    table = """CREATE STREAMING TABLE d (CONSTRAINT known EXPECT (id <> {}) ON VIOLATION FAIL UPDATE)
        AS SELECT DISTINCT id FROM STREAM(s)"""
    for id_ in (5, 299_999):
        project.define(table.format(id_))
        assert "EXPECTATION_VIOLATION" in project.fails("run")
    project.define(table.format(-1))
    project.run()
    assert project.sql("SELECT count(*), count(DISTINCT id) FROM d") == [(300_000, 300_000)]


def test_a_lost_state_file_is_named(project):
    project.land("in/1.json", [{"v": 1, "t": 101}])
    project.define(windows())
    project.run()
    [file] = project.table_path("w").glob("_headrace/0/w/state/0/*")
    file.unlink()
    project.land("in/2.json", [{"v": 1, "t": 200}])
    assert file.name in project.fails("run")
    assert project.sql("SELECT * FROM w") == []


def test_state_past_the_memory_and_other_thread_counts(project):
    project.sql("CREATE TABLE numbers (n BIGINT)")
    project.define(
        "CREATE STREAMING TABLE firsts AS "
        "SELECT DISTINCT repeat(string(n), 20) AS text FROM STREAM(numbers)"
    )
    for threads, start in enumerate([0, 100_000, 150_000], 1):
        project.sql(f"INSERT INTO numbers SELECT id FROM range({start}, {start} + 150000)")
        project.run("--memory=64MB", f"--threads={threads}")
    assert project.sql("SELECT count(*), count(DISTINCT text) FROM firsts") == [(300_000, 300_000)]
    held = project.column(
        "SELECT max(get_json_object(details:stream_progress.progress_json, "
        "'$.stateOperators[0].memoryUsedBytes')::BIGINT) FROM event_log(TABLE(firsts))"
    )
    assert 0 < held[0] < 20 << 20


def test_kill_at_any_moment(project):
    rng, expected, killed = random.Random(2), Counter(), 0
    limited = EVENTS.replace("'json',", "'json', maxFilesPerTrigger => 1,")
    project.define(windows(events=limited))
    for number in range(60):
        rows = [
            {"v": rng.randrange(9), "t": 100 + number * 3 + rng.randrange(3)} for _ in range(50)
        ]
        project.land(f"in/{number:03}.json", rows)
        for row in rows:
            expected[row["t"] // 10 * 10 + 10] += row["v"]
        if number % 4 == 3:
            killed += kill_at_a_write(project, rng, "run")
    project.land("in/end.json", [{"v": 0, "t": 9999}])
    project.run()
    assert killed > 0
    assert project.sql("SELECT * FROM w ORDER BY e") == sorted(expected.items())


AGGREGATES = """count(*), count_if(v > 3), approx_count_distinct(v), sum(v), try_sum(v), avg(v), sum(d),
    avg(d), min(s), max(s), min(array(v, k)), max(v / 2), min_by(s, id), max_by(v, id), bool_or(v > 7),
    bit_xor(v), sort_array(collect_set(s)), size(collect_list(v)), median(v), mode(v, true),
    percentile_approx(v, 0.9), round(stddev(v), 9), round(kurtosis(v), 9), round(corr(v, id), 9),
    sum(v) FILTER (WHERE id % 2 = 0), listagg(s) WITHIN GROUP (ORDER BY s), sum(make_dt_interval(v))"""


@pytest.mark.parametrize("keys", ["", "GROUP BY k", "GROUP BY ROLLUP (k, v % 2)"])
def test_aggregates_over_several_updates_equal_those_of_one_query(project, keys):
    query = f"SELECT to_json(struct({AGGREGATES})) AS totals FROM {{}} {keys}"
    project.sql("CREATE TABLE t (id BIGINT, k INT, v INT, s STRING, d DECIMAL(30, 2))")
    project.define("CREATE STREAMING TABLE a AS " + query.format("STREAM(t)"))
    for start in 0, 200, 400:
        project.sql(
            "INSERT INTO t SELECT id, nullif(id % 3, 0), nullif(pmod(hash(id), 10), 0), "
            f"nullif(hex(id % 17), 'A'), id * 1e20 FROM range({start}, {start + 200})"
        )
        project.run()
        assert sorted(project.column("FROM a")) == sorted(project.column(query.format("t")))


@pytest.mark.parametrize(
    ("keys", "groups", "expected"),
    [
        ("k,", "GROUP BY k", [(None, 5), (1, 3), (2, 4)]),
        ("window.end,", "GROUP BY window(t, '1 minute')", [("1970-01-01T00:02:00.000Z", 12)]),
        ("", "", [(12,)]),
    ],
)
def test_updated_groups_take_the_place_of_their_rows(project, keys, groups, expected):
    project.define(
        f"SET pipelines.outputMode = update; CREATE STREAMING TABLE a AS SELECT {keys} sum(v) AS n "
        f"FROM {EVENTS} {groups}"
    )
    for number, rows in enumerate([[(1, 1), (None, 2), (2, 4)], [(1, 2), (None, 3)]]):
        project.land(f"in/{number}.json", [{"k": k, "v": v, "t": 100} for k, v in rows])
        project.run()
    assert project.sql("SELECT * FROM a ORDER BY 1") == expected


@pytest.mark.parametrize(
    ("how", "unmatched"), [("INNER", []), ("LEFT", [(2, 2)]), ("RIGHT", [(3, None)])]
)
def test_a_key_that_both_sides_of_a_join_have_is_stored_once(project, how, unmatched):
    def side(name):
        columns = "k, t AS at" if name == "b" else "k, v, t"
        stream = EVENTS.replace("'in'", f"'{name}'")
        return f"(SELECT {columns} FROM {stream} WATERMARK t DELAY OF INTERVAL 0 SECONDS) {name}"

    project.define(
        f"CREATE STREAMING TABLE j AS SELECT * FROM {side('a')} {how} JOIN {side('b')} "
        "ON b.k = a.k AND at BETWEEN t AND t + INTERVAL 5 SECONDS"
    )
    project.land(
        "a/1.json", [{"k": 1, "v": 1, "t": 100}, {"k": 2, "v": 2, "t": 100}, {"k": 8, "t": 900}]
    )
    project.land("b/1.json", [{"k": 1, "t": 101}, {"k": 3, "t": 101}, {"k": 9, "t": 900}])
    project.run()
    assert project.sql("SELECT k, v FROM j ORDER BY k") == [(1, 1), *unmatched]
