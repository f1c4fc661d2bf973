"""`levada query` and `levada table`, and loads that are killed."""

import json
import subprocess
import sys

import pyarrow as pa
import pytest

from levada import tables
from levada.tables.columns import HIDDEN, marked


def test_history_restore_compact_and_drop(levada):
    levada.load("id,part\n1,a\n", "--partition-by", "PART")
    levada.load("id,part,n\n2,a,5\n")
    levada.load("id,part\n2.5,b\n")
    levada.run("table", "history", "T", "--format", "json")
    assert [row[4] for row in json.loads(levada.out)["rows"]] == [
        "add column id bigint; add column part text",
        "add column n bigint",
        "widen id from bigint to decimal(20,1)",
    ]
    levada.run("table", "restore", "t", "1")
    levada.run("table", "compact", "t")
    assert "from 2 files to 1" in levada.said
    assert (levada.types()["id"], sorted(levada.rows())) == (
        "bigint",
        [[1, "a", None], [2, "a", 5]],
    )
    levada.run("table", "list", "--format", "csv")
    assert levada.out == "table,rows,columns,files,version\nt,2,3,1,4\n"
    levada.run("table", "restore", "t", "0")
    assert levada.rows() == [[1, "a"]]
    levada.run("table", "drop", "t")
    levada.run("table", "show", "t", succeeds=False)


def test_restoring_to_before_a_times_column(levada):
    levada.load("id\n1\n")
    levada.load("id,seen\n2,2024-01-01 10:00:00\n")
    levada.run("table", "restore", "t", "0")
    assert levada.rows() == [[1]]


def test_formats(levada):
    levada.load('name,n\n"é,\x1b[1m",1.50\nb,\n')
    levada.run("query", "from t")
    assert levada.out == "name          n\n---------  ----\né,\\x1b[1m  1.50\nb          null\n"
    levada.run("query", "from t", "--format", "csv")
    assert levada.out == 'name,n\n"é,\x1b[1m",1.50\nb,\n'


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("from 'data.csv'", "no other files"),
        ("from read_text('warehouse/../data.csv')", "no other files"),
        ("from glob('*')", "no other files"),
        ("copy t to 'warehouse/out.csv'", "one SELECT"),
        ("select 1; set enable_external_access = true", "one SELECT"),
        ("attach 'other.db'", "one SELECT"),
        ("from tt", "no table `tt`"),
        ("select towm from t", "did you mean `town`"),
        ("selec 1", "syntax"),
        ("select town::int from t", "Oslo"),
    ],
)
def test_a_query_reads_tables_and_nothing_else(levada, sql, words):
    levada.load("town\nOslo\n")
    levada.run("query", sql, succeeds=False)
    assert words in levada.said
    assert levada.out == ""


def test_a_hidden_column_and_a_dotted_name(levada):
    hidden = pa.schema([marked(pa.field("segment", pa.string()), HIDDEN)])
    tables.write(pa.table({"id": [1], "segment": ["s"]}), "sales.t", declared=hidden)
    assert levada.rows("from sales.t") == [[1]]


@pytest.mark.parametrize("name", ["../out", "a/b", "_levada", ""])
def test_a_table_stays_in_the_warehouse(levada, name):
    assert "not a table name" in levada.load("id\n1\n", "--into", name, succeeds=False)


KILLED = """
import os, sys
from levada.cli import dispatch
sys.addaudithook(lambda event, a: event == "os.link" and sys.argv[1] in str(a[1]) and os._exit(9))
dispatch(["load", "more.csv", "--into", "t"])
"""


@pytest.mark.parametrize("before_linking", [".parquet", ".json"])
def test_a_killed_load_leaves_nothing_and_the_next_clears_up(levada, before_linking):
    levada.load("id\n1\n")
    (levada.folder / "more.csv").write_text("id,new\n2,x\n")
    assert subprocess.run([sys.executable, "-c", KILLED, before_linking]).returncode == 9
    assert levada.rows() == [[1]]
    levada.run("load", "more.csv", "--into", "t")
    assert levada.rows() == [[1, None], [2, "x"]]
    assert len(list(levada.folder.rglob("*.parquet"))) == 2


@pytest.mark.parametrize(
    ("cells", "line"),
    [
        ("-1, 'é x', null::text, '', 5::hugeint", '-1,é x,,"",5'),
        ("1, 'a,\"b\"'", '1,"a,""b"""'),
        ("1, 'a' || chr(10)", '1,"a\n"'),
        ("1.50, 1e-7::double, true, date '2024-01-02'", "1.50,1e-07,true,2024-01-02"),
        ("''", '""'),
    ],
)
def test_a_query_as_csv(levada, cells, line):
    levada.run("query", f"select {cells}", "--format", "csv")
    assert levada.out.endswith(f"\n{line}\n")


@pytest.mark.parametrize(
    ("sql", "line"),
    [
        ("'' a, null::text b, 1.5 c", '"",,1.5'),
        ("'x' || chr(13) || 'y' a, 1 b", '"x\ry",1'),
        ("0.1::float a, [{f: 0.2::float}] b", '0.1,"[{""f"": 0.2}]"'),
        ("map([[1]], [2]) a", '"[[[1], 2]]"'),
        ("7::variant a, '12:00:00.123456789'::time_ns b", "7,12:00:00.123456789"),
    ],
)
def test_a_query_prints_csv_that_reads_back_as_its_values(levada, sql, line):
    levada.run("query", f"select {sql}", "--format", "csv")
    assert levada.out.partition("\n")[2] == f"{line}\n"
