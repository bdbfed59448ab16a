"""Debezium's envelopes. Expected values come from replaying the events, or are model-labelled."""

import base64
import hashlib
import json
import random
import uuid

import pytest
from harness import in_any_order

PIPELINE = """
    CREATE STREAMING TABLE events AS
    SELECT e.op, e.sequence, e.columns, from_json(e.data, {schema}) AS row
    FROM (SELECT from_debezium(value) AS e FROM STREAM {source}) WHERE e IS NOT NULL;

    CREATE TEMPORARY VIEW changes AS SELECT row.*, op, sequence, columns FROM STREAM(events);
    CREATE STREAMING TABLE final;
    CREATE FLOW f AS AUTO CDC INTO final FROM STREAM(changes) KEYS (id)
    APPLY AS DELETE WHEN op = 'd' APPLY AS TRUNCATE WHEN op = 't' SEQUENCE BY sequence
    COLUMNS * EXCEPT (op, sequence, columns) COLUMNS TO UPDATE columns;
"""
FILES = "read_files('in', format => 'text')"
ORDERS = """'id INT, customer_name STRING, product_name STRING, quantity INT, price DOUBLE,
             order_date BIGINT, status STRING'"""


def replayed(lines):
    rows = {}
    for line in lines:
        event = json.loads(line)
        event = event.get("payload", event)
        if event["op"] == "d":
            rows.pop(event["before"]["id"], None)
        else:
            rows[event["after"]["id"]] = event["after"]
    return in_any_order(rows.values())


def without_nulls(records):
    return in_any_order({k: v for k, v in row.items() if v is not None} for row in records)


def test_postgres_events_in_any_order(project, shared):
    lines = (shared / "data/formats/debezium/postgres-orders.jsonl").read_text().splitlines()
    shuffled = random.Random(1).sample(lines, len(lines))
    project.define(PIPELINE.format(schema=ORDERS, source=FILES))
    for part in range(3):
        project.write(f"in/{part}.txt", "\n".join(shuffled[part::3]))
        project.run()
    assert in_any_order(project.records("SELECT * FROM final")) == replayed(lines)


@pytest.mark.parametrize("folder", ["schemaevolution", "schema/schemaevolution"])
def test_mysql_events_with_new_columns(project, shared, folder):
    schema = "NULL, map('schemaLocationKey', 'products', 'schemaHints', 'id INT')"
    project.define(PIPELINE.format(schema=schema, source=FILES))
    lines = []
    for path in sorted((shared / "data/formats/debezium/paimon" / folder).glob("*-[1-4].txt")):
        more = [line for line in path.read_text().splitlines() if line.startswith("{")]
        project.write(f"in/{path.name}", "\n".join(more))
        lines += more
        project.run()
    assert without_nulls(project.records("SELECT * FROM final")) == replayed(lines)


def event(op, lsn, **row):
    side = "before" if op == "d" else "after"
    return json.dumps({"op": op, side: row or None, "source": {"lsn": lsn, "table": "t"}})


def test_tombstones_truncation_and_unchanged_values_from_kafka(project, kafka, topic):
    kafka.send(
        topic,
        [
            event("r", 8, id=1, n=1, body="gone"),
            event("t", 9),
            event("c", 10, id=2, n=1, body="long"),
            event("u", 100, id=2, n=2, body="__debezium_unavailable_value"),
            event("c", 101, id=3, n=1, body=None),
            event("d", 102, id=3),
            None,
        ],
    )
    source = kafka.read(topic, startingOffsets="earliest")
    project.define(PIPELINE.format(schema="'id INT, n INT, body STRING'", source=source))
    project.run()
    assert project.sql("SELECT * FROM final") == [(2, 2, "long")]


def change(op, state, emitted=None, **source):
    envelope = {"op": op, "after": {"id": 1, "state": state}, "source": source, "ts_ms": emitted}
    return json.dumps(envelope)


def postgres(op, state, last_commit, own, **more):
    lsns = json.dumps([last_commit and str(last_commit), str(own)])
    return change(op, state, **{"connector": "postgresql", "lsn": own, "sequence": lsns} | more)


