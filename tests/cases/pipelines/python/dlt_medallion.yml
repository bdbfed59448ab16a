# Bronze, silver and gold with `import dlt`, a star import and a bare decorator.
answers: spark
steps:
  - files:
      pipeline.py: |
        import dlt
        from pyspark.sql.functions import *


        @dlt.table(comment="Raw orders", table_properties={"quality": "bronze"})
        def orders_bronze():
            return (
                spark.readStream.format("cloudFiles")
                .option("cloudFiles.format", "json")
                .option("cloudFiles.inferColumnTypes", "true")
                .load("/Volumes/main/raw/orders")
            )


        @dlt.table(name="orders_silver")
        def clean_orders():
            return (
                dlt.read_stream("orders_bronze")
                .filter(col("status").isin("paid", "shipped"))
                .withColumn("day", to_date(from_unixtime("placed")))
                .withColumn("size", when(col("total") >= 50, "large").otherwise("small"))
                .withColumnRenamed("customer", "customer_id")
            )


        @dlt.table
        def orders_gold():
            return (
                dlt.read("orders_silver")
                .groupBy("day", "size")
                .agg(round(sum("total"), 1).alias("total"), count_distinct("customer_id").alias("customers"))
            )
      /Volumes/main/raw/orders/1.json: |
        {"customer": "c1", "status": "paid", "placed": 1740787200, "total": 10.12}
        {"customer": "c1", "status": "shipped", "placed": 1740790800, "total": 20.11}
        {"customer": "c2", "status": "void", "placed": 1740790800, "total": 75.0}
  - run:
  - check: SELECT CAST(day AS STRING) AS day, size, total, customers FROM orders_gold
    rows: [["2025-03-01", "small", 30.2, 1]]

  - files:
      /Volumes/main/raw/orders/2.json: |
        {"customer": "c3", "status": "paid", "placed": 1740873599, "total": 5.0}
        {"customer": "c2", "status": "paid", "placed": 1740873600, "total": 50.0}
  - run:
  - check: SELECT CAST(day AS STRING) AS day, size, total, customers FROM orders_gold
    rows: [["2025-03-01", "small", 35.2, 2], ["2025-03-02", "large", 50.0, 1]]

  - run:
  - check: SELECT CAST(day AS STRING) AS day, size, total, customers FROM orders_gold
    rows: [["2025-03-01", "small", 35.2, 2], ["2025-03-02", "large", 50.0, 1]]
