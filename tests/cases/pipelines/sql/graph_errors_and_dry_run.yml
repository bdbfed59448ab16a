# A dry run names each fault in the graph, and writes nothing when there is none.
answers: spark
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW a AS SELECT 1 AS n;
        CREATE OR REFRESH MATERIALIZED VIEW a AS SELECT 2 AS n;
  - dry-run:
    exit: 1
    stderr: PIPELINE_DUPLICATE_IDENTIFIERS
  - files:
      pipeline.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW a AS SELECT n FROM b;
        CREATE OR REFRESH MATERIALIZED VIEW b AS SELECT n FROM a;
  - dry-run:
    exit: 1
  - files:
      pipeline.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW a AS SELECT 1 AS n;
        CREATE OR REFRESH STREAMING TABLE b AS SELECT n FROM a;
  - dry-run:
    exit: 1
    stderr: INVALID_FLOW_QUERY_TYPE
  - files:
      pipeline.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW a AS SELECT 1 AS n;
        CREATE OR REFRESH MATERIALIZED VIEW b AS SELECT n + 1 AS n FROM a;
  - dry-run:
  - sql:
      - SELECT * FROM a
    exit: 1
    stderr: TABLE_OR_VIEW_NOT_FOUND
  - run:
  - check: SELECT n FROM b
    rows: [[2]]
