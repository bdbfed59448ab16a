# Both sides of a join change between two updates, and new rows match each other once.
answers: spark-batch
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW priced_lines
        REFRESH POLICY INCREMENTAL STRICT AS
        SELECT l.line, p.name, l.qty * p.cents AS cents
        FROM lines l JOIN products p ON l.sku = p.sku;
  - sql:
      - CREATE TABLE lines (line INT, sku STRING, qty INT)
      - CREATE TABLE products (sku STRING, name STRING, cents INT)
      - INSERT INTO lines VALUES (1, 'a', 2), (2, 'b', 1), (3, 'c', 5), (4, NULL, 1)
      - INSERT INTO products VALUES ('a', 'axe', 900), ('b', 'bucket', 300), (NULL, 'unknown', 1)
  - run:
  - check: SELECT line, name, cents FROM priced_lines
    rows: [[1, "axe", 1800], [2, "bucket", 300]]

  - sql:
      - INSERT INTO lines VALUES (5, 'c', 1), (6, 'a', 1)
      - >-
        MERGE INTO products t
        USING (SELECT * FROM VALUES ('a', 'axe', 950), ('b', 'bucket', NULL), ('c', 'chisel', 70) AS v(sku, name, cents)) s
        ON t.sku = s.sku
        WHEN MATCHED AND s.cents IS NULL THEN DELETE
        WHEN MATCHED THEN UPDATE SET *
        WHEN NOT MATCHED THEN INSERT *
  - run:
  - check: SELECT line, name, cents FROM priced_lines
    rows:
      - [1, "axe", 1900]
      - [3, "chisel", 350]
      - [5, "chisel", 70]
      - [6, "axe", 950]
  - check: |-
      SELECT t.maintenance_type <> 'MAINTENANCE_TYPE_COMPLETE_RECOMPUTE' AS incremental
      FROM (SELECT explode(from_json(details:planning_information.technique_information,
                                     'array<struct<maintenance_type string, is_chosen boolean>>')) AS t
            FROM (SELECT details FROM event_log(TABLE(priced_lines))
                  WHERE event_type = 'planning_information'
                  ORDER BY timestamp DESC LIMIT 1))
      WHERE t.is_chosen
    rows: [[true]]
