"""Settings at each place where a user can give one. Expected values are model-labelled."""

import pytest

REFUSED = "spark.sql.legacy.statisticalAggregate"
LEGACY_DATES = "spark.sql.legacy.timeParserPolicy"
VIEW = "CREATE MATERIALIZED VIEW v AS SELECT 1 n"
PYTHON = """
from pyspark import pipelines as dp
{top}
@dp.materialized_view(spark_conf={conf})
def v():
    {inside}
    return spark.sql("SELECT string(to_date('31/12/99', 'dd/MM/yy')) d")

@dp.materialized_view
def w():
    return spark.sql("SELECT string(to_date('31/12/99', 'dd/MM/yy')) d")
"""


def python_source(key, value, place):
    parts = {"top": "", "conf": {}, "inside": ""}
    parts[place] = {key: value} if place == "conf" else f"spark.conf.set({key!r}, {value!r})"
    return PYTHON.format(**parts)


@pytest.mark.parametrize(
    ("files", "arguments"),
    [
        ({}, ["sql", f"SET {REFUSED} = true"]),
        ({}, ["sql", "SELECT 1", "--conf", f"{REFUSED}=true"]),
        ({"p.sql": VIEW}, ["run", "--conf", f"{REFUSED}=true"]),
        ({"p.sql": f"SET {REFUSED} = true; {VIEW}"}, ["run"]),
        (
            {
                "p.sql": VIEW,
                "spark-pipeline.yml": "name: p\nlibraries: [{glob: {include: p.sql}}]\n"
                f"configuration: {{{REFUSED}: true}}",
            },
            ["run"],
        ),
        *(
            ({"p.py": python_source(REFUSED, "true", place)}, ["run"])
            for place in ("top", "conf", "inside")
        ),
    ],
)
def test_every_entry_point_refuses_by_name(project, files, arguments):
    for name, text in files.items():
        project.write(name, text)
    assert f"does not support the setting `{REFUSED}`" in project.fails(*arguments)
    assert project.sql("SHOW TABLES") == []


@pytest.mark.parametrize("source", ["p.sql", "p.py"])
def test_only_an_unknown_setting_gets_a_warning(project, source):
    project.write(source, VIEW if source == "p.sql" else python_source("own", "1", "top"))
    given = ["spark.sql.ansi.enable=false", "spark.sql.shuffle.partitions=4", "shop.region=north"]
    log = project.run(*(word for setting in given for word in ("--conf", setting)))
    (warning,) = [line for line in log.splitlines() if "setting" in line]
    assert "`spark.sql.ansi.enable` is unknown" in warning


@pytest.mark.parametrize(
    ("place", "other"), [("top", "1999"), ("conf", "2099"), ("inside", "2099")]
)
def test_python_sets_a_query_setting(project, place, other):
    project.write("p.py", python_source(LEGACY_DATES, "LEGACY", place))
    project.run()
    assert project.sql("SELECT v.d a, w.d b FROM v, w") == [("1999-12-31", f"{other}-12-31")]


def test_a_materialized_view_follows_a_changed_setting(project):
    project.sql("CREATE TABLE t AS SELECT '31/12/99' s")
    project.write("in/a.csv", "31/12/99\n")
    project.define("""
        CREATE MATERIALIZED VIEW of_table AS SELECT year(to_date(s, 'dd/MM/yy')) y FROM t;
        CREATE MATERIALIZED VIEW of_file AS SELECT year(d) y FROM read_files(
          'in', format => 'csv', header => false, schema => 'd DATE', dateFormat => 'dd/MM/yy')
    """)
    for policy, year in [("CORRECTED", 2099), ("LEGACY", 1999), ("CORRECTED", 2099)]:
        project.run("--conf", f"{LEGACY_DATES}={policy}")
        assert project.sql("SELECT a.y a, b.y b FROM of_table a, of_file b") == [(year, year)]


def test_views_and_functions_keep_their_settings(project):
    body = r"concat(length('\n'), typeof(NULL::timestamp), to_json(struct(NULL::int AS a)))"
    settings = """
        SET spark.sql.parser.escapedStringLiterals = true;
        SET spark.sql.timestampType = TIMESTAMP_NTZ;
        SET spark.sql.jsonGenerator.ignoreNullFields = false;
    """
    project.sql(f"CREATE VIEW plain AS SELECT {body} s")
    project.sql(f"{settings} CREATE VIEW v AS SELECT {body} s; CREATE FUNCTION f() RETURN {body}")
    project.define(f"{settings} CREATE VIEW published AS SELECT {body} s")
    project.run()
    kept = '2timestamp_ntz{"a":null}'
    assert project.sql("SELECT v.s a, p.s b, f() c FROM v, published p") == [(kept, kept, kept)]
    assert project.column(f"{settings} SELECT s FROM plain") == ["1timestamp{}"]


def test_the_timestamp_type_holds_for_readers(project):
    project.write("in/at=2020-01-02 03%3A04%3A05/a.csv", "a,b\n2020-01-02 03:04:05,1\n")
    types = "SET spark.sql.timestampType = TIMESTAMP_NTZ; SELECT typeof(a) a, typeof(at) b FROM "
    for options in [
        "",
        ", schema => 'a TIMESTAMP, b INT, at TIMESTAMP'",
        ", schemaHints => 'a TIMESTAMP'",
    ]:
        found = project.sql(f"{types} read_files('in', format => 'csv'{options}) LIMIT 1")
        assert found == [("timestamp_ntz", "timestamp_ntz")]


def test_the_store_assignment_policy(project):
    project.sql("CREATE TABLE t (n INT)")
    policy = "SET spark.sql.storeAssignmentPolicy = {}; INSERT INTO t SELECT {}".format
    assert "CANNOT_SAFELY_CAST" in project.fails("sql", policy("ANSI", "'1'"))
    assert "CANNOT_SAFELY_CAST" in project.fails("sql", policy("STRICT", "1L"))
    for name, value in [("LEGACY", "'1'"), ("LEGACY", "'x'"), ("ANSI", "2L"), ("STRICT", "3S")]:
        project.sql(policy(name, value))
    assert project.column("SELECT n FROM t ORDER BY n") == [None, 1, 2, 3]


@pytest.mark.parametrize(
    ("setting", "value", "wanted"),
    [
        ("TIMEZONE = 'Asia/Tokyo'", "string(timestamp_seconds(0))", "1970-01-01 09:00:00"),
        ("timezone = Asia/Tokyo", "'${timezone} ' || current_timezone()", "Asia/Tokyo Asia/Tokyo"),
        ("ANSI_MODE = false", "int('x')", None),
        ("LEGACY_TIME_PARSER_POLICY = LEGACY", "year(to_date('99', 'yy'))", 1999),
    ],
)
def test_set_takes_the_names_of_databricks_sql(project, setting, value, wanted):
    assert project.column(f"SET {setting}; SELECT {value} AS x") == [wanted]
    project.define(f"SET {setting}; CREATE MATERIALIZED VIEW v AS SELECT {value} AS x")
    assert "warning" not in project.run()
    assert project.column("FROM v") == [wanted]


def test_timezone_is_checked_and_shown(project):
    assert "INVALID_TIMEZONE" in project.fails("sql", "SET TIMEZONE = 'Mars/Olympus'")
    assert project.sql("SET TIME ZONE 'Asia/Tokyo'; SET TIMEZONE") == [("TIMEZONE", "Asia/Tokyo")]
