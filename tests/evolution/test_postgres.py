"""The PostgreSQL connector, against a real server."""

import json
import random
import threading

import pytest
import yaml
from services.postgres import HOST, PASSWORD

BIG = "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 500) n)"  # Stored apart.


def connect(project, database, password=PASSWORD):
    with project.write("password", password).open() as value:
        project.call("secret", "put", "ops", "pg", stdin=value)
    project.sql(f"""
        CREATE OR REPLACE CONNECTION `shop-db` TYPE POSTGRESQL OPTIONS (
          host '{HOST}', port '{database.server.port}', user 'admin', password secret('ops', 'pg'))
    """)


@pytest.fixture
def ingest(project, database):
    """Writes a bundle for the given tables, each with its configuration, or for all."""
    connect(project, database)

    def define(more=None, **tables):
        where = {"source_catalog": database.name, "source_schema": "public"}
        objects = [
            {"table": where | {"source_table": name, "table_configuration": configuration}}
            for name, configuration in tables.items()
        ]
        definition = {"connection_name": "shop-db", "objects": objects or [{"schema": where}]}
        pipelines = {"ingest": {"ingestion_definition": definition | (more or {})}}
        bundle = {"bundle": {"name": "shop"}, "resources": {"pipelines": pipelines}}
        project.write("databricks.yml", yaml.dump(bundle))

    return define


def slot_position(database):
    slots = f"pg_replication_slots WHERE database = '{database.name}'"
    return database.rows(f"SELECT confirmed_flush_lsn - '0/0' FROM {slots}")[0][0]


def test_a_snapshot_and_then_the_changes(project, database, ingest):
    database.run("""
        CREATE TABLE items (id int PRIMARY KEY, name text);
        CREATE TABLE "Odd ""one" ("a key" text, n int, "it's" int, PRIMARY KEY ("a key", n));
        CREATE TABLE parts (id int PRIMARY KEY) PARTITION BY HASH (id);
        CREATE TABLE even PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
        CREATE TABLE odd PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
        INSERT INTO items SELECT n, 'n' || n FROM generate_series(1, 5000) n;
        INSERT INTO parts VALUES (1), (2), (3);
    """)
    ingest()
    assert "items: streaming table" in project.call("dry-run")[1]
    assert database.rows("SELECT count(*) FROM pg_publication") == [(0,)]
    project.run()
    database.run("""
        UPDATE items SET name = NULL WHERE id % 3 = 0;
        DELETE FROM items WHERE id % 7 = 0;
        UPDATE items SET id = -id WHERE id < 10;
        BEGIN; INSERT INTO items VALUES (9000, 'never'); ROLLBACK;
        INSERT INTO "Odd ""one" VALUES ('é', 1, 2);
        BEGIN; TRUNCATE parts; INSERT INTO parts VALUES (4), (5); COMMIT;
    """)
    project.run()
    for query in ("SELECT * FROM items ORDER BY id", "SELECT * FROM parts ORDER BY id"):
        assert project.sql(query) == database.rows(query)
    assert project.records('SELECT * FROM `odd "one`') == [{"a key": "é", "n": 1, "it's": 2}]
    assert len(project.sql("SHOW TABLES")) == 3


