# The highest sequence wins across updates, a tombstone blocks an older upsert, and NULL overwrites.
answers: spark-batch
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE changes AS
        SELECT * FROM STREAM read_files('/Volumes/main/raw/changes', format => 'csv', header => true,
                                        schema => 'sku STRING, op STRING, seq INT, price INT, bin STRING');

        CREATE OR REFRESH STREAMING TABLE items;

        APPLY CHANGES INTO items
        FROM STREAM(changes)
        KEYS (sku)
        APPLY AS DELETE WHEN op = "D"
        SEQUENCE BY seq
        COLUMNS sku, price, bin;
      /Volumes/main/raw/changes/1.csv: |
        sku,op,seq,price,bin
        A,U,10,5,x
        A,U,40,8,y
        B,U,10,3,x
        B,D,30,,
        C,U,10,7,x
  - run:
  - check: SELECT * FROM items
    columns: ["sku", "price", "bin"]
    rows: [["A", 8, "y"], ["C", 7, "x"]]

  - files:
      /Volumes/main/raw/changes/2.csv: |
        sku,op,seq,price,bin
        A,U,20,6,x
        A,U,50,8,z
        B,U,20,4,x
        C,U,20,,y
  - run:
  - check: SELECT * FROM items
    rows: [["A", 8, "z"], ["C", null, "y"]]

  - files:
      /Volumes/main/raw/changes/3.csv: |
        sku,op,seq,price,bin
        A,D,45,,
        B,,31,9,w
  - run:
  - check: SELECT * FROM items
    rows: [["A", 8, "z"], ["B", 9, "w"], ["C", null, "y"]]
