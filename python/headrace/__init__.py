"""Headrace for Python: a Spark session with no server to start, and Databricks' own modules.

Importing it makes `import dlt` work, and gives PySpark the names and arguments that Databricks adds.
"""

import os
import sys
from typing import TYPE_CHECKING

# Read when gRPC loads. Else its notes, such as that the server has ended, reach the user's output.
os.environ.setdefault("GRPC_VERBOSITY", "ERROR")

from headrace import _file_functions  # noqa: F401

# isort: split
import pyspark.pipelines

from headrace import _databricks, _parsers, pipelines

if TYPE_CHECKING:
    from pyspark.sql.connect.session import SparkSession

__all__ = ["pipelines", "session"]

sys.modules["dlt"] = pipelines
vars(pyspark.pipelines).update({name: getattr(pipelines, name) for name in pipelines.__all__})
pyspark.pipelines.__all__ = pipelines.__all__
_parsers.install()
_databricks.install()


def session(warehouse: str | None = None) -> "SparkSession":
    """Starts a private server, which ends with this process, and returns a session on it.

    The warehouse is `warehouse`, else HEADRACE_WAREHOUSE, else ./.headrace.
    """
    from headrace import _session

    return _session.connect(_session.start_server(warehouse))
