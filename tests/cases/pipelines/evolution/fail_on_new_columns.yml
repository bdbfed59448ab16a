# The update fails, and keeps failing, until the schema names the new field; no row is lost.
answers: model-labelled
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE permits AS
        SELECT * FROM STREAM read_files('/Volumes/main/raw/permits', format => 'json',
          schema => 'id INT', schemaEvolutionMode => 'failOnNewColumns');
      /Volumes/main/raw/permits/1.json: |
        {"id": 1}
  - run:
  - files:
      /Volumes/main/raw/permits/2.json: |
        {"id": 2}
        {"id": 3, "zone": "B"}
  - run:
    exit: 1
    stderr: UNKNOWN_FIELD_EXCEPTION
  - run:
    exit: 1
    stderr: UNKNOWN_FIELD_EXCEPTION
  - check: SELECT id FROM permits
    rows: [[1]]

  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE permits AS
        SELECT * FROM STREAM read_files('/Volumes/main/raw/permits', format => 'json',
          schema => 'id INT, zone STRING', schemaEvolutionMode => 'failOnNewColumns');
  - run:
  - check: SELECT id, zone FROM permits
    rows: [[1, null], [2, null], [3, "B"]]
