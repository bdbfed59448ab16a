"""Which partitions a DataFrame's overwrite replaces. Model-labelled."""

import pytest
from pyspark.errors import PySparkException

SETTING = "spark.sql.sources.partitionOverwriteMode"


@pytest.mark.parametrize("kind", ["delta", "parquet", "json"])
def test_the_option_or_else_the_setting_decides(spark, tmp_path, kind):
    path = str(tmp_path / "out")

    def overwrite(values, **options):
        rows = spark.sql(f"FROM VALUES {values} t(v, p, q)")
        rows.write.options(**options).save(path, kind, "overwrite", ["p", "q"])
        return sorted(row.v for row in spark.read.load(path, kind).collect())

    assert overwrite("(1, 'a', 1), (2, 'a', 2), (3, 'a/b', 1)") == [1, 2, 3]
    assert overwrite("(4, 'a', 1)", partitionOverwriteMode="dynamic") == [2, 3, 4]
    spark.conf.set(SETTING, "dynamic")
    try:
        assert overwrite("(5, 'a/b', 1), (6, 'c', 1)") == [2, 4, 5, 6]
        assert overwrite("(7, 'a', 1)", partitionOverwriteMode="static") == [7]
    finally:
        spark.conf.unset(SETTING)


def test_overwrite_partitions_and_what_is_refused(spark, tmp_path):
    rows = spark.sql("FROM VALUES (1, 1), (2, 2) t(v, p)")
    rows.write.partitionBy("p").saveAsTable("weeks")
    spark.sql("SELECT 1 AS p, 3 AS v").writeTo("weeks").overwritePartitions()
    assert sorted(row.v for row in spark.table("weeks").collect()) == [2, 3]
    with pytest.raises(PySparkException, match="partitioned by"):
        rows.write.partitionBy("v").saveAsTable("weeks", mode="append")
    with pytest.raises(PySparkException, match="DYNAMIC_PARTITION_OVERWRITE"):
        rows.write.saveAsTable(
            "weeks",
            mode="overwrite",
            partitionBy="p",
            overwriteSchema=True,
            partitionOverwriteMode="dynamic",
        )
    with pytest.raises(PySparkException, match="charToEscapeQuoteEscaping"):
        rows.write.csv(str(tmp_path / "out"), charToEscapeQuoteEscaping="!")
