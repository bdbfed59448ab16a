"""Runs the tests, on the ordinary build or under sanitizers."""

import os
import shutil
import sys
from collections.abc import Mapping, Sequence

from devkit import build, peers, toolchain

SANITIZED_BUILDS = {"address": build.ADDRESS_BUILD, "thread": build.THREAD_BUILD}
# What runs on several threads: flows, epochs, real time, stores and the server.
CONCURRENT_TESTS = [
    f"tests/{name}"
    for name in ("cli/test_updates.py", "runtime", "streams", "kafka", "stores", "managed", "serve")
]


def pytest(arguments: Sequence[str], env: Mapping[str, str]) -> None:
    toolchain.run(toolchain.python_checks() / "bin/pytest", *arguments, env={**os.environ, **env})


def quick(arguments: Sequence[str]) -> None:
    pytest(["-m", "not slow", *arguments], {"HEADRACE": str(build.build())})


def full(arguments: Sequence[str]) -> None:
    env = {"HEADRACE": str(build.build()), "HEADRACE_SPARK_PYTHON": str(peers.spark_python())}
    pytest(arguments, peers.java_environment() | env)
    for kind in () if arguments else SANITIZED_BUILDS:
        sanitized(kind, [])


def sanitized(kind: str, arguments: Sequence[str]) -> None:
    """Findings go to files, since a test may expect its process to fail, or kill it."""
    folder = SANITIZED_BUILDS[kind]
    targets = ["headrace", "headrace-connect", "connectors_test"] if kind == "thread" else []
    program, findings = build.build(targets, folder), folder / "findings"
    shutil.rmtree(findings, ignore_errors=True)
    findings.mkdir()
    log = f"log_path='{findings}/process'"
    races = toolchain.ROOT / "tests/races_in_libraries.txt"
    overreads = toolchain.ROOT / "tests/overreads_in_libraries.txt"
    # Looking for leaks, and guarding globals, would each multiply the time of a short process.
    address = "detect_leaks=0:report_globals=0:allocator_may_return_null=1"
    env = {
        "HEADRACE": str(program),
        "HEADRACE_SANITIZED": kind,
        "ASAN_OPTIONS": f"{log}:{address}:suppressions='{overreads}'",
        "UBSAN_OPTIONS": f"{log}:print_stacktrace=1",
        "TSAN_OPTIONS": f"{log}:exitcode=0:suppressions='{races}'",
    }
    chosen = arguments or (CONCURRENT_TESTS if kind == "thread" else [])
    pytest(["-m", "not slow and not unsanitized", *chosen], env)
    if count := len(list(findings.iterdir())):
        sys.exit(f"{count} processes have findings, in {findings}")
