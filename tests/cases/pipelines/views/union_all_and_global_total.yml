# A total with no GROUP BY over a union keeps its one row when the sources empty.
answers: spark-batch
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW all_gifts
        REFRESH POLICY INCREMENTAL STRICT AS
        SELECT euros FROM online UNION ALL SELECT euros FROM postal;

        CREATE OR REFRESH MATERIALIZED VIEW grand_total AS
        SELECT count(*) AS gifts, sum(euros) AS euros FROM all_gifts;
  - sql:
      - CREATE TABLE online (euros INT)
      - CREATE TABLE postal (euros BIGINT)
      - INSERT INTO online VALUES (10), (25)
      - INSERT INTO postal VALUES (10)
  - run:
  - check: SELECT euros FROM all_gifts
    rows: [[10], [10], [25]]
  - check: SELECT gifts, euros FROM grand_total
    rows: [[3, 45]]

  - sql:
      - DELETE FROM online
  - run:
  - check: SELECT euros FROM all_gifts
    rows: [[10]]
  - check: SELECT gifts, euros FROM grand_total
    rows: [[1, 10]]

  - sql:
      - DELETE FROM postal WHERE euros = 10
  - run:
  - check: SELECT euros FROM all_gifts
    rows: []
  - check: SELECT gifts, euros FROM grand_total
    rows: [[0, null]]
