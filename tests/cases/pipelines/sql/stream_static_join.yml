# New rows see the dimension as it is now; rows already written are not revised.
answers: spark
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE located_sales AS
        SELECT /*+ BROADCAST(d) */ s.sale, d.city
        FROM STREAM read_files('/Volumes/main/raw/sales', format => 'json') s
        LEFT JOIN stores d ON s.store = d.store;
  - sql:
      - CREATE TABLE stores (store BIGINT, city STRING)
      - INSERT INTO stores VALUES (1, 'Ghent')
  - files:
      /Volumes/main/raw/sales/1.json: |
        {"sale": "s1", "store": 1}
        {"sale": "s2", "store": 2}
  - run:
  - check: SELECT sale, city FROM located_sales
    rows: [["s1", "Ghent"], ["s2", null]]

  - sql:
      - UPDATE stores SET city = 'Bruges' WHERE store = 1
      - INSERT INTO stores VALUES (2, 'Namur')
  - files:
      /Volumes/main/raw/sales/2.json: |
        {"sale": "s3", "store": 1}
        {"sale": "s4", "store": 2}
  - run:
  - check: SELECT sale, city FROM located_sales
    rows: [["s1", "Ghent"], ["s2", null], ["s3", "Bruges"], ["s4", "Namur"]]
