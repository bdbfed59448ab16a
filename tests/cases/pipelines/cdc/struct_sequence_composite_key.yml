# A struct sequence compares field by field, within a key of two columns.
answers: spark-batch
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE seats;

        APPLY CHANGES INTO seats
        FROM STREAM(seat_log)
        KEYS (coach, seat)
        SEQUENCE BY STRUCT(log_file, log_pos);
  - sql:
      - CREATE TABLE seat_log (coach STRING, seat INT, state STRING, log_file INT, log_pos INT)
      - >-
        INSERT INTO seat_log VALUES ('A', 1, 'held', 1, 900), ('A', 1, 'sold', 2, 9),
        ('B', 1, 'held', 2, 9), ('A', 2, 'held', 2, 1)
  - run:
  - check: SELECT coach, seat, state FROM seats
    rows: [["A", 1, "sold"], ["A", 2, "held"], ["B", 1, "held"]]

  - sql:
      - INSERT INTO seat_log VALUES ('A', 1, 'free', 1, 999), ('B', 1, 'sold', 2, 10), ('A', 2, 'free', 10, 0)
  - run:
  - check: SELECT coach, seat, state FROM seats
    rows: [["A", 1, "sold"], ["A", 2, "free"], ["B", 1, "sold"]]
