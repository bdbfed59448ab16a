"""Nothing is lost or doubled by racing writers, failed requests, or machines that die or sleep."""

import json
import random
import signal
import threading

import pytest

PIPELINE = """
    CREATE STREAMING TABLE events AS SELECT * FROM STREAM read_files(
        '{}/in', format => 'json', schema => 'k INT, n INT', maxFilesPerTrigger => 1);
    CREATE STREAMING TABLE latest;
    APPLY CHANGES INTO latest FROM STREAM(events) KEYS (k) SEQUENCE BY n;
    CREATE STREAMING TABLE keys AS SELECT DISTINCT k FROM STREAM(events);
    CREATE MATERIALIZED VIEW totals AS SELECT count(*) AS events, sum(n) AS total FROM events;
"""


class Feed:
    """Lands files for the pipeline, and checks its tables against them."""

    def __init__(self, project, store):
        self.project, self.store, self.count = project, store, 0
        project.define(PIPELINE.format(store.url))

    def land(self):
        rows = [{"k": n % 5, "n": n} for n in range(self.count, self.count + 3)]
        self.store.upload(f"in/{self.count:04}.json", "\n".join(map(json.dumps, rows)).encode())
        self.count += 3

    def check(self):
        self.store.fault = lambda request: None
        numbers = list(range(self.count))
        assert self.project.sql("""
            SELECT *, (SELECT sort_array(collect_list(n)) FROM events) AS appended,
                (SELECT sort_array(collect_list(n)) FROM latest) AS upserted, (SELECT count(*) FROM keys)
            FROM totals
        """) == [(self.count, sum(numbers), numbers, numbers[-5:], min(self.count, 5))]


@pytest.fixture
def feed(project, store):
    return Feed(project, store)


def test_racing_writers_with_lost_replies_lose_no_update(project, store):
    project.sql("CREATE TABLE t AS SELECT 0 AS k, 0 AS n")
    chance = random.Random(1)
    store.fault = lambda r: (
        chance.choice([None, "lost", "failed late"]) if r.commits_to("t") else None
    )
    statements = "UPDATE t SET n = n + 1 WHERE k = 0; INSERT INTO t VALUES (1, 1);" * 4
    writers = [project.start("sql", statements) for _ in range(2)]
    assert [writer.communicate()[1] for writer in writers] == ["", ""]
    assert project.sql("SELECT k, sum(n) FROM t GROUP BY k ORDER BY k") == [(0, 8), (1, 8)]


def test_updates_get_past_failed_requests(project, store, feed):
    chance = random.Random(2)
    faults = [500, 503, 429, "dropped", "lost", "cut", "failed late"]
    store.fault = lambda request: chance.choice(faults) if chance.random() < 0.15 else None
    for _ in range(2):
        feed.land()
        feed.land()
        project.run()
    feed.check()


def test_an_unreadable_reply_from_azure_is_asked_for_again(project, azure):
    faults = ["garbled"] * 2
    azure.fault = lambda r: faults.pop() if faults and "if-none-match" in r.headers else None
    project.sql("CREATE TABLE t AS SELECT 7")
    assert (project.column("FROM t"), faults) == ([7], [])
    conditional = [r for r in azure.requests if r.method == "PUT" and "if-none-match" in r.headers]
    assert all(r.headers["content-length"] != "0" for r in conditional)


def test_reads_that_are_cut_short_go_on(project, store, feed):
    feed.land()
    project.run()
    feed.land()
    cut = set()

    def cut_each_first_read(request):
        if request.method != "GET" or request.path in cut:
            return None
        cut.add(request.path)
        return "cut"

    store.fault = cut_each_first_read
    project.run()
    feed.check()


def test_outage_is_named_and_the_next_update_goes_on(project, s3):
    feed = Feed(project, s3)
    feed.land()
    project.run()
    feed.land()
    s3.fault = lambda request: 503 if request.commits_to("events") else None
    error = project.fails("run")
    assert "STORAGE_ERROR" in error
    assert "events/_delta_log" in error
    s3.fault = lambda request: None
    project.run()
    feed.check()


def test_new_machine_goes_on_after_a_kill(project, store, feed, tmp_path, monkeypatch):
    chance, lock = random.Random(3), threading.Lock()
    for number in range(5):
        monkeypatch.setenv("TMPDIR", str(disk := tmp_path / f"machine-{number}"))
        disk.mkdir()
        feed.land()
        left = [chance.randrange(5, 18)]

        def kill_at_a_write(request, left=left):
            with lock:
                left[0] -= request.method == "PUT" and "/lock" not in request.path
                if left[0] == 0:
                    process.kill()  # noqa: B023

        store.fault = kill_at_a_write
        process = project.start("run")
        error = process.communicate()[1]
        assert process.returncode == -signal.SIGKILL, error
    store.fault = lambda request: None
    project.run()
    feed.check()
    assert [path.name for path in project.folder.iterdir()] == ["pipeline.sql"]


class Gate:
    """Holds up the first request that `matches`, until it is opened."""

    def __init__(self, matches):
        self.matches, self.reached, self.opened = matches, threading.Event(), threading.Event()

    def __call__(self, request):
        if self.matches(request) and not self.reached.is_set():
            self.reached.set()
            self.opened.wait(60)


def test_living_process_keeps_its_lease(project, store, feed, monkeypatch):
    monkeypatch.setenv("HEADRACE_LEASE_SECONDS", "6")
    feed.land()
    store.fault = gate = Gate(lambda request: request.commits_to("events"))
    first = project.start("run")
    assert gate.reached.wait(60)
    assert "PIPELINE_ALREADY_RUNNING" in project.fails("run")
    gate.opened.set()
    first.communicate()
    assert first.returncode == 0
    feed.check()


def asleep_at(project, store, feed, matches):
    """An update that is stopped with a request under way."""
    feed.land()
    project.run()
    feed.land()
    store.fault = gate = Gate(matches)
    old = project.start("run")
    assert gate.reached.wait(60)
    old.send_signal(signal.SIGSTOP)
    return old, gate


def test_process_that_wakes_up_commits_nothing(project, store, feed):
    old, gate = asleep_at(project, store, feed, lambda request: "/in/0003" in request.path)
    project.run()
    feed.land()
    store.requests.clear()
    gate.opened.set()
    old.send_signal(signal.SIGCONT)
    assert "PIPELINE_TAKEN_OVER" in old.communicate()[1]
    assert not any("_delta_log" in r.path for r in store.requests if r.method == "PUT")
    project.run()
    feed.check()


def test_commit_that_was_under_way_is_fenced_off(project, store, feed):
    old, late = asleep_at(project, store, feed, lambda request: request.commits_to("events"))
    store.fault = reading = Gate(lambda request: "/in/0003" in request.path)
    new = project.start("run")
    assert reading.reached.wait(60)
    late.opened.set()
    old.send_signal(signal.SIGCONT)
    old.communicate()
    reading.opened.set()
    error = new.communicate()[1]
    assert (old.returncode, new.returncode) == (1, 0), error
    feed.check()
