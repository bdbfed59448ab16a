# Deleting or changing the extreme value brings up the next one, unless a twin remains.
answers: spark-batch
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW extremes
        REFRESH POLICY INCREMENTAL STRICT AS
        SELECT station, min(celsius) AS low, max(celsius) AS high FROM readings GROUP BY station;
  - sql:
      - CREATE TABLE readings (id INT, station STRING, celsius INT)
      - >-
        INSERT INTO readings VALUES (1, 'Bergen', -4), (2, 'Bergen', 3), (3, 'Bergen', 9),
        (4, 'Porto', 25), (5, 'Porto', 25), (6, 'Porto', 12)
  - run:
  - check: SELECT station, low, high FROM extremes
    rows: [["Bergen", -4, 9], ["Porto", 12, 25]]

  - sql:
      - DELETE FROM readings WHERE id IN (3, 4)
  - run:
  - check: SELECT station, low, high FROM extremes
    rows: [["Bergen", -4, 3], ["Porto", 12, 25]]
  - check: |-
      SELECT t.maintenance_type <> 'MAINTENANCE_TYPE_COMPLETE_RECOMPUTE' AS incremental
      FROM (SELECT explode(from_json(details:planning_information.technique_information,
                                     'array<struct<maintenance_type string, is_chosen boolean>>')) AS t
            FROM (SELECT details FROM event_log(TABLE(extremes))
                  WHERE event_type = 'planning_information'
                  ORDER BY timestamp DESC LIMIT 1))
      WHERE t.is_chosen
    rows: [[true]]

  - sql:
      - UPDATE readings SET celsius = CASE id WHEN 1 THEN 7 END WHERE id IN (1, 5)
  - run:
  - check: SELECT station, low, high FROM extremes
    rows: [["Bergen", 3, 7], ["Porto", 12, 12]]
