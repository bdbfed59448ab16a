# Stacked warn, drop and fail decorators, with their counts in the event log.
answers: spark
steps:
  - files:
      pipeline.py: |
        import dlt

        RULES = {"has_room": "room IS NOT NULL", "plausible": "celsius BETWEEN -20 AND 60"}


        @dlt.table
        @dlt.expect("battery ok", "battery > 20")
        @dlt.expect_all_or_drop(RULES)
        @dlt.expect_or_fail("has_id", "id IS NOT NULL")
        def temperatures():
            return (
                spark.readStream.format("cloudFiles")
                .option("cloudFiles.format", "csv")
                .option("header", "true")
                .schema("id INT, room STRING, celsius DOUBLE, battery INT")
                .load("/Volumes/main/raw/temperatures")
            )
      /Volumes/main/raw/temperatures/1.csv: |
        id,room,celsius,battery
        1,hall,19.5,90
        2,loft,21.0,5
        3,,99.0,50
        4,hall,,
  - run:
  - check: SELECT id, room, celsius FROM temperatures
    rows: [[1, "hall", 19.5], [2, "loft", 21.0]]
  - check: |-
      SELECT e.name, sum(e.passed_records) AS passed, sum(e.failed_records) AS failed
      FROM (SELECT explode(from_json(details:flow_progress.data_quality.expectations,
                                     'array<struct<name string, passed_records bigint, failed_records bigint>>')) AS e
            FROM event_log(TABLE(temperatures))
            WHERE event_type = 'flow_progress')
      GROUP BY e.name
    rows:
      - ["battery ok", 2, 2]
      - ["has_id", 4, 0]
      - ["has_room", 3, 1]
      - ["plausible", 2, 2]

  - files:
      /Volumes/main/raw/temperatures/2.csv: |
        id,room,celsius,battery
        5,hall,18.0,80
        ,hall,18.0,80
  - run:
    exit: 1
    stderr: EXPECTATION_VIOLATION
  - check: SELECT id, room, celsius FROM temperatures
    rows: [[1, "hall", 19.5], [2, "loft", 21.0]]
