"""No option of a DataFrame's reader or writer is passed over in silence."""

import pytest
from pyspark.errors import PySparkException


@pytest.fixture(scope="module", autouse=True)
def table(server):
    server.sql("""
        CREATE TABLE k (n INT) TBLPROPERTIES (delta.enableChangeDataFeed = true);
        INSERT INTO k VALUES (1); INSERT INTO k VALUES (2); CREATE VIEW v AS FROM k
    """)


@pytest.fixture
def views(spark):
    spark.table("k").createOrReplaceTempView("tv")
    spark.table("k").createOrReplaceGlobalTempView("gv")


@pytest.mark.usefixtures("views")
@pytest.mark.parametrize("view", ["v", "tv", "global_temp.gv"])
def test_a_batch_read_of_a_view(spark, view):
    with pytest.raises(PySparkException, match="does not take the option `readChangeFeed`"):
        spark.read.options(readChangeFeed=True, startingVersion=2).table(view).collect()
    with pytest.raises(PySparkException, match="TIME_TRAVEL"):
        spark.read.option("versionAsOf", 1).table(view).collect()
    assert spark.read.options(header=True, readChangeFeed=False).table(view).count() == 2


@pytest.mark.usefixtures("views")
@pytest.mark.parametrize("view", ["v", "tv"])
def test_a_stream_hands_its_options_to_the_table_of_a_view(spark, server, feed, view):
    stream = spark.readStream.option("startingVersion", 2).table(view)
    feed.drain(stream.writeStream, f"from_{view}")
    assert server.column(f"FROM from_{view}") == [2]


def test_a_misspelt_option_is_refused(spark):
    with pytest.raises(PySparkException, match="did you mean `versionAsOf`"):
        spark.read.option("versionAsOff", 1).table("k").collect()
    with pytest.raises(PySparkException, match="did you mean `startingVersion`"):
        spark.readStream.option("starting_version", 2).table("k").printSchema()


def test_each_client_is_warned_of_an_unknown_setting(spark, server):
    other = server.session()
    for session in (spark, other):
        with pytest.warns(UserWarning, match="did you mean `spark.sql.ansi.enabled`"):
            session.conf.set("spark.sql.ansi.enable", "false")
    other.stop()


def test_timezone_is_a_key_of_ones_own_except_in_a_statement(spark):
    spark.conf.set("timezone", "local time")
    assert spark.conf.get("spark.sql.session.timeZone") == "UTC"
    spark.sql("SET TIMEZONE = 'Asia/Tokyo'")
    assert spark.conf.get("spark.sql.session.timeZone") == "Asia/Tokyo"


def test_a_path_must_be_that_of_the_table_that_exists(spark, server, feed, tmp_path):
    rows, elsewhere = spark.sql("SELECT 9 AS n"), str(tmp_path / "elsewhere")
    for write in (
        lambda: rows.write.saveAsTable("k", mode="overwrite", path=elsewhere),
        lambda: rows.write.saveAsTable("k", mode="overwrite", path=elsewhere, overwriteSchema=True),
        lambda: rows.write.saveAsTable("k", mode="append", path=elsewhere),
        lambda: rows.write.option("path", elsewhere).insertInto("k"),
        lambda: rows.writeTo("k").option("path", elsewhere).append(),
        lambda: feed.drain(spark.readStream.table("v").writeStream.option("path", elsewhere), "k"),
    ):
        with pytest.raises(PySparkException, match="DELTA_TABLE_LOCATION_MISMATCH"):
            write()
    assert server.column("FROM k ORDER BY n") == [1, 2]


def test_a_table_stays_at_its_path(spark, tmp_path):
    def stored():
        return sorted(row[0] for row in spark.read.load(f"{tmp_path}/own", "delta").collect())

    rows = spark.sql("SELECT 1 AS n")
    rows.write.saveAsTable("placed", path=f"{tmp_path}/own")
    rows.write.saveAsTable("placed", mode="append", path=f"{tmp_path}/./own/")
    assert stored() == [1, 1]
    spark.sql("SELECT 'a' AS s").write.saveAsTable("placed", mode="overwrite", overwriteSchema=True)
    assert stored() == ["a"]
