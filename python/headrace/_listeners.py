"""Tells a pipeline's StreamingQueryListeners of its flows, each as a query of the flow's name."""

import json
import uuid
from typing import Any

from pyspark.sql.connect.streaming.query import StreamingQueryManager
from pyspark.sql.streaming import listener as spark

from headrace._registry import REGISTRY, Hook
from headrace.pipelines import UnsupportedError

ENDINGS = ("COMPLETED", "FAILED", "STOPPED")


class Listening:
    """An event hook. A flow starts as a query with its first report, so batch flows never do."""

    def __init__(self, listener: spark.StreamingQueryListener) -> None:
        self.listener = listener
        self.running: dict[str, dict[str, Any]] = {}

    def __call__(self, event: dict[str, Any]) -> None:
        kind, origin = event["event_type"], event["origin"]
        flow, details = origin.get("flow_name"), event["details"][kind]
        if kind == "stream_progress":
            if flow not in self.running:
                query = self.running[flow] = {
                    "id": str(uuid.uuid5(uuid.NAMESPACE_URL, f"{origin['pipeline_id']}/{flow}")),
                    "runId": str(uuid.uuid4()),
                    "name": flow,
                    "timestamp": event["timestamp"],
                }
                self.listener.onQueryStarted(spark.QueryStartedEvent.fromJson(query))
            report = self.running[flow] | json.loads(details["progress_json"])
            self.listener.onQueryProgress(spark.QueryProgressEvent.fromJson({"progress": report}))
        elif kind == "flow_progress" and details["status"] in ENDINGS and flow in self.running:
            [error] = event.get("error", {}).get("exceptions", [{}])
            ending = self.running.pop(flow) | {
                "exception": error.get("message"),
                "errorClassOnException": error.get("error_class"),
            }
            self.listener.onQueryTerminated(spark.QueryTerminatedEvent.fromJson(ending))


def install() -> None:
    def add(_: object, listener: spark.StreamingQueryListener) -> None:
        if REGISTRY.is_closed:
            raise UnsupportedError("adding a StreamingQueryListener inside a dataset function")
        REGISTRY.hooks.append(Hook(Listening(listener), None))

    def remove(_: object, listener: spark.StreamingQueryListener) -> None:
        REGISTRY.hooks = [
            hook
            for hook in REGISTRY.hooks
            if getattr(hook.function, "listener", None) is not listener
        ]

    manager: Any = StreamingQueryManager
    manager.addListener, manager.removeListener = add, remove
