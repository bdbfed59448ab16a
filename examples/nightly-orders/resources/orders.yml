resources:
  pipelines:
    orders:
      name: orders
      libraries:
        - file: { path: ../src/orders.sql }

  jobs:
    nightly:
      name: Nightly orders
      parameters:
        - { name: day, default: "{{job.start_time.iso_date}}" }
      tasks:
        - task_key: land
          notebook_task: { notebook_path: ../src/land.py }
        - task_key: update
          depends_on: [{ task_key: land }]
          pipeline_task: { pipeline_id: "${resources.pipelines.orders.id}" }
        - task_key: publish
          depends_on: [{ task_key: update }]
          sql_task:
            warehouse_id: any
            file: { path: ../src/publish.sql }
