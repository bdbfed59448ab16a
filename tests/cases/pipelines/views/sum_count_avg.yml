# Sums, counts and means follow inserts, updates and deletes; an idle update is a no-op.
answers: spark-batch
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW revenue
        REFRESH POLICY INCREMENTAL STRICT AS
        SELECT region, count(*) AS orders, sum(amount) AS total, avg(items) AS avg_items
        FROM orders
        GROUP BY region;
  - sql:
      - CREATE TABLE orders (id INT, region STRING, amount DECIMAL(10,2), items INT)
      - INSERT INTO orders VALUES (1, 'north', 10.10, 1), (2, 'north', 20.20, 2), (3, 'south', 5.05, 4)
  - run:
  - check: SELECT region, orders, CAST(total AS STRING) AS total, avg_items FROM revenue
    rows: [["north", 2, "30.30", 1.5], ["south", 1, "5.05", 4.0]]

  - sql:
      - INSERT INTO orders VALUES (4, 'north', 0.01, 2), (5, 'west', 99.99, 9)
      - UPDATE orders SET region = 'south', amount = 11.00 WHERE id = 1
      - DELETE FROM orders WHERE id = 3
  - run:
  - check: SELECT region, orders, CAST(total AS STRING) AS total, avg_items FROM revenue
    rows:
      - ["north", 2, "20.21", 2.0]
      - ["south", 1, "11.00", 1.0]
      - ["west", 1, "99.99", 9.0]
  - check: |-
      SELECT t.maintenance_type <> 'MAINTENANCE_TYPE_COMPLETE_RECOMPUTE' AS incremental
      FROM (SELECT explode(from_json(details:planning_information.technique_information,
                                     'array<struct<maintenance_type string, is_chosen boolean>>')) AS t
            FROM (SELECT details FROM event_log(TABLE(revenue))
                  WHERE event_type = 'planning_information'
                  ORDER BY timestamp DESC LIMIT 1))
      WHERE t.is_chosen
    rows: [[true]]

  - run:
  - check: SELECT region, orders, CAST(total AS STRING) AS total, avg_items FROM revenue
    rows:
      - ["north", 2, "20.21", 2.0]
      - ["south", 1, "11.00", 1.0]
      - ["west", 1, "99.99", 9.0]
  - check: |-
      SELECT t.maintenance_type
      FROM (SELECT explode(from_json(details:planning_information.technique_information,
                                     'array<struct<maintenance_type string, is_chosen boolean>>')) AS t
            FROM (SELECT details FROM event_log(TABLE(revenue))
                  WHERE event_type = 'planning_information'
                  ORDER BY timestamp DESC LIMIT 1))
      WHERE t.is_chosen
    rows: [["MAINTENANCE_TYPE_NO_OP"]]
  - check: SELECT DISTINCT typeof(orders) AS a, typeof(total) AS b, typeof(avg_items) AS c FROM revenue
    rows: [["bigint", "decimal(20,2)", "double"]]
