"""What Copy, Lookup, Get Metadata and Delete do with datasets, and the example factory."""

import gzip
import io
import json
import os
import shutil
import zipfile
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from levada import LevadaError, tables
from levada.errors import SourceFile
from levada.frontends.adf.data import activities, schemas
from levada.frontends.adf.factory import Factory
from levada.frontends.configs import json_config
from levada.runner.inspection import Inspection
from levada.runner.run import Run
from levada.settings import Settings
from tests.support.adf_factory import dataset, files, put, run, save
from tests.support.command import levada as command

SETTINGS = Settings(map={"lake": "lake", "Sql": "table:"})


@pytest.fixture(autouse=True)
def _lake(folder):
    put("lake/in/a.csv", 'id,name\n1,"x\ny"\n2,\n')
    put("lake/in/sub/b.txt", "id,name\n3,z\n")
    os.utime("lake/in/a.csv", (86400, 86400))
    dataset("From", "in/")
    dataset("To", "out/")


def entry(value):
    return json_config(SourceFile("pipeline.json", json.dumps(value)))


def perform(call, *arguments):
    with Run(SETTINGS, io.BytesIO()) as job:
        output = call(*arguments, Factory("factory"), job)
        job.finish()
    return output


def copy(source=None, sink=None, **more):
    sides = {"inputs": [{"referenceName": "From"}], "outputs": [{"referenceName": "To"}]}
    settings = {"source": source or {}, "sink": sink or {}, **more}
    return perform(activities.copy, entry({"name": "Copy", "typeProperties": settings, **sides}))


def test_each_file_becomes_a_file():
    assert copy(sink={"formatSettings": {"fileExtension": ".dat"}}) == {
        "filesRead": 2,
        "filesWritten": 2,
    }
    assert files() == {
        "a.dat": 'id,name\r\n"1","x\ny"\r\n"2",\r\n',
        "sub/b.dat": 'id,name\r\n"3","z"\r\n',
    }


def test_files_merge_with_more_columns():
    dataset("To", "out/all.json", "Json")
    more = [{"name": "file", "value": "$$FILEPATH"}, {"name": "tag", "value": "t"}]
    source = {"storeSettings": {"wildcardFileName": "?.txt"}, "additionalColumns": more}
    copy(source, {"formatSettings": {"filePattern": "arrayOfObjects"}})
    assert json.loads(files()["all.json"]) == [
        {"id": "3", "name": "z", "file": "sub/b.txt", "tag": "t"}
    ]


def test_rows_are_cut_into_files():
    dataset("To", "out/all.csv", firstRowAsHeader=False)
    copy({"storeSettings": {"recursive": False}}, {"formatSettings": {"maxRowsPerFile": 1}})
    assert files() == {"all_00000.csv": '"1","x\ny"\r\n', "all_00001.csv": '"2",\r\n'}


def mapping(source, name, type=None):
    return {"source": source, "sink": {"name": name, "type": type}}


def test_a_copy_types_its_columns_and_upserts():
    dataset("To", type="AzureSqlTable", table="T")
    tables.write(pa.table({"key": [1, 9], "label": ["old", "old"]}), "T")
    pairs = [mapping({"name": "id"}, "key", "Int32"), mapping({"ordinal": 2}, "label")]
    sink = {"writeBehavior": "upsert", "upsertSettings": {"keys": ["key"]}}
    copy(sink=sink, translator={"mappings": pairs})
    held = tables.read("T").read_all().sort_by("key").to_pydict()
    assert held == {"key": [1, 2, 3, 9], "label": ["x\ny", None, "z", "old"]}
    with pytest.raises(LevadaError, match="a value for `key` is not of type Int32"):
        copy(
            sink={"preCopyScript": "delete from T"},
            translator={"mappings": [mapping({"name": "name"}, "key", "Int32")]},
        )
    assert tables.read("T").read_all().num_rows == 4


def converted(value, sink, to="DelimitedText", **settings):
    pq.write_table(pa.table({"a": [value]}), "lake/one.parquet")
    dataset("From", "one.parquet", "Parquet")
    dataset("To", "out/one", to)
    pairs = [{"source": {"ordinal": "1"}, "sink": {"name": "a", **sink}}]
    copy(translator={"mappings": pairs, "typeConversion": True, "typeConversionSettings": settings})
    return (
        pq.read_table("lake/out/one")["a"][0].as_py() if to == "Parquet" else files()["one"][3:-2]
    )


