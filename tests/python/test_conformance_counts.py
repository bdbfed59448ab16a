"""Keeps the number of answers that agree with Apache Spark's from falling."""

import subprocess
import sys

from harness import CASES, ROOT

QUERIES_PASSED_MIN = 0.999
QUERIES_WRONG_MAX = 0
DOCTESTS_PASSED_MIN = 608


def test_recorded_queries(server):
    check = ROOT / "tools/conformance/check_queries.py"
    limits = [f"--min-pass={QUERIES_PASSED_MIN}", f"--max-wrong={QUERIES_WRONG_MAX}"]
    command = [check, f"--remote={server.url}", *limits, CASES / "queries"]
    result = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


def test_pysparks_own_examples(project):
    out, _ = project.call("python", ROOT / "tools/doctests.py")
    passed = int(out.split()[-1].partition("/")[0])
    assert passed >= DOCTESTS_PASSED_MIN, out
