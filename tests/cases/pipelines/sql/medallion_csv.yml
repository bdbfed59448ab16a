# Bronze, silver and gold from CSV, declared out of order across files, with a temporary view.
answers: spark
steps:
  - files:
      a_gold.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW daily_fares
        CLUSTER BY (day)
        AS SELECT day, count(*) AS trips, sum(fare) AS fares FROM paid_trips GROUP BY day;

        CREATE TEMPORARY VIEW paid_trips AS SELECT * FROM trips_silver WHERE fare > 0;
      b_silver.sql: |
        CREATE OR REFRESH STREAMING TABLE trips_silver AS
        SELECT trip_id, upper(trim(zone)) AS zone, to_date(started_at) AS day, CAST(fare AS DECIMAL(8,2)) AS fare
        FROM STREAM(trips_bronze);
      c_bronze.sql: |
        CREATE OR REFRESH STREAMING TABLE trips_bronze AS
        SELECT * FROM STREAM read_files('/Volumes/main/raw/trips', format => 'csv', header => true);
      /Volumes/main/raw/trips/1.csv: |
        trip_id,zone,started_at,fare
        1,"Old Town, east",2025-02-01 08:15:00,12.5
        2, harbour ,2025-02-01 23:59:59,0
  - run:
  - check: SELECT CAST(day AS STRING) AS day, trips, CAST(fares AS STRING) AS fares FROM daily_fares
    rows: [["2025-02-01", 1, "12.50"]]

  - files:
      /Volumes/main/raw/trips/2.csv: |
        trip_id,zone,started_at,fare
        3,airport,2025-02-01 09:00:00,30.25
        4,,2025-02-02 00:00:00,7
  - run:
  - check: SELECT CAST(day AS STRING) AS day, trips, CAST(fares AS STRING) AS fares FROM daily_fares
    rows: [["2025-02-01", 2, "42.75"], ["2025-02-02", 1, "7.00"]]
  - check: SELECT trip_id, zone FROM trips_silver
    rows: [[1, "OLD TOWN, EAST"], [2, "HARBOUR"], [3, "AIRPORT"], [4, null]]

  - sql:
      - SELECT * FROM paid_trips
    exit: 1
    stderr: TABLE_OR_VIEW_NOT_FOUND
