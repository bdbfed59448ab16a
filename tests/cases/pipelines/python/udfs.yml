# Python functions as column UDFs and, registered by name, inside SQL text; None goes in and out.
answers: spark
steps:
  - files:
      pipeline.py: |
        import dlt
        from pyspark.sql.functions import col, expr, udf
        from pyspark.sql.types import ArrayType, StringType


        @udf(returnType=ArrayType(StringType()))
        def parts(code):
            return None if code is None else code.split("-")


        def check_digit(code):
            digits = [int(c) for c in code or "" if c.isdigit()]
            return sum(digits) % 10 if digits else None


        spark.udf.register("check_digit", check_digit, "int")


        @dlt.table
        def labels():
            return (
                spark.readStream.format("cloudFiles")
                .option("cloudFiles.format", "json")
                .load("/Volumes/main/raw/labels")
                .select("code", parts(col("code")).alias("parts"), expr("check_digit(code)").alias("digit"))
            )
      /Volumes/main/raw/labels/1.json: |
        {"code": "AB-19-7"}
        {"code": null}
  - run:
  - check: SELECT code, parts, digit FROM labels
    rows: [[null, null, null], ["AB-19-7", ["AB", "19", "7"], 7]]

  - files:
      /Volumes/main/raw/labels/2.json: |
        {"code": "ÅÖ"}
  - run:
  - check: SELECT code, parts, digit FROM labels
    rows:
      - [null, null, null]
      - ["AB-19-7", ["AB", "19", "7"], 7]
      - ["ÅÖ", ["ÅÖ"], null]
