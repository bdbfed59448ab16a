"""Finds the function that a wheel task runs."""

import importlib.metadata
import pkgutil
import re
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path


def _in_sources(name: str, project: Path) -> Iterator[str]:
    if (project / "pyproject.toml").is_file():
        table = tomllib.loads((project / "pyproject.toml").read_text()).get("project", {})
        for group in [table.get("scripts", {}), *table.get("entry-points", {}).values()]:
            if name in group:
                yield group[name]
    if (project / "setup.py").is_file():
        declared = rf"""["']{re.escape(name)}\s*=\s*([\w.]+:[\w.]+)"""
        yield from re.findall(declared, (project / "setup.py").read_text())


def _declared(package: str, name: str, import_path: list[str]) -> Iterator[str]:
    for folder in map(Path, import_path):
        yield from _in_sources(name, folder.parent if folder.name == "src" else folder)
    for distribution in importlib.metadata.distributions(name=package):
        yield from (point.value for point in distribution.entry_points.select(name=name))


def find(package: str, name: str, import_path: list[str]) -> Callable[[], object]:
    """As on Databricks, a name that the package does not declare is one of its functions."""
    target = next(_declared(package, name, import_path), f"{package}:{name}")
    function: Callable[[], object] = pkgutil.resolve_name(target)
    return function
