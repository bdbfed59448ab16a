# With a schema, new fields are ignored, unless a rescued data column is asked for.
answers: model-labelled
steps:
  - files:
      pipeline.py: |
        import dlt


        def reader():
            return spark.readStream.format("cloudFiles").option("cloudFiles.format", "json").schema("id INT, qty INT")


        @dlt.table
        def plain():
            return reader().load("/Volumes/main/raw/picks")


        @dlt.table
        def careful():
            return reader().option("rescuedDataColumn", "leftovers").load("/Volumes/main/raw/picks")
      /Volumes/main/raw/picks/1.json: |
        {"id": 1, "qty": 4}
  - run:
  - files:
      /Volumes/main/raw/picks/2.json: |
        {"id": 2, "qty": 5, "aisle": "K"}
        {"id": 3, "qty": "many"}
  - run:
  - check: SELECT * FROM plain WHERE id < 3
    columns: ["id", "qty"]
    rows: [[1, 4], [2, 5]]
  - check: >-
      SELECT id, qty, get_json_object(leftovers, '$.aisle') AS aisle,
      get_json_object(leftovers, '$.qty') AS raw_qty FROM careful
    rows: [[1, 4, null, null], [2, 5, "K", null], [3, null, null, "many"]]