@pytest.mark.parametrize(
    "events",
    [
        [
            postgres("r", "snapshot", None, 5000),
            postgres("u", "of a transaction that was open", 5000, 4900),
            postgres("u", "at the last commit's end", 5000, 5000),
            postgres("u", "of the same transaction", 5000, 5100),
            postgres("r", "incremental snapshot", 5200, 5300, lsn=None),
            postgres("u", "open during that", 5400, 5250),
        ],
        [
            change("r", "incremental, with no position", connector="postgresql", ts_ms=10**12),
            change("u", "streamed", connector="postgresql", lsn=7),
        ],
        [
            change("c", "old server", 10, file="bin.000412", pos=900, row=0, ts_ms=5000),
            change("u", "waited for a lock", 10, file="bin.000412", pos=950, row=0, ts_ms=4000),
            change("r", "incremental snapshot", 20, file="", pos=0, row=0, ts_ms=6000),
            change("u", "new server", 30, file="bin.000003", pos=157, row=0, ts_ms=9000),
        ],
        [
            change("r", "snapshot", scn="500"),
            change("u", "of a transaction that was open", scn="490", commit_scn="510"),
        ],
    ],
)
def test_the_sequence_follows_snapshots_and_failovers(project, events):
    project.write("in/1.txt", "\n".join(reversed(events)))
    found = project.sql(
        f"SELECT e.sequence, e.data:state FROM (SELECT from_debezium(value) e FROM {FILES})"
    )
    assert len(dict(found)) == len(events)
    assert [state for _, state in sorted(found)] == [
        json.loads(e)["after"]["state"] for e in events
    ]


def test_the_placeholder_of_each_type_leaves_its_column_out(project):
    word = b"__debezium_unavailable_value"
    text = word.decode()
    row = {
        "kept": list(word[::-1]),
        "ints": list(word),
        "doubles": [float(letter) for letter in word],
        "byteas": [base64.b64encode(word).decode()],
        "uuids": [str(uuid.UUID(bytes=hashlib.md5(word).digest(), version=3))],
        "hstore": json.dumps({text: text}, separators=(",", ":")),
        "map": {text: text},
    }
    assert json.loads(data_of(project, event("u", 1, **row))) == {"kept": row["kept"]}


def test_a_wide_decimal_keeps_its_digits_where_the_schema_is_inferred(project):
    amounts = ["1234.123456789012345678", "0.050000000000000000"]
    lines = (
        event("c", n, id=n, amount="?", rate=0.5).replace('"?"', a) for n, a in enumerate(amounts)
    )
    project.write("in/1.txt", "\n".join(lines))
    schema = "NULL, map('schemaLocationKey', 'k', 'schemaHints', 'id INT')"
    project.define(PIPELINE.format(schema=schema, source=FILES))
    project.run()
    assert project.sql("SELECT amount, rate FROM final ORDER BY id") == [(a, 0.5) for a in amounts]


def test_digits_that_an_inferred_double_lacks_are_rescued(project):
    schema = "NULL, map('schemaLocationKey', 'k', 'schemaHints', 'id INT, rate DOUBLE')"
    project.define(PIPELINE.format(schema=schema, source=FILES))
    exact = ["1.50", "0.30000000000000004", "0.10000000000000001", "2.500000000000000000", "1e300"]
    wide = ["12345678901234567890.12", "9007199254740993", "1.2345678901234567891e5"]
    for n, number in enumerate(exact + wide):
        line = event("c", n, id=n, amount="?", rate="?", parts=[{"all": [0.5, "?"]}])
        project.write(f"in/{n}.txt", line.replace('"?"', number))
        if n == 0:
            project.run()
    project.run()
    assert project.sql("SELECT amount, _rescued_data FROM final ORDER BY id") == [
        *[(float(n), None) for n in exact],
        *[(float(n), f'{{"amount":{n},"parts":[{{"all":[0.5, {n}]}}]}}') for n in wide],
    ]


def data_of(project, text):
    project.write("event.json", text)
    query = "SELECT from_debezium(value).data FROM read_files('event.json', format => 'text')"
    return project.column(query)[0]


def test_the_schema_gives_dates_times_and_decimals(project):
    digits = base64.b64encode((-(10**30) - 5).to_bytes(13, signed=True)).decode()
    decimal = {"name": "org.apache.kafka.connect.data.Decimal", "parameters": {"scale": "2"}}
    cells = {
        "a": (decimal, digits, "-10000000000000000000000000000.05"),
        "b": (
            {"name": "io.debezium.data.VariableScaleDecimal"},
            {"scale": 1, "value": "Dw=="},
            "1.5",
        ),
        "c": ({"name": "io.debezium.time.Date"}, -1, '"1969-12-31"'),
        "d": ({"name": "io.debezium.time.MicroTimestamp"}, -1, '"1969-12-31 23:59:59.999999"'),
        "e": ({"name": "io.debezium.time.MicroTime"}, 36803000000, '"10:13:23"'),
        "f": (
            {"items": {"name": "io.debezium.time.Timestamp"}},
            [1500, None],
            '["1970-01-01 00:00:01.500",null]',
        ),
        "g": (decimal, 12345678901234567890123, "12345678901234567890123"),
    }
    fields = [kind | {"field": name} for name, (kind, _, _) in cells.items()]
    envelope = {
        "schema": {"fields": [{"field": "after", "fields": fields}]},
        "payload": {"op": "c", "after": {name: cell[1] for name, cell in cells.items()}},
    }
    wanted = ",".join(f'"{name}":{cell[2]}' for name, cell in cells.items())
    assert data_of(project, json.dumps(envelope)) == f"{{{wanted}}}"


