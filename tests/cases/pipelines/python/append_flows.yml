# Append flows made in a loop, a one-time flow, and a rule on the shared target.
answers: spark
steps:
  - files:
      pipeline.py: |
        from pyspark import pipelines as dp
        from pyspark.sql.functions import lit

        dp.create_streaming_table("calls", expect_all_or_drop={"answered": "seconds > 0"})

        for desk in ["sales", "support"]:

            @dp.append_flow(target="calls", name=f"from_{desk}")
            def read_desk(desk=desk):
                return (
                    spark.readStream.format("cloudFiles")
                    .option("cloudFiles.format", "json")
                    .schema("seconds INT")
                    .load(f"/Volumes/main/raw/{desk}")
                    .withColumn("desk", lit(desk))
                )


        @dp.append_flow(target="calls", once=True)
        def history():
            return spark.createDataFrame([(600, "switchboard")], "seconds INT, desk STRING")
      /Volumes/main/raw/sales/1.json: |
        {"seconds": 30}
        {"seconds": 0}
      /Volumes/main/raw/support/1.json: |
        {"seconds": 45}
  - run:
  - check: SELECT desk, seconds FROM calls
    rows: [["sales", 30], ["support", 45], ["switchboard", 600]]

  - files:
      /Volumes/main/raw/support/2.json: |
        {"seconds": 45}
  - run:
  - check: SELECT desk, seconds FROM calls
    rows:
      - ["sales", 30]
      - ["support", 45]
      - ["support", 45]
      - ["switchboard", 600]
