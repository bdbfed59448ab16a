"""Flows from Kafka and PostgreSQL, and a managed Stream, go on from where 0.1.0 left them.

The archives beside this file never change. One holds a warehouse that has read the first records of
each source. The tests put those records into new servers, add more, and expect each once. To add an
archive, name the program in HEADRACE and run
`PYTHONPATH=tests:tools python tests/released/test_released_connectors.py NUMBER`.
"""

import contextlib
import json
import re
import sys
import tarfile
import tempfile
from pathlib import Path

import pytest
import yaml
from harness import Project
from serve.serving import Server
from services.kafka import Kafka
from services.postgres import HOST, PASSWORD, Database, Postgres

HERE = Path(__file__).parent
ARCHIVE = HERE / "connectors-1.tar.xz"
NUMBERS, CHANGES, RIDES = "released-numbers", "released-changes", "released-rides"
PIPELINE = """
    CREATE STREAMING TABLE numbers AS SELECT string(value)::INT AS n FROM STREAM {numbers};
    CREATE STREAMING TABLE totals AS
    SELECT partition, sum(string(value)::INT) AS total FROM STREAM {numbers} GROUP BY ALL;

    CREATE STREAMING TABLE events AS
    SELECT e.op, e.sequence, e.columns, e.table,
           from_json(e.data, NULL, map('schemaLocationKey', 'rows', 'schemaHints', 'id INT')) AS row
    FROM (SELECT from_debezium(value) AS e FROM STREAM {changes});
    CREATE TEMPORARY VIEW changes AS
    SELECT `table` AS db, row.id, row.state, op, sequence, columns FROM STREAM(events);
    CREATE STREAMING TABLE latest;
    CREATE FLOW to_latest AS AUTO CDC INTO latest FROM STREAM(changes) KEYS (db, id)
    APPLY AS DELETE WHEN op = 'd' SEQUENCE BY sequence
    COLUMNS * EXCEPT (op, sequence, columns) COLUMNS TO UPDATE columns;
    CREATE STREAMING TABLE history;
    CREATE FLOW to_history AS AUTO CDC INTO history FROM STREAM(changes) KEYS (db, id)
    APPLY AS DELETE WHEN op = 'd' SEQUENCE BY sequence
    COLUMNS * EXCEPT (op, sequence, columns) STORED AS SCD TYPE 2;
"""
LOG = [("c", 1, "new"), ("c", 2, "new"), ("u", 1, "paid"), ("u", 1, "sent"), ("d", 2, "new")]
STREAM = {
    "name": "main.default.rides",
    "source_config": {"kafka_stream_config": {"subscription_mode": {"subscribe": RIDES}}},
    "connection_config": {"uc_connection_name": "bus"},
    "schema_config": {"direct_schemas": {"payload_schema": {"json_schema": '{"type": "integer"}'}}},
    "ingestion_config": {"ingestion_destination": {"delta_table_name": "main.default.ride_rows"}},
}
TABLES = """
    CREATE TABLE plain (id int PRIMARY KEY, n int);
    CREATE TABLE doubled (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (2 * n) STORED, n int);
    INSERT INTO plain VALUES (1, 1), (2, 2); INSERT INTO doubled (id, n) VALUES (1, 1), (2, 2);
"""
FIRST_CHANGES = "UPDATE plain SET n = 10 WHERE id = 1; UPDATE doubled SET n = 10 WHERE id = 1"


def send_numbers(kafka, topic, numbers):
    kafka.send(topic, [{"value": str(n), "partition": n % 2} for n in numbers])


def send_changes(kafka, places):
    """Each of LOG's events, as Debezium sends it for MySQL and for PostgreSQL."""
    for at in places:
        op, id_, state = LOG[at]
        time = 1_700_000_000_000 + at
        event = {"op": op, "before" if op == "d" else "after": {"id": id_, "state": state}}
        sources = [
            {"table": "mysql", "file": "bin.000007", "pos": 100 + at, "row": 0, "server_id": 1},
            {"table": "postgres", "lsn": 100 + at, "sequence": f'["{99 + at}","{100 + at}"]'},
        ]
        envelopes = (event | {"source": one | {"ts_ms": time}, "ts_ms": time} for one in sources)
        kafka.send(CHANGES, map(json.dumps, envelopes))


def read_topics(project, kafka):
    numbers, changes = (kafka.read(t, startingOffsets="earliest") for t in (NUMBERS, CHANGES))
    project.define(PIPELINE.format(numbers=numbers, changes=changes))
    project.run()


def fill_topics(kafka):
    kafka.create(NUMBERS, 2)
    kafka.create(CHANGES)
    send_numbers(kafka, NUMBERS, range(5))
    send_changes(kafka, range(3))


@contextlib.contextmanager
def serving(project, kafka):
    project.sql(
        f"CREATE OR REPLACE CONNECTION bus TYPE KAFKA OPTIONS (bootstrap_servers '{kafka.servers}')"
    )
    server = Server(project, project.folder.parent / "serve.log")
    try:
        yield server
    finally:
        server.stop()


def rides(project):
    return project.column("SELECT value FROM ride_rows ORDER BY 1")


