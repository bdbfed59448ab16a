"""Runs a file as a script, with its magic cells."""

import os
import re
import shlex
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from pyspark.sql.connect.session import SparkSession

from headrace._calls import ask
from headrace._display import display
from headrace._notebooks import cells, packages
from headrace._notebooks.cells import Cell
from headrace._task import TASK
from headrace.dbutils import DBUtils
from headrace.pipelines import UnsupportedError

Step = Callable[[], object]

FILE_COMMANDS = ("cp", "head", "ls", "mkdirs", "mounts", "mv", "put", "rm")
CREATE_WIDGET = re.compile(
    r"""CREATE\s+WIDGET\s+\w+\s+`?(\w+)`?\s+DEFAULT\s+(["'])(.*?)\2""", re.IGNORECASE | re.DOTALL
)
REMOVE_WIDGET = re.compile(r"REMOVE\s+WIDGET\s+`?(\w+)", re.IGNORECASE)
STEPS_MAX = 100_000


class Script:
    def __init__(self, session: SparkSession, dbutils: DBUtils, names: dict[str, Any]) -> None:
        self._session, self._dbutils, self._names = session, dbutils, names

    def run(self, name: str) -> None:
        """Reads the notebooks that it includes too, before any cell runs."""
        path = Path(name).absolute()
        self._names["__file__"] = TASK.notebook = str(path)
        found, is_notebook = cells.read(path, name)
        if is_notebook:
            os.chdir(path.parent)
        for step in self._steps(found, [path]):
            step()

    def _steps(self, found: list[Cell], callers: list[Path]) -> list[Step]:
        steps: list[Step] = []
        for cell in found:
            match cell.kind:
                case "python":
                    steps.append(partial(exec, cell.compiled(), self._names))
                case "sql":
                    steps.append(partial(self._run_sql, cell))
                case "fs":
                    steps.append(self._file_command(cell))
                case "run":
                    steps += self._included(cell, callers)
                case "pip":
                    if warning := packages.warning(cell.place, cell.text, callers[-1].parent):
                        print(f"warning: {warning}", file=sys.stderr)
                case _:
                    raise UnsupportedError(f"the %{cell.kind} cell at {cell.place}")
            if len(steps) > STEPS_MAX:
                raise ValueError(f"{cell.place}: with %run, there are over {STEPS_MAX} cells")
        return steps

    def _included(self, cell: Cell, callers: list[Path]) -> list[Step]:
        name, *arguments = shlex.split(cell.text, comments=True) or [""]
        values = [re.fullmatch(r"\$(\w+)=(.*)", argument, re.DOTALL) for argument in arguments]
        if not name or not all(values):
            raise ValueError(f'{cell.place}: write %run PATH $name="value", alone in its cell')
        try:
            path = cells.locate(name, callers[-1]).resolve()
        except FileNotFoundError as error:
            raise FileNotFoundError(f"{cell.place}: {error}") from None
        if any(map(path.samefile, callers)):
            chain = " -> ".join(each.name for each in [*callers, path])
            raise ValueError(f"{cell.place}: these notebooks run each other: {chain}")
        steps = self._steps(cells.read(path, str(path))[0], [*callers, path])
        given = {value[1]: value[2] for value in values if value}
        return [partial(TASK.parameters.update, given), *steps]

    def _file_command(self, cell: Cell) -> Step:
        command, *words = shlex.split(cell.text, comments=True) or [""]
        flags = [word for word in words if word.startswith("-")]
        if command not in FILE_COMMANDS or flags not in ([], ["-f" if command == "put" else "-r"]):
            raise UnsupportedError(f"`%fs {' '.join([command, *flags])}`, at {cell.place}")
        arguments = [word for word in words if word not in flags] + [True] * len(flags)
        return lambda: display(getattr(self._dbutils.fs, command)(*arguments))

    def _run_sql(self, cell: Cell) -> None:
        for lines_before, text in ask(self._session, "statements", cell.text):
            try:
                self._run_statement(text, cell.line + lines_before)
            except Exception as error:
                error.add_note(f"in the statement at {cell.source}:{cell.line + lines_before}")
                raise

    def _run_statement(self, text: str, line: int) -> None:
        widgets = self._dbutils.widgets
        if created := CREATE_WIDGET.match(text):
            return widgets.text(created[1], created[3])
        if removed := REMOVE_WIDGET.match(text):
            return widgets.remove(removed[1])
        values = widgets.getAll()
        # The engine replaces those that are settings.
        text = re.sub(r"\$\{(\w+)\}", lambda key: values.get(key[1], key[0]), text)
        result = self._session.sql("\n" * (line - 1) + text, args=values)
        self._names["_sqldf"] = result
        if result.columns:
            display(result)
        return None
