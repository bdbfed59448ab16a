"""Records that Confluent's own serializers frame, with a stand-in for their registry."""

import json
import ssl

import pytest
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from devkit.broker import HOST
from formats.samples import Proto, datum, literal, record, table_of
from services import schema_registry
from services.certificates import Identity
from services.kafka import PASSWORD

V1 = record("Ride", id="int", city="string")
V2 = record("Ride", id="int", city="string", tip=(["null", "double"], None))
CONTEXT = SerializationContext("rides", MessageField.VALUE)


def avro(registry, schema, value):
    return AvroSerializer(registry.client(), json.dumps(schema))(value, CONTEXT)


def protobuf(registry, message):
    return ProtobufSerializer(type(message), registry.client())(message, CONTEXT)


def query(registry, records, function="from_avro", **options):
    call = f"{function}(b, NULL, {registry.map('rides-value', **options)})"
    return f"SELECT {call} FROM {table_of(records)} ORDER BY n"


def test_each_record_is_read_by_its_own_schema_as_the_latest(project, registry):
    latest = record("Ride", id="long", town="string", tip="double", paid=("boolean", True))
    records = [
        avro(registry, V1, {"id": 1, "city": "Oslo"}),
        avro(registry, latest, {"id": 2**40, "town": "Bern", "tip": 1.5, "paid": False}),
    ]
    by_guid = b"\1" + schema_registry.guid_of(1).bytes + records[0][5:]
    registry.paths.clear()
    first = {"id": 1, "town": None, "tip": None, "paid": True}
    second = {"id": 2**40, "town": "Bern", "tip": 1.5, "paid": False}
    assert project.column(query(registry, [*records * 50, by_guid])) == [first, second] * 50 + [
        first
    ]
    assert registry.paths.count("/schemas/ids/1?subject=rides-value") == 1
    assert (
        "not read, as the schema 2 of 'rides-value' lacks them: city"
        in project.call("sql", query(registry, records))[1]
    )


def test_ids_and_references_count_within_the_subjects_context(project, registry):
    other = schema_registry.Registry()
    registry.contexts[":.prod:"] = other
    registry.register("amount", record("Amount", whole="long", cents="long"))
    registry.register("pay", record("Pay", cents="long", account="long"))
    other.register("amount", record("Amount", cents="long"))
    reference = {"name": "Amount", "subject": "amount", "version": 1}
    other.register("pay", record("Pay", account="long", paid="Amount"), references=[reference])
    call = f"from_avro(X'00000000020E64', NULL, {registry.map(':.prod:pay')})"
    assert project.column(f"SELECT {call}") == [{"account": 7, "paid": {"cents": 50}}]


@pytest.mark.parametrize("subject", ["shop.Payment", "my-topic-shop.Payment"])
def test_a_subject_may_name_a_message_that_is_not_the_first(project, registry, subject):
    messages = "message Money { int32 cents = 1; } message Payment { string user = 1; }"
    registry.register(subject, f'syntax = "proto3"; package shop; {messages}', "PROTOBUF")
    call = f"from_protobuf(X'000000000102020A03616E6E', {registry.map(subject)})"
    assert project.column(f"SELECT {call}") == [{"user": "ann"}]


def test_avro_references_and_odd_subjects(project, registry):
    place = record("geo.Place", name="string")
    registry.register("geo/..", place)
    stop = record("geo.Stop", at="geo.Place")
    registry.register(
        "stop", stop, references=[{"name": "geo.Place", "subject": "geo/..", "version": 1}]
    )
    ride = record("Ride", first="geo.Stop", last="geo.Place")
    number = registry.register(
        "rides-value", ride, references=[{"name": "geo.Stop", "subject": "stop", "version": 1}]
    )
    framed = bytes([0, 0, 0, 0, number]) + datum("string", "a") + datum("string", "b")
    assert project.column(query(registry, [framed])) == [
        {"first": {"at": {"name": "a"}}, "last": {"name": "b"}}
    ]


