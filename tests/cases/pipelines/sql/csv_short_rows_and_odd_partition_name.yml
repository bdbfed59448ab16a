# A short CSV row gets NULLs, and a partition column may have a percent sign in its name.
answers: spark
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING LIVE TABLE pairs
        PARTITIONED BY (`x%20x`)
        AS SELECT a AS `x%20x`, b
        FROM STREAM read_files('/Volumes/main/raw/pairs', format => 'csv', header => false,
                               mode => 'PERMISSIVE', schema => 'a INT, b INT, _corrupt_record STRING');
      /Volumes/main/raw/pairs/1.csv: |
        1,3
        1
  - run:
  - check: SELECT `x%20x` AS a, b FROM pairs
    rows: [[1, null], [1, 3]]

  - files:
      /Volumes/main/raw/pairs/2.csv: |
        2,4
  - run:
  - check: SELECT `x%20x` AS a, b FROM pairs
    rows: [[1, null], [1, 3], [2, 4]]
  - check: SELECT b FROM pairs WHERE `x%20x` = 2
    rows: [[4]]
