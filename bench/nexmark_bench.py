"""Nexmark from Kafka, beside Flink."""

import re
import statistics
import subprocess

import duckdb
import flink
from confluent_kafka import Producer
from devkit.broker import Broker
from measure import lead, measure, target
from nexmark_queries import QUERIES, Query
from warehouse import Programs, Warehouse

EVENTS, FEW_EVENTS, PARTITIONS = 2_000_000, 20_000, 2
RUNS = 3
KINDS = {
    "person": "id BIGINT, name STRING, email STRING, card STRING, city STRING, state STRING",
    "auction": "id BIGINT, item STRING, description STRING, initial_bid BIGINT, reserve BIGINT,"
    " expires TIMESTAMP, seller BIGINT, category BIGINT",
    "bid": "auction BIGINT, bidder BIGINT, price BIGINT, channel STRING, url STRING",
}
# Nexmark's mix: of 50 events one is a person and three are auctions, at 10,000 events a second. Half
# the bids go to a hot auction, and three in four bids and auctions come from a hot person.
GENERATOR = """
CREATE MACRO pad(i, n) AS left(repeat(md5(i::VARCHAR), 16), n);
CREATE MACRO pick(i, salt, n) AS (hash(i, salt) % n)::BIGINT;
CREATE MACRO moment(millis) AS strftime(TIMESTAMP '2026-01-01' + to_milliseconds(millis), '%Y-%m-%d %H:%M:%S.%g');
CREATE MACRO recent(i, salt, last, hot, n) AS
  CASE WHEN pick(i, salt, hot) > 0 THEN last // 100 * 100 ELSE greatest(0, last - pick(i, -salt, n)) END;
SELECT CASE
  WHEN i % 50 = 0 THEN {{kind: 'person', ts: moment(i // 10), person: {{
    id: i // 50, name: pad(i, 12), email: pad(i, 7) || '@example.com', card: pad(-i, 19), city: 'city ' || pick(i, 1, 10),
    state: ['AZ', 'CA', 'ID', 'OR', 'WA', 'WY'][1 + pick(i, 2, 6)], extra: pad(i, 120)}}}}::JSON
  WHEN i % 50 < 4 THEN {{kind: 'auction', ts: moment(i // 10), auction: {{
    id: i // 50 * 3 + i % 50 - 1, item: pad(i, 12), description: pad(-i, 50), initial_bid: pick(i, 1, 1000000),
    reserve: pick(i, 2, 2000000), expires: moment(i // 10 + 1 + pick(i, 3, 333)),
    seller: recent(i, 4, i // 50, 4, 1000), category: 10 + pick(i, 5, 5), extra: pad(i, 390)}}}}::JSON
  ELSE {{kind: 'bid', ts: moment(i // 10), bid: {{
    auction: recent(i, 1, i // 50 * 3 + 2, 2, 100), bidder: recent(i, 2, i // 50, 4, 1000), price: pick(i, 3, 100000000),
    channel: 'channel-' || pick(i, 4, 10000), url: 'https://example.com/' || pad(-i, 30), extra: pad(i, 68)}}}}::JSON
  END FROM range({count}) AS t(i)
"""
# Moves every watermark past the real events. Results with its negative id are not compared.
LAST = '{{"kind": "{0}", "ts": "2027-01-01 00:00:00", "{0}": {{"id": -1, "auction": -1, "bidder": -1, "seller": -2}}}}'
CHECKSUM = "SELECT count(*), sum(x), sum(y) FROM {} WHERE x >= 0"


def load(broker: Broker, count: int) -> str:
    topic = broker.create(f"nexmark-{count}", PARTITIONS)
    producer = Producer({"bootstrap.servers": broker.servers, "linger.ms": 50})
    rows = duckdb.connect().execute(GENERATOR.format(count=count))
    while some := rows.fetchmany(50_000):
        for number, (event,) in enumerate(some):
            producer.produce(topic, event, partition=number % PARTITIONS)
        producer.flush()
    for kind in KINDS:
        producer.produce(topic, LAST.format(kind), partition=0)
    producer.flush()
    return topic


