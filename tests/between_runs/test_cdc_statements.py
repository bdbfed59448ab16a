"""Statements on an AUTO CDC target hold after later events. Expected values are model-labelled."""

import random

import pytest

TYPE_2 = "SEQUENCE BY seq COLUMNS * EXCEPT (seq) STORED AS SCD TYPE 2"
KINDS = ["SEQUENCE BY seq", "IGNORE NULL UPDATES SEQUENCE BY seq", TYPE_2]


def start(project, clauses, rows, keys="id", layout="", id_type="INT"):
    project.sql(f"CREATE TABLE IF NOT EXISTS s (id {id_type}, mail STRING, seq INT)")
    project.define(f"""
        CREATE STREAMING TABLE t {layout};
        CREATE FLOW f AS AUTO CDC INTO t FROM STREAM(s) KEYS ({keys}) {clauses}
    """)
    feed(project, rows)


def feed(project, rows):
    project.sql(f"INSERT INTO s VALUES {rows}")
    project.run()


def rows(project):
    return project.sql("FROM t ORDER BY ALL")


def history(project):
    return project.sql("SELECT mail, __START_AT, __END_AT FROM t ORDER BY id, __START_AT")


def helper_files_with(project, text):
    return [path for path in project.places_of(text) if ".helpers" in path.parts]


@pytest.mark.parametrize("clauses", KINDS)
def test_an_erased_value_does_not_return(project, clauses):
    start(project, clauses, "(1, 'ada@old', 1), (1, 'ada@new', 3), (2, 'bo', 1)")
    project.sql("DELETE FROM t WHERE id = 1")
    feed(project, "(1, 'ada@new', 3), (1, 'ada@late', 2), (1, 'ada@early', 0)")
    assert project.column("SELECT mail FROM t") == ["bo"]
    feed(project, "(1, NULL, 4)")
    assert project.column("SELECT mail FROM t WHERE id = 1") == [None]
    assert helper_files_with(project, "ada@") == []


@pytest.mark.parametrize("clauses", KINDS)
@pytest.mark.parametrize("keys", ["id", "mail"])
@pytest.mark.parametrize("then", [["run"], ["sql", "VACUUM t"]])
def test_an_erased_value_leaves_the_helper_files_without_new_events(project, clauses, keys, then):
    start(project, clauses, "(1, 'ada@example', 1), (2, 'bo', 1)", keys)
    project.sql("DELETE FROM t WHERE id = 1")
    project.call(*then)
    assert helper_files_with(project, "ada@") == []
    feed(project, "(2, 'bo', 2)")
    assert project.column("SELECT mail FROM t") == ["bo"]


@pytest.mark.parametrize("clauses", KINDS)
def test_a_masked_value_outlasts_its_event_coming_again(project, clauses):
    start(project, clauses, "(1, 'secret', 1), (2, 'bo', 1)")
    project.sql("UPDATE t SET mail = 'masked' WHERE id = 1")
    feed(project, "(1, 'secret', 1), (2, 'corrected', 1)")
    assert project.column("SELECT mail FROM t ORDER BY id") == ["masked", "corrected"]


@pytest.mark.parametrize("clauses", KINDS)
def test_a_row_that_one_statement_moves_and_the_next_deletes_stays_away(project, clauses):
    start(project, clauses, "(1, 'bo', 1), (2, 'ada@example', 1), (3, 'cy', 1)")
    project.sql("DELETE FROM t WHERE id = 1; DELETE FROM t WHERE id = 2")
    feed(project, "(2, 'ada@example', 1)")
    assert project.column("SELECT mail FROM t") == ["cy"]
    assert helper_files_with(project, "ada@") == []


def test_a_sequence_of_another_type_needs_a_full_refresh(project):
    start(project, "SEQUENCE BY seq", "(1, 'a', 1)")
    project.define(
        (project.folder / "pipeline.sql").read_text().replace("BY seq", "BY string(seq)")
    )
    assert "built with sequences of INT" in project.call("plan")[0]
    assert "--full-refresh t" in project.fails("run")


def test_versions_that_a_statement_made_equal_stay_apart(project):
    start(project, TYPE_2, "(1, 'a', 1), (1, 'b', 3), (1, 'b', 7)")
    project.sql("UPDATE t SET mail = 'x'")
    feed(project, "(1, 'late', 5), (1, 'c', 9)")
    assert history(project) == [
        ("x", 1, 3),
        ("x", 3, 5),
        ("late", 5, 7),
        ("x", 7, 9),
        ("c", 9, None),
    ]


