"""`levada diff`."""

import csv
import datetime as dt
import gzip
import json
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.command import levada

pytestmark = pytest.mark.usefixtures("folder")


def write(name, content):
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        pq.write_table(pa.table(content), path)
    else:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def diff(*arguments):
    outcome = levada("diff", *arguments, "--json")
    assert outcome.status < 2, outcome.stderr
    found = json.loads(outcome.stdout)
    assert outcome.status == (not found["same"])
    return found


def counts(*arguments):
    found = diff(*arguments)
    return found["changed_rows"], found["a"]["extra_rows"], found["b"]["extra_rows"]


CLEAN = "id,name,km\n1,Ana,2.5\n2,,3.0\n2,,3.0\n"


@pytest.mark.parametrize(
    "files",
    [
        {"b.csv": "KM;Name;ID\r\n3.0;;2\r\n\r\n2.5;Ana;1\r\n3.0;;2"},
        {"b.csv": '\ufeffWalks this week\n\nid,name,km\n2,,3.0\r\n"1","Ana",2.5\r2,,3.0\n'},
        {"b.csv": "2,,3.0\n1,Ana,2.5\n2,,3.0\n"},
        {"b.tsv.gz": gzip.compress(CLEAN.replace(",", "\t").encode())},
        {
            "b/part-r-00000": "2\t\t3.0\n",
            "b/part-r-00001": "",
            "b/part-r-2": "1\tAna\t2.5\n2\t\t3.0",
        },
        {"b/part-m-00000": "3.0|2|\n2.5|1|Ana\n3.0|2\n", "b/.pig_header": "km|id|name\n"},
        {"b/part-0.csv": "id,name,km\n", "b/part-1.csv": CLEAN, "b/_SUCCESS": ""},
        {"b/id=1/a.csv": "name,km\nAna,2.5\n", "b/id=2/a.csv": "name,km\n,3.0\n,3.0\n"},
        {
            "b.jsonl": '{"id":2,"km":3}\n{"km":2.5,"id":1,"name":"Ana"}\n'
            '{"id":2,"name":null,"km":3e0}'
        },
        {
            "b.json": '[{"id":2,"km":3},\n{"km":2.50000000000000000,"id":1,"name":"Ana"},'
            '{"id":2,"km":3}]'
        },
        {"b.parquet": {"id": [2, 1, 2], "name": [None, "Ana", None], "km": [3, 2.5, 3]}},
    ],
)
def test_the_same_rows_in_another_form(files):
    for name, content in files.items():
        write(name, content)
    other = Path(name).parts[0]
    assert diff(write("a.csv", CLEAN), other)["equal_rows"] == 3
    assert diff(other, "a.csv")["same"]
    assert counts(write("a.csv", CLEAN + "2,,3.0\n"), other) == (0, 1, 0)


def test_tables():
    assert levada("load", write("a.csv", CLEAN), "--into", "walks").status == 0
    assert diff("walks", "a.csv")["same"] and diff("warehouse/walks", "WALKS")["same"]
    levada("load", "a.csv", "--into", "walks")
    assert counts("walks", "a.csv") == (0, 3, 0)


