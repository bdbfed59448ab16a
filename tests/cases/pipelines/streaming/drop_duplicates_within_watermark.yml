# A key is remembered for the delay after its first row, and duplicates do not extend that.
answers: spark
steps:
  - files:
      pipeline.py: |
        from pyspark import pipelines as dp
        from pyspark.sql import functions as F


        @dp.table
        def alarms():
            return (
                spark.readStream.format("cloudFiles")
                .option("cloudFiles.format", "json")
                .schema("alarm STRING, sec LONG")
                .load("/Volumes/main/raw/alarms")
                .withColumn("ts", F.timestamp_seconds("sec"))
                .withWatermark("ts", "10 seconds")
                .dropDuplicatesWithinWatermark(["alarm"])
            )
      /Volumes/main/raw/alarms/1.json: |
        {"alarm": "smoke", "sec": 100}
        {"alarm": "flood", "sec": 101}
  - run:
  - check: SELECT alarm, sec FROM alarms
    rows: [["flood", 101], ["smoke", 100]]

  - files:
      /Volumes/main/raw/alarms/2.json: |
        {"alarm": "smoke", "sec": 108}
        {"alarm": "door", "sec": 120}
  - run:
  - check: SELECT alarm, sec FROM alarms
    rows: [["door", 120], ["flood", 101], ["smoke", 100]]

  - files:
      /Volumes/main/raw/alarms/3.json: |
        {"alarm": "smoke", "sec": 112}
        {"alarm": "flood", "sec": 113}
  - run:
  - check: SELECT alarm, sec FROM alarms
    rows: [["door", 120], ["flood", 101], ["smoke", 100], ["smoke", 112]]
