"""`headrace test` and the pytest plug-in. Expected values are model-labelled."""

import os
import subprocess
import sys
import textwrap

import pytest
from harness import HEADRACE, ROOT

ORDERS = """
CREATE STREAMING TABLE orders (
  CONSTRAINT some EXPECT (n > 0) ON VIOLATION DROP ROW,
  CONSTRAINT sane EXPECT (n < 100) ON VIOLATION FAIL UPDATE
) TBLPROPERTIES ('pipelines.quarantine' = 'true') AS SELECT item, n FROM STREAM(shop.raw.orders);
CREATE MATERIALIZED VIEW sales AS SELECT item, sum(n) AS n FROM orders GROUP BY item;
"""
GIVEN = (
    "given: {tables: {shop.raw.orders: [{item: pan, n: 2}, {item: pot, n: 1}, {item: pot, n: 0}]}}"
)


def case(project, *lines, status=0):
    """Runs one test of these lines, and returns all that is printed."""
    body = textwrap.indent("\n".join(textwrap.dedent(line).strip("\n") for line in lines), "    ")
    project.write("a.test.yml", f"tests:\n  - name: it\n{body}\n")
    scratch = project.folder.parent / "scratch"
    scratch.mkdir(exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(scratch))
        with project.start("test") as process:
            text = "".join(process.communicate())
    assert process.returncode == status, text
    assert not project.warehouse.exists()
    assert list(scratch.iterdir()) == []
    return text


PIPELINES = sorted(
    path.name for path in (ROOT / "examples").iterdir() if path.name != "ride-features"
)


@pytest.mark.parametrize("example", PIPELINES)
def test_each_example_passes_its_tests(project, example):
    assert "passed, 0 failed" in project.call("test", ROOT / "examples" / example)[0]


def test_tables_counts_and_queries(project):
    project.define(ORDERS)
    out = case(
        project,
        GIVEN,
        """
        expect:
          sales: [{item: pot, n: 1}, {item: pan, n: 2}]
          orders: {count: 2}
          bad: {query: FROM quarantine(TABLE(orders)), rows: [{n: 0, _broken_rules: [some]}]}
        expectations: {orders: {some: {passed: 2, failed: 1}}}""",
    )
    assert "1 test passed, 0 failed" in out


def test_a_failure_shows_the_rows_that_differ(project):
    project.define(ORDERS)
    expect = "expect: {sales: [{item: pan, n: 2}, {item: pot, n: 3}, {item: 'NULL'}]}"
    out = case(project, GIVEN, expect, "expectations: {orders: {some: {failed: 0}}}", status=1)
    assert [line[4:] for line in out.splitlines()[1:-1]] == [
        "a.test.yml:4:21: sales: 2 rows missing (-), 1 not expected (+), 1 as expected",
        "    item    n",
        '  - "NULL"  NULL',
        "    pan     2",
        "  + pot     1",
        "  - pot     3",
        "a.test.yml:5:44: orders: 1 row failed `some`, not 0",
    ]


def test_an_update_that_is_to_fail(project):
    project.define(ORDERS)
    given = "given: {tables: {shop.raw.orders: [{item: pan, n: %d}]}}"
    case(project, given % 100, "error: EXPECTATION_VIOLATION")
    assert "did not fail" in case(project, given % 1, "error: EXPECTATION_VIOLATION", status=1)
    assert "`sane`" in case(project, given % 100, "expect: {orders: []}", status=1)


def test_only_what_a_dataset_needs_runs(project):
    project.define(
        ORDERS
        + """CREATE TEMPORARY VIEW bus AS FROM STREAM read_kafka(bootstrapServers => 'x', subscribe => 't');
        CREATE STREAMING TABLE other AS FROM STREAM(bus);"""
    )
    expect = "expect: {sales: [{item: pan, n: 2}, {item: pot, n: 1}]}"
    assert "nothing in place of Kafka" in case(project, GIVEN, expect, status=1)
    case(project, "datasets: [sales]", GIVEN, expect)
    given = "given: {tables: {orders: [{item: lid, n: -1}]}}"
    case(project, "datasets: [sales]", given, "expect: {sales: [{item: lid, n: -1}]}")


@pytest.mark.parametrize(
    "source",
    [
        "STREAM read_files('s3://b/in/', format => 'csv', sep => ';', pathGlobFilter => '*.txt')",
        "STREAM read_files('s3://b/in', format => 'csv', schema => 's STRING, n INT')",
        "STREAM read_files('s3://b/in', format => 'parquet', useNotifications => true)",
        "STREAM read_files('s3://b/in')",
        "cloud_files('s3://b/in', 'json', map('cloudFiles.inferColumnTypes', 'true'))",
        "STREAM(delta.`s3://b/in`)",
    ],
)
def test_rows_in_place_of_a_path(project, source):
    project.define(f"CREATE STREAMING TABLE t AS SELECT n + 1 AS n, s FROM {source}")
    case(
        project,
        """
        steps:
          - given: {paths: {"s3://b/in": [{n: 1, s: "a,\\"b\\"\\n"}]}}
          - given: {paths: {"s3://b/in": [{n: 2}]}}
            expect: {t: [{n: 2, s: "a,\\"b\\"\\n"}, {n: 3, s: null}]}""",
    )


