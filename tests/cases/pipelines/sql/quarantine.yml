# Every row lands in exactly one of the clean table and the quarantine.
answers: spark
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE raw_parts AS
        SELECT * FROM STREAM read_files('/Volumes/main/raw/parts', format => 'csv', header => true,
                                        schema => 'part STRING, grams INT');

        CREATE OR REFRESH STREAMING TABLE good_parts (
          CONSTRAINT valid EXPECT (part IS NOT NULL AND grams BETWEEN 1 AND 500) ON VIOLATION DROP ROW
        )
        AS SELECT part, grams FROM STREAM(raw_parts);

        CREATE OR REFRESH STREAMING TABLE quarantined_parts AS
        SELECT part, grams, CASE WHEN part IS NULL THEN 'no name' ELSE 'bad weight' END AS reason
        FROM STREAM(raw_parts)
        WHERE part IS NULL OR grams IS NULL OR grams NOT BETWEEN 1 AND 500;
      /Volumes/main/raw/parts/1.csv: |
        part,grams
        cog,40
        ,12
        axle,501
  - run:
  - check: SELECT part, grams FROM good_parts
    rows: [["cog", 40]]
  - check: SELECT part, grams, reason FROM quarantined_parts
    rows: [[null, 12, "no name"], ["axle", 501, "bad weight"]]

  - files:
      /Volumes/main/raw/parts/2.csv: |
        part,grams
        pin,
        rim,500
  - run:
  - check: SELECT part, grams FROM good_parts
    rows: [["cog", 40], ["rim", 500]]
  - check: SELECT part, grams, reason FROM quarantined_parts
    rows:
      - [null, 12, "no name"]
      - ["axle", 501, "bad weight"]
      - ["pin", null, "bad weight"]
