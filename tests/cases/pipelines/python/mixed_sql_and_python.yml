# Datasets pass from SQL to Python and back, through a temporary view and spark.sql.
answers: spark
steps:
  - files:
      ingest.sql: |
        CREATE OR REFRESH STREAMING TABLE laps AS
        SELECT car, seconds FROM STREAM read_files('/Volumes/main/raw/laps', format => 'json');

        CREATE OR REFRESH MATERIALIZED VIEW pole AS SELECT car, best FROM grid WHERE place = 1;
      rank.py: |
        from pyspark import pipelines as dp
        from pyspark.sql import Window
        from pyspark.sql import functions as F


        @dp.temporary_view
        def best_laps():
            return spark.sql("SELECT car, min(seconds) AS best FROM LIVE.laps GROUP BY car")


        @dp.materialized_view
        def grid():
            return spark.table("best_laps").withColumn("place", F.row_number().over(Window.orderBy("best")))
      /Volumes/main/raw/laps/1.json: |
        {"car": 7, "seconds": 81.5}
        {"car": 9, "seconds": 80.25}
  - run:
  - check: SELECT car, best FROM pole
    rows: [[9, 80.25]]

  - files:
      /Volumes/main/raw/laps/2.json: |
        {"car": 7, "seconds": 79.75}
  - run:
  - check: SELECT car, best FROM pole
    rows: [[7, 79.75]]
  - check: SELECT car, place FROM grid
    rows: [[7, 1], [9, 2]]
