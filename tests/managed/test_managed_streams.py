"""Managed Streams against a real broker. Expected values are model-labelled."""

import datetime
import decimal
import json
import shutil
import signal

import pytest
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from formats.samples import Proto, datum, logical, record
from headrace.dbutils import DBUtils
from headrace.feature_engineering import entities as e
from managed.hosting import API, RIDE, TIME, json_schema, now_millis
from services.kafka import PASSWORD, quoted
from services.key_stores import KEY_PASSWORD, STORE_PASSWORD
from services.schema_registry import USER_INFO

HOUR_MILLIS = 3_600_000


def avro(schema):
    return e.SchemaConfig(avro_schema=json.dumps(schema))


def proto(fields, name="fleet.Ride", syntax="proto3"):
    imports = "".join(
        f'import "google/protobuf/{f}.proto";' for f in ("timestamp", "wrappers", "duration")
    )
    text = f'syntax = "{syntax}"; package fleet; {imports} message Ride {{ {fields} }}'
    return e.SchemaConfig(proto_schema=e.ProtoSchemaSpec(text, name))


def test_from_creation_to_deletion(host, kafka, topic):
    host.send(topic, {"rider": 0})
    tags = {"tags": {"team": "maps"}, "budget_policy_id": "p"}
    name = host.create(topic, key=e.SchemaConfig(json_schema='{"type": "string"}'), ingestion=tags)
    host.send(
        topic,
        {"rider": 7, "fare": 2.5, "at": "2026-01-02T03:04:05Z", "other": 1},
        key="k",
        timestamp=5,
    )
    kafka.send(topic, ["{broken", None, {"key": '"q"', "value": '{"rider": "x", "kind": "car"}'}])
    ride = {"rider": 7, "fare": 2.5, "kind": None, "at": "2026-01-02T03:04:05.000Z"}
    rows = host.rows(name, 4, "*")
    assert rows[0] == ("k", ride, "1970-01-01T00:00:00.005Z", "stream", topic, 0, 1)
    assert [row[:2] for row in rows[1:]] == [
        (None, None),
        (None, None),
        ("q", dict.fromkeys(ride) | {"kind": "car"}),
    ]
    failed = "details:flow_progress.data_quality.expectations[0].failed_records::INT"
    host.until(lambda: host.column(f"SELECT sum({failed}) FROM event_log(TABLE({name}_rows))"), [2])

    host.until(lambda: host.client.get_stream(name=name).status["records"], 4)
    stream = host.client.get_stream(name=name)
    assert stream.schema_config.direct_schemas.payload_schema == RIDE
    assert (stream.status["state"], stream.ingestion_config.tags) == ("RUNNING", {"team": "maps"})
    assert host.column(
        f"SELECT count(*) > 0 FROM event_log('{stream.ingestion_config.ingestion_pipeline_id}')"
    )[0]
    by_team = host.http("GET", f"{API}/streams:usage")[1]["tags"]["team"]["maps"]
    assert (by_team["records"], by_team["cpu_seconds"] > 0) == (4, True)
    assert (name, f"{name}_rows", {"team": "maps"}, 4) in [
        row[:4] for row in host.sql("SHOW STREAMS IN default")
    ]
    assert ("name", name) in host.sql(f"DESCRIBE STREAM {name}")
    for wanted in False, True:
        listed = host.client.list_streams(
            catalog_name="main", schema_name="default", include_schemas=wanted
        )
        assert {one.name: bool(one.schema_config) for one in listed}[name] == wanted

    host.client.delete_stream(name=name)
    assert host.http("GET", f"{API}/streams/{name}")[0] == 404
    assert not host.table_path(name.split(".")[2] + "_rows").exists()


def test_subscriptions_and_filters(host, kafka):
    topic, other = kafka.topic(2), kafka.topic()

    def create(**mode):
        source = e.KafkaStreamConfig(e.KafkaSubscriptionMode(**mode))
        return host.create(
            topic, source_config=source, record_type_filter="value.kind = 'ride' -- only"
        )

    listed, assigned = create(subscribe=f"{topic},{other}"), create(assign=json.dumps({topic: [1]}))
    matched = create(subscribe_pattern=f"{topic}.*")
    later = kafka.create(f"{topic}-later")
    for rider, (to, partition) in enumerate([(topic, 0), (topic, 1), (other, 0), (later, 0)]):
        host.send(to, {"kind": "ad"}, {"kind": "ride", "rider": rider}, partition=partition)
    assert sorted(host.rows(listed, 3, "value.rider")) == [0, 1, 2]
    assert host.rows(assigned, 1, "value.rider") == [1]
    assert sorted(host.rows(matched, 3, "value.rider")) == [0, 1, 3]


