# After a column is widened and another added, each view mode shows its own schema.
answers: spark-batch
steps:
  - sql:
      - CREATE TABLE tanks (litres INT) TBLPROPERTIES ('delta.enableTypeWidening' = 'true')
      - INSERT INTO tanks VALUES (40)
      - CREATE VIEW bound WITH SCHEMA BINDING AS SELECT * FROM tanks
      - CREATE VIEW compensated WITH SCHEMA COMPENSATION AS SELECT * FROM tanks
      - CREATE VIEW typed WITH SCHEMA TYPE EVOLUTION AS SELECT * FROM tanks
      - CREATE VIEW evolving WITH SCHEMA EVOLUTION AS SELECT * FROM tanks
      - ALTER TABLE tanks ALTER COLUMN litres TYPE BIGINT
      - ALTER TABLE tanks ADD COLUMN fuel STRING
  - sql:
      - SELECT * FROM bound
    exit: 1
    stderr: CANNOT_UP_CAST_DATATYPE
  - check: SELECT *, typeof(litres) AS type FROM compensated
    columns: ["litres", "type"]
    rows: [[40, "int"]]
  - check: SELECT *, typeof(litres) AS type FROM typed
    columns: ["litres", "type"]
    rows: [[40, "bigint"]]
  - check: SELECT *, typeof(litres) AS type FROM evolving
    columns: ["litres", "fuel", "type"]
    rows: [[40, null, "bigint"]]
