import gzip
import os
import re
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from levada.errors import DataError, PathError, UsageError
from levada.formats import lines
from levada.pipes import (
    CascadeConnector,
    Checkpoint,
    CountBy,
    Each,
    Fields,
    FileTap,
    FlowConnector,
    FlowDef,
    FrameTap,
    Function,
    Identity,
    Insert,
    Long,
    Parquet,
    Pipe,
    RegexParser,
    SinkMode,
    TableTap,
    TextDelimited,
    TextLine,
    TrapProps,
)

pytestmark = pytest.mark.usefixtures("folder")
AB = Fields("a", "b")


def copy(source, sink=None, pipe=None, properties=None, **options):
    sink = sink or FrameTap()
    FlowConnector(properties).connect(source, sink, pipe or Pipe("in"), **options).complete()
    return sink


def file(scheme, content, name="in"):
    Path(name).write_bytes(content)
    return FileTap(scheme, name)


def written(name):
    return "".join(part.read_text() for part in sorted(Path(name).glob("part-*")))


@pytest.mark.parametrize(
    ("scheme", "content", "names", "rows"),
    [
        (
            TextLine(),
            b"a\r\n\nb\xc3\xa9\rc",
            "offset line",
            [(0, "a"), (3, ""), (4, "bé"), (8, "c")],
        ),
        (TextLine(), b"\xef\xbb\xbfa\nb\xff\n", "offset line", [(0, "a"), (5, "b\ufffd")]),
        (TextLine("text"), b"a\tb\n", "text", [("a\tb",)]),
        (
            TextDelimited(True, ","),
            b"\xef\xbb\xbfx,y\r\nx,y\r\n,2",
            "x y",
            [("x", "y"), (None, "2")],
        ),
        (TextDelimited(AB, True, "::"), b"skipped\n1::2\n", "a b", [("1", "2")]),
        (
            TextDelimited(AB, strict=False),
            b"1\n\n1\t2\t3\n",
            "a b",
            [("1", None), (None, None), ("1", "2")],
        ),
        (
            TextDelimited(AB.apply_types(int, Long.TYPE)),
            b"x\t\n1\tx\n",
            "a b",
            [(None, 0), (1, None)],
        ),
        (TextDelimited(True, ",", '"'), b'"x,1",y\n"a,""b",""\n', "x,1 y", [('a,"b', None)]),
        (TextDelimited(), b"1\t\t2\t\t\n3\n", "0..", [(["1", None, "2"],), (["3"],)]),
    ],
)
def test_reading(scheme, content, names, rows):
    found = copy(file(scheme, content)).rows
    assert (" ".join(found.names), found.to_tuples()) == (names, rows)


def test_offsets_and_headers_across_blocks_and_files(monkeypatch):
    monkeypatch.setattr(lines, "_BLOCK", 4)
    Path("in").mkdir()
    Path("in/1").write_bytes(b"head\r\nab\r\ncdefgh\r\ni")
    Path("in/2.gz").write_bytes(gzip.compress(b"head\nj\n"))
    assert copy(FileTap(TextLine(), "in")).rows.to_arrow()["offset"].to_pylist() == [
        0,
        6,
        10,
        18,
        0,
        5,
    ]
    assert copy(FileTap(TextDelimited(True), "in")).rows.to_tuples() == [
        ("ab",),
        ("cdefgh",),
        ("i",),
        ("j",),
    ]


@settings(max_examples=8)
@given(st.lists(st.text('a,"', max_size=9), min_size=30, max_size=60))
def test_quoted_fields_split_where_an_even_number_of_quotes_follow(texts):
    def fields(line):
        cuts = [at for at, char in enumerate(line) if char == "," and line[at:].count('"') % 2 == 0]
        pieces = [
            line[start + 1 : end] for start, end in zip([-1, *cuts], [*cuts, None], strict=True)
        ]
        values = [re.sub('^"(.*)"$', r"\1", piece).replace('""', '"') or None for piece in pieces]
        return (*values, None, None)[:3]

    scheme = TextDelimited(Fields.size(3), ",", '"', strict=False)
    source = file(scheme, "".join(f"{text}\n" for text in texts).encode())
    assert copy(source).rows.to_tuples() == list(map(fields, texts))


VALUES = [
    {"t": 'a,"b', "n": 1e7, "d": date(2024, 1, 31), "x": Decimal("1.50"), "l": [True, None]},
    {"t": None},
]


@pytest.mark.parametrize(
    ("scheme", "text"),
    [
        (TextLine(), 'a,"b\t1.0E7\t2024-01-31\t1.50\t[true, null]\nnull\tnull\tnull\tnull\tnull\n'),
        (TextDelimited(Fields("n", "t"), True, ",", '"'), 'n,t\n1.0E7,"a,""b"\n,\n'),
    ],
)
def test_writing(scheme, text):
    copy(FrameTap(VALUES), FileTap(scheme, "out"))
    assert sorted(path.name for path in Path("out").iterdir()) == ["_SUCCESS", "part-00000"]
    assert written("out") == text


@pytest.mark.parametrize(
    "tap", [FileTap(Parquet(), "rows"), TableTap("rows")], ids=["parquet", "table"]
)
def test_types_survive(tap):
    rows = [{**VALUES[0], "at": datetime(2024, 1, 31, tzinfo=UTC)}]
    assert copy(copy(FrameTap(rows), tap)).rows.to_arrow().to_pylist() == rows


