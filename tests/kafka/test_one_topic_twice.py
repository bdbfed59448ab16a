"""A flow that reads one topic in several places, which then share their fetching."""

import json
import random

import pytest
from harness import in_any_order

FIELDS = "kind STRING, id INT, n INT"
QUERIES = {
    "a join": "SELECT a.id, a.n, b.n AS m FROM {a} a JOIN {b} b ON a.id = b.id",
    "a join with what is first deduplicated": (
        "SELECT a.id, b.n FROM (SELECT DISTINCT id FROM {a}) a JOIN {b} b ON a.id = b.id"
    ),
    "two operators": "SELECT DISTINCT id FROM {a} UNION ALL SELECT DISTINCT n % 7 FROM {b}",
    "no operator": "SELECT n FROM {a} UNION ALL SELECT -n FROM {b}",
}


def of_kind(kind, source):
    parsed = f"SELECT from_json(CAST(value AS STRING), '{FIELDS}') AS e FROM {source}"
    return f"(SELECT e.* FROM ({parsed}) WHERE e.kind = '{kind}')"


def define(project, query, first, second):
    text = query.format(a=of_kind("a", f"STREAM {first}"), b=of_kind("b", f"STREAM {second}"))
    project.define(f"CREATE STREAMING TABLE t AS {text}")


def send(kafka, topic, numbers):
    chance = random.Random(numbers.start)
    events = [{"kind": chance.choice("abc"), "id": chance.randrange(2000), "n": n} for n in numbers]
    for partition in (0, 1):
        kafka.send(topic, list(map(json.dumps, events[partition::2])), partition=partition)


def check(project, query, batch):
    wanted = project.sql(query.format(a=of_kind("a", batch), b=of_kind("b", batch)))
    assert wanted
    assert in_any_order(project.sql("FROM t")) == in_any_order(wanted)


@pytest.mark.parametrize("name", QUERIES)
def test_each_place_gets_every_record_once(project, kafka, name):
    topic = kafka.topic(2)
    source = kafka.read(topic, startingOffsets="earliest", maxOffsetsPerTrigger=5000)
    define(project, QUERIES[name], source, source)
    for numbers in range(6000), range(6000, 6100):
        send(kafka, topic, numbers)
        project.run()
    check(project, QUERIES[name], kafka.read(topic))
    reports = [json.loads(e["progress_json"]) for e in project.events("t", "stream_progress")]
    for place in (0, 1):
        assert sum(report["sources"][place]["numInputRows"] for report in reports) == 6100


def test_places_that_have_come_unequally_far_go_on_from_their_own_offsets(project, kafka):
    topic, query = kafka.topic(2), QUERIES["no operator"]
    send(kafka, topic, range(100))
    source = kafka.read(topic, startingOffsets="earliest")
    define(
        project,
        query,
        source,
        kafka.read(assign=json.dumps({topic: [0]}), startingOffsets="earliest"),
    )
    project.run()
    define(project, query, source, source)
    for numbers in range(100, 200), range(200, 300):
        send(kafka, topic, numbers)
        project.run()
        check(project, query, kafka.read(topic))
