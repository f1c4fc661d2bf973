"""Rows as text for people and programs: a table, CSV or JSON. No digit is lost."""

import datetime as dt
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from io import BytesIO
from typing import Any, TextIO

import pyarrow as pa
from pyarrow import types

from levada.errors import DataError
from levada.formats.arrays import kernels
from levada.tables.columns import children, with_children

FORMATS = ("table", "csv", "json")
_AS_STR_SPELLS = (types.is_integer, types.is_floating, types.is_string, types.is_date)
_DAY = {unit: 86_400 * 1000**power for power, unit in enumerate(("s", "ms", "us", "ns"))}
_NEEDS_QUOTES = re.compile('[",\r\n]')
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")


def rows_of(reader: pa.RecordBatchReader) -> Iterator[tuple[Any, ...]]:
    with _reading():
        for batch in reader:
            yield from zip(*map(_values, batch.columns), strict=True)


def batches_of(reader: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
    with _reading():
        yield from reader


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except (OSError, OverflowError) as error:  # how a failure arrives through Arrow's stream
        raise DataError(re.sub(r"^[\w ]+ Error: ", "", str(error).partition("\n")[0])) from None


def _values(column: pa.Array) -> list[Any]:
    if (texts := _floats_as(column.type, pa.string())) != column.type:  # 0.1, not 0.10000000149
        column = column.cast(texts).cast(_floats_as(column.type, pa.float64()))
    maps = "strict" if types.is_nested(column.type) else None  # which is far slower
    if not re.search(r"time64|timestamp\[ns", str(column.type)):
        with suppress(TypeError, OverflowError):
            return list(column.to_pylist(maps_as_pydicts=maps))
    return list(map(_value, column))


def _value(scalar: pa.Scalar) -> Any:
    """Also what Python has no value for, or would take for another."""
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if types.is_union(kind):
        return _value(scalar.value)
    if types.is_struct(kind):
        return {name: _value(part) for name, part in scalar.items()}
    if types.is_map(kind):
        pairs = [(_value(entry[0]), _value(entry[1])) for entry in scalar.values]
        return pairs if types.is_nested(kind.key_type) else dict(pairs)
    if types.is_nested(kind):
        return list(map(_value, scalar.values))
    if types.is_date(kind) or types.is_timestamp(kind):
        return _moment(scalar.value, kind)
    return "24:00:00" if types.is_time(kind) and scalar.value == _DAY["us"] else scalar.as_py()


def _moment(count: int, kind: pa.DataType) -> str:
    """A year outside 1 to 9999 is spelt as DuckDB spells it. The calendar repeats in 400."""
    if abs(count) == 2 ** (kind.bit_width - 1) - 1:
        return "infinity" if count > 0 else "-infinity"
    a_day = _DAY[kind.unit] if types.is_timestamp(kind) else 1
    days, rest = divmod(count, a_day)
    cycles, days = divmod(days, 146_097)
    micros, nanos = divmod(rest * _DAY["ns"] // a_day, 1000)
    near = dt.datetime(1970, 1, 1) + dt.timedelta(days, microseconds=micros)
    year = near.year + 400 * cycles
    day = f"{year:04}-{near:%m-%d}" if year > 0 else f"{1 - year:04}-{near:%m-%d} (BC)"
    if types.is_date(kind):
        return day
    time = f"{near:%T.%f}{nanos:03}" if nanos else str(near.time())
    return f"{day} {time}{'+00:00' if kind.tz else ''}"


def _floats_as(kind: pa.DataType, wanted: pa.DataType) -> pa.DataType:
    if types.is_union(kind) or not types.is_nested(kind):
        return wanted if types.is_float32(kind) else kind
    parts = [part.with_type(_floats_as(part.type, wanted)) for part in children(kind)]
    return kind if parts == children(kind) else with_children(kind, parts)


def print_csv(reader: pa.RecordBatchReader, out: TextIO) -> None:
    """As `print_rows` does, but leaving to Arrow and `str` the values that they spell the same."""

    def fields(column: pa.Array) -> list[str]:
        is_plain = any(is_such(column.type) for is_such in _AS_STR_SPELLS)
        return _fields(_values(column), str if is_plain else to_text)

    out.write(_lines([_fields(reader.schema.names)]))
    with _reading():
        for batch in reader:
            if (lines := _unquoted_lines(batch)) is None:
                lines = _lines(zip(*map(fields, batch.columns), strict=True))
            out.write(lines)


def _fields(values: Sequence[Any], spell: Callable[[Any], str] = str) -> list[str]:
    """An empty text has quotes, and null has none. `csv` would also leave a lone CR unquoted."""
    texts = ["" if value is None else spell(value) for value in values]
    if texts.count("") == values.count(None) and not _NEEDS_QUOTES.search("".join(texts)):
        return texts
    return [
        '"' + text.replace('"', '""') + '"'
        if _NEEDS_QUOTES.search(text) or (not text and value is not None)
        else text
        for value, text in zip(values, texts, strict=True)
    ]


def _lines(rows: Iterable[Sequence[str]]) -> str:
    """A row of one null has quotes all the same, as readers skip a blank line."""
    return "".join([(",".join(row) or '""') + "\n" for row in rows])


def _unquoted_lines(batch: pa.RecordBatch) -> str | None:
    """Of whole numbers and of text that needs no quotes, as a row of one empty cell does."""
    from pyarrow import csv as arrow_csv

    if batch.num_columns < 2 or not all(
        types.is_integer(kind)
        or types.is_string(kind)
        or (types.is_decimal(kind) and not kind.scale)
        for kind in batch.schema.types
    ):
        return None
    texts = (column for column in batch.columns if types.is_string(column.type))
    if any(map(_has_empty_text, texts)):
        return None
    options = arrow_csv.WriteOptions(include_header=False, quoting_style="none")
    try:
        arrow_csv.write_csv(batch, lines := BytesIO(), options)
    except pa.ArrowInvalid:
        return None
    return lines.getvalue().decode()


def _has_empty_text(column: pa.Array) -> bool:
    return 0 in kernels().call_function("binary_length", [column]).unique().to_pylist()


def print_rows(names: Sequence[str], rows: Iterable[Sequence[Any]], form: str, out: TextIO) -> None:
    if form == "csv":
        out.write(_lines(_fields(row, to_text) for row in (names, *rows)))
    elif form == "json":
        out.write(f'{{"columns": {to_json(names)}, "rows": [')
        for index, row in enumerate(rows):
            out.write(f"{', ' if index else ''}{to_json(row)}")
        out.write("]}\n")
    else:
        _print_table(names, list(rows), out)


def to_json(value: Any) -> str:
    match value:
        case Decimal():
            return f"{value:f}"
        case dict():
            pairs = (f"{to_json(to_text(key))}: {to_json(item)}" for key, item in value.items())
            return f"{{{', '.join(pairs)}}}"
        case list() | tuple():
            return f"[{', '.join(map(to_json, value))}]"
        case float() if not math.isfinite(value):
            return f'"{json.dumps(value)}"'
        case None | bool() | int() | float() | str():
            return json.dumps(value, ensure_ascii=False)
    return to_json(to_text(value))


def to_text(value: Any) -> str:
    match value:
        case str():
            return value
        case bytes():
            return value.hex()
        case dt.date() | dt.time() | float():
            return str(value)
        case None | int() | Decimal() | dict() | list() | tuple():
            return to_json(value)
    return str(value)


def _print_table(names: Sequence[str], rows: list[Sequence[Any]], out: TextIO) -> None:
    from rich.cells import cell_len

    # A value must not move the cursor or colour the terminal.
    lines = [
        [_CONTROL.sub(lambda found: repr(found[0])[1:-1], to_text(cell)) for cell in row]
        for row in (names, *rows)
    ]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    numeric = [
        any(isinstance(row[index], int | float | Decimal) for row in rows)
        for index in range(len(names))
    ]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True))
        cells = zip(line, gaps, numeric, strict=True)
        print("  ".join(g + c if right else c + g for c, g, right in cells).rstrip(), file=out)
