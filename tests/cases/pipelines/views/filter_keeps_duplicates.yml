# Identical rows keep their count as source rows come, go and cross the filter.
answers: spark-batch
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW open_tickets
        REFRESH POLICY INCREMENTAL STRICT AS
        SELECT upper(queue) AS queue, priority FROM tickets WHERE status = 'open';
  - sql:
      - CREATE TABLE tickets (id INT, queue STRING, priority INT, status STRING)
      - >-
        INSERT INTO tickets VALUES (1, 'it', 1, 'open'), (2, 'IT', 1, 'open'), (3, 'it', 1, 'open'),
        (4, 'hr', NULL, 'open'), (5, 'hr', NULL, 'done')
  - run:
  - check: SELECT queue, priority FROM open_tickets
    rows: [["HR", null], ["IT", 1], ["IT", 1], ["IT", 1]]

  - sql:
      - UPDATE tickets SET status = CASE status WHEN 'open' THEN 'done' ELSE 'open' END WHERE id IN (1, 5)
  - run:
  - check: SELECT queue, priority FROM open_tickets
    rows: [["HR", null], ["HR", null], ["IT", 1], ["IT", 1]]
  - check: |-
      SELECT t.maintenance_type <> 'MAINTENANCE_TYPE_COMPLETE_RECOMPUTE' AS incremental
      FROM (SELECT explode(from_json(details:planning_information.technique_information,
                                     'array<struct<maintenance_type string, is_chosen boolean>>')) AS t
            FROM (SELECT details FROM event_log(TABLE(open_tickets))
                  WHERE event_type = 'planning_information'
                  ORDER BY timestamp DESC LIMIT 1))
      WHERE t.is_chosen
    rows: [[true]]

  - sql:
      - DELETE FROM tickets WHERE id IN (2, 4)
  - run:
  - check: SELECT queue, priority FROM open_tickets
    rows: [["HR", null], ["IT", 1]]