@pytest.mark.parametrize(
    ("schema", "value", "sql"),
    [
        (V1, {"id": 1, "city": "Oslo"}, "named_struct('city', 'Oslo', 'id', 1)"),
        ("bytes", b"raw", "X'726177'"),
    ],
)
def test_to_avro_frames_as_confluent_does(project, registry, schema, value, sql):
    framed = avro(registry, schema, value)
    call = f"to_avro({sql}, NULL, {registry.map('rides-value')})"
    assert project.column(f"SELECT hex({call})") == [framed.hex().upper()]
    again = f"to_avro(from_avro({call}, NULL, {registry.map('rides-value')}), NULL, {registry.map('rides-value')})"
    assert project.column(f"SELECT hex({again})") == [framed.hex().upper()]


def test_protobuf_with_references_and_message_indexes(project, registry):
    proto = Proto(
        """syntax = "proto3"; import "geo.proto"; import "google/protobuf/timestamp.proto";
        message Ride { int32 id = 1; Place at = 2; google.protobuf.Timestamp time = 3; }
        message Outer { message Inner { string note = 1; } }""",
        geo='syntax = "proto3"; message Place { string name = 1; }',
    )
    ride = protobuf(registry, proto["Ride"](id=1, at={"name": "Oslo"}))
    inner = protobuf(registry, proto["Outer.Inner"](note="hi"))
    assert inner[5:8] == bytes([4, 2, 0])
    both = query(registry, [ride, inner], "from_protobuf", mode="PERMISSIVE")
    assert project.column(both) == [{"id": 1, "at": {"name": "Oslo"}, "time": None}, None]
    assert "another message than Ride" in project.fails(
        "sql", query(registry, [inner], "from_protobuf")
    )
    options = registry.map("rides-value", schema_registry_protobuf_name="Outer.Inner")
    again = f"to_protobuf(from_protobuf({literal(inner)}, {options}), {options})"
    assert project.column(f"SELECT hex({again})") == [inner.hex().upper()]


def test_an_outage_is_retried_and_never_gives_null(project, registry):
    records = [avro(registry, V1, {"id": 1, "city": "Oslo"})]
    statement = query(registry, records, mode="PERMISSIVE")
    failures = [(503, ""), (429, ""), (500, "")]
    registry.outage = lambda path: "/ids/" in path and failures and failures.pop()
    assert project.column(statement) == [{"id": 1, "city": "Oslo"}]
    for failure, words in {
        (503, ""): "UNAVAILABLE",
        (404, "<html>"): "BAD_ANSWER",
        (403, ""): "DENIED",
    }.items():
        registry.outage = lambda path, failure=failure: "/ids/" in path and failure
        assert words in project.fails("sql", statement)


def test_records_that_name_no_schema(project, registry):
    good = avro(registry, V1, {"id": 1, "city": "Oslo"})
    records = [b"", b"{}", b"\0\0\0\0\x09", b"\0\0\0\0\x09", good]
    assert [row["id"] for row in project.column(query(registry, records, mode="PERMISSIVE"))] == [
        None
    ] * 4 + [1]
    assert registry.paths.count("/schemas/ids/9") == 1
    assert "has no AVRO schema 9" in project.fails("sql", query(registry, records[2:]))
    assert "holds AVRO schemas" in project.fails("sql", query(registry, records, "from_protobuf"))
    assert "no subject 'other'" in project.fails(
        "sql", f"SELECT from_avro(X'', NULL, {registry.map('other')})"
    )