def test_history_can_be_loaded_by_hand(project):
    start(project, TYPE_2, "(1, 'one', 1)")
    project.sql("INSERT INTO t VALUES (2, 'a', 1, 3), (2, 'b', 4, NULL)")
    feed(project, "(2, 'c', 5), (2, 'late', 2)")
    assert history(project)[1:] == [("a", 1, 2), ("late", 2, 3), ("b", 4, 5), ("c", 5, None)]


def test_versions_that_overlap_stop_the_flow_until_they_are_mended(project):
    start(project, TYPE_2, "(1, 'a', 1)")
    project.sql("INSERT INTO t VALUES (1, 'b', 2, NULL); INSERT INTO s VALUES (1, 'c', 3)")
    assert "versions that overlap for id = 1" in project.fails("run")
    project.sql("UPDATE t SET __END_AT = 2 WHERE mail = 'a'")
    project.run()
    assert history(project) == [("a", 1, 2), ("b", 2, 3), ("c", 3, None)]


@pytest.mark.parametrize("sequence", ["seq", "struct(seq, id)"])
def test_an_inserted_row_has_the_sequence_in_its_column(project, sequence):
    start(project, f"SEQUENCE BY {sequence}", "(1, 'a', 1)")
    project.sql("INSERT INTO t VALUES (2, 'by hand', 5), (3, 'by hand', 5)")
    feed(project, "(2, 'older', 4), (3, 'newer', 6)")
    assert rows(project) == [(1, "a", 1), (2, "by hand", 5), (3, "newer", 6)]


def test_an_inserted_row_without_a_sequence_yields_to_any_event(project):
    clauses = "APPLY AS TRUNCATE WHEN id IS NULL SEQUENCE BY seq COLUMNS * EXCEPT (seq)"
    start(project, clauses, "(1, 'a', 1)")
    project.sql("INSERT INTO t VALUES (2, 'by hand'), (3, 'by hand')")
    feed(project, "(2, 'b', -9)")
    assert rows(project) == [(1, "a"), (2, "b"), (3, "by hand")]
    feed(project, "(NULL, NULL, 0)")
    assert rows(project) == [(1, "a")]


@pytest.mark.parametrize("vacuums", [False, True])
def test_a_restored_target_goes_on_from_its_rows(project, vacuums):
    start(project, TYPE_2, "(1, 'a', 1)")
    version = project.delta("t").version()
    feed(project, "(1, 'b', 2), (2, 'other', 2)")
    project.sql(f"RESTORE TABLE t TO VERSION AS OF {version}")
    if vacuums:
        project.delta("t").vacuum(0, dry_run=False, enforce_retention_duration=False)
    feed(project, "(1, 'c', 3)")
    assert history(project) == [("a", 1, 3), ("c", 3, None)]


def test_another_engines_delete_counts_too_in_a_continuous_update(project):
    start(project, TYPE_2, "(1, 'ada@example', 1), (2, 'bo', 1)")
    with project.running() as update:
        update.until(lambda: "f: running" in update.log.read_text())
        project.delta("t").delete("id = 1")
        update.until(lambda: next(iter(project.delta("t").history(1)))["operation"], "UPDATE STATE")
    assert helper_files_with(project, "ada@") == []


def test_both_zeros_are_one_key(project):
    start(project, "SEQUENCE BY seq", "(0.0D, 'a', 1)", id_type="DOUBLE")
    feed(project, "(-0.0D, 'b', 2)")
    assert project.column("SELECT mail FROM t") == ["b"]


def test_an_empty_key_in_a_partition_column_has_one_row(project):
    clauses = "APPLY AS DELETE WHEN seq = 9 SEQUENCE BY seq"
    start(project, clauses, "(1, '', 1), (2, '', 1)", "id, mail", "PARTITIONED BY (mail)")
    feed(project, "(1, '', 2), (2, '', 9)")
    assert rows(project) == [(1, None, 2)]


