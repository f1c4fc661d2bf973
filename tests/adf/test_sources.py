"""Sources: formats, projections, drift, and which files are read."""

import gzip
import io
import json
import os
import re
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import levada
from levada import LevadaError
from tests.support.adf_factory import FLOW, dataset, files, flow, lines, put, rows, run, save
from tests.support.command import levada as command

DRIFT = "allowSchemaDrift: true"


@pytest.fixture(autouse=True)
def _sink(folder):
    dataset("To", "out/")


def read(content, source=DRIFT, name="a.csv", **settings):
    put(f"lake/in/{name}", content)
    dataset("From", f"in/{name}", **settings)
    flow(source)
    return rows()


def values(found):
    return [tuple(row.values()) for row in found]


@pytest.mark.parametrize(
    ("content", "settings", "expected"),
    [
        ('a,b\n"x,\\"y\\"","c:\\dir\\\\"\n', {}, [('x,"y"', "c:\\dir\\")]),
        ('a,b\n"x ""y""",c\\d\n', {"escapeChar": '"'}, [('x "y"', "c\\d")]),
        ("\ufeffa,b\r\n1,2\r\n\r\n  \r\n3,4", {}, [("1", "2"), ("3", "4")]),
        ("a,b\r1,2\n3,4\r\n", {}, [("1", "2"), ("3", "4")]),
        ('a,b\n,""\n x , "y"\n5\n', {}, [(None, None), (" x ", ' "y"'), ("5", None)]),
        ('a,b\nNULL,""\n', {"nullValue": "NULL"}, [(None, "")]),
        ("a||b\n1|2||3\n", {"columnDelimiter": "||"}, [("1|2", "3")]),
        ('a,b\n"1\\,2,3\n', {"quoteChar": ""}, [('"1,2', "3")]),
        ('a\n1,"2\n', {"columnDelimiter": ""}, [('1,"2',)]),
        ("a\tb;1\t2;", {"columnDelimiter": "\\t", "rowDelimiter": ";"}, [("1", "2")]),
        ("a\né€\n".encode("cp1252"), {"encodingName": "WINDOWS-1252"}, [("é€",)]),
        ("a\né\n".encode("utf-16"), {"encodingName": "UTF-16"}, [("é",)]),
        (gzip.compress(b"a\n1\n"), {"compressionCodec": "gzip"}, [("1",)]),
    ],
)
def test_delimited_text(content, settings, expected):
    assert values(read(content, **settings)) == expected


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('id,b\n1,2\n1,"x ""y"""\n', "a.csv:3: a quote inside.*escapeChar"),
        ('id,b\n1,"x\ny"\n', "a.csv:2: the quote .* is not closed.*multiLineRow"),
        ("id,b\n1,é\n".encode("cp1252"), "a.csv:2: this is not utf-8.*encodingName"),
        ("id;b\n1;2\n", "none of the projection's columns; it has 'id;b'"),
        ("Report\nid,b\n1,2\n", "none of the projection's columns.*skipLines"),
        ("id, b\n1,2\n", "no column `b`, but one named ' b'"),
    ],
)
def test_a_file_that_its_dataset_does_not_describe_is_refused(content, words):
    with pytest.raises(LevadaError, match=f"(?s){words}"):
        read(content, f"output(id as integer, b as string), {DRIFT}")


def test_line_breaks_in_quotes_and_lines_above_the_header():
    found = read('Title\n\nmore\na,b\n"x\r\ny",2\n', f"{DRIFT}, multiLineRow: true, skipLines: 2")
    assert found == [{"a": "x\r\ny", "b": "2"}]


def test_a_projection_matches_by_name_and_the_rest_drifts():
    source = "output(ID as integer, day as date 'dd/MM/yyyy', gone as long, price as decimal(5,2))"
    text = "extra,price,day,id\nx,1.5,31/01/2024,7\ny,?,,1.5\n"
    first = {"ID": 7, "day": date(2024, 1, 31), "gone": None, "price": Decimal("1.50")}
    assert read(text, source) == [first, dict.fromkeys(first)]
    assert read(text, f"{source}, {DRIFT}")[0] == {**first, "extra": "x"}
    summary = run()
    assert "2 values failed a cast" in summary
    assert "2 values had no column in the source" in summary