def test_credentials_are_sent_and_shown_nowhere(project, registry):
    framed = literal(avro(registry, V1, {"id": 1, "city": "Oslo"}))
    address = registry.url.replace("//", "//key:s3cr3t%2F%2B@")
    call = f"from_avro({framed}, NULL, map('schema.registry.subject', 'rides-value', 'schema.registry.address', '%s'%s))"
    for statement in (f"SELECT {call % (address, '')}", query(registry, [b"\0\0\0\0\1\2\0"])):
        assert project.column(statement)[0]["id"] == 1
        assert "s3cr3t" not in str(
            project.call("sql", statement) + project.call("sql", f"EXPLAIN {statement}")
        )
    registry.authorization = "Bearer t0ken"
    refusal = project.fails("sql", f"SELECT {call % (address, '')}")
    assert "SCHEMA_REGISTRY_ACCESS_DENIED" in refusal
    assert "s3cr3t" not in refusal.splitlines()[0]
    token = ", 'confluent.schema.registry.bearer.auth.token', 't0ken'"
    assert project.column(f"SELECT {call % (registry.url, token)}.id") == [1]


def test_tls_in_both_directions(project):
    authority = Identity("authority")
    own, client = Identity("registry", authority, HOST), Identity("client", authority)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cadata=authority.certificate_pem())
    tls.load_cert_chain(project.write("own.pem", own.key_pem() + own.certificate_pem()))
    tls.verify_mode = ssl.CERT_REQUIRED
    project.write("trust.pem", authority.certificate_pem())
    project.write("key.pem", client.key_pem("pass") + client.certificate_pem())
    stores = {
        "confluent_schema_registry_ssl_keystore_location": "key.pem",
        "confluent_schema_registry_ssl_key_password": "pass",
    }
    with schema_registry.running(tls) as registry:
        registry.register("rides-value", '"int"')
        assert "certificate" in project.fails("sql", query(registry, [b"\0\0\0\0\1\2"], **stores))
        stores["confluent_schema_registry_ssl_truststore_location"] = "trust.pem"
        assert project.column(query(registry, [b"\0\0\0\0\1\2"], **stores)) == [1]


def messages(registry, kind):
    """A record for each change: add, rename, drop and widen."""
    steps = [
        {"id": ("int", 1, 1), "city": ("string", 2, "Oslo")},
        {"id": ("int", 1, 2), "city": ("string", 2, "Bern"), "tip": ("double", 3, 1.5)},
        {"id": ("int", 1, 3), "town": ("string", 2, "Graz"), "tip": ("double", 3, 2.5)},
        {"id": ("int", 1, 4), "town": ("string", 2, "Linz")},
        {"id": ("long", 1, 2**40), "town": ("string", 2, "Pisa")},
    ]
    for fields in steps:
        values = {name: value for name, (_, _, value) in fields.items()}
        if kind == "avro":
            yield avro(
                registry,
                record("Ride", **{name: field[0] for name, field in fields.items()}),
                values,
            )
            continue
        types = {"int": "int32", "long": "int64"}
        lines = (
            f"{types.get(of, of)} {name} = {number};" for name, (of, number, _) in fields.items()
        )
        proto = Proto(f'syntax = "proto3"; message Ride {{ {" ".join(lines)} }}')
        number = registry.register("rides-value", proto.text, "PROTOBUF")
        yield bytes([0, 0, 0, 0, number, 0]) + proto["Ride"](**values).SerializeToString()


@pytest.mark.parametrize("kind", ["avro", "protobuf"])
def test_a_continuous_flow_follows_the_subject(project, registry, kind):
    options = registry.map("rides-value", avroSchemaEvolutionMode="restart")
    project.define(f"""
        CREATE STREAMING TABLE rides TBLPROPERTIES (delta.enableTypeWidening = true) AS SELECT r.* FROM (
          SELECT from_{kind}(content, NULL, {options}) AS r FROM STREAM read_files('in', format => 'binaryFile'))
    """)
    records = messages(registry, kind)
    project.write("in/0", next(records))
    with project.running() as update:
        update.until(lambda: project.sql("SELECT count(*) FROM rides"), [(1,)])
        for count, framed in enumerate(records, 2):
            project.write("draft", framed).rename(project.folder / f"in/{count}")
            update.until(lambda: project.sql("SELECT count(*) FROM rides"), [(count,)])
    assert project.sql("SELECT id, city, tip, town FROM rides ORDER BY id") == [
        (1, "Oslo", None, None),
        (2, "Bern", 1.5, None),
        (3, None, 2.5, "Graz"),
        (4, None, None, "Linz"),
        (2**40, None, None, "Pisa"),
    ]
    avro(
        registry, record("Ride", id="string"), {"id": "x"}
    ) if kind == "avro" else registry.register(
        "rides-value", 'syntax = "proto3"; message Ride { string id = 1; }', "PROTOBUF"
    )
    assert "--full-refresh rides" in project.fails("run")


