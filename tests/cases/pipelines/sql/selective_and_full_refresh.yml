# Only the named tables run; a full refresh applies a changed query to old rows.
answers: spark
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE bronze AS SELECT n FROM STREAM(source);
        CREATE OR REFRESH STREAMING TABLE silver AS SELECT n * 10 AS n FROM STREAM(bronze);
  - sql:
      - CREATE TABLE source (n INT)
      - INSERT INTO source VALUES (1)
  - run:
  - sql:
      - INSERT INTO source VALUES (2)
  - run: --refresh bronze
  - check: SELECT n FROM bronze
    rows: [[1], [2]]
  - check: SELECT n FROM silver
    rows: [[10]]

  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE bronze AS SELECT n FROM STREAM(source);
        CREATE OR REFRESH STREAMING TABLE silver AS SELECT n * 100 AS n FROM STREAM(bronze);
  - run:
  - check: SELECT n FROM silver
    rows: [[10], [200]]

  - sql:
      - INSERT INTO source VALUES (3)
  - run: --full-refresh silver
  - check: SELECT n FROM silver
    rows: [[100], [200]]
