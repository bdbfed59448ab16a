# A matched left row is not padded with NULLs after its right row has left the state.
answers: spark
steps:
  - files:
      pipeline.sql: |
        CREATE TEMPORARY VIEW departures AS
        SELECT train, timestamp_seconds(sec) AS left_at
        FROM STREAM read_files('/Volumes/main/raw/departures', format => 'json', schema => 'train STRING, sec INT');

        CREATE TEMPORARY VIEW signals AS
        SELECT train, timestamp_seconds(sec) AS seen_at
        FROM STREAM read_files('/Volumes/main/raw/signals', format => 'json', schema => 'train STRING, sec INT');

        CREATE OR REFRESH STREAMING TABLE confirmed AS
        SELECT d.train, unix_seconds(s.seen_at) AS seen
        FROM STREAM(departures) WATERMARK left_at DELAY OF INTERVAL 1 SECOND AS d
        LEFT JOIN STREAM(signals) WATERMARK seen_at DELAY OF INTERVAL 1 SECOND AS s
          ON d.train = s.train AND s.seen_at BETWEEN d.left_at AND d.left_at + INTERVAL 5 SECONDS;
      /Volumes/main/raw/departures/1.json: |
        {"train": "t1", "sec": 100}
        {"train": "t2", "sec": 100}
      /Volumes/main/raw/signals/1.json: |
        {"train": "t1", "sec": 101}
  - run:
  - check: SELECT train, seen FROM confirmed
    rows: [["t1", 101]]

  - files:
      /Volumes/main/raw/departures/2.json: |
        {"train": "t3", "sec": 104}
      /Volumes/main/raw/signals/2.json: |
        {"train": "t3", "sec": 104}
  - run:
  - check: SELECT train, seen FROM confirmed
    rows: [["t1", 101], ["t3", 104]]

  - files:
      /Volumes/main/raw/departures/3.json: |
        {"train": "t4", "sec": 200}
      /Volumes/main/raw/signals/3.json: |
        {"train": "t5", "sec": 200}
  - run:
  - check: SELECT train, seen FROM confirmed
    rows: [["t1", 101], ["t2", null], ["t3", 104]]
