"""Stored functions, row filters and column masks. Expected values are model-labelled."""

import pytest
from pyspark.errors import PySparkException


@pytest.fixture(scope="module")
def orders(guarded):
    for statement in [
        "CREATE TABLE shop.regions AS FROM VALUES ('reader', 'north'), ('guest', 'south') t(who, area)",
        """CREATE FUNCTION shop.own(region STRING) RETURNS BOOLEAN RETURN is_member('admins') OR
           EXISTS (SELECT 1 FROM shop.regions WHERE who = current_user() AND area = own.region)""",
        """CREATE FUNCTION shop.hide(card STRING, shown INT)
           RETURN IF(is_account_group_member('Readers'), card, right(card, shown))""",
        """CREATE TABLE shop.orders (region STRING, card STRING MASK shop.hide USING COLUMNS (2),
           items ARRAY<STRUCT<n: INT>>) WITH ROW FILTER shop.own ON (region)""",
        """INSERT INTO shop.orders VALUES ('north', '1111', array(named_struct('n', 1))),
           ('south', '2233', NULL), ('west', 'secret', NULL)""",
        "CREATE VIEW shop.cards AS SELECT card FROM shop.orders",
        "GRANT SELECT, MODIFY ON SCHEMA shop TO staff",
    ]:
        guarded.ask("owner", statement)
    return guarded


def test_each_reader_gets_their_own(orders):
    def seen(user, query):
        return sorted(orders.ask(user, query))

    query = "SELECT region, card, items[0].n FROM shop.orders"
    assert seen("reader", query) == [("north", "1111", 1)]
    assert seen("guest", query) == [("south", "33", None)]
    assert seen("owner", query) == []
    assert seen("admin", "SELECT card FROM shop.orders") == [("11",), ("33",), ("et",)]
    assert seen("guest", "SELECT * FROM shop.cards") == [("33",)]
    assert seen("guest", "SELECT count(*) FROM shop.orders WHERE card = '2233'") == [(0,)]
    assert orders.sql("SELECT count(*), max(card) FROM shop.orders") == [(3, "et")]


@pytest.mark.parametrize(
    "condition",
    [
        "CAST(card AS INT) > 0",
        "assert_true(region IS NULL OR region = 'north', region) IS NULL",
        "region IN (SELECT 'north') AND CAST(card AS INT) > 0",
    ],
)
def test_a_condition_never_meets_a_hidden_row(orders, condition):
    assert orders.ask("reader", f"SELECT card FROM shop.orders WHERE {condition}") == [("1111",)]


@pytest.mark.parametrize(
    ("user", "statement", "condition"),
    [
        ("guest", "SELECT * FROM shop.orders VERSION AS OF 0", "UNSUPPORTED_FEATURE"),
        ("guest", "SELECT * FROM table_changes('shop.orders', 0)", "FEATURE|CHANGE"),
        ("guest", "SELECT _metadata FROM shop.orders", "UNRESOLVED_COLUMN"),
        ("guest", "UPDATE shop.orders SET region = card", "PERMISSION_DENIED"),
        ("guest", "DELETE FROM shop.orders WHERE card = '1111'", "PERMISSION_DENIED"),
        ("guest", "DESCRIBE HISTORY shop.orders", "PERMISSION_DENIED"),
        ("guest", "ALTER TABLE shop.orders ALTER COLUMN card DROP MASK", "PERMISSION_DENIED"),
        ("owner", "DROP FUNCTION shop.hide", "FUNCTION_IN_USE"),
        ("owner", "ALTER TABLE shop.orders SET ROW FILTER shop.hide ON (card, 1)", "NOT_BOOLEAN"),
        ("owner", "ALTER TABLE shop.orders SET ROW FILTER shop.own ON ()", "WRONG_NUM_ARGS"),
        ("owner", "ALTER TABLE shop.orders SET ROW FILTER shop.own ON (x)", "UNRESOLVED_COLUMN"),
        ("owner", "ALTER TABLE shop.orders SET ROW FILTER shop.no ON (card)", "UNRESOLVED_ROUTINE"),
        ("owner", "ALTER TABLE shop.orders ALTER COLUMN x SET MASK shop.own", "UNRESOLVED_COLUMN"),
    ],
)
def test_refusals(orders, user, statement, condition):
    with pytest.raises(PySparkException, match=condition):
        orders.ask(user, statement)


def test_they_outlast_a_replacement_and_a_renaming(project):
    project.sql("""
        CREATE FUNCTION odd(n INT) RETURN n % 2 = 1; CREATE FUNCTION stars(s STRING) RETURN '*';
        CREATE TABLE t (n INT, s STRING) TBLPROPERTIES (delta.columnMapping.mode = 'name');
        ALTER TABLE t SET ROW FILTER odd ON (n); ALTER TABLE t ALTER COLUMN s SET MASK stars
    """)
    for column in "ns":
        assert "mask" in project.fails("sql", f"ALTER TABLE t RENAME COLUMN {column} TO x")
    project.sql("CREATE OR REPLACE TABLE t AS FROM VALUES (1, 'a'), (2, 'b') v(n, s)")
    assert project.sql("SELECT * FROM t") == [(1, "*")]
    assert ("Row Filter", "main.default.odd (n)", "") in project.sql("DESCRIBE EXTENDED t")
    project.sql("ALTER TABLE t DROP ROW FILTER; ALTER TABLE t ALTER COLUMN s DROP MASK")
    assert project.sql("SELECT * FROM t ORDER BY n") == [(1, "a"), (2, "b")]


