import runpy

import pyarrow as pa
import pytest

from levada import kiji, tables
from levada.errors import DataError, LevadaError, RunError


def greeter(visited):
    @kiji.producer(reads=["info:name", "info:age"], writes="derived:greeting")
    def greet(row, context):
        visited.append(row["info:name"])
        context.put(f"Hi {row['info:name']}")

    return greet


def test_only_changed_rows_are_visited(users):
    visited = []
    greet = greeter(visited)

    def run(**options):
        visited.clear()
        users.produce(greet, **options)
        return sorted(visited)

    tables.write(pa.table({"key": list("abc"), "info_name": list("ABC")}), "users")
    assert run() == list("ABC")
    assert run() == []
    users.put("a", "info:nick", "not an input")
    users.put("b", "info:age", 40, timestamp=1)
    assert run() == ["B"]
    users.put("c", "info:name", "Cy")
    users.compact()
    assert run() == ["Cy"]
    users.compact()
    assert run() == []
    users.delete("c", "info:name", at="latest")
    assert run() == ["C"]
    assert users.get("c")["derived:greeting"] == "Hi C"
    assert run(all_rows=True) == list("ABC")


def test_expressions_visit_changed_rows_or_all_if_they_change(users, engine):
    tables.write(pa.table({"key": list("abc"), "info_age": [10, 20, 30]}), "users")
    half = {"derived:half": "CAST(info_age / 2 AS INT)"}
    assert users.produce(half).rows_out == 3
    users.put("b", "info:age", 50)
    assert users.produce(half, engine=engine).rows_out == 1
    assert [users.get(key)["derived:half"] for key in "abc"] == [5, 25, 15]
    assert users.produce({"derived:half": "info_age - 1"}).rows_out == 3


def test_a_changed_constant_is_a_changed_producer(users):
    users.put("a", "info:age", 1)
    for step in (1, 2):

        @kiji.producer(reads="info:age", writes="tags")
        def add(row, context, step=step):
            context.put("next", row["info:age"] + step)

        users.produce(add)
    assert users.get("a")["tags"] == {"next": 3}


def test_so_is_a_changed_table_or_helper_that_it_uses(users):
    users.put("a", "info:age", 1)
    bonuses, step = {1: 10}, 100

    def stepped(age):
        return age + step

    @kiji.producer(reads="info:age", writes="tags")
    def add(row, context):
        context.put("next", sum(stepped(age) + bonuses[age] for age in [row["info:age"]]))

    def run():
        return users.produce(add).rows_out, users.get("a")["tags"]["next"]

    assert [run(), run()] == [(1, 111), (0, 111)]
    bonuses[1] = 20
    assert run() == (1, 121)
    step = 200
    assert run() == (1, 221)


OUTSIDE = {
    "open": "open('bonus').read()",
    "BONUS": "BONUS.read_text()",
    "os": "os.environ['HOME']",
    "today": "date.today()",
    "random": "random()",
    "time": "helper()",
    "HOOKS": "HOOKS['now']()",
    "Box": "Box.size",
    "uuid": "imports()",
    None: "json.dumps(PATTERN.sub('', quote(str(date(2024, 1, 1)))) + str(cached(Decimal(1))))",
}
PREAMBLE = """
import functools, json, os, re, time
from datetime import date
from decimal import Decimal
from pathlib import Path
from random import random
from urllib.parse import quote
from levada import kiji

BONUS, PATTERN, HOOKS = Path("bonus"), re.compile("-"), {"now": time.time}
cached = functools.cache(lambda n: n and cached(n - 1))

class Box:
    size = 1

def helper():
    return time.time()

def imports():
    import uuid
    return uuid.uuid4()

@kiji.producer(reads="info:age", writes="derived:greeting")
def job(row, context):
"""


@pytest.mark.parametrize("cause", OUTSIDE)
def test_a_function_that_can_look_outside_its_row_visits_every_row(users, folder, cause):
    users.put("a", "info:age", 1)
    (folder / "bonus").write_text("1")
    (folder / "job.py").write_text(f"{PREAMBLE}    context.put(str({OUTSIDE[cause]}))")
    first, second = (users.produce(runpy.run_path("job.py")["job"]) for _ in range(2))
    assert (first.rows_out, second.rows_out) == (1, bool(cause))
    assert (f"visits every row, as it depends on `{cause}`" in str(second)) == bool(cause)


def test_a_function_may_promise_that_what_it_reads_stays_the_same(users, folder):
    users.put("a", "info:age", 1)
    (file := folder / "greeting").write_text("Hi")
    job = kiji.producer(reads="info:age", writes="derived:greeting", pure=True)(
        lambda _, context: context.put(file.read_text())
    )
    assert [users.produce(job).rows_out for _ in range(2)] == [1, 0]


def test_a_table_counts_even_if_the_function_fills_another(users):
    users.put("a", "info:age", 1)
    log, bonuses = [], [0, 10]

    @kiji.producer(reads="info:age", writes="derived:half")
    def add(row, context):
        log.append(row)
        context.put(bonuses[row["info:age"]])

    for bonuses[1] in (10, 20):
        users.produce(add)
    assert users.get("a")["derived:half"] == 20


