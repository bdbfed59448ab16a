# In back-to-back batches the late filter uses the watermark of the batch before.
answers: spark
steps:
  - files:
      pipeline.py: |
        import dlt
        from pyspark.sql.functions import timestamp_seconds


        @dlt.table
        def distinct_ticks():
            return (
                spark.readStream.option("maxFilesPerTrigger", 1)
                .table("ticks")
                .withColumn("ts", timestamp_seconds("sec"))
                .withWatermark("ts", "10 seconds")
                .dropDuplicates(["ts"])
            )
  - sql:
      - CREATE TABLE ticks (sec BIGINT)
      - INSERT INTO ticks VALUES (50)
  - run:
  - check: SELECT sec FROM distinct_ticks
    rows: [[50]]

  - sql:
      - INSERT INTO ticks VALUES (200)
      - INSERT INTO ticks VALUES (100)
      - INSERT INTO ticks VALUES (101)
  - run:
  - check: SELECT sec FROM distinct_ticks
    rows: [[50], [100], [200]]
