# Exported Python and SQL notebooks: cells share names, and magic cells are ignored.
answers: spark
steps:
  - files:
      bronze.py: |
        # Databricks notebook source
        # MAGIC %md
        # MAGIC # Ferry crossings
        # MAGIC Don't edit by hand.

        # COMMAND ----------

        import dlt

        LANDING = "/Volumes/main/raw/crossings"

        # COMMAND ----------

        # MAGIC %sql
        # MAGIC CREATE OR REFRESH MATERIALIZED VIEW never_made AS SELECT 1 AS n

        # COMMAND ----------

        # DBTITLE 1,Bronze
        @dlt.table
        def crossings():
            return spark.readStream.format("cloudFiles").option("cloudFiles.format", "json").load(LANDING)
      gold.sql: |
        -- Databricks notebook source
        -- MAGIC %md
        -- MAGIC Totals; one row's worth for each route.

        -- COMMAND ----------

        CREATE OR REFRESH MATERIALIZED VIEW cars_by_route AS
        SELECT route, sum(cars::int) AS cars FROM crossings GROUP BY route

        -- COMMAND ----------

        CREATE OR REFRESH MATERIALIZED VIEW busiest AS
        SELECT max(cars) AS cars FROM cars_by_route
      /Volumes/main/raw/crossings/1.json: |
        {"route": "Dover", "cars": 40}
        {"route": "Oban", "cars": 12}
  - run:
  - check: SELECT route, cars FROM cars_by_route
    rows: [["Dover", 40], ["Oban", 12]]

  - files:
      /Volumes/main/raw/crossings/2.json: |
        {"route": "Oban", "cars": 35}
  - run:
  - check: SELECT cars FROM busiest
    rows: [[47]]

  - sql:
      - SELECT * FROM never_made
    exit: 1
    stderr: TABLE_OR_VIEW_NOT_FOUND
