# A change to an untracked column updates the current version in place.
answers: spark-batch
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE flats;

        APPLY CHANGES INTO flats
        FROM STREAM(listings)
        KEYS (flat)
        SEQUENCE BY seq
        COLUMNS * EXCEPT (seq)
        STORED AS SCD TYPE 2
        TRACK HISTORY ON * EXCEPT (viewings);
  - sql:
      - CREATE TABLE listings (flat STRING, rent INT, viewings INT, seq BIGINT)
      - INSERT INTO listings VALUES ('1a', 900, 0, 1), ('1a', 900, 4, 2), ('2b', NULL, 0, 1)
  - run:
  - check: SELECT flat, rent, viewings, __START_AT, __END_AT FROM flats
    rows: [["1a", 900, 4, 1, null], ["2b", null, 0, 1, null]]

  - sql:
      - INSERT INTO listings VALUES ('1a', 900, 6, 3), ('1a', 850, 6, 4), ('2b', NULL, 1, 2)
  - run:
  - check: SELECT flat, rent, viewings, __START_AT, __END_AT FROM flats
    rows:
      - ["1a", 850, 6, 4, null]
      - ["1a", 900, 6, 1, 4]
      - ["2b", null, 1, 1, null]

  - sql:
      - INSERT INTO listings VALUES ('1a', 850, 9, 5), ('2b', 700, 1, 3)
  - run:
  - check: SELECT flat, rent, viewings, __START_AT, __END_AT FROM flats
    rows:
      - ["1a", 850, 9, 4, null]
      - ["1a", 900, 6, 1, 4]
      - ["2b", null, 1, 1, 3]
      - ["2b", 700, 1, 3, null]
