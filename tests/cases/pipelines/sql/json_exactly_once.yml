# Each file is read once; equal rows in a new file are new rows; a removed file takes nothing away.
answers: spark
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE orders_bronze
        COMMENT "Orders as they land"
        TBLPROPERTIES ("quality" = "bronze")
        AS SELECT id, item, price, _metadata.file_name AS source_file
        FROM STREAM read_files("/Volumes/main/raw/orders", format => "json");
      /Volumes/main/raw/orders/1.json: |
        {"id": 1, "item": "kettle", "price": 24.5}
        {"id": 2, "item": "crème pot", "price": null}
  - run:
  - check: SELECT id, item, price, source_file FROM orders_bronze
    rows: [[1, "kettle", 24.5, "1.json"], [2, "crème pot", null, "1.json"]]

  - run:
  - check: SELECT id, item, price, source_file FROM orders_bronze
    rows: [[1, "kettle", 24.5, "1.json"], [2, "crème pot", null, "1.json"]]

  - files:
      /Volumes/main/raw/orders/1.json: null
      /Volumes/main/raw/orders/0.json: |
        {"id": 1, "item": "kettle", "price": 24.5}
        {"id": 3, "item": "whisk"}
  - run:
  - check: SELECT id, item, price, source_file FROM orders_bronze
    rows:
      - [1, "kettle", 24.5, "0.json"]
      - [1, "kettle", 24.5, "1.json"]
      - [2, "crème pot", null, "1.json"]
      - [3, "whisk", null, "0.json"]
  - check: SELECT DISTINCT typeof(id) AS id, typeof(price) AS price FROM orders_bronze
    rows: [["bigint", "double"]]
