"""The command: what it writes, what it leaves alone, and that a flow's text stays text."""

import gzip
import json
import random
import shlex
from contextlib import suppress
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from levada.emit import Conversion
from levada.emit.saving import save
from tests.emit.running import converted, printed_by, run_pyspark, run_sql, whole_paths
from tests.support.command import levada

HERE = Path(__file__).parent
JOB = "a = LOAD 'in.txt' AS (n:int);\nb = FILTER a BY n > 1;\nSTORE b INTO 'out';\n"
HOSTILE = (
    "'); DROP TABLE a; --",
    '"""); import os; os.abort() #',
    "back\\slash\\",
    "{0} {args} ${x} @{y} `z` CASE",
    "new\nline\ttab " + "and, a long (tail " * 8,
    "é😀\u2028",
)


@pytest.fixture(autouse=True)
def job(folder):
    Path("job.pig").write_text(JOB)
    Path("in.txt").write_text("1\n2\n")


def tree():
    return {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def pig_text(text):
    escapes = {"\\": "\\\\", "'": "\\'", "\n": "\\n", "\t": "\\t", "$": "\\u0024"}
    return f"'{text.translate(str.maketrans(escapes))}'"


@pytest.mark.parametrize("to", ["sql", "pyspark", "adf"])
def test_the_drivers_report_reads_well(to, snapshot):
    Path("drivers.pig").write_text((HERE.parents[1] / "examples/drivers/report.pig").read_text())
    text = converted("drivers.pig", "--to", to)
    if to == "adf":
        flows = (json.loads(path.read_bytes()) for path in sorted(Path().glob("*/dataflow/*")))
        lines = (
            line for each in flows for line in each["properties"]["typeProperties"]["scriptLines"]
        )
        files = sorted(str(path) for path in Path().glob("*/*/*.json"))
        text = "\n".join([text, *files, "", *lines, ""])
    snapshot(text, HERE / f"drivers/{to}.txt")


def test_a_factory_runs_by_the_command_that_is_printed():
    command = shlex.split(converted("job.pig", "--to", "adf", "-o", "my factory"))
    assert command == ["levada", "run", "my factory/pipeline/JobPipeline.json", "--map", "lake=."]
    assert levada(*command[1:]).status == 0
    assert "lake/out already exists" in levada(*command[1:]).stderr
    assert [part.read_text() for part in Path("out").glob("part*")] == ["2\n"]
    trigger = json.loads(Path("my factory/trigger/JobDaily.json").read_bytes())
    assert trigger["properties"]["runtimeState"] == "Stopped"
    assert levada("check", "my factory").status == 0


@pytest.mark.parametrize("to", ["sql", "adf"])
def test_nothing_is_replaced_unasked(to):
    assert converted("job.pig", "--to", to, "-o", "made")
    Path("job.pig").write_text(JOB.replace("> 1", "> 0"))
    before = tree()
    assert "add --overwrite" in levada("convert", "job.pig", "--to", to, "-o", "made").stderr
    assert tree() == before
    assert converted("job.pig", "--to", to, "-o", "made", "--overwrite")
    assert tree() != before
    assert tree().keys() == before.keys()


@pytest.mark.parametrize(
    ("to", "target", "words"),
    [
        ("sql", "job.pig", "the flow itself"),
        ("adf", ".", "the flow itself"),
        ("adf", "in.txt", "not a folder"),
        ("sql", "papers", "is a folder"),
        ("adf", "papers", "no part of a converted factory"),
    ],
)
def test_overwrite_takes_only_what_could_be_an_earlier_result(to, target, words):
    Path("papers").mkdir()
    Path("papers/thesis").write_text("mine")
    before = tree()
    assert words in levada("convert", "job.pig", "--to", to, "-o", target, "--overwrite").stderr
    assert tree() == before


def test_a_failed_write_leaves_the_old_factory():
    save(Conversion({"dataset/a": "old", "dataset/b": "old"}, ""), Path("made"))
    before = tree()
    with pytest.raises(OSError):
        save(Conversion({"dataset/a": "new", "dataset/a/b": ""}, ""), Path("made"), overwrite=True)
    assert tree() == before


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("sh touch made", "job.pig:4:1: error[unsupported]: cannot convert a command"),
        ("rmf in.txt", "job.pig:4:"),
        ("c = STREAM a THROUGH `touch made`; DUMP c;", "job.pig:4:"),
        ("%declare X `touch made`\nDUMP $X;", "job.pig:4:"),
    ],
)
def test_no_command_runs_and_nothing_is_deleted(line, words):
    Path("job.pig").write_text(f"{JOB}{line}\n")
    before = tree()
    outcome = levada("convert", "job.pig", "--to", "sql", "-o", "job.sql")
    assert (outcome.status, tree()) == (1, before)
    assert words in outcome.stderr


