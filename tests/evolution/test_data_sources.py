"""PySpark's data source API, and the REST example. Expected values are model-labelled."""

import json
import shutil
from urllib.parse import parse_qs, urlsplit

import pyarrow
import pytest
from harness import ROOT
from pyspark.errors import PySparkException
from pyspark.sql import datasource
from services.web import serve


class Api:
    def __init__(self):
        self.fields = {"id": "long", "updated": "long", "status": "string", "rank": "int"}
        self.records = []

    def add(self, **record):
        self.records.append(record | {"updated": len(self.records) + 1})

    def answer(self, request, body):
        url = urlsplit(request.path)
        if url.path.endswith("/fields"):
            return 200, json.dumps(self.fields)
        query = {key: int(values[0]) for key, values in parse_qs(url.query).items()}
        return 200, json.dumps(self.records[query["after"] :][: query["limit"]])


@pytest.fixture
def api(project):
    shutil.copytree(ROOT / "examples/rest", project.folder, dirs_exist_ok=True)
    mock = Api()
    for key, status in [(1, "open"), (2, "open"), (1, "closed")]:
        mock.add(id=key, status=status)
    with serve(mock.answer) as url:
        mock.arguments = ["--conf", f"url={url}/tickets", "--conf", "page_size=2"]
        yield mock


def test_a_stream_follows_added_renamed_and_dropped_fields(project, api):
    def latest(columns):
        return lambda: project.sql(f"SELECT {columns} FROM tickets ORDER BY id")

    with project.running(*api.arguments) as update:
        update.until(latest("status"), [("closed",), ("open",)])
        api.fields["owner"] = "string"
        api.add(id=2, status="open", owner="ops", rank=1)
        update.until(latest("owner"), [(None,), ("ops",)])
        api.fields = {"id": "long", "updated": "long", "state": "string", "owner": "string"}
        api.add(id=3, state="new")
        wanted = [("closed", None, None), ("open", None, 1), (None, "new", None)]
        update.until(latest("status, state, rank"), wanted)
    assert project.column("SELECT updated FROM ticket_changes ORDER BY 1") == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("reader", ["simpleStreamReader", "streamReader"])
def test_a_tuple_that_is_wider_than_the_schema_is_read_again(project, reader):
    """The source gains a column while it is being read."""
    project.write(
        "p.py",
        f"""
        import dlt, pathlib
        from pyspark.sql import datasource

        GROWN = pathlib.Path("{project.folder}/grown")

        def rows():
            GROWN.touch()
            return iter([(1, 9)])

        class Simple(datasource.SimpleDataSourceStreamReader):
            initialOffset = lambda self: {{"n": 0}}
            read = lambda self, start: (iter([]) if start["n"] else rows(), {{"n": 1}})

        class Parted(datasource.DataSourceStreamReader):
            initialOffset = lambda self: {{"n": 0}}
            latestOffset = lambda self: {{"n": 1}}
            partitions = lambda self, start, end: [datasource.InputPartition(0)]
            read = lambda self, partition: rows()

        class Api(datasource.DataSource):
            schema = lambda self: "id INT, n INT" if GROWN.exists() else "id INT"
            {reader} = lambda self, schema: {"Parted" if reader == "streamReader" else "Simple"}()

        spark.dataSource.register(Api)
        dlt.table(name="t")(lambda: spark.readStream.format("Api").load())
        """,
    )
    project.run()
    assert project.sql("FROM t") == [(1, 9)]


def test_another_type_needs_a_full_refresh(project, api):
    project.write(
        "whole.py",
        """
        import dlt
        dlt.table(name="whole")(lambda: spark.read.format("rest").load(url=spark.conf.get("url")))
        """,
    )
    project.run(*api.arguments)
    assert project.column("SELECT count(*) FROM whole JOIN ticket_changes USING (updated)") == [3]
    project.folder.joinpath("whole.py").unlink()
    for kind in ("long", "string"):
        api.fields["rank"] = kind
        assert "--full-refresh ticket_changes" in project.fails("run", *api.arguments)
    project.run("--full-refresh-all", *api.arguments)
    assert project.column("SELECT typeof(rank) FROM tickets") == ["string"] * 2


def numbers_source():
    class Reader(datasource.DataSourceReader):
        def __init__(self, options):
            self.options = options

        def partitions(self):
            return [datasource.InputPartition(n) for n in range(3)]

        def read(self, partition):
            if "fail" in self.options:
                raise KeyError("no such page")
            if partition.value == 0:
                yield pyarrow.record_batch({"n": range(5000), "path": ["arrow"] * 5000})
            else:
                yield partition.value, self.options["PATH"]

    class Stream(datasource.DataSourceStreamReader):
        def __init__(self, log):
            self.log = log

        def initialOffset(self):
            return {"n": 0}

        def latestOffset(self, start, limit):
            return {"n": start["n"] + 2}

        def partitions(self, start, end):
            return [datasource.InputPartition(n) for n in range(start["n"], end["n"])]

        def read(self, partition):
            yield partition.value, None

        def commit(self, end):
            with open(self.log, "a") as file:  # noqa: PTH123
                print(end["n"], file=file)

    class Numbers(datasource.DataSource):
        def schema(self):
            return "n long, path string"

        def reader(self, schema):
            return Reader(self.options)

        def streamReader(self, schema):
            return Stream(self.options["log"])

    return Numbers


def test_partitions_rows_and_arrow_batches(spark):
    spark.dataSource.register(numbers_source())
    counts = spark.read.format("numbers").load("here").groupBy("path").count().collect()
    assert dict(counts) == {"arrow": 5000, "here": 2}
    with pytest.raises(PySparkException, match="no such page"):
        spark.read.format("Numbers").option("fail", 1).load().collect()
    with pytest.raises(PySparkException, match="SCHEMA_MISMATCH"):
        spark.read.format("numbers").schema("n long").load("here").collect()


def test_an_endless_stream_gives_one_batch_to_each_triggered_run(spark, tmp_path):
    spark.dataSource.register(numbers_source())
    for _ in range(2):
        stream = spark.readStream.format("numbers").load(log=str(tmp_path / "log"))
        writer = stream.writeStream.trigger(availableNow=True)
        writer.toTable("counted", checkpointLocation=str(tmp_path / "state")).awaitTermination()
    assert sorted(row.n for row in spark.table("counted").collect()) == [0, 1, 2, 3]
    assert (tmp_path / "log").read_text() == "2\n4\n"
