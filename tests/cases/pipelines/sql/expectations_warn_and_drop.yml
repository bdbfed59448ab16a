# Every rule is counted on every row; a NULL predicate violates; a row failing two rules is dropped
# once.
answers: spark
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE payments (
          CONSTRAINT has_id EXPECT (id IS NOT NULL) ON VIOLATION DROP ROW,
          CONSTRAINT positive EXPECT (cents > 0) ON VIOLATION DROP ROW,
          CONSTRAINT known_currency EXPECT (currency IN ('EUR', 'USD'))
        )
        AS SELECT id, cents, currency FROM STREAM read_files('/Volumes/main/raw/payments', format => 'json');
      /Volumes/main/raw/payments/1.json: |
        {"id": 1, "cents": 100, "currency": "EUR"}
        {"id": 2, "cents": 200, "currency": "XXX"}
        {"id": null, "cents": -5, "currency": "XXX"}
        {"id": 4, "cents": null, "currency": "USD"}
  - run:
  - check: SELECT id, cents, currency FROM payments
    rows: [[1, 100, "EUR"], [2, 200, "XXX"]]
  - check: &counts |-
      SELECT e.name, sum(e.passed_records) AS passed, sum(e.failed_records) AS failed
      FROM (SELECT explode(from_json(details:flow_progress.data_quality.expectations,
                                     'array<struct<name string, passed_records bigint, failed_records bigint>>')) AS e
            FROM event_log(TABLE(payments))
            WHERE event_type = 'flow_progress')
      GROUP BY e.name
    rows: [["has_id", 3, 1], ["known_currency", 2, 2], ["positive", 2, 2]]
  - check: &dropped |-
      SELECT sum(CAST(details:flow_progress.data_quality.dropped_records AS BIGINT)) AS dropped
      FROM event_log(TABLE(payments))
      WHERE event_type = 'flow_progress'
    rows: [[2]]

  - files:
      /Volumes/main/raw/payments/2.json: |
        {"id": 5, "cents": 1, "currency": null}
        {"id": 6, "cents": 0, "currency": "EUR"}
  - run:
  - run:
  - check: SELECT id, cents, currency FROM payments
    rows: [[1, 100, "EUR"], [2, 200, "XXX"], [5, 1, null]]
  - check: *counts
    rows: [["has_id", 5, 1], ["known_currency", 3, 3], ["positive", 3, 3]]
  - check: *dropped
    rows: [[3]]