def test_a_filter_holds_for_a_backfill_and_no_record_stops_it(host, topic):
    host.sql(
        "CREATE TABLE coded AS SELECT struct(kind) AS value, now() + INTERVAL 2 HOURS AS "
        "stream_record_timestamp FROM VALUES ('8'), ('1'), ('?') AS v(kind)"
    )
    backfill = {"backfill_source": e.StreamBackfillSource("main.default.coded")}
    with pytest.raises(ValueError, match="record_type_filter"):
        host.create(topic, record_type_filter="value.rider > 5", ingestion=backfill)
    name = host.create(topic, record_type_filter="value.kind > 5", ingestion=backfill)
    host.send(topic, *({"kind": kind} for kind in ("7", "n/a", "2", "9")))
    assert host.rows(name, 3, "value.kind") == ["8", "7", "9"]

    def unfilterable():
        reports = host.events(f"{name}_rows", "flow_progress")
        rules = (r for one in reports for r in one.get("data_quality", {}).get("expectations", []))
        return sum(rule["failed_records"] for rule in rules if rule["name"] == "filterable")

    host.until(unfilterable, 1)


def test_a_field_is_excluded_inside_arrays(host, topic):
    item = json.loads(json_schema(email="string", n="integer", q="integer").json_schema)
    payload = json_schema(items={"type": "array", "items": item}, tags={"type": "object"})
    with pytest.raises(ValueError, match="has no fields"):
        host.create(topic, payload, excluded_columns=["value.tags.email"])
    host.sql(
        "CREATE TABLE itemized AS SELECT struct(array(struct(2 AS q, 'old@x' AS email, 1 AS n)) AS "
        "items) AS value, now() + INTERVAL 2 HOURS AS stream_record_timestamp"
    )
    backfill = {"backfill_source": e.StreamBackfillSource("main.default.itemized")}
    name = host.create(topic, payload, excluded_columns=["value.items.email"], ingestion=backfill)
    host.send(topic, {"items": [{"email": "new@x", "n": 3, "q": 4}, None]})
    assert host.rows(name, 2, "value.items") == [[{"n": 1, "q": 2}], [{"n": 3, "q": 4}, None]]
    host.update(name, excluded_columns=["value.items.email", "value.items.n"])
    host.send(topic, {"items": [{"email": "new@x", "n": 5, "q": 6}]})
    assert host.rows(name, 3, "value.items")[2] == [{"n": None, "q": 6}]


def test_the_table_stays_while_its_stream_does(host, topic):
    host.sql("CREATE SCHEMA kept; CREATE TABLE kept.a (n INT)")
    destination = e.IngestionConfig(e.IngestionDestination("main.kept.rides"))
    name = host.create(topic, ingestion_config=destination)
    for statement in (
        "DROP TABLE kept.rides",
        "DROP SCHEMA kept CASCADE",
        "ALTER TABLE kept.rides RENAME COLUMN value TO old",
        "ALTER TABLE kept.rides DROP COLUMN key",
    ):
        assert "TABLE_BELONGS_TO_STREAM" in host.fails("sql", statement)
    assert "ALREADY_EXISTS" in host.fails("sql", "CREATE OR REPLACE TABLE kept.rides (n INT)")
    assert len(host.sql("SHOW TABLES IN kept")) == 2
    host.client.delete_stream(name=name)
    host.sql("DROP SCHEMA kept CASCADE")


