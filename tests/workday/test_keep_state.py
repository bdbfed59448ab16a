"""Queries that change and keep their state. Expected values are model-labelled."""

import random
from collections import defaultdict

import pytest
from killing import kill_at_a_write
from workday.forecasts import plan


def events(folder="in", delay=5):
    return (
        f"STREAM read_files('{folder}', format => 'json', schema => 'k INT, v INT, s STRING, t TIMESTAMP') "
        f"WATERMARK t DELAY OF INTERVAL {delay} SECONDS"
    )


def windows(aggregates="sum(v) AS total", delay=5, where="", window="window(t, '10 seconds')"):
    end = window.split("(")[0] + ".end"
    return f"""CREATE STREAMING TABLE w AS SELECT bigint({end}) AS e, {aggregates}
        FROM {events(delay=delay)} {where} GROUP BY k, {window}"""


def feed(project, *rows, folder="in"):
    number = len(list((project.folder / folder).glob("*")))
    project.land(f"{folder}/{number:03}.json", [{"k": 1} | row for row in rows])


def keep_state(project, code, *words):
    """Without the option the change needs a full refresh; with it, the plan says `words`."""
    project.define(code)
    refused, kept = plan(project)["w"], plan(project, "--keep-state")["w"]
    assert (refused["action"], refused["can_keep_state"]) == ("needs_full_refresh", True)
    assert (kept["action"], kept["state"]) == ("evolve", refused["state"])
    assert all(part in " ".join(kept["state"]) for part in words), kept["state"]
    assert "--keep-state" in project.fails("run")
    project.run("--keep-state")
    assert plan(project)["w"]["action"] == "unchanged"


def test_a_longer_delay(project):
    project.define(windows())
    feed(project, {"v": 1, "t": 101}, {"v": 2, "t": 116})
    project.run()
    keep_state(project, windows(delay=30), "stays at 1970-01-01 00:01:51", "30 seconds")
    feed(project, {"v": 100, "t": 102}, {"v": 4, "t": 140})
    project.run()
    feed(project, {"v": 8, "t": 117}, {"v": 0, "t": 150})
    project.run()
    assert project.sql("SELECT * FROM w ORDER BY e") == [(110, 1), (120, 10)]


def test_a_shorter_delay(project):
    project.define(windows(delay=60))
    feed(project, {"v": 1, "t": 101}, {"v": 2, "t": 116})
    project.run()
    keep_state(project, windows(delay=1), "stays at 1970-01-01 00:00:56")
    assert project.sql("FROM w") == []
    feed(project, {"v": 4, "t": 112})
    project.run()
    assert project.sql("FROM w") == [(110, 1)]


@pytest.mark.parametrize("window", ["window(t, '10 seconds')", "session_window(t, '8 seconds')"])
def test_a_new_aggregate_is_null_for_the_groups_that_were_open(project, window):
    project.define(windows("sum(v) AS total, min(s) AS least", window=window))
    feed(project, {"v": 1, "s": "b", "t": 101})
    project.run()
    aggregates = "max(s) AS top, sum(v) AS total, count(*) AS n, min(s) AS least"
    keep_state(
        project, windows(aggregates, window=window), "open now", "`top` is NULL and `n` is NULL"
    )
    feed(project, {"v": 2, "s": "c", "t": 102}, {"v": 4, "s": "d", "t": 122}, {"t": 900})
    project.run()
    assert project.sql("SELECT e, total, least, top, n FROM w ORDER BY e") == [
        (110, 3, "b", None, None),
        (130, 4, "d", "d", 1),
    ]


def test_a_session_that_joins_an_old_one_is_old(project):
    session = "session_window(t, '10 seconds')"
    project.define(windows(window=session, delay=60))
    feed(project, {"v": 1, "t": 120})
    project.run()
    keep_state(project, windows("sum(v) AS total, count(*) AS n", window=session, delay=60))
    feed(project, {"v": 2, "t": 102})
    project.run()
    feed(project, {"v": 4, "t": 111}, {"t": 900})
    project.run()
    assert project.sql("FROM w") == [(130, 7, None)]


