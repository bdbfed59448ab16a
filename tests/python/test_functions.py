"""Python functions in queries. Expected values are model-labelled."""

import os
import sys

import pandas
import pyarrow.compute
import pytest
from pyspark import cloudpickle, errors
from pyspark.sql import functions as F

# The workers cannot import this file.
cloudpickle.register_pickle_by_value(sys.modules[__name__])


def column(frame):
    return [row[0] for row in frame.collect()]


def test_each_kind_of_scalar_function(spark):
    def doubled_batches(batches):
        return (batch * 2 for batch in batches)

    for double in [
        F.udf(lambda n: n * 2, "long"),
        F.udf(lambda n: n * 2, "long", useArrow=False),
        F.pandas_udf(lambda n: n * 2, "long"),
        F.pandas_udf(doubled_batches, "long", F.PandasUDFType.SCALAR_ITER),
        F.arrow_udf(lambda n: pyarrow.compute.multiply(n, 2), "long"),
    ]:
        assert column(spark.range(5000).select(double("id"))) == list(range(0, 10000, 2))


def test_a_function_of_constants_is_called_for_each_row(spark):
    token = F.udf(lambda *_: os.urandom(8).hex())
    rows = spark.range(50).withColumn("c", F.lit("c"))
    for call in [token(), token(F.lit(1)), token("c"), F.concat(F.lit("-"), token())]:
        assert len(set(column(rows.select(call)))) == 50
    coin = F.udf(lambda: os.urandom(1)[0] % 2, "int")
    assert 0 < spark.range(500).where(coin() == 1).count() < 500


def test_a_function_that_is_an_operand_is_called_once_for_a_row(spark):
    spark.udf.register("coin", lambda _: os.urandom(1)[0] % 2, "int")
    frame = spark.range(500).selectExpr(
        "nullif(coin(id), 0)", "CASE coin(id) WHEN 0 THEN 'tails' WHEN 1 THEN 'heads' END"
    )
    assert [set(values) for values in zip(*frame.collect(), strict=True)] == [
        {1, None},
        {"heads", "tails"},
    ]
    twins = F.udf(lambda _: (os.urandom(4).hex(),) * 2, "a STRING, b STRING")
    pairs = column(spark.range(50).select(twins("id").withField("c", F.lit(1))))
    assert all(pair.a == pair.b for pair in pairs)


def test_a_cached_frame_keeps_its_random_values_until_its_input_changes(spark):
    spark.range(3).write.saveAsTable("seats")
    seats = spark.table("seats")
    token = F.udf(lambda _: os.urandom(8).hex())
    tickets = seats.select("id", F.expr("uuid()").alias("a"), token("id").alias("b")).cache()
    first = sorted(tickets.collect())
    assert tickets.where(seats.id == 1).collect() == first[1:2]
    assert tickets.alias("x").join(tickets.alias("y"), ["a", "b"]).count() == 3
    spark.range(3, 4).write.mode("append").saveAsTable("seats")
    second = sorted(tickets.collect())
    assert [row.id for row in second] == [0, 1, 2, 3]
    assert set(tickets.unpersist().collect()).isdisjoint(second)


def test_pandas_sees_times_in_the_sessions_zone(spark):
    spark.udf.register("hours", F.pandas_udf(lambda times: times.dt.hour, "int"))
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    assert column(spark.sql("SELECT hours(TIMESTAMP'2024-01-01 00:00:00Z')")) == [9]


def test_without_arrow_a_result_of_another_type_is_null(spark):
    assert column(spark.range(1).select(F.udf(lambda: 1, "double", useArrow=False)())) == [None]


def test_a_registered_function_takes_nulls_structs_and_keywords(spark):
    spark.udf.register("label", lambda s, mark="": s and [s.x, mark], "array<string>")
    query = "SELECT LABEL(if(id = 0, named_struct('x', 'a'), NULL), mark => '!') FROM range(2)"
    assert column(spark.sql(query)) == [["a", "!"], None]


def test_functions_of_frames(spark):
    numbers = spark.range(5000).withColumn("odd", F.col("id") % 2)

    def size(key, frame):
        return frame.head(1).assign(id=len(frame), odd=key[0] + 10)

    sizes = numbers.groupBy("odd").applyInPandas(size, "odd long, id long")
    assert sorted(sizes.collect()) == [(10, 2500), (11, 2500)]

    def odd_ones(frames):
        return (frame[frame.odd == 1] for frame in frames)

    assert column(numbers.mapInPandas(odd_ones, numbers.schema)) == list(range(1, 5000, 2))
    whole = numbers.repartition(1).mapInArrow(lambda all: [next(all).slice(0, 1)], numbers.schema)
    assert whole.count() == 1


def test_an_exception_shows_only_the_users_frames(spark):
    def broken(n):
        raise ValueError(f"no tariff for {n}")

    with pytest.raises(errors.PythonException, match="no tariff for 0") as caught:
        spark.range(1).select(F.udf(broken)("id").alias("n")).write.saveAsTable("never")
    assert str(caught.value).count('File "') == 1
    assert not spark.catalog.tableExists("never")


def test_a_crash_fails_only_its_query(spark):
    with pytest.raises(errors.PySparkException, match="exited with status 7"):
        spark.range(1).select(F.udf(lambda n: os._exit(7))("id")).collect()
    assert column(spark.range(1).select(F.udf(lambda n: "fine")("id"))) == ["fine"]


def test_aggregates_and_cogroups(spark):
    numbers = spark.range(6).withColumn("odd", F.col("id") % 2)
    middle = F.pandas_udf(lambda n: n.median(), "double", F.PandasUDFType.GROUPED_AGG)
    found = numbers.groupBy("odd").agg(middle("id")).sort("odd")
    assert (found.columns[1], found.collect()) == ("<lambda>(id)", [(0, 2.0), (1, 3.0)])

    def sizes(key, left, right):
        return pandas.DataFrame([(key[0], len(left), len(right))])

    both = numbers.groupBy("odd").cogroup(spark.range(1, 3).groupBy("id"))
    counted = both.applyInPandas(sizes, "key long, left int, right int")
    assert sorted(counted.collect()) == [(0, 3, 0), (1, 3, 1), (2, 0, 1)]


def test_table_functions(spark):
    @F.udtf(returnType="word: string")
    class Words:
        def eval(self, text):
            return ((word,) for word in text.split())

    spark.udtf.register("words", Words)
    query = "SELECT word FROM VALUES ('a b'), (''), ('c') AS t(s), LATERAL words(s) ORDER BY 1"
    assert column(spark.sql(query)) == ["a", "b", "c"]

    @F.udtf(returnType="ids: array<long>")
    class Gather:
        def __init__(self):
            self.ids = []

        def eval(self, row):
            self.ids.append(row.id)

        def terminate(self):
            yield (self.ids,)

    table = spark.range(6000).asTable().partitionBy(F.col("id") % 2).orderBy(F.desc("id"))
    assert sorted(column(Gather(table))) == [list(range(top, -1, -2)) for top in (5998, 5999)]


def test_pandas_gets_no_more_rows_at_once_than_the_setting_allows(spark):
    spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", 2)
    size = F.pandas_udf(lambda n: n * 0 + len(n), "long")
    assert column(spark.range(5).select(size("id"))) == [2, 2, 2, 2, 1]
