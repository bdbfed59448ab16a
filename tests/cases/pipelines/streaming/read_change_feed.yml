# The snapshot arrives as inserts; later commits arrive as typed changes with their versions.
answers: spark
steps:
  - files:
      pipeline.py: |
        from pyspark import pipelines as dp
        from pyspark.sql.functions import col


        @dp.table
        def price_changes():
            return (
                spark.readStream.option("readChangeFeed", "true")
                .table("prices")
                .select("sku", "cents", col("_change_type").alias("change"), col("_commit_version").alias("version"))
            )
  - sql:
      - CREATE TABLE prices (sku STRING, cents INT) TBLPROPERTIES (delta.enableChangeDataFeed = true)
      - INSERT INTO prices VALUES ('tea', 300), ('jam', 450), ('rye', 200)
      - UPDATE prices SET cents = 310 WHERE sku = 'tea'
  - run:
  - check: SELECT sku, cents, change, version FROM price_changes
    rows:
      - ["jam", 450, "insert", 2]
      - ["rye", 200, "insert", 2]
      - ["tea", 310, "insert", 2]

  - sql:
      - UPDATE prices SET cents = 500 WHERE sku = 'jam'
      - DELETE FROM prices WHERE sku = 'rye'
      - INSERT INTO prices VALUES ('oat', 150)
  - run:
  - check: SELECT sku, cents, change, version FROM price_changes
    rows:
      - ["jam", 450, "insert", 2]
      - ["jam", 450, "update_preimage", 3]
      - ["jam", 500, "update_postimage", 3]
      - ["oat", 150, "insert", 5]
      - ["rye", 200, "delete", 4]
      - ["rye", 200, "insert", 2]
      - ["tea", 310, "insert", 2]
