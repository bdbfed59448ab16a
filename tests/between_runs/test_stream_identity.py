"""A flow knows its streams by what they read, however the query changes."""

import pytest

ST = "CREATE OR REFRESH STREAMING TABLE"
FILES = "STREAM read_files('{}', format => 'json', schema => 'k INT, v STRING')"


@pytest.fixture(autouse=True)
def sources(project):
    project.sql("""
        CREATE TABLE a (k INT, v STRING); INSERT INTO a VALUES (1, 'a1'), (2, 'a2');
        CREATE TABLE b (k INT, v STRING)
    """)


def table(project, query):
    project.define(f"{ST} t AS {query}")


def values(project):
    return project.column("SELECT v FROM t ORDER BY v")


def refusal(project):
    """Of `run`, which `plan` has foretold, and which leaves the table as it is."""
    assert "needs a full refresh" in project.call("plan")[0]
    version = project.delta("t").version()
    error = project.fails("run")
    assert project.delta("t").version() == version
    assert "--full-refresh t" in error or "with a full refresh" in error
    return error


def branch(k, source="a"):
    return f"SELECT * FROM STREAM({source}) WHERE k = {k}"


@pytest.mark.parametrize("name", ["main.default.A", "delta.`{}`", "delta.`{}/`"])
def test_a_delta_table_is_known_by_its_id(project, name):
    table(project, "SELECT * FROM STREAM(a)")
    project.run()
    project.sql("INSERT INTO a VALUES (3, 'a3')")
    table(project, f"SELECT * FROM STREAM({name.format(project.table_path('a'))})")
    project.run()
    assert values(project) == ["a1", "a2", "a3"]


def test_a_column_that_is_added_again_is_noticed_under_another_name_of_its_table(project):
    project.sql("ALTER TABLE a SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')")
    table(project, "SELECT * FROM STREAM(a)")
    project.run()
    project.sql("ALTER TABLE a DROP COLUMN v; ALTER TABLE a ADD COLUMN v STRING")
    table(project, f"SELECT * FROM STREAM(delta.`{project.table_path('a')}`)")
    assert "dropped `v`" in project.fails("run")


def test_a_renamed_input_is_another_table(project):
    code = f"{ST} {{0}} AS SELECT * FROM STREAM(a); {ST} t AS SELECT * FROM STREAM({{0}})"
    project.define(code.format("raw"))
    project.run()
    project.define(code.format("bronze"))
    assert "DIFFERENT_DELTA_TABLE_READ_BY_STREAMING_SOURCE" in refusal(project)
    assert not project.table_path("bronze").exists()
    project.run("--refresh=bronze", "--full-refresh=t")
    assert values(project) == ["a1", "a2"]


def test_a_source_of_another_kind_does_not_take_the_place_of_one_unasked(project):
    project.land("in/1.json", [{"k": 1, "v": "a1"}])
    table(project, f"SELECT * FROM {FILES.format('in')}")
    project.run()
    table(project, "SELECT * FROM STREAM(a)")
    assert "STREAM_SOURCE_REPLACED" in refusal(project)
    project.define(f"{ST} t; CREATE FLOW later AS INSERT INTO t BY NAME {branch(2)}")
    project.run()
    assert values(project) == ["a1", "a2"]


@pytest.mark.parametrize("order", [(1, 2), (2, 1)])
def test_a_new_branch_over_the_same_table_starts_afresh(project, order):
    table(project, branch(2))
    project.run()
    table(project, " UNION ALL ".join(map(branch, order)))
    project.run()
    assert values(project) == ["a1", "a2"]


def test_a_branch_that_comes_back_goes_on_where_it_stopped(project):
    both = f"{branch(1)} UNION ALL SELECT * FROM STREAM(b)"
    for number, query in enumerate([both, branch(1), both]):
        project.sql(f"INSERT INTO b VALUES (1, 'b{number}')")
        table(project, query)
        project.run()
    assert values(project) == ["a1", "b0", "b1", "b2"]