def test_the_table_is_not_replaced_through_its_path_or_a_dataframe(host, topic, tmp_path):
    name = host.create(topic)
    host.send(topic, {"rider": 1})
    host.rows(name, 1)
    spark, table = host.spark, f"{name}_rows"
    folder = host.table_path(table.split(".")[-1])
    path = tmp_path / "link"
    path.symlink_to(folder)

    def overwrite():
        return spark.table(table).limit(0).write.mode("overwrite")

    offsets = spark.readStream.table(table).groupBy("kafka_offset").count().select("kafka_offset")
    complete = offsets.writeStream.outputMode("complete")
    for way in [
        lambda: overwrite().saveAsTable(table),
        lambda: overwrite().format("delta").save(str(path)),
        lambda: overwrite().format("delta").option("overwriteSchema", True).save(str(path)),
        lambda: overwrite().parquet(str(folder.parent)),
        lambda: spark.sql(f"CREATE OR REPLACE TABLE delta.`{path}/` (n INT)"),
        lambda: spark.sql(f"CREATE OR REPLACE TABLE another (n INT) LOCATION '{path}'"),
        lambda: spark.sql(f"ALTER TABLE delta.`{path}` DROP COLUMN key"),
        lambda: complete.option("checkpointLocation", str(tmp_path / "c")).start(str(path)),
        lambda: DBUtils(spark).fs.rm(str(folder), True),
    ]:
        with pytest.raises(Exception, match=r"which the Stream .* fills"):
            way()
    host.send(topic, {"rider": 2})
    assert host.rows(name, 2, "value.rider") == [1, 2]
    host.client.delete_stream(name=name)


def test_a_new_field_is_in_the_table_when_the_update_returns(host, topic):
    name = host.create(topic, json_schema(a="integer"))
    wider = e.DirectSchemas(payload_schema=json_schema(a="integer", fee="number"))
    host.client.update_stream(name=name, schema_config=wider)
    assert host.spark.sql(f"SELECT value.fee FROM {name}_rows").collect() == []


def test_a_record_of_another_subject_is_null(host, kafka, topic, registry):
    user, secret = USER_INFO.split(":")
    reference = host.secret("registry", secret)
    host.sql(
        f"CREATE CONNECTION mixed TYPE KAFKA OPTIONS (bootstrap_servers '{kafka.servers}', "
        f"schema_registry_url '{registry.url}', schema_registry_api_key '{user}')"
    )

    def framed(subject, schema):
        number = registry.register(subject, schema)
        return b"\0" + number.to_bytes(4) + datum(schema, {"user": subject, "cents": 1})

    records = [
        framed("pay", record("Charge", user="string")),
        framed("pay", record("Payment", user="string", cents="int")),
        framed("login", record("Login", user="string")),
        b"\0" + registry.register("broken", "{").to_bytes(4),
        b"\0\xff\xff\xff\xff",
    ]
    locator = e.SchemaLocator(
        e.SchemaLocatorFormat("FORMAT_AVRO"), e.SchemaLocatorConfluentSchema("pay")
    )
    name = host.create(
        topic,
        schema_config=e.SchemaRegistryConfig(reference, None, locator),
        connection_config=e.StreamConnectionConfig(uc_connection_name="mixed"),
    )
    kafka.send(topic, records)
    assert host.rows(name, 5, "value.user") == ["pay", "pay", None, None, None]
    host.client.delete_stream(name=name)


def test_avro_and_protobuf(host, kafka):
    schema = record(
        "Ride",
        at=logical("long", "timestamp-millis"),
        day=logical("int", "date"),
        fare=logical("bytes", "decimal", precision=6, scale=2),
        paid=[record("Card", last="int"), record("Cash", coins="boolean")],
    )
    at = datetime.datetime(2026, 1, 2, tzinfo=datetime.UTC)
    ride = {"at": at, "day": at.date(), "fare": decimal.Decimal("1.25"), "paid": {"coins": True}}
    message = proto(
        "enum Kind { CAR = 0; BIKE = 1; } uint32 small = 1; uint64 large = 2; Kind kind = 3; "
        "google.protobuf.Timestamp at = 4; google.protobuf.StringValue note = 5;"
    )
    sent = Proto(message.proto_schema.schema_text)["fleet.Ride"](
        small=2**32 - 1, large=2**64 - 1, kind="BIKE", at={"seconds": 1}, note={"value": "n"}
    )
    topic = kafka.topic()
    name = host.create(topic, message, avro(schema))
    kafka.send(
        topic,
        [
            {"key": b"\xff", "value": b"\xff"},
            {"key": datum(schema, ride), "value": sent.SerializeToString()},
        ],
    )
    paid = {"Card": None, "Cash": {"coins": True}}
    assert host.rows(name, 2, "key, value") == [
        (None, None),
        (
            {"at": "2026-01-02T00:00:00.000Z", "day": "2026-01-02", "fare": 1.25, "paid": paid},
            {
                "small": 2**32 - 1,
                "large": 2**64 - 1,
                "kind": "BIKE",
                "at": "1970-01-01T00:00:01.000Z",
                "note": "n",
            },
        ),
    ]


