"""What holds for every kind of table."""

import datetime as dt
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from levada import tables
from levada.cli import dispatch
from levada.errors import DataError, LevadaError
from levada.tables.targets import open_target

DATABASES = [pytest.param(name, marks=pytest.mark.database) for name in ("postgres", "mariadb")]
in_databases = pytest.mark.parametrize("table", DATABASES, indirect=True)
with_transactions = pytest.mark.parametrize("table", ["delta", *DATABASES], indirect=True)
everywhere = pytest.mark.parametrize("table", ["delta", *DATABASES, "kinetica"], indirect=True)


def write(table, rows, **options):
    return tables.write(pa.Table.from_pylist(rows), table, **options)


def rows(table):
    found = tables.read(table).read_all().to_pylist()
    return sorted((tuple(row.values()) for row in found), key=repr)


def sql(table, statement):
    with closing(open_target(table)) as target:
        return target.execute(statement.format(target.table))


def prepare(table, folder, rows, **options):
    folder.mkdir()
    pq.write_table(pa.Table.from_pylist(rows), folder / "part.parquet")
    text = json.dumps(tables.prepare(table, folder, tables.Options(**options)))
    assert "s3cr" not in text
    return json.loads(text)


@everywhere
def test_the_airline_table_takes_longer_tail_numbers_and_a_new_column(table, tmp_path, capsys):
    (old := tmp_path / "old.csv").write_text("id,TailNum\n1,N123AB\n")
    (new := tmp_path / "new.csv").write_text("ID,tailnum,SecurityDelay\n2,N123456789,15\n")
    assert dispatch(["load", str(old), "--into", table, "--type", "TailNum=char8"]) == 0
    assert dispatch(["load", str(new), "--into", table, "--schema", "frozen"]) == 1
    assert dispatch(["load", str(new), "--into", table, "--dry-run"]) == 0
    assert "ALTER TABLE" in capsys.readouterr().out
    assert rows(table) == [(1, "N123AB")]
    assert dispatch(["load", str(new), "--into", table]) == 0
    said = capsys.readouterr().err.replace("varchar(", "char").replace(")", "")
    assert "widen TailNum from char8 to char16\nadd column SecurityDelay" in said
    assert "s3cr" not in said
    assert rows(table) == [(1, "N123AB", None), (2, "N123456789", 15)]


@everywhere
def test_values_come_back_as_they_went(table):
    texts = ["", "\\N", "\\.", "a'b\"c\\ %s `d`\n\r\t;-- ", "é🙂"]
    row = {
        "big": -(2**63),
        "price": Decimal("1234567890123456.78"),
        "ratio": 0.1 + 0.2,
        "ok": True,
        "day": dt.date(2024, 2, 29),
        "at": dt.datetime(2024, 3, 10, 2, 30, 0, 123000),
        "raw": b"\x00\xff'\\",
    }
    sent = [{"text": text, **row} for text in texts] + [dict.fromkeys(["text", *row])]
    write(table, sent)
    assert rows(table) == sorted((tuple(row.values()) for row in sent), key=repr)


@with_transactions
def test_names_stay_names(table):
    name = "a \"b\" `c` 'd' %s; --"
    write(table, [{"id": 1}])
    write(table, [{"id": 1, name: 2}], mode="upsert", key=["id"])
    assert tables.read(table).read_all().to_pylist() == [{"id": 1, name: 2}]


@everywhere
def test_numbers_widen_only_as_their_values_need(table):
    tables.write(pa.table({"n": pa.array([1], pa.int16())}), table)
    assert write(table, [{"n": 2}]).changes == []
    assert len(write(table, [{"n": 70_000}]).changes) == 1
    assert tables.schema(table)[0].type == pa.int32()
    write(table, [{"n": 2.75}])
    assert sorted(rows(table)) == [(1,), (2,), (Decimal("2.75"),), (70_000,)]


@everywhere
def test_not_null_is_relaxed(table):
    required = pa.schema([pa.field(name, pa.int64(), nullable=False) for name in "abc"])
    write(table, [{"a": 1, "b": 1, "c": 1}], declared=required)
    assert write(table, [{"a": 2, "b": None}]).changes == ["allow nulls in b", "allow nulls in c"]
    assert rows(table) == [(1, 1, 1), (2, None, None)]


@everywhere
def test_upsert_and_overwrite(table):
    write(table, [{"id": "a", "n": 1}, {"id": "b", "n": 2}], mode="upsert", key=["ID"])
    write(table, [{"id": "b", "n": 3}, {"id": "B", "n": 4}], mode="upsert", key=["id"])
    assert rows(table) == [("B", 4), ("a", 1), ("b", 3)]
    for bad, words in [(["c", "c"], "duplicate key id = c"), (["c", None], "key|null")]:
        with pytest.raises(LevadaError, match=words):
            write(table, [{"id": key, "n": 0} for key in bad], mode="upsert", key=["id"])
    write(table, [{"id": "z", "n": 9}], mode="overwrite")
    assert rows(table) == [("z", 9)]