def test_columns_without_a_header_go_by_place():
    found = read("1,2,3\n", f"output(Column_2 as integer), {DRIFT}", firstRowAsHeader=False)
    assert found == [{"Column_2": 2, "Column_1": "1", "Column_3": "3"}]
    found = read("1,2\n", "output({_col0_} as string, n as long)", firstRowAsHeader=False)
    assert found == [{"_col0_": "1", "n": 2}]


def test_empty_and_repeated_names_are_numbered():
    assert list(read("a,,A\n1,2,3\n")[0]) == ["a0", "_c1", "A2"]


def test_values_past_the_last_column_are_counted():
    assert values(read("a,b\n1,2,\n3,4,,5\n")) == [("1", "2"), ("3", "4")]
    assert "1 value lay past the last column" in run()


def test_drifted_types_are_inferred_from_every_row():
    text = "i,l,d,b,day,t,s,none\n1,1,1,true,2024-01-31,2024-01-31,1,\n"
    text += "2,3000000000,1.5,FALSE,,2024-01-31 10:00:00,y,\n"
    moment = datetime(2024, 1, 31, 10, tzinfo=UTC)
    first, second = values(read(text, f"{DRIFT}, inferDriftedColumnTypes: true"))
    assert second == (2, 3000000000, 1.5, False, None, moment, "y", None)
    assert first[4:7] == (date(2024, 1, 31), moment.replace(hour=0), "1")


def test_a_sources_own_formats():
    source = "output(d as date, b as boolean), dateFormats: ['MM/dd/yyyy', 'yyyyMMdd'], "
    found = read("d,b\n01/31/2024,ja\n20240201,nein\n", source + "booleanFormat: ['ja', 'nein']")
    assert values(found) == [(date(2024, 1, 31), True), (date(2024, 2, 1), False)]


@pytest.mark.parametrize(("header", "words"), [("a", "no column `b`"), ("a,b,c", "outside.*'c'")])
def test_validating_the_schema(header, words):
    with pytest.raises(LevadaError, match=words):
        read(f"{header}\n", "output(a as string, b as string), validateSchema: true")


@pytest.mark.parametrize("layout", ["{0}\n{1}\n", "[\n{0},\n{1}\n]", "{0}{1}"])
def test_json(layout):
    dataset("To", "out/", "Parquet")
    one = '{"id": 1, "tags": ["a"], "at": {"x": "2", "y": 1}, "m": {"k": 1}, "z": 1}'
    other = '{"id": "2", "z": 1.5, "deep": {"b": true, "a": [{"c": 1}]}}'
    source = "output(id as integer, tags as string[], at as (x as long), m as [string,integer])"
    assert read(layout.format(one, other), f"{source}, {DRIFT}", "a.json", type="Json") == [
        {"id": 1, "tags": ["a"], "at": {"x": 2}, "m": [("k", 1)], "deep": None, "z": 1.0},
        {
            "id": 2,
            "tags": None,
            "at": None,
            "m": None,
            "deep": {"a": [{"c": 1}], "b": True},
            "z": 1.5,
        },
    ]


def test_large_json_whose_last_row_differs():
    text = '{"n": 1, "day": "2024-01-31"}\n' * 50_000
    assert read(text, name="a.json", type="Json")[-1] == {"day": "2024-01-31", "n": 1}
    found = read(text + '{"n": "x", "new": 2}', name="a.json", type="Json")
    assert (len(found), found[0]["n"], found[-1]) == (
        50_001,
        "1",
        {"day": None, "n": "x", "new": 2},
    )


def test_broken_json_names_its_line():
    with pytest.raises(LevadaError, match=r"a\.json:2: this record is not JSON"):
        read('{"a": 1}\n{"a": }\n', name="a.json", type="Json")


