# Infinity and exact decimals survive a write, a reopening and a filter that uses file statistics.
answers: spark
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE numbers AS
        SELECT id, CAST(x AS DOUBLE) AS x, tiny, digit, big
        FROM STREAM read_files('/Volumes/main/raw/numbers', format => 'json',
          schema => 'id INT, x STRING, tiny DECIMAL(32,16), digit DECIMAL(1,0), big DECIMAL(18,0)');
      /Volumes/main/raw/numbers/1.json: |
        {"id": 1, "x": "1.0", "tiny": 0, "digit": 1, "big": 999999999999999999}
        {"id": 2, "x": "Infinity", "tiny": 0, "digit": 1, "big": 999999999999999999}
  - run:
  - files:
      /Volumes/main/raw/numbers/2.json: |
        {"id": 3, "x": "2.0", "tiny": 3.9178294781e-6, "digit": 9, "big": 999999999999999998}
  - run:
  - check: >-
      SELECT id, CAST(x AS STRING) AS x, CAST(tiny AS STRING) AS tiny, CAST(digit AS STRING) AS digit,
      CAST(big AS STRING) AS big FROM numbers
    rows:
      - [1, "1.0", "0.0000000000000000", "1", "999999999999999999"]
      - [2, "Infinity", "0.0000000000000000", "1", "999999999999999999"]
      - [3, "2.0", "0.0000039178294781", "9", "999999999999999998"]
  - check: SELECT id FROM numbers WHERE x > 5
    rows: [[2]]
  - check: SELECT id FROM numbers WHERE big = 999999999999999999
    rows: [[1], [2]]
  - check: SELECT id FROM numbers WHERE tiny = 0 AND digit = 1
    rows: [[1], [2]]
