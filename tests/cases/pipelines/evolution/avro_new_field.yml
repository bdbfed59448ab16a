# Avro files keep their types, and a later writer schema adds an optional field.
answers: model-labelled
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE harvests AS
        SELECT * FROM STREAM read_files('/Volumes/main/raw/harvests', format => 'avro');
      /Volumes/main/raw/harvests/1.avro: !!binary |
        T2JqAQQUYXZyby5jb2RlYwhudWxsFmF2cm8uc2NoZW1h4gF7InR5cGUiOiAicmVjb3JkIiwgIm5h
        bWUiOiAicm93IiwgImZpZWxkcyI6IFt7Im5hbWUiOiAiaWQiLCAidHlwZSI6ICJsb25nIn0sIHsi
        bmFtZSI6ICJjcm9wIiwgInR5cGUiOiAic3RyaW5nIn1dfQAwMTIzNDU2Nzg5YWJjZGVmAgoCBnJ5
        ZTAxMjM0NTY3ODlhYmNkZWY=
  - run:
  - check: SELECT id, crop, typeof(id) AS type FROM harvests
    rows: [[1, "rye", "bigint"]]

  - files:
      /Volumes/main/raw/harvests/2.avro: !!binary |
        T2JqAQQUYXZyby5jb2RlYwhudWxsFmF2cm8uc2NoZW1hwgJ7InR5cGUiOiAicmVjb3JkIiwgIm5h
        bWUiOiAicm93IiwgImZpZWxkcyI6IFt7Im5hbWUiOiAiaWQiLCAidHlwZSI6ICJsb25nIn0sIHsi
        bmFtZSI6ICJjcm9wIiwgInR5cGUiOiAic3RyaW5nIn0sIHsibmFtZSI6ICJ0b25uZXMiLCAidHlw
        ZSI6IFsibnVsbCIsICJkb3VibGUiXX1dfQAwMTIzNDU2Nzg5YWJjZGVmBCgEBm9hdAIAAAAAAAAE
        QAYGaG9wADAxMjM0NTY3ODlhYmNkZWY=
  - run:
  - check: SELECT id, crop, tonnes FROM harvests
    rows: [[1, "rye", null], [2, "oat", 2.5], [3, "hop", null]]