@with_transactions
def test_an_upsert_keeps_the_columns_that_it_does_not_give(table):
    write(table, [{"id": 1, "a": "x", "b": "y"}, {"id": 2, "a": "x", "b": "y"}])
    write(table, [{"id": 1, "a": "new"}, {"id": 3, "a": "added"}], mode="upsert", key=["id"])
    assert rows(table) == [(1, "new", "y"), (2, "x", "y"), (3, "added", None)]


@with_transactions
def test_replace_and_delete_by_key(table):
    write(table, [{"part": part, "n": 1} for part in ("a", "a", "b", "c", None)])
    new = [{"part": "a", "n": 2}, {"part": None, "n": 2}]
    write(table, new, mode="replace", key=["part"], also_remove=[["c"]])
    assert rows(table) == [("a", 2), ("b", 1), (None, 2)]
    write(table, [{"n": 1.0, "other": 0}, {"n": 1.5, "other": 0}], mode="delete", key=["n"])
    assert rows(table) == [("a", 2), (None, 2)]


@everywhere
def test_a_commit_is_unseen_before_and_happens_once(table, tmp_path):
    first = prepare(table, tmp_path / "1", [{"id": 1}])
    assert tables.schema(table) is None
    tables.commit(first, table)
    second = prepare(table, tmp_path / "2", [{"id": 2, "new": "x"}])
    dropped = prepare(table, tmp_path / "3", [{"id": 3, "never": "x"}])
    late = prepare(table, tmp_path / "4", [{"id": 4, "NEW": 7}])
    assert rows(table) == [(1,)]
    tables.abort(dropped, table)
    for record in (second, late, first, second, late):
        tables.commit(record, table)
    with pytest.raises(LevadaError, match="no longer"):
        tables.commit(dropped, table)
    assert rows(table) == [(1, None), (2, "x"), (4, "7")]


@in_databases
def test_loads_at_once_all_land(table):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: write(table, [{"id": n, f"c{n}": n}]), range(4)))
    assert [(row[0], len(row)) for row in rows(table)] == [(n, 5) for n in range(4)]


@in_databases
def test_a_constraint_that_fails_late_leaves_no_rows(table, tmp_path):
    sql(table, "CREATE TABLE {} (id int PRIMARY KEY CHECK (id >= 0))")
    write(table, [{"id": 0}])
    bad = [{"id": n} for n in [*range(1, 80_000), -1]]
    with pytest.raises(LevadaError, match=r"(?i)constraint"):
        write(table, bad, mode="overwrite")
    with pytest.raises(LevadaError, match=r"(?i)constraint"):
        prepare(table, tmp_path / "1", [{"id": -1, "new": 1}])
    assert rows(table) == [(0,)]


@in_databases
def test_defaults_survive_and_are_used(table):
    sql(table, "CREATE TABLE {} (id serial, code varchar(2) NOT NULL DEFAULT 'x', n int)")
    assert len(write(table, [{"code": "longer"}]).changes) == 1
    assert write(table, [{"n": 5}]).changes == []
    assert rows(table) == [(1, "longer", None), (2, "x", 5)]


@in_databases
def test_a_time_is_not_rounded_and_nested_values_are_json(table):
    stamp = "datetime" if table.startswith("mysql") else "timestamp"
    sql(table, f"CREATE TABLE {{}} (seen {stamp}(0))")
    moment = dt.datetime(2024, 1, 1, 0, 0, 0, 999_999)
    write(table, [{"seen": moment, "place": {"floors": [1]}}])
    [(seen, place)] = rows(table)
    assert (seen, json.loads(place)) == (moment, {"floors": [1]})


@in_databases
def test_a_database_table_is_a_source(table):
    write(table, [{"id": 1, "zip": "02134"}])
    assert dispatch(["load", table, "--into", "copy"]) == 0
    assert rows("copy") == [(1, "02134")]


@pytest.mark.parametrize("table", [*DATABASES, "kinetica"], indirect=True)
@pytest.mark.parametrize("password", ["wr0ng", "wr0ng#1", "wr0ng/1", "1/wr0ng", "1?wr0ng"])
def test_a_password_is_never_shown(table, password, capfd):
    assert dispatch(["table", "show", table.replace("s3cr%40t", password)]) == 1
    assert "wr0ng" not in "".join(capfd.readouterr())


@pytest.mark.parametrize("table", DATABASES[:1], indirect=True)
def test_postgres_keeps_its_own_types(table):
    sql(table, "CREATE TABLE {} (n numeric, id uuid, code char(2))")
    key = "00000000-0000-0000-0000-000000000001"
    report = write(table, [{"n": "12345.678", "id": key, "code": "abc"}])
    assert report.changes == ["widen code from char(2) to char(4)"]
    assert rows(table) == [(Decimal("12345.678"), key, "abc")]
    with pytest.raises(LevadaError, match="63 bytes"):
        write(table, [{"x" * 64: 1}])


