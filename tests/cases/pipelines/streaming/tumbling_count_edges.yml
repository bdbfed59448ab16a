# A window comes out when the watermark reaches its end; a late row counts while its window is open.
answers: spark
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE pings AS
        SELECT timestamp_seconds(sec) AS ts
        FROM STREAM read_files('/Volumes/main/raw/pings', format => 'json', schema => 'sec BIGINT');

        CREATE OR REFRESH STREAMING TABLE ping_counts AS
        SELECT window(ts, '10 seconds') AS w, count(*) AS n
        FROM STREAM(pings) WATERMARK ts DELAY OF INTERVAL 10 SECONDS
        GROUP BY w;
      /Volumes/main/raw/pings/1.json: |
        {"sec": 101}
        {"sec": 112}
  - run:
  - check: SELECT unix_seconds(w.start) AS start, unix_seconds(w.end) AS stop, n FROM ping_counts
    rows: []

  - files:
      /Volumes/main/raw/pings/2.json: |
        {"sec": 120}
  - run:
  - check: SELECT unix_seconds(w.start) AS start, unix_seconds(w.end) AS stop, n FROM ping_counts
    rows: [[100, 110, 1]]

  - files:
      /Volumes/main/raw/pings/3.json: |
        {"sec": 109}
        {"sec": 110}
        {"sec": 125}
  - run:
  - check: SELECT unix_seconds(w.start) AS start, unix_seconds(w.end) AS stop, n FROM ping_counts
    rows: [[100, 110, 1]]

  - files:
      /Volumes/main/raw/pings/4.json: |
        {"sec": 111}
        {"sec": 130}
  - run:
  - check: SELECT unix_seconds(w.start) AS start, unix_seconds(w.end) AS stop, n FROM ping_counts
    rows: [[100, 110, 1], [110, 120, 3]]
  - check: SELECT count(*) AS n FROM pings
    rows: [[8]]
