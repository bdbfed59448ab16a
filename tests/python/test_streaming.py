"""Structured Streaming outside a pipeline. Expected values are model-labelled."""

import os
import queue
import sys
import time

import pytest
from harness import PATIENCE_SECONDS
from pyspark import cloudpickle, errors
from pyspark.sql import functions as F
from pyspark.sql.streaming import StreamingQueryListener

# The workers cannot import this file.
cloudpickle.register_pickle_by_value(sys.modules[__name__])


def rows(frame):
    return sorted(tuple(row) for row in frame.collect())


def test_a_table_gets_each_row_once_over_restarts(spark, feed):
    feed.add(("a", 1))
    feed.add(("b", 2))
    first = feed.drain(feed.stream().writeStream, "landed")
    feed.add(("c", 3))
    second = feed.drain(feed.stream().writeStream, "landed")
    assert rows(spark.table("landed").select("k")) == [("a",), ("b",), ("c",)]
    assert (first.id == second.id, first.runId == second.runId) == (True, False)
    reports = first.recentProgress + second.recentProgress
    assert [(p.batchId, p.numInputRows) for p in reports] == [(0, 1), (1, 1), (2, 1)]


def test_files_get_each_row_once(spark, feed, tmp_path):
    for key in "ab":
        feed.add((key, 1))
        feed.drain(feed.stream().writeStream.format("parquet").option("path", tmp_path / "out"))
    assert rows(spark.read.parquet(str(tmp_path / "out")).select("k")) == [("a",), ("b",)]


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("append", [(100, 2)]),
        ("update", [(100, 1), (100, 2), (120, 1)]),
        ("complete", [(100, 2), (120, 1)]),
    ],
)
def test_output_modes(spark, feed, mode, expected):
    feed.stream().withWatermark("t", "10 seconds").createTempView("events")
    counts = spark.sql(
        "SELECT bigint(window.start), count(*) FROM events GROUP BY window(t, '10 seconds')"
    )
    query = (
        counts.toDF("start", "n")
        .writeStream.outputMode(mode)
        .format("memory")
        .queryName("m")
        .start()
    )
    for second in 101, 102, 125:
        feed.add(("a", second))
        query.processAllAvailable()
    assert rows(spark.table("m")) == expected
    assert query.lastProgress.stateOperators[0].numRowsTotal == (2 if mode == "complete" else 1)


def test_queries_are_managed(spark, feed):
    writer = feed.stream().dropDuplicates(["k"]).writeStream.format("noop").queryName("only")
    query = writer.start()
    with pytest.raises(errors.IllegalArgumentException, match="this name is running"):
        writer.start()
    assert [q.name for q in spark.streams.active] == [spark.streams.get(query.id).name] == ["only"]
    assert not query.awaitTermination(0.01)
    assert not spark.streams.awaitAnyTermination(0.01)
    query.stop()
    assert (query.isActive, query.exception(), query.status["message"]) == (False, None, "Stopped")
    assert spark.streams.awaitAnyTermination(PATIENCE_SECONDS)
    assert spark.streams.active == []


def test_a_fault_is_found_at_the_start(spark, feed, tmp_path):
    stream = feed.stream()
    with pytest.raises(errors.AnalysisException, match="checkpointLocation"):
        stream.writeStream.toTable("never")
    with pytest.raises(errors.AnalysisException, match=r"(?i)complete"):
        stream.writeStream.outputMode("complete").format("noop").start()
    with pytest.raises(errors.AnalysisException, match="WRITE_STREAM_NOT_ALLOWED"):
        spark.range(1).writeStream.format("noop").start()
    with pytest.raises(errors.AnalysisException, match="writeStream"):
        stream.count()
    (tmp_path / "metadata").write_text('{"id": "of Spark"}')
    with pytest.raises(errors.UnsupportedOperationException, match="Spark's checkpoint"):
        stream.writeStream.format("noop").start(checkpointLocation=str(tmp_path))


def test_a_listener_hears_a_query_from_start_to_end(spark, feed):
    heard = queue.Queue()

    class Listener(StreamingQueryListener):
        def onQueryStarted(self, event):
            heard.put(("started", event.name))

        def onQueryProgress(self, event):
            heard.put(("progress", event.progress.numInputRows))

        def onQueryTerminated(self, event):
            heard.put(("ended", event.exception))

    listener = Listener()
    spark.streams.addListener(listener)
    try:
        feed.add(("a", 1), ("b", 1))
        feed.drain(feed.stream().writeStream.format("console").queryName("q"))
        events = dict(heard.get(timeout=PATIENCE_SECONDS) for _ in range(3))
    finally:
        spark.streams.removeListener(listener)
    assert events == {"started": "q", "progress": 2, "ended": None}


def test_a_foreach_writer_is_opened_and_closed(feed, tmp_path):
    log = tmp_path / "log"

    class Writer:
        def note(self, text):
            with log.open("a") as file:
                print(text, file=file)

        def open(self, partition, epoch):
            self.note(f"open {epoch}")
            return epoch != 1

        def process(self, row):
            self.note(f"row {1 // len(row.k)}")

        def close(self, error):
            self.note(f"close {type(error).__name__}")

    for key in "a", "skipped", "":
        feed.add((key, 1))
    with pytest.raises(errors.StreamingQueryException, match="ZeroDivisionError"):
        feed.drain(feed.stream().writeStream.foreach(Writer()))
    assert log.read_text().splitlines() == [
        *("open 0", "row 1", "close NoneType"),
        *("open 1", "close NoneType"),
        *("open 2", "close ZeroDivisionError"),
    ]


def test_a_failed_batch_comes_again_with_the_same_rows(spark, feed):
    spark.createDataFrame(
        [("a", "Ash"), ("b", "Box"), ("c", "Cob")], "k string, name string"
    ).createTempView("names")

    def save(batch, number):
        named = batch.join(spark.table("names"), "k").select("name", F.lit(number).alias("batch"))
        named.write.mode("append").saveAsTable("saved")

    feed.add(("a", 1))
    with pytest.raises(errors.StreamingQueryException, match="exited with status 5"):
        feed.drain(feed.stream().writeStream.foreachBatch(lambda *_: os._exit(5)))
    feed.add(("b", 1), ("c", 1))
    feed.drain(feed.stream().writeStream.foreachBatch(save))
    assert rows(spark.table("saved")) == [("Ash", 0), ("Box", 1), ("Cob", 1)]


@pytest.mark.parametrize("kind", ["foreach", "foreachBatch"])
def test_a_stop_does_not_wait_for_the_function(feed, tmp_path, kind):
    begun = tmp_path / "begun"
    feed.add(("a", 1))
    query = getattr(feed.stream().writeStream, kind)(
        lambda *_: begun.touch() or time.sleep(1e6)
    ).start()
    while not begun.exists():
        assert not query.awaitTermination(0.05)
    query.stop()
    assert query.exception() is None


def test_real_time_reports_latencies(project):
    project.write(
        "job.py",
        """
        ticks = spark.readStream.format("rate").option("rowsPerSecond", 100).load()
        writer = ticks.writeStream.outputMode("update").foreach(lambda row: None)
        query = writer.trigger(realTime="1 second").start()
        while not (query.lastProgress and query.lastProgress.numInputRows):
            query.awaitTermination(0.1)
        print(*query.lastProgress.latencies["processingLatencyMs"])
        """,
    )
    assert project.call("python", "job.py")[0].split() == ["P0", "P50", "P90", "P95", "P99"]
