# Closed 5-minute counts reach a 10-minute sum in the same query and are not dropped as late.
answers: spark
steps:
  - files:
      pipeline.py: |
        import dlt
        from pyspark.sql import functions as F


        @dlt.table
        def gate_traffic():
            five = (
                spark.readStream.format("cloudFiles")
                .option("cloudFiles.format", "csv")
                .option("header", True)
                .schema("passed_at TIMESTAMP")
                .load("/Volumes/main/raw/gate")
                .withWatermark("passed_at", "1 minute")
                .groupBy(F.window("passed_at", "5 minutes"))
                .count()
            )
            return five.groupBy(F.window("window", "10 minutes")).agg(
                F.sum("count").alias("cars"), F.max("count").alias("peak")
            )
      /Volumes/main/raw/gate/1.csv: |
        passed_at
        2025-03-01 07:01:00
        2025-03-01 07:04:00
        2025-03-01 07:07:00
  - run:
  - check: SELECT CAST(window.start AS STRING) AS start, cars, peak FROM gate_traffic
    rows: []

  - files:
      /Volumes/main/raw/gate/2.csv: |
        passed_at
        2025-03-01 07:02:00
        2025-03-01 07:11:00
  - run:
  - check: SELECT CAST(window.start AS STRING) AS start, cars, peak FROM gate_traffic
    rows: [["2025-03-01 07:00:00", 3, 2]]

  - files:
      /Volumes/main/raw/gate/3.csv: |
        passed_at
        2025-03-01 07:16:00
        2025-03-01 07:17:00
        2025-03-01 07:40:00
  - run:
  - check: SELECT CAST(window.start AS STRING) AS start, cars, peak FROM gate_traffic
    rows: [["2025-03-01 07:00:00", 3, 2], ["2025-03-01 07:10:00", 3, 2]]
