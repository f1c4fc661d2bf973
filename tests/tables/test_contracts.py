"""Where Delta's protocol and the databases have rules of their own."""

import datetime as dt
import json
import multiprocessing
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from levada import tables
from levada.errors import DataError, LevadaError, UnsupportedError, UsageError
from levada.formats.parquet import Parquet
from levada.loading.job import load
from levada.tables import upkeep
from levada.tables.columns import HIDDEN
from levada.tables.options import ACTION
from levada.tables.targets import delta_log, open_target
from tests.tables.test_targets import DATABASES, in_databases, rows, sql, with_transactions, write

POSTGRES, MARIADB = DATABASES
NOTES = {"scale": 0, "isSigned": True, "comment": "1"}
DAY = dt.datetime(2024, 1, 1)


def commit(folder, version):
    lines = (folder / f"_delta_log/{version:020}.json").read_text().splitlines()
    return {kind: action for line in lines for kind, action in json.loads(line).items()}


def by_spark(folder, path="0.parquet", uri="0.parquet", kind="string", reader=1, value="ab"):
    """A table of one row, partitioned by `p`."""
    (file := folder / path).parent.mkdir(parents=True)
    pq.write_table(pa.table({"id": [1]}), file)
    fields = [
        {"name": name, "type": type, "nullable": True, "metadata": NOTES}
        for name, type in [("id", "long"), ("p", kind)]
    ]
    metadata = {"id": "1", "format": {"provider": "parquet", "options": {}}, "configuration": {}}
    metadata["schemaString"] = json.dumps({"type": "struct", "fields": fields})
    added = {"path": uri, "size": file.stat().st_size, "modificationTime": 1, "dataChange": True}
    actions = [
        {"protocol": {"minReaderVersion": reader, "minWriterVersion": 2 if reader == 1 else 5}},
        {"metaData": {**metadata, "partitionColumns": ["p"]}},
        {"add": {**added, "partitionValues": {"p": value}}},
    ]
    delta_log.write_commit(folder, 0, actions)


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        ("p=a,é+(b)/0.parquet", "p=a,é+(b)/0.parquet"),
        ("p=a%3A b/0.parquet", "p=a%253A%20b/0.parquet"),
        ("0.parquet", "file:{}/0.parquet"),
        ("0.parquet", "file://{}/0.parquet"),
    ],
)
def test_another_programs_file_is_removed_however_its_path_is_spelled(warehouse, path, uri):
    by_spark(warehouse / "t", path, uri.format(warehouse / "t"))
    assert rows("t") == [(1, "ab")]
    write("t", [{"id": 2, "p": "z", "new": 3}], mode="overwrite")
    assert rows("t") == [(2, "z", 3)]
    described = json.loads(commit(warehouse / "t", 1)["metaData"]["schemaString"])
    assert described["fields"][0]["metadata"] == NOTES


def test_a_partition_of_bytes_is_read_but_not_written(warehouse):
    by_spark(warehouse / "t", kind="binary")
    assert rows("t") == [(1, b"ab")]
    with pytest.raises(UsageError, match="cannot name a partition"):
        write("t", [{"id": 2, "p": b"\xff"}])


def test_an_append_only_table_takes_appends_only(warehouse):
    settings = {"delta.appendOnly": "true"}
    write_deltalake(warehouse / "t", pa.table({"id": [1]}), configuration=settings)
    write("t", [{"id": 2}])
    with pytest.raises(UnsupportedError, match="appendOnly"):
        write("t", [{"id": 3}], mode="overwrite")
    assert sorted(rows("t")) == [(1,), (2,)]


def test_a_list_that_gets_nulls_no_longer_promises_to_have_none(warehouse):
    strict = pa.list_(pa.field("element", pa.int64(), nullable=False))
    write_deltalake(warehouse / "t", pa.table({"ids": pa.array([[1]], strict)}))
    write("t", [{"ids": [2, None]}])
    assert DeltaTable(warehouse / "t").schema().fields[0].type.contains_null


def test_an_empty_partition_value_is_null(warehouse):
    by_spark(warehouse / "t", value="")
    assert rows("t") == [(1, None)]


def test_a_refusal_names_the_feature(warehouse):
    by_spark(warehouse / "t", reader=2)
    with pytest.raises(UnsupportedError, match="cannot read: columnMapping"):
        rows("t")


@pytest.mark.parametrize("kind", [pa.date32(), pa.timestamp("us", "UTC")])
@pytest.mark.parametrize("days", [-800_000, 3_000_000])
def test_a_partition_that_the_log_cannot_spell_is_refused(kind, days):
    day = pa.array([days], pa.date32()).cast(kind)
    with pytest.raises(DataError, match="years 1 to 9999"):
        tables.write(pa.table({"id": [1], "day": day}), "t", partition_by=["day"])


