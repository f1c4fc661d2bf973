import datetime as dt

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from levada import tables
from levada.errors import LevadaError
from levada.kinetica import KineticaWriter, LoaderParams


@pytest.fixture
def airline(kinetica):
    kinetica.define("airline", id="int primary_key", TailNum="string char8 dict nullable")
    kinetica.tables["airline"].rows.append({"id": 0, "TailNum": "N123AB"})
    return f"{kinetica.url}#airline"


def test_the_connectors_form(kinetica, airline):
    params = LoaderParams(f"http://127.0.0.1:{kinetica.server_port}", "airline", "loader", "s3cr@t")
    frame = pd.DataFrame({"id": [1], "TailNum": ["N123456789"], "SecurityDelay": [15]})
    with pytest.raises(LevadaError, match="enable_alter"):
        KineticaWriter(params).write(frame)
    KineticaWriter(params.enable_alter()).write(frame)
    [table] = kinetica.tables.values()
    assert table.properties["TailNum"] == ["char16", "dict", "nullable"]
    assert table.rows == [
        {"id": 0, "TailNum": "N123AB", "SecurityDelay": None},
        {"id": 1, "TailNum": "N123456789", "SecurityDelay": 15},
    ]
    assert "s3cr" not in repr(params)


@pytest.mark.parametrize(("text", "kind"), [("é" * 5, "char16"), ("x" * 257, "string")])
def test_widths_count_bytes(airline, text, kind):
    report = tables.write(pa.table({"id": [1], "TailNum": [text]}), airline)
    assert report.changes == [f"widen TailNum from char8 to {kind}"]


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"id": [2**40]}, "key column"),
        ({"id": [1], "at": [dt.datetime(2024, 1, 1, 0, 0, 0, 1)]}, "6 digits"),
        ({"id": [1], "day": [dt.date(2900, 1, 2)]}, "to 2900-01-01"),
    ],
)
def test_what_it_cannot_keep_is_refused(airline, columns, words):
    with pytest.raises(LevadaError, match=words):
        tables.write(pa.table(columns), airline)


@pytest.mark.parametrize(
    ("column", "words"), [("string time", "milliseconds"), ("int default(7) nullable", "default")]
)
def test_a_column_that_would_not_get_its_value_is_refused(kinetica, column, words):
    kinetica.define("t", id="int", **{"at" if "time" in column else "other": column})
    with pytest.raises(LevadaError, match=words):
        tables.write(pa.table({"id": [1], "at": ["12:00:00.0005"]}), f"{kinetica.url}#t")


@pytest.mark.parametrize(
    ("endpoint", "outcomes", "mode"),
    [
        ("/insert/records", ["ok", "503"], "append"),
        ("/insert/records", ["ok", "no reply"], "append"),
        ("/alter/table", ["503"], "append"),
        ("/append/records", ["503"], "append"),
        ("/alter/table", ["ok", "ok", "503"], "overwrite"),
    ],
)
def test_a_failure_midway_leaves_no_rows(kinetica, airline, endpoint, outcomes, mode):
    frame = pa.table({"id": range(1, 10_003), "n": range(10_002)})
    kinetica.faults[endpoint] = list(outcomes)
    with pytest.raises(LevadaError):
        tables.write(frame, airline, mode=mode)
    assert {name: len(table.rows) for name, table in kinetica.tables.items()} == {"airline": 1}
    tables.write(frame, airline, mode=mode)
    ids = tables.read(airline).read_all()["id"].to_pylist()
    assert ids == list(range(mode == "overwrite", 10_003))
    assert kinetica.tables["airline"].ttl is None


def test_a_lost_reply_does_not_double_rows(kinetica, tmp_path):
    kinetica.define("log", n="long")
    url = f"{kinetica.url}#log"
    (folder := tmp_path / "staged").mkdir()
    pq.write_table(pa.table({"n": [1, 2]}), folder / "0.parquet")
    record = tables.prepare(url, folder)
    kinetica.faults = {"/append/records": ["no reply"], "/create/table": ["ok", "503"]}
    with pytest.raises(LevadaError):
        tables.commit(record, url)
    tables.commit(record, url)
    tables.commit(record, url)
    assert kinetica.tables["log"].rows == [{"n": 1}, {"n": 2}]


def test_a_column_that_the_server_stamps_is_not_left_null(kinetica):
    kinetica.define("t", id="long", seen="long timestamp init_with_now")
    with pytest.raises(LevadaError, match="the data has no `seen`"):
        tables.write(pa.table({"id": [1]}), f"{kinetica.url}#t")


def test_a_password_in_the_url_is_not_printed():
    assert "s3cr" not in repr(LoaderParams("http://loader:s3cret@localhost:9191", "t"))
