# Repeating an upsert into a partition with a space adds nothing; a merge on a NULL test spares
# other rows.
answers: spark-batch
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW site_costs
        REFRESH POLICY INCREMENTAL STRICT AS
        SELECT site, count(*) AS jobs, sum(cost) AS cost FROM jobs GROUP BY site;
  - sql:
      - CREATE TABLE jobs (id INT, cost INT, site STRING) PARTITIONED BY (site)
      - >-
        CREATE VIEW incoming AS SELECT * FROM VALUES (1, 5, 'San Remo'), (2, NULL, 'San Remo'),
        (3, 1, 'San Remo') AS v(id, cost, site)
      - >-
        MERGE INTO jobs t
        USING incoming s ON t.id = s.id AND t.site = s.site
        WHEN MATCHED THEN UPDATE SET *
        WHEN NOT MATCHED THEN INSERT *
  - run:
  - check: SELECT site, jobs, cost FROM site_costs
    rows: [["San Remo", 3, 6]]

  - sql:
      - >-
        MERGE INTO jobs t
        USING incoming s ON t.id = s.id AND t.site = s.site
        WHEN MATCHED THEN UPDATE SET *
        WHEN NOT MATCHED THEN INSERT *
  - run:
  - check: SELECT site, jobs, cost FROM site_costs
    rows: [["San Remo", 3, 6]]

  - sql:
      - >-
        MERGE INTO jobs t
        USING (SELECT * FROM VALUES (1, 100), (2, 200) AS v(id, cost)) s ON t.id = s.id AND t.cost IS NULL
        WHEN MATCHED THEN UPDATE SET cost = s.cost
  - run:
  - check: SELECT site, jobs, cost FROM site_costs
    rows: [["San Remo", 3, 206]]
  - check: SELECT id, cost FROM jobs
    rows: [[1, 5], [2, 200], [3, 1]]
