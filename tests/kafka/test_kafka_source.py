"""Reading a real broker, in queries and in pipelines."""

import json
import random
import signal
import time

import pytest
from devkit.broker import free_ports
from harness import PATIENCE_SECONDS

TEXT = "CAST(value AS STRING) AS value"


def numbers(start, stop):
    return [str(n) for n in range(start, stop)]


def values(project, source):
    return project.column(f"SELECT {TEXT} FROM {source} ORDER BY topic, partition, offset")


def copy(project, source):
    project.define(
        f"CREATE STREAMING TABLE t AS SELECT {TEXT}, topic, partition, offset FROM STREAM {source}"
    )


def copied(project):
    project.run()
    return values(project, "t")


def test_columns_are_sparks(project, kafka, topic):
    headers = [("a", b"1"), ("a", None), ("é" * 20, b"")]
    kafka.send(
        topic,
        [
            {"key": b"k", "value": b"\xff\0" * 10, "timestamp": 1700000000123, "headers": headers},
            {"key": b"", "value": b"", "timestamp": 1},
            {"value": None, "timestamp": 2},
        ],
    )
    source = kafka.read(topic, includeHeaders="true")
    assert project.column(f"SELECT typeof(struct(*)) FROM {source} LIMIT 1") == [
        "struct<key:binary,value:binary,topic:string,partition:int,offset:bigint,timestamp:timestamp,"
        "timestampType:int,headers:array<struct<key:string,value:binary>>>"
    ]
    assert project.sql(
        "SELECT hex(key), hex(value), topic, partition, offset, unix_millis(timestamp), timestampType, "
        f"transform(headers, h -> array(h.key, hex(h.value))) FROM {source} ORDER BY offset"
    ) == [
        (
            "6B",
            "FF00" * 10,
            topic,
            0,
            0,
            1700000000123,
            0,
            [["a", "31"], ["a", None], ["é" * 20, ""]],
        ),
        ("", "", topic, 0, 1, 1, 0, None),
        (None, None, topic, 0, 2, 2, 0, None),
    ]
    assert "headers" not in project.records(f"SELECT * FROM {kafka.read(topic)}")[0]
    stamped = kafka.topic(config={"message.timestamp.type": "LogAppendTime"})
    kafka.send(stamped, ["x"], timestamp=5)
    query = f"SELECT timestampType, year(timestamp) > 2020 FROM {kafka.read(stamped)}"
    assert project.sql(query) == [(1, True)]


def test_every_codec_and_a_large_record(project, kafka):
    topic = kafka.topic(config={"max.message.bytes": "9000000"})
    for codec in ("gzip", "snappy", "lz4", "zstd"):
        kafka.send(topic, [codec * 50] * 100, {"compression.type": codec})
    kafka.send(topic, ["x" * 8_000_000], {"message.max.bytes": 9_000_000})
    query = f"SELECT length(value) AS n, count(*) FROM {kafka.read(topic)} GROUP BY 1 ORDER BY 1"
    assert project.sql(query) == [(150, 100), (200, 200), (300, 100), (8_000_000, 1)]


def test_batch_ranges(project, kafka):
    topic = kafka.topic(2)
    for partition in (0, 1):
        records = [{"value": f"{partition}:{n}", "timestamp": 1000 * (n + 1)} for n in range(4)]
        kafka.send(topic, records, partition=partition)

    def each(first, second):
        return json.dumps({topic: {"0": first, "1": second}})

    def read(**options):
        return " ".join(values(project, kafka.read(topic, **options)))

    assert read(startingOffsets=each(3, -2), endingOffsets=each(-1, 2)) == "0:3 1:0 1:1"
    assert read(startingTimestamp=1500, endingTimestamp=3000) == "0:1 1:1"
    assert (
        read(startingTimestamp=4000, startingOffsets="earliest", endingTimestamp=9000) == "0:3 1:3"
    )
    by_time = {"startingOffsetsByTimestamp": each(4000, 9000)}
    assert read(**by_time, startingOffsetsByTimestampStrategy="latest") == "0:3"
    assert read(endingOffsetsByTimestamp=each(1, 1001)) == "1:0"
    assert read(endingOffsets=each(0, 9), failOnDataLoss="false") == "1:0 1:1 1:2 1:3"
    assert values(project, kafka.read(assign=json.dumps({topic: [1]})))[0] == "1:0"
    for options, words in [
        (by_time, f"{topic}-1 has no record at or after the time 9000"),
        ({"startingOffsets": json.dumps({topic: {"0": 1}})}, f"{topic}-0, {topic}-1"),
        ({"startingOffsets": each(3, 0), "endingOffsets": each(2, 1)}, "offset 3 back to 2"),
        ({"endingOffsets": each(0, 9)}, "up to offset 9, and it ends at 4"),
    ]:
        assert words in project.fails("sql", f"SELECT * FROM {kafka.read(topic, **options)}")


