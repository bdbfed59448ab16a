# A table that may not be reset keeps its history through a full refresh of everything.
answers: spark
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE kept
        TBLPROPERTIES (pipelines.reset.allowed = false)
        AS SELECT id FROM STREAM(inbox);

        CREATE OR REFRESH STREAMING TABLE rebuilt AS SELECT id FROM STREAM(inbox);
  - sql:
      - CREATE TABLE inbox (id INT)
      - INSERT INTO inbox VALUES (1), (2)
  - run:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE kept
        TBLPROPERTIES (pipelines.reset.allowed = false)
        AS SELECT id FROM STREAM(inbox) WHERE id > 1;

        CREATE OR REFRESH STREAMING TABLE rebuilt AS SELECT id FROM STREAM(inbox) WHERE id > 1;
  - run: --full-refresh-all
  - check: SELECT id FROM kept
    rows: [[1], [2]]
  - check: SELECT id FROM rebuilt
    rows: [[2]]

  - run: --full-refresh kept
    exit: 1
    stderr: TABLE_NOT_RESETTABLE
  - check: SELECT id FROM kept
    rows: [[1], [2]]