def test_editing_a_branch_and_adding_one_takes_two_runs(project):
    table(project, branch(1))
    project.run()
    edited = "SELECT k, upper(v) AS v FROM STREAM(a) WHERE k = 1"
    table(project, f"{branch(2)} UNION ALL {edited}")
    assert "STREAM_POSITION_AMBIGUOUS" in refusal(project)
    for query in edited, f"{branch(2)} UNION ALL {edited}":
        table(project, query)
        project.run()
    assert values(project) == ["a1", "a2"]


def test_two_folders_keep_their_positions_when_both_are_respelled_and_swapped(project):
    def define(*paths):
        table(project, " UNION ALL ".join(f"SELECT * FROM {FILES.format(p)}" for p in paths))

    for folder in "xy":
        project.land(f"{folder}/1.json", [{"k": 1, "v": folder}])
    define("x", "y")
    project.run()
    project.land("y/2.json", [{"k": 1, "v": "z"}])
    define("./y/*.json", f"{project.folder}/x/")
    project.run()
    assert values(project) == ["x", "y", "z"]


@pytest.mark.parametrize(
    ("x", "y", "where"), [("a", "b", "true"), ("a", "a", "x.v LIKE 'a%' AND y.v LIKE 'b%'")]
)
def test_the_sides_of_a_join_can_be_swapped(project, x, y, where):
    join = f"SELECT x.v || y.v AS v FROM {{}} JOIN {{}} ON x.k = y.k WHERE {where}".format
    sides = f"STREAM({x}) x", f"STREAM({y}) y"
    table(project, join(*sides))
    project.run()
    project.sql(f"INSERT INTO {x} VALUES (1, 'a3'); INSERT INTO {y} VALUES (1, 'b1')")
    table(project, join(*reversed(sides)))
    project.run()
    assert values(project) == ["a1b1", "a3b1"]


def test_a_left_join_can_become_a_right_join_of_swapped_sides(project):
    def side(name):
        timed = f"(SELECT *, timestamp_seconds(k * 100) AS at FROM STREAM({name}))"
        return f"{timed} WATERMARK at DELAY OF INTERVAL 150 SECONDS {name}"

    join = (
        "SELECT concat_ws('+', a.v, b.v) AS v FROM {} JOIN {} ON a.k = b.k AND a.at = b.at".format
    )
    table(project, join(side("a") + " LEFT", side("b")))
    project.run()
    project.sql("INSERT INTO a VALUES (9, 'a9'); INSERT INTO b VALUES (2, 'b2'), (8, 'b8')")
    table(project, join(side("b") + " RIGHT", side("a")))
    project.run()
    assert values(project) == ["a1", "a2+b2"]


def test_a_stream_cannot_move_to_the_state_of_another(project):
    project.sql("CREATE TABLE c (k INT, v STRING)")
    query = (
        "SELECT DISTINCT v FROM (FROM STREAM(a) UNION ALL FROM STREAM({})) "
        "UNION ALL SELECT DISTINCT v FROM STREAM({})"
    ).format
    table(project, query("b", "c"))
    project.run()
    table(project, query("c", "b"))
    assert "reach another part of its DISTINCT" in refusal(project)


@pytest.mark.parametrize(
    "flow",
    ["INSERT INTO t BY NAME SELECT * FROM STREAM(a)", "INSERT ONCE INTO t BY NAME SELECT * FROM a"],
)
def test_a_renamed_flow_asks_before_it_appends_the_same_rows(project, flow):
    project.define(f"{ST} t; CREATE FLOW first AS {flow}")
    project.run()
    project.define(f"{ST} t; CREATE FLOW second AS {flow} WHERE k > 0")
    assert "`run` asks before it goes on" in project.call("plan")[0]
    error = project.fails("run")
    assert "NEW_FLOW_NOT_CONFIRMED" in error
    assert "the flow second reads main.default.a from the start" in error
    assert values(project) == ["a1", "a2"]
    project.run("--yes")
    project.run()
    assert values(project) == ["a1", "a1", "a2", "a2"]