def test_a_table_takes_rows_by_mode():
    def load(rows, *mode, **key):
        copy(FrameTap(rows), TableTap("t", *mode, **key))
        return sorted(copy(TableTap("t", fields=Fields("v", types=str))).rows.to_tuples())

    assert load({"k": [1], "v": [10]}) == [("10",)]
    assert load({"k": [2], "v": [20]}) == [("10",), ("20",)]
    assert load({"k": [2], "v": [30]}, key="k") == [("10",), ("30",)]
    assert load({"k": [5], "v": [50]}, SinkMode.REPLACE) == [("50",)]


def test_a_bad_line_fails_the_job_and_keeps_the_old_output():
    sink = copy(FrameTap({"old": [1]}), FileTap(TextLine(), "out", SinkMode.REPLACE))
    with pytest.raises(DataError, match=r"does not have 2 fields, in the row: line='1\\t2\\t3'"):
        copy(file(TextDelimited(AB), b"1\t2\n1\t2\t3\n"), sink)
    assert written("out") == "1\n"
    copy(FrameTap({"new": [2]}), sink)
    assert written("out") == "2\n"
    with pytest.raises(PathError, match="already exists"):
        copy(FrameTap({"new": [3]}), FileTap(TextLine(), "out"))


def test_a_trap_takes_lines_and_arguments_with_their_messages():
    pipe = Each("in", "b", RegexParser(r"\d"), Fields.ALL)
    pipe = Each(pipe, AB, Function("c", lambda a, b: str(1 // int(b))))
    source = file(TextDelimited(AB), b"p\t1\nshort\nq\tx\nr\t0\n")
    traps, properties = FileTap(TextDelimited(True), "trap"), TrapProps(throwable_message=True)
    assert copy(source, None, pipe, properties, traps=traps).rows.to_tuples() == [("1",)]
    assert [line.partition(":")[0] for line in sorted(written("trap").splitlines())] == [
        "ZeroDivisionError",
        "a line does not have 2 fields\tshort",
        "nothing matches `\\d`\tx",
    ]
    assert "\tr\t0\n" in written("trap")


def test_a_checkpoint_writes_what_passes_it():
    middle = Checkpoint("middle", Each("in", Insert("b", 2), Fields.ALL))
    flow = FlowDef().add_source("in", FrameTap({"a": [1]}))
    flow.add_checkpoint(middle, FileTap(TextDelimited(True), "middle"))
    flow.add_tail_sink(Each(middle, "b", Identity()), FileTap(TextLine(), "out"))
    FlowConnector().connect(flow).complete()
    assert (written("middle"), written("out")) == ("a\tb\n1\t2\n", "2\n")


def cascade(operation=None):
    tsv, connect = TextDelimited(True), FlowConnector().connect
    counts = CountBy(Pipe("in"), "w", "n")
    first = connect(FileTap(tsv, "in"), FileTap(tsv, "counts"), counts, name="first")
    last = Each("in", "n", operation or Identity())
    second = connect(FileTap(tsv, "counts"), FileTap(TextLine(), "out"), last, name="second")
    return CascadeConnector().connect(second, first)


def test_a_cascade_orders_its_flows_and_runs_only_stale_ones():
    Path("in").write_text("w\na\nb\na\n")
    os.utime("in", (0, 0))
    cascade().complete()
    assert written("out") == "2\n1\n"
    (again := cascade()).complete()
    assert [flow.name for flow in again.skipped] == ["first", "second"]
    Path("in").write_text("w\nc\n")
    with pytest.raises(DataError):
        cascade(RegexParser("never")).complete()
    assert (written("counts"), written("out")) == ("w\tn\na\t2\nb\t1\n", "2\n1\n")
    cascade().complete()
    assert written("out") == "1\n"


def test_a_cascade_orders_its_flows_by_their_mapped_paths():
    Path("in").write_text("new\n")
    Path("middle").write_text("old\n")
    text, connect = TextDelimited(Fields("w")), FlowConnector(map={"hdfs:///m": "middle"}).connect
    first = connect(FileTap(text, "in"), FileTap(text, "hdfs:///m", SinkMode.REPLACE), Pipe("in"))
    second = connect(FileTap(text, "middle"), FileTap(text, "out"), Pipe("in"))
    CascadeConnector().connect(second, first).complete()
    assert written("out") == "new\n"


def test_a_cascade_replaces_only_what_a_job_wrote():
    Path("in").write_text("w\na\n")
    Path("out").mkdir()
    Path("out/mine").write_text("precious")
    with pytest.raises(PathError, match="already exists"):
        cascade().complete()
    assert Path("out/mine").exists()


def test_a_cascade_passes_frames_on_and_refuses_a_circle():
    a, b, c, connect = FrameTap({"n": [1]}), FrameTap(), FrameTap(), FlowConnector().connect
    CascadeConnector().connect(connect(b, c, Pipe("in")), connect(a, b, Pipe("in"))).complete()
    assert c.rows.to_tuples() == [(1,)]
    with pytest.raises(UsageError, match="circle"):
        CascadeConnector().connect(connect(b, c, Pipe("in")), connect(c, b, Pipe("in")))
