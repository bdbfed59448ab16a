# A top-two list over another materialized view refills when a leader drops out.
answers: spark-batch
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW top_tracks AS
        SELECT track, seconds FROM track_time ORDER BY seconds DESC, track LIMIT 2;

        CREATE OR REFRESH MATERIALIZED VIEW track_time AS
        SELECT track, sum(seconds) AS seconds FROM plays GROUP BY track;
  - sql:
      - CREATE TABLE plays (track STRING, seconds INT)
      - INSERT INTO plays VALUES ('t1', 50), ('t1', 40), ('t2', 70), ('t3', 60), ('t4', 10)
  - run:
  - check: SELECT track, seconds FROM top_tracks
    rows: [["t1", 90], ["t2", 70]]

  - sql:
      - DELETE FROM plays WHERE track = 't1' AND seconds = 50
  - run:
  - check: SELECT track, seconds FROM top_tracks
    rows: [["t2", 70], ["t3", 60]]

  - sql:
      - INSERT INTO plays VALUES ('t4', 100)
  - run:
  - check: SELECT track, seconds FROM top_tracks
    rows: [["t2", 70], ["t4", 110]]
  - check: SELECT track, seconds FROM track_time
    rows: [["t1", 40], ["t2", 70], ["t3", 60], ["t4", 110]]