def test_excel():
    import openpyxl

    book = openpyxl.Workbook()
    sheet = book.create_sheet("Sales")
    for row in (
        ["Title"],
        [],
        [None, "n", "day"],
        [None, 2.0, date(2024, 1, 31)],
        [None, 0.1 + 0.2],
    ):
        sheet.append(row)
    book.save("book.xlsx")
    settings = {"type": "Excel", "sheetName": "sales", "range": "B3", "firstRowAsHeader": True}
    content = Path("book.xlsx").read_bytes()
    found = read(content, f"output(day as date), {DRIFT}", "a.xlsx", **settings)
    assert found == [{"day": date(2024, 1, 31), "n": "2"}, {"day": None, "n": "0.3"}]
    with pytest.raises(LevadaError, match="has no sheet `Sale`"):
        read(content, DRIFT, "a.xlsx", **{**settings, "sheetName": "Sale"})


def test_a_workbooks_cells_are_not_garbled():
    import openpyxl

    def cells():
        book.save(content := io.BytesIO())
        return read(content.getvalue(), DRIFT, "a.xlsx", type="Excel", sheetName="Sheet")

    book = openpyxl.Workbook()
    book.active.append(["caf_x00E9_", 20240131])
    assert [list(row.values()) for row in cells()] == [["café", "20240131"]]
    book.active["B1"].number_format = "yyyy-mm-dd"
    with pytest.raises(LevadaError, match="B1 has the format of a date"):
        cells()


@pytest.fixture
def tree():
    for number, path in enumerate(
        ["a.csv", "b.txt", "_x.csv", "y=2023/m=a%2Fb/c.csv", "old/d.csv"]
    ):
        put(f"lake/in/{path}", f"n\n{number}\n")
        os.utime(f"lake/in/{path}", (86400 * number,) * 2)
    put("lake/list.txt", "in/old/d.csv\n\nin/a.csv\n")
    dataset("From", "in/")


@pytest.mark.usefixtures("tree")
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("limit: 9", "013"),
        ("limit: 1", "0"),
        ("wildcardPaths: ['in/*.csv']", "0"),
        ("wildcardPaths: ['in/**/*.csv']", "043"),
        ("wildcardPaths: ['/in/[ab].???', 'in/a.csv']", "01"),
        ("wildcardPaths: ['in/{b.txt,old}']", "14"),
        ("wildcardPaths: ['list.txt'], fileList: true", "40"),
        ("wildcardPaths: ['none/*'], ignoreNoFilesFound: true", ""),
        ("modifiedAfter: (toTimestamp('1970-01-02 00:00:00')), modifiedBefore: 200000000L", "1"),
    ],
)
def test_which_files_are_read(options, expected):
    flow(f"output(n as string), {options}")
    assert "".join(row["n"] for row in rows()) == expected


@pytest.mark.usefixtures("tree")
def test_columns_from_a_files_path(engine):
    flow(
        f"{DRIFT}, wildcardPaths: ['in/**/c.csv', 'in/a.csv'], "
        "partitionRootPath: 'in', rowUrlColumn: 'file'"
    )
    run("--engine", engine)
    assert lines() == ["file,n,y,m", "/in/a.csv,0,,", "/in/y=2023/m=a%2Fb/c.csv,3,2023,a/b"]


@pytest.mark.usefixtures("tree")
@pytest.mark.parametrize(
    "pattern", ["../secret.csv", "in/*/../../../secret.csv", "in\\\\..\\\\..\\\\*"]
)
def test_a_path_cannot_leave_its_folder(pattern):
    put("secret.csv", "n\n1\n")
    flow(f"wildcardPaths: ['{pattern}']")
    assert "leads out of its folder" in run(fails=True)