RIDES_PROGRAM = """
    import sys
    from pyspark.sql.avro.functions import from_avro
    from pyspark.sql.functions import col

    servers, topic, jaas, url, user_info = sys.argv[1:]
    spark.conf.set("spark.databricks.delta.schema.autoMerge.enabled", value=True)
    records = (
        spark.readStream.format("kafka")
        .option("kafka.bootstrap.servers", servers)
        .option("subscribe", topic)
        .option("startingOffsets", "earliest")
        .option("kafka.security.protocol", "SASL_SSL")
        .option("kafka.sasl.mechanism", "PLAIN")
        .option("kafka.sasl.jaas.config", jaas)
        .load()
    )
    options = {
        "confluent.schema.registry.basic.auth.credentials.source": "USER_INFO",
        "confluent.schema.registry.basic.auth.user.info": user_info,
        "avroSchemaEvolutionMode": "restart",
        "mode": "FAILFAST",
    }
    parsed = from_avro(
        data=col("value"), jsonFormatSchema=None, subject="rides-value", schemaRegistryAddress=url, options=options
    )
    query = (
        records.select(parsed.alias("r"), "timestamp")
        .select("r.*", "timestamp")
        .writeStream.format("delta")
        .outputMode("append")
        .option("checkpointLocation", "/Volumes/main/default/checkpoints/rides")
        .option("mergeSchema", "true")
        .option("ignoreChanges", "true")
        .trigger(availableNow=True)
        .toTable("main.default.rides")
    )
    query.awaitTermination()
"""


def test_a_standalone_query_over_sasl_ssl_stops_for_a_new_schema_and_goes_on(
    project, registry, kafka, topic, monkeypatch
):
    monkeypatch.setenv(
        "SSL_CERT_FILE", str(project.write("trust.pem", kafka.authority.certificate_pem()))
    )
    module = "kafkashaded.org.apache.kafka.common.security.plain.PlainLoginModule"
    jaas = f"{module} required username='alice' password={literal(PASSWORD)};"
    script = project.write("rides.py", RIDES_PROGRAM)
    command = [
        "python",
        script,
        kafka.addresses["SASL_TLS"],
        topic,
        jaas,
        registry.url,
        schema_registry.USER_INFO,
    ]
    kafka.send(topic, [avro(registry, V1, {"id": 1, "city": "Oslo"})])
    project.call(*command)
    assert project.sql("SELECT * EXCEPT (timestamp) FROM rides") == [(1, "Oslo")]

    # The query is planned before the registry shows the new schema.
    kafka.send(
        topic,
        [
            avro(registry, V2, {"id": 2, "city": "Bern", "tip": 1.5}),
            avro(registry, V1, {"id": 3, "city": "Graz"}),
        ],
    )
    registry.paths.clear()
    registry.outage = lambda path: (
        path.endswith("latest")
        and "/schemas/ids/2?subject=rides-value" not in registry.paths
        and (200, json.dumps(registry.version("rides-value", 1)))
    )
    assert "UNKNOWN_FIELD_EXCEPTION" in project.fails(*command)
    assert project.sql("SELECT count(*) FROM rides") == [(1,)]
    project.call(*command)
    assert project.sql("SELECT id, city, tip, timestamp IS NOT NULL FROM rides ORDER BY id") == [
        (1, "Oslo", None, True),
        (2, "Bern", 1.5, True),
        (3, "Graz", None, True),
    ]

    kafka.send(topic, [b"not framed"])
    assert f"{topic}, partition 0, offset 3" in project.fails(*command)