def with_headrace(programs: Programs, servers: str, topic: str, query: Query) -> tuple[float, str]:
    statements = [
        f"""CREATE TEMPORARY VIEW {kind} AS SELECT * FROM (SELECT e.{kind}.*, e.ts FROM (
              SELECT from_json(CAST(value AS STRING),
                               'kind STRING, ts TIMESTAMP, {kind} STRUCT<{fields}, extra STRING>') AS e
              FROM STREAM read_kafka(bootstrapServers => '{servers}', subscribe => '{topic}',
                                     startingOffsets => 'earliest'))
            WHERE e.kind = '{kind}') WATERMARK ts DELAY OF INTERVAL 4 SECONDS"""
        for kind, fields in KINDS.items()
    ]
    for name, text in query.streams.items():
        streams = re.sub(rf"(FROM|JOIN) ({'|'.join(KINDS)})\b", r"\1 STREAM(\2)", text)
        statements.append(f"CREATE STREAMING TABLE {name} AS {streams}")
    if query.view:
        statements.append(f"CREATE MATERIALIZED VIEW result AS {query.view}")
    house = Warehouse(programs, "nexmark")
    seconds = house.run(house.define(";\n".join(statements))).seconds
    return seconds, house.sql(CHECKSUM.format("result")).split()[1]


def flink_job(servers: str, topic: str, query: str, sink: str) -> str:
    members = ", ".join(f"{kind} ROW<{fields}, extra STRING>" for kind, fields in KINDS.items())
    views = (
        f"CREATE VIEW {kind} AS SELECT {', '.join(f'e.{kind}.{name}' for name in names)}, ts "
        f"FROM events e WHERE kind = '{kind}';"
        for kind, fields in KINDS.items()
        for names in [[field.split()[0] for field in fields.split(",")] + ["extra"]]
    )
    return f"""
        CREATE TABLE events (kind STRING, ts TIMESTAMP(3), {members.replace("TIMESTAMP", "TIMESTAMP(3)")},
          WATERMARK FOR ts AS ts - INTERVAL '4' SECOND)
        WITH ('connector' = 'kafka', 'topic' = '{topic}', 'format' = 'json',
          'properties.bootstrap.servers' = '{servers}', 'properties.max.poll.records' = '5000',
          'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset');
        {" ".join(views)}
        CREATE TABLE discarded WITH ('connector' = '{sink}') AS {query}"""


def with_flink(programs: Programs, servers: str, topic: str, query: str, sink: str) -> list[str]:
    settings = {
        "parallelism.default": str(PARTITIONS),
        "table.exec.mini-batch.enabled": "true",
        "table.exec.mini-batch.allow-latency": "2s",
        "table.exec.mini-batch.size": "50000",
        "taskmanager.memory.managed.size": "512m",
    }
    job = flink_job(servers, topic, query, sink)
    return list(map(str, flink.command(Warehouse(programs, "flink").folder, job, settings)))


def flink_checksum(programs: Programs, servers: str, topic: str, query: Query) -> str:
    command = with_flink(programs, servers, topic, CHECKSUM.format(f"({query.flink})"), "print")
    printed = subprocess.run(command, capture_output=True, text=True, check=False)
    if printed.returncode:
        raise SystemExit(f"Flink failed:\n{printed.stderr[:4000]}")
    return str(re.findall(r"\+[IU]\[(.*)\]", printed.stdout)[-1].replace(" ", ""))


def run(programs: Programs) -> bool:
    print(
        f"Nexmark, {EVENTS:,} events, less a run over {FEW_EVENTS:,}: thousands of events a second and core"
    )
    ratios = []
    with Broker(Warehouse(programs, "broker").folder) as broker:
        servers, few, many = broker.servers, load(broker, FEW_EVENTS), load(broker, EVENTS)
        thousands = (EVENTS - FEW_EVENTS) / 1000 / PARTITIONS
        for name, query in QUERIES.items():
            start_up, checksum = with_headrace(programs, servers, few, query)
            times = [with_headrace(programs, servers, many, query)[0] for _ in range(RUNS)]
            ours = thousands / (statistics.median(times) - start_up)
            if not programs.spark_python:
                print(f"  {name:<4} Headrace {ours:5.0f}", flush=True)
                continue
            if checksum != (wanted := flink_checksum(programs, servers, few, query)):
                raise SystemExit(f"{name} gives {checksum}, and Flink {wanted}")
            short, long = (
                measure(*with_flink(programs, servers, topic, query.flink, "blackhole")).seconds
                for topic in (few, many)
            )
            theirs = thousands / (long - short)
            ratios.append(ours / theirs)
            print(
                f"  {name:<4} Headrace {ours:5.0f}  Flink {theirs:4.0f}  {ratios[-1]:4.1f} times",
                flush=True,
            )
    if not ratios:
        return True
    met = lead("Nexmark, geometric mean", "Flink", statistics.geometric_mean(ratios), 5)
    return met & target(f"none slower: the least is {min(ratios):.1f} times", min(ratios) >= 1)