@pytest.mark.parametrize(
    ("view", "sequence"),
    [("seq", "id"), ("seq", "-seq"), ("id AS seq", "seq"), ("seq", "struct(id, seq)")],
)
def test_another_sequence_needs_a_full_refresh_or_the_users_word(project, view, sequence):
    code = """
        CREATE TEMPORARY VIEW v AS SELECT id, mail, {} FROM STREAM(s); CREATE STREAMING TABLE t;
        CREATE FLOW f AS AUTO CDC INTO t FROM STREAM(v) KEYS (id) SEQUENCE BY {}
    """.format
    start(project, "SEQUENCE BY seq", "(1, 'a', 1)")
    project.define(code("seq", "CAST(seq AS BIGINT)"))
    project.run()
    project.define(code(view, sequence))
    assert "needs a full refresh" in project.call("plan")[0]
    assert "AUTOCDC_INCOMPATIBLE_CHANGE" in project.fails("run")
    project.run("--full-refresh=t" if "struct" in sequence else "--keep-state")
    project.run()
    assert project.column("SELECT mail FROM t") == ["a"]


def test_a_once_flow_reads_a_stream_to_its_end_and_no_more(project):
    project.define("""
        CREATE STREAMING TABLE t;
        CREATE FLOW f AS AUTO CDC ONCE INTO t
        FROM STREAM read_files('in', format => 'json', schema => 'id INT, seq INT', maxFilesPerTrigger => 1)
        KEYS (id) SEQUENCE BY seq
    """)
    project.land("in/1.json", [{"id": 1, "seq": 1}])
    project.land("in/2.json", [{"id": 2, "seq": None}])
    assert "NULL_SEQUENCE" in project.fails("run")
    project.land("in/2.json", [{"id": 2, "seq": 1}])
    project.run()
    project.land("in/3.json", [{"id": 3, "seq": 1}])
    assert "ran before" in project.run()
    assert rows(project) == [(1, 1), (2, 1)]


def test_a_full_refresh_asks_before_it_loses_the_history_of_snapshots(project):
    project.sql("CREATE TABLE s AS SELECT 1 AS id, 'a' AS mail")
    project.define("""
        CREATE STREAMING TABLE t;
        CREATE FLOW f AS AUTO CDC INTO t FROM SNAPSHOT (FROM s) KEYS (id) STORED AS SCD TYPE 2
    """)
    project.run()
    project.sql("UPDATE s SET mail = 'b'")
    project.run()
    assert "may not give the earlier versions" in project.fails("run", "--full-refresh=t")


@pytest.mark.parametrize("seed", range(4))
def test_versions_never_overlap_and_erased_values_stay_away(project, seed):
    rng, sent, erased = random.Random(seed), [], set()
    sequences = rng.sample(range(1000), 200)
    for number in range(8):
        new = [(rng.randrange(4), f"m{n}", n) for n in (sequences.pop() for _ in range(6))]
        events = ", ".join(map(str, new + rng.sample(sent, min(len(sent), 6))))
        sent += new
        feed(project, events) if number else start(project, TYPE_2, events)
        table = project.sql("SELECT id, __START_AT, __END_AT, mail FROM t ORDER BY 1, 2")
        assert not erased & {row[3] for row in table}
        for row, later in zip(table, table[1:], strict=False):  # noqa: RUF007
            assert row[0] != later[0] or row[2] <= later[1]
        doomed = rng.sample([row[3] for row in table if row[3] != "x"], 2)
        erased.update(doomed)
        project.sql(f"""
            DELETE FROM t WHERE mail = '{doomed[0]}'; UPDATE t SET mail = 'x' WHERE mail = '{doomed[1]}'
        """)


@pytest.mark.parametrize(
    ("old", "new", "key"),
    [
        ("INT", "DECIMAL(20, 2)", "30"),
        ("DECIMAL(10, 1)", "DECIMAL(13, 3)", "3.5"),
        ("DATE", "TIMESTAMP_NTZ", "DATE'2024-01-01'"),
    ],
)
def test_an_erased_row_stays_away_when_its_key_is_widened(project, old, new, key):
    def define(id_type):
        project.define(f"""
            CREATE STREAMING TABLE t TBLPROPERTIES (delta.enableTypeWidening = true);
            CREATE FLOW f AS AUTO CDC INTO t
            FROM (SELECT CAST(id AS {id_type}) AS id, mail, seq FROM STREAM(s))
            KEYS (id) SEQUENCE BY seq
        """)

    project.sql(f"CREATE TABLE s (id {old}, mail STRING, seq INT)")
    define(old)
    feed(project, f"({key}, 'ada', 5)")
    project.sql("DELETE FROM t")
    project.run()
    define(new)
    feed(project, f"({key}, 'ada', 5)")
    assert rows(project) == []
    feed(project, f"({key}, 'bo', 6)")
    assert project.column("SELECT mail FROM t") == ["bo"]
