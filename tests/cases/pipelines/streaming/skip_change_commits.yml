# An upstream update fails the stream; skipChangeCommits passes over updates and deletes.
answers: spark
steps:
  - files:
      pipeline.py: |
        import dlt


        @dlt.table
        def stock_feed():
            skip = spark.conf.get("skip_changes")
            return spark.readStream.option("skipChangeCommits", skip).table("stock")
  - sql:
      - CREATE TABLE stock (sku STRING, qty INT)
      - INSERT INTO stock VALUES ('bolt', 10), ('nut', 20)
  - run: --conf skip_changes=false
  - check: SELECT sku, qty FROM stock_feed
    rows: [["bolt", 10], ["nut", 20]]

  - sql:
      - UPDATE stock SET qty = 11 WHERE sku = 'bolt'
  - run: --conf skip_changes=false
    exit: 1
    stderr: DELTA_SOURCE_TABLE_IGNORE_CHANGES
  - check: SELECT sku, qty FROM stock_feed
    rows: [["bolt", 10], ["nut", 20]]

  - sql:
      - INSERT INTO stock VALUES ('washer', 30)
      - DELETE FROM stock WHERE sku = 'nut'
  - run: --conf skip_changes=true
  - check: SELECT sku, qty FROM stock_feed
    rows: [["bolt", 10], ["nut", 20], ["washer", 30]]
