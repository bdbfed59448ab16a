"""What Spark and Databricks put into a Delta log, written here by hand. Model-labelled."""

import datetime
import json
import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

T = "delta.`./t`"
PROTOCOL = {"protocol": {"minReaderVersion": 1, "minWriterVersion": 4}}


class Table:
    def __init__(self, project):
        self.root = project.folder / "t"
        self.log = self.root / "_delta_log"
        self.log.mkdir(parents=True)

    def commit(self, version, *actions):
        (self.log / f"{version:020}.json").write_text(
            "".join(json.dumps(one) + "\n" for one in actions)
        )

    def actions(self, version, kind):
        lines = (self.log / f"{version:020}.json").read_text().splitlines()
        return [action[kind] for action in map(json.loads, lines) if kind in action]

    def file(self, name, content):
        pq.write_table(content, self.root / name)
        size = (self.root / name).stat().st_size
        return {
            "path": name,
            "partitionValues": {},
            "size": size,
            "modificationTime": 1,
            "dataChange": True,
        }


def metadata(columns, properties=None, notes=None):
    fields = [
        {"name": name, "type": kind, "nullable": True, "metadata": (notes or {}).get(name, {})}
        for name, kind in columns.items()
    ]
    return {
        "metaData": {
            "id": "1",
            "partitionColumns": [],
            "schemaString": json.dumps({"type": "struct", "fields": fields}),
            "configuration": properties or {},
        }
    }


@pytest.fixture
def table(project):
    return Table(project)


def test_a_merge_that_changed_nothing_has_no_changes(project, table):
    first, second = (table.file(name, pa.table({"id": [1]})) for name in "ab")
    table.commit(
        0,
        PROTOCOL,
        metadata({"id": "long"}, {"delta.enableChangeDataFeed": "true"}),
        {"add": first},
    )
    zeros = {f"numTargetRows{what}": "0" for what in ("Inserted", "Updated", "Deleted")}
    table.commit(
        1,
        {"commitInfo": {"operation": "MERGE", "operationMetrics": zeros}},
        {"add": second},
        {"remove": first},
    )
    assert project.sql(f"SELECT _change_type, _commit_version FROM table_changes('{T}', 0)") == [
        ("insert", 0)
    ]


def test_char_is_padded_as_it_is_read(project, table):
    stats = {
        "numRecords": 1,
        "minValues": {"c": "ab"},
        "maxValues": {"c": "ab"},
        "nullCount": {"c": 0},
    }
    add = table.file("a", pa.table({"c": ["ab"]})) | {"stats": json.dumps(stats)}
    table.commit(
        0,
        PROTOCOL,
        metadata({"c": "string"}, notes={"c": {"__CHAR_VARCHAR_TYPE_STRING": "char(4)"}}),
        {"add": add},
    )
    assert project.column(f"SELECT c FROM {T} WHERE c = 'ab'") == ["ab  "]


def test_an_old_date_is_found_by_a_filter(project, table):
    footer = {"org.apache.spark.version": "4.0.0", "org.apache.spark.legacyDateTime": ""}
    content = pa.table(
        {"d": pa.array([-171489], pa.date32()), "filler": [bytes(range(256)) * 4000]}
    )
    pq.write_table(content.replace_schema_metadata(footer), table.root / "a", compression="none")
    add = {"path": "a", "size": (table.root / "a").stat().st_size}
    table.commit(0, PROTOCOL, metadata({"d": "date"}), {"add": add})
    assert project.column(f"SELECT string(d) FROM {T} WHERE d = '1500-06-15'") == ["1500-06-15"]