def test_a_writer_with_another_lock_loses_no_file(warehouse, monkeypatch):
    write("t", [{"id": 1}])
    write_commit = delta_log.write_commit

    def as_another_writer_fails(*given):
        monkeypatch.setattr(delta_log, "write_commit", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            write(f"delta://{warehouse}/t", [{"id": 3}])
        write_commit(*given)

    monkeypatch.setattr(delta_log, "write_commit", as_another_writer_fails)
    write("t", [{"id": 2}])
    assert rows("t") == [(1,), (2,)]


def test_compacting_is_no_change_of_data(warehouse):
    for number in (1, 2):
        write("t", [{"id": number}])
    upkeep.compact(open_target("t"))
    actions = commit(warehouse / "t", 2)
    assert [actions[kind]["dataChange"] for kind in ("add", "remove")] == [False, False]


def test_a_hidden_column_is_not_reported():
    hidden = pa.schema([pa.field("$segment", pa.string(), metadata={HIDDEN: "True"})])
    assert write("t", [{"id": 1}], declared=hidden).changes == ["add column id bigint"]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_is_told_what_to_do():
    write("t", [{"id": 1}])
    rows("t")
    with multiprocessing.get_context("fork").Pool(1) as pool, pytest.raises(LevadaError) as refusal:
        pool.apply_async(tables.schema, ["t"]).get(60)
    assert "spawn" in str(refusal.value)


def test_sparks_distant_times_do_not_wrap_round(tmp_path):
    sent = pa.table({"at": [dt.datetime(9999, 12, 31), dt.datetime(1600, 1, 1)]})
    pq.write_table(sent, file := tmp_path / "0", use_deprecated_int96_timestamps=True)
    assert pa.Table.from_batches(Parquet().read(str(file), ["at"], sent.schema)) == sent


@with_transactions
def test_a_trailing_space_makes_another_key(table):
    for key in ("a", "a "):
        write(table, [{"id": key}], mode="upsert", key=["id"])
    assert sorted(rows(table)) == [("a",), ("a ",)]


@pytest.mark.parametrize("table", DATABASES[1:], indirect=True)
def test_keys_that_the_server_takes_for_one_are_refused(table):
    sql(table, "CREATE TABLE {} (id varchar(8) COLLATE utf8mb4_general_ci PRIMARY KEY, n int)")
    write(table, [{"id": "a", "n": 0}])
    with pytest.raises(DataError, match="which row should win"):
        write(table, [{"id": "a", "n": 1}, {"id": "A", "n": 2}], mode="upsert", key=["id"])


@in_databases
def test_an_overwrite_empties_no_other_table(table):
    sql(table, "CREATE TABLE {} (id int PRIMARY KEY)")
    parent = table.partition("#")[2]
    key = f"FOREIGN KEY (id) REFERENCES {parent} (id) ON DELETE CASCADE"
    sql(child := f"{table}_child", f"CREATE TABLE {{}} (id int, {key})")
    for each in (table, child):
        write(each, [{"id": 1}])
    with pytest.raises(DataError, match=f"{parent}_child, through a foreign key"):
        write(table, [{"id": 1}], mode="overwrite")
    assert rows(child) == [(1,)]


@with_transactions
def test_a_merge_compares_keys_in_the_tables_type(table):
    write(table, [{"id": key} for key in ("1", "01", "x")])
    write(table, [{"id": 1, ACTION: "delete"}], mode="merge", key=["id"])
    assert rows(table) == [("01",), ("x",)]


@in_databases
@pytest.mark.parametrize("mode", ["delete", "merge"])
@pytest.mark.parametrize(
    ("kind", "kept", "gone", "near"),
    [
        ("varchar(2)", "ab", "c", "ab  "),
        ("numeric", 11, 12345, 7),
        ("timestamp(0)", DAY, DAY.replace(day=2), DAY.replace(microsecond=400_000)),
    ],
)
def test_a_key_to_delete_is_not_cut_to_fit(table, mode, kind, kept, gone, near):
    sql(table, f"CREATE TABLE {{}} (id {kind})")
    write(table, [{"id": kept}, {"id": gone}])
    write(table, [{"id": key, ACTION: "delete"} for key in (gone, near)], mode=mode, key=["id"])
    assert rows(table) == [(kept,)]


def only(database, *case):
    return pytest.param(*database.values, *case, marks=database.marks)


@pytest.mark.parametrize(
    ("table", "kind", "kept", "changed"),
    [
        only(POSTGRES, "time(0)", "12:00:00.0", "12:00:00.6"),
        only(POSTGRES, "time", "12:00:00.123456", "12:00:00+03"),
        only(POSTGRES, "interval(1)", "1.6 s", "1.65 s"),
        only(POSTGRES, "money", "1.23", "1.239"),
        only(POSTGRES, "name", "x" * 63, "x" * 64),
        only(POSTGRES, "numeric(4,1)[]", "{1.2}", "{1.25}"),
        only(POSTGRES, "numeric(50,2)", Decimal("1.230"), Decimal("1.234")),
        only(MARIADB, "time(1)", "12:00:00.6", "12:00:00.65"),
        only(MARIADB, "time", "12:30", "1230"),
        only(MARIADB, "enum('a','7')", "7", "1"),
        only(MARIADB, "set('a','b')", "a,b", "2"),
        only(MARIADB, "year", "2024", "24"),
        only(MARIADB, "binary(2)", b"ab", b"a"),
    ],
    indirect=["table"],
)
def test_a_value_that_the_server_would_quietly_change_is_refused(table, kind, kept, changed):
    sql(table, f"CREATE TABLE {{}} (v {kind})")
    write(table, [{"v": kept}])
    with pytest.raises(DataError, match="would be changed"):
        write(table, [{"v": changed}])
    assert sql(table, "SELECT count(*) FROM {}") == [(1,)]


@in_databases
def test_a_decimal_of_more_than_38_digits_takes_what_fits_it(table):
    sql(table, "CREATE TABLE {} (v decimal(65,30) NOT NULL)")
    large, small = Decimal("1234567890123.5"), Decimal("1e-30")
    assert write(table, [{"v": large}, {"v": None}]).changes == ["allow nulls in v"]
    assert write(table, [{"v": small}]).changes == []
    assert sql(table, "SELECT min(v), max(v) FROM {}") == [(small, large)]


@pytest.mark.parametrize("table", [POSTGRES], indirect=True)
def test_widening_keeps_a_collation_and_leaves_no_domain(table):
    code = f"code_{table.partition('#')[2]}"
    sql(table, f"CREATE DOMAIN {code} AS varchar(2)")
    sql(table, f'CREATE TABLE {{}} (a varchar(2) COLLATE "POSIX", b {code})')
    write(table, [{"a": "abc"}])
    assert sql(table, "SELECT pg_collation_for(a) FROM {}") == [('"POSIX"',)]
    with pytest.raises(LevadaError, match=f"leave the domain {code}"):
        write(table, [{"b": "abc"}])


@pytest.mark.parametrize("table", [POSTGRES], indirect=True)
def test_one_value_goes_to_no_two_columns(table):
    sql(table, 'CREATE TABLE {} (a int, "A" int)')
    with pytest.raises(DataError, match="`a` and `A`"):
        write(table, [{"a": 1}])


@pytest.mark.parametrize("name", ["Order Date", "Hired", "birthday", "ship_dt", "salary"])
def test_numbers_that_may_be_a_spreadsheets_dates_get_a_note(tmp_path, name):
    (file := tmp_path / "people.csv").write_text(f"id,{name}\n1,45321\n")
    assert ("serial dates" in str(load([str(file)], "t").notes)) == (name != "salary")


@in_databases
def test_a_replacement_removes_no_other_row_of_its_table(table):
    key = f"FOREIGN KEY (up) REFERENCES {table.partition('#')[2]} (id) ON DELETE CASCADE"
    sql(table, f"CREATE TABLE {{}} (id int PRIMARY KEY, up int, {key})")
    write(table, [{"id": 1, "up": None}, {"id": 2, "up": 1}], mode="overwrite")
    with pytest.raises(DataError, match="through a foreign key"):
        write(table, [{"id": 1}], mode="replace", key=["id"])
    assert rows(table) == [(1, None), (2, 1)]


@pytest.mark.database
@pytest.mark.parametrize("table", ["postgres"], indirect=True)
@pytest.mark.parametrize(
    ("kind", "kept", "changed"),
    [
        ("time", "10:00 PM", "2024-01-31 10:00:00"),
        ("time", "10:00:00.5", "10:00 PST"),
        ("date[]", "{2024-01-31,NULL}", "{2024-01-31 10:00}"),
        ("daterange", "[2024-01-02,2024-03-04)", "[01/02/2024,03/04/2024)"),
        ("tsrange", "[2024-01-02 10:00:00.5,)", "[2024-01-02 10:00+02,)"),
        ("numeric(5,2)[]", "{1e-2}", "{1e-5}"),
        ("real[]", "{0.1,NULL}", "{1.23456789012}"),
        ("varchar(2)[]", "{ab}", '{"ab  "}'),
        ("interval day", "1 day", "1 day 5 hours"),
        ("money", "$1,500.25", "1,50"),
        ("oid", "1", "-1"),
    ],
)
def test_postgres_is_sent_no_text_that_it_would_misread(table, kind, kept, changed):
    sql(table, f"CREATE TABLE {{}} (v {kind})")
    write(table, [{"v": kept}, {"v": None}])
    with pytest.raises(DataError, match="would be changed in a column of"):
        write(table, [{"v": changed}])
    assert sql(table, "SELECT count(v) FROM {}") == [(1,)]
