# Duplicates are dropped across updates, and so is a new row at or behind the watermark.
answers: spark
steps:
  - files:
      pipeline.py: |
        import dlt
        from pyspark.sql.functions import timestamp_seconds


        @dlt.table
        def scans():
            return (
                spark.readStream.format("cloudFiles")
                .option("cloudFiles.format", "json")
                .schema("parcel STRING, sec LONG")
                .load("/Volumes/main/raw/scans")
                .select("parcel", timestamp_seconds("sec").alias("ts"))
                .withWatermark("ts", "10 seconds")
                .dropDuplicates(["parcel", "ts"])
            )
      /Volumes/main/raw/scans/1.json: |
        {"parcel": "p1", "sec": 100}
        {"parcel": "p1", "sec": 100}
        {"parcel": "p1", "sec": 115}
        {"parcel": "p2", "sec": 120}
  - run:
  - check: SELECT parcel, unix_seconds(ts) AS sec FROM scans
    rows: [["p1", 100], ["p1", 115], ["p2", 120]]

  - files:
      /Volumes/main/raw/scans/2.json: |
        {"parcel": "p1", "sec": 115}
        {"parcel": "p3", "sec": 109}
        {"parcel": "p4", "sec": 110}
        {"parcel": "p5", "sec": 111}
  - run:
  - check: SELECT parcel, unix_seconds(ts) AS sec FROM scans
    rows: [["p1", 100], ["p1", 115], ["p2", 120], ["p5", 111]]

  - run:
  - check: SELECT parcel, unix_seconds(ts) AS sec FROM scans
    rows: [["p1", 100], ["p1", 115], ["p2", 120], ["p5", 111]]