def test_cells_that_expire_are_always_looked_at_again(made):
    table = made('TTL = 3600, FAMILY f (a "int", b "int")')
    table.put("k", "f:a", 1)
    assert [table.produce({"f:b": "f_a"}).rows_out for _ in range(2)] == [1, 1]


def test_a_failure_writes_nothing_and_names_the_row(users):
    for key, age in {"a": 2, "b": 0}.items():
        users.put(key, "info:age", age)

    @kiji.producer(reads="info:age", writes="derived:half")
    def invert(row, context):
        context.put(10 // row["info:age"])

    with pytest.raises(DataError, match=r"test_producers.py:\d+: ZeroDiv.*\nhint: .*\['b'\]"):
        users.produce(invert)
    assert not list(users.scan("derived"))
    users.put("b", "info:age", 1)
    users.produce(invert)
    assert len(list(users.scan("derived"))) == 2


def test_a_put_during_a_run_is_seen_by_the_next(users):
    users.put("a", "info:age", 1)

    @kiji.producer(reads="info:age", writes="derived:half", pure=True)
    def copy(row, context):
        if row["info:age"] == 1:
            users.put("a", "info:age", 2)
        context.put(row["info:age"])

    for expected in (1, 2):
        users.produce(copy)
        assert users.get("a")["derived:half"] == expected


def test_a_layout_change_during_a_run_stops_it(users):
    users.put("a", "info:age", 1)

    @kiji.producer(reads="info:age", writes="derived:half")
    def meddle(row, context):
        kiji.ddl('ALTER TABLE users SET SCHEMA = "long" FOR COLUMN derived:half')
        context.put(1)

    with pytest.raises(RunError, match="layout of users changed"):
        users.produce(meddle)


def test_an_importers_later_line_wins(users, folder):
    (folder / "ages").write_text("".join(f"k{n % 3} {n}\n" for n in range(30)))

    @kiji.importer()
    def ages(line, context):
        key, age = line.split()
        context.put(key, "info:age", int(age))

    users.bulk_import(ages, "ages")
    assert [users.get(f"k{n}")["info:age"] for n in range(3)] == [27, 28, 29]


EXPRESSIONS = {
    "upper(info_name) || '!' || info_age": "ANA MARIA!30",
    '"info:name" || KEY': "Ana Mariaa",
    "substring(info_name, 5) || substring(info_name, 1, 1)": "MariaA",
    "split_part(info_name, ' ', 2) || split_part(info_name, ' ', 3)": "Maria",
    "coalesce(info_nick, nullif('x', 'x'), replace(trim(' a-b '), '-', ''))": "ab",
    "CASE WHEN info_age >= 18 AND info_nick IS NULL THEN 'adult' ELSE NULL END": "adult",
    "CASE info_age WHEN 1 THEN 'one' ELSE 'many' END": "many",
    "CAST(info_age IN (29, 30.0) OR NOT contains(info_name, 'A') AS TEXT)": "true",
    "CAST(info_score IS NOT NULL AS VARCHAR)": "true",
    "CAST(info_age / 4 + abs(-info_score) AS TEXT)": "9.0",
    "CAST(CAST('12' AS BIGINT) * 2147483647 % 1000 - length(info_name) AS TEXT)": "755",
    "tags['x'] || '/' || cardinality(tags)": "7/2",
    "'x' || tags['absent']": None,
    "'''; DROP TABLE x; \\'": "'; DROP TABLE x; \\",
}


def test_expressions(users, engine):
    for column, value in {"name": "Ana Maria", "age": 30, "score": 1.5}.items():
        users.put("a", f"info:{column}", value)
    users.put("a", "tags:x", 7)
    users.put("a", "tags:y", 8)
    columns = ", ".join(f'c{n} "string"' for n in range(len(EXPRESSIONS)))
    kiji.ddl(f"ALTER TABLE users ADD FAMILY out ({columns}) TO main")
    users.produce({f"out:c{n}": text for n, text in enumerate(EXPRESSIONS)}, engine=engine)
    row = users.get("a")
    assert {text: row[f"out:c{n}"] for n, text in enumerate(EXPRESSIONS)} == EXPRESSIONS


@pytest.mark.parametrize(
    ("column", "text", "message"),
    [
        ("half", "info_aeg", "did you mean `info_age`"),
        ("half", "info_name", "needs int32, and is given text"),
        ("half", "info_age / 2", "convert it with CAST"),
        ("half", "info_age * 2147483647", "does not fit int32"),
        ("half", "CAST(CAST(info_age * 1e300 AS FLOAT) AS INT)", "does not fit float32"),
        ("half", "CAST(info_name AS INT)", "does not fit int64.*Ana"),
        ("half", "(SELECT 1)", "cannot have"),
        ("half", "sum(info_age)", "no function `sum`"),
        ("half", "1 +", "not one SQL expression"),
        ("half", "1; 2", "not one SQL expression"),
        ("half", "(" * 500 + "1" + ")" * 500, "not one SQL expression"),
        ("size", "info_name", "'Ana' is not of type Size"),
    ],
    ids=range(12),
)
def test_bad_expressions_write_nothing(users, column, text, message):
    users.put("a", "info:age", 30)
    users.put("a", "info:name", "Ana")
    with pytest.raises(LevadaError, match=message):
        users.produce({f"derived:{column}": text, "derived:greeting": "'hi'"})
    assert not users.get("a", "derived")
