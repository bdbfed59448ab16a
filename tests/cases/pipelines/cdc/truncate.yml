# A truncate event empties the table, and later events fill it again.
answers: spark-batch
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE rates;

        CREATE FLOW rate_changes AS AUTO CDC INTO rates
        FROM STREAM(rate_log)
        KEYS (currency)
        APPLY AS DELETE WHEN op = 'DELETE'
        APPLY AS TRUNCATE WHEN op = 'TRUNCATE'
        SEQUENCE BY lsn
        COLUMNS * EXCEPT (op, lsn)
        STORED AS SCD TYPE 1;
  - sql:
      - CREATE TABLE rate_log (currency STRING, rate DOUBLE, op STRING, lsn INT)
      - INSERT INTO rate_log VALUES ('SEK', 11.2, 'INSERT', 1), ('PLN', 4.3, 'INSERT', 2)
  - run:
  - check: SELECT currency, rate FROM rates
    rows: [["PLN", 4.3], ["SEK", 11.2]]

  - sql:
      - INSERT INTO rate_log VALUES ('CZK', 25.1, 'INSERT', 3), ('*', NULL, 'TRUNCATE', 4)
  - run:
  - check: SELECT currency, rate FROM rates
    rows: []

  - sql:
      - INSERT INTO rate_log VALUES ('PLN', 4.2, 'INSERT', 5)
  - run:
  - check: SELECT currency, rate FROM rates
    rows: [["PLN", 4.2]]
