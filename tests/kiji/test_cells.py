import json
import math
import sqlite3
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import DeltaTable

from levada import kiji, tables
from levada.errors import DataError, PathError, UnknownNameError, UnsupportedError
from levada.kiji.printing import java_text
from levada.runner.inspection import Inspection
from levada.settings import Settings
from levada.tables.entities import table as single_rows
from tests.support.command import levada

POINT = {"type": "record", "name": "P", "fields": [{"name": "x", "type": ["float", "null"]}]}
TREE = {
    "type": "record",
    "name": "Tree",
    "fields": [{"name": "kids", "type": {"type": "array", "items": "Tree"}}],
}
VALUES = [
    ("string", "a 'b' \"c\"\n\0é", "a 'b' \"c\"\n\0é"),
    ("long", -(2**63), "-9223372036854775808"),
    ("double", 1e7, "1.0E7"),
    ("boolean", False, "false"),
    ("bytes", b"\xff\0", r'{"bytes": "\u00ff\u0000"}'),
    ("null", None, "null"),
    (["null", "string"], None, "null"),
    (["float", "double", "string"], 0.1, "0.1"),
    (["int", "string", POINT], {"x": 1.5}, '{"x": 1.5}'),
    ({"type": "fixed", "name": "F", "size": 2}, b"ab", '{"bytes": "ab"}'),
    ({"type": "array", "items": ["string", "null"]}, ["a", None], "[a, null]"),
    ({"type": "map", "values": POINT}, {"k": {"x": None}}, '{k={"x": null}}'),
    ({"type": "map", "values": "int"}, {}, "{}"),
    (TREE, {"kids": [{"kids": []}]}, '{"kids": [{"kids": []}]}'),
]


def test_every_type_survives_each_stage(made):
    columns = ", ".join(f"c{n} {json.dumps(schema)}" for n, (schema, *_) in enumerate(VALUES))
    table = made(f"FAMILY f ({columns})")
    expected = {f"c{n}": value for n, (_, value, _) in enumerate(VALUES)}
    for stage in (lambda: None, table.store.folded, table.store.folded, table.compact):
        for name, value in expected.items():
            table.put("k", f"f:{name}", value)
        stage()
        assert table.get("k")["f"] == expected
    for slot, (_, value, text) in zip(table.layout.slots.values(), VALUES, strict=True):
        assert java_text(value, slot.type) == text

    inspection = Inspection(Settings())
    for frame in (tables.read("t").read_all(), inspection.rows(inspection.table("t", None))):
        tables.write(frame.drop_columns("entity_id").set_column(0, "key", [["copy"]]), "t")
        assert table.get("copy")["f"] == {k: v for k, v in expected.items() if k != "c6"}
        table.delete("copy")

    @kiji.producer(reads="f", writes="f")
    def again(row, context):
        for name, value in row["f"].items():
            context.put(name, value, timestamp=2**62)

    table.produce(again)
    assert table.get("k", time_range=(2**62, None))["f"] == expected


def test_odd_floats_survive_merging(made):
    table = made('FAMILY f (x "double", xs {"type": "array", "items": "double"})')
    cells = {"x": -0.0, "xs": [-0.0, math.nan, -math.inf]}
    for _ in range(2):
        for name, value in cells.items():
            table.put("k", f"f:{name}", value)
        table.store.folded()
    table.compact()
    assert repr(table.get("k")["f"]) == repr(cells)


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("info:age", 2**31),
        ("info:age", 1.0),
        ("info:age", True),
        ("info:name", None),
        ("info:name", "\ud800"),
        ("derived:size", "M"),
    ],
)
def test_a_value_must_fit(users, column, value):
    with pytest.raises(DataError, match=f"cannot write to {column}"):
        users.put("ana", column, value)
    assert not users.get("ana")


def test_an_unknown_column_is_refused(users):
    with pytest.raises(UnknownNameError, match="did you mean `name`"):
        users.put("ana", "info:nme", "Ana")


def test_quick_puts_are_separate_versions(users):
    for age in range(5):
        users.put("ana", "info:age", age)
    assert [cell.value for cell in users.get("ana", max_versions=9)] == [4, 3, 2]


def test_times_may_be_datetimes(users):
    users.put("ana", "info:age", 30, datetime(2020, 1, 1, tzinfo=UTC))
    users.put("ana", "info:age", 31, datetime(2021, 1, 1, tzinfo=UTC))
    assert users.get("ana", as_of=datetime(2020, 1, 1))["info:age"] == 30
    assert not users.get("ana", time_range=(0, datetime(2020, 1, 1)))