def test_values_of_each_type(project, database, ingest):
    values = {
        "boolean": ("true", "boolean", "true"),
        "smallint": ("-3", "smallint", "-3"),
        "bigint": ("-9223372036854775808", "bigint", "-9223372036854775808"),
        "real": ("-Infinity", "float", "-Infinity"),
        "double precision": ("0.30000000000000004", "double", "0.30000000000000004"),
        "numeric(12, 3)": ("-1.5", "decimal(12,3)", "-1.500"),
        "numeric": ("1e40", "string", "1" + "0" * 40),
        "bytea": (r"\x68c3a9", "binary", "hé"),
        "date": ("0044-03-15 BC", "date", "-0043-03-15"),
        "timestamp": ("infinity", "timestamp_ntz", "9999-12-31 23:59:59.999999"),
        "timestamptz": ("2024-02-29 01:00:00.5+02", "timestamp", "2024-02-28 23:00:00.5"),
        "jsonb": ('{"a":1}', "string", '{"a": 1}'),
        "int[]": ("{1,NULL}", "string", "{1,NULL}"),
    }
    columns = ", ".join(f"c{i} {kind}" for i, kind in enumerate(values))
    row = ", ".join(f"'{given}'" for given, _, _ in values.values())
    database.run(f"ALTER DATABASE {database.name} SET DateStyle = 'German'")
    database.run(f"CREATE TABLE t (id int PRIMARY KEY, {columns}); INSERT INTO t VALUES (1, {row})")
    ingest()
    project.run()
    database.run(f"INSERT INTO t VALUES (2, {row})")
    project.run()
    for i, (_, kind, text) in enumerate(values.values()):
        assert project.sql(f"SELECT typeof(c{i}), c{i}::string AS s FROM t") == [(kind, text)] * 2
    database.run("UPDATE t SET c5 = 'NaN'")
    assert "`c5` is 'NaN'" in project.fails("run")
    database.run("UPDATE t SET c5 = 2, c3 = 'NaN', c4 = 'NaN'")
    assert "has since been replaced" in project.run()
    assert project.sql("SELECT c5, isnan(c3), isnan(c4) AS d FROM t") == [(2, True, True)] * 2


@pytest.mark.parametrize("scd_type", ["SCD_TYPE_1", "SCD_TYPE_2"])
def test_large_values_outlast_updates_that_leave_them_out(project, database, ingest, scd_type):
    database.run(f"""
        CREATE TABLE docs (id int PRIMARY KEY, n int, body text);
        INSERT INTO docs SELECT id, 0, id || {BIG} FROM generate_series(1, 3) id;
    """)
    ingest(docs={"scd_type": scd_type})
    current = "WHERE __END_AT IS NULL" if scd_type == "SCD_TYPE_2" else ""

    def check(column):
        project.run()
        query = f"SELECT id, n, md5({column}) FROM docs {{}} ORDER BY id"
        assert project.sql(query.format(current)) == database.rows(query.format(""))

    check("body")
    database.run(f"""
        UPDATE docs SET n = 1;
        UPDATE docs SET id = 20 WHERE id = 2;
        BEGIN; INSERT INTO docs VALUES (4, 0, {BIG}); UPDATE docs SET n = 2 WHERE id = 4; COMMIT;
    """)
    check("body")
    database.run("ALTER TABLE docs RENAME body TO content; UPDATE docs SET n = 3")
    check("content")


def test_history_has_the_large_values_of_its_time(project, database, ingest):
    database.run(f"""
        CREATE TABLE docs (id int PRIMARY KEY, n int, body text, raw bytea);
        INSERT INTO docs SELECT id, 0, 'a' || {BIG}, ('a' || {BIG})::bytea FROM generate_series(1, 2) id;
    """)
    ingest(docs={"scd_type": "SCD_TYPE_2"})
    project.run()
    database.run(f"""
        UPDATE docs SET id = 10 WHERE id = 1;
        UPDATE docs SET n = 1, body = 'b' || {BIG} WHERE id = 10;
        UPDATE docs SET id = 11 WHERE id = 10;
        DELETE FROM docs WHERE id = 11;
        ALTER TABLE docs RENAME body TO content;
        UPDATE docs SET n = 2;
        UPDATE docs SET n = 3;
        UPDATE docs SET n = 4, content = 'c' || {BIG};
    """)
    project.run()
    versions = project.sql(
        "SELECT id, n, left(coalesce(content, body), 1) || left(string(raw), 1) FROM docs ORDER BY id, __START_AT"
    )
    assert versions == [
        (1, 0, "aa"),
        *[(2, 0, "aa"), (2, 2, "aa"), (2, 3, "aa"), (2, 4, "ca")],
        *[(10, 0, "aa"), (10, 1, "ba"), (11, 1, "ba")],
    ]


