# A query with rand() is refused under an incremental policy and recomputed under the default one.
answers: spark-batch
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW draw
        REFRESH POLICY INCREMENTAL AS
        SELECT ticket, rand() AS luck FROM entries;
  - sql:
      - CREATE TABLE entries (ticket INT)
      - INSERT INTO entries VALUES (1), (2)
  - run:
    exit: 1
    stderr: MATERIALIZED_VIEW_NOT_INCREMENTALIZABLE
  - files:
      pipeline.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW draw AS
        SELECT ticket, rand() AS luck FROM entries;
  - run:
  - check: SELECT ticket, luck >= 0 AND luck < 1 AS in_range FROM draw
    rows: [[1, true], [2, true]]

  - sql:
      - INSERT INTO entries VALUES (3)
  - run:
  - check: SELECT ticket, luck >= 0 AND luck < 1 AS in_range FROM draw
    rows: [[1, true], [2, true], [3, true]]
  - check: |-
      SELECT t.maintenance_type
      FROM (SELECT explode(from_json(details:planning_information.technique_information,
                                     'array<struct<maintenance_type string, is_chosen boolean>>')) AS t
            FROM (SELECT details FROM event_log(TABLE(draw))
                  WHERE event_type = 'planning_information'
                  ORDER BY timestamp DESC LIMIT 1))
      WHERE t.is_chosen
    rows: [["MAINTENANCE_TYPE_COMPLETE_RECOMPUTE"]]
