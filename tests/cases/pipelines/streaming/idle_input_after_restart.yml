# Only the combined watermark is kept between updates, not each input's greatest time. So it moves
# only in an update that brings rows on every input, however far ahead one input once was.
answers: spark
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE picked_up AS
        SELECT o.id, unix_seconds(p.ts) AS picked
        FROM STREAM(orders) WATERMARK ts DELAY OF INTERVAL 10 SECONDS AS o
        LEFT JOIN STREAM(pickups) WATERMARK ts DELAY OF INTERVAL 10 SECONDS AS p
          ON o.id = p.id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL 30 SECONDS;
  - sql:
      - CREATE TABLE orders (id INT, ts TIMESTAMP)
      - CREATE TABLE pickups (id INT, ts TIMESTAMP)
      - >-
        INSERT INTO orders VALUES (1, timestamp_seconds(100)), (2, timestamp_seconds(100)),
        (3, timestamp_seconds(900))
      - INSERT INTO pickups VALUES (2, timestamp_seconds(105))
  - run:
  - check: SELECT id, picked FROM picked_up
    rows: [[2, 105]]

  - sql:
      - INSERT INTO pickups VALUES (8, timestamp_seconds(500))
  - run:
  - check: SELECT id, picked FROM picked_up
    rows: [[2, 105]]

  - sql:
      - INSERT INTO orders VALUES (4, timestamp_seconds(901))
      - INSERT INTO pickups VALUES (9, timestamp_seconds(501))
  - run:
  - check: SELECT id, picked FROM picked_up
    rows: [[1, null], [2, 105]]
