# A column added to the query is NULL in old rows; a dropped one stays until a full refresh.
answers: spark
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE shipments AS SELECT id, port FROM STREAM(manifest);
  - sql:
      - CREATE TABLE manifest (id INT, port STRING, tonnes INT)
      - INSERT INTO manifest VALUES (1, 'Genoa', 10)
  - run:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE shipments AS SELECT id, tonnes FROM STREAM(manifest);
  - sql:
      - INSERT INTO manifest VALUES (2, 'Izmir', 20)
  - run:
  - check: SELECT * FROM shipments
    columns: ["id", "port", "tonnes"]
    rows: [[1, "Genoa", null], [2, null, 20]]

  - run: --full-refresh shipments
  - check: SELECT * FROM shipments
    columns: ["id", "tonnes"]
    rows: [[1, 10], [2, 20]]