def flows(project, **queries):
    code = (
        f"CREATE FLOW {name} AS INSERT INTO t BY NAME {query}" for name, query in queries.items()
    )
    project.define(";".join([f"{ST} t", *code]))


A, B = "SELECT * FROM STREAM(a)", "SELECT * FROM STREAM(b)"
X, Y = (f"SELECT * FROM {FILES.format(folder)}" for folder in "xy")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"f": f"{A} UNION ALL {B}"}, {"f": B, "g": A}),
        ({"f": B, "g": A}, {"f": f"{A} UNION ALL {B}"}),
        ({"f": X, "g": Y}, {"f": Y, "g": X}),
        ({"f": A}, {"g": "SELECT int(count(*)) AS k, v FROM STREAM(b) GROUP BY v"}),
    ],
)
def test_moving_streams_between_flows_asks_first(project, before, after):
    for folder in "xy":
        project.land(f"{folder}/{folder}.json", [{"k": 1, "v": folder}])
    flows(project, **before)
    project.run()
    rows = values(project)
    flows(project, **after)
    assert "NEW_FLOW_NOT_CONFIRMED" in project.fails("run")
    assert values(project) == rows
    project.run("--yes")
    project.run()


def test_a_second_flow_over_the_same_source_needs_no_word(project):
    flows(project, f=branch(1))
    project.run()
    flows(project, f=branch(1), g=branch(2))
    project.run()
    assert values(project) == ["a1", "a2"]


def test_a_once_flow_does_not_become_a_stream_of_the_same_rows(project):
    project.define(f"{ST} t; CREATE FLOW f AS INSERT ONCE INTO t BY NAME SELECT * FROM a")
    project.run()
    flows(project, f=A)
    assert "it has run as a batch" in refusal(project)


@pytest.mark.parametrize("kinds", [("PRIVATE", ""), ("", "PRIVATE")])
def test_a_table_that_gains_or_loses_private_asks_before_it_starts_again(project, kinds):
    code = f"CREATE {{}} STREAMING TABLE t AS {A}; CREATE MATERIALIZED VIEW v AS FROM t".format
    project.define(code(kinds[0]))
    project.run()
    project.define(code(kinds[1]))
    assert "starts again without its rows" in project.fails("run")


def test_a_new_branch_under_a_watermark_does_not_lose_its_early_rows_unasked(project):
    timed = "SELECT v, timestamp_seconds(k * 100) AS at FROM STREAM({})".format
    query = "SELECT DISTINCT v, at FROM ({}) WATERMARK at DELAY OF INTERVAL 1 SECOND".format
    table(project, query(timed("a")))
    project.run()
    table(project, query(f"{timed('a')} UNION ALL {timed('b')}"))
    assert "would be dropped as late" in refusal(project)
    project.run("--keep-state")
    project.run()


def test_files_that_move_with_their_folder_are_not_read_again(project):
    project.land("x/1.json", [{"k": 1, "v": "x1"}])
    table(project, X)
    project.run()
    (project.folder / "x").rename(project.folder / "y")
    project.land("y/2.json", [{"k": 1, "v": "x2"}])
    table(project, Y)
    project.run()
    assert values(project) == ["x1", "x2"]


def test_a_full_refresh_asks_about_deletes_that_the_stream_has_yet_to_pass_over(project):
    table(project, f"{A} WITH (skipChangeCommits = true)")
    project.run()
    project.sql("DELETE FROM a")
    assert "FULL_REFRESH_NOT_CONFIRMED" in project.fails("run", "--full-refresh=t")


def test_a_renamed_sink_asks_too(project):
    code = """
        CREATE SINK {0} USING delta OPTIONS (tableName 't');
        CREATE FLOW f AS INSERT INTO {0} BY NAME SELECT * FROM STREAM(a)
    """
    project.define(code.format("first"))
    project.run()
    project.define(code.format("second"))
    assert "as the flow f into first has" in project.fails("run")
    assert values(project) == ["a1", "a2"]