@pytest.mark.parametrize(("storage", "states"), [(1, ["d"]), (2, ["a", "b", "c", "d"])])
def test_mysql_events_that_are_sent_again_count_once(project, storage, states):
    code = PIPELINE.format(schema="'id INT, state STRING'", source=FILES)
    code = code.replace("APPLY AS TRUNCATE WHEN op = 't'", "")
    project.define(code.replace("UPDATE columns;", f"UPDATE columns STORED AS SCD TYPE {storage}"))
    log = [("a", 1, 100, 4000), ("b", 1, 200, 3000), ("c", 1, 300, 5000), ("d", 2, 50, 6000)]
    for sent, at in enumerate([0, 1, 2, 0, 1, 2, 3]):
        state, server, pos, time = log[at]
        source = {"file": "bin.000001", "pos": pos, "row": 0, "server_id": server, "ts_ms": time}
        event = {"op": "u", "after": {"id": 1, "state": state}, "source": source, "ts_ms": sent}
        project.write(f"in/{sent}.txt", json.dumps(event))
        project.run()
        assert sent not in (3, 4) or "c" in project.column("SELECT state FROM final")
    assert project.column("SELECT state FROM final ORDER BY state") == states


def mysql(state, sent, time, pos, file=7):
    return change("u", state, sent, file=f"bin.{file:06}", pos=pos, row=0, server_id=1, ts_ms=time)


DAY_MILLIS = 86_400_000
MYSQL_LOGS = {
    "the connector's clock steps back": [(9000, 1000, 100), (5000, 2000, 200), (9500, 3000, 300)],
    "both clocks step back": [(1000, 1000, 100), (9000, 9000, 200), (5000, 5000, 4, 8)],
    "the log is reset": [(1000, 1000, 100), (2000, 2000, 200), (3000, 3000, 4, 1)],
    "a day later, so is its file": [(1, 1, 100), (2, 2, 200), (DAY_MILLIS, DAY_MILLIS, 4)],
}


@pytest.mark.parametrize("log", MYSQL_LOGS)
@pytest.mark.parametrize("at_once", [False, True])
def test_mysql_events_of_one_server_follow_its_log(project, log, at_once):
    project.define(
        PIPELINE.format(schema="'id INT, state STRING'", source=FILES)
        + """
        CREATE STREAMING TABLE history;
        CREATE FLOW h AS AUTO CDC INTO history FROM STREAM(changes) KEYS (id) SEQUENCE BY sequence
        COLUMNS * EXCEPT (op, sequence, columns) STORED AS SCD TYPE 2;
        """
    )
    for state, parts in zip("abc", MYSQL_LOGS[log], strict=True):
        project.write(f"in/{state}.txt", mysql(state, *parts))
        if not at_once or state == "c":
            project.run()
            assert project.column("SELECT state FROM final") == [state]
    versions = """SELECT state, __END_AT <=> lead(__START_AT) OVER (ORDER BY __START_AT)
                  FROM history ORDER BY __START_AT"""
    assert project.sql(versions) == [("a", True), ("b", True), ("c", True)]
    project.sql("UPDATE history SET state = 'x' WHERE state = 'b'")
    project.write("in/d.txt", mysql("d", 2 * DAY_MILLIS, 2 * DAY_MILLIS, 4, 9))
    project.run()
    assert project.sql(versions) == [("a", True), ("x", True), ("c", True), ("d", True)]


def test_all_of_mysqls_types(project, shared):
    path = shared / "data/formats/debezium/mysql-all-types/debezium-data-schema-include.json"
    for envelope in json.loads(path.read_text()).values():
        row = json.loads(data_of(project, json.dumps(envelope)))
        assert row.keys() == envelope["payload"]["after"].keys()
        assert (row["date_c"], row["decimal_c"]) == ("2020-07-17", 123.4567)


@pytest.mark.parametrize(
    "text", ['{"id": 1}', '{"op": "c", "after": null}', '{"op": "c", "af', "7"]
)
def test_what_is_no_event_is_named(project, text):
    log = project.fails("sql", f"SELECT from_debezium('{text}')")
    assert "MALFORMED_DEBEZIUM_EVENT" in log
    assert text in log
