import os
import pty
import re
import tomllib

import pytest
from harness import ROOT

VIEW = "CREATE OR REFRESH MATERIALIZED VIEW numbers AS SELECT id FROM range(1234);"


def test_version_and_help(project):
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert project.call("--version")[0] == f"headrace {version}\n"
    assert all(word in project.call("--help")[0] for word in ("init", "run", "dry-run", "sql"))


@pytest.mark.parametrize(
    "args",
    [
        [],
        ["walk"],
        ["run", "--conf", "key"],
        ["run", "--threads", "0"],
        ["run", "--memory", "much"],
        ["run", "--refresh", "a", "--full-refresh-all"],
        ["sql", "SELECT 1", "--format", "xml"],
    ],
)
def test_wrong_usage(project, args):
    assert project.call(*args, status=2)[1]


def test_init_makes_a_project_that_runs_and_overwrites_nothing(project):
    project.call("init", "my shop")
    project.run("my shop")
    assert project.sql("SELECT * FROM sales ORDER BY 1") == [("kettle", 2), ("whisk", 1)]
    assert "overwrites nothing" in project.fails("init", "my shop")


def test_result_formats(project):
    query = (
        r"""SELECT * FROM VALUES (1, 'a,"b"'), (20, ''), (NULL, '日本\n'), (3, NULL) AS t(n, s)"""
    )
    assert (
        project.call("sql", query, "--format=csv")[0] == 'n,s\n1,"a,""b"""\n20,""\n,"日本\n"\n3,\n'
    )
    assert project.call("sql", query)[0].splitlines() == [
        "   n  s",
        "----  ------",
        '   1  a,"b"',
        "  20",
        r"NULL  日本\n",
        "   3  NULL",
        "(4 rows)",
    ]
    assert project.records(query)[3] == {"n": 3, "s": None}


def test_statements_from_a_file_and_from_a_pipe(project):
    path = project.write("script.sql", "SET n = 2;\nSELECT ${n} + ${m} AS x")
    arguments = ("sql", "--format=csv", "--conf", "m=3")
    assert project.call(*arguments, "-f", path)[0] == "x\n5\n"
    with path.open() as script:
        assert project.call(*arguments, stdin=script)[0] == "x\n5\n"


def test_a_pipe_gets_plain_lines(project):
    project.define(VIEW)
    out, err = project.call("run")
    assert out == ""
    assert re.sub(r"[\d.]+ s", "T", err).splitlines() == [
        "numbers: running",
        "numbers: completed, 1234 rows, 0 dropped, T",
        "Update of project completed in T",
    ]


def test_a_terminal_gets_a_table(project):
    project.define(VIEW)
    screen, terminal = pty.openpty()
    project.call("run", stderr=terminal)
    text = re.sub(r"\x1b\[[?\d]*[A-Za-z]", "", os.read(screen, 1 << 16).decode())
    assert re.search(r"flow +kind +status +rows +dropped +time", text)
    assert re.search(r"✓ numbers +materialized view +completed +1,234 +0 +[\d.]+ s", text)


def test_mounts_and_volumes(project):
    project.land("here/a.json", [{"n": 1}])
    project.land("../warehouse/volumes/c/s/v/b.json", [{"n": 2}])
    query = "SELECT n, _metadata.file_path FROM read_files('{}', format => 'json')"
    out = project.call(
        "sql", query.format("s3://bucket/in"), "--mount", "s3://bucket/in=here", "--format=csv"
    )[0]
    assert out == "n,file_path\n1,s3://bucket/in/a.json\n"
    for path in ("/Volumes/c/s/v", "/volumes/c/s/v/", "dbfs:/Volumes/c/s/v"):
        assert project.column(query.format(path)) == [2]
    error = project.fails("sql", query.format("ftp://user:secret@host/in"))
    assert "--mount" in error
    assert "secret" not in error


def test_settings_file(project):
    project.write("code/a.sql", "CREATE MATERIALIZED VIEW v AS SELECT '${who}' AS who")
    project.write("other.sql", "not a source")
    settings = (
        "name: p\nschema: s\nconfiguration: {who: me}\nlibraries: [{glob: {include: code/**}}]\n"
    )
    project.write("spark-pipeline.yml", ("\ufeff" + settings.replace("\n", "\r\n")).encode())
    project.run()
    assert project.column("SELECT * FROM s.v") == ["me"]
    project.write("spark-pipeline.yml", settings + "catalogue: c\n")
    error = project.fails("run")
    assert "spark-pipeline.yml:5:" in error
    assert "did you mean `catalog`?" in error


def test_a_cast_of_bytes_that_are_not_text_warns_once(project):
    query = "SELECT string(b) s FROM VALUES (x'61'), (x'61ff'), (x'ff') t(b)"
    out, err = project.call("sql", query, "--format", "csv")
    assert out.split() == ["s", "a", "a\ufffd", "\ufffd"]
    assert err.count("not UTF-8") == 1
