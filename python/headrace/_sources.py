"""Runs a Python file, an exported notebook or a Jupyter notebook."""

import json
import linecache
import re
import types
from collections.abc import Callable, Iterator
from importlib.util import decode_source
from pathlib import Path

from headrace.pipelines import UnsupportedError

DATABRICKS = "application/vnd.databricks.v1+notebook"
MAGIC = re.compile(r"\s*(%%?[\w-]+|!)")
TEXT_MAGICS = ("%md", "%md-sandbox", "%%markdown")
EXPORT_HEADER = "# Databricks notebook source"
EXPORTED_CELL = re.compile(r"^(?=# COMMAND -+$)", re.MULTILINE)
EXPORTED_MAGIC = re.compile(r"^# MAGIC ?(.*)", re.MULTILINE)

# Told the place and the magic command of each cell that is not run.
OnMagic = Callable[[str, str], None]


def python_in(code: str, place: str, on_magic: OnMagic) -> str | None:
    """A cell's Python, on the lines that it had; None for a cell of another kind."""
    magic = MAGIC.match(code)
    if not magic:
        return code
    if magic[1] == "%python":
        return code[: magic.start(1)] + code[magic.end() :].lstrip(" ")
    if magic[1] not in TEXT_MAGICS:
        on_magic(place, magic[1])
    return None


def jupyter_cells(path: Path, on_magic: OnMagic) -> Iterator[tuple[str, str]]:
    """A name and the code of each Python cell."""
    notebook = json.loads(path.read_bytes())
    if notebook.get("nbformat", 0) < 4:
        raise UnsupportedError(f"{path}, a notebook in a format before version 4")
    language = notebook.get("metadata", {}).get(DATABRICKS, {}).get("language", "python")
    if language != "python":
        raise UnsupportedError(f"{path}, a Jupyter notebook in {language}")
    for number, cell in enumerate(notebook["cells"], 1):
        name = f"{path}, cell {number}"
        if cell["cell_type"] == "code" and (
            code := python_in("".join(cell["source"]), name, on_magic)
        ):
            linecache.cache[name] = (len(code), None, code.splitlines(keepends=True), name)
            yield name, code


def file_code(path: Path, on_magic: OnMagic, in_pipeline: bool) -> str:
    """An exported notebook has its magic cells in comments. A pipeline runs none of those."""
    text = decode_source(path.read_bytes())
    if not text.startswith(EXPORT_HEADER):
        return text
    code = ""
    for cell in EXPORTED_CELL.split(text):
        first = EXPORTED_MAGIC.search(cell)
        if not first or not MAGIC.match(first[1]):
            code += cell
            continue
        code += cell[: first.start()]
        place, body = f"{path}:{code.count(chr(10)) + 1}", cell[first.start() :]
        python = python_in(EXPORTED_MAGIC.sub(r"\1", body), place, on_magic)
        if python and in_pipeline:
            on_magic(place, "%python")
        code += python if python and not in_pipeline else body
    return code


def run(path: Path, module: types.ModuleType, on_magic: OnMagic, *, in_pipeline: bool) -> None:
    """`on_magic` hears of all magic cells before any code runs."""
    module.__file__ = str(path.absolute())
    if path.suffix.lower() == ".ipynb":
        cells = list(jupyter_cells(path, on_magic))
    else:
        cells = [(str(path), file_code(path, on_magic, in_pipeline))]
    for name, code in cells:
        exec(compile(code, name, "exec"), vars(module))
