# An unmatched row waits until the slower input's watermark is past its last possible match.
answers: spark
steps:
  - files:
      pipeline.py: |
        from pyspark import pipelines as dp
        from pyspark.sql.functions import expr, timestamp_seconds


        def events(folder):
            return (
                spark.readStream.format("cloudFiles")
                .option("cloudFiles.format", "json")
                .schema("id INT, sec LONG")
                .load(f"/Volumes/main/raw/{folder}")
                .withColumn("ts", timestamp_seconds("sec"))
                .withWatermark("ts", "10 seconds")
            )


        dp.create_streaming_table("outcomes")


        @dp.append_flow(target="outcomes")
        def match_replies():
            bound = "q.id = r.id AND r.ts BETWEEN q.ts AND q.ts + INTERVAL 30 SECONDS"
            return (
                events("requests").alias("q")
                .join(events("replies").alias("r"), expr(bound), "leftOuter")
                .selectExpr("q.id", "q.sec AS asked", "r.sec AS answered")
            )
      /Volumes/main/raw/requests/1.json: |
        {"id": 1, "sec": 100}
        {"id": 2, "sec": 100}
        {"id": 3, "sec": 500}
      /Volumes/main/raw/replies/1.json: |
        {"id": 2, "sec": 105}
  - run:
  - check: SELECT id, asked, answered FROM outcomes
    rows: [[2, 100, 105]]

  - files:
      /Volumes/main/raw/requests/2.json: |
        {"id": 4, "sec": 501}
      /Volumes/main/raw/replies/2.json: |
        {"id": 8, "sec": 140}
  - run:
  - check: SELECT id, asked, answered FROM outcomes
    rows: [[2, 100, 105]]

  - files:
      /Volumes/main/raw/requests/3.json: |
        {"id": 5, "sec": 502}
      /Volumes/main/raw/replies/3.json: |
        {"id": 9, "sec": 141}
  - run:
  - check: SELECT id, asked, answered FROM outcomes
    rows: [[1, 100, null], [2, 100, 105]]