def test_a_registry_over_sasl_and_its_later_versions(host, kafka, topic, registry):
    user, secret = USER_INFO.split(":")
    host.secret("password", PASSWORD)
    reference = host.secret("registry", secret)
    host.sql(
        f"CREATE CONNECTION secure TYPE KAFKA OPTIONS (bootstrap_servers '{kafka.addresses['SASL_TLS']}', "
        "sasl_mechanism 'PLAIN', user 'alice', password secret('ops', 'password'), "
        f"schema_registry_url '{registry.url}', schema_registry_api_key '{user}', "
        f"schema_registry_api_secret {quoted(secret)})"
    )
    key_class = Proto('syntax = "proto3"; package fleet; message Key { int32 id = 1; }')[
        "fleet.Key"
    ]
    key = ProtobufSerializer(key_class, registry.client())(
        key_class(id=4), SerializationContext(topic, MessageField.KEY)
    )

    def framed(value, **more):
        schema = json.dumps(
            record("Ride", id="int", **{name: (["null", "int"], None) for name in more})
        )
        serializer = AvroSerializer(registry.client(), schema)
        return {
            "key": key,
            "value": serializer(
                {"id": value} | more, SerializationContext(topic, MessageField.VALUE)
            ),
        }

    def locator(side, kind):
        return e.SchemaLocator(
            e.SchemaLocatorFormat(kind), e.SchemaLocatorConfluentSchema(f"{topic}-{side}")
        )

    first = framed(1)
    schemas = e.SchemaRegistryConfig(
        reference, locator("key", "FORMAT_PROTOBUF"), locator("value", "FORMAT_AVRO")
    )
    secure = e.StreamConnectionConfig(uc_connection_name="secure")
    name = host.create(
        topic, schema_config=schemas, connection_config=secure, excluded_columns=["value.pin"]
    )
    kafka.send(topic, [first, "no frame"])
    assert host.rows(name, 2, "key.id, value") == [(4, {"id": 1}), (None, None)]
    kafka.send(topic, [framed(2, tip=5, pin=9)])
    assert host.rows(name, 3)[2] == {"id": 2}
    with pytest.raises(ValueError, match="follows a schema registry"):
        host.client.update_stream(name=name, schema_config=e.DirectSchemas(payload_schema=RIDE))

    host.stop(signal.SIGKILL)
    kafka.send(topic, [framed(3, tip=6, pin=9)])
    host.serve()
    assert host.rows(name, 4)[2:] == [{"id": 2, "tip": None}, {"id": 3, "tip": 6}]
    host.client.delete_stream(name=name)
    for file in (host.log, *filter(lambda path: path.is_file(), host.warehouse.rglob("*"))):
        if "secrets" not in file.parts:
            assert b"sesame" not in file.read_bytes(), file
            assert secret.encode() not in file.read_bytes(), file


def test_mutual_tls(host, kafka, topic, stores):
    shutil.copytree(stores, host.warehouse / "volumes/main/ops/tls")
    store, key = host.secret("store", STORE_PASSWORD), host.secret("key", KEY_PASSWORD)
    tls = e.MtlsConfig(
        "/Volumes/main/ops/tls/key.JKS", store, key, "/Volumes/main/ops/tls/trust.JKS", store
    )
    name = host.create(topic, connection_config=e.DirectMtlsConfig(kafka.addresses["MTLS"], tls))
    host.send(topic, {"rider": 1}, key="plain")
    assert host.rows(name, 1, "key, value.rider") == [("plain", 1)]