@pytest.mark.usefixtures("tree")
@pytest.mark.parametrize(
    ("option", "moved"),
    [("purgeFiles: true", []), ("moveFiles: ['in', 'done']", ["a.csv", "old/d.csv"])],
)
def test_files_go_only_when_the_run_succeeds(option, moved):
    source = f"output(n as integer), wildcardPaths: ['in/a.csv', 'in/old/*'], {option}"
    before = files("lake")
    flow(source, between="assert(expectTrue(n < 4), abort: true)")
    run(fails=True)
    assert files("lake") == before
    flow(source)
    assert rows()
    assert files("lake") == before
    run()
    assert lines() == ["n", "0", "4"]
    assert list(files("lake/done")) == moved
    assert list(files("lake/in")) == ["_x.csv", "b.txt", "y=2023/m=a%2Fb/c.csv"]


@pytest.mark.parametrize("last", ["4,x,1.5", "70000,,1e2,extra", "1.5,y,?"])
@pytest.mark.parametrize("kind", ["csv", "json"])
def test_the_cache_changes_no_answer(kind, last, monkeypatch):
    from levada.engines.duckdb import caching

    monkeypatch.setenv("LEVADA_CACHE", "on")
    monkeypatch.setenv("LEVADA_CACHE_DIR", str(Path("cache").absolute()))
    for name in ("_SMALL_IN_PYTHON", "_SMALL_FILE"):
        monkeypatch.setattr(caching, name, 0)
    records = ["n,t,x", *["1,a,2.5"] * 9, last]
    if kind == "json":
        records = [
            json.dumps(dict(zip("ntx", each.split(","), strict=False))) for each in records[1:]
        ]
    put(f"lake/a.{kind}", "\n".join(records))
    dataset("From", f"a.{kind}", "Json" if kind == "json" else "DelimitedText")
    flow("output(n as integer, t as string, x as double)", "truncate: true")
    runs = [(run(), lines()) for _ in range(3)]
    assert list(Path("cache").rglob("rows.parquet"))
    counts = {re.search(r" s; (.*)", said)[1] for said, _ in runs}
    assert (len(counts), runs[1][1], runs[2][1]) == (1, runs[0][1], runs[0][1])


def test_dataset_parameters():
    put("lake/in/b.csv", "a\n1\n")
    declared = {"name": {"type": "string"}, "folder": {"type": "string", "defaultValue": "in"}}
    dataset("From", "@dataset().folder/@{dataset().name}.csv", parameters=declared)
    flow(DRIFT)
    assert "add -p In.name=VALUE" in run(fails=True)
    assert command("check", FLOW).status == 0
    run("-p", "In.name=b")
    assert lines() == ["a", "1"]


def test_an_inline_dataset():
    put("lake/in/a.txt", "a|b\n1|2\n")
    place = "fileSystem: 'lake', folderPath: ('i' + 'n'), fileName: 'a.txt'"
    flow(f"{DRIFT}, format: 'delimited', {place}, columnDelimiter: '|', columnNamesAsHeader: true")
    assert rows() == [{"a": "1", "b": "2"}]


@pytest.mark.parametrize(
    "mapping",
    [
        "lake=root/lake",
        "lake/in=root/lake/in",
        "Store=root",
        "store/lake=root/lake",
        "From=root/lake/in",
        "From=root/lake/in/a.csv",
        "@In=a.parquet",
        "From=table:t",
        "From=t",
    ],
)
def test_what_can_stand_in_for_a_store(mapping):
    put("root/lake/in/a.csv", "n\n1\n")
    pq.write_table(pa.table({"n": [1]}), "a.parquet")
    if mapping.endswith(("=t", ":t")):
        command("load", "a.parquet", "--into", "t")
    dataset("From", "in/a.csv")
    flow("output(n as integer)")
    assert rows([mapping]) == [{"n": 1}]


def test_without_a_mapping_a_run_says_which_to_add_and_check_passes():
    save("linkedService", "Store", {"typeProperties": {"connectionString": "AccountKey=hunter2"}})
    dataset("From", "in/a.csv")
    flow(f"output(n as integer), {DRIFT}")
    said = run(maps=(), fails=True)
    assert "add --map lake=./FOLDER, or --map From=./FILE" in said
    assert "hunter2" not in said + run(maps=["lake=abfss://me:hunter2@host/x"], fails=True)
    (verdict,) = json.loads(command("check", FLOW, "--json").stdout)["flows"]
    assert verdict["ok"]
    assert "the columns of `In` were not seen" in verdict["unverified"][0]["message"]