PARTS = """
    CREATE TYPE mood AS ENUM ('low', 'high');
    CREATE TABLE t (id int PRIMARY KEY, code text, mood mood) PARTITION BY RANGE (id);
    CREATE TABLE a PARTITION OF t FOR VALUES FROM (0) TO (10);
    CREATE TABLE b PARTITION OF t FOR VALUES FROM (10) TO (20);
    INSERT INTO t VALUES (1, 'ab', 'low'), (11, 'cd', 'high');
"""
UNLOGGED_CHANGES = {
    "attached": "CREATE TABLE c (LIKE t); INSERT INTO c VALUES (21);"
    "ALTER TABLE t ATTACH PARTITION c FOR VALUES FROM (20) TO (30)",
    "defaulted": "ALTER TABLE t ADD n int DEFAULT 5; ALTER TABLE t ALTER n DROP DEFAULT",
    "relabelled": "ALTER TYPE mood RENAME VALUE 'low' TO 'calm'",
    "rewritten": "ALTER TABLE t ALTER code TYPE varchar(9) USING upper(code)",
    "truncated": "TRUNCATE a",
    "detached": "ALTER TABLE t DETACH PARTITION a",
    "dropped": "DROP TABLE a",
}


@pytest.mark.parametrize("change", UNLOGGED_CHANGES)
def test_what_the_log_does_not_tell_is_read_again(project, database, ingest, change):
    database.run(PARTS)
    ingest()
    project.run()
    database.run(f"INSERT INTO t VALUES (2); {UNLOGGED_CHANGES[change]}; INSERT INTO t VALUES (12)")
    query = "SELECT * FROM t ORDER BY id"
    assert "its rows are read again" in project.run()
    assert project.sql(query) == database.rows(query)
    database.run("UPDATE t SET code = 'later' WHERE id = 11")
    assert "read again" not in project.run()
    assert project.sql(query) == database.rows(query)


def test_upkeep_and_new_partitions_need_no_second_reading(project, database, ingest):
    database.run(PARTS)
    ingest(t={"scd_type": "SCD_TYPE_2"})
    project.run()
    database.run("""
        VACUUM FULL t;
        CREATE TABLE c PARTITION OF t FOR VALUES FROM (20) TO (30);
        ALTER TYPE mood ADD VALUE 'wild';
        INSERT INTO t VALUES (21);
    """)
    assert "read again" not in project.run()
    assert project.column("SELECT id FROM t ORDER BY id") == [1, 11, 21]
    database.run("TRUNCATE a")
    assert "SCD type 2 cannot record" in project.fails("run")


def test_a_rewrite_under_a_running_flow_follows_the_history_before_it(project, database, ingest):
    database.run("CREATE TABLE t (id int PRIMARY KEY, code text); INSERT INTO t VALUES (1, 'a')")
    ingest(t={"scd_type": "SCD_TYPE_2"})
    with project.running() as update:

        def history():
            return project.column("SELECT code FROM t ORDER BY __START_AT")

        update.until(history, ["a"])
        held = "SELECT count(*) FROM pg_locks WHERE relation = 't'::regclass"
        update.until(lambda: database.rows(held), [(0,)])
        database.run(
            "UPDATE t SET code = 'b'; ALTER TABLE t ALTER code TYPE text USING upper(code)"
        )
        update.until(history, ["a", "b", "B"])
        database.run("UPDATE t SET code = 'c'")
        update.until(history, ["a", "b", "B", "c"])


@pytest.mark.parametrize(
    "table",
    [
        "(id int) PARTITION BY LIST (id); CREATE TABLE a PARTITION OF t DEFAULT",
        "(id int) PARTITION BY LIST (id); CREATE TABLE a PARTITION OF t DEFAULT;"
        "ALTER TABLE a REPLICA IDENTITY FULL",
        "(id int, twice int GENERATED ALWAYS AS (2 * id) VIRTUAL)",
    ],
)
def test_a_table_is_not_published_if_that_could_stop_its_updates(project, database, ingest, table):
    database.run(
        f"CREATE TABLE t {table}; ALTER TABLE t REPLICA IDENTITY FULL; INSERT INTO t VALUES (1)"
    )
    ingest(t={"primary_keys": ["id"], "include_columns": ["id"]})
    assert "POSTGRES_TABLE_NOT_INGESTIBLE" in project.fails("run")
    assert database.rows("SELECT count(*) FROM pg_publication") == [(0,)]
    database.run("UPDATE t SET id = 2")


TWICE = "twice int GENERATED ALWAYS AS (2 * n) STORED"


