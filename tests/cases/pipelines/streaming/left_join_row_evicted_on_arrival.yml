# An unmatched row that arrives in the very batch whose watermark evicts it comes out once.
answers: spark
steps:
  - files:
      pipeline.py: |
        import dlt
        from pyspark.sql import functions as F


        def one_commit_at_a_time(table):
            return (
                spark.readStream.option("maxFilesPerTrigger", "1")
                .table(table)
                .withColumn("ts", F.timestamp_seconds("sec"))
                .withWatermark("ts", "10 seconds")
            )


        @dlt.table
        def settled():
            bills = one_commit_at_a_time("bills").alias("b")
            payments = one_commit_at_a_time("payments").alias("p")
            on = F.expr("b.id = p.id AND p.ts >= b.ts AND p.ts <= b.ts + INTERVAL 5 SECONDS")
            return bills.join(payments, on, "left").select("b.id", F.col("p.sec").alias("paid"))
  - sql:
      - CREATE TABLE bills (id INT, sec BIGINT)
      - CREATE TABLE payments (id INT, sec BIGINT)
      - INSERT INTO bills VALUES (1, 50)
      - INSERT INTO payments VALUES (1, 51)
  - run:
  - check: SELECT id, paid FROM settled
    rows: [[1, 51]]

  - sql:
      - INSERT INTO bills VALUES (2, 200)
      - INSERT INTO payments VALUES (2, 200)
      - INSERT INTO bills VALUES (3, 100)
  - run:
  - check: SELECT id, paid FROM settled
    rows: [[1, 51], [2, 200], [3, null]]

  - run:
  - check: SELECT id, paid FROM settled
    rows: [[1, 51], [2, 200], [3, null]]
