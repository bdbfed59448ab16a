"""The pipeline cases, and the queries of tests/sql, with `--on spark`."""

import re
import subprocess
import sys

import pytest
from harness import CASES, CHECK_PIPELINES, HEADRACE, ROOT

SAMPLE = ["sql/expectations_warn_and_drop", "views/sum_count_avg", "streaming/tumbling_by_key_sql"]
REFUSED = {
    "from_json_evolves": "from_json with schemaLocationKey on Spark",
    "udfs": "a Python UDF on Spark",
    "xml_new_attribute": "reading xml files on Spark",
}
WRAPPER = """#!/bin/sh
case "$1" in run | dry-run) set -- "$@" --on spark --remote '{}' ;; esac
exec '{}' "$@"
"""


def check(cluster, tmp_path, paths):
    wrapper = tmp_path / "headrace"
    wrapper.write_text(WRAPPER.format(cluster, HEADRACE))
    wrapper.chmod(0o755)
    command = [sys.executable, CHECK_PIPELINES, "--headrace", wrapper, *paths]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


@pytest.mark.parametrize("case", SAMPLE)
def test_a_sample_of_the_pipeline_cases(cluster, tmp_path, case):
    paths = [CASES / f"pipelines/{case}.yml"]
    assert check(cluster, tmp_path, paths) == "passed 1/1\n"


@pytest.mark.slow
@pytest.mark.parametrize("group", ["sql", "python", "cdc", "views", "streaming", "evolution"])
def test_each_pipeline_case_passes_or_is_refused_by_name(cluster, tmp_path, group):
    report = check(cluster, tmp_path, [CASES / "pipelines" / group])
    assert re.search(r"^passed [1-9]", report, re.MULTILINE), report
    for failure in report.split("FAIL ")[1:]:
        assert REFUSED.get(re.search(r"(\w+)\.yml", failure)[1], "no failure") in failure


def queries_of(path):
    """Those with rows for an answer, up to the first statement that changes the session."""
    for record in path.read_text().split("\n\n"):
        query, _, answer = re.sub(r"(?m)^#.*\n?", "", record).partition("\n----\n")
        if query and not answer:
            return
        if answer and not answer.startswith("error") and "# Refused on Spark" not in record:
            yield query


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["grouping", "joins", "sets", "subqueries", "time_windows", "windows"]
)
def test_queries_give_the_same_rows(twins, name):
    queries = list(queries_of(ROOT / f"tests/sql/queries/{name}.test"))
    views = [
        f"CREATE MATERIALIZED VIEW q{number} REFRESH POLICY FULL AS "
        f"SELECT {number} AS number, CAST(struct(*) AS STRING) AS text FROM ({query}\n);"
        for number, query in enumerate(queries)
    ]
    twins.define((ROOT / "tests/sql/fixtures.sql").read_text() + "\n".join(views))
    twins.run()
    twins.same(" UNION ALL ".join(f"SELECT * FROM q{number}" for number in range(len(queries))))
