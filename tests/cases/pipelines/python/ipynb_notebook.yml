# A Jupyter notebook with a Markdown cell and two code cells.
answers: spark
steps:
  - files:
      hives.ipynb: |
        {
         "nbformat": 4,
         "nbformat_minor": 0,
         "metadata": {"application/vnd.databricks.v1+notebook": {"language": "python", "notebookName": "hives"}},
         "cells": [
          {"cell_type": "markdown", "metadata": {}, "source": ["# Hive weights\n", "One file a day."]},
          {"cell_type": "code", "metadata": {}, "execution_count": 0, "outputs": [],
           "source": ["import dlt\n", "from pyspark.sql.functions import col"]},
          {"cell_type": "code", "metadata": {}, "execution_count": 0, "outputs": [],
           "source": [
            "@dlt.table\n",
            "def hive_weights():\n",
            "    df = spark.readStream.format(\"cloudFiles\").option(\"cloudFiles.format\", \"json\").load(\"/Volumes/main/raw/hives\")\n",
            "    return df.select(\"hive\", col(\"kg\").cast(\"double\").alias(\"kg\"))"
           ]}
         ]
        }
      /Volumes/main/raw/hives/1.json: |
        {"hive": "h1", "kg": 31.5}
  - run:
  - files:
      /Volumes/main/raw/hives/2.json: |
        {"hive": "h2", "kg": 28}
  - run:
  - check: SELECT hive, kg FROM hive_weights
    rows: [["h1", 31.5], ["h2", 28.0]]