def test_the_plan_gives_the_value_of_what_is_computed_from_a_new_aggregate(project):
    project.define(windows())
    feed(project, {"v": 1, "t": 101})
    project.run()
    aggregates = "sum(v) AS total, coalesce(max(v), -1) AS top, sum(v) + min(v) AS mixed"
    keep_state(project, windows(aggregates), "`top` is -1", "`mixed` is computed with that NULL")
    feed(project, {"t": 900})
    project.run()
    assert project.sql("FROM w") == [(110, 1, -1, None)]


def test_a_removed_aggregate(project):
    project.define(windows("max(s) AS top, count(*) AS n, sum(v) AS total"))
    feed(project, {"v": 1, "s": "a", "t": 101})
    project.run()
    keep_state(project, windows(), "lose max(s) STRING, count_star() BIGINT")
    feed(project, {"v": 2, "t": 102}, {"t": 900})
    project.run()
    assert project.sql("SELECT e, top, n, total FROM w") == [(110, None, None, 3)]


def test_aggregates_that_differ_only_in_their_expressions_keep_apart(project):
    project.define(windows("sum(v) AS total, sum(v * 10) AS tens"))
    feed(project, {"v": 1, "t": 101})
    project.run()
    keep_state(project, windows("sum(v * 10) AS tens, sum(v) AS total"))
    keep_state(
        project, windows("sum(-v) AS minus, sum(v * 10) AS tens, sum(v) AS total"), "`minus`"
    )
    feed(project, {"v": 2, "t": 102}, {"t": 900})
    project.run()
    assert project.sql("SELECT total, tens, minus FROM w") == [(3, 30, None)]


def test_groups_without_a_watermark_never_get_the_new_aggregate(project):
    query = (
        "CREATE STREAMING TABLE w AS SELECT k, sum(v) AS total{} FROM " + events() + " GROUP BY k"
    )
    project.define(query.format(""))
    feed(project, {"v": 1})
    project.run()
    keep_state(project, query.format(", count(*) AS n"), "never close")
    feed(project, {"v": 2}, {"k": 2, "v": 4})
    project.run()
    assert project.sql("FROM w ORDER BY k") == [(1, 3, None), (2, 4, 1)]


@pytest.mark.parametrize("options", [[], ["--keep-state"]])
def test_a_changed_filter(project, options):
    project.define(windows())
    feed(project, {"v": 50, "t": 101})
    project.run()
    project.define(windows(where="WHERE v < 10"))
    forecast = plan(project, *options)["w"]
    assert forecast["action"] == "evolve"
    assert "stay as the earlier filters left them" in forecast["state"][0]
    feed(project, {"v": 2, "t": 102}, {"v": 40, "t": 103}, {"v": 0, "t": 200})
    project.run(*options)
    assert project.sql("FROM w") == [(110, 52)]


def test_a_new_column_through_a_deduplication(project):
    code = """
        from pyspark import pipelines as dp

        @dp.table
        def w():
            rows = spark.readStream.schema("k INT, v INT, t TIMESTAMP").json("in")
            return rows.withWatermark("t", "5 seconds").dropDuplicates(["k"]).select({})
        """
    project.write("w.py", code.format('"k"'))
    feed(project, {"v": 1, "t": 100})
    project.run()
    project.write("w.py", code.format('"k", "v", "t"'))
    assert plan(project, "--keep-state")["w"]["action"] == "evolve"
    feed(project, {"v": 2, "t": 101}, {"k": 2, "v": 3, "t": 102})
    project.run("--keep-state")
    assert project.sql("SELECT k, v FROM w ORDER BY k") == [(1, None), (2, 3)]


def joined(columns, how="JOIN", bound=20, also=""):
    return f"""CREATE STREAMING TABLE w AS SELECT a.k, {columns}
        FROM (FROM {events("a")}) a {how} (FROM {events("b")}) b
        ON a.k = b.k AND b.t BETWEEN a.t AND a.t + INTERVAL {bound} SECONDS {also}"""


def test_new_columns_through_a_join(project):
    project.define(joined("a.s AS a_s, b.s AS b_s", "LEFT JOIN"))
    feed(project, {"v": 1, "s": "a1", "t": 100}, {"k": 4, "s": "a4", "t": 100}, folder="a")
    feed(project, {"k": 2, "v": 2, "s": "b2", "t": 103}, folder="b")
    project.run()
    keep_state(
        project,
        joined("a.v AS a_v, a.s AS a_s, b.v AS b_v", "LEFT JOIN"),
        "wait in the join now lose s STRING",
        "`a_v` is NULL and `b_v` is NULL",
    )
    feed(project, {"k": 2, "v": 3, "s": "a2", "t": 102}, {"k": 8, "t": 900}, folder="a")
    feed(project, {"v": 5, "t": 104}, {"k": 9, "t": 900}, folder="b")
    project.run()
    assert project.sql("SELECT k, a_v, a_s, b_v FROM w ORDER BY k") == [
        (1, None, "a1", 5),
        (2, 3, "a2", None),
        (4, None, "a4", None),
    ]


