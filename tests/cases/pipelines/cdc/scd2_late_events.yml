# Late events are spliced into history, also before a delete.
answers: spark-batch
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE item_history;

        CREATE FLOW item_changes AS AUTO CDC INTO item_history
        FROM STREAM(changes)
        KEYS (sku)
        APPLY AS DELETE WHEN op = 'D'
        SEQUENCE BY seq
        COLUMNS * EXCEPT (op, seq)
        STORED AS SCD TYPE 2;
  - sql:
      - CREATE TABLE changes (sku STRING, op STRING, seq INT, price INT, bin STRING)
      - >-
        INSERT INTO changes VALUES ('A', 'U', 10, 5, 'x'), ('A', 'U', 40, 8, 'y'), ('B', 'U', 10, 3, 'x'),
        ('B', 'D', 30, NULL, NULL), ('C', 'U', 10, 7, 'x')
  - run:
  - check: SELECT sku, price, bin, __START_AT, __END_AT FROM item_history
    rows:
      - ["A", 5, "x", 10, 40]
      - ["A", 8, "y", 40, null]
      - ["B", 3, "x", 10, 30]
      - ["C", 7, "x", 10, null]

  - sql:
      - >-
        INSERT INTO changes VALUES ('A', 'U', 20, 6, 'x'), ('A', 'U', 50, 8, 'z'), ('B', 'U', 20, 4, 'x'),
        ('C', 'U', 20, NULL, 'y')
  - run:
  - check: SELECT sku, price, bin, __START_AT, __END_AT FROM item_history
    rows:
      - ["A", 5, "x", 10, 20]
      - ["A", 6, "x", 20, 40]
      - ["A", 8, "y", 40, 50]
      - ["A", 8, "z", 50, null]
      - ["B", 3, "x", 10, 20]
      - ["B", 4, "x", 20, 30]
      - ["C", null, "y", 20, null]
      - ["C", 7, "x", 10, 20]

  - run:
  - check: SELECT sku, price, bin, __START_AT, __END_AT FROM item_history
    rows:
      - ["A", 5, "x", 10, 20]
      - ["A", 6, "x", 20, 40]
      - ["A", 8, "y", 40, 50]
      - ["A", 8, "z", 50, null]
      - ["B", 3, "x", 10, 20]
      - ["B", 4, "x", 20, 30]
      - ["C", null, "y", 20, null]
      - ["C", 7, "x", 10, 20]
