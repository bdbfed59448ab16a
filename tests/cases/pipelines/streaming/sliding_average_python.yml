# A reading joins both sliding windows that cover it; a late one reaches only the open window.
answers: spark
steps:
  - files:
      pipeline.py: |
        import dlt
        from pyspark.sql import functions as F


        @dlt.table
        def boiler_load():
            return (
                spark.readStream.format("cloudFiles")
                .option("cloudFiles.format", "csv")
                .option("header", "true")
                .schema("read_at TIMESTAMP, boiler STRING, kw DOUBLE")
                .load("/Volumes/main/raw/boilers")
                .withWatermark("read_at", "2 minutes")
                .groupBy(F.window("read_at", "10 minutes", "5 minutes"), "boiler")
                .agg(F.avg("kw").alias("avg_kw"), F.count("*").alias("readings"))
                .select(F.col("window.start").alias("window_start"), "boiler", "avg_kw", "readings")
            )
      /Volumes/main/raw/boilers/1.csv: |
        read_at,boiler,kw
        2025-03-01 08:01:00,b1,10.0
        2025-03-01 08:06:00,b1,20.0
        2025-03-01 08:07:00,b2,5.5
  - run:
  - check: SELECT CAST(window_start AS STRING) AS start, boiler, avg_kw, readings FROM boiler_load
    rows: [["2025-03-01 07:55:00", "b1", 10.0, 1]]

  - files:
      /Volumes/main/raw/boilers/2.csv: |
        read_at,boiler,kw
        2025-03-01 08:03:00,b1,45.0
        2025-03-01 08:12:00,b2,6.5
  - run:
  - check: SELECT CAST(window_start AS STRING) AS start, boiler, avg_kw, readings FROM boiler_load
    rows:
      - ["2025-03-01 07:55:00", "b1", 10.0, 1]
      - ["2025-03-01 08:00:00", "b1", 25.0, 3]
      - ["2025-03-01 08:00:00", "b2", 5.5, 1]

  - files:
      /Volumes/main/raw/boilers/3.csv: |
        read_at,boiler,kw
        2025-03-01 09:00:00,b1,1.0
  - run:
  - check: SELECT CAST(window_start AS STRING) AS start, boiler, avg_kw, readings FROM boiler_load
    rows:
      - ["2025-03-01 07:55:00", "b1", 10.0, 1]
      - ["2025-03-01 08:00:00", "b1", 25.0, 3]
      - ["2025-03-01 08:00:00", "b2", 5.5, 1]
      - ["2025-03-01 08:05:00", "b1", 20.0, 1]
      - ["2025-03-01 08:05:00", "b2", 6.0, 2]
      - ["2025-03-01 08:10:00", "b2", 6.5, 1]