def test_a_script_replaces_an_output_only_if_the_flow_did(script_target, folder):
    to, run = script_target
    flow = ["job.pig", "--to", to, *whole_paths(folder, "in.txt", "out")]
    Path("out").mkdir()
    Path("out/old").write_text("old")
    with pytest.raises(Exception, match=r"not empty|already exists"):
        run(converted(*flow))
    assert Path("out/old").exists()
    Path("job.pig").write_text(f"rmf out\n{JOB}")
    run(converted(*flow))
    assert "".join(path.read_text() for path in Path("out").glob("[!.]*")) == "2\n"


def test_a_missing_input_among_several_stops_the_script():
    Path("job.pig").write_text(JOB.replace("in.txt", "in.txt,absent.txt"))
    with pytest.raises(Exception, match="NULL"):
        run_sql(converted("job.pig", "--to", "sql"))


def test_an_unusual_value_is_refused_now_or_stops_the_script_later():
    script = converted("job.pig", "--to", "sql")
    Path("in.txt").write_text("0x1p4\n")
    assert converted("job.pig", "--to", "sql") is None
    with pytest.raises(Exception, match="parse_hexadecimal"):
        run_sql(script)


def test_the_time_of_a_run_is_not_made_a_constant():
    Path("job.pig").write_text(f"{JOB}c = FOREACH b GENERATE GetYear(CurrentTime());\nDUMP c;")
    assert "job.pig:4:" in levada("convert", "job.pig", "--to", "sql").stderr
    script = converted("job.pig", "--to", "sql", "--now", "2001-02-03T00:00:00Z")
    assert run_sql(script) == ["(2001)"]


def test_a_random_number_is_drawn_once_for_each_row():
    Path("in.txt").write_text("1\n" * 200)
    Path("job.pig").write_text(
        "a = LOAD 'in.txt'; b = FOREACH a GENERATE RANDOM() AS r; c = FILTER b BY r < 0.5;"
        "d = FOREACH c GENERATE r, r AS again; DUMP d;"
    )
    pairs = [line[1:-1].split(",") for line in run_sql(converted("job.pig", "--to", "sql"))]
    assert 0 < len(pairs) < 200
    assert all(one == two and float(one) < 0.5 for one, two in pairs)


def test_compressed_files_are_read_and_written():
    Path("in.gz").write_bytes(gzip.compress(b"1\r\n\r\n2\r\n"))
    Path("job.pig").write_text("a = LOAD 'in.gz'; STORE a INTO 'deep/er/out.gz';")
    run_sql(converted("job.pig", "--to", "sql"))
    (part,) = Path("deep/er/out.gz").glob("part*")
    assert gzip.decompress(part.read_bytes()) == b"1\n\n2\n"


@pytest.mark.parametrize("end", [b"\n", b"\r\n"])
def test_streaming_sql_reads_a_file_of_many_buffers(end):
    Path("in").write_bytes((b"x" * 99 + end) * 200_000)
    Path("job.pig").write_text("n = FOREACH (GROUP (LOAD 'in') ALL) GENERATE COUNT($1); DUMP n;")
    script = converted("job.pig", "--to", "sql")
    small = "buffer_size = 100000, max_line_size = 1000, auto_detect"
    assert "(200000)" in str(run_sql(script.replace("auto_detect", small)))


@pytest.mark.parametrize("later", [b"1\n \r\n2\n", b"1\r\n2\r 3\r\n", b"1\n2\r\n"])
def test_streaming_sql_stops_at_mixed_line_ends(later):
    Path("in.gz").write_bytes(gzip.compress(b"1\n"))
    Path("job.pig").write_text("a = LOAD 'in.gz'; DUMP a;")
    script = converted("job.pig", "--to", "sql")
    Path("in.gz").write_bytes(gzip.compress(later))
    with pytest.raises(duckdb.Error, match=r"mixes its line ends|CSV Parser"):
        run_sql(script)