@in_databases
@pytest.mark.parametrize("scale", [0, 1, 3, 4, 7, 18, 30])
def test_every_digit_of_a_decimal_arrives(table, scale):
    random = Random(scale)
    wholes = [0, 10**38 - 1, *(10**power for power in range(38))]
    wholes += [random.randrange(10 ** random.randint(1, 38)) for _ in range(200)]
    values = [Decimal(f"{sign}{whole}e-{scale}") for whole in wholes for sign in "+-"]
    tables.write(pa.table({"n": pa.array(values, pa.decimal128(38, scale))}), table)
    assert sorted(rows(table)) == sorted((value,) for value in values)


@in_databases
def test_every_bit_of_a_double_and_every_letter_of_a_text_arrives(table):
    random = Random(1)
    doubles = [random.uniform(-1, 1) * 10.0 ** random.randint(-300, 300) for _ in range(3000)]
    doubles += [5e-324, 1.7976931348623157e308, 1e15, 1e22, 123456789012345680.0]
    texts = ("".join(random.choices("'\"\\,()%_ \n\x1aé🙂0", k=30)) for _ in doubles)
    sent = sorted(zip(doubles, texts, strict=True))
    write(table, [{"n": double, "text": text} for double, text in sent])
    assert sorted(rows(table)) == sent


@pytest.mark.parametrize("table", DATABASES[1:], indirect=True)
@pytest.mark.parametrize("days", [-720_000, 3_000_000])
def test_mysql_refuses_a_date_beyond_its_calendar(table, days):
    with pytest.raises(DataError):
        tables.write(pa.table({"day": pa.array([days], pa.date32())}), table)


@in_databases
@pytest.mark.parametrize("beside", [{}, {"json": [[1]]}])
def test_small_and_distant_values_arrive(table, beside):
    columns = {
        "tiny": pa.array([-128], pa.int8()),
        "real": pa.array([0.1], pa.float32()),
        "day": [dt.date(1066, 10, 14)],
        "last": [dt.datetime(9999, 12, 31, 23, 59, 59, 999_999)],
        "empty": [""],
        "raw": [b"\x00\\"],
    }
    instant = dt.datetime(1969, 7, 20, 22, 17, tzinfo=dt.timezone(dt.timedelta(hours=2)))
    tables.write(pa.table({"instant": [instant]} | columns | beside), table)
    [(stored, *others)] = rows(table)
    assert stored.replace(tzinfo=dt.UTC) == instant
    assert others[: len(columns)] == list(pa.table(columns).to_pylist()[0].values())


in_postgres = pytest.mark.parametrize("table", DATABASES[:1], indirect=True)


def before_each_row(table, body):
    name = f"on_{table.rpartition('#')[2]}"
    sql(table, f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {body}; END'")
    when = "BEFORE INSERT OR UPDATE ON {} FOR EACH ROW"
    sql(table, f"CREATE TRIGGER skip {when} EXECUTE FUNCTION {name}()")


@in_postgres
def test_a_row_that_a_trigger_skips_is_not_called_loaded(table, tmp_path, capsys):
    write(table, [{"id": 1, "n": 1}])
    before_each_row(table, "RETURN CASE WHEN NEW.n > 0 THEN NEW END")
    upsert = {"mode": "upsert", "key": ["id"]}
    for key, options in ((3, {}), (3, upsert), (1, upsert)):
        with pytest.raises(DataError, match="would skip 1 of the rows"):
            write(table, [{"id": 2, "n": 2}, {"id": key, "n": -1}], **options)
    (file := tmp_path / "more.csv").write_text("id,n\n2,2\n3,-1\n")
    assert dispatch(["load", str(file), "--into", table]) == 1
    assert "would skip 1 of the rows" in capsys.readouterr().err
    assert rows(table) == [(1, 1)]


@in_postgres
def test_a_trigger_may_pass_rows_to_a_child_and_skip_idle_updates(table):
    write(table, [{"id": 1, "n": 1}])
    child = f"{table.rpartition('#')[2]}_child"
    sql(table, f"CREATE TABLE {child} () INHERITS ({{}})")
    passed = f"IF OLD IS NULL THEN INSERT INTO {child} SELECT NEW.*; END IF"
    before_each_row(table, f"{passed}; RETURN NULL")
    assert write(table, [{"id": 2, "n": 2}]).rows == 1
    write(table, [{"id": 1, "n": 1}, {"id": 3, "n": 3}], mode="upsert", key=["id"])
    assert rows(table) == [(1, 1), (2, 2), (3, 3)]


@with_transactions
def test_an_upsert_updates_each_row_that_has_its_key(table):
    write(table, [{"id": 1, "n": 1}, {"id": 1, "n": 2}])
    write(table, [{"id": 1, "n": 9}, {"id": 2, "n": 8}], mode="upsert", key=["id"])
    assert rows(table) == [(1, 9), (1, 9), (2, 8)]


def test_a_partition_column_that_is_named_twice_counts_once():
    write("t", [{"day": 1, "n": 2}], partition_by=["day", "DAY"])
    assert rows("t") == [(1, 2)]
