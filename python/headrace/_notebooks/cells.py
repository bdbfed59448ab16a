"""Cuts a Python file, an exported notebook or a Jupyter notebook into cells."""

import ast
import json
import linecache
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib.util import decode_source
from pathlib import Path
from types import CodeType

from headrace.pipelines import UnsupportedError

DATABRICKS = "application/vnd.databricks.v1+notebook"
COMMENTS = {"python": "#", "sql": "--"}
BLANK = r"[^\S\n]"  # Also the no-break space of text from a web page.
CELL_MAGIC = re.compile(rf"\s*(%%?|!)([\w-]*){BLANK}?")
# These take one line, and Python may follow.
LINE_MAGIC = re.compile(
    r"^[%!](pip|load_ext|reload_ext|autoreload|matplotlib|restart_python)\b((?:.*\\\n)*.*)",
    re.MULTILINE,
)
TEXT_MAGICS = ("md", "md-sandbox", "markdown")


@dataclass(frozen=True)
class Cell:
    kind: str
    """The language, or the magic command without its mark."""
    text: str
    source: str
    """The file, or the cell of a Jupyter notebook, as errors name it."""
    line: int = 1
    is_commented_out: bool = False
    """Whether an exported notebook has it in `MAGIC` comments."""

    @property
    def place(self) -> str:
        return f"{self.source}:{self.line}"

    def compiled(self) -> CodeType:
        return compile("\n" * (self.line - 1) + self.text, self.source, "exec")

    def part(self, kind: str, text: str, offset: int) -> "Cell":
        return replace(
            self, kind=kind, text=text, line=self.line + self.text.count("\n", 0, offset)
        )


def locate(name: str, caller: Path) -> Path:
    """The notebook that `caller` calls `name`, which may lack the extension."""
    for extension in (".py", ".sql", ".ipynb", ""):
        if (path := caller.parent / (name + extension)).is_file():
            return path
    raise FileNotFoundError(f"Notebook not found: {name}, as seen from {caller}")


def read(path: Path, name: str) -> tuple[list[Cell], bool]:
    """The cells that hold code, and whether the file is a notebook. Errors call it `name`."""
    if path.suffix.lower() == ".ipynb":
        return list(_jupyter_cells(path, name)), True
    language = "sql" if path.suffix.lower() == ".sql" else "python"
    text = _remembered(name, decode_source(path.read_bytes()))
    if not text.startswith(f"{COMMENTS[language]} Databricks notebook source"):
        return [Cell(language, text, name)], False
    return list(_exported_cells(Cell(language, text, name))), True


def _remembered(name: str, text: str) -> str:
    """Lets tracebacks quote the text, whatever the working folder is by then."""
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    return text


def _jupyter_cells(path: Path, name: str) -> Iterator[Cell]:
    try:
        notebook = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{name} is no Jupyter notebook: {error}") from None
    if notebook.get("nbformat", 0) < 4:
        raise UnsupportedError(f"{name}, a notebook in a format before version 4")
    language = notebook.get("metadata", {}).get(DATABRICKS, {}).get("language", "python")
    if language not in COMMENTS:
        raise UnsupportedError(f"{name}, a Jupyter notebook in {language}")
    for number, cell in enumerate(notebook["cells"], 1):
        if cell["cell_type"] == "code":
            source = f"{name}, cell {number}"
            yield from _by_magic(
                Cell(language, _remembered(source, "".join(cell["source"])), source)
            )


def _exported_cells(file: Cell) -> Iterator[Cell]:
    comment = COMMENTS[file.kind]
    frame = re.compile(rf"^{comment} (Databricks notebook source|DBTITLE \d|COMMAND -).*", re.M)
    prefix = rf"{comment}{BLANK}*MAGIC\b{BLANK}?"
    magic = re.compile(rf"^{prefix}(.*)|^.+", re.M)
    line = 1
    for text in re.split(rf"^(?={comment} COMMAND -+\s*$)", file.text, flags=re.M):
        cell = replace(file, text=frame.sub("", text), line=line)
        line += text.count("\n")
        yield from _by_magic(cell)
        commented = magic.sub(r"\1", text)
        if re.match(prefix, cell.text.lstrip()) and CELL_MAGIC.match(commented):
            yield from _by_magic(replace(cell, text=commented, is_commented_out=True))


def _is_whole(code: str) -> bool:
    try:
        ast.parse(code)
    except SyntaxError:
        return False
    return True


def _by_magic(cell: Cell) -> Iterator[Cell]:
    """`cell` comes in the notebook's own language."""
    if magic := CELL_MAGIC.match(cell.text):
        if LINE_MAGIC.match(cell.text[magic.start(1) :]):
            rest = cell.text[magic.start(1) :]
            cell = replace(cell.part("python", rest, magic.start(1)), is_commented_out=False)
        else:
            kind = "sh" if magic[1] == "!" else magic[2]
            cell = cell.part(kind, cell.text[magic.end() :].lstrip(" "), magic.end())
    if cell.kind == "python":
        code, start = "", 0
        for line in LINE_MAGIC.finditer(cell.text):
            if not _is_whole(code + cell.text[start : line.start()]):
                continue  # The line is within a string or an expression.
            code += cell.text[start : line.start()] + "\n" * line[0].count("\n")
            start = line.end()
            if line[1] == "pip":
                yield cell.part("pip", line[2].replace("\\\n", " "), line.start())
        cell = replace(cell, text=code + cell.text[start:])
    if cell.kind not in TEXT_MAGICS and cell.text.strip():
        yield cell