def test_a_full_refresh_of_a_renamed_flow_still_knows_what_it_would_lose(project):
    flow = f"{ST} t; CREATE FLOW {{}} AS INSERT INTO t BY NAME FROM {FILES.format('in')}".format
    project.land("in/1.json", [{"k": 1, "v": "x"}])
    project.define(flow("first"))
    project.run()
    (project.folder / "in/1.json").unlink()
    project.define(flow("second"))
    assert "FULL_REFRESH_NOT_CONFIRMED" in project.fails("run", "--full-refresh=t")
    assert values(project) == ["x"]


def test_a_full_refresh_asks_if_the_input_of_a_once_flow_has_shrunk(project):
    for name in "xy":
        project.land(f"in/{name}.json", [{"k": k, "v": name} for k in range(100)])
    files = FILES.format("in").removeprefix("STREAM")
    project.define(f"{ST} t; CREATE FLOW f AS INSERT ONCE INTO t BY NAME SELECT * FROM {files}")
    project.run()
    project.run("--full-refresh=t")
    (project.folder / "in/x.json").unlink()
    assert "has shrunk since the flow f read it" in project.fails("run", "--full-refresh=t")
    assert len(values(project)) == 200


def test_with_event_time_order_no_row_of_the_first_snapshot_is_late(project):
    project.sql("CREATE TABLE e (k INT, at TIMESTAMP)")
    project.sql(
        ";".join(f"INSERT INTO e SELECT {k}, timestamp_seconds({k}000)" for k in (4, 3, 2, 1))
    )
    table(
        project,
        "SELECT DISTINCT k, at FROM STREAM(e) WITH (withEventTimeOrder = true, maxFilesPerTrigger = 1) "
        "WATERMARK at DELAY OF INTERVAL 1 SECOND",
    )
    project.run()
    assert project.column("SELECT k FROM t ORDER BY k") == [1, 2, 3]


def test_an_option_that_a_delta_stream_would_not_follow_is_refused(project):
    table(project, "SELECT * FROM STREAM(a) WITH (endingVersion = 1)")
    assert "endingVersion" in project.fails("run")
    table(project, "SELECT * FROM STREAM(a) WITH (skipChangeCommit = true)")
    assert "did you mean `skipChangeCommits`" in project.fails("run")


def test_unread_rows_from_before_a_change_of_partitioning_are_not_misread(project):
    table(project, "SELECT * FROM STREAM(a) WITH (skipChangeCommits = true)")
    project.run()
    project.sql(
        "INSERT INTO a VALUES (3, 'a3'); CREATE OR REPLACE TABLE a PARTITIONED BY (v) AS FROM a"
    )
    assert "other partition columns" in refusal(project)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (FILES.format("in"), FILES.format("moved")),
        (FILES.format("in"), "STREAM(silver)"),
        ("STREAM(silver)", FILES.format("in")),
    ],
)
def test_a_renamed_flow_asks_although_its_rows_come_by_another_route(project, earlier, later):
    def define(flow, source):
        project.define(f"""
            {ST} bronze AS FROM {FILES.format("in")}; {ST} silver AS FROM STREAM(bronze);
            {ST} t; CREATE FLOW {flow} AS INSERT INTO t BY NAME FROM {source}
        """)

    project.land("in/1.json", [{"k": 1, "v": "once"}])
    define("f", earlier)
    project.run()
    if "moved" in later:
        (project.folder / "in").rename(project.folder / "moved")
        (project.folder / "in").mkdir()
    define("g", later)
    assert "may get rows twice" in project.call("plan")[0]
    assert "NEW_FLOW_NOT_CONFIRMED" in project.fails("run")
    assert values(project) == ["once"]