def test_parsed_statistics_skip_files_and_outlive_a_checkpoint(project, table):
    definition = metadata({"id": "long", "d": "date"}, {"delta.checkpointInterval": "1"})
    day = datetime.date(2024, 1, 5)
    stats = {
        "numRecords": 2,
        "minValues": {"id": 1, "d": day},
        "maxValues": {"id": 2, "d": day},
        "nullCount": {"id": 0},
    }
    add = {"path": "never-opened", "size": 1, "stats_parsed": stats}
    text, pairs = pa.string(), pa.map_(pa.string(), pa.string())
    schema = pa.schema(
        {
            "protocol": pa.struct({"minReaderVersion": pa.int32(), "minWriterVersion": pa.int32()}),
            "metaData": pa.struct({"id": text, "schemaString": text, "configuration": pairs}),
            "add": pa.array([add]).type,
        }
    )
    table.commit(0, PROTOCOL, definition)
    pq.write_table(
        pa.Table.from_pylist([PROTOCOL, definition, {"add": add}], schema),
        table.log / f"{0:020}.checkpoint.parquet",
    )
    project.sql(f"INSERT INTO {T} VALUES (3, DATE'2024-01-06')")
    assert (table.log / f"{1:020}.checkpoint.parquet").exists()
    assert project.column(f"SELECT id FROM {T} WHERE id > 2") == [3]
    assert project.column(f"SELECT id FROM {T} WHERE d > '2024-01-05'") == [3]


@pytest.mark.parametrize(("protected_before", "first_kept"), [(100, 0), (1, 2)])
def test_a_protected_log_is_cleaned_up_only_as_a_whole(
    project, table, protected_before, first_kept
):
    protocol = {
        "minReaderVersion": 1,
        "minWriterVersion": 7,
        "writerFeatures": ["checkpointProtection"],
    }
    properties = {
        "delta.requireCheckpointProtectionBeforeVersion": str(protected_before),
        "delta.checkpointInterval": "1",
        "delta.logRetentionDuration": "interval 1 day",
    }
    table.commit(0, {"protocol": protocol}, metadata({"id": "long"}, properties))
    project.sql(f"INSERT INTO {T} VALUES (1); INSERT INTO {T} VALUES (2)")
    for path in table.log.iterdir():
        os.utime(path, (1, 1))
    project.sql(f"INSERT INTO {T} VALUES (3)")
    assert int(min(table.log.glob("*.json")).stem) == first_kept
    assert project.column(f"SELECT id FROM {T} ORDER BY id") == [1, 2, 3]


def test_a_user_defined_type_is_read_as_it_is_stored_and_is_kept(project, table):
    stored = {
        "type": "struct",
        "fields": [{"name": "size", "type": "long", "nullable": True, "metadata": {}}],
    }
    vector = {"type": "udt", "class": "org.apache.spark.ml.linalg.VectorUDT", "sqlType": stored}
    columns = {"v": vector, "many": {"type": "array", "elementType": vector, "containsNull": True}}
    table.commit(
        0, PROTOCOL, metadata(columns), {"add": table.file("a", pa.table({"v": [{"size": 3}]}))}
    )
    project.sql(f"ALTER TABLE {T} SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')")
    assert project.column(f"SELECT v.size FROM {T}") == [3]
    [written] = table.actions(1, "metaData")
    assert {
        field["name"]: field["type"] for field in json.loads(written["schemaString"])["fields"]
    } == columns
    assert "headrace" not in written["schemaString"]


def test_a_flow_refuses_a_table_that_may_forget_its_progress(project):
    project.sql("""CREATE TABLE source AS SELECT 1 AS id; CREATE TABLE target (id INT)
        TBLPROPERTIES ('delta.setTransactionRetentionDuration' = 'interval 1 day')""")
    project.define("""CREATE SINK out USING delta OPTIONS (tableName 'target');
        CREATE FLOW send AS INSERT INTO out BY NAME FROM STREAM(source)""")
    assert "setTransactionRetentionDuration" in project.fails("run")
    project.sql("ALTER TABLE target UNSET TBLPROPERTIES ('delta.setTransactionRetentionDuration')")
    project.run()
    assert project.column("FROM target") == [1]
