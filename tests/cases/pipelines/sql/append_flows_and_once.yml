# Two flows and a one-time backfill feed a table; only a full refresh repeats the backfill.
answers: model-labelled
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE all_orders;

        CREATE FLOW from_eu AS INSERT INTO all_orders BY NAME
        SELECT id, 'eu' AS origin FROM STREAM read_files('/Volumes/main/raw/eu', format => 'json');

        CREATE FLOW from_us AS INSERT INTO all_orders BY NAME
        SELECT 'us' AS origin, id FROM STREAM read_files('/Volumes/main/raw/us', format => 'json');

        CREATE FLOW backfill AS INSERT ONCE INTO all_orders BY NAME
        SELECT id, 'archive' AS origin FROM read_files('/Volumes/main/raw/archive', format => 'json');
      /Volumes/main/raw/eu/1.json: |
        {"id": 10}
      /Volumes/main/raw/us/1.json: |
        {"id": 20}
      /Volumes/main/raw/archive/1.json: |
        {"id": 1}
  - run:
  - check: SELECT id, origin FROM all_orders
    rows: [[1, "archive"], [10, "eu"], [20, "us"]]

  - files:
      /Volumes/main/raw/us/2.json: |
        {"id": 21}
      /Volumes/main/raw/archive/2.json: |
        {"id": 2}
  - run:
  - check: SELECT id, origin FROM all_orders
    rows: [[1, "archive"], [10, "eu"], [20, "us"], [21, "us"]]

  - run: --full-refresh all_orders
  - check: SELECT id, origin FROM all_orders
    rows: [[1, "archive"], [2, "archive"], [10, "eu"], [20, "us"], [21, "us"]]
