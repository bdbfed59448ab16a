# cloudFiles reads every field as a string unless hinted; a hint may add a column; a rename is an
# add.
answers: model-labelled
steps:
  - files:
      pipeline.py: |
        import dlt


        @dlt.table
        def rides():
            return (
                spark.readStream.format("cloudFiles")
                .option("cloudFiles.format", "json")
                .option("cloudFiles.schemaHints", "day DATE, tip DOUBLE")
                .load("/Volumes/main/raw/rides")
            )
      /Volumes/main/raw/rides/1.json: |
        {"id": 1, "day": "2025-04-01", "km": 12, "shared": true}
  - run:
  - check: >-
      SELECT typeof(id) AS a, typeof(day) AS b, typeof(km) AS c, typeof(shared) AS d, typeof(tip) AS e
      FROM rides
    rows: [["string", "date", "string", "string", "double"]]

  - files:
      /Volumes/main/raw/rides/2.json: |
        {"id": 2, "day": "2025-04-02", "distance": 7, "shared": false, "tip": 1.5}
  - run:
  - check: SELECT id, CAST(day AS STRING) AS day, km, distance, shared, tip FROM rides
    rows:
      - ["1", "2025-04-01", "12", null, "true", null]
      - ["2", "2025-04-02", null, "7", "false", 1.5]