def ingest(project, database):
    with project.write("../password", PASSWORD).open() as value:
        project.call("secret", "put", "ops", "pg", stdin=value)
    project.sql(f"""
        CREATE OR REPLACE CONNECTION db TYPE POSTGRESQL OPTIONS (host '{HOST}', user 'admin',
          port '{database.server.port}', database '{database.name}', password secret('ops', 'pg'))
    """)
    history = {"source_table": "plain", "table_configuration": {"scd_type": "SCD_TYPE_2"}}
    definition = {
        "connection_name": "db",
        "objects": [{"table": history}, {"table": {"source_table": "doubled"}}],
        "source_configurations": [
            {"catalog": {"postgres": {"slot_config": {"slot_name": "kept"}}}}
        ],
    }
    pipelines = {"ingest": {"ingestion_definition": definition}}
    bundle = {"bundle": {"name": "shop"}, "resources": {"pipelines": pipelines}}
    project.run(project.write("../shop/databricks.yml", yaml.dump(bundle)).parent)


@pytest.fixture
def released(project):
    with tarfile.open(ARCHIVE) as files:
        files.extractall(project.warehouse.parent, filter="data")
    return project


def test_kafka_and_debezium_go_on(released, kafka):
    fill_topics(kafka)
    for numbers, places in (range(5, 8), [3]), (range(8, 10), [4]):
        send_numbers(kafka, NUMBERS, numbers)
        send_changes(kafka, places)
        read_topics(released, kafka)
    assert released.column("FROM numbers ORDER BY n") == list(range(10))
    assert released.sql("FROM totals ORDER BY 1") == [(0, 20), (1, 25)]
    assert released.sql("FROM latest ORDER BY db") == [
        ("mysql", 1, "sent"),
        ("postgres", 1, "sent"),
    ]
    for db in "mysql", "postgres":
        assert released.sql(f"""
            SELECT id, state, __END_AT IS NULL FROM history WHERE db = '{db}' ORDER BY id, __START_AT
        """) == [(1, "new", False), (1, "paid", False), (1, "sent", True), (2, "new", False)]


def test_a_managed_stream_goes_on(released, kafka):
    kafka.create(RIDES, 2)
    send_numbers(kafka, RIDES, range(8))
    for last in 8, 9:
        with serving(released, kafka) as server:
            send_numbers(kafka, RIDES, [last])
            # The first two records came before the Stream was made.
            server.until(lambda: rides(released), list(range(2, last + 1)))


def test_postgres_goes_on_and_gains_its_generated_column(released, database):
    database.run(f"""
        {TABLES} {FIRST_CHANGES};
        CREATE PUBLICATION kept FOR TABLE plain, doubled WITH (publish_via_partition_root);
        SELECT pg_create_logical_replication_slot('kept', 'pgoutput');
    """)
    # This server has other ids and log positions than the one that the archive was made from.
    [(lsn,)] = database.rows("""
        SELECT confirmed_flush_lsn - '0/0' FROM pg_replication_slots WHERE slot_name = 'kept'
    """)
    for name, table_id, membership in database.rows("""
        SELECT prrelid::regclass AS name, prrelid::bigint, concat(prpubid, '/', oid) FROM pg_publication_rel
    """):
        for path in (released.table_path(name) / "_headrace").rglob("*.json"):
            text = re.sub(r'(lsn\\?": ?)\d+', rf"\g<1>{lsn}", path.read_text())
            text = re.sub(r'("table_id":)\d+', rf"\g<1>{table_id}", text)
            path.write_text(re.sub(r'("membership":")[\d/]+', rf"\g<1>{membership}", text))
    for n in 20, 30:
        database.run(f"""
            UPDATE plain SET n = {n} WHERE id = 1; INSERT INTO doubled (id, n) VALUES ({n}, {n})
        """)
        ingest(released, database)
    history = "SELECT id, n FROM plain ORDER BY id, __START_AT"
    assert released.sql(history) == [(1, 1), (1, 10), (1, 20), (1, 30), (2, 2)]
    query = "SELECT id, n, twice FROM doubled ORDER BY id"
    assert released.sql(query) == database.rows(query)


def write_warehouse(project, kafka, database):
    fill_topics(kafka)
    read_topics(project, kafka)
    kafka.create(RIDES, 2)
    send_numbers(kafka, RIDES, range(2))
    with serving(project, kafka) as server:
        server.call("/api/2.0/feature-engineering/streams", STREAM)
        send_numbers(kafka, RIDES, range(2, 5))
        server.until(lambda: rides(project), [2, 3, 4])
    for statements in TABLES, FIRST_CHANGES:
        database.run(statements)
        ingest(project, database)
    project.call("secret", "delete", "ops", "pg")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        tempfile.TemporaryDirectory() as data,
        tempfile.TemporaryDirectory() as logs,
        Kafka(Path(logs)) as broker,
        contextlib.ExitStack() as servers,
    ):
        made, postgres = Project(Path(scratch)), Postgres(Path(data))
        servers.callback(postgres.stop)
        write_warehouse(made, broker, Database(postgres, "postgres"))
        with tarfile.open(HERE / f"connectors-{sys.argv[1]}.tar.xz", "x:xz") as written:
            written.add(made.warehouse, "warehouse")
