# A spark-pipeline.yml picks the sources, the schema and the configuration.
answers: spark
steps:
  - files:
      spark-pipeline.yml: |
        name: greenhouse
        storage: file://@CASE_DIR@/storage
        catalog: main
        schema: farm
        configuration:
          greenhouse.dry_below: "30"
        libraries:
          - glob:
              include: transformations/**
      transformations/moisture/tables.py: |
        from pyspark import pipelines as dp
        from pyspark.sql import DataFrame, SparkSession

        session = SparkSession.active()


        @dp.table
        def moisture() -> DataFrame:
            return session.readStream.table("probes")


        @dp.materialized_view(comment="Beds that need water")
        def dry_beds() -> DataFrame:
            limit = int(session.conf.get("greenhouse.dry_below"))
            return spark.read.table("moisture").where(f"percent < {limit}").select("bed", "percent")
      scratch/notes.py: |
        raise RuntimeError("this file is not a pipeline source")
  - sql:
      - CREATE SCHEMA IF NOT EXISTS main.farm
      - CREATE TABLE main.farm.probes (bed STRING, percent INT)
      - INSERT INTO main.farm.probes VALUES ('b1', 12), ('b1', 15), ('b2', 30)
  - run:
  - check: SELECT bed, percent FROM main.farm.dry_beds
    rows: [["b1", 12], ["b1", 15]]

  - sql:
      - INSERT INTO main.farm.probes VALUES ('b3', 29)
  - run:
  - check: SELECT bed, percent FROM main.farm.dry_beds
    rows: [["b1", 12], ["b1", 15], ["b3", 29]]
