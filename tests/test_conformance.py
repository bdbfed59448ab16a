"""The pipelines of tests/cases. tools/conformance/check_pipelines.py describes their format."""

import pytest
from conformance.check_pipelines import run_case
from harness import CASES, HEADRACE

PIPELINES = sorted(CASES.glob("pipelines/*/*.yml"))


@pytest.mark.parametrize("case", PIPELINES, ids=lambda case: f"{case.parent.name}/{case.stem}")
def test_pipeline_case(case):
    passed, report = run_case(case, [str(HEADRACE)], keep=False)
    assert passed, report
