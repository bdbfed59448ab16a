"""Input past each stated limit is refused, within a cap on memory and on processor time."""

import json
import resource

import pytest
from harness import SANITIZED

MEGABYTE = 1 << 20


def capped():
    if SANITIZED:
        return
    resource.setrlimit(resource.RLIMIT_DATA, (1500 * MEGABYTE,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def chain(count, form):
    steps = ", ".join(f"t{n + 1} AS ({form.format(f't{n}')})" for n in range(count))
    return f"WITH t0 AS (SELECT id FROM range(1)), {steps} SELECT * FROM t{count}"


def avro(schema, data="00"):
    return f"SELECT from_avro(x'{data}', '{json.dumps(schema)}')"


def record(name, *types):
    fields = [{"name": f"f{i}", "type": kind} for i, kind in enumerate(types)]
    return {"type": "record", "name": name, "fields": fields}


def nested(depth, width):
    """Each record has the one below it so many times."""
    schema = record("r0", "int")
    for level in range(1, depth):
        schema = record(f"r{level}", schema, *[f"r{level - 1}"] * (width - 1))
    return schema


ENDLESS = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r{}) SELECT count(*) FROM r"
STATEMENTS = {
    "parentheses": ("SELECT " + "(" * 100_000 + "1" + ")" * 100_000, "NESTING_TOO_DEEP"),
    "types": ("SELECT NULL::" + "ARRAY<" * 5000 + "INT" + " >" * 5000, "NESTING_TOO_DEEP"),
    "operations": ("SELECT " + " + ".join("1" * 100_000), "NESTING_TOO_DEEP"),
    "steps": (chain(3000, "SELECT id + 1 AS id FROM {} LIMIT 5"), "NESTING_TOO_DEEP"),
    "plan": (chain(60, "SELECT a.id FROM {0} a JOIN {0} b USING (id)"), "PLAN_TOO_LARGE"),
    "grouping sets": (
        f"SELECT 1 FROM range(1) GROUP BY CUBE ({', '.join(f'id + {n}' for n in range(40))})",
        "GROUPING_SIZE_LIMIT_EXCEEDED",
    ),
    "recursion levels": (ENDLESS.format(""), "RECURSION_LEVEL_LIMIT_EXCEEDED"),
    "recursion rows": (ENDLESS.format(", range(50)"), "RECURSION_ROW_LIMIT_EXCEEDED"),
    "schema depth": (avro(nested(150, 1)), "too deeply"),
    "schema fields": (avro(nested(60, 2)), "20480"),
    "empty items": (
        avro({"type": "array", "items": "null"}, "feffffffffffffff3f"),
        "too many items",
    ),
}


@pytest.mark.parametrize("name", STATEMENTS)
def test_statements(project, name):
    text, words = STATEMENTS[name]
    error = project.fails(
        "sql", "-f", project.write("q.sql", text.encode()), "--threads=2", preexec_fn=capped
    )
    assert words in error


FILES = {
    "record": ("json", lambda: b'{"a": "' + b"x" * (130 * MEGABYTE) + b'"}\n', "RECORD_TOO_LONG"),
    "cell": ("csv", lambda: b"a\n" + b"x" * (130 * MEGABYTE) + b"\n", "RECORD_TOO_LONG"),
    "nesting": (
        "json",
        lambda: b'{"a": 1}\n{"a": ' + b"[" * 10**6 + b"]" * 10**6 + b"}\n",
        "MALFORMED",
    ),
    "inferred depth": ("json", lambda: b'{"a": ' * 500 + b"1" + b"}" * 500 + b"\n", "100"),
    "inferred fields": (
        "json",
        lambda: json.dumps(dict.fromkeys(range(200_000), 1)).encode() + b"\n",
        "more than 20480 fields",
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_files(project, name):
    kind, content, words = FILES[name]
    path = project.write("in/a", content())
    query = f"SELECT * FROM read_files('in', format => '{kind}', mode => 'FAILFAST')"
    assert words in project.fails("sql", query, "--threads=2", preexec_fn=capped)
    path.unlink()


def test_a_binary_file(project):
    with project.write("in/a", b"").open("wb") as sparse:
        sparse.truncate(4096 * MEGABYTE)
    query = "SELECT content FROM read_files('in', format => 'binaryFile')"
    assert "RECORD_TOO_LONG" in project.fails("sql", query, "--threads=2", preexec_fn=capped)


@pytest.mark.parametrize(
    "text",
    [
        "name: " + "[" * 5000 + "]" * 5000,
        "a0: &a0 [1, 1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
    ],
    ids=["depth", "values"],
)
def test_settings(project, text):
    project.write("spark-pipeline.yml", text)
    assert "spark-pipeline.yml" in project.fails("run", "--threads=2", preexec_fn=capped)
