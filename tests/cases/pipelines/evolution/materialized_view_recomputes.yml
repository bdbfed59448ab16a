# A materialized view takes a new source column and a changed query by recomputing.
answers: spark-batch
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW lit_rooms AS SELECT * FROM rooms WHERE lux > 100;
  - sql:
      - CREATE TABLE rooms (room INT, lux INT)
      - INSERT INTO rooms VALUES (1, 300), (2, 50)
  - run:
  - sql:
      - ALTER TABLE rooms ADD COLUMN wing STRING
      - INSERT INTO rooms VALUES (3, 200, 'east')
  - run:
  - check: SELECT * FROM lit_rooms
    columns: ["room", "lux", "wing"]
    rows: [[1, 300, null], [3, 200, "east"]]

  - files:
      pipeline.sql: |
        CREATE OR REFRESH MATERIALIZED VIEW lit_rooms AS SELECT CAST(room AS STRING) AS room, lux AS light FROM rooms;
  - run:
  - check: SELECT * FROM lit_rooms
    columns: ["room", "light"]
    rows: [["1", 300], ["2", 50], ["3", 200]]
  - check: |-
      SELECT t.maintenance_type
      FROM (SELECT explode(from_json(details:planning_information.technique_information,
                                     'array<struct<maintenance_type string, is_chosen boolean>>')) AS t
            FROM (SELECT details FROM event_log(TABLE(lit_rooms))
                  WHERE event_type = 'planning_information'
                  ORDER BY timestamp DESC LIMIT 1))
      WHERE t.is_chosen
    rows: [["MAINTENANCE_TYPE_COMPLETE_RECOMPUTE"]]