def test_stored_generated_columns_are_ingested(project, database, ingest):
    database.run(f"""
        CREATE TABLE t (id int PRIMARY KEY, {TWICE}, n int); ALTER TABLE t REPLICA IDENTITY FULL;
        INSERT INTO t (id, n) VALUES (1, 1), (2, 2)
    """)
    ingest()
    for change in [
        "",
        "UPDATE t SET n = 5 WHERE id = 1; INSERT INTO t (id, n) VALUES (3, 3)",
        "UPDATE t SET n = n + 1; ALTER TABLE t ADD next int GENERATED ALWAYS AS (n + 1) STORED;"
        "UPDATE t SET n = 9 WHERE id = 2",
        "ALTER TABLE t ALTER twice SET EXPRESSION AS (-2 * n)",
        "DELETE FROM t WHERE id = 3; UPDATE t SET n = 0 WHERE id = 1",
    ]:
        database.run(change)
        project.run()
        query = "SELECT * FROM t ORDER BY id"
        assert project.sql(query) == database.rows(query)


def test_a_virtual_column_is_refused_until_it_is_excluded(project, database, ingest):
    database.run("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1)")
    ingest()
    project.run()
    database.run(f"ALTER TABLE t ADD {TWICE.replace('STORED', 'VIRTUAL')}; UPDATE t SET n = 2")
    log = project.fails("run")
    assert "`twice`" in log
    assert "exclude_columns" in log
    ingest(t={"exclude_columns": ["twice"]})
    project.run()
    assert project.records("FROM t") == [{"id": 1, "n": 2}]


def test_the_users_publication_has_to_send_generated_columns(project, database, ingest):
    database.run(f"""
        CREATE TABLE t (id int PRIMARY KEY, {TWICE}, n int); CREATE PUBLICATION mine FOR TABLE t;
        INSERT INTO t (id, n) VALUES (1, 1), (2, 2), (3, 3)
    """)
    catalog = {"postgres": {"slot_config": {"publication_name": "mine"}}}
    own = {"source_configurations": [{"catalog": catalog}]}
    ingest(own, t={"exclude_columns": ["twice"]})
    project.run()
    ingest(own, t={})
    assert "publish_generated_columns = stored" in project.fails("run")
    # The change that lacks the column commits after one that has it.
    with database.psql() as session:
        session.stdin.write("BEGIN; UPDATE t SET n = 10 WHERE id = 1; SELECT 'written';\n")
        session.stdin.flush()
        assert session.stdout.readline() == "written\n"
        database.run("""
            ALTER PUBLICATION mine SET (publish_generated_columns = stored);
            UPDATE t SET n = 20 WHERE id = 2
        """)
        session.communicate("COMMIT;")
    project.run()
    database.run("INSERT INTO t (id, n) VALUES (4, 4)")
    project.run()
    assert project.column("SELECT twice FROM t ORDER BY id") == [20, 40, 6, 8]


@pytest.mark.parametrize("change", [{"primary_keys": ["id", "n"]}, {"scd_type": "SCD_TYPE_2"}])
def test_plan_foresees_other_keys(project, database, ingest, change):
    database.run("""
        CREATE TABLE t (id int PRIMARY KEY, n int); ALTER TABLE t REPLICA IDENTITY FULL;
        INSERT INTO t VALUES (1, 1)
    """)

    def foreseen():
        [table] = json.loads(project.call("plan", "--format", "json")[0])["datasets"]
        return table["action"]

    ingest()
    project.run()
    assert foreseen() == "incremental"
    ingest(t=change)
    assert foreseen() == "needs_full_refresh"
    assert "--full-refresh t" in project.fails("run")
    ingest(t=change | {"auto_full_refresh_policy": {"enabled": True, "min_interval_hours": 0}})
    assert foreseen() == "full_refresh"
    project.run()
    assert foreseen() == "incremental"
    assert project.sql("SELECT id, n FROM t") == [(1, 1)]


