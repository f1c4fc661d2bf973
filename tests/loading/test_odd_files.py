"""Files that are joined, linked, unreadable or still being written, and odd values in them."""

import io
import os
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from levada import tables
from levada.loading import delimited, documents, regular
from tests.loading.test_formats import workbook
from tests.loading.test_layouts import either_size  # noqa: F401

any_size = pytest.mark.usefixtures("either_size")


def put(name, text="id\n1\n"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


@any_size
@pytest.mark.parametrize(
    "header", ["\ufeffid,n", '\ufeff"id","n"', "id,two  spaces", "town,2024,2025"]
)
def test_joined_files_give_the_rows_of_each(levada, header):
    row = ["a", *[1] * header.count(",")]
    one = f"{header}\n" + f"{','.join(map(str, row))}\n" * 1001
    assert "skipped 1 repeated header" in levada.load(one * 2)
    assert levada.rows() == [row] * 2002


@any_size
def test_a_later_byte_order_mark_is_not_part_of_a_value(levada):
    levada.load("\ufeffa,1\n\ufeffb,2\n", "--columns", "k,v")
    assert levada.rows() == [["a", 1], ["b", 2]]


@any_size
@pytest.mark.parametrize(
    ("text", "options"), [("sep=;\na;1\n", []), ("x;y\na;1\nx;y\n", ["--header-row", "1"])]
)
def test_given_names_make_no_header_into_data(levada, text, options):
    levada.load(text, "--columns", "k,v", *options)
    assert levada.rows() == [["a", 1]]


@any_size
def test_a_total_is_found_however_long_the_last_rows(levada):
    levada.load("k,v\n" + "a,1\n" * 1001 + "Total,1001\n" + ",\n" * 3000)
    assert levada.rows("select count(*), sum(v) from t") == [[1001, 1001]]


@any_size
@pytest.mark.parametrize("kind", ["decimal(9,3)", "double"])
def test_a_late_point_between_semicolons_is_ambiguous(levada, kind):
    text = "k;v\n" + "a;12\n" * 1001 + "b;1.234\n"
    assert "is ambiguous" in levada.load(text, "--type", f"v={kind}", succeeds=False)


def test_every_partition_is_loaded_with_its_value(levada):
    put("one.csv")
    for folder in ("_from=web", "_from=shop", "_from="):
        Path("in", folder).mkdir(parents=True)
        Path("in", folder, "a.csv").symlink_to("../../one.csv")
    levada.run("load", "in/_from=web/a.csv", "in", "--into", "t")
    assert levada.rows("from t order by 2") == [[1, "shop"], [1, "web"], [1, None]]


@pytest.mark.parametrize(("folder", "cause"), [("k=%E9", "not UTF-8"), ("k=1/k=2", "two values")])
def test_a_partition_with_no_one_value_is_refused(levada, folder, cause):
    put(f"in/{folder}/a.csv")
    levada.run("load", "in", "--into", "t", succeeds=False)
    assert cause in levada.said


@pytest.mark.parametrize("pattern", ["in/*/*.csv", "in/**/*.csv", "in/*/a.csv", "**/a.csv"])
def test_a_pattern_stops_at_a_folder_that_cannot_be_read(levada, monkeypatch, pattern):
    put("in/open/a.csv")
    put("in/shut/a.csv")
    scandir = os.scandir

    def refusing(path):  # root may read any folder
        if "shut" in str(path):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    levada.run("load", pattern, "--into", "t", succeeds=False)
    assert "Permission denied: 'in/shut" in levada.said


@pytest.mark.parametrize(
    ("name", "before", "after", "owner", "step"),
    [
        ("a.csv", "k,v\na,1\n", "k,v\na,1\nb,12", delimited, "as_regular"),
        ("a.csv", "k,v\n" + "a,1\n" * 9000, "k,v\na,1\n", regular, "plain_rows"),
        ("a.jsonl", '{"a":1}\n', '{"a":1}\n{"b":2}\n', documents, "refuse_repeated_names"),
    ],
    ids=["grows", "shrinks", "gains a key"],
)
def test_a_file_that_changes_is_refused(levada, monkeypatch, name, before, after, owner, step):
    real = getattr(owner, step)
    monkeypatch.setattr(owner, step, lambda *given: put(name, after) or real(*given))
    monkeypatch.setattr(delimited, "LARGE", 0)
    assert f"{name} changed while" in levada.load(before, name=name, succeeds=False)
    assert tables.schema("t") is None


def test_rejects_can_name_a_file_whose_name_is_not_utf8(levada):
    try:
        put(os.fsdecode(b"in/caf\xe9.csv"), "a,b\nx,1\ny,2\nz\n")
    except OSError:
        pytest.skip("this file system has only names in UTF-8")
    levada.run("load", "in", "--into", "t", "--rejects", "bad.csv")
    assert "in/caf\\udce9.csv,4," in Path("bad.csv").read_text()


@pytest.mark.parametrize(
    ("value", "form", "kind", "cause"),
    [
        ("01/02/24", "%d/%m/%Y", "date", "no year of four digits"),
        ("1.2.3", "%d.%m.%Y", "date", "no year of four digits"),
        ("epoch", "%d/%m/%Y", "date", "not a date"),
        ("1/7/2024 12:00 BST", "%d/%m/%Y %H:%M %Z", "timestamptz", "ambiguous zone"),
        ("1/7/2024 0:0:0.123456789", "%d/%m/%Y %H:%M:%S.%n", "timestamp", "more than 6 digits"),
        ("2024-01-01T10:00:00+99:99", "%d/%m/%Y", "timestamptz", "not a date"),
    ],
)
def test_a_time_that_a_format_would_misread_is_text_or_refused(levada, value, form, kind, cause):
    text, options = f"k,t\n1,{value}\n", ("--date-format", form)
    assert cause in levada.load(text, *options, "--type", f"t={kind}", succeeds=False)
    levada.load(text, *options)
    assert levada.rows() == [[1, value]]


@pytest.mark.parametrize(("zone", "code"), [("+0100", "%z"), ("Europe/Lisbon", "%Z")])
def test_a_zone_in_a_format_is_kept(levada, zone, code):
    text, options = f"k,t\n1,1/7/2024 00:30 {zone}\n", ("--date-format", f"%d/%m/%Y %H:%M {code}")
    assert "has a zone" in levada.load(text, *options, "--type", "t=timestamp", succeeds=False)
    levada.load(text, *options)
    assert levada.texts() == [["1", "2024-06-30 23:30:00+00"]]


def test_a_workbooks_escapes_are_undone_once(levada):
    stored = "a_x000D_b _x005F_x000D_ _xD83D__xDE00_"
    namespace = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    rows = "".join(f'<row><c t="s"><v>{at}</v></c></row>' for at in (0, 1))
    sheet = f"<worksheet {namespace}><sheetData>{rows}</sheetData></worksheet>"
    with zipfile.ZipFile(io.BytesIO(workbook())) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    parts |= {
        "xl/worksheets/sheet1.xml": sheet,
        "xl/sharedStrings.xml": f"<sst {namespace}><si><t>k</t></si><si><t>{stored}</t></si></sst>",
        "[Content_Types].xml": parts["[Content_Types].xml"].replace(
            b"</Types>",
            f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/></Types>'.encode(),
        ),
    }
    with zipfile.ZipFile("a.xlsx", "w") as book:
        for name, content in parts.items():
            book.writestr(name, content)
    levada.run("load", "a.xlsx", "--into", "t")
    assert levada.rows() == [["a\rb _x000D_ 😀"]]


def test_a_number_that_a_workbook_cannot_show_as_a_date_is_refused(levada):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "day", 20240131
    book.active["A2"].number_format = "yyyy-mm-dd"
    book.save("a.xlsx")
    levada.run("load", "a.xlsx", "--into", "t", succeeds=False)
    assert "cell A2 has the format of a date, and 20240131 is not one" in levada.said


def test_parquet_with_a_nameless_column_is_refused(levada):
    pq.write_table(pa.table({"": [1], "a": [2]}), "a.parquet")
    levada.run("load", "a.parquet", "--into", "t", succeeds=False)
    assert "a.parquet: a column or a field has no name" in levada.said
