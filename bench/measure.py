"""Times whole processes, and prints the figures."""

import statistics
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

STARTER = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_DUP2, 2, 1)]
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss, usage.ru_utime + usage.ru_stime)
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mb: float = 0
    """Of the process itself, or of the largest child that it waited for."""
    processor_seconds: float = 0


def measure(*command: str | Path) -> Cost:
    # A child's peak memory starts from its parent's, so a small process does the starting.
    result = subprocess.run(
        [sys.executable, "-I", "-S", "-c", STARTER, *command],
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode:
        raise SystemExit(f"{command[0]} failed:\n{result.stderr[-4000:]}")
    seconds, peak_kb, processor_seconds = result.stdout.split()
    return Cost(float(seconds), int(peak_kb) / 1024, float(processor_seconds))


def median_seconds(costs: Sequence[Cost]) -> float:
    return statistics.median(cost.seconds for cost in costs)


def peak_mb(costs: Sequence[Cost]) -> float:
    return max(cost.peak_mb for cost in costs)


def report(name: str, costs: Sequence[Cost]) -> None:
    times = [cost.seconds for cost in costs]
    print(
        f"  {name:<14} {median_seconds(costs):8.3f} s"
        f"  ({min(times):.3f} to {max(times):.3f}, {len(times)} runs)"
        + (f"  {peak_mb(costs):6.0f} MB" if peak_mb(costs) else ""),
        flush=True,
    )


def target(claim: str, holds: bool) -> bool:
    print(f"  {'met   ' if holds else 'MISSED'} {claim}", flush=True)
    return holds


def lead(work: str, peer: str, times: float, times_min: float) -> bool:
    """A target that also gets a bar in the chart."""
    claim = f"{work}: {times:.1f} times as fast as {peer} (target {times_min:.3g})"
    return target(claim, times >= times_min)
