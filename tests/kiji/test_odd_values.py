"""Values and requests at the edges are kept as they are, or refused."""

import runpy
from decimal import Decimal

import pyarrow as pa
import pytest

from levada import kiji, tables
from levada.errors import DataError, UsageError
from tests.support.command import levada


def write(table="t", options=None, **columns):
    return tables.write(pa.table({"key": ["a"], **columns}), table, **options or {})


def test_a_decimal_becomes_the_nearest_double(users):
    write("users", score=[Decimal("1.15")])
    assert users.get("a")["info:score"] == 1.15


def test_a_large_number_is_not_made_infinite(made):
    table = made('FAMILY f (x "float")')
    with pytest.raises(DataError, match="is not of type float"):
        table.put("a", "f:x", 1e300)
    with pytest.raises(DataError, match="is not of type float"):
        write(x=[1e300])
    write(x=[float("inf")])
    assert table.get("a")["f:x"] == float("inf")


def test_a_map_cannot_have_a_key_twice(made):
    table = made('FAMILY f (m {"type": "map", "values": "long"}), MAP TYPE FAMILY g "long"')
    kind = pa.map_(pa.string(), pa.int64())
    for column in "mg":
        with pytest.raises(DataError, match="the same key twice"):
            write(**{column: pa.array([[("x", 1), ("x", 2)]], kind)})
    write(key=["a", "b", "c"], m=pa.array([[("x", 1)], None, [("x", 2), ("y", 3)]], kind))
    assert table.get("c")["f:m"] == {"x": 2, "y": 3}


def test_the_last_timestamp_means_now_in_every_write(users):
    @kiji.producer(reads="info:name", writes="derived:greeting")
    def greet(row, context):
        context.put("Hi", timestamp=2**63 - 1)

    write("users", name=["Ana"], timestamp=[2**63 - 1])
    users.produce(greet)
    assert [cell.value for cell in users.get("a")] == ["Ana", "Hi"]


def test_an_upsert_by_another_key_is_refused(users):
    with pytest.raises(UsageError, match="the key of users is key"):
        write("users", {"mode": "upsert", "key": ["name"]}, name=["Ana"])
    assert write("users", {"mode": "upsert", "key": ["key"]}, name=["Ana"]).rows == 1


def test_a_dry_run_writes_nothing(users):
    assert write("users", {"dry_run": True}, name=["Ana"]).rows == 1
    assert not users.get("a")


def test_naming_a_column_does_not_drop_its_table(users):
    users.put("a", "info:age", 7)
    assert levada("table", "drop", "kiji://.env/default/users/info:name").status
    assert "info:age" in levada("kiji", "scan", "users", "--max-rows", 10**20).lines[1]


def test_a_job_that_would_never_run_is_refused():
    def count(row, context):
        yield "rows", 1

    with pytest.raises(UsageError, match="count has `yield`"):
        kiji.gatherer()(count)


def test_gathered_decimals_sort_as_numbers(users, folder):
    @kiji.gatherer()
    def prices(row, context):
        context.write(Decimal(10), 1)
        context.write(Decimal(9), 1)

    users.put("a", "info:age", 7)
    users.gather(prices, "out")
    assert "".join(part.read_text() for part in folder.glob("out/part*")) == "9\t1\n10\t1\n"


def test_a_gathered_dicts_keys_are_not_made_text(users):
    users.put("a", "info:age", 7)
    with pytest.raises(DataError, match="must be text"):
        users.gather(kiji.gatherer()(lambda row, context: context.write("k", [{1: 2}])), "out")


def test_a_producer_that_is_edited_and_reloaded_starts_again(users, folder):
    users.put("a", "info:age", 12)
    for divisor in (2, 3):
        code = f"def part(row, context): context.put(row['info:age'] // {divisor})"
        (file := folder / "jobs.py").write_text(code)
        part = runpy.run_path(str(file))["part"]
        users.produce(kiji.producer(reads="info:age", writes="derived:half")(part))
        assert users.get("a")["derived:half"] == 12 // divisor