def test_cells_expire_and_stay_expired(made):
    table = made('TTL = 100, FAMILY f (a "int", b "int")')
    now = int(time.time() * 1000)
    table.put("k", "f:a", 1, now - 60_000)
    table.put("k", "f:b", 2, now)
    table.put("gone", "f:a", 3, now - 60_000)
    kiji.ddl("ALTER TABLE t SET TTL = 50 FOR LOCALITY GROUP g")
    inspection = Inspection(Settings())
    for rows in (tables.read("t").read_all(), inspection.rows(inspection.table("t", None))):
        assert rows.drop_columns("entity_id").to_pylist() == [{"key": "k", "f_a": None, "f_b": 2}]
    assert [row["f"] for row in table.scan()] == [{"b": 2}]
    kiji.ddl("ALTER TABLE t SET TTL = FOREVER FOR LOCALITY GROUP g")
    assert [row["f"] for row in table.scan()] == [{"b": 2}]


def test_a_scan_takes_a_range(made):
    table = made('FAMILY f (n "int")', "ROW KEY FORMAT (user, n INT)")
    for n in range(-2, 3):
        table.put(("ana", n), "f:n", n)
        table.store.folded() if n == 0 else None
    assert [row["f:n"] for row in table.scan(start=("ana", -1), limit=("ana", 2))] == [-1, 0, 1]


def count_visits(table):
    for step in range(150):
        table.increment("ana", "stats:visits")
        if step % 50 == 0:
            table.store.folded()


# In a process of its own, as forking this one would copy the threads of other tests.
WORKERS = """
import multiprocessing, threading
from levada import kiji
from tests.kiji.test_cells import count_visits

table = kiji.open_table("users")
table.increment("ana", "stats:visits")
table.compact()
starters = [multiprocessing.get_context(how).Process for how in ("fork", "fork", "spawn")]
workers = [make(target=count_visits, args=[table]) for make in [*starters, *[threading.Thread] * 2]]
[worker.start() for worker in workers]
[worker.join() for worker in workers]
"""


def test_increments_from_processes_and_threads_lose_nothing(users, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    subprocess.run([sys.executable, "-c", WORKERS], check=True, timeout=120)
    assert users.most_recent("ana", "stats:visits") == 1 + 5 * 150


def test_only_a_counter_increments(users):
    assert users.increment("ana", "stats:visits", -5).value == -5
    with pytest.raises(DataError, match="not a counter"):
        users.increment("ana", "info:age")
    with pytest.raises(DataError, match="not of type long"):
        users.increment("ana", "stats:visits", -(2**63))


def test_many_puts_make_few_files(users, folder, monkeypatch):
    monkeypatch.setattr(single_rows, "FOLD_AFTER", 1000)
    for n in range(10_000):
        users.put(str(n), "info:age", n)
    assert len(DeltaTable(folder / "warehouse/users").file_uris()) <= 8
    assert len(list(folder.rglob("*"))) < 50
    assert sorted(row["info:age"] for row in users.scan()) == list(range(10_000))


def test_a_handle_follows_a_table_that_is_made_again(users):
    users.put("ana", "info:age", 1)
    kiji.ddl('DROP TABLE users; CREATE TABLE users WITH LOCALITY GROUP g (FAMILY f (q "int"))')
    assert not users.get("ana")
    users.put("ana", "f:q", 2)
    assert kiji.open_table("users").get("ana")["f:q"] == 2


def test_newer_formats_are_refused(users, folder):
    users.close()
    with sqlite3.connect(folder / "warehouse/users/_levada/front.sqlite") as connection:
        connection.execute("PRAGMA user_version = 2")
    with pytest.raises(PathError, match="has format 2"):
        users.get("ana")
    log = folder / f"warehouse/users/_delta_log/{0:020}.json"
    log.write_text(log.read_text().replace(r"\"format\": 1", r"\"format\": 9"))
    with pytest.raises(PathError, match="has format 9"):
        kiji.open_table("users")


def test_another_programs_write_is_noticed(users, folder):
    users.put("ana", "info:age", 1)
    users.compact()
    delta = DeltaTable(folder / "warehouse/users")
    assert pa.table(delta.scan().read_all())["info_age_2"].to_pylist() == [1]
    users.put("bia", "info:age", 2)
    delta.delete()
    with pytest.raises(UnsupportedError, match="another program"):
        users.get("ana")
    assert levada("table", "restore", "users", "1").status == 0
    assert [row["info:age"] for row in users.scan()] == [1]
    assert DeltaTable(folder / "warehouse/users").file_uris() == [
        str(segment.path) for segment in users.store.state().segments
    ]


def test_a_delete_of_no_columns_deletes_nothing(users):
    users.put("a", "info:name", "Ana")
    assert users.delete("a", []) == 0
    assert users.most_recent("a", "info:name") == "Ana"