def test_fields_of_one_parsed_value_keep_apart_in_a_join(project):
    def define(schema, columns):
        side = f"(SELECT k, t, p.* FROM (SELECT k, t, from_json(s, '{schema}') AS p FROM {events('a')}))"
        return joined(columns).replace(f"(FROM {events('a')})", side)

    project.define(define("x STRING, y STRING", "x, y"))
    feed(project, {"s": '{"w": "W", "x": "X", "y": "Y"}', "t": 100}, folder="a")
    feed(project, {"k": 2, "t": 100}, folder="b")
    project.run()
    keep_state(project, define("w STRING, y STRING, x STRING", "x, y, w"), "`w` is NULL")
    feed(project, {"t": 101}, folder="b")
    project.run()
    assert project.sql("SELECT x, y, w FROM w") == [("X", "Y", None)]


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (windows(), windows(window="window(t, '20 seconds')"), "keys"),
        (joined("a.v"), joined("a.v", bound=30), "time bounds"),
        (joined("a.v"), joined("a.v", "LEFT JOIN"), "operators"),
        (joined("a.v"), joined("a.v", also="AND a.s < b.s"), "waiting rows lack"),
    ],
)
def test_changes_that_keep_no_state(project, before, after, words):
    for folder in "in", "a", "b":
        feed(project, {"v": 1, "t": 101}, folder=folder)
    project.define(before)
    project.run()
    project.define(after)
    forecast = plan(project, "--keep-state")["w"]
    assert (forecast["action"], forecast["can_keep_state"]) == ("needs_full_refresh", False)
    assert words in forecast["reasons"][0]
    assert forecast["reasons"][0] in project.fails("run", "--keep-state")


AGGREGATES = {
    "total": ("sum(v)", sum),
    "twice": ("sum(2 * v)", lambda values: 2 * sum(values)),
    "top": ("max(v)", max),
    "text": ("min(string(v))", lambda values: min(map(str, values))),
    "n": ("count(*)", len),
    "first": ("first(v)", lambda values: values[0]),
}


@pytest.mark.parametrize("seed", range(3))
def test_random_changes_of_aggregates_with_kills_between(project, seed):
    rng, groups, opened, since, killed = random.Random(seed), defaultdict(list), {}, {}, 0
    names = list(AGGREGATES)
    for step in range(8):
        chosen = rng.sample(names, rng.randint(2, 5))
        since = {name: since.get(name, step) for name in chosen}
        columns = ", ".join(f"{AGGREGATES[name][0]} AS {name}" for name in chosen)
        project.define(
            f"CREATE STREAMING TABLE w AS SELECT k, {columns} FROM {events()} GROUP BY k"
        )
        rows = [{"k": rng.randrange(3 * step + 3), "v": rng.randrange(200)} for _ in range(40)]
        feed(project, *rows)
        for row in rows:
            groups[row["k"]].append(row["v"])
            opened.setdefault(row["k"], step)
        killed += kill_at_a_write(project, rng, "run", "--keep-state")
        project.run("--keep-state")
        assert project.sql(f"SELECT k, {', '.join(chosen)} FROM w ORDER BY k") == [
            (k, *(AGGREGATES[n][1](values) if opened[k] >= since[n] else None for n in chosen))
            for k, values in sorted(groups.items())
        ]
    assert killed > 0


def test_a_continuous_update_converts_its_state(project):
    project.define(windows())
    feed(project, {"v": 1, "t": 101})
    project.run()
    project.define(windows("sum(v) AS total, count(*) AS n"))
    with project.running("--keep-state") as run:
        feed(project, {"v": 2, "t": 102}, {"v": 4, "t": 115}, {"t": 900})
        run.until(lambda: project.sql("FROM w ORDER BY e"), [(110, 3, None), (120, 4, 1)])
