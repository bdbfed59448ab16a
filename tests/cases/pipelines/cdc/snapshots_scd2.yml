# Numbered snapshots become history: changed rows open versions and missing keys close them.
answers: spark-batch
steps:
  - files:
      pipeline.py: |
        import dlt

        NEWEST = int(spark.conf.get("newest_snapshot"))


        def next_snapshot(last_version):
            version = 1 if last_version is None else last_version + 1
            if version > NEWEST:
                return None
            path = f"/Volumes/main/raw/menus/{version}.csv"
            return spark.read.format("csv").option("header", "true").schema("dish STRING, cents INT").load(path), version


        dlt.create_streaming_table("menu")

        dlt.apply_changes_from_snapshot(target="menu", source=next_snapshot, keys=["dish"], stored_as_scd_type=2)
      /Volumes/main/raw/menus/1.csv: |
        dish,cents
        soup,500
        pie,900
      /Volumes/main/raw/menus/2.csv: |
        dish,cents
        soup,500
        tart,650
  - run: --conf newest_snapshot=2
  - check: SELECT dish, cents, __START_AT, __END_AT FROM menu
    rows: [["pie", 900, 1, 2], ["soup", 500, 1, null], ["tart", 650, 2, null]]

  - files:
      /Volumes/main/raw/menus/3.csv: |
        dish,cents
        soup,550
        tart,650
        pie,900
  - run: --conf newest_snapshot=3
  - check: SELECT dish, cents, __START_AT, __END_AT FROM menu
    rows:
      - ["pie", 900, 1, 2]
      - ["pie", 900, 3, null]
      - ["soup", 500, 1, 3]
      - ["soup", 550, 3, null]
      - ["tart", 650, 2, null]

  - run: --conf newest_snapshot=3
  - check: SELECT dish, cents, __START_AT, __END_AT FROM menu
    rows:
      - ["pie", 900, 1, 2]
      - ["pie", 900, 3, null]
      - ["soup", 500, 1, 3]
      - ["soup", 550, 3, null]
      - ["tart", 650, 2, null]
