"""transformWithState and applyInPandasWithState. Expected values are model-labelled."""

import pickle
import sys
import time

import pandas
import pytest
from headrace._state import Handle, KeyState
from pyspark import cloudpickle, errors
from pyspark.sql import Row, types
from pyspark.sql.streaming import StatefulProcessor

# The workers cannot import this file.
cloudpickle.register_pickle_by_value(sys.modules[__name__])


def rows(frame):
    return sorted(tuple(row) for row in frame.collect())


class Visits(StatefulProcessor):
    """Reports a key's visit when ten seconds of event time have passed without a row."""

    def __init__(self, with_pandas, count_schema="n long"):
        self.with_pandas, self.count_schema = with_pandas, count_schema

    def init(self, handle):
        self.handle = handle
        self.visits = handle.getValueState("visits", self.count_schema)
        self.times = handle.getListState("times", "t timestamp")
        self.by_second = handle.getMapState("by_second", "second int", "n int")

    def handleInputRows(self, key, rows, timerValues):
        for row in next(rows).itertuples() if self.with_pandas else rows:
            self.times.appendValue((row.t,))
            (seen,) = self.by_second.getValue((row.t.second,)) or (0,)
            self.by_second.updateValue((row.t.second,), (seen + 1,))
        for timer in self.handle.listTimers():
            self.handle.deleteTimer(timer)
        self.handle.registerTimer((max(t.second for (t,) in self.times.get()) + 10) * 1000)
        return iter([])

    def handleExpiredTimer(self, key, timerValues, expiredTimerInfo):
        (before,) = self.visits.get() or (0,)
        self.visits.update((before + 1,))
        most = max(n for (n,) in self.by_second.values())
        found = Row(k=key[0], visit=before + 1, size=len(list(self.times.get())), most=most)
        self.times.clear()
        self.by_second.clear()
        yield pandas.DataFrame([found.asDict()]) if self.with_pandas else found


def visits(feed, processor):
    groups = feed.stream().withWatermark("t", "0 seconds").groupBy("k")
    transform = (
        groups.transformWithStateInPandas if processor.with_pandas else groups.transformWithState
    )
    return transform(
        processor, "k string, visit long, size int, most int", "append", "EventTime"
    ).writeStream


@pytest.mark.parametrize("with_pandas", [False, True])
def test_state_and_timers_outlast_restarts(spark, feed, with_pandas):
    table = f"visits_{with_pandas}"
    for batch in (
        [("a", 1), ("b", 2), ("a", 1)],
        [("a", 5)],
        [("c", 14)],
        [("c", 15)],
        [("a", 20)],
        [("d", 40)],
    ):
        feed.add(*batch)
        feed.drain(visits(feed, Visits(with_pandas)), table)
    assert rows(spark.table(table)) == [
        ("a", 1, 3, 2),
        ("a", 2, 1, 1),
        ("b", 1, 1, 1),
        ("c", 1, 2, 1),
    ]

    feed.add(("a", 41), ("e", 59))
    with pytest.raises(errors.StreamingQueryException, match="`visits` is stored as"):
        feed.drain(visits(feed, Visits(with_pandas, "n string")), table)


def test_state_gains_loses_reorders_and_widens_fields(spark, feed):
    class Keeper(StatefulProcessor):
        def __init__(self, schema, value):
            self.schema, self.value = schema, value

        def init(self, handle):
            self.kept = handle.getValueState("kept", self.schema)

        def handleInputRows(self, key, rows, timerValues):
            yield Row(found=repr(self.kept.get()))
            self.kept.update(self.value)

    for schema, value in [
        ("a int, b int", (1, 2)),
        ("b int, a int", (3, 4)),
        ("a double, c string, b long", (5.0, "c", 6)),
        ("c string", ("d",)),
        ("renamed string", ("e",)),
    ]:
        feed.add(("a", 1))
        groups = feed.stream().groupBy("k")
        kept = groups.transformWithState(Keeper(schema, value), "found string", "append", "None")
        feed.drain(kept.writeStream, "kept")
    found = ["None", "(2, 1)", "(4.0, None, 3)", "('c',)", "('d',)"]
    assert rows(spark.table("kept")) == sorted((text,) for text in found)


def test_state_that_was_stored_without_the_names_of_its_fields():
    def read(*kinds):
        handle = Handle("none")
        stored = {"s": ("ValueState of (bigint)", {0: ((7,), None)})}, set()
        handle.key_state = KeyState.load(b"\x01" + pickle.dumps(stored))
        fields = [types.StructField(f"f{n}", kind()) for n, kind in enumerate(kinds)]
        return handle.getValueState("s", types.StructType(fields)).get()

    assert read(types.LongType) == (7,)
    assert read(types.LongType, types.StringType) == (7, None)
    with pytest.raises(TypeError, match="is stored as"):
        read(types.LongType, types.LongType)


def test_state_ends_with_its_time_to_live(spark, feed):
    class Counter(StatefulProcessor):
        def init(self, handle):
            self.counts = [handle.getValueState(f"s{ttl}", "n int", ttl) for ttl in (1, 10**9)]

        def handleInputRows(self, key, rows, timerValues):
            for count in self.counts:
                count.update(((count.get() or (0,))[0] + 1,))
            yield Row(brief=self.counts[0].get()[0], lasting=self.counts[1].get()[0])

    counted = (
        feed.stream()
        .groupBy("k")
        .transformWithState(Counter(), "brief int, lasting int", "append", "ProcessingTime")
    )
    for _ in range(2):
        feed.add(("a", 1))
        feed.drain(counted.writeStream, "counted")
        time.sleep(0.002)
    assert rows(spark.table("counted")) == [(1, 1), (1, 2)]


def test_a_group_times_out_once_the_watermark_has_passed(spark, feed):
    def total(key, frames, state):
        (count,) = state.getOption or (0,)
        if state.hasTimedOut:
            state.remove()
            yield pandas.DataFrame({"k": key, "n": count, "at": state.getCurrentWatermarkMs()})
        else:
            state.update((count + sum(map(len, frames)),))
            state.setTimeoutTimestamp(10_000 if key == ("a",) else 99_000)

    groups = feed.stream().withWatermark("t", "0 seconds").groupBy("k")
    totals = groups.applyInPandasWithState(
        total, "k string, n long, at long", "n long", "append", "EventTimeTimeout"
    )
    for batch in [("a", 1), ("a", 2)], [("a", 3)], [("b", 10)], [("b", 11)]:
        feed.add(*batch)
    feed.drain(totals.writeStream, "totals")
    assert rows(spark.table("totals")) == [("a", 3, 11_000)]
