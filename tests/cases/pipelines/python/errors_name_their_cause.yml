# A Python exception and an unknown column each fail the update by name, and the mended code runs.
answers: spark
steps:
  - sql:
      - CREATE TABLE meters (id INT, kwh INT)
      - INSERT INTO meters VALUES (1, 5)
  - files:
      pipeline.py: |
        from pyspark import pipelines as dp


        @dp.materialized_view
        def usage():
            raise ValueError("tariff table is not set")
  - run:
    exit: 1
    stderr: tariff table is not set
  - files:
      pipeline.py: |
        from pyspark import pipelines as dp


        @dp.materialized_view
        def usage():
            return spark.read.table("meters").select("id", "kw")
  - dry-run:
    exit: 1
    stderr: UNRESOLVED_COLUMN
  - files:
      pipeline.py: |
        from pyspark import pipelines as dp


        @dp.materialized_view
        def usage():
            return spark.read.table("meters").select("id", "kwh")
  - run:
  - check: SELECT id, kwh FROM usage
    rows: [[1, 5]]