def test_updates_change_only_later_rows(host, topic):
    name = host.create(
        topic,
        json_schema(a="integer", b=json.loads(json_schema(c="string", d="string").json_schema)),
    )
    ride = {"a": 1, "b": {"c": "c", "d": "d"}, "new": 2, "pin": 3}
    host.send(topic, ride)
    host.rows(name, 1)
    with pytest.raises(ValueError, match="payload_schema"):
        host.client.update_stream(
            name=name, schema_config=e.DirectSchemas(payload_schema=json_schema(a="string"))
        )
    wider = json_schema(
        b=json.loads(json_schema(c="string", d="string").json_schema), new="integer", pin="integer"
    )
    host.update(
        name,
        schema_config=e.DirectSchemas(payload_schema=wider),
        excluded_columns=["value.pin", "value.b.c"],
    )
    host.send(topic, ride)
    assert host.rows(name, 2) == [
        {"a": 1, "b": {"c": "c", "d": "d"}, "new": None},
        {"a": None, "b": {"c": None, "d": "d"}, "new": 2},
    ]
    host.update(name, excluded_columns=[])
    host.send(topic, ride)
    assert host.rows(name, 3)[2] == ride | {"a": None}


TWO = record("R", a="int", b="string")


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (avro(TWO), avro(record("R", a="long", b="string")), None),
        (avro(TWO), avro(record("R", a="int")), None),
        (avro(TWO), avro(record("R", b="string")), "`b` is new, or in another place"),
        (avro(TWO), avro(record("R", a="int", b="string", c=("int", 1))), "`c` is new"),
        (
            avro(record("O", r=TWO, z="int")),
            avro(record("O", r=record("R", a="int"), z="int")),
            "`r.b` is removed",
        ),
        (avro(TWO), RIDE, "must keep its avro_schema"),
        (proto("int32 a = 1; string b = 2;"), proto("bool c = 3; int64 a = 1;"), None),
        (proto("int32 a = 1;"), proto("int32 a = 2;"), "changes its number"),
        (proto("int64 a = 1;"), proto("sint64 a = 1;"), "changes its type"),
        (
            proto("optional int32 a = 1;", syntax="proto2"),
            proto("required int32 b = 2;", syntax="proto2"),
            "required",
        ),
        (
            RIDE,
            e.SchemaConfig(
                json_schema='{"properties": {"x": {"type": "string"}}, "required": ["x"]}'
            ),
            "required",
        ),
    ],
)
def test_compatibility(host, topic, before, after, words):
    name = host.create(topic, before)
    change = {"schema_config": {"direct_schemas": {"payload_schema": after.as_dict()}}}
    status, answer = host.http("PATCH", f"{API}/streams/{name}", change)
    assert words in answer["message"] if words else status == 200, answer
    assert host.client.get_stream(name=name).schema_config.direct_schemas.payload_schema == (
        before if words else after
    )
    host.client.delete_stream(name=name)


def test_a_backfill_waits_for_an_hour_of_overlap_or_for_two_days(host, kafka, topic):
    start = now_millis()

    def history(table, rider, millis):
        host.sql(
            f"CREATE TABLE IF NOT EXISTS {table} "
            "(value STRUCT<kind: STRING, rider: INT>, stream_record_timestamp TIMESTAMP);"
            f"INSERT INTO {table} VALUES (struct('old', {rider}), timestamp_millis({millis}))"
        )

    def create(table):
        history(table, 1, start - HOUR_MILLIS)
        history(table, 2, start + HOUR_MILLIS - 1)
        source = e.StreamBackfillSource(f"main.default.{table}")
        return host.create(
            topic, ingestion={"backfill_source": source, "deduplication_columns": ["value.rider"]}
        )

    def state(name):
        return host.client.get_stream(name=name).status["backfill"]

    growing, stuck = create("growing"), create("stuck")
    host.send(topic, {"rider": 2, "kind": "live"}, timestamp=start)
    assert host.rows(growing, 1, "value.kind") == ["live"]
    history("growing", 3, start + HOUR_MILLIS)
    columns = "value.rider, record_source, kafka_offset"
    assert sorted(host.rows(growing, 3, columns)) == [
        (1, "backfill", None),
        (2, "stream", 0),
        (3, "backfill", None),
    ]
    host.until(lambda: state(growing), "DONE")
    assert state(stuck) == "WAITING"

    history("growing", 4, start)
    host.stop()
    host.serve(f"--clock-shift={2 * 86_400}")
    host.send(topic, {"rider": 9})
    assert sorted(host.rows(stuck, 3, "value.rider")) == [1, 2, 9]
    assert sorted(host.rows(growing, 4, "value.rider")) == [1, 2, 3, 9]
    host.stop()
    host.serve()


