"""Sinks that write files: their text, their names, and what happens to the files already there."""

import re
import subprocess
import sys
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.adf_factory import FLOW, dataset, files, flow, lines, put, rows, run
from tests.support.command import levada

SOURCE = "output(n as integer, k as string)"
SINGLE = "partitionFileNames: ['all.csv'], partitionBy('hash', 1)"


@pytest.fixture(autouse=True)
def _lake(folder):
    put("lake/in/a.csv", "n,k\n1,a\n2,b/c\n3,a\n4,\n")
    dataset("From", "in/a.csv")
    dataset("To", "out/")


def from_table(table):
    pq.write_table(table, "lake/in/a.parquet")
    dataset("From", "in/a.parquet", "Parquet")


@pytest.mark.parametrize(
    ("options", "settings", "expected"),
    [
        ("", {}, '"t,",n\n"a,b",1.5\n"\\"\\\\",\n"",1.0E10\n,\nc\\d,\n'),
        (
            "",
            {
                "escapeChar": '"',
                "nullValue": "-",
                "firstRowAsHeader": False,
                "rowDelimiter": "\r\n",
            },
            '"a,b",1.5\r\n"""\\",-\r\n"",1.0E10\r\n-,-\r\nc\\d,-\r\n',
        ),
        (
            "quoteAll: true, header: (['one', 'two']), ",
            {"columnDelimiter": ";"},
            'one\ntwo\n"t,";"n"\n"a,b";"1.5"\n"\\"\\\\";""\n"";"1.0E10"\n"";""\n"c\\\\d";""\n',
        ),
        ("", {"quoteChar": ""}, 't\\,,n\na\\,b,1.5\n"\\\\,\n,1.0E10\n,\nc\\\\d,\n'),
    ],
)
def test_delimited_text(options, settings, expected):
    from_table(
        pa.table({"t,": ["a,b", '"\\', "", None, "c\\d"], "n": [1.5, None, 1e10, None, None]})
    )
    dataset("To", "out/", **settings)
    flow(sink=options + SINGLE)
    run()
    assert files() == {"all.csv": expected}


@pytest.mark.parametrize(
    ("type", "settings"),
    [
        ("Parquet", {}),
        ("Avro", {"avroCompressionCodec": "snappy"}),
        ("Orc", {}),
        ("Json", {"compression": {"type": "gzip"}}),
    ],
)
def test_what_is_written_reads_back(type, settings):
    row = {
        "n": 1,
        "price": Decimal("1.50"),
        "day": date(2024, 1, 31),
        "at": datetime(2024, 1, 31, 1, 2, 3, 4000, UTC),
        "s": {"tags": ['é"\n']},
    }
    from_table(pa.Table.from_pylist([row, dict.fromkeys(row)]))
    dataset("To", "out/", type, **settings)
    flow()
    run()
    dataset("From", "out/", type, **settings)
    flow(
        "output(n as long, price as decimal(3,2), day as date, at as timestamp, "
        "s as (tags as string[]))"
    )
    assert rows() == [row, dict.fromkeys(row)]


def test_json_has_a_document_on_each_line_and_no_nulls():
    dataset("To", "out/", "Json")
    flow(SOURCE, SINGLE, "filter(n > 2)")
    run()
    assert files() == {"all.csv": '{"n":3,"k":"a"}\n{"n":4}\n'}


def test_a_sink_adds_to_its_folder_unless_it_truncates(engine):
    put("lake/out/old/keep.txt", "old")
    flow(SOURCE, "partitionBy('hash', 1)")
    run("--engine", engine)
    run("--engine", engine)
    old, *parts = files()
    assert old == "old/keep.txt"
    assert [bool(re.fullmatch(r"part-00000-tid-.*\.csv", part)) for part in parts] == [True, True]
    flow(SOURCE, f"truncate: true, {SINGLE}", "filter(false())")
    run("--engine", engine)
    assert files() == {"all.csv": "n,k\n"}


