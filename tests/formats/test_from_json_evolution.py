"""from_json with a schemaLocationKey. Expected values are model-labelled."""

import pytest

LINES = "STREAM read_files('in', format => 'text')"


def define(project, options="", more=""):
    call = f"from_json(value, NULL, map('schemaLocationKey', 'k'{options}))"
    project.define(f"CREATE STREAMING TABLE t AS SELECT {call} AS doc FROM {LINES}; {more}")


def test_add_rename_drop_and_changes_of_type(project):
    define(project)
    project.land("in/1", [{"id": 1, "n": 1, "at": {"city": "Oslo"}}])
    project.run()
    project.land(
        "in/2",
        [{"id": 2, "n": 2.5, "at": {"town": "Bern"}, "tip": True}, {"id": 3, "n": "x", "ID": 0}],
    )
    project.write("in/3", "not json\n")
    project.run()
    assert project.sql(
        "SELECT doc.id, doc.n, doc.at.*, doc.tip, doc._rescued_data FROM t ORDER BY 1"
    ) == [
        (None, None, None, None, None, '{"_corrupt_record":"not json"}'),
        (1, 1, "Oslo", None, None, None),
        (2, None, None, "Bern", True, '{"n":2.5}'),
        (3, None, None, None, None, '{"n":"x","ID":0}'),
    ]
    project.run("--full-refresh-all")
    assert project.column("SELECT DISTINCT typeof(doc.n) FROM t") == ["string"]


def test_the_whole_first_batch_decides_the_types(project):
    define(project, ", 'schemaEvolutionMode', 'rescue'")
    project.land("in/1", [{"n": 1}] * 5000 + [{"n": 0.5, "late": "x"}])
    project.run()
    project.land("in/2", [{"n": 2, "new": 1}])
    project.run()
    assert project.sql(
        "SELECT sum(doc.n), max(doc.late), max(doc._rescued_data), typeof(max(doc)) FROM t"
    ) == [(5002.5, "x", '{"new":1}', "struct<n:double,late:string,_rescued_data:string>")]


def test_fail_on_new_columns_and_none(project):
    define(project, ", 'schemaEvolutionMode', 'failOnNewColumns'")
    project.land("in/1", [{"n": 1}])
    project.run()
    project.land("in/2", [{"n": 2, "new": 1}])
    assert "has new fields: new" in project.fails("run")
    define(project, ", 'schemaEvolutionMode', 'none'")
    project.run()
    assert project.column("SELECT doc FROM t WHERE doc.n = 2") == [{"n": 2, "_rescued_data": None}]


def test_arrays_hints_and_the_columns_names(project):
    define(
        project,
        ", 'schemaHints', 'element.id INT', 'rescuedDataColumn', 'rest', 'columnNameOfCorruptRecord', 'bad'",
    )
    project.write("in/1", '[{"id": 1, "s": "a"}, {"id": "x"}]\n[\n')
    project.run()
    assert project.column("SELECT DISTINCT typeof(doc) FROM t") == [
        "struct<value:array<struct<id:int,s:string>>,bad:string,rest:string>"
    ]
    assert project.sql("SELECT doc.value.id, doc.bad, doc.rest FROM t ORDER BY 2") == [
        ([1, None], None, '{"value":[null,{"id":"x"}]}'),
        (None, "[", None),
    ]


DOWNSTREAM = """
    CREATE STREAMING TABLE copy AS SELECT * FROM STREAM(t);
    CREATE STREAMING TABLE numbers AS SELECT doc.n FROM STREAM(copy);
    CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM numbers;
"""


def test_datasets_that_use_its_fields_wait_for_its_first_rows(project):
    define(project, more=DOWNSTREAM)
    (project.folder / "in").mkdir()
    project.call("dry-run")
    assert "numbers is left out" in project.run()
    project.land("in/1", [{"n": 1}, {"n": 2}])
    project.run()
    assert project.column("SELECT n FROM total") == [3]
    project.run("--full-refresh-all")
    assert project.column("SELECT n FROM total") == [3]
    define(project, more=DOWNSTREAM.replace("doc.n", "doc.typo"))
    assert "FIELD_NOT_FOUND" in project.fails("run")


def test_they_join_a_continuous_update(project):
    define(project, more=DOWNSTREAM)
    (project.folder / "in").mkdir()
    with project.running() as update:
        update.until(lambda: project.column("SELECT count(*) FROM copy"), [0])
        project.land("in/1", [{"n": 1}, {"n": 2}])
        update.until(lambda: project.column("SELECT n FROM total"), [3])


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("from_json(value, NULL, map('schemaLocationKey', 'k'))", "'k' is used by both t and u"),
        ("from_json(value, 'n INT', map('schemaLocationKey', 'u'))", "not both"),
        ("from_json(value, NULL, map('schemaLocationKey', 'u')).n", "schemaHints"),
    ],
)
def test_wrong_uses(project, more, words):
    define(project, more=f"CREATE STREAMING TABLE u AS SELECT {more} AS x FROM {LINES}")
    project.land("in/1", [{"n": 1}])
    assert words in project.fails("run")


def test_only_in_a_pipeline(project):
    assert "outside a pipeline" in project.fails(
        "sql", "SELECT from_json('{}', NULL, map('schemaLocationKey', 'k'))"
    )


def test_from_pyspark(project):
    project.write(
        "tables.py",
        """
        from pyspark import pipelines as dp
        from pyspark.sql.functions import from_json

        @dp.table
        def t():
            doc = from_json("value", None, {"schemaLocationKey": "k", "schemaHints": "id INT"})
            return spark.readStream.text("in").select(doc.alias("doc")).where("doc.id > 0")

        @dp.table
        def names():
            return spark.readStream.table("t").select("doc.name")
        """,
    )
    project.land("in/1", [{"id": 1, "name": "a"}, {"id": 0}])
    project.run()
    assert project.column("SELECT * FROM names") == ["a"]


def test_types_widen_before_a_value_is_rounded(project):
    project.define(
        """CREATE STREAMING TABLE t TBLPROPERTIES ('delta.enableTypeWidening' = 'true') AS
        SELECT from_json(value, NULL, map('schemaLocationKey', 'k', 'schemaEvolutionMode',
          'addNewColumnsWithTypeWidening')) AS j FROM STREAM read_files('in', format => 'text')"""
    )
    for number, value in enumerate([1, 2.5, 2.125, "x"]):
        project.land(f"in/{number}.txt", [{"a": value}])
        project.run()
    assert project.sql("SELECT string(j.a), j._rescued_data FROM t ORDER BY 1") == [
        (None, '{"a":"x"}'),
        ("1.000", None),
        ("2.125", None),
        ("2.500", None),
    ]
