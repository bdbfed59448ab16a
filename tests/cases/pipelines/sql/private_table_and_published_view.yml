# A private table keeps its rows but is unpublished; a view is published; a removed dataset stays
# readable.
answers: model-labelled
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH PRIVATE STREAMING TABLE staging AS
        SELECT room, guests FROM STREAM read_files('/Volumes/main/raw/bookings', format => 'json');

        CREATE OR REFRESH MATERIALIZED VIEW occupancy AS
        SELECT room, sum(guests) AS guests FROM staging GROUP BY room;

        CREATE VIEW crowded AS SELECT room FROM occupancy WHERE guests > 3;
      extra.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW booking_count AS SELECT count(*) AS n FROM staging;
      /Volumes/main/raw/bookings/1.json: |
        {"room": "101", "guests": 2}
        {"room": "102", "guests": 4}
  - run:
  - check: SELECT room FROM crowded
    rows: [["102"]]

  - sql:
      - SELECT * FROM staging
    exit: 1
    stderr: TABLE_OR_VIEW_NOT_FOUND
  - sql:
      - INSERT INTO occupancy VALUES ('999', 9)
    exit: 1
  - files:
      extra.sql: null
      /Volumes/main/raw/bookings/1.json: null
      /Volumes/main/raw/bookings/2.json: |
        {"room": "101", "guests": 3}
  - run:
  - check: SELECT room FROM crowded
    rows: [["101"], ["102"]]
  - check: SELECT n FROM booking_count
    rows: [[2]]