CENTS = {"type": "Decimal", "precision": 5, "scale": 2}
WHOLE = {"allowDataTruncation": False}


@pytest.mark.parametrize(
    ("value", "sink", "settings", "expected"),
    [
        (-(2**31), {"type": "Int32"}, {}, "-2147483648"),
        (2.7, {"type": "Int32"}, {}, "2"),
        (2.0, {"type": "Int32"}, WHOLE, "2"),
        ("1.230", CENTS, WHOLE, "1.23"),
        ("4294967295", {"type": "UInt32"}, {}, "4294967295"),
        ("1", {"type": "Decimal", "precision": 256, "scale": 130}, {}, "1.000000000000000000"),
        (True, {"type": "String"}, {"treatBooleanAsNumber": True}, "1"),
        (7, {"type": "String"}, {"to": "Parquet"}, "7"),
    ],
)
def test_a_copy_converts(value, sink, settings, expected):
    assert converted(value, sink, **settings) == expected


@pytest.mark.parametrize(
    ("value", "sink", "settings", "problem"),
    [
        (2**31, {"type": "Int32"}, {}, "not of type Int32: 2147483648"),
        (float("nan"), {"type": "Int64"}, {}, "not of type Int64: NaN"),
        (-1e30, {"type": "Int64"}, {}, "not of type Int64"),
        ("256", {"type": "Byte"}, {}, "not of type Byte: 256"),
        (2.7, {"type": "Int32"}, WHOLE, "not of type Int32: 2.7"),
        ("1.239", CENTS, WHOLE, "not of type Decimal: 1.239"),
        (20240131, {"type": "DateTime"}, {}, "cannot convert long to DateTime"),
        (datetime(2024, 1, 31), {"type": "Int64"}, {}, "cannot convert timestamp to Int64"),
        ("2024-02-01", {"format": "yyyy-dd-MM"}, {}, "`format` is not supported"),
        ("1.234", {"culture": "de-de"}, {}, "`culture` is not supported"),
        ("1", {}, {"dateTimeOffsetFormat": "yyyy"}, "`dateTimeOffsetFormat` is not supported"),
    ],
)
def test_a_copy_changes_no_value_to_make_it_fit(value, sink, settings, problem):
    with pytest.raises(LevadaError, match=problem):
        converted(value, sink, **settings)


def test_a_copy_maps_a_column_twice():
    dataset("From", "in/sub/b.txt")
    copy(translator={"columnMappings": "id: x, id: y"})
    assert files()["b.txt"].split() == ["x,y", '"3","3"']


def test_a_copy_refuses_what_it_cannot_read():
    with pytest.raises(LevadaError, match="the translator cannot be read"):
        copy(translator="{oops")
    with pytest.raises(LevadaError, match=r"cannot add `\$\$FILENAME`"):
        copy({"additionalColumns": [{"name": "file", "value": "$$FILENAME"}]})


@pytest.mark.parametrize(
    ("path", "problem"),
    [("$.l[*].x", "cannot follow"), ("$", "whole document"), ("$.a.x", "differ in kind")],
)
def test_a_path_gives_no_null_for_a_value_that_is_there(path, problem):
    put("lake/d.json", '{"l": [{"x": 1}], "a": {"x": 1}}\n{"a": "none"}')
    dataset("From", "d.json", "Json")
    with pytest.raises(LevadaError, match=problem):
        copy(translator={"mappings": [mapping({"path": path}, "x")]})


def test_a_copy_keeps_microseconds():
    put(
        "lake/times.csv", "at\n2024-01-31 10:00:00.1234560\n1969-12-31T23:59:59.0001Z\n2024-01-31\n"
    )
    dataset("From", "times.csv")
    typed = {"mappings": [mapping({"name": "at"}, "at", "DateTime")]}
    for name, kind in (("out/t.csv", "DelimitedText"), ("out/t.json", "Json")):
        dataset("To", name, kind)
        copy(translator=typed)
    assert files()["t.csv"].splitlines()[1:] == [
        "2024-01-31 10:00:00.1234560",
        "1969-12-31 23:59:59.0001000",
        "2024-01-31 00:00:00.0000000",
    ]
    assert [json.loads(line)["at"] for line in files()["t.json"].splitlines()] == [
        "2024-01-31T10:00:00.123456",
        "1969-12-31T23:59:59.0001",
        "2024-01-31T00:00:00.000",
    ]


