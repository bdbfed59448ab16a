# A dataset function inspects the columns and types of another dataset, on the very first update
# too.
answers: spark
steps:
  - files:
      pipeline.py: |
        import dlt
        from pyspark.sql import functions as F
        from pyspark.sql.types import StringType


        @dlt.table
        def suppliers():
            df = dlt.read_stream("suppliers_raw")
            text = [f.name for f in df.schema.fields if isinstance(f.dataType, StringType)]
            for name in text:
                df = df.withColumn(name, F.trim(name))
            return df.drop(*[c for c in df.columns if c.startswith("_")])


        @dlt.view
        def suppliers_raw():
            df = (
                spark.readStream.format("cloudFiles")
                .option("cloudFiles.format", "csv")
                .option("cloudFiles.inferColumnTypes", "true")
                .option("header", "true")
                .load("/Volumes/main/raw/suppliers")
            )
            return df.toDF(*[c.lower().replace(" ", "_") for c in df.columns])
      /Volumes/main/raw/suppliers/1.csv: |
        Supplier Id,Home Port,Lead Days
        1,"  Turku ",14
  - run:
  - check: SELECT * FROM suppliers
    columns: ["supplier_id", "home_port", "lead_days"]
    rows: [[1, "Turku", 14]]

  - files:
      /Volumes/main/raw/suppliers/2.csv: |
        Supplier Id,Home Port,Lead Days
        2,"Varna  ",
  - run:
  - check: SELECT * FROM suppliers
    rows: [[1, "Turku", 14], [2, "Varna", null]]
