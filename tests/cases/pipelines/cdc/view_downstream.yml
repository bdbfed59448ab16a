# Cleaned changes feed a target, and a materialized view over it follows updates and deletes.
answers: spark-batch
steps:
  - files:
      pipeline.sql: |
        CREATE STREAMING LIVE TABLE feed (
          CONSTRAINT has_id EXPECT (id IS NOT NULL) ON VIOLATION DROP ROW
        )
        AS SELECT * FROM cloud_files("/Volumes/main/raw/accounts", "json", map("cloudFiles.inferColumnTypes", "true"));

        CREATE OR REFRESH STREAMING LIVE TABLE accounts;

        APPLY CHANGES INTO LIVE.accounts
        FROM STREAM(LIVE.feed)
        KEYS (id)
        APPLY AS DELETE WHEN operation = "DELETE"
        SEQUENCE BY seq
        COLUMNS * EXCEPT (operation, seq, _rescued_data);

        CREATE LIVE TABLE seats_by_country AS
        SELECT country, count(*) AS accounts, sum(seats) AS seats FROM LIVE.accounts GROUP BY country;
      /Volumes/main/raw/accounts/1.json: |
        {"id": 1, "country": "NZ", "seats": 5, "operation": "APPEND", "seq": 1}
        {"id": 2, "country": "NZ", "seats": 7, "operation": "APPEND", "seq": 2}
        {"id": 3, "country": "FJ", "seats": 1, "operation": "APPEND", "seq": 3}
        {"id": null, "country": "FJ", "seats": 99, "operation": "APPEND", "seq": 4}
  - run:
  - check: SELECT country, accounts, seats FROM seats_by_country
    rows: [["FJ", 1, 1], ["NZ", 2, 12]]

  - files:
      /Volumes/main/raw/accounts/2.json: |
        {"id": 2, "country": "AU", "seats": 8, "operation": "UPDATE", "seq": 5}
        {"id": 3, "operation": "DELETE", "seq": 6}
  - run:
  - check: SELECT country, accounts, seats FROM seats_by_country
    rows: [["AU", 1, 8], ["NZ", 1, 5]]