SOURCES = {
    "p.sql": """
        CREATE STREAMING TABLE t (n BIGINT, s STRING MASK stars) WITH ROW FILTER odd ON (n)
        AS SELECT n, s FROM STREAM read_files('in', format => 'json');
        CREATE STREAMING TABLE copy AS SELECT * FROM STREAM(t);
        CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM t
    """,
    "p.py": """
        import dlt
        @dlt.table(schema="n BIGINT, s STRING MASK stars", row_filter="ROW FILTER odd ON (n)")
        def t(): return spark.readStream.schema("n BIGINT, s STRING").json("in")
        @dlt.table
        def copy(): return spark.readStream.table("t")
        @dlt.table
        def total(): return spark.read.table("t").selectExpr("sum(n) AS n")
    """,
}


@pytest.mark.parametrize("name", SOURCES)
def test_a_pipeline_declares_them(project, name):
    project.write(name, SOURCES[name])
    project.land("in/a.json", [{"n": 1, "s": "a"}, {"n": 2, "s": "b"}])
    assert "there is no function main.default.odd" in project.fails("run")
    project.sql(
        "CREATE FUNCTION odd(n INT) RETURN n % 2 = 1; CREATE FUNCTION stars(s STRING) RETURN '*'"
    )
    project.run()
    project.land("in/b.json", [{"n": 3, "s": "c"}, {"n": 4, "s": "d"}])
    project.run()
    for table in "t", "copy":
        assert project.sql(f"SELECT * FROM {table} ORDER BY n") == [(1, "*"), (3, "*")]
    assert project.column("SELECT * FROM total") == [4]
    assert "edit the pipeline" in project.fails("sql", "ALTER TABLE t DROP ROW FILTER")
    project.write(name, SOURCES[name].replace(" MASK stars", ""))
    project.run()
    assert project.column("SELECT s FROM t ORDER BY n") == ["a", "c"]


def test_stored_functions(project):
    project.sql("""
        CREATE FUNCTION area(w DOUBLE, h DOUBLE) RETURNS INT COMMENT 'c' RETURN w * area.h;
        CREATE FUNCTION plus(items ARRAY<INT>, n INT) RETURN transform(items, x -> x + n);
        CREATE FUNCTION square(side DOUBLE) RETURN area(side, side)
    """)
    query = "SELECT square(id), main.default.area('1.5', 2), plus(array(1), id) FROM range(3, 4)"
    assert project.sql(query) == [(9, 3, [4])]
    squares = "SELECT DISTINCT square(int(rand() * 2) + 2) s FROM range(1000) ORDER BY s"
    assert project.column(squares) == [4, 9]
    assert project.column("SELECT " + "square(" * 40 + "id" + ")" * 40 + " FROM range(2)") == [0, 1]
    for statement, cause in {
        "SELECT area(1)": "takes 2 arguments",
        "CREATE FUNCTION area() RETURN 1": "ROUTINE_ALREADY_EXISTS",
        "CREATE FUNCTION f(a INT) RETURN b": "UNRESOLVED_COLUMN",
        "CREATE FUNCTION f() RETURNS TABLE (a INT) RETURN SELECT 1": "UNSUPPORTED_FEATURE",
        "CREATE OR REPLACE FUNCTION area(w INT, h INT) RETURN square(w); SELECT square(1)": "itself",
    }.items():
        assert cause in project.fails("sql", statement)


POLICIES = """
    CREATE TABLE cards AS SELECT 1 AS n, '1111' AS card; CREATE TABLE uses (n INT);
    CREATE FUNCTION hide(s STRING) RETURN '*' || right(s, 1);
    CREATE FUNCTION odd(n INT) RETURN n % 2 = 1
"""


def test_rows_that_wait_in_a_join_do_not_pass_a_new_mask(project):
    project.sql(POLICIES)
    project.define("CREATE STREAMING TABLE t AS FROM STREAM(cards) JOIN STREAM(uses) USING (n)")
    project.run()
    project.sql("ALTER TABLE cards ALTER card SET MASK hide; INSERT INTO uses VALUES (1)")
    assert "needs a full refresh" in project.call("plan")[0]
    assert "may hold values that are now hidden" in project.fails("run")
    assert project.sql("FROM t") == []
    project.run("--keep-state")
    project.sql("INSERT INTO cards VALUES (2, '2222'); INSERT INTO uses VALUES (2)")
    project.run()
    assert project.sql("FROM t ORDER BY n") == [(1, "1111"), (2, "*2")]


@pytest.mark.parametrize(
    "code",
    [
        "AS SELECT card, count(*) AS c FROM STREAM(cards) GROUP BY card",
        "; CREATE FLOW f AS AUTO CDC INTO t FROM STREAM(cards) KEYS (n) SEQUENCE BY card",
    ],
)
def test_state_that_a_new_row_filter_outdates_is_named_so(project, code):
    project.sql(POLICIES)
    project.define(f"CREATE STREAMING TABLE t {code}")
    project.run()
    project.sql("ALTER TABLE cards SET ROW FILTER odd ON (n)")
    assert "a row filter or a mask of main.default.cards takes part" in project.fails("run")
