# from_json with a schemaLocationKey infers types, adds new fields and rescues misfits.
answers: model-labelled
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE parsed AS
        SELECT id, from_json(body, NULL, map('schemaLocationKey', 'body')) AS doc FROM STREAM(messages);
  - sql:
      - CREATE TABLE messages (id INT, body STRING)
      - >-
        INSERT INTO messages VALUES (1, '{"rpm": 900}')
  - run:
  - check: SELECT id, doc.rpm, typeof(doc.rpm) AS type FROM parsed
    rows: [[1, 900, "bigint"]]

  - sql:
      - >-
        INSERT INTO messages VALUES (2, '{"rpm": 950, "gear": "low"}'), (3, '{"rpm": "stalled"}')
  - run:
  - check: SELECT id, doc.rpm, doc.gear, get_json_object(doc._rescued_data, '$.rpm') AS rescued FROM parsed
    rows:
      - [1, 900, null, null]
      - [2, 950, "low", null]
      - [3, null, null, "stalled"]
