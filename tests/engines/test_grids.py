"""A block that is proved to be a grid's has the cells that its format's own reader finds."""

import random
import re
from contextlib import suppress
from itertools import product

import pyarrow as pa
import pytest

from levada.errors import DataError
from levada.formats import grid_cells
from levada.formats.commons_csv import CommonsCsv
from levada.formats.delimited import Delimited
from levada.formats.grid_cells import grid_blocks, parse_block
from levada.formats.grid_cuts import cut_columns
from levada.formats.regular_csv import Irregular
from levada.frontends.pig.storage.csv_reading import QuotedLines

CELLS = ["", "1", "é", '""', '"a,b"', "x y", "NULL", '"NULL"', "a", "b", "long " * 12 + "cell"]
QUOTING = ['"a""b"', '""""', '"a ""b"" c"', r'"a\"b"', r'"a\\"', r'"\\\""', r"c\d", r'"c\d"']
QUOTING += ['"a\nb"', '"\r\n\r\n"', '"a,\r"', '"\n""\n"']
MARKS = [*'"",,\\\\ \t\n\r\0a', "\ufeff", "\r\n", "\udcff"]


def formats(width):
    for has_header in (False, True):
        for quote, escape in ['"\\', '""', ('"', ""), ("", "\\"), ("", "")]:
            for null_text, multi_line in product(("", "NULL"), (False, True)):
                options = null_text, has_header, 0, multi_line
                yield Delimited(",", quote, escape, None, *options, width=width)
        header = ",".join("ab"[:width])
        for either in (False, True):
            yield QuotedLines(multiline=either, header=header.encode() if has_header else None)
            yield CommonsCsv(trims=either, header=() if has_header else tuple("ab"[:width]))


def some_text(chance, width):
    """Rows that are mostly well-formed, with a mark or two put anywhere."""
    cells = chance.sample(CELLS, 3) + chance.sample(QUOTING, chance.randrange(3))
    rows = [",".join(chance.choices(cells, k=width)) for _ in range(chance.randrange(5))]
    end = chance.choice(["\n", "\r\n"])
    text = end.join([",".join("ab"[:width]), *rows]) + chance.choice(["", end, end, end * 2])
    for mark in chance.choices(MARKS, k=chance.choice([0, 0, 1, 1, 2])):
        at = chance.randrange(len(text) + 1)
        text = text[:at] + mark + text[at:]
    return text.encode(errors="surrogateescape")


def own_rows(format, path, grid, schema):
    try:
        batches = list(format.read(path, grid.columns, schema))
    except DataError as error:
        return error.message
    return [list(row.values()) for batch in batches for row in batch.to_pylist()]


@pytest.mark.parametrize("width", [1, 2])
def test_a_grid_is_read_as_its_format_reads_it(width, tmp_path):
    chance, path, proved = random.Random(width), tmp_path / "a.csv", 0
    for format in list(formats(width)) * 10:
        path.write_bytes(text := some_text(chance, width))
        if not (grid := format.grid(str(path))):
            continue
        schema = pa.schema([(str(part), pa.string()) for part in grid.columns])
        try:
            blocks = grid_blocks(grid, [str(path)] * 2, chance.choice([3, 20, 999]))
            batches = [parse_block(b, grid, grid.columns, schema, printed=False) for b in blocks]
        except Irregular:
            continue
        empty = "" if grid.literal else None
        rows = [[c or empty for c in row.values()] for b in batches for row in b.to_pylist()]
        assert rows == own_rows(format, str(path), grid, schema) * 2, (format, text)
        proved += 1
    assert proved > 100


@pytest.mark.parametrize("row", ["{},x", "x,{}", '"a, b","{}"'])
def test_an_integer_is_taken_only_as_it_prints(row):
    grid, schema = Delimited(width=2).grid(""), pa.schema([("n", pa.int64())])
    place, taken = int(not row.startswith("{")), {}
    texts = list(map("".join, product(["", *"07-+ \tx."], repeat=3)))
    for text in set(texts) - {""}:
        with suppress(Irregular):
            block = f"{row.format(text)}\n".encode()
            taken[text] = str(parse_block(block, grid, [place], schema, printed=True)[0][0])
    assert taken == {text: text for text in texts if re.fullmatch("0|-?7[07]*", text)}


PLAIN = {
    pa.string(): ["a", "é b", '"a,b"', '""', "007"],
    pa.int32(): ["0", "-7", '"12"', "2147483647"],
    pa.float64(): ["0.1", "-3", "123456.789012345"],
    pa.decimal128(6, 2): ["0.5", "-9999.99", "7"],
    pa.date32(): ["2024-02-29", '"1600-01-01"'],
}


@pytest.mark.parametrize("printed", [False, True])
def test_cut_cells_are_those_that_arrow_parses(printed, monkeypatch):
    chance, were_cut = random.Random(printed), 0

    def noted(*arguments):
        nonlocal were_cut
        were_cut += bool(columns := cut_columns(*arguments))
        return columns

    def rows(cutter, *arguments):
        monkeypatch.setattr(grid_cells, "cut_columns", cutter)
        with suppress(Irregular):
            return parse_block(*arguments, printed=printed).to_pylist()

    for _ in range(1000):
        types = chance.choices(list(PLAIN), k=3)
        lines = (",".join(chance.choice(["", *PLAIN[t]]) for t in types) for _ in range(3))
        text = "".join(line + chance.choice(["\n", "\r\n"]) for line in lines)
        at = chance.randrange(len(text))
        text = text[:at] + chance.choice(["", "", *'0-.e ,"\\\n\r']) + text[at:]
        grid = Delimited(null_text=chance.choice(["", "0"]), width=3).grid("")
        parts = chance.sample(range(3), chance.randint(1, 3))
        read = text.encode(), grid, parts, pa.schema((str(p), types[p]) for p in parts)
        assert rows(noted, *read) == rows(lambda *_: None, *read), text
    assert were_cut > 100