def test_an_excluded_column_must_exist_and_stays_out_when_renamed(project, database, ingest):
    database.run("""
        CREATE TABLE users (id int PRIMARY KEY, hash text); INSERT INTO users VALUES (1, 'hunter2');
        CREATE TABLE others (id int PRIMARY KEY, hash text); CREATE TABLE plain (id int PRIMARY KEY);
    """)
    for key, name in [("exclude", "Hash"), ("exclude", "hsah"), ("include", "hsah")]:
        ingest(users={f"{key}_columns": [name, *["id"] * (key == "include")]})
        assert f"has no column `{name}`" in project.fails("run")
    ingest({"table_configuration": {"exclude_columns": ["hash"]}})
    project.run()
    database.run("UPDATE users SET hash = 'hunter2!'; ALTER TABLE users RENAME hash TO digest")
    assert "is now called `digest`" in project.fails("run")
    ingest(users={"exclude_columns": ["digest"]})
    project.run()
    assert project.records("FROM users") == [{"id": 1}]
    assert project.places_of("hunter2") == []
    ingest(users={})
    project.run()
    assert project.records("FROM users") == [{"id": 1, "digest": "hunter2!"}]


def test_history(project, database, ingest):
    database.run("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1), (2, 1)")
    ingest(t={"scd_type": "SCD_TYPE_2"})
    project.run()
    database.run("UPDATE t SET n = 2 WHERE id = 1; DELETE FROM t WHERE id = 2; UPDATE t SET n = 3")
    project.run()
    query = """SELECT id, n, __END_AT <=> lead(__START_AT) OVER (PARTITION BY id ORDER BY __START_AT)
               FROM t ORDER BY id, __START_AT"""
    assert project.sql(query) == [(1, 1, True), (1, 2, True), (1, 3, True), (2, 1, False)]
    database.run("TRUNCATE t")
    assert "was truncated" in project.fails("run")


@pytest.fixture
def trees(project, database, ingest):
    database.run("""
        CREATE TABLE trees (id int PRIMARY KEY, kind text, metres int);
        INSERT INTO trees VALUES (1, 'elm', 10);
    """)
    ingest()
    project.run()
    database.run("INSERT INTO trees VALUES (2, 'oak', 20)")  # Unread when the change comes.


def test_add(project, database, trees):
    database.run("""
        BEGIN;
        INSERT INTO trees VALUES (3, 'ash', 30);
        ALTER TABLE trees ADD age int DEFAULT 5;
        INSERT INTO trees VALUES (4, 'yew', 40, 900);
        COMMIT;
        ALTER TABLE trees ADD unused date;
    """)
    log = project.run()
    assert "Schema of trees: added `age` INT\nSchema of trees: added `unused` DATE\n" in log
    rows = project.sql("SELECT id, age, unused FROM trees ORDER BY id")
    assert rows == [(1, 5, None), (2, 5, None), (3, 5, None), (4, 900, None)]


def test_rename(project, database, trees):
    database.run("ALTER TABLE trees RENAME kind TO species; INSERT INTO trees VALUES (3, 'yew', 4)")
    project.run()
    rows = project.sql("SELECT id, kind, species FROM trees ORDER BY id")
    assert rows == [(1, "elm", None), (2, "oak", None), (3, None, "yew")]


def test_drop(project, database, trees):
    database.run("ALTER TABLE trees DROP kind; INSERT INTO trees VALUES (3, 4)")
    assert "Schema of trees: dropped `kind`" in project.run()
    assert project.column("SELECT kind FROM trees ORDER BY id") == ["elm", "oak", None]
    assert "pipelines.inactiveColumns=kind" in str(project.sql("DESCRIBE EXTENDED trees"))
    database.run("ALTER TABLE trees ADD kind int; UPDATE trees SET kind = 7 WHERE id = 1")
    assert "INACTIVE_COLUMN_RETURNED" in project.fails("run")
    project.sql("ALTER TABLE trees DROP COLUMN kind")
    project.run()
    assert project.column("SELECT kind FROM trees ORDER BY id") == [7, None, None]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("ALTER TABLE trees ALTER metres TYPE bigint", "`metres` from INT to BIGINT"),
        ("ALTER TABLE trees ALTER metres TYPE text", "`metres` from INT to STRING"),
        ("ALTER TABLE trees DROP metres, ADD metres int", "a new column in place of `metres`"),
        ("ALTER TABLE trees DROP CONSTRAINT trees_pkey, ADD PRIMARY KEY (kind)", "other keys"),
        ("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots", "no longer has"),
        (
            "SELECT format('ALTER PUBLICATION %I DROP TABLE trees', pubname) FROM pg_publication \\gexec",
            "has left the publication",
        ),
    ],
    ids=["widen", "other", "replace", "key", "slot", "publication"],
)
def test_what_needs_a_full_refresh(project, database, ingest, trees, change, cause):
    database.run(change)
    log = project.fails("run")
    assert cause in log
    assert "--full-refresh trees" in log
    ingest(trees={"auto_full_refresh_policy": {"enabled": True}})
    assert cause in project.fails("run")
    ingest(trees={"auto_full_refresh_policy": {"enabled": True, "min_interval_hours": 0}})
    project.run()
    database.run("INSERT INTO trees VALUES (3, 'yew', '4')")
    project.run()
    query = "SELECT * FROM trees ORDER BY id"
    assert project.sql(query) == database.rows(query)


