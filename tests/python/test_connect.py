"""The stock PySpark client against `headrace serve`. Expected values are model-labelled."""

import datetime
import threading
import uuid
from decimal import Decimal

import pytest
from pyspark import errors
from pyspark.sql import Row, Window
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.connect import proto


def rows(frame):
    return [tuple(row) for row in frame.collect()]


@pytest.fixture
def stock(spark):
    data = [("bolt", 4, 0.5), ("nut", None, float("nan")), ("bolt", 6, None), (None, 1, 2.0)]
    return spark.createDataFrame(data, "item string, n int, kg double")


def test_values_of_every_type_come_back_as_they_went(spark):
    schema = (
        "a boolean, b byte, c short, d int, e long, f float, g double, h decimal(30,2), i string, "
        "j binary, k date, l timestamp_ntz, m interval day to second, n array<array<int>>, "
        "o map<string, struct<x: decimal(4,1)>>, p struct<s: string, t: array<date>>, q timestamp"
    )
    day, time = datetime.date(1, 2, 3), datetime.datetime(2024, 2, 29, 1, 2, 3, 4)
    full = (
        *(True, -128, 300, 2**31 - 1, -(2**63), 0.5, 1e-300, Decimal("-1" + "0" * 27 + ".25")),
        *("é" * 20, b"\0\xff", day, time, datetime.timedelta(-1, 5), [[1, None], None, []]),
        *({"k": Row(x=Decimal("1.5")), "none": None}, Row(s="", t=[day]), time),
    )
    data = [full, (None,) * len(full)] * 1500
    assert rows(spark.createDataFrame(data, schema)) == data


def test_variants_go_both_ways(spark):
    [(variant,)] = spark.sql("""SELECT parse_json('{"a": [1, "x"]}')""").collect()
    assert variant.toPython() == {"a": [1, "x"]}
    frame = spark.createDataFrame([(variant,), (None,)], "v variant")
    assert rows(frame.select(F.to_json("v"))) == [('{"a":[1,"x"]}',), (None,)]


def test_a_large_result_arrives_whole_and_in_order(spark):
    table = spark.range(6_000_000).toArrow()
    assert table["id"].to_numpy().tolist() == list(range(6_000_000))


def test_an_empty_result_has_its_columns(stock):
    assert stock.where("false").toPandas().columns.tolist() == ["item", "n", "kg"]


def test_operators(spark, stock):
    names = spark.createDataFrame([("bolt", "M4")], "item string, size string")
    joined = stock.join(names, stock.item == names.item, "left").drop(names.item)
    ranked = joined.withColumn("rank", F.row_number().over(Window.orderBy(F.desc("n"))))
    assert rows(ranked.where("rank < 3").select("size", "n").sort("n")) == [("M4", 4), ("M4", 6)]
    assert rows(stock.groupBy().pivot("item").sum("n")) == [(1, 10, None)]
    assert stock.rollup("item").count().sort("count").tail(1) == [(None, 4)]


def test_missing_values(stock):
    assert rows(stock.fillna(9).select("n", "kg")) == [(4, 0.5), (9, 9.0), (6, 9.0), (1, 2.0)]
    assert rows(stock.dropna().select("n")) == [(4,)]
    assert rows(stock.dropna(thresh=2).select("n")) == [(4,), (6,), (1,)]
    assert rows(stock.replace("bolt", "pin").select("item").limit(2)) == [("pin",), ("nut",)]


def test_show_and_print_schema(spark, capsys):
    frame = spark.sql(
        "SELECT '山田' AS name, array(1, NULL) AS a, repeat('x', 30) AS s FROM range(2)"
    )
    frame.show(1)
    frame.select("a").printSchema()
    assert capsys.readouterr().out.splitlines() == [
        "+----+---------+--------------------+",
        "|name|        a|                   s|",
        "+----+---------+--------------------+",
        "|山田|[1, NULL]|xxxxxxxxxxxxxxxxx...|",
        "+----+---------+--------------------+",
        "only showing top 1 row",
        "root",
        " |-- a: array (nullable = false)",
        " |    |-- element: integer (containsNull = true)",
        "",
    ]


def test_sql_parameters_stay_values(spark, stock):
    text = "x'; DROP TABLE t; --"
    assert rows(spark.sql("SELECT :a, :b + 1", {"a": text, "b": 1})) == [(text, 2)]
    assert rows(spark.sql("SELECT ? || ?", ["a", "b"])) == [("ab",)]
    assert rows(spark.sql("SELECT sum(n) FROM {stock}", stock=stock)) == [(11,)]


def test_a_view_may_replace_the_one_that_it_reads(spark, server):
    spark.range(5).createTempView("v")
    spark.table("v").where("id > 2").createOrReplaceTempView("v")
    assert rows(spark.table("v")) == [(3,), (4,)]
    assert not server.session().catalog.tableExists("v")
    assert spark.catalog.dropTempView("v")


def test_settings(spark):
    spark.conf.set("spark.sql.ansi.enabled", "false")
    assert rows(spark.sql("SELECT 1 / 0")) == [(None,)]
    assert spark.conf.get("absent", "fallback") == "fallback"
    with pytest.raises(errors.SparkNoSuchElementException):
        spark.conf.get("absent")
    with pytest.raises(errors.UnsupportedOperationException, match="caseSensitive"):
        spark.conf.set("spark.sql.caseSensitive", "true")


