"""The command line of `./dev`."""

import argparse
import os
import subprocess
import sys

from devkit import build, lint, peers, pins, testing, toolchain

DEMO_QUERY = "SELECT * FROM weather_by_year ORDER BY year"


def demo() -> None:
    headrace = build.build(["headrace"])
    warehouse = f"--warehouse={build.BUILD / 'demo'}"
    toolchain.run(headrace, "run", "examples/weather", warehouse)
    toolchain.run(headrace, "sql", DEMO_QUERY, warehouse)


def rides_demo() -> None:
    python = toolchain.python_checks() / "bin/python"
    toolchain.run(python, "-m", "devkit.rides_demo", build.build(), cwd=toolchain.ROOT / "tools")


def fuzz(seconds: int, targets: list[str]) -> None:
    program = build.build(["formats_test"], build.FUZZ_BUILD).with_name("formats_test")
    chosen = ":".join(f"Fuzz.{name}" for name in targets or ["*"])
    env = dict(os.environ, HEADRACE_FUZZ_SECONDS=str(seconds))
    toolchain.run(program, f"--gtest_filter={chosen}", env=env, cwd=build.FUZZ_BUILD)


def bench(arguments: list[str]) -> None:
    toolchain.run(
        toolchain.venv("bench-tools", pins.PYTHON_BENCH) / "bin/python",
        "bench/run.py",
        f"--headrace={build.build(['headrace', 'headrace-connect', 'kafka_tool'])}",
        f"--spark-python={peers.spark_python()}",
        f"--data={toolchain.CACHE / 'bench'}",
        *arguments,
        env=peers.java_environment() | {"PYTHONPATH": str(toolchain.ROOT / "tools")},
    )


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="./dev", description="Build, test and run Headrace.")
    add = top.add_subparsers(dest="command", required=True).add_parser
    add("demo", help="build, then run an example").add_argument(
        "example", nargs="?", choices=["weather", "rides"]
    )
    add("build", help="build the given targets, or all")
    test = add("test", help="run the tests; other arguments go to pytest")
    test.add_argument("--full", action="store_true", help="add the slow tests and the sanitizers")
    test.add_argument("--sanitize", choices=testing.SANITIZED_BUILDS, help="only under this one")
    add("lint", help="run the linters on the given paths, or on all code")
    add("fuzz", help="fuzz the decoders and the SQL parser under ASan and UBSan").add_argument(
        "--seconds", type=int, default=60, help="for each target"
    )
    add("format", help="format the given paths, or all code")
    add("bench", help="run the benchmarks beside their peers", add_help=False)
    return top


def main() -> int:
    options, rest = parser().parse_known_args()
    try:
        match options.command:
            case "demo":
                rides_demo() if options.example == "rides" else demo()
            case "build":
                build.build(rest)
            case "test" if options.sanitize:
                testing.sanitized(options.sanitize, rest)
            case "test":
                testing.full(rest) if options.full else testing.quick(rest)
            case "lint":
                lint.lint(rest)
            case "fuzz":
                fuzz(options.seconds, rest)
            case "format":
                lint.format_code(rest)
            case "bench":
                bench(rest)
    except subprocess.CalledProcessError as error:
        print(f"./dev: {error.cmd[0]} exited with status {error.returncode}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