def test_a_mapping_that_leaves_no_columns_is_refused():
    flow(SOURCE, "", "select(mapColumn(each(match(name == 'absent'))))")
    assert "the sink `Out` has no columns" in run(fails=True)


def test_a_flow_can_replace_the_folder_that_it_reads():
    dataset("To", "in/")
    flow(SOURCE, f"truncate: true, {SINGLE}", "sort(desc(n, true))")
    run()
    assert files("lake/in") == {"all.csv": "n,k\n4,\n3,a\n2,b/c\n1,a\n"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            "filePattern: 'x[nn].csv', partitionBy('roundRobin', 2)",
            {"out/x01.csv": "n,k\n1,a\n3,a\n", "out/x02.csv": "n,k\n2,b/c\n4,\n"},
        ),
        (
            "partitionFileNames: ['p', 'q', 'r', 's'], partitionBy('hash', 4, k)",
            {
                "out/p": "n,k\n4,\n",
                "out/q": "n,k\n1,a\n3,a\n",
                "out/r": "n,k\n2,b/c\n",
                "out/s": "n,k\n",
            },
        ),
        (
            "filePattern: 'x.csv', partitionBy('key', 0, k)",
            {
                "out/k=a/x.csv": "n\n1\n3\n",
                "out/k=b%2Fc/x.csv": "n\n2\n",
                "out/k=__HIVE_DEFAULT_PARTITION__/x.csv": "n\n4\n",
            },
        ),
        ("rowUrlColumn: 'path', mapColumn(n)", {"by/0.csv": "n\n2\n4\n", "by/1.csv": "n\n1\n3\n"}),
        (
            "rowFolderUrlColumn: 'path', filePattern: 'x', mapColumn(n)",
            {"out/by/0.csv/x": "n\n2\n4\n", "out/by/1.csv/x": "n\n1\n3\n"},
        ),
    ],
)
def test_file_names_and_partitions(options, expected, engine):
    derive = "derive(path = 'by/' + toString(n % 2) + '.csv')" if "path" in options else ""
    flow(SOURCE, options, derive)
    run("--engine", engine)

    def unordered(texts):
        return {name: sorted(text.split("\n")) for name, text in texts.items() if name[:3] != "in/"}

    assert unordered(files("lake")) == unordered(expected)


def test_naming_files_by_a_column_clears_only_the_datasets_folder():
    put("lake/out/old.csv", "old")
    put("lake/out/1.csv", "old")
    flow(SOURCE, "rowUrlColumn: 'p', truncate: true, mapColumn(n)", "derive(p = 'out/1.csv')")
    run()
    assert list(files("lake")) == ["in/a.csv", "out/1.csv"]
    assert lines() == ["n", "1", "2", "3", "4"]


@pytest.mark.parametrize(
    ("options", "path", "words"),
    [
        ("rowUrlColumn: 'p'", "../x.csv", "no path inside"),
        ("rowFolderUrlColumn: 'p'", "a/../../..", "no path inside"),
        ("rowUrlColumn: 'p'", "in", "it is a folder"),
        ("rowUrlColumn: 'p'", "in/a.csv/x", "it is a file"),
        ("rowUrlColumn: 'p'", ".levada-0123456789abcdef/intent.json", "reserved"),
        ("partitionFileNames: ['../x']", "", "not the name of a file inside"),
        ("postCommands: ['rm /in']", "", "`postCommands` is not supported"),
    ],
)
def test_a_sink_writes_only_files_inside_its_folder(options, path, words):
    flow(SOURCE, options, f"derive(p = '{path}')")
    before = files(".")
    assert words in run(fails=True)
    assert files(".") == before


def test_a_failed_run_changes_nothing(engine):
    put("lake/out/all.csv", "old")
    flow(SOURCE, f"truncate: true, {SINGLE}", "assert(expectTrue(n < 4), abort: true)")
    run("--engine", engine, fails=True)
    assert files() == {"all.csv": "old"}