def test_a_dropped_table_keeps_its_target(project, database, ingest):
    database.run("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY)")
    database.run("INSERT INTO a VALUES (1)")
    ingest(a={}, b={})
    project.run()
    database.run("DROP TABLE a; INSERT INTO b VALUES (2)")
    assert "public.a is gone" in project.run()
    assert project.sql("SELECT * FROM a, b AS other(n)") == [(1, 2)]


def test_included_and_excluded_columns(project, database, ingest):
    for name in "ab":
        database.run(f"CREATE TABLE {name} (id int PRIMARY KEY, hidden text, n int)")
    ingest(a={"include_columns": ["id", "n"]}, b={"exclude_columns": ["hidden"]})
    project.run()
    for name in "ab":
        database.run(f"ALTER TABLE {name} ADD later int; INSERT INTO {name} VALUES (1, 'x', 2, 3)")
    project.run()
    assert project.records("SELECT * FROM a") == [{"id": 1, "n": 2}]
    assert project.records("SELECT * FROM b") == [{"id": 1, "n": 2, "later": 3}]
    ingest(a={"include_columns": ["id"], "exclude_columns": ["n"]})
    assert "not both" in project.fails("run")


def test_the_slot_waits_for_every_table(project, database, ingest):
    database.run("CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE b (id int PRIMARY KEY)")
    ingest()
    project.run()
    project.run()
    start = slot_position(database)
    database.run("INSERT INTO a VALUES (1); INSERT INTO b VALUES (2)")
    written = database.rows("SELECT pg_current_wal_flush_lsn() - '0/0'")[0][0]
    project.run("--refresh", "a")
    assert slot_position(database) == start
    project.run()
    assert slot_position(database) >= written
    assert project.sql("SELECT * FROM a, b AS other(n)") == [(1, 2)]


def test_a_bundle_with_a_gateway_and_its_own_slot(project, database):
    database.run("""
        CREATE TABLE t (id int, n int); ALTER TABLE t REPLICA IDENTITY FULL;
        CREATE PUBLICATION "My Pub" FOR TABLE t WHERE (n > 0);
        SELECT pg_create_logical_replication_slot('mine', 'pgoutput');
    """)
    connect(project, database)
    project.write(
        "databricks.yml",
        f"""
        bundle: {{name: shop}}
        resources:
          pipelines:
            gateway:
              gateway_definition: {{connection_name: shop-db}}
            ingest:
              ingestion_definition:
                ingestion_gateway_id: ${{resources.pipelines.gateway.id}}
                source_type: POSTGRESQL
                objects:
                  - table:
                      source_catalog: {database.name}
                      source_schema: public
                      source_table: t
                      destination_catalog: raw
                      destination_schema: shop
                      destination_table: copy
                      table_configuration: {{primary_keys: [id]}}
                source_configurations:
                  - catalog:
                      source_catalog: {database.name}
                      postgres: {{slot_config: {{slot_name: mine, publication_name: My Pub}}}}
        """,
    )
    assert "does not have all changes" in project.fails("run")
    database.run('ALTER PUBLICATION "My Pub" SET TABLE t')
    project.run()
    database.run("INSERT INTO t VALUES (1, 1), (2, 2); UPDATE t SET id = 3 WHERE id = 2")
    project.run()
    assert project.sql("SELECT * FROM raw.shop.copy ORDER BY id") == [(1, 1), (3, 2)]
    assert database.rows("SELECT slot_name FROM pg_replication_slots") == [("mine",)]