NOON = dt.datetime(2024, 1, 31, 12, tzinfo=dt.UTC)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("1", "1.0", False),
        ("a", "a ", False),
        ("a", "A", False),
        ("", None, False),
        ("null", None, False),
        ("1.00", 1, True),
        ("1.0E7", 1e7, True),
        ("007", 7, False),
        ("1.5", 2, False),
        ("1_000", 1000, False),
        ("x", pa.scalar(None, pa.int64()), False),
        (2**53 + 1, float(2**53), False),
        (2**53, float(2**53), True),
        (Decimal("0.10"), 0.1, True),
        (Decimal("0.10000000000000000001"), 0.1, False),
        (pa.scalar(0.1, pa.float32()), 0.1, True),
        (0.1 + 0.2, 0.3, False),
        (-0.0, 0, True),
        (-1, 1.0, False),
        (10, 1.0, False),
        ("NaN", float("nan"), True),
        ("-Infinity", float("-inf"), True),
        ("Infinity", float("-inf"), False),
        ("TRUE", True, True),
        (1, True, False),
        ("2024-01-31T13:00:00.000+01:00", NOON, True),
        ("2024-01-31T12:00Z", NOON.replace(tzinfo=None), True),
        ("2024-01-31 12:00:00.0000001", NOON, False),
        (NOON.date(), NOON, False),
        ("é", "é".encode(), True),
        ({"a": 1, "b": [1.0, 2]}, {"b": [1, 2], "a": 1.0}, True),
        ([1, 2], [2, 1], False),
        ([1], ["1"], False),
        ('{"a": 1.0}', {"a": 1}, True),
    ],
)
def test_what_is_equal(one, other, same):
    write("a.parquet", {"id": [1], "v": [one]})
    assert diff("a.parquet", write("b.parquet", {"id": [1], "v": [other]}))["same"] == same


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("1", '"1"', False),
        ("0.30000000000000004", "3.0000000000000004E-1", True),
        ("0.30000000000000004", "0.30000000000000005", False),
        ('{"a":1,"b":2}', '{"b":2.0,"a":1}', True),
        ("1234567890123456.78", "1234567890123456.79", False),
        ("123456789012345678901234567890", "123456789012345678901234567891", False),
        ('"\\u00e9"', '"é"', True),
    ],
)
def test_what_is_equal_in_json(one, other, same):
    assert (
        diff(write("a.json", f'{{"v":{one}}}'), write("b.json", f'{{"v":{other}}}'))["same"] == same
    )


def test_pigs_text_keeps_blank_lines_quotes_and_late_fields():
    assert counts(write("a/part-0", "a\tb\n\n"), write("b/part-0", "a\tb\n")) == (0, 1, 0)
    assert not diff(write("a/part-0", '"a"\tb\n'), "b")["same"]
    assert diff(write("a/part-0", "{(1),(2)}\n"), "a")["columns"] == ["$0"]
    rows = "a\tb\n" * 1000
    assert not diff(write("a/part-0", rows + "a\tb\tc\n"), write("b/part-0", rows + "a\tb\n"))[
        "same"
    ]
    assert not diff(
        write("a/part-0", rows + "a\tb\t\t\tc\n"), write("b/part-0", rows + "a\tb\t\t\td\n")
    )["same"]


def test_no_row_below_the_header_is_left_out():
    write("a.csv", "a,b\nkm,m\n1,2\n,\na,b\nTotal,2\n")
    assert counts("a.csv", write("b.csv", "a,b\n1,2\n")) == (0, 4, 0)


def test_an_output_with_no_rows():
    write("a/_SUCCESS", "")
    assert diff("a", write("b/part-0", ""))["same"] and diff("a", write("c.csv", "id\n"))["same"]
    assert counts("a", write("d.csv", CLEAN)) == (0, 0, 3)


def test_a_tolerance_spares_fractions_only():
    write("a.csv", "id,n,x\n1,1000000001,0.30000000000000004\n2,5,1.0\n2,5,7.0\n")
    write("b.csv", "id,n,x\n1,1000000001,0.3\n2,5,7.000000001\n2,5,1\n")
    assert diff("a.csv", "b.csv", "--tolerance", "1e-9")["same"]
    assert diff("a.csv", "b.csv", "--absolute-tolerance", "1e-8", "--key", "id")["same"]
    assert counts("a.csv", "b.csv", "--tolerance", "0", "--key", "id") == (2, 0, 0)
    write("b.csv", Path("b.csv").read_text().replace("1000000001", "1000000002"))
    found = diff("a.csv", "b.csv", "--tolerance", "1e-6", "--key", "id")
    assert [(each["column"], each["rows"]) for each in found["changes"]] == [("n", 1)]


def test_columns_and_nulls():
    write("a.csv", "id,x,at\n1,NA,5\n")
    found = diff("a.csv", write("b.csv", "id,x\n1,\n"), "--null", "NA")
    assert (found["same"], found["equal_rows"], found["a"]["extra_columns"]) == (False, 1, ["at"])
    assert diff("a.csv", "b.csv", "--null", "NA", "--ignore", "at")["same"]


def test_the_manuals_example():
    rows = [(200 + n, "Santana", 1, n) for n in range(32)]
    old = [*rows, (103, "Calheta", 2031, 50592), (108, "Funchal", 2013, 51311)]
    write("old/report/part-r-00000", "".join("\t".join(map(str, row)) + "\n" for row in old))
    new = zip(*rows, (103, "Calheta", 2031, 50582), strict=True)
    write("out/report/0.parquet", dict(zip(("driver", "depot", "hours", "km"), new, strict=True)))
    printed = levada("diff", "old/report", "out/report", "--key", "driver").stdout.decode()
    assert f"```text\n{printed}```" in (Path(__file__).parents[2] / "docs/testing.md").read_text()