def test_files_as_they_are(project):
    project.define(
        "CREATE MATERIALIZED VIEW t AS SELECT n, _metadata.file_name AS f "
        "FROM read_files('/Volumes/a/b/c', format => 'csv', sep => ';')"
    )
    project.write("sample.csv", "n;m\n2;3\n")
    case(
        project,
        """
        steps:
          - given: {paths: {/Volumes/a/b/c: {text: "m;n\\n0;1\\n", name: one.csv}}}
            expect: {t: [{n: 1, f: one.csv}]}
          - given: {paths: {/Volumes/a/b/c: {file: sample.csv, replace: true}}}
            expect: {t: [{n: 2, f: sample.csv}]}""",
    )


def test_the_clock_moves_views_and_records(project):
    project.define("""
        CREATE STREAMING TABLE seen AS SELECT string(data) AS text, approximateArrivalTimestamp AS at
        FROM STREAM read_kinesis(streamName => 'clicks');
        CREATE PRIVATE MATERIALIZED VIEW recent AS SELECT * FROM seen WHERE at > now() - INTERVAL 1 HOUR""")
    case(
        project,
        """
        steps:
          - now: 2020-01-01 10:00:00
            given: {topics: {clicks: [{data: a}, {data: !!binary Yg==}]}}
            expect: {recent: [{text: a, at: "2020-01-01T10:00:00Z"}, {text: b, at: "2020-01-01 10:00"}]}
          - now: 2020-01-01 11:00:00
            expect: {recent: [], seen: {count: 2}}""",
    )


def test_nothing_is_written_to_the_real_places(project):
    outside = project.folder.parent / "outside"
    project.define(f"""
        CREATE STREAMING TABLE t LOCATION '{outside}/t' AS FROM STREAM(s);
        CREATE SINK out USING delta OPTIONS (path '{outside}/sink');
        CREATE FLOW f AS INSERT INTO out BY NAME SELECT * FROM STREAM(t)""")
    case(project, "given: {tables: {s: [{n: 1}]}}", "expect: {t: [{n: 1}], out: [{n: 1}]}")
    assert not outside.exists()


def test_values_of_all_kinds(project):
    project.define("CREATE MATERIALIZED VIEW t AS SELECT * EXCEPT (r), r + 0.2D AS r FROM s")
    schema = "d DECIMAL(5, 2), r DOUBLE, m MAP<INT, DATE>, a ARRAY<STRUCT<x: INT>>, v VARIANT"
    row = "{d: 1.5, r: %s, m: {%s}, a: [{x: 1}, null], v: {k: [1]}}"
    given = row % (0.1, "1: 2020-01-01, 2: null")
    given = f"given: {{tables: {{s: {{schema: '{schema}', rows: [{given}]}}}}}}"
    case(project, given, f"expect: {{t: [{row % (0.3, '2: null, 1: 2020-01-01')}]}}")
    assert "is no DECIMAL(5,2)" in case(project, given, "expect: {t: [{d: 1.499}]}", status=1)


def test_sql_between_steps(project):
    project.define("CREATE MATERIALIZED VIEW t AS SELECT sum(n) AS n FROM s")
    case(
        project,
        """
        steps:
          - given: {tables: {s: [{n: 1}, {n: 2}]}}
          - sql: DELETE FROM s WHERE n = 1
            expect: {t: [{n: 2}]}
          - given: {tables: {s: {rows: [{n: 7}], replace: true}}}
            expect: {t: [{n: 7}]}""",
    )


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ([GIVEN], "tests nothing"),
        ([GIVEN, "expcet: {}"], "did you mean `expect`"),
        ([GIVEN, "expect: {sales: [{itme: pan}]}"], "did you mean `item`"),
        ([GIVEN, "expect: {sales: [{n: many}]}"], "a.test.yml:4:26"),
        ([GIVEN, "expect: {sales: }"], "expected a list of rows"),
        ([GIVEN, "expect: {sails: []}"], "a.test.yml:4:21: TABLE_OR_VIEW_NOT_FOUND"),
        ([GIVEN, "expectations: {orders: {sum: {failed: 0}}}"], "no expectation `sum`"),
        ([GIVEN[:-1] + ", paths: {in: []}}", "expect: {sales: []}"], "no dataset that ran reads"),
        (["given: {paths: {in: {text: a, name: ../a}}}", "error: x"], "within its folder"),
        (["given: {tables: {s: []}}", "error: x"], "give its `schema`"),
    ],
)
def test_faults_of_a_test_are_named(project, lines, words):
    project.define(ORDERS)
    assert words in case(project, *lines, status=1)


