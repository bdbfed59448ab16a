# A factory declares one table for each configured name; a name added later starts from its first
# file.
answers: spark
steps:
  - files:
      pipeline.py: |
        from functools import reduce

        import dlt
        from pyspark.sql import functions as F

        regions = spark.conf.get("regions").split(",")


        def declare(region):
            @dlt.table(name=f"sales_{region}")
            def ingest():
                return (
                    spark.readStream.format("cloudFiles")
                    .option("cloudFiles.format", "csv")
                    .option("header", "true")
                    .load(f"/Volumes/main/raw/sales/{region}")
                    .select(F.lit(region).alias("region"), F.col("units").cast("int").alias("units"))
                )


        for region in regions:
            declare(region)


        @dlt.table
        def units_by_region():
            frames = [dlt.read(f"sales_{name}") for name in regions]
            return reduce(lambda a, b: a.unionByName(b), frames).groupBy("region").agg(F.sum("units").alias("units"))
      /Volumes/main/raw/sales/east/1.csv: |
        units
        1
        2
      /Volumes/main/raw/sales/west/1.csv: |
        units
        10
      /Volumes/main/raw/sales/north/1.csv: |
        units
        100
  - run: --conf regions=east,west
  - check: SELECT region, units FROM units_by_region
    rows: [["east", 3], ["west", 10]]

  - files:
      /Volumes/main/raw/sales/west/2.csv: |
        units
        20
  - run: --conf regions=east,west,north
  - check: SELECT region, units FROM units_by_region
    rows: [["east", 3], ["north", 100], ["west", 30]]
