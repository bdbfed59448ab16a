"""Calls of the REST API, made through a Spark session so that they need no server."""

import functools
import json
from typing import TYPE_CHECKING, Any

from pyspark.errors import PySparkException

import headrace

if TYPE_CHECKING:
    from pyspark.sql.connect.session import SparkSession

BASE = "/api/2.0/feature-engineering"


class NotFound(ValueError):
    pass


class Caller:
    @functools.cached_property
    def _spark(self) -> "SparkSession":
        from pyspark.sql.connect.session import SparkSession

        return (
            SparkSession.getActiveSession() or SparkSession._default_session or headrace.session()
        )

    def _call(self, method: str, path: str, body: Any = None, **query: object) -> dict[str, Any]:
        from headrace._calls import ask

        texts = {key: str(value) for key, value in query.items() if value is not None}
        arguments = (method, path, json.dumps(texts), json.dumps(body))
        try:
            answer: dict[str, Any] = json.loads(ask(self._spark, "api", *arguments)[0][0])
        except PySparkException as error:
            condition = error.getCondition() or ""
            if condition == "PERMISSION_DENIED":
                raise PermissionError(str(error)) from None
            if condition.endswith("_UNAVAILABLE"):
                raise ConnectionError(str(error)) from None
            kind = NotFound if condition == "RESOURCE_DOES_NOT_EXIST" else ValueError
            raise kind(str(error)) from None
        return answer
