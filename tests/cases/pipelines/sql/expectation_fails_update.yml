# A violation is counted and writes nothing of its batch; other flows go on; no row is lost.
answers: model-labelled
steps:
  - files:
      doses.sql: |
        CREATE OR REFRESH STREAMING TABLE doses (
          CONSTRAINT safe_dose EXPECT (mg <= 100) ON VIOLATION FAIL UPDATE
        )
        AS SELECT id, mg FROM STREAM read_files('/Volumes/main/raw/doses', format => 'json');
      others.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW dose_total AS SELECT sum(mg) AS mg FROM doses;

        CREATE OR REFRESH STREAMING TABLE dose_log AS
        SELECT id FROM STREAM read_files('/Volumes/main/raw/doses', format => 'json');
      /Volumes/main/raw/doses/1.json: |
        {"id": 1, "mg": 10}
  - run:
  - files:
      /Volumes/main/raw/doses/2.json: |
        {"id": 2, "mg": 20}
        {"id": 3, "mg": 500}
  - run:
    exit: 1
    stderr: EXPECTATION_VIOLATION
  - check: SELECT id, mg FROM doses
    rows: [[1, 10]]
  - check: SELECT id FROM dose_log
    rows: [[1], [2], [3]]
  - check: |-
      SELECT max(e.failed_records) AS failed
      FROM (SELECT explode(from_json(details:flow_progress.data_quality.expectations,
                                     'array<struct<name string, failed_records bigint>>')) AS e
            FROM event_log(TABLE(doses))
            WHERE event_type = 'flow_progress')
    rows: [[1]]

  - run:
    exit: 1
    stderr: safe_dose
  - files:
      doses.sql: |
        CREATE OR REFRESH STREAMING TABLE doses (
          CONSTRAINT safe_dose EXPECT (mg <= 100) ON VIOLATION DROP ROW
        )
        AS SELECT id, mg FROM STREAM read_files('/Volumes/main/raw/doses', format => 'json');
  - run:
  - check: SELECT id, mg FROM doses
    rows: [[1, 10], [2, 20]]
  - check: SELECT mg FROM dose_total
    rows: [[30]]
