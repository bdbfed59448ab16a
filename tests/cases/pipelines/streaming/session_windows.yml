# Touching ranges merge, and a later row bridges two sessions that are still open.
answers: spark
steps:
  - files:
      pipeline.py: |
        from pyspark import pipelines as dp
        from pyspark.sql.functions import count, session_window, timestamp_seconds


        @dp.table
        def visits():
            return (
                spark.readStream.format("cloudFiles")
                .option("cloudFiles.format", "json")
                .schema("device STRING, sec LONG")
                .load("/Volumes/main/raw/taps")
                .withColumn("ts", timestamp_seconds("sec"))
                .withWatermark("ts", "30 seconds")
                .groupBy("device", session_window("ts", "10 seconds").alias("visit"))
                .agg(count("*").alias("taps"))
            )
      /Volumes/main/raw/taps/1.json: |
        {"device": "d1", "sec": 100}
        {"device": "d1", "sec": 110}
        {"device": "d1", "sec": 121}
        {"device": "d2", "sec": 135}
        {"device": "d2", "sec": 151}
  - run:
  - check: SELECT device, unix_seconds(visit.start) AS start, unix_seconds(visit.end) AS stop, taps FROM visits
    rows: [["d1", 100, 120, 2]]

  - files:
      /Volumes/main/raw/taps/2.json: |
        {"device": "d2", "sec": 143}
        {"device": "d3", "sec": 50}
        {"device": "d3", "sec": 170}
  - run:
  - check: SELECT device, unix_seconds(visit.start) AS start, unix_seconds(visit.end) AS stop, taps FROM visits
    rows: [["d1", 100, 120, 2], ["d1", 121, 131, 1]]

  - files:
      /Volumes/main/raw/taps/3.json: |
        {"device": "d1", "sec": 400}
  - run:
  - check: SELECT device, unix_seconds(visit.start) AS start, unix_seconds(visit.end) AS stop, taps FROM visits
    rows:
      - ["d1", 100, 120, 2]
      - ["d1", 121, 131, 1]
      - ["d2", 135, 161, 3]
      - ["d3", 170, 180, 1]
