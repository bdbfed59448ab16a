"""Runs the formatters, linters and the type checker."""

import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from devkit import build, page, pins, toolchain


def cpp_files(paths: Sequence[str]) -> list[Path]:
    roots = [toolchain.ROOT / path for path in paths or ("src", "tests", "bench")]
    found = (file for root in roots for file in (root, *root.rglob("*")))
    return sorted(file for file in found if file.suffix in (".cc", ".h"))


def clang(tool: str) -> Path:
    return toolchain.conda("clang", pins.CONDA_LINT) / "bin" / tool


def format_code(paths: Sequence[str]) -> None:
    if files := cpp_files(paths):
        toolchain.run(clang("clang-format"), "-i", *files)
    if page.is_among(paths):
        page.format_code()
    others = [path for path in paths if not path.endswith((".cc", ".h")) and not page.holds(path)]
    if others or not paths:
        toolchain.run(toolchain.python_checks() / "bin/ruff", "format", "--quiet", *others)


def tidy(files: Sequence[Path]) -> None:
    """Runs clang-tidy on each source file; a header is checked where it is used."""
    build.configure(build.BUILD)
    prefix = toolchain.compiler()
    command = [
        str(clang("clang-tidy")),
        f"-p={build.BUILD}",
        "--quiet",
        "--extra-arg=-Wno-ignored-gch",
        "--extra-arg=-Wno-ignored-optimization-argument",
        "--extra-arg=-Wno-unknown-attributes",
        f"--extra-arg=--gcc-toolchain={prefix}",
        f"--extra-arg=-idirafter{prefix}/include",
        "--extra-arg=--target=x86_64-conda-linux-gnu",
        f"--extra-arg=--sysroot={prefix}/x86_64-conda-linux-gnu/sysroot",
    ]

    def passes(file: Path) -> bool:
        result = subprocess.run([*command, str(file)], capture_output=True, text=True, check=False)
        if result.returncode:
            print(result.stdout or result.stderr, flush=True)
        return result.returncode == 0

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = list(pool.map(passes, (f for f in files if f.suffix == ".cc"))).count(False)
    if failed:
        sys.exit(f"clang-tidy: {failed} files have findings")


def lint(paths: Sequence[str]) -> None:
    tools = toolchain.python_checks() / "bin"
    if not paths:
        toolchain.run(tools / "ruff", "format", "--check")
        toolchain.run(tools / "ruff", "check")
        toolchain.run(tools / "mypy")
    if page.is_among(paths):
        page.lint()
    if files := cpp_files(paths):
        toolchain.run(clang("clang-format"), "--dry-run", "--Werror", *files)
        tidy(files)