def test_another_connector_runs_on_a_stand_in():
    dataset("From", type="CosmosDbSqlApiCollection", collectionName="docs")
    flow("output(n as integer), format: 'document', query: 'select c.n from c', pageSize: 5")
    assert command("check", FLOW).status == 0
    assert "add --map From=./FILE" in run(fails=True)
    put("docs.json", '[{"n": 1}]')
    assert rows(["From=docs.json"]) == [{"n": 1}]


@pytest.mark.parametrize("name", ["In", "From"])
def test_a_frame_stands_in_for_a_source(name):
    dataset("From", "in/a.csv")
    flow(f"output(n as integer), {DRIFT}")
    written = levada.load_flow(FLOW, sources={name: {"n": ["1"], "more": [2.5]}}).collect()
    assert written["Out"].to_arrow().to_pylist() == [{"n": 1, "more": 2.5}]


def test_an_export_holds_a_whole_factory():
    put("lake/in/a.csv", "n\n1\n")
    dataset("From", "[parameters('folder')]/a.csv")
    flow(DRIFT)
    resources = [
        {
            "name": f"[concat(parameters('factoryName'), '/{file.stem}')]",
            "type": f"Microsoft.Synapse/workspaces/{file.parent.name}s",
            "properties": json.loads(file.read_text())["properties"],
        }
        for file in Path("factory").rglob("*.json")
    ]
    export = {"parameters": {"folder": {"defaultValue": "in"}}, "resources": resources}
    put("arm/TemplateForWorkspace.json", json.dumps(export))
    run(file="arm/TemplateForWorkspace.json")
    assert lines() == ["n", "1"]


def test_a_partition_whose_name_starts_with_an_underscore_is_read():
    for name in ("_c0=x/a.csv", "_temporary/b.csv", "_SUCCESS", "_c0=y/c.csv"):
        put(f"lake/in/{name}", "n\n1\n")
    dataset("From", "in/")
    flow(DRIFT)
    assert rows() == [{"n": "1", "_c0": "x"}, {"n": "1", "_c0": "y"}]
    refused = command("convert", FLOW, "--to", "sql", "--map", "lake=lake")
    assert "cannot convert a read of lake/in/_c0=x/a.csv" in refused.stderr


def test_orc_files_are_matched_by_the_names_of_their_columns():
    from pyarrow import orc

    Path("lake/in").mkdir(parents=True)
    held = [{"_col0": 1, "_col1": 2}, {"a": 3, "b": 4}, {"b": 6, "a": 5, "c": 7}]
    for number, row in enumerate(held):
        orc.write_table(pa.Table.from_pylist([row]), f"lake/in/{number}.orc")
    dataset("From", "in/", "Orc")
    flow(DRIFT)
    assert values(rows()) == [(1, 2, None), (3, 4, None), (5, 6, 7)]


def test_files_that_spell_a_column_in_two_ways_are_refused():
    Path("lake/in").mkdir(parents=True)
    for number, name in enumerate(("ID", "id")):
        pq.write_table(pa.table({name: [1]}), f"lake/in/{number}.parquet")
    dataset("From", "in/", "Parquet")
    flow("output(id as long)")
    assert "spell one column as `ID` and as `id`" in run(fails=True)


def test_partitions_are_those_of_the_store_whatever_the_folders_here_are_called():
    put("m=9/data/m=2/a.csv", "n\n1\n")
    put("m=9/data/z.csv", "n\n2\n")
    dataset("From", "in/y=1/")
    flow(f"{DRIFT}, partitionRootPath: 'in'")
    assert values(rows(["From=m=9/data"])) == [("1", "1", "2"), ("2", "1", None)]
