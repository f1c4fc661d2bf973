"""A grid's files as blocks of lines, and those as columns of text, numbers and dates."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from functools import lru_cache
from typing import IO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from levada.formats.blocks import whole_lines
from levada.formats.grid_cuts import cut_columns
from levada.formats.grid_proofs import Block
from levada.formats.lines import BYTE_ORDER_MARK
from levada.formats.proofs import byte_count
from levada.formats.regular_csv import Grid, Irregular, Misfit
from levada.formats.texts import compression_of, open_bytes
from levada.plan.format import Part

_LONGEST_ROW = 2**22
_FIRST_DAY = (date(1600, 1, 1) - date(1970, 1, 1)).days  # calendars differ on earlier ones
_EXACT_DIGITS = 15  # of a double


def grid_blocks(grid: Grid, paths: Sequence[str], size: int) -> Iterator[bytes]:
    """Whole rows, without headers. Small files share a block."""
    held: list[bytes] = []
    room = size
    for path in paths:
        with open_bytes(path, grid.compression) as file:
            first = _ended(file.readline(_LONGEST_ROW).removeprefix(BYTE_ORDER_MARK))
            if grid.has_header and first:
                _prove_header(grid, first)
                first = b""
            is_plain = not compression_of(path, grid.compression) and file.seekable()
            while text := first + (whole_lines(file, room) if is_plain else file.read(room)):
                held += (text, *rest_of_row(grid, text, file))
                first, room = b"", room - len(text)
                if room <= 0:
                    yield b"".join(held)
                    held, room = [], size
    if held:
        yield b"".join(held)


def rest_of_row(grid: Grid, text: bytes, file: IO[bytes]) -> Iterator[bytes]:
    """The lines that end the row in which `text`, just read from the file, stops."""
    line = b""
    if not text.endswith(b"\n"):
        yield (line := _ended(file.readline(_LONGEST_ROW)) or b"\n")
    if not (grid.multi_line and grid.quote and any(ord(grid.quote) in t for t in (text, line))):
        return
    quotes, room = _count_quotes(grid, text + line), _LONGEST_ROW
    while quotes % 2:
        if room < 0 or not (line := _ended(file.readline(_LONGEST_ROW))):
            raise Irregular
        quotes, room = quotes + _count_quotes(grid, line), room - len(line)
        yield line


def _count_quotes(grid: Grid, text: bytes) -> int:
    """Those that are not escaped."""
    if grid.quote.encode() not in text:
        return 0
    if grid.escape and (escape := grid.escape.encode()) in text:
        text = text.replace(escape * 2, b"").replace(escape + grid.quote.encode(), b"")
    return byte_count(text, ord(grid.quote))


def _ended(line: bytes) -> bytes:
    if len(line) >= _LONGEST_ROW - len(BYTE_ORDER_MARK):
        raise Irregular
    return line if not line or line.endswith(b"\n") else line + b"\n"


@lru_cache(1)
def _prove_header(grid: Grid, line: bytes) -> None:
    header, *more = line.splitlines()
    if more or not header.strip() or grid.header not in (None, header):
        raise Irregular
    Block(line, replace(grid, header=None)).prove()


def parse_block(
    text: bytes, grid: Grid, parts: Sequence[Part], schema: pa.Schema, *, printed: bool
) -> pa.RecordBatch:
    """An empty cell is null in any grid. An integer that must be `printed` has no other spelling.

    A number may also have a plus sign or spaces around it, and a double an exponent.
    """
    block = Block(text, grid)
    is_escaped = block.prove()
    if text.startswith(BYTE_ORDER_MARK):  # Arrow would drop it
        raise Irregular
    places = {part: place for place, part in enumerate(grid.columns)}
    wanted, types = [places[part] for part in parts], schema.types
    columns = None if is_escaped or block.has_doubled_quotes else cut_columns(block, wanted, types)
    columns = columns or _parsed(block, wanted, types, is_escaped=is_escaped, printed=printed)
    return pa.record_batch(columns, schema=schema)


def _parsed(
    block: Block,
    places: Sequence[int],
    types: Sequence[pa.DataType],
    *,
    is_escaped: bool,
    printed: bool,
) -> list[pa.Array]:
    """By Arrow's reader, which takes blank lines and more spellings, and is quick to unescape."""
    text, grid, names = block.text, block.grid, list(map(str, places))
    read_as = {type: _read_as(type, block, printed=printed) for type in set(types)}
    quote = block.has_quotes and grid.quote
    try:
        table = csv.read_csv(
            pa.py_buffer(text),
            csv.ReadOptions(
                use_threads=False,
                block_size=len(text) + 1,
                column_names=list(map(str, range(len(grid.columns)))),
            ),
            csv.ParseOptions(
                delimiter=grid.delimiter,
                quote_char=quote,
                escape_char=is_escaped and grid.escape,
                newlines_in_values=grid.multi_line and bool(quote or is_escaped),
            ),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=dict(zip(names, map(read_as.get, types), strict=True)),
                null_values=["", grid.null_text],
                strings_can_be_null=True,
                include_columns=names,
            ),
        )
    except pa.ArrowInvalid as error:
        raise (Misfit if "conversion error" in str(error) else Irregular) from None
    columns = (column.chunk(0) for column in table.columns)
    return list(map(_checked, columns, types))


def _read_as(type: pa.DataType, block: Block, *, printed: bool) -> pa.DataType:
    """Text, where Arrow might take a spelling that the flow does not."""
    if pa.types.is_decimal(type):  # Arrow's own parser is slow, and lets a value overflow
        return pa.string() if block.has_in_a_number("eE") else pa.float64()
    if not pa.types.is_integer(type):
        return type
    is_doubtful = block.may_misspell_integers() if printed else block.has_in_a_number("xX")
    return pa.string() if is_doubtful else type


def _checked(cells: pa.Array, type: pa.DataType) -> pa.Array:
    if pa.types.is_decimal(type):
        if cells.type == pa.string():
            _require(b"e" not in cells.buffers()[2].to_pybytes().lower())
            cells = _numbers(cells, pa.float64())
        return _decimals(cells, type)
    if cells.type != type:
        return _numbers(cells, type)
    if pa.types.is_floating(type):
        _require(np.isfinite(_values(cells, np.float64)).all())
    elif pa.types.is_date(type):
        _require(_values(cells, np.int32).min(initial=0) >= _FIRST_DAY)
    return cells


def _numbers(cells: pa.Array, type: pa.DataType) -> pa.Array:
    from levada.formats.numerals import numbers_in

    numbers = numbers_in(cells, type)
    _require(numbers is not None)
    return numbers


def _decimals(cells: pa.Array, type: pa.DataType) -> pa.Array:
    """A text that has the same double as a short decimal also rounds to that decimal."""
    doubles, unit = _values(cells, np.float64), 10.0**type.scale
    _require(np.abs(doubles).max(initial=0) < 10.0 ** min(type.precision, _EXACT_DIGITS) / unit)
    units = np.rint(doubles * unit)
    _require((units / unit == doubles).all())
    low = units.astype(np.int64)
    words = pa.py_buffer(np.stack((low, low >> 63), axis=1))
    return pa.Array.from_buffers(type, len(cells), [cells.buffers()[0], words], cells.null_count)


def _values(cells: pa.Array, type: type[np.generic]) -> NDArray[np.float64]:
    """With a zero for each null."""
    return np.frombuffer(cells.buffers()[1], type, len(cells))


def _require(fits: object) -> None:
    if not fits:
        raise Misfit
