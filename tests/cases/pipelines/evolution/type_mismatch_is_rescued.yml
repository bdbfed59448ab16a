# A value that does not fit its column is NULL there and kept in _rescued_data with its file.
answers: model-labelled
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE fares AS
        SELECT * FROM STREAM read_files('/Volumes/main/raw/fares', format => 'json');
      /Volumes/main/raw/fares/1.json: |
        {"id": 1, "fare": 10}
  - run:
  - files:
      /Volumes/main/raw/fares/2.json: |
        {"id": 2, "fare": "n/a"}
        {"id": 3, "fare": 30}
  - run:
  - check: SELECT id, fare, typeof(fare) AS type, get_json_object(_rescued_data, '$.fare') AS rescued FROM fares
    rows:
      - [1, 10, "bigint", null]
      - [2, null, "bigint", "n/a"]
      - [3, 30, "bigint", null]
  - check: >-
      SELECT id, get_json_object(_rescued_data, '$._file_path') LIKE '%/fares/2.json' AS names_file
      FROM fares WHERE _rescued_data IS NOT NULL
    rows: [[2, true]]
