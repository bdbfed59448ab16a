# A new field becomes a column within the same run, downstream too; a vanished field stays as NULL.
answers: model-labelled
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE bronze AS
        SELECT * FROM STREAM read_files('/Volumes/main/raw/events', format => 'json');

        CREATE OR REFRESH STREAMING TABLE silver AS SELECT * FROM STREAM(bronze);
      /Volumes/main/raw/events/1.json: |
        {"a": 1}
  - run:
  - files:
      /Volumes/main/raw/events/2.json: |
        {"a": 2, "b": 3}
  - run:
  - check: SELECT a, b, _rescued_data FROM bronze
    rows: [[1, null, null], [2, 3, null]]

  - files:
      /Volumes/main/raw/events/3.json: |
        {"b": 4}
      /Volumes/main/raw/events/4.json: |
        {"a": 5, "c": "x"}
  - run:
  - check: SELECT a, b, c FROM silver
    rows: [[1, null, null], [2, 3, null], [null, 4, null], [5, null, "x"]]