def test_a_copy_flattens_documents():
    put("lake/d.json", '{"no": 1, "who": {"a b": "x"}, "lines": [{"sku": "p"}, {"sku": "q"}]}')
    dataset("From", "d.json", "Json")
    dataset("To", "out/flat.csv")
    paths = {"no": "$.no", "who": "$['who']['a b']", "first": "$.lines[0].sku", "sku": "['sku']"}
    pairs = [mapping({"path": path}, name) for name, path in paths.items()]
    copy(translator={"mappings": pairs, "collectionReference": "$['lines']"})
    assert files()["flat.csv"].split() == ["no,who,first,sku", '1,"x","p","p"', '1,"x","p","q"']


def test_a_copy_fails_on_a_long_row():
    put("lake/in/sub/c.csv", "id,name\n1,2,3\n")
    with pytest.raises(LevadaError, match="more values than there are columns"):
        copy()
    assert not Path("lake/out").exists()


def test_binary_files_move_and_are_packed():
    before = files("lake/in")
    dataset("From", "in/", "Binary")
    dataset("To", "out/", "Binary", compression={"type": "GZip"})
    copy({"storeSettings": {"deleteFilesAfterCompletion": True}})
    assert (
        gzip.decompress(Path("lake/out/sub/b.txt.gz").read_bytes()).decode() == before["sub/b.txt"]
    )
    assert not files("lake/in")


@pytest.mark.parametrize("member", ["x/y.txt", "../../y.txt"])
def test_an_archive_is_unpacked_inside_the_sinks_folder(member):
    with zipfile.ZipFile("lake/a.zip", "w") as archive:
        archive.writestr(member, "y")
    dataset("From", "a.zip", "Binary", compression={"type": "ZipDeflate"})
    dataset("To", "out/", "Binary")
    if ".." in member:
        with pytest.raises(LevadaError, match="leads out"):
            copy()
    else:
        copy()
        assert files() == {"a.zip/x/y.txt": "y"}


def test_a_lookup_names_columns_without_a_header():
    dataset("From", "in/sub/b.txt", firstRowAsHeader=False)
    flow, source = Inspection(SETTINGS), entry({"formatSettings": {"skipLineCount": 1}})
    view = activities.read_dataset(
        entry({"referenceName": "From"}), source, Factory("factory"), flow
    )
    assert flow.rows(view).to_pylist() == [{"Prop_0": "3", "Prop_1": "z"}]


def metadata(*fields, **settings):
    return perform(activities.metadata, entry({"referenceName": "From"}), fields, entry(settings))


def test_metadata():
    children = [{"name": "a.csv", "type": "File"}, {"name": "sub", "type": "Folder"}]
    assert metadata("childItems", "itemName") == {"childItems": children, "itemName": "in"}
    early = {"modifiedDatetimeEnd": "2000-01-01T00:00:00Z"}
    assert metadata("childItems", storeSettings=early) == {"childItems": children[:1]}
    dataset("From", "in/a.csv")
    assert metadata("size", "lastModified", "columnCount", "exists") == {
        "size": 19,
        "lastModified": "1970-01-02T00:00:00Z",
        "columnCount": 2,
        "exists": True,
    }
    dataset("From", type="AzureSqlTable", table="Nothing")
    assert metadata("exists", "structure") == {"exists": False}
    with pytest.raises(LevadaError, match="does not exist"):
        metadata("structure")


@pytest.mark.parametrize(
    ("store", "left"),
    [
        ({"recursive": True}, []),
        ({"recursive": False}, ["in/sub/b.txt"]),
        ({"recursive": True, "wildcardFileName": "*.txt"}, ["in/a.csv"]),
        ({"wildcardFileName": "*"}, ["in/sub/b.txt"]),
    ],
)
def test_delete(store, left):
    output = perform(
        activities.delete, entry({"referenceName": "From"}), entry({"storeSettings": store})
    )
    assert (list(files("lake")), output["filesDeleted"]) == (left, 2 - len(left))


