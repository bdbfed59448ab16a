# With widening on, old files read as the wider type; narrowing and BIGINT to DOUBLE are refused.
answers: spark-batch
steps:
  - sql:
      - CREATE TABLE gauges (id INT, pulses INT, level DECIMAL(4,1), day DATE)
      - INSERT INTO gauges VALUES (1, 2147483647, 123.4, DATE '2025-01-31')
  - sql:
      - ALTER TABLE gauges ALTER COLUMN pulses TYPE BIGINT
    exit: 1
  - sql:
      - ALTER TABLE gauges SET TBLPROPERTIES ('delta.enableTypeWidening' = 'true')
      - ALTER TABLE gauges ALTER COLUMN pulses TYPE BIGINT
      - ALTER TABLE gauges ALTER COLUMN level TYPE DECIMAL(8,3)
      - INSERT INTO gauges VALUES (2, 2147483648, 12345.678, NULL)
  - sql:
      - ALTER TABLE gauges ALTER COLUMN pulses TYPE INT
    exit: 1
  - sql:
      - ALTER TABLE gauges ALTER COLUMN pulses TYPE DOUBLE
    exit: 1
  - check: >-
      SELECT id, pulses + 1 AS next, CAST(level AS STRING) AS level, typeof(pulses) AS a,
      typeof(level) AS b FROM gauges
    rows:
      - [1, 2147483648, "123.400", "bigint", "decimal(8,3)"]
      - [2, 2147483649, "12345.678", "bigint", "decimal(8,3)"]
