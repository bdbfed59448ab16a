# In rescue mode the schema never changes: new fields and names in another case are rescued.
answers: model-labelled
steps:
  - files:
      pipeline.py: |
        from pyspark import pipelines as dp


        @dp.table
        def parcels():
            return (
                spark.readStream.format("cloudFiles")
                .option("cloudFiles.format", "json")
                .option("cloudFiles.schemaEvolutionMode", "rescue")
                .load("/Volumes/main/raw/parcels")
            )
      /Volumes/main/raw/parcels/1.json: |
        {"id": "p1", "city": "Bern"}
  - run:
  - files:
      /Volumes/main/raw/parcels/2.json: |
        {"id": "p2", "city": "Chur", "floor": "3"}
        {"id": "p3", "City": "Sion"}
  - run:
  - check: >-
      SELECT id, city, get_json_object(_rescued_data, '$.floor') AS extra,
      get_json_object(_rescued_data, '$.City') AS other_case FROM parcels
    rows:
      - ["p1", "Bern", null, null]
      - ["p2", "Chur", "3", null]
      - ["p3", null, null, "Sion"]

  - sql:
      - SELECT floor FROM parcels
    exit: 1
    stderr: UNRESOLVED_COLUMN