@pytest.mark.parametrize("more", [{}, {"wildcardFileName": "*.txt"}])
def test_delete_stays_out_of_a_linked_folder(more):
    put("far/kept.txt", "1")
    Path("lake/in/link").symlink_to("../../far")
    settings = entry({"storeSettings": {"recursive": True, **more}})
    perform(activities.delete, entry({"referenceName": "From"}), settings)
    assert list(files("far")) == ["kept.txt"] and not Path("lake/in/sub/b.txt").exists()


def test_importing_a_schema():
    found, flow = Factory("factory").get("dataset", "from", None), Inspection(SETTINGS)
    assert schemas.import_schema(found, flow) == [
        {"name": n, "type": "String"} for n in ("id", "name")
    ]
    assert schemas.detect_types(found, flow) == [("id", "integer"), ("name", "string")]


def test_a_dataset_reads_its_loops_item():
    dataset("From", "in/sub/@item()")
    sides = {"inputs": [{"referenceName": "From"}], "outputs": [{"referenceName": "To"}]}
    inner = {"name": "Copy", "type": "Copy", "typeProperties": {"source": {}, "sink": {}}, **sides}
    loop = {"items": "@createArray('b.txt')", "activities": [inner]}
    save(
        "pipeline",
        "P",
        {"activities": [{"name": "Each", "type": "ForEach", "typeProperties": loop}]},
    )
    assert command("check", "factory").status == 0
    run(file="factory/pipeline/P.json")
    assert list(files()) == ["b.txt"]


def test_the_example_factory(folder):
    ignored = shutil.ignore_patterns("reports", "warehouse")
    shutil.copytree(Path(__file__).parents[2] / "examples/adf", "example", ignore=ignored)
    os.chdir("example")
    assert 'best = "garden"' in run(file="pipeline/MonthlySales.json", maps=())
    assert 'best = "kitchen"' in run(
        "-p", "month=2024-04", file="pipeline/MonthlySales.json", maps=()
    )
    april = "month,category,orders,revenue\n2024-04,kitchen,1,124.50\n2024-04,bath,1,12.00\n"
    assert files("lake/reports")["2024-04.csv"] == april


def test_files_that_are_cut_up_keep_their_own_names():
    copy(sink={"formatSettings": {"maxRowsPerFile": 5, "fileNamePrefix": "p"}})
    assert list(files()) == ["a_00000.txt", "sub/b_00000.txt"]


@pytest.mark.parametrize(
    "store", [{"fileListPath": "lake/list"}, {"prefix": "[a]/{x}"}, {"wildcardFileName": "{x}.*"}]
)
def test_brackets_and_braces_are_part_of_a_name(store):
    for name in ("[a]/{x}.csv", "[a]/x.csv", "a/x.csv"):
        put(f"lake/{name}", f"n\n{name}\n")
    put("lake/list", "{x}.csv\n")
    dataset("From", "[a]/")
    copy({"storeSettings": store})
    assert files() == {"{x}.txt": 'n\r\n"[a]/{x}.csv"\r\n'}


def test_delete_of_an_absent_name_with_brackets_deletes_no_other():
    dataset("From", "in/[a].csv")
    assert perform(activities.delete, entry({"referenceName": "From"}), entry({}))["errors"] == []
    assert Path("lake/in/a.csv").exists()


def test_a_copy_of_an_empty_file_leaves_no_old_rows():
    put("lake/in/a.csv", "")
    dataset("From", "in/a.csv")
    put("lake/out/old", "n\n1\n")
    dataset("To", "out/old", "Parquet")
    with pytest.raises(LevadaError, match="has no columns, so it cannot replace"):
        copy()
    dataset("To", "out/old")
    copy()
    assert files() == {"old": ""}
    tables.write(pa.table({"n": [1]}), "T")
    dataset("To", type="AzureSqlTable", table="T")
    copy(sink={"preCopyScript": "truncate table T"})
    assert tables.read("T").read_all().num_rows == 0


def test_a_copy_to_text_drops_no_offset():
    dataset("From", "times.csv")
    mappings = [{"source": {"name": "at"}, "sink": {"name": "at", "type": "DateTimeOffset"}}]
    put("lake/times.csv", "at\n2024-01-31T10:00:00+00:00\n")
    copy(translator={"mappings": mappings})
    assert "2024-01-31 10:00:00" in files()["times.txt"]
    put("lake/times.csv", "at\n2024-01-31T10:00:00+05:30\n")
    with pytest.raises(LevadaError, match="cannot keep the offset"):
        copy(translator={"mappings": mappings})