@pytest.mark.parametrize(
    ("code", "asks"),
    [
        ("AS SELECT date_trunc('DAY', v) AS day, count(*) AS n FROM STREAM(b) GROUP BY 1", True),
        (
            "; CREATE FLOW f AS AUTO CDC INTO t FROM STREAM(b) KEYS (k) SEQUENCE BY timestamp(v)",
            True,
        ),
        ("; CREATE FLOW f AS AUTO CDC INTO t FROM STREAM(b) KEYS (k) SEQUENCE BY v", False),
        ("AS SELECT timestamp(v) AS at FROM STREAM(b)", False),
    ],
)
def test_state_of_another_time_zone_needs_consent(project, code, asks):
    athens = ["--conf", "spark.sql.session.timeZone=Europe/Athens"]
    project.sql("INSERT INTO b VALUES (1, '2024-01-01 10:00:00')")
    project.define(f"{ST} t {code}")
    project.run()
    if asks:
        assert "needs a full refresh" in project.call("plan", *athens)[0]
        assert "the time zone changed from UTC to Europe/Athens" in project.fails("run", *athens)
        project.run(*athens, "--keep-state")
    project.run(*athens)
    assert len(project.sql("FROM t")) == 1


def flows_over(project, source, places):
    flows = (
        f"CREATE FLOW {name} AS INSERT INTO t BY NAME {source(place)};"
        for name, place in places.items()
    )
    project.define(f"{ST} t; {''.join(flows)}")


def check_regrouping(project, source, earlier, later, asks):
    flows_over(project, source, earlier)
    project.run()
    flows_over(project, source, later)
    assert ("may get rows twice" in project.call("plan")[0]) == asks
    if asks:
        assert "NEW_FLOW_NOT_CONFIRMED" in project.fails("run")
        assert values(project) == ["x", "y"]
        project.run("--yes")
    project.run()
    assert (values(project) == ["x", "y"]) != asks


@pytest.mark.parametrize(
    ("earlier", "later", "asks"),
    [
        ({"f": "in/x", "g": "in/y"}, {"f": "in"}, True),
        ({"f": "in"}, {"f": "in/x", "g": "in/y"}, True),
        ({"f": "in/*/*.json"}, {"f": "in/*/x*", "g": "in/*/y*"}, True),
        ({"f": "in/x", "g": "in/y"}, {"f": "in/y", "g": "in/x"}, True),
        ({"f": "in/x"}, {"f": "in/x", "g": "in/y"}, False),
        ({"f": "in/x", "g": "in/y"}, {"f": "in/x/*.json"}, False),
    ],
)
def test_files_that_move_between_flows_ask(project, earlier, later, asks):
    for v in "xy":
        project.land(f"in/{v}/{v}.json", [{"k": 1, "v": v}])
    check_regrouping(project, lambda path: "FROM " + FILES.format(path), earlier, later, asks)


def test_topics_that_move_between_flows_ask(project, kafka):
    topics = {v: kafka.topic() for v in "xy"}
    for v, topic in topics.items():
        kafka.send(topic, [v])

    def source(names):
        read = kafka.read(",".join(topics[v] for v in names), startingOffsets="earliest")
        return f"SELECT string(value) AS v FROM STREAM {read}"

    check_regrouping(project, source, {"f": "x", "g": "y"}, {"f": "xy"}, asks=True)
    flows_over(project, source, {"f": "x", "h": "y"})
    assert "NEW_FLOW_NOT_CONFIRMED" in project.fails("run")


@pytest.mark.parametrize(
    ("code", "earlier", "same", "other"),
    [
        (
            "; CREATE FLOW f AS AUTO CDC INTO t FROM (SELECT {} AS id, v FROM STREAM(a)) KEYS (id) SEQUENCE BY v",
            "k",
            "CAST(a.k AS INT)",
            "k + length(v)",
        ),
        ("FLOW REPLACE USING ({}) SEQUENCE BY v BY NAME FROM STREAM(a)", "k, v", "V, k", "k"),
    ],
)
def test_other_keys_need_consent(project, code, earlier, same, other):
    for keys in earlier, same:
        project.define(f"{ST} t {code.format(keys)}")
        project.run()
    project.define(f"{ST} t {code.format(other)}")
    assert "its keys changed from" in refusal(project)
    project.run("--keep-state")
    project.run()
    assert values(project) == ["a1", "a2"]