def test_finding_and_choosing_tests(project):
    project.write("shop/spark-pipeline.yml", "name: p\nlibraries: [{glob: {include: v.sql}}]")
    project.write("shop/v.sql", "CREATE MATERIALIZED VIEW v AS SELECT ${n} AS n")
    assert "NO_TESTS_FOUND" in project.fails("test")
    text = """configuration: {n: 1}
tests:
  - {name: one, expect: {v: [{n: 1}]}}
  - {name: two, configuration: {n: 2}, expect: {v: [{n: 1}]}}
"""
    project.write("shop/checks/deep/v.test.yaml", ("\ufeff" + text.replace("\n", "\r\n")).encode())
    assert "1 test passed, 1 failed" in project.call("test", status=1)[0]
    project.call("test", "shop", "-k", "one")
    project.call("test", "shop/checks/deep/v.test.yaml", "--conf", "n=1")
    project.call("test", "--full-refresh-all", status=2)


def test_a_test_writes_nothing_outside_its_warehouse(project):
    kept = project.write("inbox/only.json", "{}")
    project.write("p.py", 'dbutils.fs.put("/Volumes/a/b/c/d", "")\ndbutils.fs.rm("inbox", True)\n')
    project.write("tests/p.test.yml", "tests: [{name: loads, expect: {t: []}}]")
    assert "p.py:2:1: WRITE_OUTSIDE_TEST" in "".join(project.call("test", status=1))
    assert kept.exists()


def run_pytest(project):
    return subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "pytest_headrace", "-p", "no:cacheprovider", "-q"],
        cwd=project.folder,
        env=os.environ | {"HEADRACE": str(HEADRACE), "PYTHONPATH": str(ROOT / "python")},
        capture_output=True,
        text=True,
        check=False,
    )


def test_the_pytest_fixture_gives_a_path(project):
    project.define(
        "CREATE STREAMING TABLE t AS SELECT n FROM STREAM read_files('in', format => 'json')"
    )
    project.write(
        "tests/test_t.py",
        """
        def test_files(pipeline):
            pipeline.give_path("in", [{"n": 1}])
            pipeline.give_path("in", [{"n": 2}], name="second.json")
            pipeline.run()
            pipeline.assert_rows("t", [{"n": 1}, {"n": 2}])
        """,
    )
    assert "1 passed" in run_pytest(project).stdout


def test_the_pytest_plug_in(project):
    project.write(
        "tables.py",
        """
        from pyspark import pipelines as dp

        @dp.table
        @dp.expect_or_drop("named", "name IS NOT NULL")
        def people():
            password = dbutils.secrets.get("bus", "password")
            records = spark.readStream.format("kafka").option("subscribe", spark.conf.get("topic"))
            rows = records.option("kafka.sasl.password", password).load()
            return rows.selectExpr("string(value):name AS name", "hex(key) AS key", "timestamp")

        @dp.foreach_batch_sink
        def mail(rows, number):
            raise RuntimeError("no mail from a test")

        @dp.append_flow(target="mail")
        def greetings():
            return spark.readStream.table("people").select("name")
        """,
    )
    project.write(
        "tests/test_people.py",
        """
        import datetime
        import pytest
        from pytest_headrace import Counts, PipelineError

        pytestmark = pytest.mark.pipeline(configuration={"topic": "people"})

        def test_batches(pipeline):
            pipeline.give_secret("bus", "password", "x")
            pipeline.set_clock(datetime.datetime(2020, 1, 1))
            pipeline.give_topic("people", [{"key": b"\\xff", "value": {"name": "Å😀"}}, {"value": {}}])
            pipeline.run()
            assert pipeline.rows("people") == [
                {"name": "Å😀", "key": "FF", "timestamp": "2020-01-01T00:00:00.000Z"}
            ]
            assert pipeline.expectations("people") == {"named": Counts(passed=1, failed=1)}
            pipeline.give_topic("people", [{"value": '{"name": "b"}'}])
            pipeline.run("mail")
            pipeline.assert_rows("mail", [{"name": "b"}])
            assert pipeline.sql("SELECT count(*) AS n FROM people") == [{"n": 2}]
            with pytest.raises(PipelineError, match="no table or view"):
                pipeline.rows("nobody")

        def test_that_fails(pipeline):
            pipeline.give_table("people", [{"name": "a"}])
            pipeline.run()
            pipeline.assert_rows("mail", [{"name": "z"}])
        """,
    )
    project.write(
        "tests/people.test.yml",
        "tests: [{name: y, given: {tables: {people: [{name: a}]}}, expect: {mail: [{name: a}]}}]",
    )
    done = run_pytest(project)
    assert "1 failed, 2 passed" in done.stdout, done.stdout
    assert "mail: 1 row missing (-), 1 not expected (+)" in done.stdout