def test_long_and_many_partitions_arrive_whole_and_in_order(project, kafka):
    topic = kafka.topic(40)
    kafka.send(topic, numbers(0, 700_000), partition=7)
    kafka.send(topic, [{"value": "0", "partition": n} for n in range(40) if n != 7])
    copy(project, kafka.read(topic, startingOffsets="earliest"))
    project.run()
    assert project.sql(
        "SELECT count(*), count(DISTINCT partition, offset), count_if(value = offset) FROM t"
    ) == [(700_039,) * 3]


def test_a_stream_starts_at_the_end_once(project, kafka, topic):
    kafka.send(topic, ["old"])
    copy(project, kafka.read(topic))
    assert copied(project) == []
    kafka.send(topic, ["new"])
    assert copied(project) == ["new"]
    version = project.delta("t").version()
    copy(project, kafka.read(topic, startingOffsets="earliest"))
    assert copied(project) == ["new"]
    assert project.delta("t").version() == version
    project.run("--full-refresh-all")
    assert values(project, "t") == ["old", "new"]


def test_epochs_share_their_limit_by_backlog(project, kafka):
    topic = kafka.topic(3)
    for partition, count in enumerate((60, 30, 1)):
        kafka.send(topic, numbers(0, count), partition=partition)
    copy(project, kafka.read(topic, startingOffsets="earliest", maxOffsetsPerTrigger=30))
    assert copied(project) == numbers(0, 60) + numbers(0, 30) + ["0"]
    first = min(
        commit["version"]
        for commit in project.delta("t").history()
        if commit["operation"] == "STREAMING UPDATE"
    )
    query = f"SELECT count(*) FROM t VERSION AS OF {first} GROUP BY partition ORDER BY partition"
    assert project.column(query) == [19, 9, 1]


def test_new_partitions_and_topics_are_read_from_their_start(project, kafka, topic):
    kafka.send(kafka.create(f"not-{topic}"), ["other"])
    copy(project, kafka.read(subscribePattern=f"{topic}(-\\d)?"))
    assert copied(project) == []
    kafka.grow(topic, 2)
    kafka.send(topic, ["partition"], partition=1)
    kafka.send(kafka.create(f"{topic}-1"), ["topic"])
    assert copied(project) == ["partition", "topic"]
    copy(project, kafka.read(f"{topic}, {topic}-1,not-{topic}"))
    assert copied(project) == ["other", "partition", "topic"]
    copy(project, kafka.read(topic))
    assert "no longer subscribed" in project.fails("run")


@pytest.mark.parametrize("limit", [1, 3, 1000])
def test_transactions(project, kafka, topic, limit):
    rng, committed, sent = random.Random(limit), [], []
    producer = kafka.producer({"transactional.id": topic})
    producer.init_transactions()
    producer.list_topics(topic)
    for step in range(7):
        producer.begin_transaction()
        records = [f"{step}.{n}" for n in range(rng.randint(1, 3))]
        for record in records:
            producer.produce(topic, record)
        producer.flush()
        sent += records
        if step in (0, 3, 4):
            committed += records
            producer.commit_transaction()
        elif step < 6:
            producer.abort_transaction()
    assert values(project, kafka.read(topic)) == sent
    options = {"kafka_isolation_level": "read_committed", "maxOffsetsPerTrigger": limit}
    copy(project, kafka.read(topic, startingOffsets="earliest", **options))
    assert copied(project) == committed
    producer.commit_transaction()
    kafka.messages(topic)
    deadline = time.monotonic() + PATIENCE_SECONDS
    while copied(project) == committed and time.monotonic() < deadline:
        pass
    assert values(project, "t") == committed + records


def test_gaps_of_compaction_are_no_loss(project, kafka):
    eager = {"cleanup.policy": "compact", "segment.ms": "1", "min.cleanable.dirty.ratio": "0"}
    topic = kafka.topic(config=eager)
    kafka.send(topic, [{"key": str(n) if n % 10 == 4 else "k", "value": str(n)} for n in range(50)])
    # A later time closes the segment, which lets it be compacted.
    kafka.send(topic, ["50"], key="last", timestamp=int(time.time() * 1000) + 1000)
    kept = ["4", "14", "24", "34", "44", "49", "50"]
    deadline = time.monotonic() + PATIENCE_SECONDS
    while kafka.values(topic) != kept and time.monotonic() < deadline:
        time.sleep(0.1)
    copy(project, kafka.read(topic, startingOffsets="earliest", maxOffsetsPerTrigger=7))
    assert copied(project) == kept