def test_streaming_sql_reads_lines_exactly_or_stops(monkeypatch):
    monkeypatch.setattr("levada.emit.sql.files.LARGE_INPUT", 0)
    Path("job.pig").write_text("a = LOAD 'in.txt' USING TextLoader(); DUMP a;")
    script, chance, were_read = converted("job.pig", "--to", "sql"), random.Random(0), 0
    for _ in range(100):
        ends = [chance.choice(["\n", "\r\n"])] * 4 + ["\n", "\r", "\r\n"]
        text = "".join(
            chance.choice(["1", "2", " ", " 3", ""]) + chance.choice(ends) for _ in "abc"
        )
        text += chance.choice(["", "4"])
        Path("in.txt").write_bytes(text.encode())
        with suppress(duckdb.InvalidInputException):
            assert run_sql(script) == [f"({line})" for line in text.splitlines()], text
            were_read += 1
    assert were_read > 20


def test_a_factory_stops_at_a_blank_line_that_comes_later():
    command = shlex.split(converted("job.pig", "--to", "adf"))[1:]
    for later in (b"1\n\n2\n", b"\r\n2", b"1\r\r2", b"2\n "):
        Path("in.txt").write_bytes(later)
        outcome = levada(*command)
        assert (outcome.status, Path("out").exists()) == (1, False)
        assert "in.txt has a blank line" in outcome.stderr
    Path("in.txt").write_bytes(b"1\r\n2\r3\n")
    assert levada(*command).status == 0


def test_a_factory_checks_a_large_input_too():
    rows = b"1" * 1023 + b"\n"
    Path("in.txt").write_bytes(rows * 2**14)
    command = shlex.split(converted("job.pig", "--to", "adf"))[1:]
    Path("in.txt").write_bytes(rows + b"\n")
    assert "in.txt has a blank line" in levada(*command).stderr


def hostile_job(folder):
    source = folder / 'it\'s "in" here.txt'
    source.write_text("1\n")
    values = ", ".join(f"CONCAT(n, {pig_text(text)})" for text in HOSTILE)
    Path("a'\"\n.pig").write_text(
        f"select = LOAD {pig_text(str(source))} AS (n:chararray, where);\n"
        f"spark = FOREACH select GENERATE where AS lambda, {values};\n"
        f"ASSERT spark BY lambda IS NULL, {pig_text(HOSTILE[0] + HOSTILE[1])};\nDUMP spark;"
    )
    return "a'\"\n.pig", f"(,{','.join('1' + text for text in HOSTILE)})"


def test_text_stays_text_in_a_script(script_target, folder):
    to, run = script_target
    flow, row = hostile_job(folder)
    assert "\n".join(run(converted(flow, "--to", to))) == row


def test_a_files_name_is_not_a_glob_in_a_script(script_target, folder):
    to, run = script_target
    Path("in").mkdir()
    for number, name in enumerate(("a*", "a1", "a[1]")):
        Path("in", name).write_text(f"{number}\n")
    Path("job.pig").write_text("a = LOAD 'in'; DUMP a;")
    lines = run(converted("job.pig", "--to", to, "--map", f"in={folder / 'in'}"))
    assert sorted(lines) == ["(0)", "(1)", "(2)"]
    Path("in/b\\c").touch()
    assert "backslash" in levada("convert", "job.pig", "--to", "sql").stderr


