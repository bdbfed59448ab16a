# Parquet files from pyarrow, with timestamps in milliseconds, keep their types and instants.
answers: spark
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE landings AS
        SELECT flight, landed_at FROM STREAM read_files('/Volumes/main/raw/landings', format => 'parquet');
      /Volumes/main/raw/landings/1.parquet: !!binary |
        UEFSMRUGFRQVFFwVBBUAFQQVABUEFQASHAAAAAQBZQAAAGYAAAAVBhUUFRRcFQQVAhUEFQAVBBUA
        EhwAAAADAZOAT/eNAQAAFQQZPDUAGAZzY2hlbWEVBAAVAiUCGAZmbGlnaHQAFQQlAhgJbGFuZGVk
        X2F0JRJMjBEcHAAAAAAAFgQZHBksJgAcFQIZJQYAGRgGZmxpZ2h0FQIWBBZEFkQmCEkcFQAVABUC
        ADwpBhkmAAQAAAAmABwVBBklBgAZGAlsYW5kZWRfYXQVAhYEFkQWRCZMSRwVABUAFQIAPCkGGSYC
        AgAAABaIARYEJggWiAEAKCBwYXJxdWV0LWNwcC1hcnJvdyB2ZXJzaW9uIDI3LjAuMBksHAAAHAAA
        ANYAAABQQVIx
  - run:
  - check: &landings >-
      SELECT flight, CAST(landed_at AS STRING) AS landed_at, typeof(flight) AS a, typeof(landed_at) AS b
      FROM landings
    rows:
      - [101, "2024-02-29 23:59:59.123", "int", "timestamp"]
      - [102, null, "int", "timestamp"]

  - files:
      /Volumes/main/raw/landings/2.parquet: !!binary |
        UEFSMRUGFQwVDFwVAhUAFQIVABUEFQASHAAAAAIBZwAAABUGFRQVFFwVAhUAFQIVABUEFQASHAAA
        AAIB//////////8VBBk8NQAYBnNjaGVtYRUEABUCJQIYBmZsaWdodAAVBCUCGAlsYW5kZWRfYXQl
        EkyMERwcAAAAAAAWAhkcGSwmABwVAhklBgAZGAZmbGlnaHQVAhYCFjwWPCYISRwVABUAFQIAPCkG
        GSYAAgAAACYAHBUEGSUGABkYCWxhbmRlZF9hdBUCFgIWRBZEJkRJHBUAFQAVAgA8KQYZJgACAAAA
        FoABFgImCBaAAQAoIHBhcnF1ZXQtY3BwLWFycm93IHZlcnNpb24gMjcuMC4wGSwcAAAcAAAA1gAA
        AFBBUjE=
  - run:
  - check: *landings
    rows:
      - [101, "2024-02-29 23:59:59.123", "int", "timestamp"]
      - [102, null, "int", "timestamp"]
      - [103, "1969-12-31 23:59:59.999", "int", "timestamp"]