def test_rows_that_fail_an_assertion_can_go_elsewhere():
    options = "ignoreAssertFailedRows: true, outputAssertFailedRows: true, "
    options += "assertFailure_container: 'lake', assertFailure_folderPath: 'bad'"
    flow(SOURCE, options, "assert(expectTrue(n < 2))")
    run()
    assert (lines(), lines("lake/bad")) == (["n,k", "1,a"], ["n,k", "2,b/c", "3,a", "4,"])


def test_a_file_can_stand_in_for_a_sink():
    flow(SOURCE, "truncate: true", "filter(n == 1)")
    put("here/other.txt", "stays")
    run(maps=["lake=lake", "To=here/result.json"])
    assert files("here") == {"other.txt": "stays", "result.json": '{"n":1,"k":"a"}\n'}


DIE_AT_RENAME = """
import os, sys
from levada.cli import dispatch
def hook(event, args):
    if event == "os.rename" and str(args[1]).endswith(sys.argv[1]):
        os._exit(9)
sys.addaudithook(hook)
dispatch(["run", sys.argv[2], "--map", "lake=lake"])
"""


@pytest.mark.parametrize(("at", "is_decided"), [("intent.json", False), ("out/x2.csv", True)])
def test_the_next_run_settles_a_killed_one(at, is_decided):
    put("lake/out/keep.csv", "n,k\n9,z\n")
    flow(f"{SOURCE}, purgeFiles: true", "filePattern: 'x[n].csv', partitionBy('roundRobin', 2)")
    assert (
        subprocess.run([sys.executable, "-c", DIE_AT_RENAME, at, FLOW], check=False).returncode == 9
    )
    dataset("From", "", type="DelimitedText")
    dataset("To", "copy/")
    flow(f"{SOURCE}, wildcardPaths: ['in/*', 'out/*']")
    assert not levada("run", FLOW, "--map", "lake=lake").status
    # Files that were added keep their receipt, for the flow's next write to that folder.
    assert [path.suffix for path in Path().rglob(".levada-*")] == [".receipt"] * is_decided
    assert lines("lake/copy") == ["n,k", "1,a", "2,b/c", "3,a", "4,", "9,z"]
    assert Path("lake/in/a.csv").exists() != is_decided
    assert sum(name.endswith(".csv") for name in files()) == (3 if is_decided else 1)


@pytest.mark.parametrize("sink", ["", SINGLE])
def test_a_split_that_is_joined_again(sink):
    put("lake/in.csv", "n\n1\n9\n5\n\n2\n8\n")
    dataset("From", "in.csv")
    dataset("To", "out/")
    steps = (
        "split(n > 7, n < 3, disjoint: false) ~> Parts@(many, few, rest) "
        "Parts@few derive(n = -n) ~> Few Parts@many, Few union(byName: true)"
    )
    flow("output(n as integer)", sink, steps)
    run()
    assert lines() == ["n", "-1", "-2", "8", "9"]
    if sink:
        assert files() == {"all.csv": "n\n9\n8\n-1\n-2\n"}


@pytest.mark.parametrize(("sink", "left"), [("truncate: true", {}), (SINGLE, {"all.csv": ""})])
def test_an_empty_source_leaves_no_old_rows(sink, left):
    put("lake/in/a.csv", "")
    put("lake/out/all.csv", "n\nold\n")
    flow("allowSchemaDrift: true", sink)
    run()
    assert files() == left


def test_a_file_that_is_mapped_by_a_link_is_written():
    put("far/rows.csv", "old\n")
    Path("link.csv").symlink_to("far/rows.csv")
    flow(SOURCE)
    run(maps=("lake=lake", "To=link.csv"))
    assert files("far") == {"rows.csv": "n,k\n1,a\n2,b/c\n3,a\n4,\n"}
    assert Path("link.csv").is_symlink()
