"""A stream skips the parsing of JSON that cannot meet its filter. A query parses all of it."""

import random

import pytest
from harness import in_any_order

SCHEMA = "kind STRING, n INT, inner STRUCT<kind: STRING>, _corrupt_record STRING"
VALUES = [
    *('"bid"', "'bid'", '"b\\u0069d"', '"bids"', '"a bid"', '"Bid"', '"it\'s"', '"ask"', '""'),
    *("true", "1e2", "+INF", "NaN", "null", "bid", '["bid"]', '{"bid" : 1}', '"100.0"'),
]
FORMS = [
    '{{"kind":{0},"n":{2},"inner":{{"kind":{1}}}}}',
    '{{"n": {2}, "inner": {{"kind": {0} }}, "bid": 1, "kind" : {1} }}',
    '{{"kind": {0}, "kind": {1}, "n": {2}}}',
    '{{"n": {2}, "kind": {0}',
    "{0}",
]
CONDITIONS = [
    "kind = 'bid'",
    "'bid' = kind AND n % 2 = 0",
    "inner.kind = 'bid'",
    "kind IN ('bid', 'ask')",
    "kind IN ('bid', NULL, '100.0')",
    "kind = 'bid' OR n = 7",
    "kind <> 'bid'",
    'kind = "it\'s"',
    "kind = 'true'",
    "kind = '100.0'",
    "kind = ''",
    "kind = '[\"bid\"]'",
    "_corrupt_record = 'bid'",
]


@pytest.fixture
def texts(project):
    chance = random.Random(1)
    forms = [(chance.choice(FORMS), *chance.choices(VALUES, k=2)) for _ in range(3000)]
    lines = [form.format(a, b, n) for n, (form, a, b) in enumerate(forms)]
    path = project.write("texts.txt", "\n".join(lines))
    project.sql(f"""
        CREATE TABLE texts AS SELECT value, CAST(value AS BINARY) AS bytes
        FROM (SELECT value FROM read_files('{path}', format => 'text') UNION ALL SELECT NULL)""")


def filtered(source, text, condition, options=""):
    parsed = f"SELECT from_json({text}, '{SCHEMA}'{options}) AS e FROM {source}"
    return f"SELECT * FROM (SELECT e.* FROM ({parsed})) WHERE {condition}"


@pytest.mark.parametrize("text", ["value", "CAST(bytes AS STRING)"])
def test_a_stream_keeps_the_rows_that_a_query_keeps(project, texts, text):
    project.define(
        ";".join(
            f"CREATE STREAMING TABLE t{n} AS {filtered('STREAM(texts)', text, condition)}"
            for n, condition in enumerate(CONDITIONS)
        )
    )
    project.run()
    for n, condition in enumerate(CONDITIONS):
        wanted = project.sql(filtered("texts", text, condition))
        assert wanted, condition
        assert in_any_order(project.sql(f"FROM t{n}")) == in_any_order(wanted), condition


def test_failfast_still_meets_what_the_filter_would_drop(project, texts):
    query = filtered("STREAM(texts)", "value", "kind = 'none'", ", map('mode', 'FAILFAST')")
    project.define(f"CREATE STREAMING TABLE t AS {query}")
    assert "MALFORMED_RECORD_IN_PARSING" in project.fails("run")
