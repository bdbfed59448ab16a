"""`dbutils.jobs`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from headrace._task import TASK
from headrace.dbutils._utility import Utility

if TYPE_CHECKING:
    from pyspark.sql.connect.session import SparkSession

VALUE_BYTES_MAX = 48 * 1024


class TaskValues(Utility):
    """Outside a job nothing is kept, and `debugValue` stands in, as on Databricks."""

    _prefix = "dbutils.jobs.taskValues"

    def set(self, key: str, value: object) -> None:
        text = json.dumps(value, allow_nan=False, ensure_ascii=False, separators=(",", ":"))
        if len(text.encode()) > VALUE_BYTES_MAX:
            raise ValueError(f"the task value `{key}` has over {VALUE_BYTES_MAX} bytes of JSON")
        if TASK.values_folder:
            with Path(TASK.values_folder, "set.jsonl").open("a") as file:
                file.write(json.dumps([str(key), text]) + "\n")

    def get(self, taskKey: str, key: str, default: Any = None, debugValue: Any = None) -> Any:
        if not TASK.values_folder:
            if debugValue is None:
                raise TypeError("Must pass debugValue when calling get outside of a job context")
            return debugValue
        tasks = json.loads(Path(TASK.values_folder, "values.json").read_bytes())
        if taskKey not in tasks:
            raise ValueError(f"this task depends on no task `{taskKey}`")
        if key in tasks[taskKey]:
            return json.loads(tasks[taskKey][key])
        if default is None:
            raise ValueError(f'No task values with key "{key}" were found for the task {taskKey}')
        return default


class Jobs(Utility):
    _prefix = "dbutils.jobs"

    def __init__(self, session: "SparkSession") -> None:
        super().__init__(session)
        self.taskValues = TaskValues(session)