def test_expired_offsets(project, kafka, topic):
    kafka.send(topic, numbers(0, 2))
    copy(project, kafka.read(topic, startingOffsets="earliest"))
    project.run()
    kafka.send(topic, numbers(2, 8))
    kafka.expire(topic, 6)
    words = f"offsets 2 to 5 of {topic}-0 expired"
    error = project.fails("run")
    assert all(part in error for part in ("KAFKA_DATA_LOSS", words, "failOnDataLoss"))
    copy(project, kafka.read(topic, failOnDataLoss="false"))
    assert words in project.run()
    assert values(project, "t") == ["0", "1", "6", "7"]

    start = json.dumps({topic: {"0": 2}})
    assert words in project.fails(
        "sql", f"SELECT * FROM {kafka.read(topic, startingOffsets=start)}"
    )
    lenient = kafka.read(topic, startingOffsets=start, failOnDataLoss="false")
    assert values(project, lenient) == ["6", "7"]


def test_a_topic_that_was_deleted_or_made_again(project, kafka, topic):
    kafka.send(topic, numbers(0, 3))
    copy(project, kafka.read(topic, startingOffsets="earliest"))
    project.run()
    kafka.delete(topic)
    assert "KAFKA_DATA_LOSS.PARTITIONS_DELETED" in project.fails("run")
    kafka.create(topic)
    again = [f"again {n}" for n in range(5)]
    kafka.send(topic, again)
    assert "KAFKA_DATA_LOSS.TOPIC_REPLACED" in project.fails("run")
    with project.start("plan") as plan:
        said = "".join(plan.communicate())
    assert all(part in said for part in (f"{topic} is not the one", "failOnDataLoss"))
    assert "is not the one that was read" in project.fails("run", "--full-refresh-all")
    copy(project, kafka.read(topic, failOnDataLoss="false"))
    project.run()
    copy(project, kafka.read(topic))
    kafka.send(topic, ["last"])
    assert sorted(copied(project)) == ["0", "1", "2", *again, "last"]
    report = json.loads(project.events("t", "stream_progress")[-1]["progress_json"])
    assert report["sources"][0]["endOffset"] == {topic: {"0": 6}}


def test_a_topic_that_is_made_again_under_a_running_flow(project, kafka, topic):
    kafka.send(topic, numbers(0, 2))
    copy(project, kafka.read(topic, startingOffsets="earliest", failOnDataLoss="false"))
    with project.running("--conf", "pipelines.trigger.interval=100 milliseconds") as run:
        run.until(lambda: values(project, "t"), ["0", "1"])
        run.process.send_signal(signal.SIGSTOP)
        kafka.delete(topic)
        kafka.send(kafka.create(topic), numbers(2, 6))
        run.process.send_signal(signal.SIGCONT)
        run.until(lambda: sorted(set(values(project, "t"))), numbers(0, 6))


@pytest.mark.parametrize(
    "options",
    [
        {"kafka_request_timeout_ms": 600_000, "kafka_reconnect_backoff_ms": 5000},
        {"kafka_connections_max_idle_ms": -1, "kafka_metadata_max_age_ms": 86_400_000},
        {"kafka_fetch_max_bytes": 500_000, "kafka_max_request_size": 2**31 - 1},
        {"kafka_max_partition_fetch_bytes": 2**31 - 1, "kafka_fetch_max_bytes": 2**31 - 1},
        {"kafka_fetch_min_bytes": 0, "kafka_retry_backoff_ms": 0},
    ],
)
def test_values_that_only_the_java_client_has_in_range(project, kafka, topic, options):
    kafka.send(topic, ["x"])
    assert values(project, kafka.read(topic, **options)) == ["x"]


@pytest.mark.parametrize("as_column", [False, True])
def test_a_sink_keeps_its_batches_within_a_topics_limit(project, kafka, as_column):
    topic = kafka.topic(config={"max.message.bytes": "20000"})
    project.sql(
        f"CREATE TABLE source AS SELECT lpad(string(id), 200, 'x') AS value, '{topic}' AS topic "
        "FROM range(5000)"
    )
    option = "" if as_column else f", topic '{topic}'"
    project.define(f"""
        CREATE SINK out USING kafka OPTIONS (`kafka.bootstrap.servers` '{kafka.servers}'{option});
        CREATE FLOW send AS INSERT INTO out BY NAME SELECT * FROM STREAM(source)""")
    project.run()
    assert sorted(kafka.values(topic)) == sorted(n.rjust(200, "x") for n in numbers(0, 5000))


