# A distinct count falls only when the last copy of a value goes.
answers: spark-batch
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW reach AS
        SELECT page, count(DISTINCT visitor) AS visitors, count(*) AS views FROM page_views GROUP BY page;
  - sql:
      - CREATE TABLE page_views (id INT, page STRING, visitor STRING)
      - >-
        INSERT INTO page_views VALUES (1, '/', 'v1'), (2, '/', 'v1'), (3, '/', 'v2'), (4, '/faq', NULL),
        (5, '/faq', 'v2')
  - run:
  - check: SELECT page, visitors, views FROM reach
    rows: [["/", 2, 3], ["/faq", 1, 2]]

  - sql:
      - DELETE FROM page_views WHERE id IN (1, 5)
  - run:
  - check: SELECT page, visitors, views FROM reach
    rows: [["/", 2, 2], ["/faq", 0, 1]]

  - sql:
      - UPDATE page_views SET visitor = 'v2' WHERE id IN (2, 4)
  - run:
  - check: SELECT page, visitors, views FROM reach
    rows: [["/", 1, 2], ["/faq", 1, 1]]
