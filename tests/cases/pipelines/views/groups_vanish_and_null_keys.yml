# An emptied group goes; a group that sums to zero or to NULL stays; NULL is a key like any other.
answers: spark-batch
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW balances
        REFRESH POLICY INCREMENTAL STRICT AS
        SELECT account, sum(cents) AS cents FROM ledger GROUP BY account;
  - sql:
      - CREATE TABLE ledger (id INT, account STRING, cents BIGINT)
      - INSERT INTO ledger VALUES (1, 'cash', 50), (2, 'rent', 70), (3, NULL, 5), (4, 'tax', 9), (5, 'tax', NULL)
  - run:
  - check: SELECT account, cents FROM balances
    rows: [[null, 5], ["cash", 50], ["rent", 70], ["tax", 9]]

  - sql:
      - DELETE FROM ledger WHERE id IN (2, 4)
      - INSERT INTO ledger VALUES (6, 'cash', -50), (7, NULL, 6)
  - run:
  - check: SELECT account, cents FROM balances
    rows: [[null, 11], ["cash", 0], ["tax", null]]
  - check: |-
      SELECT t.maintenance_type <> 'MAINTENANCE_TYPE_COMPLETE_RECOMPUTE' AS incremental
      FROM (SELECT explode(from_json(details:planning_information.technique_information,
                                     'array<struct<maintenance_type string, is_chosen boolean>>')) AS t
            FROM (SELECT details FROM event_log(TABLE(balances))
                  WHERE event_type = 'planning_information'
                  ORDER BY timestamp DESC LIMIT 1))
      WHERE t.is_chosen
    rows: [[true]]

  - sql:
      - DELETE FROM ledger WHERE account IS NULL
      - INSERT INTO ledger VALUES (8, 'rent', 1)
  - run:
  - check: SELECT account, cents FROM balances
    rows: [["cash", 0], ["rent", 1], ["tax", null]]
