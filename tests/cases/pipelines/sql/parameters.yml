# Configuration values fill a path, a table name and a threshold.
answers: spark
steps:
  - files:
      pipeline.sql: |
        CREATE OR REFRESH STREAMING TABLE ${env}_readings AS
        SELECT meter, kwh FROM STREAM read_files('${source.root}/meters', format => 'json');

        CREATE OR REFRESH MATERIALIZED VIEW heavy_use AS
        SELECT meter, '${env}' AS env FROM ${env}_readings WHERE kwh >= ${min_kwh};
      /Volumes/main/raw/meters/1.json: |
        {"meter": "m1", "kwh": 5}
        {"meter": "m2", "kwh": 50}
  - run: --conf env=test --conf source.root=/Volumes/main/raw --conf min_kwh=10
  - check: SELECT meter, env FROM heavy_use
    rows: [["m2", "test"]]

  - run: --conf env=test --conf source.root=/Volumes/main/raw --conf min_kwh=5
  - check: SELECT meter, env FROM heavy_use
    rows: [["m1", "test"], ["m2", "test"]]
  - check: SELECT meter, kwh FROM test_readings
    rows: [["m1", 5], ["m2", 50]]
