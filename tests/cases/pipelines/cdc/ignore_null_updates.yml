# Partial updates keep the values they do not set.
answers: spark-batch
steps:
  - files:
      pipeline.py: |
        from pyspark import pipelines as dp

        dp.create_streaming_table(name="devices", comment="Latest known facts")

        dp.create_auto_cdc_flow(
            target="devices",
            source="device_patches",
            keys=["id"],
            sequence_by="version",
            ignore_null_updates=True,
            stored_as_scd_type=1,
        )


        @dp.temporary_view
        def device_patches():
            return spark.readStream.table("patches")
  - sql:
      - CREATE TABLE patches (id INT, firmware STRING, site STRING, version INT)
      - INSERT INTO patches VALUES (1, '1.0', 'Metz', 1), (2, NULL, 'Pau', 1)
  - run:
  - check: SELECT id, firmware, site, version FROM devices
    rows: [[1, "1.0", "Metz", 1], [2, null, "Pau", 1]]

  - sql:
      - INSERT INTO patches VALUES (1, NULL, 'Nice', 3), (1, '1.1', NULL, 2), (2, NULL, NULL, 2)
  - run:
  - check: SELECT id, firmware, site, version FROM devices
    rows: [[1, "1.1", "Nice", 3], [2, null, "Pau", 2]]
