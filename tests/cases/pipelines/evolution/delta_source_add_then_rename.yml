# A column added to a Delta source flows on; a rename stops the stream until a full refresh.
answers: spark
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE tree_feed AS SELECT * FROM STREAM(trees);
  - sql:
      - CREATE TABLE trees (id INT, kind STRING) TBLPROPERTIES ('delta.columnMapping.mode' = 'name')
      - INSERT INTO trees VALUES (1, 'elm')
  - run:
  - sql:
      - ALTER TABLE trees ADD COLUMN metres INT
      - INSERT INTO trees VALUES (2, 'oak', 12)
  - run:
  - check: SELECT id, kind, metres FROM tree_feed
    rows: [[1, "elm", null], [2, "oak", 12]]

  - sql:
      - ALTER TABLE trees RENAME COLUMN kind TO species
      - INSERT INTO trees VALUES (3, 'yew', 4)
  - run:
    exit: 1
  - check: SELECT id, kind, metres FROM tree_feed
    rows: [[1, "elm", null], [2, "oak", 12]]

  - run: --full-refresh tree_feed
  - check: SELECT * FROM tree_feed
    columns: ["id", "species", "metres"]
    rows: [[1, "elm", null], [2, "oak", 12], [3, "yew", 4]]
