"""Tables, sources and whole warehouses in object stores, and what their errors say."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pyarrow
import pytest
from deltalake import DeltaTable, write_deltalake
from harness import CASES, CHECK_PIPELINES, HEADRACE
from services.stores import Proxy


def test_large_files_go_up_in_parts_and_come_down_in_ranges(project, store):
    rows = "SELECT id, xxhash64(id) AS a, xxhash64(id, 1) AS b FROM range(1200000)"
    project.sql(f"CREATE TABLE t AS {rows} ORDER BY id")
    parts = [r for r in store.requests if "partNumber" in r.path or "comp=block&" in r.path + "&"]
    # A busy store may fail a part, which is then sent again.
    sizes = sorted({part.path: int(part.headers["content-length"]) for part in parts}.values())
    assert set(sizes[1:]) == {8 << 20}
    digest = "SELECT count(*), sum(hash(id, a, b)) FROM ({})"
    assert project.sql(digest.format("TABLE t")) == project.sql(digest.format(rows))


def test_listings_take_pages_and_any_names(project, store):
    names = [f"in/{n}.json" for n in range(1005)] + ["in/a b+c%20&é.json", "in/k=v/d.json"]
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(
                lambda n: store.upload(names[n], b"" if 9 < n < 990 else b'{"n":1}'), range(1007)
            )
        )
    store.upload("in.json", b'{"n":100}')
    query = f"SELECT sum(n) FROM read_files('{store.url}/in', format => 'json', schema => 'n INT')"
    assert project.column(query) == [27]


def test_the_marker_of_a_folder_is_no_file(project, azure):
    azure.upload("in/a", b"")
    azure.upload("in/a/1.json", b"{}")
    script = project.write("list.py", f"print([f.name for f in dbutils.fs.ls('{azure.url}/in')])")
    assert project.call("python", script)[0] == "['a/']\n"


def test_tables_are_partitioned_changed_vacuumed_and_dropped(project, store):
    project.sql("""
        CREATE TABLE t PARTITIONED BY (p) AS SELECT id, 'a/b: ' || id % 2 AS p FROM range(6);
        DELETE FROM t WHERE id < 2; SET spark.databricks.delta.retentionDurationCheck.enabled = false;
        VACUUM t RETAIN 0 HOURS
    """)
    assert project.column("SELECT id FROM t WHERE p = 'a/b: 1' ORDER BY id") == [3, 5]
    assert "vacuumed" in project.fails("sql", "SELECT * FROM t VERSION AS OF 0")
    assert project.column("DROP TABLE t; CREATE TABLE t AS SELECT 9 AS n; SELECT * FROM t") == [9]


def test_taking_turns_with_delta_rs(project, s3):
    project.warehouse, url = project.folder / "local", f"{s3.url}/t"
    options = {"endpoint": os.environ["AWS_ENDPOINT_URL_S3"], "allow_http": "true"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", options["endpoint"])
        write_deltalake(url, pyarrow.table({"n": [1]}), storage_options=options)
        project.sql(f"INSERT INTO delta.`{url.replace('s3:', 's3a:')}` VALUES (2)")
        table = DeltaTable(url, storage_options=options)
        assert sum(table.get_add_actions().column("num_records").to_pylist()) == 2
    assert project.column(f"SELECT sum(n) FROM delta.`{url}`") == [3]


def test_update_with_nothing_new_writes_only_the_event_log_and_the_lease(project, s3):
    s3.upload("in/1.json", b'{"n": 1}')
    project.define(f"""
        CREATE STREAMING TABLE t AS SELECT * FROM STREAM read_files('{s3.url}/in', format => 'json');
        CREATE MATERIALIZED VIEW v AS SELECT sum(n) AS total FROM t;
    """)
    project.run()
    s3.requests.clear()
    project.run()
    written = {
        r.path.split("/warehouse/")[1] for r in s3.requests if r.method not in ("GET", "HEAD")
    }
    assert {path.split("/")[2] for path in written} == {"lock", "event_log"}, written


def test_wrong_credentials_are_named_and_not_shown(project, store, monkeypatch):
    wrong = "d3Jvbmcgc2VjcmV0"
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", wrong)
    monkeypatch.setenv("GS_SECRET_ACCESS_KEY", wrong)
    if connection := os.environ.get("AZURE_STORAGE_CONNECTION_STRING"):
        account, _, endpoint = connection.split(";")
        monkeypatch.setenv(
            "AZURE_STORAGE_CONNECTION_STRING", f"{account};AccountKey={wrong};{endpoint}"
        )
    error = project.fails("sql", "CREATE TABLE t (n INT)")
    assert "ACCESS_DENIED" in error
    assert store.url in error
    assert wrong not in error
    assert len(store.requests) == 1


def test_missing_credentials_are_named(project, s3, aws):
    aws.delenv("AWS_ACCESS_KEY_ID")
    assert "found no AWS credentials" in project.fails("sql", "SHOW TABLES")


def test_missing_bucket_is_no_empty_warehouse(project, store):
    project.warehouse = project.warehouse.replace("//lake", "//pond")
    error = project.fails("sql", "SHOW TABLES")
    assert "NO_BUCKET" in error
    assert "//pond" in error


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("s3a://key:hidden@lake/t", "no password"),
        ("abfss://lake@localhost/t", "the form is abfss://container@account"),
        ("gs://lake/t", "GS_ACCESS_KEY_ID"),
        ("hdfs://lake/t", "the storage scheme `hdfs:`"),
    ],
)
def test_bad_urls_are_refused(project, aws, url, words):
    error = project.fails("sql", f"SELECT * FROM delta.`{url}`")
    assert words in error
    assert "hidden" not in error


def test_store_that_ignores_conditions_is_refused(project, moto, moto_url, aws):
    moto("s3").create_bucket(
        Bucket="lax", CreateBucketConfiguration={"LocationConstraint": os.environ["AWS_REGION"]}
    )
    proxy = Proxy(int(moto_url.rpartition(":")[2]), "")
    aws.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{proxy.server_port}")
    project.define("CREATE MATERIALIZED VIEW v AS SELECT 1 AS n")
    for header, command in [
        ("If-None-Match", ("sql", "CREATE TABLE t (n INT)")),
        ("If-None-Match", ("run",)),
        ("If-Match", ("run",)),
        ("If-Match", ("run",)),
    ]:

        def forget(request, header=header):
            request.headers.pop(header.lower(), None)

        proxy.fault = forget
        project.warehouse = f"s3://lax/{header}"
        assert f"ignores {header}" in project.fails(*command)
    proxy.close()
    assert not any("_delta_log/0" in r.path for r in proxy.requests if r.method == "PUT")


def passes(store, tmp_path, cases):
    """Runs each conformance case with a warehouse of its own in the store."""
    wrapper = tmp_path / "headrace"
    wrapper.write_text(f"""#!/bin/sh
        volumes=$HEADRACE_WAREHOUSE/volumes
        export HEADRACE_WAREHOUSE={store.url}$HEADRACE_WAREHOUSE
        exec {HEADRACE} "$@" --mount /Volumes="$volumes" --mount /volumes="$volumes"
    """)
    wrapper.chmod(0o755)
    command = [CHECK_PIPELINES, "--headrace", wrapper, "--jobs=2", *cases]
    result = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr


def test_a_sample_of_the_pipeline_cases(store, tmp_path):
    passes(store, tmp_path, sorted(CASES.glob("pipelines/*/*.yml"))[::15])


@pytest.mark.slow
def test_all_pipeline_cases(s3, tmp_path):
    passes(s3, tmp_path, [CASES / "pipelines"])
