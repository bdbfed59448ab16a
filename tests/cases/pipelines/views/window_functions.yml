# A change in the middle of a partition moves the ranks and running sums of its other rows.
answers: spark-batch
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW progress
        REFRESH POLICY INCREMENTAL STRICT AS
        SELECT team, day,
               sum(points) OVER (PARTITION BY team ORDER BY day) AS running,
               rank() OVER (PARTITION BY team ORDER BY points DESC) AS place
        FROM scores;
  - sql:
      - CREATE TABLE scores (team STRING, day INT, points INT)
      - INSERT INTO scores VALUES ('red', 1, 3), ('red', 3, 5), ('red', 4, 1), ('blue', 1, 2), (NULL, 1, 8)
  - run:
  - check: SELECT team, day, running, place FROM progress
    rows:
      - [null, 1, 8, 1]
      - ["blue", 1, 2, 1]
      - ["red", 1, 3, 2]
      - ["red", 3, 8, 1]
      - ["red", 4, 9, 3]

  - sql:
      - INSERT INTO scores VALUES ('red', 2, 5), (NULL, 0, 1)
      - DELETE FROM scores WHERE team = 'red' AND day = 1
  - run:
  - check: SELECT team, day, running, place FROM progress
    rows:
      - [null, 0, 1, 2]
      - [null, 1, 9, 1]
      - ["blue", 1, 2, 1]
      - ["red", 2, 5, 1]
      - ["red", 3, 10, 1]
      - ["red", 4, 11, 3]
  - check: |-
      SELECT t.maintenance_type <> 'MAINTENANCE_TYPE_COMPLETE_RECOMPUTE' AS incremental
      FROM (SELECT explode(from_json(details:planning_information.technique_information,
                                     'array<struct<maintenance_type string, is_chosen boolean>>')) AS t
            FROM (SELECT details FROM event_log(TABLE(progress))
                  WHERE event_type = 'planning_information'
                  ORDER BY timestamp DESC LIMIT 1))
      WHERE t.is_chosen
    rows: [[true]]
