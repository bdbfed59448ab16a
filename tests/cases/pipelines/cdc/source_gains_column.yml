# A new field in the change files reaches the target; keys not changed since have NULL.
answers: model-labelled
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE tool_changes AS
        SELECT * FROM STREAM read_files('/Volumes/main/raw/tools', format => 'json');

        CREATE OR REFRESH STREAMING TABLE tools;

        APPLY CHANGES INTO tools FROM STREAM(tool_changes) KEYS (id) SEQUENCE BY seq;
      /Volumes/main/raw/tools/1.json: |
        {"id": 1, "name": "saw", "seq": 1}
        {"id": 2, "name": "file", "seq": 1}
  - run:
  - files:
      /Volumes/main/raw/tools/2.json: |
        {"id": 2, "name": "rasp", "seq": 2, "shelf": "top"}
        {"id": 3, "name": "awl", "seq": 2, "shelf": "low"}
  - run:
  - check: SELECT id, name, shelf FROM tools
    rows: [[1, "saw", null], [2, "rasp", "top"], [3, "awl", "low"]]
