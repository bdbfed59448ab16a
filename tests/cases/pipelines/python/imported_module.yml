# A source imports a package under the bundle's root_path; an edit to it shows in the next update.
answers: spark
steps:
  - files:
      databricks.yml: |
        bundle:
          name: catalogue
        resources:
          pipelines:
            catalogue:
              name: catalogue
              catalog: main
              schema: default
              serverless: true
              root_path: src
              libraries:
                - glob:
                    include: src/transformations/**
      src/utilities/__init__.py: |
        """Code shared by the transformations."""
      src/utilities/text.py: |
        from pyspark.sql import functions as F


        def tidy(df):
            return df.withColumn("title", F.initcap(F.trim("title")))
      src/transformations/titles.py: |
        from pyspark import pipelines as dp
        from utilities.text import tidy


        @dp.materialized_view
        def titles():
            return spark.read.table("raw_titles").transform(tidy)
  - sql:
      - CREATE TABLE raw_titles (title STRING)
      - INSERT INTO raw_titles VALUES ('  garden HOSE '), (NULL)
  - run:
  - check: SELECT title FROM titles
    rows: [[null], ["Garden Hose"]]

  - files:
      src/utilities/text.py: |
        from pyspark.sql import functions as F


        def tidy(df):
            return df.withColumn("title", F.upper(F.trim("title"))).fillna({"title": "UNTITLED"})
  - run:
  - check: SELECT title FROM titles
    rows: [["GARDEN HOSE"], ["UNTITLED"]]