def test_values_cannot_drive_the_terminal():
    printed = levada(
        "diff", write("a.csv", "id,x\n1,\x1b[2J\n"), write("b.csv", "id,x\n1,a\n")
    ).stdout
    assert b"\x1b" not in printed and b"u001b[2J" in printed


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN, ["--key", "nme"], "did you mean `name`?"),
        (CLEAN, ["--ignore", "id,name,km"], "nothing to compare"),
        (CLEAN, ["--memory-limit", "lots"], "is not a size"),
        (CLEAN + "1,2,3,4\n", [], "Expected 3 columns, got 4"),
        (CLEAN.encode() + b"3,\xe9,1\n", [], "--encoding"),
        (None, [], "there is no file, folder or table `b.csv`"),
    ],
)
def test_trouble_has_a_status_of_its_own(content, options, message):
    outcome = levada(
        "diff", write("a.csv", CLEAN), write("b.csv", content) if content else "b.csv", *options
    )
    assert outcome.status == 2 and message in outcome.stderr, outcome.stderr


ROWS = st.lists(
    st.tuples(st.integers(0, 2), st.none() | st.text(' a,"\n\r', min_size=1, max_size=2))
)


@settings(max_examples=40)
@given(ROWS, ROWS, ROWS, st.sampled_from([[], ["--key", "id"]]))
def test_counts_are_those_of_two_bags(shared, one, other, key):
    one, other = shared + one, other + shared[::-1]
    with Path("a.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "v"), *one])
    columns = [
        pa.array([row[n] for row in other], type) for n, type in enumerate(("int8", "string"))
    ]
    write("b.parquet", dict(zip(("id", "v"), columns, strict=True)))
    found = diff("a.csv", "b.parquet", "--header", "--separator", ",", *key)
    assert found["equal_rows"] == (Counter(one) & Counter(other)).total()
    for side, rows in (("a", one), ("b", other)):
        assert found["equal_rows"] + found["changed_rows"] + found[side]["extra_rows"] == len(rows)


@pytest.mark.parametrize("title", ["", "Sales of May\r\n\r\n"])
def test_a_header_of_two_lines_is_not_a_row(title):
    one = write("a.csv", f'{title}"unit\nprice",n\r\n1,2\r\n3,4\r\n')
    assert counts(one, write("b.csv", "unit price,n\n1,2\n3,4\n")) == (0, 0, 0)


def test_durations_are_compared_in_their_units():
    def lasting(count, unit):
        return write(f"{count}{unit}.parquet", {"d": pa.array([count], pa.duration(unit))})

    assert not diff(lasting(1, "s"), lasting(1, "ms"))["same"]
    assert diff(lasting(1, "s"), lasting(1000, "ms"))["same"]


def test_a_part_of_doubles_rounds_no_other_parts_numbers():
    write("a/1.parquet", {"x": [0.5]})
    write("a/2.parquet", {"x": [7]})
    assert diff("a", write("b.parquet", {"x": [0.5, 7.0]}))["same"]
    write("a/2.parquet", {"x": [2**53 + 1]})
    outcome = levada("diff", "a", write("b.parquet", {"x": [0.5, 2.0**53]}))
    assert outcome.status == 2 and "has 9007199254740993" in outcome.stderr


def test_a_part_of_numbers_makes_no_numbers_of_booleans():
    write("a/1.parquet", {"x": [True]})
    write("a/2.parquet", {"x": [7]})
    outcome = levada("diff", "a", write("b.parquet", {"x": [1, 7]}))
    assert outcome.status == 2 and "1.parquet: column `x` is boolean" in outcome.stderr


@pytest.mark.parametrize(
    ("last", "fault"), [('"2"x\n', "a field goes on after"), ('"2x', "a quote opens here")]
)
def test_stray_quotes_are_not_dropped(last, fault):
    start = 'id,v\n1,"a\n""b"""\n2,5" nail\n3,'
    outcome = levada("diff", write("a.csv", start + last), write("b.csv", start + "2x\n"))
    assert outcome.status == 2 and f"a.csv, line 5: {fault}" in outcome.stderr
