# A deleted key returns with a gap in its history, and a late delete cuts a closed version short.
answers: spark-batch
steps:
  - files:
      pipeline.py: |
        import dlt
        from pyspark.sql.functions import col, expr


        @dlt.view
        def membership_events():
            return (
                spark.readStream.format("cloudFiles")
                .option("cloudFiles.format", "json")
                .schema("card INT, tier STRING, action STRING, changed_at TIMESTAMP")
                .load("/Volumes/main/raw/members")
            )


        dlt.create_streaming_table("members")

        dlt.apply_changes(
            target="members",
            source="membership_events",
            keys=["card"],
            sequence_by=col("changed_at"),
            apply_as_deletes=expr("action = 'DELETE'"),
            except_column_list=["action", "changed_at"],
            stored_as_scd_type="2",
        )
      /Volumes/main/raw/members/1.json: |
        {"card": 1, "tier": "basic", "action": "INSERT", "changed_at": "2025-01-01T00:00:00Z"}
        {"card": 1, "action": "DELETE", "changed_at": "2025-02-01T00:00:00Z"}
        {"card": 2, "tier": "basic", "action": "INSERT", "changed_at": "2025-01-01T00:00:00Z"}
        {"card": 2, "tier": "gold", "action": "UPDATE", "changed_at": "2025-06-01T00:00:00Z"}
  - run:
  - check: SELECT card, tier, CAST(__START_AT AS STRING) AS since, CAST(__END_AT AS STRING) AS until FROM members
    rows:
      - [1, "basic", "2025-01-01 00:00:00", "2025-02-01 00:00:00"]
      - [2, "basic", "2025-01-01 00:00:00", "2025-06-01 00:00:00"]
      - [2, "gold", "2025-06-01 00:00:00", null]

  - files:
      /Volumes/main/raw/members/2.json: |
        {"card": 1, "tier": "basic", "action": "INSERT", "changed_at": "2025-03-01T00:00:00Z"}
        {"card": 2, "action": "DELETE", "changed_at": "2025-04-01T00:00:00Z"}
  - run:
  - check: SELECT card, tier, CAST(__START_AT AS STRING) AS since, CAST(__END_AT AS STRING) AS until FROM members
    rows:
      - [1, "basic", "2025-01-01 00:00:00", "2025-02-01 00:00:00"]
      - [1, "basic", "2025-03-01 00:00:00", null]
      - [2, "basic", "2025-01-01 00:00:00", "2025-04-01 00:00:00"]
      - [2, "gold", "2025-06-01 00:00:00", null]
  - check: SELECT DISTINCT typeof(__START_AT) AS a, typeof(__END_AT) AS b FROM members
    rows: [["timestamp", "timestamp"]]