def test_sql_hides_files_however_a_folder_is_spelt():
    for name in ("in/a", "in/_b", "other/c"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(f"{name}\n")
    Path("job.pig").write_text("a = LOAD './other/../in/'; DUMP a;")
    assert run_sql(converted("job.pig", "--to", "sql")) == ["(in/a)"]


@pytest.mark.parametrize("path", ["in/{k1,k*}", "in/_t"])
def test_sql_reads_each_named_file_once(path):
    for name in ("in/k1", "in/k2", "in/_t/a", "in/_t/b", "in/_t/_c"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(f"{name}\n")
    Path("job.pig").write_text(f"a = LOAD '{path}'; DUMP a;")
    lines = run_sql(converted("job.pig", "--to", "sql"))
    assert lines == levada("run", "job.pig").lines and len(lines) == 2


def test_text_stays_text_in_a_factory(folder):
    flow, row = hostile_job(folder)
    assert levada(*shlex.split(converted(flow, "--to", "adf"))[1:]).status == 0
    assert printed_by(folder) == [row]


@pytest.mark.parametrize("to", ["sql", pytest.param("pyspark", marks=pytest.mark.spark), "adf"])
def test_names_stay_names(to, folder, request):
    rows = pa.table({name: [name] for name in (*HOSTILE, "a.b", "select")})
    pq.write_table(rows, "in.parquet")
    Path("job.py").write_text(
        "from levada.pipes import *\n"
        "taps = FileTap(Parquet(), 'in.parquet'), FileTap(Parquet(), 'out')\n"
        "FlowConnector().connect(*taps, Pipe('\"; --\\n')).complete()\n"
    )
    result = converted("job.py", "--to", to, *whole_paths(folder, "in.parquet", "out"))
    if to == "adf":
        assert levada(*shlex.split(result)[1:]).status == 0
    else:
        run_sql(result) if to == "sql" else run_pyspark(result, request.getfixturevalue("spark"))
    assert pq.read_table("out").to_pylist() == rows.to_pylist()


@settings(max_examples=5)
@given(st.lists(st.text("(){}[],#ab1", max_size=12), min_size=100, max_size=100))
def test_any_text_is_read_as_a_tuple_or_a_bag_as_levada_reads_it(texts):
    texts = [text for each in texts for text in (each, f"({each})", f"{{({each}),(1,{each})}}")]
    Path("in.txt").write_text("".join(f"{text}\t{text}\n" for text in texts))
    Path("job.pig").write_text("a = LOAD 'in.txt' AS (t:(x, y:int), b:{(x, y)}); DUMP a;")
    assert run_sql(converted("job.pig", "--to", "sql")) == levada("run", "job.pig").lines


@settings(max_examples=5)
@given(st.lists(st.sets(st.text("abcxyzé09", min_size=1), max_size=30), min_size=20, max_size=20))
def test_a_map_keeps_javas_order(maps):
    lines = (f"[{','.join(f'{key}#1' for key in sorted(keys))}]\n" for keys in maps)
    Path("in.txt").write_text("".join(lines), encoding="utf-8")
    Path("job.pig").write_text("a = LOAD 'in.txt' AS (m:[]); DUMP a;")
    assert run_sql(converted("job.pig", "--to", "sql")) == levada("run", "job.pig").lines


def stored_by_a_factory(folder):
    assert converted("job.pig", "--to", "adf", "-o", "factory")
    assert levada("run", *folder.glob("factory/pipeline/*"), "--map", "lake=.").status == 0
    return sorted("".join(part.read_text() for part in folder.glob("out/part*")).splitlines())


def load(pattern):
    for name in ("logs/a1", "logs/a2/b/c", "logs/d1/e/f", "logs/g1"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(f"{name[5]}\n")
    Path("job.pig").write_text(f"a = LOAD '{pattern}' AS (s:chararray); STORE a INTO 'out';")


@pytest.mark.parametrize(
    ("pattern", "read"), [("logs/*", "aadg"), ("logs/d*", "d"), ("logs/g?", "g"), ("*.txt", "12")]
)
def test_a_factory_reads_all_that_a_glob_names(folder, pattern, read):
    load(pattern)
    assert stored_by_a_factory(folder) == list(read)


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("logs/a*", "would skip logs/a2/b/c"),
        ("logs,logs/g1", "would read once logs/g1"),
        ("o*", "replaces one of the flow's inputs"),
    ],
)
def test_a_factory_that_would_read_other_files_is_refused(pattern, cause):
    load(pattern)
    assert cause in levada("convert", "job.pig", "--to", "adf").stderr


@pytest.mark.parametrize(
    ("nested", "lines"),
    [
        ("f = FILTER a BY n > 2; GENERATE FLATTEN(f), FLATTEN(a);", ["3\t1", "3\t2", "3\t3"]),
        ("o = ORDER a BY n DESC; f = LIMIT o 2; GENERATE SIZE(f), MIN(a.n);", ["2\t1"]),
    ],
)
def test_a_factory_leaves_out_the_rows_that_a_bag_lacks(folder, nested, lines):
    Path("in.txt").write_text("1\n2\n3\n")
    Path("job.pig").write_text(
        "a = LOAD 'in.txt' AS (n:int);\n"
        f"b = FOREACH (GROUP a ALL) {{ {nested} }};\n"
        "STORE b INTO 'out';\n"
    )
    assert stored_by_a_factory(folder) == lines


def test_overwriting_a_link_changes_its_file():
    Path("real.sql").write_text("old")
    Path("link.sql").symlink_to("real.sql")
    converted("job.pig", "--to", "sql", "-o", "link.sql", "--overwrite")
    assert Path("real.sql").read_text() == converted("job.pig", "--to", "sql")
