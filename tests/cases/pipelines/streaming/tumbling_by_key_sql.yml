# One-minute windows beside another key, with a NULL key and a NULL event time.
answers: spark
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE sales_per_minute AS
        SELECT window(sold_at, '1 minute') AS time_window, store, count(*) AS sales, sum(cents) AS cents
        FROM STREAM(sales) WATERMARK sold_at DELAY OF INTERVAL 3 MINUTES
        GROUP BY time_window, store;
  - sql:
      - CREATE TABLE sales (sold_at TIMESTAMP, store STRING, cents INT)
      - >-
        INSERT INTO sales VALUES (TIMESTAMP '2025-03-01 10:00:00', 'Lyon', 100),
        (TIMESTAMP '2025-03-01 10:00:59.999999', 'Lyon', 20), (TIMESTAMP '2025-03-01 10:00:30', NULL, 7),
        (NULL, 'Lyon', 5000), (TIMESTAMP '2025-03-01 10:01:00', 'Lyon', NULL),
        (TIMESTAMP '2025-03-01 10:04:00', 'Oslo', 1)
  - run:
  - check: SELECT CAST(time_window.start AS STRING) AS start, store, sales, cents FROM sales_per_minute
    rows:
      - ["2025-03-01 10:00:00", null, 1, 7]
      - ["2025-03-01 10:00:00", "Lyon", 2, 120]

  - run:
  - check: SELECT CAST(time_window.start AS STRING) AS start, store, sales, cents FROM sales_per_minute
    rows:
      - ["2025-03-01 10:00:00", null, 1, 7]
      - ["2025-03-01 10:00:00", "Lyon", 2, 120]

  - sql:
      - >-
        INSERT INTO sales VALUES (TIMESTAMP '2025-03-01 10:00:10', 'Lyon', 9000),
        (TIMESTAMP '2025-03-01 10:01:10', 'Oslo', 30), (TIMESTAMP '2025-03-01 10:07:59', 'Oslo', 2)
  - run:
  - check: SELECT CAST(time_window.start AS STRING) AS start, store, sales, cents FROM sales_per_minute
    rows:
      - ["2025-03-01 10:00:00", null, 1, 7]
      - ["2025-03-01 10:00:00", "Lyon", 2, 120]
      - ["2025-03-01 10:01:00", "Lyon", 1, null]
      - ["2025-03-01 10:01:00", "Oslo", 1, 30]