def source(**fields):
    return {"source_config": e.KafkaStreamConfig(e.KafkaSubscriptionMode(subscribe="t"), **fields)}


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"name": "two.parts"}, "`name` must be catalog.schema.name"),
        (
            {"source_config": e.KafkaStreamConfig(e.KafkaSubscriptionMode("{}", "t"))},
            "subscription_mode` needs exactly one",
        ),
        (
            source(extra_options={"kafka.sasl.jaas.config": "x"}),
            "extra_options.kafka.sasl.jaas.config` is not supported",
        ),
        ({"source_config": e.KinesisStreamConfig()}, "kinesis_stream_config` is not supported"),
        (
            {"connection_config": e.StreamConnectionConfig(uc_connection_name="none")},
            "uc_connection_name",
        ),
        ({"payload": None}, "needs payload_schema or key_schema"),
        ({"payload": e.SchemaConfig(json_schema="{")}, "json_schema`: the schema is not JSON"),
        ({"payload": json_schema(a={"$ref": "#"})}, "refers to itself"),
        ({"payload": avro(record("R", next=["null", "R"]))}, "avro_schema"),
        ({"payload": proto("int32 a = 1;", "Ride")}, "must include the package"),
        ({"payload": proto("fixed32 a = 1;")}, "fixed32"),
        ({"payload": proto("google.protobuf.Duration a = 1;")}, "Duration"),
        ({"payload": proto("map<int32, string> a = 1;")}, "keys are not strings"),
        ({"record_type_filter": "value.knid = 1"}, "record_type_filter"),
        ({"record_type_filter": "true) UNION SELECT (1"}, "record_type_filter"),
        ({"excluded_columns": ["value.none"]}, "excluded_columns[0]"),
        ({"excluded_columns": ["kafka_offset"]}, "under key or value"),
        (
            {
                "excluded_columns": ["value.at"],
                "ingestion": {"deduplication_columns": ["value.at"]},
            },
            "is an excluded column",
        ),
        (
            {"ingestion": {"backfill_source": e.StreamBackfillSource("main.default.untimed")}},
            "stream_record_timestamp",
        ),
        (
            {"ingestion_config": e.IngestionConfig(e.IngestionDestination("main.default.untimed"))},
            "exists already",
        ),
    ],
)
def test_a_wrong_definition_names_its_field_and_makes_nothing(host, change, words):
    host.sql("CREATE TABLE IF NOT EXISTS untimed (value STRING)")
    before = host.sql("SHOW TABLES"), host.column("SHOW STREAMS")
    with pytest.raises(ValueError) as caught:  # noqa: PT011
        host.create("t", **change)
    assert words in str(caught.value)
    assert (host.sql("SHOW TABLES"), host.column("SHOW STREAMS")) == before


def test_the_server_refuses_other_sites_and_wrong_calls(host):
    assert host.http("GET", f"{API}/streams", headers={"Origin": "http://example.com"})[0] == 403
    assert host.http("GET", f"{API}/streams", headers={"Host": "example.com"})[0] == 403
    assert host.http("GET", f"{API}/nothing")[0] == 404
    assert "not JSON" in host.http("POST", f"{API}/streams", b"{")[1]["message"]
    assert "nested" in host.http("POST", f"{API}/streams", b"[" * 100_000)[1]["message"]


def test_without_a_server_nothing_is_missed(host, topic):
    host.stop()
    host.write(
        "make.py",
        f"""
        from databricks.feature_engineering import FeatureEngineeringClient
        from databricks.feature_engineering.entities import *

        FeatureEngineeringClient().create_stream(
            name="main.default.early",
            source_config=KafkaStreamConfig(subscription_mode=KafkaSubscriptionMode(subscribe="{topic}")),
            connection_config=StreamConnectionConfig(uc_connection_name="the-bus"),
            schema_config=DirectSchemas(payload_schema=SchemaConfig(json_schema='{json.dumps(TIME)}')),
            ingestion_config=IngestionConfig(IngestionDestination("main.default.early_rows")),
        )
        """,
    )
    try:
        assert "no server is running" in host.call("python", "make.py")[1]
        host.send(topic, "2026-01-02T03:04:05Z")
    finally:
        host.serve()
    assert host.rows("early", 1) == ["2026-01-02T03:04:05.000Z"]