def test_a_missing_topic_is_named(project, kafka, topic):
    assert "has no topic absent" in project.fails("sql", f"SELECT * FROM {kafka.read('absent')}")
    copy(project, kafka.read(assign=json.dumps({topic: [0, 5]})))
    assert f"has no partition {topic}-5" in project.fails("run")


def test_python_reads_batches_and_streams(project, kafka, topic):
    kafka.send(topic, ['{"n": 1}', '{"n": 2}'])
    project.write(
        "p.py",
        f"""
        from pyspark import pipelines as dp
        from pyspark.sql.functions import col, from_json

        def load(reader):
            reader = reader.format("kafka").option("kafka.bootstrap.servers", "{kafka.servers}")
            records = reader.options(subscribe="{topic}", startingOffsets="earliest").load()
            return records.select(from_json(col("value").cast("string"), "n INT").n.alias("n"))

        dp.table(name="streamed")(lambda: load(spark.readStream))
        dp.materialized_view(name="whole")(lambda: load(spark.read))
        """,
    )
    project.run()
    kafka.send(topic, ['{"n": 3}'])
    project.run()
    for table in ("streamed", "whole"):
        assert project.column(f"SELECT n FROM {table} ORDER BY n") == [1, 2, 3]


def test_an_unreachable_broker_is_named(project):
    address = f"127.0.0.1:{free_ports(1)[0]}"
    copy(project, f"read_kafka(bootstrapServers => '{address}', subscribe => 'a')")
    project.call("dry-run")
    error = project.fails("run")
    assert all(part in error for part in ("KAFKA_UNAVAILABLE", address, "Connection refused"))


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("read_kafka(subscribe => 'a')", "kafka.bootstrap.servers"),
        ("read_kafka('a')", "arguments without a name"),
        ("read_kafka({})", "exactly one of"),
        ("read_kafka({}, subscribe => 'a', assign => '{{}}')", "exactly one of"),
        ("read_kafka({}, subscribe => ' , ')", "no Kafka topic is named"),
        ("read_kafka({}, subscribe => 'a b')", "'a b' cannot be the name of a topic"),
        ("read_kafka({}, subscribePattern => 'a)(')", "a)("),
        ("""read_kafka({}, assign => '{{"a": [-1]}}')""", "`assign` must be like"),
        ("read_kafka({}, subscribe => 'a', startingOffsets => 'first')", "earliest, latest or"),
        ("read_kafka({}, subscribe => 'a', startingOffsets => 'latest')", "cannot be latest"),
        ("read_kafka({}, subscribe => 'a', endingOffsets => 'earliest')", "cannot be earliest"),
        ("STREAM read_kafka({}, subscribe => 'a', endingOffsets => 'latest')", "has no end"),
        ("read_kafka({}, subscribe => 'a', maxOffsetsPerTrigger => 0)", "at least 1"),
        ("read_kafka({}, subscribe => 'a', maxTriggerDelay => 'soon')", "a time such as"),
        ("read_kafka({}, subscribe => 'a', `kafka.auto.offset.reset` => 'x')", "startingOffsets"),
        ("read_kafka({}, subscribe => 'a', `kafka.value.deserializer` => 'x')", "cast them"),
        ("read_kafka({}, subscribe => 'a', `databricks.serviceCredential` => 'x')", "UNSUPPORTED"),
        ("read_kafka({}, subscribe => 'a', `kafka.isolation.level` => 'x')", "isolation.level"),
    ],
)
def test_wrong_options(project, source, words):
    query = "SELECT * FROM " + source.format("bootstrapServers => '127.0.0.1:1'")
    assert words in project.fails("sql", query)


def test_options_without_effect(project, kafka, topic):
    usual = {
        "kafka_session_timeout_ms": 1,
        "kafka_request_timeout_ms": 60000,
        "kafka_group_id": "g",
    }
    assert (
        project.call("sql", f"SELECT * FROM {kafka.read(topic, **usual, minPartitions=9)}")[1] == ""
    )
    misspelt = kafka.read(topic, startingOffset="earliest")
    assert "did you mean `startingOffsets`" in project.fails("sql", f"SELECT * FROM {misspelt}")
    source = kafka.read(topic, kafka_fetch_mean_bytes=1, odd=1)
    warnings = project.call("sql", f"SELECT * FROM {source}")[1]
    assert "`odd` is unknown" in warnings
    assert "`kafka.fetch.mean.bytes` is unknown" in warnings
