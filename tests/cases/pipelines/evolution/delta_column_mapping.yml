# Rename and drop need column mapping; a dropped name added again does not bring back its values.
answers: spark-batch
steps:
  - sql:
      - CREATE TABLE locks (id INT, door STRING, code STRING)
      - INSERT INTO locks VALUES (1, 'front', '1234')
  - sql:
      - ALTER TABLE locks RENAME COLUMN door TO entrance
    exit: 1
    stderr: DELTA_UNSUPPORTED_RENAME_COLUMN
  - sql:
      - ALTER TABLE locks SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')
      - ALTER TABLE locks RENAME COLUMN door TO `door name`
      - ALTER TABLE locks DROP COLUMN code
  - check: SELECT * FROM locks
    rows: [[1, "front"]]

  - sql:
      - ALTER TABLE locks ADD COLUMN code STRING AFTER id
      - INSERT INTO locks VALUES (2, '9876', 'back')
  - check: SELECT id, code, `door name` FROM locks
    rows: [[1, null, "front"], [2, "9876", "back"]]
  - check: SELECT * FROM locks WHERE `door name` = 'front'
    rows: [[1, null, "front"]]
