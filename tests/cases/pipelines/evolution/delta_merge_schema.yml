# A write with an extra column fails, unless it asks for schema evolution.
answers: spark-batch
steps:
  - sql:
      - CREATE TABLE wines (id INT, grape STRING)
      - CREATE TABLE arrivals (id INT, grape STRING, year INT)
      - INSERT INTO wines VALUES (1, 'syrah'), (2, 'gamay')
      - INSERT INTO arrivals VALUES (2, 'gamay', 2021), (3, 'fiano', 2023)
  - sql:
      - INSERT INTO wines SELECT * FROM arrivals
    exit: 1
  - check: SELECT * FROM wines
    columns: ["id", "grape"]
    rows: [[1, "syrah"], [2, "gamay"]]

  - sql:
      - >-
        MERGE WITH SCHEMA EVOLUTION INTO wines t
        USING arrivals s ON t.id = s.id
        WHEN MATCHED THEN UPDATE SET *
        WHEN NOT MATCHED THEN INSERT *
  - check: SELECT * FROM wines
    columns: ["id", "grape", "year"]
    rows: [[1, "syrah", null], [2, "gamay", 2021], [3, "fiano", 2023]]
