# Partition values with slashes, spaces, percent signs, colons and NULL come back unchanged.
answers: spark
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE tagged
        PARTITIONED BY (tag, hour)
        AS SELECT id, tag, CAST(hour AS TIMESTAMP) AS hour
        FROM STREAM read_files('/Volumes/main/raw/tags', format => 'json');

        CREATE OR REFRESH STREAMING TABLE tagged_copy AS SELECT * FROM STREAM(tagged);
      /Volumes/main/raw/tags/1.json: |
        {"id": 1, "tag": "A/A", "hour": "2023-06-07 13:00:00"}
        {"id": 2, "tag": "B B", "hour": "2023-06-07 13:00:00"}
        {"id": 3, "tag": "ID$", "hour": "2023-06-07 14:00:00"}
  - run:
  - files:
      /Volumes/main/raw/tags/2.json: |
        {"id": 4, "tag": "B%20B", "hour": "2023-06-07 13:00:00"}
        {"id": 5, "tag": null, "hour": null}
  - run:
  - check: SELECT id, tag, CAST(hour AS STRING) AS hour FROM tagged_copy
    rows:
      - [1, "A/A", "2023-06-07 13:00:00"]
      - [2, "B B", "2023-06-07 13:00:00"]
      - [3, "ID$", "2023-06-07 14:00:00"]
      - [4, "B%20B", "2023-06-07 13:00:00"]
      - [5, null, null]
  - check: SELECT id FROM tagged WHERE tag = 'B B' AND hour = TIMESTAMP '2023-06-07 13:00:00'
    rows: [[2]]
  - check: SELECT id FROM tagged WHERE tag IS NULL
    rows: [[5]]