def test_settings_hold_for_text_that_the_client_sends(spark):
    spark.conf.set("spark.sql.timestampType", "TIMESTAMP_NTZ")
    spark.conf.set("spark.sql.parser.escapedStringLiterals", "true")
    frame = spark.createDataFrame([("a1", None)], "s STRING, t TIMESTAMP")
    frame = frame.select(F.expr(r"s RLIKE '\d'"), "t", F.lit(None).cast("timestamp"))
    assert [kind for _, kind in frame.dtypes] == ["boolean", "timestamp_ntz", "timestamp_ntz"]
    assert rows(frame) == [(True, None, None)]


def test_a_collation_in_a_schema_is_refused(spark):
    schema = T.StructType([T.StructField("s", T.StringType("UTF8_LCASE"))])
    with pytest.raises(errors.UnsupportedOperationException, match="UTF8_LCASE"):
        spark.createDataFrame([("a",), ("A",)], schema).distinct().count()


def test_writes_and_the_catalog(spark, server):
    spark.range(2).write.saveAsTable("numbers")
    with pytest.raises(errors.AnalysisException, match="ALREADY_EXISTS"):
        spark.range(2).write.saveAsTable("numbers")
    spark.range(9).write.mode("ignore").saveAsTable("numbers")
    spark.range(7, 8).write.mode("append").saveAsTable("numbers")
    with pytest.raises(errors.AnalysisException, match="DELTA_FAILED_TO_MERGE_FIELDS"):
        spark.sql("SELECT 1.5D AS id").write.mode("append").saveAsTable("numbers")
    with pytest.raises(errors.UnsupportedOperationException, match="replaceOn"):
        spark.range(1).write.option("replaceOn", "id = 0").saveAsTable("numbers", mode="overwrite")
    assert sorted(row["id"] for row in server.delta_rs_rows("numbers")) == [0, 1, 7]

    assert [(t.name, t.tableType) for t in spark.catalog.listTables()] == [("numbers", "MANAGED")]
    assert [(c.name, c.dataType) for c in spark.catalog.listColumns("numbers")] == [
        ("id", "bigint")
    ]
    for count in 3, 1:
        spark.range(count).write.format("delta").mode("overwrite").save("/Volumes/a/b/by_path")
    assert rows(spark.read.format("delta").load("/Volumes/a/b/by_path")) == [(0,)]


def test_files_are_read_with_sparks_defaults(spark, server):
    path = str(server.write("parts.csv", "a,b\n1,x\n"))
    assert rows(spark.read.csv(path)) == [("a", "b"), ("1", "x")]
    assert rows(spark.read.csv(path, header=True, inferSchema=True)) == [(1, "x")]


@pytest.mark.parametrize(
    ("query", "exception", "condition"),
    [
        ("SELEC 1", errors.ParseException, "PARSE_SYNTAX_ERROR"),
        ("SELECT * FROM absent", errors.AnalysisException, "TABLE_OR_VIEW_NOT_FOUND"),
        ("SELECT 1 / id FROM range(1)", errors.ArithmeticException, "DIVIDE_BY_ZERO"),
        ("SELECT int(repeat('é', 9000))", errors.NumberFormatException, "CAST_INVALID_INPUT"),
    ],
)
def test_errors_are_pysparks_own(spark, query, exception, condition):
    with pytest.raises(exception) as caught:
        spark.sql(query).collect()
    assert caught.value.getCondition() == condition


def test_what_is_lacking_is_refused_by_name(stock):
    with pytest.raises(errors.UnsupportedOperationException, match="with replacement"):
        stock.sample(True, 0.5).collect()


def test_long_chains_work_and_longer_ones_are_refused(spark):
    frame = spark.range(1)
    for i in range(500):
        frame = frame.withColumn(f"c{i}", F.col("id") + i)
    assert frame.first()["c499"] == 499

    plan = proto.Plan()
    relation = plan.root
    for _ in range(1500):
        relation = relation.limit.input
    relation.range.step = 1
    with pytest.raises(errors.PySparkException, match="1000"):
        spark.client.to_table(plan, {})


def test_a_query_can_be_interrupted(spark):
    done = threading.Event()

    def interrupt():
        while not done.wait(0.05):
            spark.interruptAll()

    threading.Thread(target=interrupt).start()
    try:
        with pytest.raises(errors.PySparkException, match="OPERATION_CANCELED"):
            spark.range(10**14).agg(F.max("id")).collect()
    finally:
        done.set()


def test_a_client_can_attach_again_where_it_left_off(spark):
    request = spark.client._execute_plan_request_with_metadata(str(uuid.uuid4()))
    request.plan.CopyFrom(spark.range(1_000_000)._plan.to_proto(spark.client))
    request.request_options.add().reattach_options.reattachable = True
    stream = spark.client._stub.ExecutePlan(request)
    responses = [next(stream), next(stream)]
    stream.cancel()
    responses += spark.client._stub.ReattachExecute(
        proto.ReattachExecuteRequest(
            session_id=request.session_id,
            user_context=request.user_context,
            operation_id=request.operation_id,
            last_response_id=responses[-1].response_id,
        )
    )
    assert sum(response.arrow_batch.row_count for response in responses) == 1_000_000
    assert responses[-1].HasField("result_complete")


def test_the_server_keeps_to_loopback_and_to_its_port(server):
    assert "loopback" in server.fails("serve", "--host=0.0.0.0")
    assert "CANNOT_LISTEN" in server.fails("serve", f"--connect-port={server.url.split(':')[-1]}")
