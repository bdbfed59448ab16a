# LIVE tables and views over cloud_files, as older pipelines are written.
answers: spark
steps:
  - files:
      pipeline.sql: |
        CREATE STREAMING LIVE TABLE raw_loans
        COMMENT "Loan applications"
        AS SELECT * FROM cloud_files("/Volumes/main/raw/loans", "json", map("cloudFiles.inferColumnTypes", "true"));

        CREATE STREAMING LIVE VIEW large_loans AS
        SELECT * FROM STREAM(LIVE.raw_loans) WHERE amount >= 1000;

        CREATE OR REFRESH STREAMING LIVE TABLE clean_loans (
          CONSTRAINT has_grade EXPECT (grade IS NOT NULL) ON VIOLATION DROP ROW
        )
        AS SELECT id, grade, amount FROM STREAM(live.large_loans);

        CREATE LIVE TABLE loans_by_grade AS
        SELECT grade, sum(amount) AS amount FROM LIVE.clean_loans GROUP BY grade;
      /Volumes/main/raw/loans/1.json: |
        {"id": 1, "grade": "A", "amount": 1000}
        {"id": 2, "grade": "A", "amount": 999}
        {"id": 3, "grade": null, "amount": 5000}
  - run:
  - check: SELECT grade, amount FROM loans_by_grade
    rows: [["A", 1000]]

  - files:
      /Volumes/main/raw/loans/2.json: |
        {"id": 4, "grade": "A", "amount": 2500}
        {"id": 5, "grade": "B", "amount": 10000}
  - run:
  - check: SELECT grade, amount FROM loans_by_grade
    rows: [["A", 3500], ["B", 10000]]
