"""Whichever side dies, each offset reaches the table exactly once."""

import random
import signal

EXACTLY_ONCE = "SELECT count(*), count(DISTINCT partition, offset), count(DISTINCT value) FROM t"
AT_ONCE = ("--conf", "pipelines.trigger.interval=0 seconds")


def copy(project, kafka, topic):
    source = kafka.read(topic, startingOffsets="earliest", maxOffsetsPerTrigger=500)
    project.define(f"CREATE STREAMING TABLE t AS SELECT * FROM STREAM {source}")


def send(kafka, topic, numbers):
    kafka.send(topic, [{"key": str(n), "value": f"{n:0200}"} for n in numbers])


def commits(project):
    return len(list(project.table_path("t").glob("_delta_log/*.json")))


def test_kill_at_any_moment(project, kafka):
    rng, topic = random.Random(1), kafka.topic(3)
    copy(project, kafka, topic)
    for round_ in range(15):
        send(kafka, topic, range(round_ * 5000, (round_ + 1) * 5000))
        # A round's records take ten commits, and a continuous update is there to be killed.
        wanted = commits(project) + rng.randrange(4)
        with project.running(*AT_ONCE) as update:
            update.until(lambda: commits(project) >= wanted)  # noqa: B023
            update.process.kill()
        assert update.process.returncode == -signal.SIGKILL
    project.run()
    assert project.sql(EXACTLY_ONCE) == [(75_000,) * 3]


def test_an_update_outlasts_a_broker_restart(project, kafka):
    topic = kafka.topic(2)
    send(kafka, topic, range(149_000))
    copy(project, kafka, topic)
    with project.running(*AT_ONCE) as update:
        update.until(lambda: commits(project) > 1)
        kafka.kill()
        kafka.start()
        send(kafka, topic, range(149_000, 150_000))
        update.until(lambda: project.sql(EXACTLY_ONCE), [(150_000,) * 3])
