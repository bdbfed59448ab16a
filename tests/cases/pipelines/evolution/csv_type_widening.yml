# A number too big for INT widens the column in the widening mode, and is rescued in the default
# one.
answers: model-labelled
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE widened
        TBLPROPERTIES ('delta.enableTypeWidening' = 'true')
        AS SELECT * FROM STREAM read_files('/Volumes/main/raw/traffic', format => 'csv', header => true,
          schemaEvolutionMode => 'addNewColumnsWithTypeWidening');

        CREATE OR REFRESH STREAMING TABLE narrow AS
        SELECT * FROM STREAM read_files('/Volumes/main/raw/traffic', format => 'csv', header => true);
      /Volumes/main/raw/traffic/1.csv: |
        link,bytes
        l1,100
  - run:
  - check: SELECT typeof(bytes) AS type FROM widened
    rows: [["int"]]

  - files:
      /Volumes/main/raw/traffic/2.csv: |
        link,bytes
        l2,5000000000
  - run:
  - check: SELECT link, bytes, typeof(bytes) AS type, _rescued_data FROM widened
    rows: [["l1", 100, "bigint", null], ["l2", 5000000000, "bigint", null]]
  - check: >-
      SELECT link, bytes, typeof(bytes) AS type, get_json_object(_rescued_data, '$.bytes') AS rescued
      FROM narrow
    rows: [["l1", 100, "int", null], ["l2", null, "int", "5000000000"]]
