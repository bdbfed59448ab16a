"""`dbutils.notebook`."""

import getpass
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import NoReturn

from headrace import _task
from headrace._notebooks import cells
from headrace._task import TASK, Task
from headrace.dbutils._utility import Utility
from headrace.pipelines import UnsupportedError

DEPTH_MAX = 20


class NotebookExit(BaseException):
    def __init__(self, value: str) -> None:
        super().__init__(value)
        self.value = value


class WorkflowException(Exception):
    pass


@dataclass
class Option:
    """Scala's, which the context's methods return."""

    value: str | None

    def isDefined(self) -> bool:
        return self.value is not None

    def isEmpty(self) -> bool:
        return self.value is None

    def get(self) -> str:
        if self.value is None:
            raise LookupError("java.util.NoSuchElementException: None.get")
        return self.value

    def getOrElse(self, other: str | None) -> str | None:
        return other if self.value is None else self.value


@dataclass
class Tags:
    """Scala's map."""

    values: dict[str, str]

    def get(self, key: str) -> Option:
        return Option(self.values.get(key))

    def apply(self, key: str) -> str:
        return self.get(key).get()


class Context(Utility):
    _prefix = "dbutils.notebook.getContext()"

    def userName(self) -> Option:
        return Option(getpass.getuser())

    def notebookPath(self) -> Option:
        return Option(str(Path(TASK.notebook).with_suffix("")) if TASK.notebook else None)

    def tags(self) -> Tags:
        return Tags({"user": getpass.getuser()})

    def toJson(self) -> str:
        path = {"notebook_path": self.notebookPath().value}
        tags = self.tags().values
        return json.dumps({"tags": tags, "extraContext": path, "attributes": tags | path})

    safeToJson = toJson


class EntryPoint(Utility):
    """The way to the JVM's side of `dbutils`, which programs take to reach the context."""

    _prefix = "dbutils.notebook.entry_point"

    def getDbutils(self) -> "EntryPoint":
        return self

    notebook = getDbutils

    def getContext(self) -> Context:
        return Context(self._session)


class Notebook(Utility):
    _prefix = "dbutils.notebook"

    @property
    def entry_point(self) -> EntryPoint:
        return EntryPoint(self._session)

    def getContext(self) -> Context:
        return Context(self._session)

    def exit(self, value: object) -> NoReturn:
        self._require_script("exit")
        raise NotebookExit(str(value))

    def run(
        self, path: str, timeout_seconds: float, arguments: Mapping[str, object] | None = None
    ) -> str | None:
        """Runs it in a process and a session of its own, on the same server."""
        self._require_script("run")
        if TASK.depth == DEPTH_MAX:
            raise WorkflowException(f"{path} runs itself, or lies more than {DEPTH_MAX} deep")
        notebook = cells.locate(path, Path(TASK.notebook))
        settings = {k: v for k, v in TASK.parameters.items() if k.startswith("spark.")}
        given = {name: str(value) for name, value in (arguments or {}).items()}
        with tempfile.TemporaryDirectory(prefix="headrace-") as folder:
            result = Path(folder, "result")
            task = replace(
                TASK,
                parameters=given,
                settings=TASK.settings | settings,
                requirements=[],
                entry_point="",
                result_file=str(result),
                depth=TASK.depth + 1,
            )
            outcome = _run_process(notebook, task, timeout_seconds or None)
            text = result.read_bytes().decode() if result.exists() else None
        if outcome:
            raise WorkflowException(
                f"com.databricks.NotebookExecutionException: {outcome}: {path}\n{text or ''}"
            )
        return text

    def _require_script(self, method: str) -> None:
        if not TASK.socket:
            raise UnsupportedError(f"`dbutils.notebook.{method}` outside `headrace python`")


def _run_process(notebook: Path, task: Task, timeout_seconds: float | None) -> str:
    """Returns what went wrong, if anything. The process ends when its input closes."""
    sys.stdout.flush()
    command = [sys.executable, "-P", "-m", "headrace._script", str(notebook)]
    env = os.environ | {_task.VARIABLE: json.dumps(asdict(task))}
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=env) as process:
        try:
            return "FAILED" if process.wait(timeout_seconds) else ""
        except subprocess.TimeoutExpired:
            process.kill()
            return "TIMEDOUT"