def test_faults_of_the_setup_are_named(project, database, ingest):
    database.run("CREATE TABLE loose (id int)")
    ingest(loose={})
    assert "has no primary key" in project.fails("run")
    ingest(loose={"primary_keys": ["id"]})
    assert "REPLICA IDENTITY FULL" in project.fails("run")
    ingest({"connector_type": "QUERY_BASED"})
    assert "the ingestion setting `connector_type`" in project.fails("run")
    ingest({"table_configuraton": {}})
    assert "did you mean `table_configuration`" in project.fails("run")
    ingest(Loose={})
    assert "POSTGRES_TABLE_NOT_FOUND" in project.fails("run")
    connect(project, database, "not-this-one")
    log = project.fails("run")
    assert "password authentication failed" in log
    assert "not-this-one" not in log
    project.sql("DROP CONNECTION `shop-db`")
    assert "CONNECTION_NOT_FOUND" in project.fails("run")


def write_at_random(database, seed, done):
    chance = random.Random(seed)
    while not done.is_set():
        statements = []
        for _ in range(30):
            key, table = chance.randrange(200), chance.choice("ab")
            statements += chance.choice(
                [
                    f"INSERT INTO {table} (id, n, body) VALUES ({key}, 0, {key} || {BIG}) ON CONFLICT DO NOTHING;",
                    f"UPDATE {table} SET n = n + 1 WHERE id = {key};",
                    f"UPDATE {table} SET n = n + 1 WHERE id = {key};",
                    f"DELETE FROM {table} WHERE id = {key};",
                    f"BEGIN; UPDATE {table} SET n = -1 WHERE id = {key}; ROLLBACK;",
                    f"BEGIN; UPDATE {table} SET n = n + 2 WHERE id = {key}; SELECT pg_sleep(0.02); COMMIT;",
                ]
            )
        database.run("".join(statements))


def test_the_target_equals_its_source_after_writes_changes_and_kills(project, database, ingest):
    for name in "ab":
        database.run(f"""
            CREATE TABLE {name} (id int PRIMARY KEY, n int, body text, old int, gone int);
            INSERT INTO {name} SELECT id, 0, id || {BIG}, id, id FROM generate_series(0, 150) id;
        """)
    ingest(a={}, b={"scd_type": "SCD_TYPE_2"})
    done, chance = threading.Event(), random.Random(1)
    writers = [threading.Thread(target=write_at_random, args=(database, i, done)) for i in (1, 2)]

    def await_commits(update, count):
        def commits():
            return len(list(project.table_path("b").glob("_delta_log/*.json")))

        wanted = commits() + count
        update.until(lambda: commits() >= wanted)

    for writer in writers:
        writer.start()
    try:
        for change in ["", "", "ADD extra int", "", "RENAME old TO new", "", "DROP gone", ""]:
            with project.running("--conf", "pipelines.trigger.interval=0 seconds") as update:
                await_commits(update, chance.randrange(2))
                for name in "ab" if change else "":
                    database.run(f"ALTER TABLE {name} {change}")
                if change.startswith("ADD"):
                    database.run(
                        "UPDATE a SET extra = id WHERE id = 7; UPDATE b SET extra = id WHERE id = 7"
                    )
                await_commits(update, chance.randrange(3))
                assert update.process.poll() is None, update.log.read_text()
                update.process.kill()
    finally:
        done.set()
        for writer in writers:
            writer.join()
    project.run()
    for name, current in {"a": "", "b": "WHERE __END_AT IS NULL"}.items():
        query = f"SELECT id, n, md5(body), extra, {{}} FROM {name} {{}} ORDER BY id"
        # A row that has not changed since the rename has its value under the old name.
        renamed = "coalesce(new, old)" if "old" in project.column(f"DESCRIBE {name}") else "new"
        assert project.sql(query.format(renamed, current)) == database.rows(query.format("new", ""))


def test_a_continuous_update_outlasts_a_restart_of_the_server(project, database, ingest):
    database.run("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
    ingest()
    with project.running() as update:
        for rows in (1, 2, 3):
            update.until(lambda: project.column("SELECT count(*) FROM t"), [rows])
            if rows == 2:
                database.server.stop()
                database.server.start()
            database.run(f"INSERT INTO t VALUES ({rows + 1})")
