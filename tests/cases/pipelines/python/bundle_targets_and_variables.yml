# Each target has its own schema, variables and progress; --var beats the target's value.
answers: model-labelled
steps:
  - files:
      databricks.yml: |
        bundle:
          name: shop
        include:
          - resources/*.yml
        variables:
          schema:
            description: Where the tables go
          min_cents:
            default: "0"
        targets:
          dev:
            default: true
            mode: development
            variables:
              schema: shop_dev
          prod:
            mode: production
            variables:
              schema: shop_prod
              min_cents: "100"
      resources/shop.pipeline.yml: |
        resources:
          pipelines:
            shop_etl:
              name: shop_etl
              catalog: main
              schema: ${var.schema}
              serverless: true
              photon: true
              configuration:
                min_cents: ${var.min_cents}
              libraries:
                - file:
                    path: ../src/etl.py
      src/etl.py: |
        from pyspark import pipelines as dp


        @dp.table
        def baskets():
            return (
                spark.readStream.format("cloudFiles")
                .option("cloudFiles.format", "json")
                .schema("cents INT")
                .load("/Volumes/main/raw/baskets")
            )


        @dp.materialized_view
        def counted():
            return spark.read.table("baskets").where(f"cents >= {spark.conf.get('min_cents')}")
      /Volumes/main/raw/baskets/1.json: |
        {"cents": 50}
        {"cents": 150}
  - sql:
      - CREATE SCHEMA IF NOT EXISTS main.shop_dev
      - CREATE SCHEMA IF NOT EXISTS main.shop_prod
  - run:
  - files:
      /Volumes/main/raw/baskets/2.json: |
        {"cents": 250}
  - run: --target prod
  - check: SELECT cents FROM main.shop_dev.counted
    rows: [[50], [150]]
  - check: SELECT cents FROM main.shop_prod.counted
    rows: [[150], [250]]

  - run: --target prod --var min_cents=200
  - check: SELECT cents FROM main.shop_prod.counted
    rows: [[250]]
