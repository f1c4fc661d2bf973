"""The query console's calls."""

import csv
import io
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from levada.settings import Settings
from levada.studio.app import create_app
from levada.studio.console.queries import MOST_ROWS
from tests.support.command import levada


@pytest.fixture
def console(folder):
    for rows in ("id,name\n1,Ana\n", "id,name,km\n2,Rui,2.5\n"):
        Path("walks.csv").write_text(rows)
        assert levada("load", "walks.csv", "--into", "walks").status == 0
    return TestClient(create_app(Settings(), folder), "http://localhost/api/console")


def ask(console, sql, dialect="duckdb", path="/rows"):
    return console.post(path, json={"sql": sql, "dialect": dialect})


def test_tables_and_their_history(console):
    (table,) = console.get("/tables").json()
    assert (table["name"], table["rows"]) == ("walks", 2)
    assert [column["name"] for column in table["columns"]] == ["id", "name", "km"]
    newest, _ = console.get("/history", params={"table": "walks"}).json()
    assert newest["version"] == 1 and newest["changes"][0].startswith("add column km")
    for name in ("../warehouse/walks", "absent"):
        assert console.get("/history", params={"table": name}).status_code in (400, 404)
    assert "toEpochDays" in console.get("/functions?dialect=pinot").json()
    assert "list_sort" in console.get("/functions?dialect=duckdb").json()


EXACT = {
    "9007199254740993": "9007199254740993",
    "170141183460469231731687303715884105727": "170141183460469231731687303715884105727",
    "340282366920938463463374607431768211455": "340282366920938463463374607431768211455",
    f"'{'9' * 50}'::bignum": "9" * 50,
    "12345678901234567890.123456789": "12345678901234567890.123456789",
    "0.000000010": "0.000000010",
    "0.1::float": "0.1",
    "0.1::double + 0.2": "0.30000000000000004",
    "'2024-01-31 12:00:00.123456789'::timestamp_ns": "2024-01-31 12:00:00.123456789",
    "'2024-01-31 13:00:10+01'::timestamptz": "2024-01-31 12:00:10Z",
    "'infinity'::timestamp": "infinity",
    "'infinity'::date": "infinity",
    "'12:00:00+01'::timetz": "12:00:00+01",
    "interval 1 day + interval 90 second": "1 day 00:01:30",
    "{'n': [9007199254740993, null], 'd': 1.10}": '{"n": [9007199254740993, null], "d": 1.10}',
    "'101'::bit": "101",
    "true": "true",
    "''": "",
    "null": None,
}


def test_values_are_exact(console):
    (row,) = ask(console, f"select {', '.join(EXACT)}").json()["rows"]
    assert dict(zip(EXACT, row, strict=True)) == EXACT


def test_both_dialects(console):
    sql = "select concat(name, 'x', '-') as c from walks order by id"
    assert ask(console, sql).json()["rows"] == [["Anax-"], ["Ruix-"]]
    assert ask(console, sql, "pinot").json()["rows"] == [["Ana-x"], ["Rui-x"]]
    problem = ask(console, "select nme from walks", "pinot").json()["problem"]
    assert (problem["start"], problem["end"], problem["hint"]) == (7, 10, "did you mean `name`?")


def test_the_grid_has_the_first_rows_and_the_download_all(console):
    for count in (0, MOST_ROWS, MOST_ROWS + 1):
        answer = ask(console, f"from range({count})").json()
        assert (len(answer["rows"]), answer["more"]) == (min(count, MOST_ROWS), count > MOST_ROWS)
        assert ask(console, f"from range({count})", path="/csv").text.count("\n") == count + 1
    late = "select if(range < 900000, range, error('late')) from range(1000000)"
    assert ask(console, late, path="/csv").json()["problem"]["message"] == "late"


def test_a_download_has_no_formulas(console):
    texts = ["=1+1", "+a", "-a", "@a", "\t1", " =1", "\uff1d1", 'a;=1,"b"\n', "-1.5", "é"]
    values = ", ".join(f"('{text}', -2)" for text in texts)
    file = ask(console, f'from (values {values}) t("=name", n)', path="/csv").content
    header, *rows = csv.reader(io.StringIO(file.decode("utf-8-sig"), newline=""))
    assert header == ["'=name", "n"] and b'"a;=1' in file
    assert rows == [["'" * (at < 7) + text, "-2"] for at, text in enumerate(texts)]


@pytest.mark.parametrize(
    "sql",
    [
        "from 'walks.csv'",
        "from read_text('warehouse/../walks.csv')",
        "from glob('*')",
        "from query('from read_csv(''walks.csv'')')",
        "copy walks to 'copy.csv'",
        "select 1; drop view walks",
        "create table made as from walks",
        "attach 'made.db'",
        "set enable_external_access = true",
        "from enable_logging(storage = 'file', storage_path = 'made')",
        "select 1" + " " * 100_000,
    ],
    ids=lambda sql: sql[:30],
)
def test_a_query_reads_the_tables_and_nothing_else(console, folder, sql):
    before = sorted(folder.rglob("*"))
    assert [ask(console, sql, path=path).status_code for path in ("/rows", "/csv")] == [400, 400]
    assert sorted(folder.rglob("*")) == before


@pytest.mark.parametrize("path", ["/rows", "/csv"])
def test_a_time_that_cannot_be_printed_is_refused(console, path):
    assert "out of range" in ask(console, "select date '50000-01-01'", path=path).json()["error"]


def test_pinots_dialect_keeps_the_nulls_of_other_tables(console):
    sql = "select count(id), count(case when id = 1 then 1 end) n from walks"
    answer = ask(console, sql, "pinot").json()
    assert (answer["columns"][0]["name"], answer["rows"]) == ("count(id)", [["2", "1"]])
