# The NULL-padded row goes when a match arrives and returns when the last match leaves.
answers: spark-batch
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW shelf_contents
        REFRESH POLICY INCREMENTAL STRICT AS
        SELECT s.shelf, b.box FROM shelves s LEFT JOIN boxes b ON s.shelf = b.shelf;
  - sql:
      - CREATE TABLE shelves (shelf STRING)
      - CREATE TABLE boxes (box INT, shelf STRING)
      - INSERT INTO shelves VALUES ('s1'), ('s2'), ('s3')
      - INSERT INTO boxes VALUES (1, 's1'), (2, 's1'), (3, 's2')
  - run:
  - check: SELECT shelf, box FROM shelf_contents
    rows: [["s1", 1], ["s1", 2], ["s2", 3], ["s3", null]]

  - sql:
      - UPDATE boxes SET shelf = 's3' WHERE box IN (2, 3)
  - run:
  - check: SELECT shelf, box FROM shelf_contents
    rows: [["s1", 1], ["s2", null], ["s3", 2], ["s3", 3]]
  - check: |-
      SELECT t.maintenance_type <> 'MAINTENANCE_TYPE_COMPLETE_RECOMPUTE' AS incremental
      FROM (SELECT explode(from_json(details:planning_information.technique_information,
                                     'array<struct<maintenance_type string, is_chosen boolean>>')) AS t
            FROM (SELECT details FROM event_log(TABLE(shelf_contents))
                  WHERE event_type = 'planning_information'
                  ORDER BY timestamp DESC LIMIT 1))
      WHERE t.is_chosen
    rows: [[true]]

  - sql:
      - DELETE FROM boxes
  - run:
  - check: SELECT shelf, box FROM shelf_contents
    rows: [["s1", null], ["s2", null], ["s3", null]]
