"""Parquet, Avro and ORC as other writers leave them. The old calendar's numbers are Spark 4.2's."""

import decimal
import io
import uuid

import pyarrow
import pyarrow.parquet
import pytest
from formats.samples import avro_file, record
from harness import ROOT
from pyarrow import orc

DAYS = [-719164, -171489, 19727]
DATES = ["0001-01-01", "1500-06-15", "2024-01-05"]
LEGACY = {"org.apache.spark.version": "4.2.0", "org.apache.spark.legacyDateTime": ""}


def parquet_file(columns, footer=None, **options):
    out = io.BytesIO()
    with pyarrow.parquet.ParquetWriter(
        out, pyarrow.table(columns).schema, store_schema=False, **options
    ) as writer:
        writer.write_table(pyarrow.table(columns))
        writer.add_key_value_metadata(footer or {})
    return out.getvalue()


def dated(kind, footer):
    if kind == "parquet":
        days = pyarrow.list_(pyarrow.date32())
        return parquet_file({"d": pyarrow.array([[day] for day in DAYS], days)}, footer)
    days = {"type": "array", "items": {"type": "int", "logicalType": "date"}}
    return avro_file(record("Row", d=days), [{"d": [day]} for day in DAYS], metadata=dict(footer))


@pytest.mark.parametrize("kind", ["parquet", "avro"])
def test_the_file_or_else_an_option_or_a_setting_names_the_calendar(project, kind):
    def query(options=""):
        return f"SELECT string(d[0]) FROM read_files('in', format => '{kind}' {options})"

    as_stored = ["0000-12-30", "1500-06-25", "2024-01-05"]
    for footer in LEGACY, {"org.apache.spark.version": "2.4.8"}:
        project.write("in/1", dated(kind, footer))
        assert project.column(query(", datetimeRebaseMode => 'CORRECTED'")) == DATES
    project.write("in/1", dated(kind, {"org.apache.spark.version": "4.2.0"}))
    assert project.column(query(", datetimeRebaseMode => 'LEGACY'")) == as_stored
    project.write("in/1", dated(kind, {}))
    assert project.column(query()) == as_stored
    assert project.column(query(", datetimeRebaseMode => 'LEGACY'")) == DATES
    setting = f"SET spark.sql.{kind}.datetimeRebaseModeInRead"
    assert project.column(f"{setting} = LEGACY; {query()}") == DATES
    assert "READ_ANCIENT_DATETIME" in project.fails("sql", f"{setting} = EXCEPTION; {query()}")


@pytest.mark.parametrize("int96", [False, True])
def test_old_times_keep_their_wall_clock_in_the_writers_zone(project, int96):
    micros = [-14816577600000000, -3786796800000000, 1704477600000000]
    footer = LEGACY | {
        "org.apache.spark.legacyINT96": "",
        "org.apache.spark.timeZone": "America/Los_Angeles",
    }
    times = {"t": pyarrow.array(micros, pyarrow.timestamp("us", "UTC"))}
    project.write(
        "in/1.parquet", parquet_file(times, footer, use_deprecated_int96_timestamps=int96)
    )
    assert project.column(
        "SET spark.sql.session.timeZone = America/Los_Angeles; SELECT string(t) FROM parquet.`in/`"
    ) == ["1500-06-15 12:00:00", "1850-01-01 00:00:00", "2024-01-05 10:00:00"]


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_nanoseconds_are_cut_off_toward_the_past(project, zone):
    nanos = pyarrow.struct({"at": pyarrow.timestamp("ns", zone)})
    project.write(
        "in/1.parquet", parquet_file({"s": pyarrow.array([{"at": -1}, {"at": 1999}], nanos)})
    )
    assert project.column("SELECT string(s.at) FROM parquet.`in/`") == [
        "1969-12-31 23:59:59.999999",
        "1970-01-01 00:00:00.000001",
    ]


def test_bytes_that_are_not_utf8_are_replaced_and_cost_no_row(project):
    raw = [b"caf\xe9" if n == 5000 else b"%d" % n for n in range(6000)]
    texts = pyarrow.array(raw).view(pyarrow.string())
    lists = pyarrow.ListArray.from_arrays(list(range(6001)), texts)
    maps = pyarrow.MapArray.from_arrays(list(range(6001)), texts, texts)
    columns = {"s": texts, "a": lists, "m": maps}
    project.write("in/1.parquet", parquet_file(columns, use_dictionary=False))
    expected = [one.decode(errors="replace") for one in raw]
    assert project.sql("SELECT s, a[0], m[s] FROM parquet.`in/`") == [
        (one,) * 3 for one in expected
    ]


@pytest.mark.parametrize(
    ("column", "words"),
    [
        (
            pyarrow.array([decimal.Decimal("19.99")], pyarrow.decimal256(65, 30)),
            "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION",
        ),
        (pyarrow.array([uuid.uuid4().bytes], pyarrow.uuid()), "PARQUET_TYPE_ILLEGAL"),
        (
            pyarrow.array([[("k", 1)]], pyarrow.map_(pyarrow.string(), pyarrow.time64("us"))),
            "PARQUET_TYPE_ILLEGAL",
        ),
    ],
)
def test_a_type_that_spark_lacks_is_refused_where_it_is_read(project, column, words):
    project.write("in/1.parquet", parquet_file({"id": [1], "x": column}))
    assert project.column("SELECT id FROM parquet.`in/`") == [1]
    assert words in project.fails("sql", "SELECT string(x) FROM parquet.`in/`")
    assert words in project.fails(
        "sql", "FROM read_files('in', schema => 'id BIGINT', rescuedDataColumn => 'r')"
    )


def test_sparks_lz4_and_legacy_lists(project):
    """Spark wrote the file with writeLegacyFormat. The page of `long` has several LZ4 blocks."""
    path = ROOT / "tests/fuzz/legacy.lz4.parquet"
    assert project.sql(
        f"SELECT id, items, numbers, nested, length(long) FROM parquet.`{path}`"
    ) == [(n, [{"sku": "a"}, {"sku": str(n)}], [n, 7], [[n]], 300_000 + n) for n in range(3)]


def test_hives_orc_columns_are_read_by_position(project):
    out = io.BytesIO()
    orc.write_table(pyarrow.table({"_col0": [1], "_col1": ["Pau"]}), out)
    project.write("in/000000_0", out.getvalue())
    schema = "id BIGINT, city STRING, later INT"
    assert project.sql(f"FROM read_files('in', format => 'orc', schema => '{schema}')") == [
        (1, "Pau", None)
    ]
    assert project.sql("SELECT _col1 FROM orc.`in/`") == [("Pau",)]


def test_a_name_in_another_case_is_rescued_if_asked(project):
    project.write("in/1.parquet", parquet_file({"ID": [1]}))
    query = (
        "SELECT id, r:ID FROM read_files('in', schema => 'id BIGINT', rescuedDataColumn => 'r' {})"
    )
    assert project.sql(query.format("")) == [(1, None)]
    assert project.sql(query.format(", readerCaseSensitive => true")) == [(None, "1")]
