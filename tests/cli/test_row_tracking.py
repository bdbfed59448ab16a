"""Rows have ids from when tracking is turned on, and keep them. Read as Delta's protocol says."""

import json

import pyarrow.parquet
import pytest


def tracked(project):
    """The row id and the commit version of each `k`, in a table without deletion vectors."""
    live, root = {}, project.table_path("t")
    for path in sorted(root.glob("_delta_log/*.json")):
        for action in map(json.loads, path.read_text().splitlines()):
            if "metaData" in action:
                properties = action["metaData"]["configuration"]
            if "remove" in action:
                del live[action["remove"]["path"]]
            if "add" in action:
                live[action["add"]["path"]] = action["add"]
    names = [
        properties[f"delta.rowTracking.materializedRow{what}ColumnName"]
        for what in ("Id", "CommitVersion")
    ]
    found = {}
    for path, add in live.items():
        for place, row in enumerate(
            pyarrow.parquet.read_table(root / path, partitioning=None).to_pylist()
        ):
            fresh = add["baseRowId"] + place, add["defaultRowCommitVersion"]
            found[row["k"]] = tuple(
                default if row.get(name) is None else row[name]
                for name, default in zip(names, fresh, strict=True)
            )
    return found


@pytest.mark.parametrize("layout", ["", "PARTITIONED BY (p)"])
def test_ids_are_given_to_old_files_and_kept_through_rewrites(project, layout):
    project.sql(f"""CREATE TABLE t {layout} AS SELECT id AS k, 0 AS v, id % 2 AS p FROM range(5000);
        INSERT INTO t VALUES (5000, 0, 0);
        ALTER TABLE t SET TBLPROPERTIES ('delta.enableRowTracking' = 'true')""")
    expected = tracked(project)
    assert sorted(expected.values()) == [(n, 2) for n in range(5001)]
    merge = "MERGE INTO t USING range(4000, 4002) s ON k = s.id WHEN MATCHED THEN UPDATE SET v = 2"
    for version, (statement, updated) in enumerate(
        [
            ("DELETE FROM t WHERE k = 3", []),
            ("OPTIMIZE t", []),
            ("UPDATE t SET v = 1 WHERE k > 2500", range(2501, 5001)),
            (merge, [4000, 4001]),
            ("OPTIMIZE t ZORDER BY (v, k)", []),
        ],
        start=3,
    ):
        project.sql(statement)
        expected.pop(3, None)
        expected |= {k: (expected[k][0], version) for k in updated}
        assert tracked(project) == expected, statement
    project.sql("INSERT INTO t VALUES (-1, 0, 0)")
    assert len({row_id for row_id, _ in tracked(project).values()}) == 5001
    assert set(project.delta_rs_rows("t")[0]) == {"k", "v", "p"}


TRACKED = "CREATE STREAMING TABLE t TBLPROPERTIES ('delta.enableRowTracking' = 'true')"
EVENTS = "STREAM read_files('in', format => 'json', schema => 'n INT, k STRING, v INT')"


@pytest.mark.parametrize("clause", ["", "IGNORE NULL UPDATES", "WITH HISTORY"])
def test_auto_cdc_keeps_the_ids_of_rows_that_it_copies_or_updates(project, clause):
    history = clause == "WITH HISTORY"
    project.define(f"""{TRACKED}; CREATE FLOW f AS AUTO CDC INTO t FROM {EVENTS} KEYS (k)
        {"" if history else clause} APPLY AS DELETE WHEN v < 0 SEQUENCE BY n
        {"STORED AS SCD TYPE 2 TRACK HISTORY ON k" if history else ""}""")
    project.land("in/0.json", [{"k": str(k), "n": 0, "v": 0} for k in range(5000)])
    project.run()
    first = tracked(project)
    for n in 1, 2:
        project.land(f"in/{n}.json", [{"k": str(k), "n": n, "v": n} for k in range(2500, 5001)])
        project.land(f"in/gone{n}.json", [{"k": str(n), "n": n, "v": -1}])
        project.run()
    last = tracked(project)
    assert project.column("SELECT count(*) FROM t WHERE v = 2") == [2501]
    assert len({row_id for row_id, _ in last.values()}) == len(last) == 4999 + 2 * history
    del last["5000"]
    for k, (row_id, version) in last.items():
        assert row_id == first[k][0]
        assert (version > first[k][1]) == (int(k) >= 2500 or k in ("1", "2"))


def test_a_flow_that_replaces_rows_keeps_the_ids_of_the_others(project):
    project.define(f"""{TRACKED};
        CREATE FLOW f AS INSERT INTO t BY NAME REPLACE USING (k) SEQUENCE BY v SELECT * FROM {EVENTS}""")
    project.land("in/0.json", [{"k": k, "v": 0} for k in "abc"])
    project.run()
    first = tracked(project)
    project.land("in/1.json", [{"k": "a", "v": 1}])
    project.run()
    last = tracked(project)
    assert last.pop("a")[0] > 2
    assert last == {k: first[k] for k in "bc"}
