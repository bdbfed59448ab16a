"""The engine's own calls, which Spark Connect carries as extensions."""

import json
from typing import TYPE_CHECKING, Any

from pyspark.sql.connect import proto
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.plan import CachedRelation

if TYPE_CHECKING:
    from pyspark.sql.connect.session import SparkSession


def ask(session: "SparkSession", name: str, *args: str) -> list[Any]:
    """The rows that the engine gives for a call."""
    relation = proto.Relation()
    relation.extension.type_url = f"headrace/{name}"
    relation.extension.value = json.dumps(args).encode()
    return DataFrame(CachedRelation(relation), session).collect()
